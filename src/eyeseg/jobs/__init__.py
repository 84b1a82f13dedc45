"""An input is divided into parts, which are measured anywhere and in any order, and then joined.

The parts depend on the input alone, so results are the same for any workers, and after any interruption.
"""

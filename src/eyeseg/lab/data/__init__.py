"""Labelled pictures, and the batches that are drawn from them."""

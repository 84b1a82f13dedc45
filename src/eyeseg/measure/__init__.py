"""Turns the segmenter's logits into ellipses, lids and states. All of it is pure functions."""

from eyeseg.measure.eye import measure

__all__ = ["measure"]

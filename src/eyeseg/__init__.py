"""Sclera, iris and pupil masks, ellipses and lid aperture from any picture or video of eyes."""

from eyeseg.api import segment, track
from eyeseg.errors import InputError
from eyeseg.result import Ellipse, Eye, Result

__all__ = ["Ellipse", "Eye", "InputError", "Result", "segment", "track"]
__version__ = "0.3.0"

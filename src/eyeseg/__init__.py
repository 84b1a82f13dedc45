"""Sclera, iris and pupil masks, ellipses and lid aperture from any picture or video of eyes."""

from eyeseg.api import segment, track
from eyeseg.errors import InputError
from eyeseg.result import Ellipse, Eye, Result
from eyeseg.stored import Run, read, to_pandas

__all__ = ["Ellipse", "Eye", "InputError", "Result", "Run", "read", "segment", "to_pandas", "track"]
__version__ = "0.3.0"

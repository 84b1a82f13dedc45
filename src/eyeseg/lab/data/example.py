"""A training picture with whatever is known about it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from eyeseg.patch import Box

Kind = Literal["face", "human", "mouse", "scene"]  # "human" and "mouse" are close-ups


@dataclass(frozen=True)
class EyeLabel:
    box: Box
    # How far each label counts in the loss, from 0 (unknown) to 1.
    region_trust: tuple[float, float, float] = (1.0, 1.0, 1.0)  # opening, iris, pupil
    box_trust: float = 1.0  # 0: it may be hidden, so it is neither an example of an eye nor of none
    left: bool | None = None  # known in faces only


@dataclass(frozen=True)
class Example:
    kind: Kind
    image: np.ndarray  # RGB
    regions: np.ndarray | None = None  # the nested opening, iris and pupil as three channels, 0 to 255
    eyes: tuple[EyeLabel, ...] = ()
    subject: str = ""

"""One row of eyes.csv after one edit. What followed from a changed outline is worked out again, or left empty."""

import math
from dataclasses import dataclass, field

import numpy as np

from eyeseg.core.polygons import is_inside, polygon_area
from eyeseg.core.result import Ellipse
from eyeseg.storage.edits import Edit
from eyeseg.storage.eyes_table import AT, CONFIDENCE, DISC_COLUMNS, FACE, MEASURED, SIDE, STATE, TRACK, cell
from eyeseg.storage.lid_outlines import CORNER, lid_curves

EXCLUDED = "excluded"
PARTIAL_VISIBLE = 2 / 3  # of the pupil, as for a measured eye
PLACE = ("eye_x_px", "eye_y_px")
GLINT = ("glint_x_px", "glint_y_px")
OF_THE_PICTURE = ("brightness", "marker_px")  # no edit of an eye changes these
# All later columns, such as the lids' margins and the gaze, follow from the outlines.
DERIVED = tuple(name for name in MEASURED[AT["pupil_gap"] + 1 :] if name not in (*GLINT, *OF_THE_PICTURE))
EYEBALL = (
    *(f"{part}_{column}" for part in ("pupil", "iris") for column in DISC_COLUMNS),
    *("pupil_confidence", "pupil_diameter_px", *DERIVED, *GLINT),
)
# Points that lie evenly over the unit disc, as the seeds of a sunflower do.
DISC = np.sqrt((np.arange(400) + 0.5) / 400) * np.exp(1j * np.pi * (3 - 5**0.5) * np.arange(400))


@dataclass
class CorrectedRow:
    cells: list[str]  # the MEASURED ones
    lids: np.ndarray | None  # the points of their outline, if it is known
    kinds: list[str] = field(default_factory=list)  # of the edits that are about this frame of this eye

    def ellipse(self, part: str) -> Ellipse | None:
        numbers = self.cells[AT[f"{part}_x_px"] : AT[f"{part}_visible"]]
        return Ellipse(*map(float, numbers)) if numbers[0] else None

    def apply(self, edit: Edit) -> None:
        kind, cells = edit["kind"], self.cells
        if kind == "side":
            cells[SIDE] = edit["side"]
        elif cells[STATE] == "unreadable" or (not cells[TRACK] and kind != "exclude"):
            return
        elif kind == "region":
            self._keep_within(*edit["roi"])
        elif cells[STATE] != EXCLUDED:
            self.kinds += [kind] * (kind not in self.kinds)
            if kind == "exclude":
                self._exclude()
            elif kind == "state":
                self._set_state(edit["state"])
            elif kind == "lids":
                self._set_lids(np.array(edit["points"]) @ np.array([1, 1j]))
            elif kind in ("pupil", "iris"):
                self._set_ellipse(kind, edit["ellipse"])

    def _set(self, **numbers: float) -> None:
        for name, number in numbers.items():
            self.cells[AT[name]] = cell(number)

    def _clear(self, *names: str) -> None:
        self._set(**dict.fromkeys(names, math.nan))

    def _exclude(self) -> None:
        self.cells[STATE], self.lids = EXCLUDED, None
        self._clear(*(name for name in MEASURED[CONFIDENCE:] if name not in OF_THE_PICTURE))

    def _keep_within(self, left: int, top: int, width: int, height: int) -> None:
        x, y = (float(self.cells[AT[name]] or "nan") for name in PLACE)
        if x < left or y < top or x >= left + width or y >= top + height:
            self._exclude()
            self.cells[TRACK] = self.cells[FACE] = ""
            self.kinds.append("region")

    def _set_state(self, state: str) -> None:
        was, self.cells[STATE] = self.cells[STATE], state
        self._set(confidence=1)
        if state == "closed":
            self._clear(*EYEBALL)
            self._set(aperture_px=0)
            self.cells[AT["pupil_gap"]], self.lids = "lid", None
        elif state == "hidden":
            self._clear(*EYEBALL, "eye_width_px", "aperture_px", "pupil_gap")
            self.lids = None
        elif was == "closed" and "lids" not in self.kinds:  # Its aperture was that of an eye taken to be shut.
            self._clear("aperture_px", "pupil_gap")

    def _set_lids(self, points: np.ndarray) -> None:
        self.lids, middle = points, (points[0] + points[CORNER]) / 2
        upper, lower = self._margins(self._along_axis(lid_curves(points)[0]).real)
        self._set(confidence=1, aperture_px=max(float(np.nanmax(lower - upper)), 0))
        if self.cells[AT["eye_width_px"]]:  # or else a corner is out of frame
            self._set(eye_x_px=middle.real, eye_y_px=middle.imag, eye_width_px=abs(points[CORNER] - points[0]))
        self._renew()

    def _set_ellipse(self, part: str, numbers: list[float] | None) -> None:
        x, y, major, minor, angle = numbers or [math.nan] * 5
        if minor > major:
            major, minor, angle = minor, major, angle + 90
        columns = (f"{part}_{column}" for column in DISC_COLUMNS)
        self._set(**dict(zip(columns, (x, y, major, minor, round(angle, 3) % 180, math.nan), strict=True)))
        if part == "pupil":
            self._set(pupil_diameter_px=major, pupil_confidence=1 if numbers else math.nan, pupil_gap=math.nan)
        self._renew()
        if numbers and self.cells[STATE] in ("closed", "hidden"):
            is_covered = float(self.cells[AT[f"{part}_visible"]] or 1) < PARTIAL_VISIBLE
            self._set_state("partial" if is_covered else "open")

    def _renew(self) -> None:
        """The gaze rests on what its whole track has shown, so one frame's outlines cannot give it."""
        self._clear(*DERIVED)
        if self.lids is None:
            return
        if self.cells[AT["eye_width_px"]]:
            self._set(eye_angle_deg=float(np.angle(self.lids[CORNER] - self.lids[0], deg=True)))
        polygon = np.concatenate(lid_curves(self.lids))
        self._set(eye_area_px2=polygon_area(polygon) if self.cells[AT["eye_width_px"]] else math.nan)
        for part in ("iris", "pupil"):
            if ellipse := self.ellipse(part):
                inside = is_inside(ellipse.points(DISC), polygon)
                centre = self._along_axis(np.array([complex(ellipse.x, ellipse.y)]))
                (upper,), (lower,) = self._margins(centre.real)
                self._set(**{f"{part}_visible": float(np.mean(inside))})
                self._set(mrd1_px=centre.imag[0] - upper, mrd2_px=lower - centre.imag[0])

    def _along_axis(self, points: np.ndarray) -> np.ndarray:
        """With x from the first corner toward the second, and y toward the lower lid."""
        assert self.lids is not None
        axis = self.lids[CORNER] - self.lids[0]
        return (points - self.lids[0]) * (abs(axis) / axis)

    def _margins(self, xs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The y of the upper and of the lower lid at those places. They are NaN past the corners."""
        assert self.lids is not None
        lids = map(np.sort, lid_curves(self._along_axis(self.lids)))
        upper, lower = (np.interp(xs, lid.real, lid.imag, math.nan, math.nan) for lid in lids)
        return upper, lower

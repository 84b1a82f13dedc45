"""Everything that is reported about one eye in one frame."""

import cmath
import math

import cv2
import numpy as np

from eyeseg.measure import pupil as pupils
from eyeseg.measure.disc import Disc, disc_of, free_edge
from eyeseg.measure.edges import lookup, main_blob, pictured
from eyeseg.measure.ellipse import fit_ellipse, half_turn
from eyeseg.measure.lids import Lids, measure_lids
from eyeseg.measure.rays import trace_edge
from eyeseg.patch import patch_to_frame
from eyeseg.regions import Regions
from eyeseg.result import Ellipse, Eye, PupilGap, Side, State
from eyeseg.view import View

# Lengths and areas are in the patch's pixels, where an eye is about 91 wide. Tuned on renders.
MIN_OPENING_AREA, MIN_IRIS_AREA, MIN_PUPIL_AREA = 20, 25, 2
LID_MARGIN = np.ones((3, 3), np.uint8)
PUPIL_STIFFNESS, IRIS_STIFFNESS = 0.002, 0.02
MIN_IRIS_ARC, MIN_IRIS_VISIBLE, MIN_IRIS_OVERLAP = 0.12, 0.15, 0.7
NARROW_APERTURE = 25
SLIT_APERTURE = 10  # a slit fades out before the corners


def measure(view: View, shape: tuple[int, int], track: int, face: int | None, side: Side | None) -> Eye:
    to_frame = patch_to_frame(view.box)
    (cos, _, x), (sin, _, y) = to_frame.tolist()
    origin, step = complex(x, y), complex(cos, sin)  # a patch's point p is at origin + step * p in the frame
    in_frame = pictured(to_frame, shape)
    blobs: list[np.ndarray] = []
    for logits, min_area in zip(view.logits, (MIN_OPENING_AREA, MIN_IRIS_AREA, MIN_PUPIL_AREA), strict=True):
        if (blob := main_blob(logits, blobs[-1] if blobs else in_frame, min_area)) is None:
            break
        blobs.append(blob)
    lids = measure_lids(blobs[0], view.logits[0]) if blobs else None
    confidence = 1 / (1 + math.exp(-view.present))
    state: State = "closed"
    gap: PupilGap | None = "lid"
    iris = pupil = pupil_confidence = None
    if lids and len(blobs) > 1:
        zones = in_frame + blobs[0]
        clear = cv2.erode(blobs[0], LID_MARGIN)
        grey = view.patch if view.patch.ndim == 2 else cv2.cvtColor(view.patch, cv2.COLOR_RGB2GRAY)
        pupil, contrast = _pupil(view, blobs[2], clear, zones, grey) if len(blobs) > 2 else (None, 0)
        iris = _iris(view, blobs[1], clear, zones, pupil)
        state = _state(lids, iris, pupil, zones)
        if pupil:
            pupil_confidence = confidence * pupils.certainty(view.logits[2]) * pupil.overlap
            gap = pupils.gap_of(pupil, abs(step), contrast, pupil_confidence, grey)
        else:
            gap = _missing_pupil(state, iris, zones, grey)
    if gap:
        pupil = pupil_confidence = None
    start, end, whole = _corners(view, lids, origin, step, shape)
    aperture = lids.aperture if lids else 0.0

    def in_frame_px(disc: Disc) -> Ellipse:
        fit = disc.ellipse
        centre, angle = origin + step * complex(fit.x, fit.y), half_turn(math.radians(fit.angle) + view.box.roll)
        return Ellipse(centre.real, centre.imag, fit.major * abs(step), fit.minor * abs(step), angle)

    return Eye(
        state=state,
        confidence=confidence,
        x_px=(start + end).real / 2,
        y_px=(start + end).imag / 2,
        width_px=abs(end - start) if whole else None,
        aperture_px=None if aperture is None else aperture * abs(step),
        corners=((start.real, start.imag), (end.real, end.imag)) if whole else None,
        iris=in_frame_px(iris) if iris else None,
        iris_visible=iris.visible if iris else None,
        pupil=in_frame_px(pupil) if pupil else None,
        pupil_visible=pupil.visible if pupil else None,
        pupil_confidence=pupil_confidence,
        pupil_gap=gap,
        track=track,
        face=face,
        side=side,
        regions=Regions(view.box, view.logits, tuple(blobs[:2])),
    )


def _pupil(
    view: View, blob: np.ndarray, clear: np.ndarray, zones: np.ndarray, grey: np.ndarray
) -> tuple[Disc | None, float]:
    """The pupil, and the contrast across its edge."""
    points = free_edge(blob, view.logits[2], clear)
    if not (ellipse := fit_ellipse(points, PUPIL_STIFFNESS)):
        return None, 0
    edge = trace_edge(ellipse, grey, clear)
    return disc_of(edge.ellipse or ellipse, len(points), blob, zones), edge.contrast


def _iris(view: View, blob: np.ndarray, clear: np.ndarray, zones: np.ndarray, pupil: Disc | None) -> Disc | None:
    points = free_edge(blob, view.logits[1], cv2.erode(clear, LID_MARGIN))
    # The pupil lies in the iris's plane, so a whole, large one shows how the iris is foreshortened.
    like = pupil.ellipse if pupil and pupil.arc > 0.8 and pupil.ellipse.major * view.box.width > 1200 else None
    if not (ellipse := fit_ellipse(points, IRIS_STIFFNESS, like)):
        return None
    iris = disc_of(ellipse, len(points), blob, zones)
    return (
        iris
        if iris.arc > MIN_IRIS_ARC and iris.visible > MIN_IRIS_VISIBLE and iris.overlap > MIN_IRIS_OVERLAP
        else None
    )


def _zone_at(disc: Disc, zones: np.ndarray) -> int:
    return int(lookup(zones, np.array([complex(disc.ellipse.x, disc.ellipse.y)]))[0])


def _state(lids: Lids, iris: Disc | None, pupil: Disc | None, zones: np.ndarray) -> State:
    if (pupil and pupil.under_lid >= 1 / 3) or (iris and _zone_at(iris, zones) == 1):
        return "partial"
    narrow = lids.aperture is not None and lids.aperture < NARROW_APERTURE
    return "partial" if narrow and not iris and not pupil else "open"


def _missing_pupil(state: State, iris: Disc | None, zones: np.ndarray, grey: np.ndarray) -> PupilGap:
    if state == "partial":
        return "lid"
    if not iris:
        return "low_contrast"
    return "out_of_frame" if _zone_at(iris, zones) == 0 else pupils.unseen(iris.ellipse, grey, 0.4)


def _corners(
    view: View, lids: Lids | None, origin: complex, step: complex, shape: tuple[int, int]
) -> tuple[complex, complex, bool]:
    """Both ends of the eye in the frame, the left one first, and whether they are its corners."""
    if lids and (lids.aperture is None or lids.aperture > SLIT_APERTURE):
        ends, whole = [origin + step * end for end in lids.ends], lids.ends_are_corners
    else:
        box = view.eye_box
        ends = [complex(box.x, box.y) + cmath.rect(sign * box.width / 2, box.roll) for sign in (-1, 1)]
        whole = not box.is_cut(shape)
    start, end = sorted(ends, key=lambda point: point.real)
    return start, end, whole

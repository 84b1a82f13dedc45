"""Everything that is reported about one eye in one frame, in the frame's pixels."""

import cmath

import numpy as np

from eyeseg.measure.blobs import nested_blobs
from eyeseg.measure.confidence import chance, opening_chance
from eyeseg.measure.edges import pictured
from eyeseg.measure.ellipse import mapped
from eyeseg.measure.eyeball import SHUT, measure_eyeball
from eyeseg.patch import patch_to_frame
from eyeseg.refiner import SecondLook
from eyeseg.regions import Regions
from eyeseg.result import Eye, Side
from eyeseg.view import View

SLIT_APERTURE = 10  # in the patch's pixels. So thin an opening fades out before the corners.


def measure(
    view: View, image: np.ndarray, again: SecondLook | None, track: int, face: int | None, side: Side | None
) -> Eye:
    shape, scale, (origin, step) = (image.shape[0], image.shape[1]), view.box.patch_scale, view.box.patch_axes
    in_frame = pictured(patch_to_frame(view.box), shape)
    blobs, lids = nested_blobs(view.logits, in_frame)
    aperture = lids.aperture if lids else 0.0
    ball = measure_eyeball(view, blobs, in_frame, aperture, image, again) if len(blobs) > 1 else SHUT
    if lids and (aperture is None or aperture > SLIT_APERTURE):
        ends, are_corners = [origin + step * end for end in lids.ends], lids.ends_are_corners
    else:
        box = view.eye_box
        ends = [complex(box.x, box.y) + cmath.rect(sign * box.width / 2, box.roll) for sign in (-1, 1)]
        are_corners = not box.is_cut(shape)
    start, end = sorted(ends, key=lambda point: point.real)
    return Eye(
        state=ball.state,
        confidence=chance(view.present) * (opening_chance(view.logits[0]) if blobs else 1),
        x_px=(start + end).real / 2,
        y_px=(start + end).imag / 2,
        width_px=abs(end - start) if are_corners else None,
        aperture_px=None if aperture is None else aperture * scale,
        corners=((start.real, start.imag), (end.real, end.imag)) if are_corners else None,
        iris=mapped(ball.iris.ellipse, origin, step) if ball.iris else None,
        iris_visible=ball.iris.visible if ball.iris else None,
        pupil=mapped(ball.pupil.ellipse, origin, step) if ball.pupil else None,
        pupil_visible=ball.pupil.visible if ball.pupil else None,
        pupil_confidence=ball.pupil_chance,
        pupil_gap=ball.pupil_gap if len(view.logits) > 2 else None,
        track=track,
        face=face,
        side=side,
        regions=Regions(view.box, view.logits, tuple(blobs[:2])),
    )

"""Where an eye points, from pye3d's model of the eyeball. It needs a camera that is fixed to the head."""

import math

import numpy as np

from eyeseg.analyse.rows import Series
from eyeseg.errors import imported
from eyeseg.pupil_labs import pupil_datum
from eyeseg.result import Ellipse

MIN_CONFIDENCE = 0.7  # of a pupil that shapes the model
MIN_FITTED, MAX_FITTED = 30, 1000
MIN_SPREAD = 0.25  # of the pupil's places, in pupil diameters. An eye that stays put does not show its centre.
BALL_DISTANCES_MM = (10, 120)
NO_PICTURE = np.zeros((1, 1), np.uint8)  # pye3d looks at pixels only for a pupil of low confidence


def directions_deg(series: Series, focal_length_px: float, size_px: list[int] | None, cameras: int) -> np.ndarray | str:
    """For each frame the optical axis's yaw and pitch, toward the picture's right and top; or why there are none."""
    pye3d = imported("pye3d.detector_3d", "gaze")
    if not size_px:
        return "this run did not store its frames' size, so run it again"
    names = ("x_px", "y_px", "major_px", "minor_px", "angle_deg")
    pupils = np.stack([series.values[f"pupil_{name}"] for name in names], 1).astype(float)
    width = size_px[0] // cameras
    pupils[:, 0] %= width
    sure = pupils[series.values["pupil_confidence"] >= MIN_CONFIDENCE]
    if series.in_face:
        return "the camera is not fixed to the head"
    if len(sure) < MIN_FITTED:
        return "too few pupils are sure"
    if np.ptp(np.percentile(sure[:, :2], (2, 98), axis=0), axis=0).max() < MIN_SPREAD * np.median(sure[:, 2]):
        return "the eye turns too little to fit its centre"
    detector = pye3d.Detector3D(pye3d.CameraModel(focal_length_px, (width, size_px[1])), model_warmup_duration=math.inf)

    def detected(pupil: np.ndarray) -> dict:
        return detector.update_and_detect(pupil_datum(Ellipse(*pupil), 1.0) | {"timestamp": 0.0}, NO_PICTURE)

    for pupil in sure[:: math.ceil(len(sure) / MAX_FITTED)]:
        distance_mm = detected(pupil)["sphere"]["center"][2]
    if not BALL_DISTANCES_MM[0] < distance_mm < BALL_DISTANCES_MM[1]:
        return f"the eyeball comes out {distance_mm:.0f} mm from the camera, so the focal length may be wrong"
    detector.is_long_term_model_frozen = True
    angles = np.full((len(pupils), 2), math.nan, np.float32)
    for index in np.flatnonzero(~np.isnan(pupils[:, 0])):
        x, y, z = detected(pupils[index])["circle_3d"]["normal"]
        if z < 0:  # toward the camera
            angles[index] = math.atan2(x, -z), math.atan2(-y, math.hypot(x, z))
    return np.degrees(angles)

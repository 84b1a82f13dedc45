"""The columns of eyes.csv that follow from a whole track, such as its angles in degrees."""

import math

import numpy as np

from eyeseg.analysis.calibration import Calibration
from eyeseg.analysis.gaze import steady_iris_px
from eyeseg.analysis.slips import NOWHERE
from eyeseg.analysis.tracks import Track


def derived_columns(track: Track) -> dict[str, np.ndarray]:
    """For each of the track's frames, the DERIVED columns of eyes.csv."""
    gaze, corrected_px = track.gaze, track.corrected_px
    none = np.broadcast_to(NOWHERE, corrected_px.shape)
    angles = none if isinstance(gaze, str) or gaze.direction_gap else gaze.angles_deg
    turn = none if isinstance(gaze, str) else gaze.turn_deg
    places = track.calibration.places if isinstance(track.calibration, Calibration) else none
    diameter_px = track.series.values["pupil_major_px"] if isinstance(gaze, str) else corrected_px
    ratio = diameter_px / steady_iris_px(track.series)
    return {
        **{"gaze_yaw_deg": angles.real, "gaze_pitch_deg": angles.imag},
        **{"turn_yaw_deg": turn.real, "turn_pitch_deg": turn.imag},
        **{"pupil_diameter_corrected_px": corrected_px, "pupil_diameter_corrected_mm": corrected_px * track.mm_per_px},
        **{"pupil_iris_ratio": np.where(ratio < 1, ratio, math.nan), "target_x": places.real, "target_y": places.imag},
    }

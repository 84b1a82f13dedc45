"""Pictures and eyes in the form in which the page draws them."""

import base64
from dataclasses import astuple
from typing import Any

import numpy as np

from eyeseg.analysis.corrected_row import CorrectedRow
from eyeseg.core.encoding import jpeg_bytes
from eyeseg.core.resampling import shrunk
from eyeseg.report.terms import PUPIL_GAPS
from eyeseg.storage.eyes_table import MEASURED

LENGTHS = {"Pupil": "pupil_diameter", "Aperture": "aperture", "MRD1": "mrd1", "MRD2": "mrd2"}
CONFIDENCES = {"Eye confidence": "confidence", "Pupil confidence": "pupil_confidence"}
JPEG_QUALITY = 93


def shown_image(image: np.ndarray, longest_px: int = 8192) -> dict[str, Any]:
    """Its size is that of the image, also where the page gets it smaller."""
    height, width = image.shape[:2]
    if (share := longest_px / max(height, width)) < 1:
        size = max(round(width * share), 1), max(round(height * share), 1)
        image = shrunk(image, *size)
    jpeg = jpeg_bytes(image, JPEG_QUALITY)
    return {"width": width, "height": height, "url": f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"}


def shown_eye(eye: CorrectedRow, analysed: dict[str, str]) -> dict[str, Any]:
    """`analysed` is the row with its millimetres, if they are known."""
    row = dict(zip(MEASURED, eye.cells, strict=True))
    values = {label: _length(row[f"{name}_px"], analysed.get(f"{name}_mm")) for label, name in LENGTHS.items()}
    values |= {label: f"{float(row[name]):.2f}" if row[name] else None for label, name in CONFIDENCES.items()}
    values["Pupil"] = values["Pupil"] or PUPIL_GAPS.get(row["pupil_gap"])
    return {
        **{name: row[name] or None for name in ("track", "face", "side", "state")},
        **{name: float(row[f"eye_{name}"]) if row[f"eye_{name}"] else None for name in ("x_px", "y_px", "width_px")},
        **{part: astuple(ellipse) if (ellipse := eye.ellipse(part)) else None for part in ("pupil", "iris")},
        "lids": None if eye.lids is None else np.stack([eye.lids.real, eye.lids.imag], 1).round(2).tolist(),
        "values": values,
        "edits": eye.kinds,
    }


def _length(px: str, mm: str | None) -> str | None:
    return (f"{float(mm):.2f} mm" if mm else f"{float(px):.1f} px") if px else None

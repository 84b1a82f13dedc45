"""A page for each photo of a face, with its eyes, the marks that were measured from, and its lids' figures."""

import base64
import cmath
import csv
from collections.abc import Iterator
from itertools import groupby, islice
from operator import itemgetter
from pathlib import Path

import numpy as np

from eyeseg.analysis import lid_clinic
from eyeseg.analysis.lid_clinic import Eye, Figures
from eyeseg.analysis.rows import measured_rows, named_cells
from eyeseg.analysis.run import TYPES, Run
from eyeseg.core.encoding import jpeg_bytes
from eyeseg.core.geometry import OrientedBox, resample, window_axes, window_to_frame
from eyeseg.core.image import to_rgb
from eyeseg.errors import InputError
from eyeseg.exports.metadata import input_path, software
from eyeseg.report.fields import FACE_COLUMNS, in_words, shown
from eyeseg.report.markup import SIGNATURE, TEMPLATES
from eyeseg.sources.inputs import distinct_names
from eyeseg.sources.pictures import read_pages
from eyeseg.storage.edits import read_edits
from eyeseg.storage.eyes_table import FACE, FRAME, SOURCE

WINDOW = 1400, 460  # the picture's width and height, in pixels
SPAN, ONE_EYE_SPAN = 1.75, 3.0  # in distances between the eyes, and in eye widths
SCALES = {
    "given": "The scale was given.",
    "marker": "The scale is from the printed marker.",
    "iris": "The scale takes the iris to be 11.7 mm wide, so all lengths may be off by about 5%.",
}


def write_sheets(run: Run, folder: Path) -> None:
    """A photo with several faces has a page for each, in one file."""
    if "faces.csv" not in run.record["files"]:
        raise InputError(run.folder, "has no faces.csv, which needs photos of faces. Try `eyeseg analyse` on it")
    with (run.folder / "faces.csv").open(newline="", encoding="utf-8") as file:
        rows = [{name: _value(name, cell) for name, cell in row.items()} for row in csv.DictReader(file)]
    figures = {key: list(own) for key, own in groupby(rows, itemgetter("source", "frame", "face"))}
    corrected = run.folder / ("eyes_corrected.csv" if "eyes_corrected.csv" in run.record["files"] else "eyes.csv")
    eyes: dict[tuple[str, str, str], list[Eye]] = {key: [] for key in figures}
    for row in measured_rows(corrected):
        eyes.get((row[SOURCE], row[FRAME], row[FACE]), []).append(named_cells(row))
    sources = list(dict.fromkeys(source for source, _, _ in figures))
    stems = dict(zip(sources, distinct_names([Path(source) for source in sources]), strict=True))
    stacks, scale = {source for source, frame, _ in figures if frame != "0"}, run.record["analysis"]["scale"]
    given = {edit["picture"] for edit in read_edits(run.folder).edits if edit["kind"] == "scale"}
    for (source, frame), keys in groupby(figures, itemgetter(0, 1)):
        image = _photo(run, Path(source).name, int(frame))
        page = TEMPLATES.get_template("sheet.html").stream(
            title=Path(source).name + f", page {frame}" * (source in stacks),
            faces=[_face(image, eyes[key], figures[key]) for key in keys],
            size=WINDOW,
            scale=SCALES.get("given" if Path(source).name in given else scale["source"], "") if scale else "",
            software=software(run),
        )
        page.dump(
            str(folder / (stems[source] + f"-{frame}" * (source in stacks) + ".html")), "utf-8", "backslashreplace"
        )


def is_ours(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(4000)
    return start.startswith(SIGNATURE.encode()) and b'content="sheet"' in start


def _value(name: str, cell: str) -> str | float:
    return cell if name in TYPES else float(cell or "nan")


def _photo(run: Run, name: str, page: int) -> np.ndarray:
    path = input_path(run) if input_path(run).name == name and not input_path(run).is_dir() else input_path(run) / name
    if not path.is_file():
        raise InputError(path, "is needed for its sheet, and is gone. If it has moved, repeat `eyeseg run` with it")
    return next(islice(read_pages(path), page, None))


def _face(image: np.ndarray, eyes: list[Eye], figures: list[Figures]) -> dict[str, object]:
    eyes = sorted(eyes, key=lambda eye: eye["eye_x_px"])
    first, last = (lid_clinic.point(eye, "eye") for eye in (eyes[0], eyes[-1]))
    span_px = SPAN * abs(last - first) or ONE_EYE_SPAN * np.nan_to_num(eyes[0]["eye_width_px"], nan=image.shape[1] / 3)
    box = OrientedBox((first + last).real / 2, (first + last).imag / 2, span_px, cmath.phase(last - first))
    origin, step = window_axes(box, *WINDOW, 1)
    crop = to_rgb(resample(image, window_to_frame(box, *WINDOW, 1), *WINDOW))
    by_side = {row["side"]: row for row in figures}
    marks = (mark for eye in eyes for mark in _marks(eye, by_side[eye["side"]]) if not cmath.isnan(mark[1] + mark[2]))
    # In SVG a pixel's centre lies at a half.
    lines = [(kind, *(((np.array(ends) - origin) / step).view(float) + 0.5).round(1).tolist()) for kind, *ends in marks]
    unit = "mm" if figures[0]["mm_per_px"] > 0 else "px"
    return {
        "jpeg": base64.b64encode(jpeg_bytes(crop, 90)).decode(),
        "lines": lines,
        "labels": [(round(((lid_clinic.point(eye, "eye") - origin) / step).real), eye["side"]) for eye in eyes],
        "sides": [row["side"].replace("_", " ").capitalize() for row in figures],
        "rows": [
            *(
                (heading.format(unit), *(shown(row[name.format(unit)], pattern) for row in figures))
                for name, (heading, pattern) in FACE_COLUMNS.items()
            ),
            ("MRD from", *(row["mrd_from"] or None for row in figures)),
        ],
        "notes": list(dict.fromkeys(in_words(code) for row in figures for code in row["note"].split("; ") if code)),
        "has_scale": unit == "mm",
    }


def _marks(eye: Eye, figures: Figures) -> Iterator[tuple[str, complex, complex]]:
    """The kind and the two ends of each line, in the photo's pixels."""
    along, middle = lid_clinic.axis(eye), lid_clinic.point(eye, "eye")
    start = lid_clinic.point(eye, "glint") if figures["mrd_from"] == "reflex" else lid_clinic.centre(eye)
    half, tick = along * eye["eye_width_px"] / 2, along * eye["eye_width_px"] / 20
    yield "width", middle - half, middle + half
    for kind, length_px in (("mrd1", -figures["mrd1_px"]), ("mrd2", figures["mrd2_px"])):
        margin = start + 1j * along * length_px
        yield kind, start, margin
        yield kind, margin - tick, margin + tick

"""Times the analysis, the exports, the report and the app on small, usual and ten times larger results. Linux only."""

import argparse
import shutil
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from browser import click_s, opened_app, report_took
from command import COMMAND, to_and_fro
from repeats import RATE, add_masks, add_video, large_study, long_run, many_photos, measured_loop
from speed import decode

import eyeseg
from eyeseg.storage.edits import write_edits

SIZES = {"small": 1, "usual": 10, "tenfold": 100}
PARTS = "recording", "troubled", "masks", "photos", "study"
SECONDS, TROUBLED_SECONDS, MASKS, PHOTOS, RUNS = 36, 6, 100, 10, 10  # of the small size
FRAME_SIZE, CLIP_FRAMES = (320, 120), 240  # A long run must hold a whole number of loops, as its video does.

Figures = Iterator[tuple[str, str]]


def cost(*arguments: object) -> str:
    """The processor time and the peak memory of one command."""
    command = ["/usr/bin/time", "-f", "%U %S %M", COMMAND, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    user_s, system_s, peak_kb = map(float, done.stderr.split()[-3:])
    return f"{user_s + system_s:.1f} s, {peak_kb / 1024:.0f} MB"


def export_cost(folder: Path, kind: str) -> str:
    with tempfile.TemporaryDirectory(dir=folder.parent) as out:
        return cost("export", folder, "--to", kind, "-o", out)


def every_option(seconds: int, folder: Path) -> list[object]:
    """An event every 10 s, a sync pulse every second, a microscope at 30 Hz, and nine targets."""
    pulses, targets = np.arange(seconds), np.arange(9)
    tables = {
        "events": {"time_s": np.arange(1, seconds, 10)},
        "sync": {"camera_s": pulses, "other_s": 0.5 + 1.00001 * pulses},
        "resample": {"time_s": np.arange(30 * seconds) / 30},
        "targets": {"onset": 1 + targets, "offset": 2 + targets, "x": targets % 3, "y": targets // 3},
    }
    for name, columns in tables.items():
        np.savetxt(folder / name, np.transpose([*columns.values()]), "%.6f", ",", header=",".join(columns), comments="")
    return [word for name in tables for word in (f"--{name}", folder / name)]


def recording(once: Path, loop: list[np.ndarray], size: int, scratch: Path) -> Figures:
    folder = long_run(once, size * SECONDS * RATE, scratch / "long")
    add_video(folder, loop)
    yield "`analyse`", cost("analyse", folder, *every_option(size * SECONDS, scratch))
    for kind in ("parquet", "nwb", "bids"):
        yield f"`export --to {kind}`", export_cost(folder, kind)
    yield "The report is drawn", str(report_took(folder / "report.html", "#charts[data-view]"))
    with opened_app(folder, "#look[data-place='0'] path.lids") as (page, took):
        yield "The app shows the first frame", str(took)
        yield "It shows a frame after a click", f"{click_s(page):.2f} s"


def troubled(once: Path, size: int, scratch: Path) -> Figures:
    frames, options = size * TROUBLED_SECONDS * RATE, every_option(size * TROUBLED_SECONDS, scratch)
    lost = long_run(once, frames, scratch / "lost", new_tracks=True)
    yield "`analyse`, with new tracks at each repeat", cost("analyse", lost, *options)
    folder = long_run(once, frames, scratch / "corrected")
    spans = ([frame, frame + RATE // 2] for frame in range(0, frames, TROUBLED_SECONDS * RATE))
    edits = [{"kind": "exclude", "picture": None, "eye": None, "frames": span, "reason": ""} for span in spans]
    write_edits(folder, eyeseg.read(folder).record, edits, "")
    yield f"`analyse`, with a correction every {TROUBLED_SECONDS} s", cost("analyse", folder, *options)


def masks(once: Path, size: int, scratch: Path) -> Figures:
    add_masks(folder := long_run(once, size * MASKS, scratch / "masked"), once)
    yield "`export --to coco`", export_cost(folder, "coco")


def photos(once: Path, photo: Path, size: int, scratch: Path) -> Figures:
    folder = many_photos(once, photo, size * PHOTOS, scratch / "stills")
    yield "`analyse`, photos", cost("analyse", folder)
    yield "`export --to sheets`", export_cost(folder, "sheets")
    with opened_app(folder, "#gallery .face") as (_, took):
        yield "The app shows the gallery", str(took)


def study(once: Path, size: int, scratch: Path) -> Figures:
    out = large_study(once, size * RUNS, scratch / "study")
    with opened_app(out, "#inputs") as (_, took):
        yield "The app lists the study", str(took)
    yield "`analyse` on one run, with the study's summary", cost("analyse", out / "sub-0000")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("eyes", type=Path, help="a video of two eyes side by side")
    parser.add_argument("face", type=Path, help="a photo of a face")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=SIZES)
    args, table = parser.parse_args(), defaultdict(list)
    with tempfile.TemporaryDirectory() as name:
        loop, photo = to_and_fro(decode(args.eyes, FRAME_SIZE, grey=True)[:CLIP_FRAMES]), shutil.copy(args.face, name)
        once, still = measured_loop(loop, Path(name)), eyeseg.run(photo, Path(name, "photo"))[0].folder
        parts = {
            "recording": partial(recording, once, loop),
            "troubled": partial(troubled, once),
            "masks": partial(masks, once),
            "photos": partial(photos, still, Path(photo)),
            "study": partial(study, once),
        }
        for part in args.only:
            for size in args.sizes:
                with tempfile.TemporaryDirectory(dir=name) as scratch:
                    for work, figure in parts[part](SIZES[size], Path(scratch)):
                        print(f"{work}, {size}: {figure}", flush=True)
                        table[work].append(figure)
    for work, figures in {"Work": args.sizes, **table}.items():
        print(f"| {work} | {' | '.join(figures)} |")


if __name__ == "__main__":
    main()

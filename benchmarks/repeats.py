"""Large results that take no measuring: a short clip's rows, one photo's rows, or a whole run, over and over."""

import json
import os
import shutil
from collections.abc import Iterable
from itertools import count, takewhile
from pathlib import Path

import numpy as np
from command import RATE as VIDEO_RATE
from command import looped

import eyeseg
from eyeseg.jobs.overview import refresh_overviews
from eyeseg.sinks.video import join_videos
from eyeseg.storage.eyes_table import FACE, FRAME, SIDE, TRACK, table_rows, table_writer
from eyeseg.storage.fingerprints import input_record
from eyeseg.storage.lid_outlines import LIDS
from eyeseg.storage.study import Study, write_study

RATE = 200


def measured_loop(frames: list[np.ndarray], folder: Path) -> Path:
    """The results of one pass through the frames."""
    looped(frames, 0, folder / "loop.mp4")
    return eyeseg.run(folder / "loop.mp4", folder / "measured", fps=RATE, torsion=True, masks=True)[0].folder


def long_run(once: Path, frames: int, folder: Path, new_tracks: bool = False) -> Path:
    """The eyes get sides. With `new_tracks`, they are lost and found again at each repeat."""
    rows, period = list(table_rows(once / "eyes.csv"))[1:], eyeseg.read(once).record["frames"]
    tracks = 1 + max(int(row[TRACK] or 0) for row in rows)

    def repeated(turn: int, row: list[str]) -> tuple[object, ...]:
        frame, track = turn * period + int(row[FRAME]), row[TRACK] and int(row[TRACK]) + new_tracks * turn * tracks
        side = row[TRACK] and ("right", "left")[int(row[TRACK]) % 2]
        return row[0], frame, f"{frame / RATE:.6f}", track, row[FACE], side, *row[SIDE + 1 :]

    endless = (repeated(turn, row) for turn in count() for row in rows)
    return _with_rows(once, folder, takewhile(lambda row: row[FRAME] < frames, endless), frames=frames)


def add_video(folder: Path, loop: list[np.ndarray]) -> None:
    """Gives a long run an input that repeats as its rows do."""
    looped(loop, eyeseg.read(folder).record["frames"] / VIDEO_RATE / 60, video := folder.with_suffix(".mp4"))
    _change_record(folder, input=input_record(video, [video]))


def add_masks(folder: Path, once: Path) -> None:
    repeats = -(-eyeseg.read(folder).record["frames"] // eyeseg.read(once).record["frames"])
    join_videos([once / "masks.mkv"] * repeats, folder / "masks.mkv", RATE)


def many_photos(once: Path, photo: Path, photos: int, folder: Path) -> Path:
    """`once` holds the results of that one photo."""
    (inputs := folder.with_name(f"{folder.name} photos")).mkdir()
    files = [inputs / f"{number}{photo.suffix}" for number in range(photos)]
    for file in files:
        os.link(photo, file)
    rows = list(table_rows(once / "eyes.csv"))[1:]
    repeated = ((file, *row[1:]) for file in files for row in rows)
    return _with_rows(once, folder, repeated, frames=photos, input=input_record(inputs, files))


def large_study(once: Path, runs: int, out: Path) -> Path:
    for number in range(runs):
        folder = shutil.copytree(once, out / f"sub-{number:04d}", copy_function=os.link)
        _change_record(folder, input={"path": str(out / f"{folder.name}.mp4"), "fingerprint": str(number)})
    write_study(out, Study())
    refresh_overviews([folder])
    return out


def _with_rows(once: Path, folder: Path, rows: Iterable[Iterable[object]], **changes: object) -> Path:
    shutil.copytree(once, folder)
    with table_writer(folder / "eyes.csv", next(table_rows(once / "eyes.csv"))) as table:
        written = sum(bool(table.writerow(row)) for row in rows)
    np.save(folder / LIDS, np.resize(lids := np.load(once / LIDS), (written, *lids.shape[1:])))
    _change_record(folder, **changes)
    return folder


def _change_record(folder: Path, **changes: object) -> None:
    record = json.loads((path := folder / "run.json").read_bytes())
    path.unlink()  # It may be a link.
    path.write_text(json.dumps(record | changes, indent=2))

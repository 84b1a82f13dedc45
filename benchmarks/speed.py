"""Times `track` and `segment` beside pupil-detectors and MediaPipe, on one core and the same decoded frames.

It prints the first table of docs/speed.md. DATA holds the folders check/, clips/ and recordings/.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps

from eyeseg.sources.video import read_video

os.environ["EYESEG_WAIT_FOR_COMPILER"] = "1"  # so that no plain Python is timed

HERE = Path(__file__).parent
FRAMES = 280  # of each video or set, at most
CLOSE_UPS = (
    "clips/eye_three_blinks.mp4",
    "clips/eye_goggles.mp4",
    "recordings/light_reflex.mp4",
    "recordings/rodent.mp4",
)
FACES = ("recordings/face_dark_iris.mp4", "recordings/face_light_iris.mp4", "clips/face_hands.mp4")


class Work(NamedTuple):
    name: str
    peer: str
    inputs: tuple[str, ...]
    size: tuple[int, int] | None = None  # to which videos are scaled. Sets of stills have none.

    @property
    def mode(self) -> str:
        return "track" if self.size else "segment"

    @property
    def title(self) -> str:
        return f"`{self.mode}`, {self.name}" + (f", {self.size[0]}×{self.size[1]}" if self.size else "")

    def frames(self, path: Path) -> list[np.ndarray]:
        """Grey for pupil-detectors, and RGB for MediaPipe."""
        grey = self.peer == "pupil-detectors"
        if self.size:
            return list(decode(path, self.size, grey))
        files = sorted((path / "images").iterdir())[:FRAMES]
        return [np.asarray(Image.open(file).convert("L" if grey else "RGB")) for file in files]


WORK = (
    Work("close-ups", "pupil-detectors", CLOSE_UPS, (640, 480)),
    Work("close-ups", "pupil-detectors", CLOSE_UPS, (400, 400)),
    Work("close-ups", "pupil-detectors", CLOSE_UPS, (192, 192)),
    Work("faces", "mediapipe", FACES, (1280, 720)),
    Work("portraits (`studio_faces`)", "mediapipe", ("check/studio_faces",)),
    Work("cluttered photos (`wild_faces`)", "mediapipe", ("check/wild_faces",)),
    Work("`oblique_nir`", "pupil-detectors", ("check/oblique_nir",)),
    Work("`remote_nir`", "pupil-detectors", ("check/remote_nir",)),
    Work("`headset_nir`", "pupil-detectors", ("check/headset_nir",)),
)


def peer_python(folder: Path) -> Path:
    """MediaPipe needs an older NumPy and its own OpenCV, so the peers get an environment of their own."""
    python = folder / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    peers = ("pupil-detectors==2.0.2", "mediapipe==0.10.21")
    subprocess.run([python, "-m", "pip", "install", "--quiet", *peers], check=True)
    return python


def decode(video: Path, size: tuple[int, int], grey: bool) -> np.ndarray:
    """Frames scaled to cover `size`, and cropped to it."""
    frames = islice(read_video(video), FRAMES)
    pictures = (Image.fromarray(frame.image).convert("L" if grey else "RGB") for frame in frames)
    return np.stack([ImageOps.fit(picture, size, Image.Resampling.BILINEAR) for picture in pictures])


def timed(tools: dict[str, Path], mode: str, frames: list[np.ndarray], rounds: int) -> np.ndarray:
    """For each tool, the mean ms a frame and the share of frames with a find. Each is the median of the rounds.

    The tools take turns, so that a busy moment does not fall on one of them.
    """
    with tempfile.TemporaryDirectory() as folder:
        np.savez(path := Path(folder) / "frames.npz", *frames)
        commands = [[python, HERE / "timer.py", tool, mode, path] for tool, python in tools.items()]
        reports = [
            [json.loads(subprocess.run(command, check=True, capture_output=True).stdout) for command in commands]
            for _ in range(rounds)
        ]
    return np.median(reports, axis=0)


def row(title: str, peer: str, figures: np.ndarray) -> str:
    ours, theirs = (f"{ms:.2f} ms, {found:.0%}" for ms, found in figures)
    return f"| {title} | {ours} | {peer} | {theirs} | {figures[1, 0] / figures[0, 0]:.1f}× |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--peers", type=Path, default=Path(".venv-peers"), help="the peers' environment")
    parser.add_argument("--only", default="", help="only the rows whose title holds this text")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--each", action="store_true", help="also give a row for each video")
    args = parser.parse_args()
    peers = peer_python(args.peers)
    print("| Work | eyeseg | Peer | Peer's time | Ratio |\n|---|---|---|---|---|")
    for work in (work for work in WORK if args.only in work.title):
        tools = {"eyeseg": Path(sys.executable), work.peer: peers}
        figures = {name: timed(tools, work.mode, work.frames(args.data / name), args.rounds) for name in work.inputs}
        print(row(work.title, work.peer, np.mean(list(figures.values()), axis=0)), flush=True)
        for name in figures if args.each and work.size else ():
            print(row(name, work.peer, figures[name]), flush=True)


if __name__ == "__main__":
    main()

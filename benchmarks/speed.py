"""Times `track` and `segment` beside pupil-detectors and MediaPipe, on one core and the same decoded frames."""

import argparse
import json
import subprocess
import sys
import tempfile
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from eyeseg.sources.video import read_video

HERE = Path(__file__).parent
FRAMES = 280
ROUNDS = 3  # the tools take turns, so that a busy moment does not fall on one of them
CLOSE_UP_SIZES = ((192, 192), (400, 400), (640, 480))
FACE_SIZES = ((1280, 720), (1920, 1080))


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
    frames = []
    for frame in islice(read_video(video), FRAMES):
        image = cv2.cvtColor(frame.image, cv2.COLOR_RGB2GRAY) if grey and frame.image.ndim == 3 else frame.image
        scale = max(size[0] / image.shape[1], size[1] / image.shape[0])
        image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA if scale < 1 else 1)
        top, left = (image.shape[0] - size[1]) // 2, (image.shape[1] - size[0]) // 2
        frames.append(image[top : top + size[1], left : left + size[0]])
    return np.stack(frames)


def compare(tools: dict[str, Path], mode: str, frames: Path) -> str:
    times: dict[str, list[float]] = {tool: [] for tool in tools}
    found = {}
    for _ in range(ROUNDS):
        for tool, python in tools.items():
            command = [python, HERE / "timer.py", tool, mode, frames]
            report = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
            times[tool] += report["ms"]
            found[tool] = report["found"]
    ours, theirs = (np.median(times[tool]) for tool in tools)
    cells = [f"{np.median(times[tool]):.2f} ({np.mean(times[tool]):.2f}), {found[tool]:.0%}" for tool in tools]
    return f"{cells[0]} | {list(tools)[1]} | {cells[1]} | {theirs / ours:.1f}×"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("close_up", type=Path, help="an infrared video of one eye")
    parser.add_argument("face", type=Path, help="a colour video of one face")
    parser.add_argument("--peers", type=Path, default=Path(".venv-peers"), help="the peers' environment")
    args = parser.parse_args()
    peers = peer_python(args.peers)
    cases = [(args.close_up, size, "pupil-detectors") for size in CLOSE_UP_SIZES]
    cases += [(args.face, size, "mediapipe") for size in FACE_SIZES]
    print("Each cell: median (mean) ms a frame, and the share of frames in which the tool found something.\n")
    print("| Work | eyeseg | Peer | Peer's time | Ratio of medians |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        frames = Path(folder) / "frames.npy"
        for video, size, peer in cases:
            np.save(frames, decode(video, size, grey=peer == "pupil-detectors"))
            for mode in ("track", "segment"):
                cells = compare({"eyeseg": Path(sys.executable), peer: peers}, mode, frames)
                kind = "face" if peer == "mediapipe" else "close-up"
                print(f"| `{mode}`, {kind}, {size[0]}×{size[1]} | {cells} |", flush=True)


if __name__ == "__main__":
    main()

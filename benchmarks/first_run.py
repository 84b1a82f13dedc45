"""Times first runs, each with an empty cache of compiled code, beside the same with a full one. Not for Windows.

PHOTOS is a folder of at least 200 pictures. CPU time leaves out the compiler's process.
"""

import argparse
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from eyeseg.cli.run import DEMO_CLIP


def timed(arguments: list[object], cache: Path, wait: bool = False) -> str:
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache), "EYESEG_WAIT_FOR_COMPILER": "1" * wait}
    with tempfile.TemporaryDirectory() as folder:
        before, command = os.times(), [sys.executable, *map(str, arguments)]
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, process_group=0)
        if process.wait():
            raise RuntimeError(f"{command} failed")
        after = os.times()
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)  # its compiler, which would slow the next run
            time.sleep(0.2)
    return f"{after.elapsed - before.elapsed:.1f} ({sum(after[2:4]) - sum(before[2:4]):.1f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    photos = sorted(parser.parse_args().photos.absolute().iterdir())
    with tempfile.TemporaryDirectory() as name:
        scratch, run = Path(name), ["-m", "eyeseg", "run", "-o", "out"]
        cases: dict[str, list[object]] = {
            "`segment`, one photo": ["-c", f"import eyeseg; eyeseg.segment({str(photos[0])!r})"],
            "`track`, the first frame": ["-c", f"import eyeseg; next(eyeseg.track({str(DEMO_CLIP)!r}))"],
        }
        for count in (1, 20, 200):
            (folder := scratch / str(count)).mkdir()
            for photo in photos[:count]:
                shutil.copy(photo, folder)
            cases[f"`eyeseg run`, {count} of the photos"] = [*run, folder]
        cases["`eyeseg demo`, 90 frames"] = ["-m", "eyeseg", "demo"]
        print("| Work, in s (and CPU s) | Empty cache | Full cache | Filling it, for what is new |\n|---|---|---|---|")
        for index, (label, arguments) in enumerate(cases.items()):
            cold = timed(arguments, scratch / f"empty-{index}")
            filling = timed(arguments, scratch / "full", wait=True)
            print(f"| {label} | {cold} | {timed(arguments, scratch / 'full')} | {filling} |", flush=True)


if __name__ == "__main__":
    main()

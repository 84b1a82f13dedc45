"""With an empty cache. The loop and its stand-in differ here, so that a test can tell which of them ran."""

import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from conftest import demo_frames

import eyeseg
from eyeseg.core.jit import uncompiled

LOOPS = """
import sys, time
from eyeseg.core.jit import compiled_loop

if sys.argv[0].endswith("compiler.py"):
    print("started", file=open("compilers.txt", "a"), flush=True)

@compiled_loop(lambda number: "plain")
def which(number):
    return "compiled"

def until_compiled():
    print(which(1))
    for _ in range(3000):
        if which(1) == "compiled":
            return print("compiled")
        time.sleep(0.1)

if __name__ == "__main__":
    until_compiled()
"""


@pytest.fixture(autouse=True)
def loops(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("loops.py").write_text(LOOPS)


def started(*arguments):
    environment = os.environ | {"NUMBA_CACHE_DIR": os.path.abspath("cache"), "EYESEG_WAIT_FOR_COMPILER": ""}
    return subprocess.Popen([sys.executable, *arguments], env=environment, stdout=-1, stderr=-1, text=True)


def test_workers_answer_at_once_and_share_one_compiler():
    workers = [started("-c", "import loops; loops.until_compiled()") for _ in range(3)]
    assert [worker.communicate() for worker in workers] == [("plain\ncompiled\n", "")] * 3
    assert Path("compilers.txt").read_text() == "started\n"
    assert started("-c", "import loops; print(loops.which(1))").communicate() == ("compiled\n", "")


def test_what_no_other_process_can_compile_is_compiled_here_and_announced():
    said, noted = started("loops.py").communicate()
    assert (said, noted.count("eyeseg is compiling")) == ("plain\ncompiled\n", 1)


def test_a_recording_gives_the_same_numbers_uncompiled():
    frames = demo_frames()[35:55]
    with uncompiled():
        plain = eyeseg.to_pandas(list(eyeseg.track(frames, fps=30)))
    pd.testing.assert_frame_equal(plain, eyeseg.to_pandas(list(eyeseg.track(frames, fps=30))), atol=0.011)

"""Any workers, and any interruption, give the results of one unbroken process."""

import json
import os
import random
import resource
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import pytest
from conftest import contents, demo_frames, draw, eyeseg_command, read_record, read_rows, write_video
from PIL import Image

import eyeseg
from eyeseg.jobs import merge, plan
from eyeseg.sources.chunks import divide
from eyeseg.sources.video import read_video

CHUNK_FRAMES = 40
IN_SMALL_CHUNKS = (
    "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); "  # a shell's background jobs ignore it
    f"from eyeseg.jobs import plan; plan.CHUNK_FRAMES = {CHUNK_FRAMES}; import eyeseg.__main__"
)
PICTURES = ("--masks", "--overlay")


def with_key_frames(b_frames):
    def prepare(stream):
        stream.codec_context.gop_size, stream.codec_context.max_b_frames = 15, b_frames

    return prepare


@pytest.fixture(scope="module", autouse=True)
def small_chunks():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(plan, "CHUNK_FRAMES", CHUNK_FRAMES)
        yield


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    """Two eyes. One hides across a chunk boundary and keeps its number. The other stays away, and gets a new one."""
    frames = [np.hstack([frame, frame[:, ::-1]]) for frame in demo_frames() * 5]
    for frame in frames[128:168]:
        frame[:, :320] = 120
    for frame in frames[240:310]:
        frame[:, 320:] = 120
    path = tmp_path_factory.mktemp("video") / "two.mp4"
    return write_video(path, frames, None, "libx264", "yuv420p", "gray", with_key_frames(2))


@pytest.fixture(scope="module")
def unbroken(video, tmp_path_factory):
    out = tmp_path_factory.mktemp("unbroken")
    assert eyeseg_command("run", video, "-o", out, "--workers", 1, *PICTURES).exit_code == 0
    return out


@contextmanager
def started(*arguments, **options):
    command = [sys.executable, "-c", IN_SMALL_CHUNKS, "run", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def checkpoints(out):
    return {path: path.stat().st_mtime_ns for path in out.glob("*/.unfinished-*/0*/outcome.json")}


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def children_of(process):
    return [
        int(pid) for path in Path(f"/proc/{process.pid}/task").glob("*/children") for pid in path.read_text().split()
    ]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def test_chunks_give_the_tracks_and_pupils_of_one_pass(video, unbroken):
    assert len(divide(video, CHUNK_FRAMES, plan.WARM_UP_FRAMES)[0]) > 6
    rows = eyeseg.read(unbroken / "two").eyes
    whole = eyeseg.to_pandas(eyeseg.track(video))
    assert set(rows["track"]) == {0, 1, 2}
    assert rows[["frame", "time_s", "track"]].equals(whole[["frame", "time_s", "track"]])
    assert np.nanpercentile(abs(rows["pupil_diameter_px"] / whole["pupil_diameter_px"] - 1), 95) < 0.005
    for name in ("masks.mkv", "overlay.mp4"):
        assert [frame.time_s for frame in read_video(unbroken / "two" / name)] == pytest.approx(np.arange(450) / 25)


@pytest.mark.parametrize("options", [(), ("--workers", 3)])
def test_workers_give_the_same_bytes(video, unbroken, tmp_path, options):
    assert eyeseg_command("run", video, "-o", tmp_path, *PICTURES, *options).exit_code == 0
    assert contents(tmp_path) == contents(unbroken)


@pytest.mark.parametrize(
    ("name", "codec", "b_frames", "divides"),
    [
        *(("a.mkv", "libx264", 3, True), ("a.ts", "libx264", 2, True), ("a.mov", "libx265", 2, True)),
        *(("a.mpg", "mpeg2video", 2, True), ("a.avi", "mpeg4", 0, True), ("a.avi", "rawvideo", 0, True)),
        *(("a.webm", "libvpx", 0, True), ("a.avi", "mpeg4", 2, False), ("a.h264", "libx264", 0, False)),
    ],
)
def test_spans_hold_each_frame_once(tmp_path, name, codec, b_frames, divides):
    noise = np.random.default_rng(0).integers(0, 255, (64, 64), np.uint8)
    frames = [np.roll(noise, number, 1) // 2 + number // 2 for number in range(170)]
    path = write_video(tmp_path / name, frames, None, codec, "yuv420p", "gray", with_key_frames(b_frames))
    spans, count = divide(path, CHUNK_FRAMES, 20)
    assert (len(spans) > 2, count) == (divides, 170)
    in_spans = [frame for span in spans for frame in read_video(path, span=span) if not frame.warm_up]
    assert [(one.time_s, one.image.tobytes()) for one in in_spans] == [
        (one.time_s, one.image.tobytes()) for one in read_video(path)
    ]


def test_frames_lost_in_one_chunk_do_not_shift_the_times_of_later_ones(tmp_path):
    path = write_video(tmp_path / "a.avi", demo_frames() * 2, None, "mjpeg", "yuvj420p", "gray")
    data = bytearray(path.read_bytes())
    start = data.index(b"\xff\xd8", len(data) // 3)
    data[start : start + 2000] = bytes(2000)
    path.write_bytes(data)
    done = eyeseg_command("run", path, "-o", tmp_path)
    *rows, last = read_rows(tmp_path / "a")
    assert (done.exit_code, done.stderr.count("is damaged"), last["state"]) == (1, 1, "unreadable")
    assert [int(row["frame"]) for row in (*rows, last)] == list(range(180))
    assert float(rows[-1]["time_s"]) == pytest.approx(179 / 25)


@pytest.mark.parametrize("fps", [(), ("--fps", 30)])
def test_a_folder_in_chunks(tmp_path, monkeypatch, fps):
    monkeypatch.setattr(plan, "CHUNK_STILLS", 7)
    (folder := tmp_path / "in").mkdir()
    for number, frame in enumerate(demo_frames()):
        Image.fromarray(frame).save(folder / f"{number}.bmp")
    for number in (39, 40):
        (folder / f"{number}.bmp").write_text("broken")
    done = eyeseg_command("run", folder, "-o", tmp_path / "out", "--masks", *fps)
    rows = read_rows(tmp_path / "out/in")
    assert [Path(row["source"]).stem for row in rows] == list(map(str, range(90)))
    assert [row["track"] for row in rows] == ["0"] * 39 + [""] * 2 + ["0"] * 49
    assert len(done.stderr.splitlines()) == 2
    masks = tmp_path / "out/in/masks"
    assert len(list(read_video(masks.with_suffix(".mkv")) if fps else masks.iterdir())) == 88


@pytest.mark.parametrize("options", [(), ("--workers", 2)])
def test_a_run_that_is_killed_again_and_again_ends_as_an_unbroken_one(video, unbroken, tmp_path, options):
    rng, kept = random.Random(len(options)), {}
    for how in (signal.SIGKILL, signal.SIGINT, signal.SIGKILL):
        with started(video, "-o", tmp_path, *PICTURES, *options) as process:
            wait_until(lambda kept=kept: len(checkpoints(tmp_path)) > len(kept))
            time.sleep(rng.uniform(0, 0.1))
            workers = children_of(process)
            process.send_signal(how)
            assert "Traceback" not in process.communicate(timeout=120)[1]
        wait_until(lambda workers=workers: not any(map(is_running, workers)))
        assert not read_record(tmp_path / "two")["finished"]
        assert not (tmp_path / "two/eyes.csv").exists()
        assert checkpoints(tmp_path).items() > kept.items()
        kept = checkpoints(tmp_path)
    assert eyeseg_command("run", video, "-o", tmp_path, *PICTURES).exit_code == 0
    assert contents(tmp_path) == contents(unbroken)


@pytest.mark.parametrize("moves", range(14))
def test_a_stop_at_any_move_into_place_is_made_good(tmp_path, monkeypatch, picture, moves):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    for name in "abc":
        Image.fromarray(picture).save(f"in/{name}.bmp")
    eyeseg_command("run", "in", "-o", "whole", *PICTURES)
    replace, left = Path.replace, iter(range(moves))
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", lambda *paths: replace(*paths) if next(left, None) is not None else os.stat(""))
        assert eyeseg_command("run", "in", "-o", "out", *PICTURES).exit_code == 1
    assert not any(json.loads(path.read_bytes())["finished"] for path in Path("out").glob("in/run.json"))
    assert eyeseg_command("run", "in", "-o", "out", *PICTURES).exit_code == 0
    assert contents("out") == contents("whole")


def test_a_full_disk_keeps_the_checkpoints_and_finishes_nothing(video, unbroken, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (120_000, 120_000))

    with started(video, "-o", tmp_path, *PICTURES, preexec_fn=limit) as process:
        (line,) = process.communicate(timeout=120)[1].splitlines()
    assert (process.returncode, "could not write its results" in line) == (1, True)
    assert not read_record(tmp_path / "two")["finished"]
    assert eyeseg_command("run", video, "-o", tmp_path, *PICTURES).exit_code == 0
    assert contents(tmp_path) == contents(unbroken)


def test_what_is_done_is_skipped_and_what_is_missing_is_made(video, tmp_path):
    arguments = "run", video, "-o", tmp_path, "--roi", "0,0,320,240"
    eyeseg_command(*arguments)
    before = contents(tmp_path)
    assert "done before" in eyeseg_command(*arguments).stdout
    (tmp_path / "two/blinks.csv").unlink()
    assert "done before" not in eyeseg_command(*arguments).stdout
    assert contents(tmp_path) == before


def test_a_second_run_into_the_same_folder_is_refused(video, unbroken, tmp_path):
    with started(video, "-o", tmp_path, *PICTURES) as first:
        wait_until(lambda: (tmp_path / "two/run.json").exists())
        second = eyeseg_command("run", video, "-o", tmp_path, "--side", "left", "--overwrite")
        assert first.wait(120) == 0
    assert (second.exit_code, "being written by another" in second.stderr) == (1, True)
    assert contents(tmp_path) == contents(unbroken)


def test_a_worker_that_dies_loses_nothing(video, unbroken, tmp_path):
    with started(video, "-o", tmp_path, *PICTURES, "--workers", 2) as process:
        wait_until(lambda: checkpoints(tmp_path))
        os.kill(max(children_of(process)), signal.SIGKILL)
        assert process.wait(120) == 0
    assert contents(tmp_path) == contents(unbroken)


def test_a_dask_cluster_that_loses_a_worker_loses_and_doubles_nothing(video, unbroken, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    address, out = f"tcp://127.0.0.1:{port}", tmp_path / "out"
    with ExitStack() as stack:

        def dask(*arguments):
            own = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
            command = [sys.executable, "-m", "dask", *arguments, *own]
            process = stack.enter_context(subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        dask("scheduler", "--port", str(port))
        worker = "worker", address, "--nthreads", "1", "--no-nanny"
        doomed = dask(*worker)
        process = stack.enter_context(started(video, "-o", out, *PICTURES, "--scheduler", address))
        wait_until(lambda: checkpoints(out) and list(out.glob("*/.unfinished-*/tmp*")))
        doomed.kill()
        dask(*worker)
        assert process.wait(120) == 0, process.stderr.read()
    assert contents(out) == contents(unbroken)


def test_cuda_that_is_not_installed_is_named(video, tmp_path):
    if "CUDAExecutionProvider" in pytest.importorskip("onnxruntime").get_available_providers():
        pytest.skip("it is installed")
    done = eyeseg_command("run", video, "-o", tmp_path, "--device", "cuda")
    assert (done.exit_code, "onnxruntime-gpu" in done.stderr) == (2, True)


def test_an_avi_that_lost_whole_chunks_keeps_true_times_and_says_so(tmp_path):
    path = write_video(tmp_path / "a.avi", demo_frames() * 2, None, "mjpeg", "yuvj420p", "gray")
    data = np.fromfile(path, np.uint8)
    data[len(data) // 3 : len(data) // 3 + len(data) // 25] = 0
    data.tofile(path)
    assert "is damaged" in eyeseg_command("run", path, "-o", tmp_path).stderr
    run = eyeseg.read(tmp_path / "a")
    assert 170 < run.record["frames"] == run.eyes["time_s"].nunique() < 180
    assert np.ptp(run.blinks["onset_s"]) == pytest.approx(90 / 25, abs=0.01)


def test_a_chunk_boundary_makes_no_step_in_gaze(tmp_path):
    """The first chunk learns the corners with the eye turned aside, and the second does not."""
    (folder := tmp_path / "in").mkdir()
    aside, ahead = (Image.fromarray(draw(gaze_u=u, closure=closure)[0]) for u, closure in ((0.5, 0.1), (0, 0)))
    for number in range(2 * CHUNK_FRAMES):
        (aside if number < 10 else ahead).save(folder / f"{number}.bmp")
    assert eyeseg_command("run", folder, "-o", tmp_path / "out", "--fps", 30).exit_code == 0
    rows = eyeseg.read(tmp_path / "out/in").eyes[CHUNK_FRAMES - 5 : CHUNK_FRAMES + 5]
    pupil = rows["pupil_x_px"] + 1j * rows["pupil_y_px"]
    gaze = (rows["gaze_x"] + 1j * rows["gaze_y"]) * rows["eye_width_px"]
    assert max(abs(np.diff(gaze)) - abs(np.diff(pupil))) < 0.08


def test_irises_that_look_larger_in_every_warm_up_have_one_chunk_measured_again(tmp_path, monkeypatch):
    monkeypatch.setattr(plan, "CHUNK_FRAMES", 100)
    (folder := tmp_path / "in").mkdir()
    usual, larger = (Image.fromarray(draw(size=(120, 160), width_px=120, iris_radius=r)[0]) for r in (0.19, 0.22))
    for number in range(450):
        (larger if number % 100 >= 100 - plan.WARM_UP_FRAMES else usual).save(folder / f"{number}.bmp")
    stored_outcome, again = merge.stored_outcome, []

    def counted(checkpoint):
        again.append(checkpoint.suffix == ".carried")
        return stored_outcome(checkpoint)

    monkeypatch.setattr(merge, "stored_outcome", counted)
    for workers in (1, 2):
        command = ("run", folder, "-o", tmp_path / str(workers), "--fps", 30, "--workers", workers)
        assert eyeseg_command(*command).exit_code == 0
    assert sum(again) == 1
    assert read_rows(tmp_path / "1/in") == read_rows(tmp_path / "2/in")

"""A file stands in for the camera."""

import os
import subprocess
import sys
import threading
import time
from dataclasses import replace
from unittest.mock import MagicMock

import av
import numpy as np
import pytest
from conftest import demo_frames, eyeseg_command, read_rows, write_video

import eyeseg
from eyeseg.live.capture import Capture, played
from eyeseg.live.session import Session
from eyeseg.models.loading import load_model
from eyeseg.pupil_labs import Detector2D
from eyeseg.sources.camera import camera
from eyeseg.sources.video import read_video
from eyeseg.tracking.hints import Hints
from eyeseg.tracking.pipeline import Pipeline

LOOPBACK_ONLY = """[ports]
IPv6 = disable
[multicast]
ResolveScope = machine
ListenAddress = 127.0.0.1
MachineAddresses = {127.0.0.1}
[lab]
KnownPeers = {127.0.0.1}
SessionID = eyeseg-test-%d
"""


def test_a_played_video_reaches_the_browser_the_inlet_and_the_table(tmp_path, monkeypatch, page):
    (tmp_path / "lsl.cfg").write_text(LOOPBACK_ONLY % os.getpid())
    monkeypatch.setenv("LSLAPICFG", str(tmp_path / "lsl.cfg"))
    import pylsl

    video = write_video(tmp_path / "a.mkv", demo_frames() * 2, source="gray")
    command = [sys.executable, "-m", "eyeseg", "live", video, "--lsl", "--side", "right", "-o", tmp_path / "eyes.csv"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as live:
        url = live.stdout.readline().split()[-1]
        (stream,) = pylsl.resolve_byprop("type", "Gaze", timeout=10)
        inlet = pylsl.StreamInlet(stream, recover=False)
        info = inlet.info()
        samples, stamps = zip(*(inlet.pull_sample(10) for _ in range(25)), strict=True)
        page.goto(url)
        page.wait_for_selector("#live-eyes :text('right')")
        assert page.request.post(f"{url}call/browse", data={"path": "."}).status == 404
        summary = live.communicate()[0].split()
    page.wait_for_selector(".problem:has-text('The stream is over')")
    rows = {int(row["frame"]): row for row in read_rows(tmp_path)}
    assert (url[:17], live.returncode) == ("http://127.0.0.1:", 0)
    assert (int(summary[0]), int(summary[0]) + int(summary[3])) == (len(rows), 180)
    assert info.get_channel_units()[info.get_channel_labels().index("eye2_aperture")] == "pixels"
    described, sides = info.desc().child("channels").first_child(), []
    while not described.empty():
        sides.append(described.child_value("eye"))
        described = described.next_sibling()
    assert sides == ["left"] * 10 + ["right"] * 10 + ["both"]
    channels = dict(zip(info.get_channel_labels(), np.transpose(samples), strict=True))
    assert channels["eye2_aperture"] == pytest.approx(
        [float(rows[n]["aperture_px"]) for n in channels["frame"]], abs=0.001
    )
    assert np.isnan(channels["eye1_aperture"]).all()
    assert np.diff(stamps) == pytest.approx(np.diff(channels["frame"]) / 25, abs=0.01)


@pytest.mark.parametrize(("first", "described"), [(None, {"unknown"}), ("right", {"left", "right"})])
def test_an_eye_of_unknown_side_is_never_in_channels_that_name_a_side(monkeypatch, recwarn, first, described):
    from eyeseg.live import lsl

    monkeypatch.setattr(lsl, "pylsl", library := MagicMock())
    result, outlet = eyeseg.segment(demo_frames()[0]), lsl.Outlet("eyeseg", "0", side_given=False)
    for track, side in enumerate((first, None)):
        outlet.push(replace(result, eyes=(replace(result.eyes[0], side=side, track=track),)), 0)
    channel = library.StreamInfo().desc().append_child().append_child().append_child_value()
    calls = channel.append_child_value.call_args_list
    assert {call.args[1] for call in calls if call.args[0] == "eye"} == {*described, "both"}
    last = library.StreamOutlet().push_sample.call_args.args[0]
    assert np.isnan(last[:20]).all() == bool(first) == any("not published" in str(one.message) for one in recwarn)


def test_late_frames_are_dropped_and_counted(tmp_path):
    video = write_video(tmp_path / "a.mkv", demo_frames()[:60], list(range(0, 600, 10)), source="gray")
    capture, numbers = Capture(played(video)), []
    for captured in capture:
        numbers.append(captured.number)
        time.sleep(0.1)
    assert (numbers[-1], len(numbers) + capture.dropped) == (59, 60)
    assert capture.dropped > 30


def test_every_frame_is_recorded_with_its_time_also_those_that_are_not_measured(tmp_path):
    times_ms = [5 * number + 3 * (number % 2) for number in range(40)]
    video, pipeline = (
        write_video(tmp_path / "a.mkv", demo_frames()[:40], times_ms, source="gray"),
        Pipeline(load_model(), Hints()),
    )
    session = Session(str(video), pipeline, tmp_path / "eyes.csv", tmp_path / "kept.mkv", lambda *_: time.sleep(0.05))
    session.run()
    kept, rows = list(eyeseg.track(tmp_path / "kept.mkv")), read_rows(tmp_path)
    assert len(rows) < 20
    assert np.array_equal([frame.image for frame in read_video(tmp_path / "kept.mkv")], demo_frames()[:40])
    assert [1000 * result.time_s for result in kept] == pytest.approx(times_ms, abs=0.001)
    assert [float(row["time_s"]) for row in rows] == pytest.approx(
        [kept[int(r["frame"])].time_s for r in rows], abs=1e-6
    )
    assert "exists already" in eyeseg_command("live", video, "--record", tmp_path / "kept.mkv").stderr


def test_a_missing_camera_and_an_earlier_table_are_errors(tmp_path):
    assert "camera 97: cannot be opened" in eyeseg_command("live", 97).stderr
    (tmp_path / "a.csv").write_text("mine")
    assert eyeseg_command("live", 97, "-o", tmp_path / "a.csv").exit_code == 1
    assert (tmp_path / "a.csv").read_text() == "mine"


def test_a_camera_is_opened_on_the_main_thread_and_stamped_by_a_fine_clock(tmp_path, monkeypatch):
    video, threads, open_file = write_video(tmp_path / "a.mkv", demo_frames()[:9], source="gray"), [], av.open

    def open_camera(*_, **__):
        threads.append(threading.current_thread())
        return open_file(str(video))

    monkeypatch.setattr(av, "open", open_camera)
    with pytest.raises(eyeseg.InputError, match="stopped giving frames"):
        list(Capture(camera(0)))
    assert threads == [threading.main_thread()]
    monkeypatch.setattr(time, "monotonic", lambda: 5.0)  # as within one of its steps on Windows
    assert len({taken for _, (_, taken) in zip(range(9), camera(0), strict=False)}) == 9


def test_the_detector_has_the_originals_properties():
    detector = Detector2D({"pupil_size_max": 150})
    detector.update_properties({"blur_size": 7})
    properties = detector.get_properties()
    assert [properties[name] for name in ("pupil_size_max", "blur_size", "intensity_range")] == [150, 7, 23]
    assert properties.keys() == Detector2D.get_default_properties().keys()

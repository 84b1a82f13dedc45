"""Checks on real recordings and photos, which are not part of the project."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from conftest import SHARED, draw, eyeseg_command, needs_shared
from PIL import Image

import eyeseg
from eyeseg.detection.search import search
from eyeseg.models.loading import load_model
from eyeseg.models.outputs import CHANNELS, EYE_CHANNELS

pytestmark = needs_shared
CLIPS = SHARED / "data" / "clips"


def portraits(count, side):
    paths = sorted((SHARED / "data" / "check" / "studio_faces" / "images").iterdir())[:count]
    return [np.asarray(Image.open(path).resize((side, side))) for path in paths]


def test_accuracy_floors():
    sets = sorted((SHARED / "data" / "check").iterdir())
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    command = [sys.executable, SHARED / "score.py", *sets, "--need", "floor"]
    scored = subprocess.run(command, env={**os.environ, "PATH": path}, capture_output=True, text=True)
    assert scored.returncode == 0, scored.stderr


def test_the_shipped_minenet_on_infrared_cameras(tmp_path):
    sets = [SHARED / "data" / "check" / name for name in ("headset_nir", "remote_nir")]
    for folder in sets:
        assert eyeseg_command("run", folder / "images", "-o", tmp_path, "--masks", "--model", "minenet").exit_code == 0
        (tmp_path / "images").rename(tmp_path / folder.name)
    scored = subprocess.check_output([sys.executable, SHARED / "score.py", *sets, "--results", tmp_path])
    headset, remote = map(json.loads, scored.splitlines())
    assert headset["pupil_ellipse"] >= 85
    assert remote["pupil"] >= 78


def test_the_shipped_scn_on_portraits(tmp_path):
    folder = SHARED / "data" / "check" / "studio_faces"
    assert eyeseg_command("run", folder / "images", "-o", tmp_path, "--masks", "--model", "scn").exit_code == 0
    (tmp_path / "images").rename(tmp_path / folder.name)
    scored = json.loads(subprocess.check_output([sys.executable, SHARED / "score.py", folder, "--results", tmp_path]))
    assert (scored["sclera"] + scored["iris"]) / 2 >= 82


def test_both_eyes_have_the_same_slow_phase_in_a_nystagmus():
    movements = eyeseg.find_movements(eyeseg.to_pandas(eyeseg.track(SHARED / "data/recordings/goggles_nystagmus.avi")))
    one, other = movements.query("kind == 'slow_phase' and onset_s < 9 < offset_s")["velocity_deg_s"]
    assert one == pytest.approx(other, rel=0.1)
    assert set(movements.query("kind == 'nystagmus'")["direction"]) == {"left"}


def test_three_blinks():
    eyes = [result.eyes for result in eyeseg.track(CLIPS / "eye_three_blinks.mp4")]
    assert [[eye.track for eye in frame] for frame in eyes] == [[0]] * 284
    closed = [number for number, (eye,) in enumerate(eyes) if eye.state == "closed"]
    runs = np.split(closed, np.flatnonzero(np.diff(closed) > 1) + 1)
    assert np.array([run[[0, -1]] for run in runs]) == pytest.approx(
        np.array([(20, 28), (135, 142), (208, 210)]), abs=2
    )
    assert not any(eyes[number][0].pupil for number in closed)
    assert {eye.state for (eye,) in eyes[:12] + eyes[42:127] + eyes[157:200] + eyes[225:]} == {"open"}


def test_no_face():
    assert [result.eyes for result in eyeseg.track(CLIPS / "no_face.mp4")] == [()] * 95


def test_a_face_then_none():
    found = [[(eye.track, eye.side) for eye in result.eyes] for result in eyeseg.track(CLIPS / "face_then_none.mov")]
    last = found.index([])
    assert last > 60
    assert found == [[(0, "right"), (1, "left")]] * last + [[]] * (169 - last)


def test_goggles():
    results = list(eyeseg.track(CLIPS / "eye_goggles.mp4"))
    assert {eye.track for result in results for eye in result.eyes} == {0}
    assert np.mean([any(eye.pupil for eye in result.eyes) for result in results]) >= 0.97


@pytest.mark.parametrize(("columns", "side"), [(3, 300), (7, 250)])
def test_a_group_photo_pairs_the_eyes_of_each_face(columns, side):
    faces = portraits(3 * columns, side)
    result = eyeseg.segment(np.vstack([np.hstack(faces[row::3]) for row in range(3)]))
    assert len(result.eyes) == 2 * len(faces)
    for face in range(len(faces)):
        right, left = (eye for eye in result.eyes if eye.face == face)
        assert (right.side, left.side) == ("right", "left")
        assert (right.x_px // side, right.y_px // side) == (left.x_px // side, left.y_px // side)


@pytest.mark.parametrize("side", [290, 400])
def test_a_small_face_beside_a_large_one_is_found(side):
    for large, small in zip(portraits(12, 720)[:6], portraits(12, side)[6:], strict=True):
        frame = np.hstack([large, np.pad(small, ((200, 520 - side), (135, 425 - side), (0, 0)), "edge")])
        assert [eye.x_px > 720 for eye in eyeseg.segment(frame).eyes] == [False, False, True, True]


def test_a_plain_portrait_is_searched_less_finely_if_the_locator_can_mark_small_faces():
    model, sizes = load_model(), []

    def locator(channels, level):
        sizes.append(level.shape[1])
        return [model.locator(level)[0][:channels]]

    frame = np.pad(portraits(1, 720)[0], ((0, 0), (280, 280), (0, 0)), "edge")
    for channels, levels in ((CHANNELS, [96, 144]), (EYE_CHANNELS, [96, 144, 320])):
        sizes.clear()
        found = search(frame, replace(model, locator=partial(locator, len(channels))))
        assert ([seen.side for seen in found], sizes[:3]) == (["right", "left"], levels)


def test_a_close_up_beside_a_face_is_found():
    for face in portraits(4, 720):
        frame = np.hstack([face[:, 120:600], draw(size=(720, 800), width_px=680)[0]])
        assert [eye.x_px > 480 for eye in eyeseg.segment(frame).eyes] == [False, False, True]


def test_sides_are_the_persons_own():
    def sides(image, **options):
        return [eye.side for eye in sorted(eyeseg.segment(image, **options).eyes, key=lambda eye: eye.x_px)]

    (face,) = portraits(1, 500)
    assert sides(face) == ["right", "left"]
    row = round(eyeseg.segment(face).eyes[0].y_px)
    assert sides(face[row - 35 : row + 35]) == ["right", "left"]
    assert sides(face, mirrored=True) == ["left", "right"]
    assert sides(face[::-1, ::-1]) == ["left", "right"]
    assert sides(face, side="left") == ["left"]


def test_three_complete_blinks_span_the_shut_frames(tmp_path):
    eyeseg_command("run", CLIPS / "eye_three_blinks.mp4", "-o", tmp_path)
    run = eyeseg.read(tmp_path / "eye_three_blinks")
    assert list(run.blinks["complete"]) == [True] * 3
    for blink, frames in zip(run.blinks.itertuples(), ([20, 28], [135, 142], [208, 210]), strict=True):
        assert run.eyes["time_s"][frames].between(blink.onset_s, blink.offset_s).all()

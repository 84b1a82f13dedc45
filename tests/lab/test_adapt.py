import json
import re
from dataclasses import replace

import cv2
import numpy as np
import pytest
from conftest import SHARED, draw, eyeseg_command, iou, needs_shared, write_video
from PIL import Image
from safetensors.torch import load_file
from scipy.special import expit

import eyeseg
from eyeseg.lab.adapt import pick, tune
from eyeseg.lab.adapt.calibration import platt_scaling
from eyeseg.lab.adapt.examples import OWN, completed, is_located
from eyeseg.lab.adapt.rehearsal import Rehearsal, rehearsing
from eyeseg.lab.datasets.example import Example, EyeLabel
from eyeseg.lab.formats.layouts import read_records
from eyeseg.lab.formats.masks import read_classes
from eyeseg.lab.formats.polygons import Drawing, Outline, around_ellipse
from eyeseg.lab.training.loop import train
from eyeseg.models.loading import SHIPPED, load_model

SIZE = (96, 128)


def odd_rig(number):
    """A camera that shows the negative, which the shipped model has never seen. Returns a frame and its pupil."""
    rng = np.random.default_rng(number)
    gaze = {"gaze_u": rng.uniform(-0.3, 0.3), "gaze_v": rng.uniform(-0.1, 0.1), "pupil_ratio": rng.uniform(0.3, 0.55)}
    image, drawn = draw(1, SIZE, 80, lit_pupil=0, **gaze)
    return 255 - image, eyeseg.Ellipse(*drawn.pupil[0].tolist())


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    """Forty frames of one gaze, but for a blink and a glance aside."""
    steady, shut, aside = (draw(1, SIZE, 90, **fixed)[0] for fixed in ({}, {"closure": 1}, {"gaze_u": 0.6}))
    frames = [*[steady] * 17, shut, *[steady] * 13, aside, *[steady] * 8]
    return write_video(tmp_path_factory.mktemp("rig") / "eye.mkv", frames)


@pytest.mark.parametrize(("tool", "options"), [("labelme", ()), ("cvat", ("--pupil-only",))])
def test_pick_finds_the_frames_that_differ_and_prelabels_them(recording, tmp_path, tool, options):
    assert (
        eyeseg_command("adapt", "pick", recording, "-o", tmp_path, "--frames", 4, "--for", tool, *options).exit_code
        == 0
    )
    records = {record.picture.name: record for record in read_records(tmp_path)}
    assert len(records) == 4
    assert not read_classes(records["eye_000017.png"], SIZE).any()
    classes, truth = (
        read_classes(records["eye_000031.png"], SIZE),
        draw(1, SIZE, 90, gaze_u=0.6)[1].regions[0].numpy() > 0.5,
    )
    assert iou(classes == 3, truth[2]) > 0.8
    assert iou(classes > 0, truth[2 if options else 0]) > 0.8

    refused = eyeseg_command("adapt", "tune", tmp_path, "-o", tmp_path / "model")
    assert (refused.exit_code, "model's own labels" in refused.output) == (1, True)
    before = sorted(tmp_path.rglob("*"))
    assert "not empty" in eyeseg_command("adapt", "pick", recording, "-o", tmp_path).output
    assert sorted(tmp_path.rglob("*")) == before


def test_a_region_keeps_the_other_eye_out_of_the_labels_and_out_of_what_is_learned(tmp_path):
    (height, width), out = SIZE, tmp_path / "frames"
    eyes = [draw(1, SIZE, 90, gaze_u=gaze) for gaze in (-0.3, -0.1, 0.1, 0.3)]
    video = write_video(tmp_path / "two.mkv", [np.hstack([eyes[0][0], image]) for image, _ in eyes])
    pick_in = ("adapt", "pick", video, "-o", out, "--frames", 4, "--roi")
    assert eyeseg_command(*pick_in, f"{3 * width},0,{width},{height}").exit_code == 2
    assert eyeseg_command(*pick_in, f"{width},0,{width},{height}").exit_code == 0

    records = sorted(read_records(out), key=lambda record: record.picture)
    for record, (_, drawn) in zip(records, eyes, strict=True):
        classes = read_classes(record, (height, 2 * width))
        assert not classes[:, :width].any()
        assert iou(classes[:, width:] == 3, drawn.regions[0, 2].numpy() > 0.5) > 0.8
    learned, held_back = tune._split(out, records)
    shown = [example.image for example, _ in (*learned[:2], *held_back, *learned[2:])]
    assert np.array_equal(
        shown, [np.asarray(Image.open(record.picture).convert("RGB"))[:, width:] for record in records]
    )


def test_a_long_recording_is_sampled_evenly(monkeypatch):
    monkeypatch.setattr(pick, "MAX_CANDIDATES", 8)
    frames = (np.zeros((20, 20), np.uint8) for _ in range(100))
    assert [one.index for one in pick._candidates(frames, load_model())] == list(range(0, 100, 16))


def test_pupils_alone_teach_an_odd_rig(tmp_path, monkeypatch):
    monkeypatch.setattr(tune, "LOCATED_SHARE", 2)  # so that all three networks are tuned
    (frames := tmp_path / "frames" / "images").mkdir(parents=True)
    drawings = []
    for number in range(12):
        image, pupil = odd_rig(number)
        Image.fromarray(image).save(path := frames / f"{number}.png")
        drawings.append(Drawing(path, path, SIZE, (Outline("pupil", tuple(around_ellipse(pupil))),)))
    pick.WRITERS["labelme"](drawings, frames.parent)

    done = eyeseg_command("adapt", "tune", frames.parent, "-o", model := tmp_path / "model", "--steps", 200)
    assert done.exit_code == 0
    assert "Trained on 9 frames. Mean IoU on the 3 held back" in done.output
    before, after = map(float, re.search(r"pupil: (\S+) before, (\S+) after", done.output).groups())
    assert after > max(before + 10, 85)
    seen, seen_before = (set((folder / "seen.txt").read_text().split()) for folder in (model, SHIPPED))
    assert len(seen - seen_before) == 9
    assert (
        json.loads((model / "locator.json").read_text())["recipe"]["start"]["sha256"] == load_model().sha256["locator"]
    )
    assert not load_file(model / "locator.safetensors")["small_face"].any()  # it has seen none, so it skips nothing
    image, pupil = odd_rig(100)
    assert eyeseg.segment(image, model=model).eyes[0].pupil_diameter_px == pytest.approx(pupil.major, rel=0.08)


def test_an_eye_is_located_only_where_its_label_is_and_without_any_other(picture):
    (eye,) = eyeseg.segment(picture).eyes
    box = eye.regions.box
    labels = ([box], [box.moved(1, 0, 0, 1, 0)], [box, box.moved(1, 0, 0, 1, 0)], [])
    examples = (Example("any", picture, None, tuple(map(EyeLabel, boxes))) for boxes in labels)
    assert [is_located(example, load_model()) for example in examples] == [True, False, False, False]


def test_rehearsal_starts_without_loss_and_keeps_the_statistics_of_the_first_training(picture, tmp_path):
    (recipe, network), *_ = tune.starting_networks("default")
    recipe = replace(recipe, data_sets=(OWN,), late_data_sets=(), steps=3, batch=4, rate=0.1)
    eye = EyeLabel(eyeseg.segment(picture).eyes[0].regions.box)
    example = Example("any", picture, np.zeros_like(picture), (eye,))
    mixture = Rehearsal(lambda _: [example], recipe.data_sets, replace(recipe.renders, chunks=1))
    means = {name: value.clone() for name, value in network.state_dict().items() if name.endswith("running_mean")}
    with rehearsing(recipe, network, mixture) as rehearsed:
        first, *_, last = (losses["imitation"] for _, losses in train(rehearsed, network, mixture, tmp_path / "state"))
    assert first < 0.01 < last
    assert {network.state_dict()[name].equal(value) for name, value in means.items()} == {True}


def test_platt_scaling_undoes_a_known_overconfidence():
    rng = np.random.default_rng(0)
    logits = rng.normal(2, 2, 20_000)
    rows = np.stack([expit(logits), rng.random(len(logits)) < expit(0.5 * logits - 1)], 1)
    assert platt_scaling(rows) == pytest.approx((-1, 0.5), abs=0.1)
    assert platt_scaling(rows[:0]) == (0, 1)


def test_tune_names_what_it_cannot_use(rig, tmp_path):
    assert "papers' networks" in eyeseg_command("adapt", "tune", rig, "-o", tmp_path, "--model", "minenet").output
    (tmp_path / "images").mkdir()
    Image.fromarray(odd_rig(0)[0]).save(path := tmp_path / "images" / "a.png")
    pick.WRITERS["cvat"]([Drawing(path, path, SIZE, (Outline("pupil", (0j, 9 + 0j, 9j)),))], tmp_path)
    assert "at least 4 frames" in eyeseg_command("adapt", "tune", tmp_path, "-o", tmp_path / "model").output


def test_a_frame_that_was_left_untouched_says_nothing_of_what_the_model_missed(recording, tmp_path):
    eyeseg_command("adapt", "pick", recording, "-o", tmp_path, "--frames", 5)
    changed, deleted, *_ = (path for path in sorted(tmp_path.glob("images/*.json")) if path.stem != "eye_000017")
    deleted.with_suffix(".png").unlink()
    with pytest.raises(eyeseg.InputError, match="own labels"):
        tune._checked(tmp_path)
    file = json.loads(changed.read_text())
    changed.write_text(json.dumps(file | {"shapes": []}))
    records, untouched = tune._checked(tmp_path)
    assert (len(records), untouched) == (3, 2)
    assert records[0].picture.stem == changed.stem
    assert "eye_000017" not in [record.picture.stem for record in records]


@needs_shared
def test_the_other_eye_of_a_face_is_not_taught_as_no_eye():
    image = np.asarray(Image.open(min((SHARED / "data" / "train" / "studio_faces" / "images").iterdir())))
    first, _ = eyeseg.segment(image).eyes
    pupil = np.zeros_like(image)
    cv2.circle(pupil, (round(first.iris.x), round(first.iris.y)), 6, (255,) * 3, -1)
    pupil[:, round(first.iris.x)] = 0  # a hair across it
    (example,) = completed([(Example("any", image, pupil), (0, 0, 1))], load_model())
    assert [(eye.box_weight, eye.left) for eye in example.eyes] == [(0.5, False), (0, True)]

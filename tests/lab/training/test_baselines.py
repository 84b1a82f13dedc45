"""Training SCN and MinENet by the command, and running them."""

import hashlib
import json
import math
import random
import shutil
from dataclasses import replace
from itertools import islice
from pathlib import Path
from threading import Thread

import cv2
import numpy as np
import pytest
import torch
from conftest import draw, eyeseg_command, iou, labelled, read_rows, write_set
from PIL import Image
from safetensors.torch import load_file

import eyeseg
from eyeseg.core.framing import Framing
from eyeseg.core.geometry import OrientedBox
from eyeseg.lab.datasets.collection import Collection
from eyeseg.lab.networks.baselines.minenet import MinENet
from eyeseg.lab.networks.baselines.segnet import SegNet
from eyeseg.lab.recipes.overrides import Overrides, chosen_recipe
from eyeseg.lab.sampling.baselines import MINENET_FRAME, SCN_PATCH
from eyeseg.lab.training import early_stopping, loop
from eyeseg.lab.training.trainer import Trainer
from eyeseg.models.baseline import BaselineSegmenter, nested
from eyeseg.models.loading import SHIPPED, SHIPPED_MODELS, load_model


@pytest.mark.parametrize("framing", [SCN_PATCH, MINENET_FRAME, Framing("frame", 128, 128, 2.5)])
@pytest.mark.parametrize("seed", range(10))
def test_what_a_network_draws_lands_where_the_picture_has_it(framing, seed):
    rng = random.Random(seed)
    height, width = rng.randint(150, 900), rng.randint(150, 900)
    box = OrientedBox(
        rng.uniform(50, width - 50), rng.uniform(50, height - 50), rng.uniform(80, 200), rng.uniform(-3, 3)
    )
    image = cv2.circle(np.zeros((height, width), np.uint8), centre := (round(box.x) + 5, round(box.y) - 3), 20, 200, -1)
    outliner = BaselineSegmenter(framing, lambda pixels: pixels[None, ..., 0] - np.float32(100))
    found = outliner.draw(image, box, np.eye(2, 3), (height, width))[0] > 0
    assert iou(found, image > 0) > 0.93
    assert math.dist(np.argwhere(found).mean(0)[::-1], centre) < 0.4


def test_a_frame_of_openeds_is_scaled_whole_and_padded_with_zeros():
    padded, _ = MINENET_FRAME.cut(np.full((640, 400), 9, np.uint8), OrientedBox(200, 250, 300))
    assert np.array_equal(padded, np.pad(np.full((512, 320), 9), ((0, 0), (96, 96))))


def test_a_black_pupil_is_not_taken_for_padding():
    image, mask = labelled(14, (240, 320), 200)
    image[mask == 3] = 0
    assert iou(eyeseg.segment(image, model="minenet").mask == 3, mask == 3) > 0.9


def test_nested_logits_give_the_best_class():
    scores = np.random.default_rng(0).normal(size=(4, 30, 30))
    assert np.array_equal((nested(scores) > 0).sum(0), scores.argmax(0))


def test_scn_trains_and_runs_with_empty_pupil_columns(rig, tmp_path):
    model, command = tmp_path / "model", ("train", rig, "--recipe", "scn", "--width", "0.0625", "--rate", "0.01")
    assert eyeseg_command(*command, "--steps", 150, "-o", model).exit_code == 0
    assert Image.open(model / "prior.png").size == (960, 320)
    assert eyeseg_command("run", rig / "images", "-o", tmp_path, "--model", model, "--masks").exit_code == 0
    rows = read_rows(tmp_path / "images")
    assert {row[column] for row in rows for column in row if column.startswith("pupil")} == {""}
    masks = [
        [np.array(Image.open(folder / "masks" / f"{n}.png")) for folder in (tmp_path / "images", rig)]
        for n in range(20)
    ]
    assert max(found.max() for found, _ in masks) == 2
    assert np.mean([iou(found > 0, truth > 0) for found, truth in masks]) > 0.5
    used = json.loads((tmp_path / "images" / "run.json").read_text())["model"]["sha256"]["outliner"]
    assert used == hashlib.sha256((model / "outliner.onnx").read_bytes()).hexdigest()
    again = eyeseg_command(*command, "--steps", 151, "-o", model)
    assert (again.exit_code, "other settings" in again.output) == (1, True)


def test_training_stops_early_keeps_the_best_weights_and_resumes(rig, tmp_path, monkeypatch):
    trainer = Trainer(Collection(rig))
    recipe = replace(chosen_recipe("fcn", Overrides(width=1 / 16), trainer.collection), batch=2)
    scores, kept = iter([0.1, 0.3, 0.2, 0.25]), []

    def validate(network, _):
        kept.append({key: value.clone() for key, value in network.state_dict().items()})
        return next(scores)

    def steps(network):
        early = early_stopping.EarlyStopping([], epoch_steps=2, patience=2)
        return loop.train(recipe, network, trainer.mixture(recipe), tmp_path / "checkpoint", stopping=early)

    monkeypatch.setattr(early_stopping, "mean_iou", validate)
    monkeypatch.setattr(loop, "CHECKPOINT_STEPS", 5)
    list(islice(steps(loop.new_network(recipe)), 5))
    network = loop.new_network(recipe)
    assert [step for step, _ in steps(network)] == [6, 7, 8]
    torch.testing.assert_close(network.state_dict(), kept[1], rtol=0, atol=0)


def test_a_finished_model_is_not_passed_off_as_trained_on_corrected_labels(tmp_path):
    data = write_set(tmp_path / "data", range(2))
    command = ("train", data, "--recipe", "cnn", "--size", 64, "--steps", 1, "-o", tmp_path / "model")
    assert "trains on 2 eyes of data" in eyeseg_command(*command).output
    assert "finished already" in eyeseg_command(*command).output
    shutil.copy(data / "masks" / "0.png", data / "masks" / "1.png")
    changed = eyeseg_command(*command)
    assert (changed.exit_code, "other pictures or labels" in changed.output) == (1, True)


@pytest.mark.parametrize(("regions", "message"), [("pupil", "can learn from no eye"), ("opening iris", "--steps")])
def test_data_that_scn_cannot_use_or_stop_on_is_refused(tmp_path, regions, message):
    data = write_set(tmp_path / "data", range(2), regions)
    done = eyeseg_command("train", data, "--recipe", "scn", "--width", 0.05, "--renders", 0.5, "-o", tmp_path / "model")
    assert (done.exit_code > 0, message in done.output, (tmp_path / "model").exists()) == (True, True, False)


def test_of_two_trainings_into_one_folder_the_second_waits(rig, tmp_path):
    collection, trained = Collection(rig), []
    recipe = chosen_recipe("cnn", Overrides(steps=2, width=0.1, size_px=64), collection)

    def watch(_, __, steps):
        trained.append(len(list(steps)))
        if len(trained) == 1:
            second.start()
            second.join(timeout=1)

    second = Thread(target=Trainer(collection, watch=watch).make, args=(recipe, tmp_path))
    Trainer(collection, watch=watch).make(recipe, tmp_path)
    second.join()
    assert trained == [2]


def test_training_on_from_the_shipped_minenet(rig, tmp_path):
    command = ("train", rig, "--start", "minenet", "--size", 64, "--steps", 1)
    assert eyeseg_command(*command, "--recipe", "minenet", "-o", tmp_path / "a").exit_code == 0
    before, after = (
        load_file(folder / "outliner.safetensors") for folder in (SHIPPED_MODELS["minenet"], tmp_path / "a")
    )
    assert 0 < (before["head.weight"] - after["head.weight"]).abs().max() < 0.01
    other = eyeseg_command(*command, "--recipe", "cnn", "-o", tmp_path / "b")
    assert (other.exit_code, "another network" in other.output) == (1, True)


@pytest.mark.parametrize(
    "options",
    ["no", "scn --size 128", "minenet --size 100", "segmenter --width 0.5", "locator --prior", "scn --without no"],
)
def test_options_that_do_not_go_together_are_wrong_usage(rig, tmp_path, options):
    assert eyeseg_command("train", rig, "-o", tmp_path / "model", "--recipe", *options.split()).exit_code == 2


def test_the_shipped_minenet_measures_a_rendered_eye():
    image, drawn = draw(size=(640, 400), width_px=330)
    (eye,) = eyeseg.segment(image, model="minenet").eyes
    assert (eye.pupil.x, eye.pupil.y, eye.pupil.major) == pytest.approx(drawn.pupil[0, :3].tolist(), abs=2)
    assert eye.iris.major == pytest.approx(drawn.iris[0, 2].item(), rel=0.06)
    assert eye.aperture_px != eyeseg.segment(image).eyes[0].aperture_px


def test_the_shipped_minenet_files_agree():
    folder, network = SHIPPED_MODELS["minenet"], MinENet(4).eval()
    manifest = json.loads((folder / "outliner.json").read_text())
    assert manifest["sha256"] == hashlib.sha256((folder / "outliner.onnx").read_bytes()).hexdigest()
    network.load_state_dict(load_file(folder / "outliner.safetensors"))
    image = MINENET_FRAME.padded(labelled(0)[0])[0]
    with torch.no_grad():
        wanted = network(torch.from_numpy(image)[None])[0][0].argmax(0).numpy()
    assert np.mean((load_model("minenet").baseline.regions(image) > 0).sum(0) == wanted) > 0.998


def test_the_shipped_scn_is_its_stored_weights_and_draws_no_pupil():
    manifest = json.loads((folder := SHIPPED / "scn").joinpath("outliner.json").read_text())
    assert manifest["recipe"]["prior"] == ["latent", "discriminator"]
    network = SegNet(3, manifest["recipe"]["outliner"]["width"]).eval()
    network.load_state_dict(load_file(folder / "outliner.safetensors"))
    picture = np.asarray(Image.open(Path(__file__).parents[3] / "docs" / "example.png").convert("RGB"))
    eyes = eyeseg.segment(picture[:, : picture.shape[1] // 3], model="scn").eyes
    assert [(eye.iris is None, eye.pupil) for eye in eyes] == [(False, None)]
    image = SCN_PATCH.cut(picture, eyes[0].regions.box)[0]
    with torch.no_grad():
        wanted = network(torch.from_numpy(image)[None])[0][0].argmax(0).numpy()
    assert np.mean((load_model("scn").baseline.regions(image) > 0).sum(0) == wanted) > 0.99


def test_all_shipped_weights_fit_the_wheels_budget():
    assert sum(path.stat().st_size for path in SHIPPED.rglob("*.*")) < 12e6
    others = [path for path in SHIPPED.rglob("*.*") if path.parent.name != "scn"]
    assert sum(path.stat().st_size for path in others if path.suffix in (".onnx", ".safetensors")) < 8e6


def test_a_users_folder_named_minenet_is_the_one_that_runs(tmp_path, monkeypatch):
    (tmp_path / "minenet").mkdir()
    monkeypatch.chdir(tmp_path)
    assert load_model("minenet").baseline
    for suffix in ("onnx", "json"):
        shutil.copy(SHIPPED / f"segmenter.{suffix}", tmp_path / "minenet")
    assert not load_model("minenet").baseline


def test_models_lists_names_and_sizes():
    lines = [line.split() for line in eyeseg_command("models").output.splitlines()]
    assert ["cnn", "512×512", "frame", "371,688", "1.42"] in lines
    assert {"default", "minenet", "scn", "fan", "locator"} <= {line[0] for line in lines if line}

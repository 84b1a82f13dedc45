"""Parquet, COCO and MNE, in the readers that their users have."""

import gzip
import shutil

import mne
import numpy as np
import pandas
import pytest
from conftest import ROOT, contents, demo_frames, eyeseg_command
from PIL import Image
from pycocotools.coco import COCO

import eyeseg

pytest_plugins = ["exported"]


def test_parquet_gives_pymovements_its_fixations_and_saccades(runs, tmp_path, monkeypatch):
    assert eyeseg_command("export", runs / "right", "--to", "parquet", "-o", tmp_path).exit_code == 0
    assert {path.stem for path in tmp_path.iterdir()} >= {"eyes", "blinks", "trace", "responses", "events"}
    assert pandas.read_parquet(tmp_path / "eyes.parquet").equals(eyeseg.read(runs / "right").eyes)
    monkeypatch.chdir(tmp_path)
    eyeseg_command("export", runs / "left", "--to", "parquet", "-o", "out")
    recipe = (ROOT / "docs/exports.md").read_text().split("```python")[2].split("gaze.pos2vel")[0]
    exec(recipe, names := {})
    gaze = names["gaze"]
    gaze.pos2vel("preceding")
    gaze.detect("ivt", velocity_threshold=60, minimum_duration=200)
    *_, before, after = gaze.events.frame.select("onset", "offset").rows()
    assert (before[1], after[0]) == pytest.approx((66 * 40, 70 * 40), abs=45)  # the glance, from frame 66 to 69


@pytest.mark.parametrize("stills", [False, True])
def test_coco(runs, tmp_path, picture, stills):
    folder, image = runs / "right", demo_frames()[0]
    if stills:
        (tmp_path / "in").mkdir()
        (tmp_path / "in/a.jpg").touch()
        Image.fromarray(image := np.hstack([picture, picture])).save(tmp_path / "in/a.png")
        eyeseg_command("run", tmp_path / "in", "-o", tmp_path / "out", "--masks")
        folder = tmp_path / "out/in"
    assert eyeseg_command("export", folder, "--to", "coco", "-o", tmp_path / "a.json").exit_code == 0
    coco = COCO(tmp_path / "a.json")
    annotations = coco.imgToAnns[1]
    assert (len(coco.imgs), len(annotations)) == ((1, 6) if stills else (90, 3))
    assert np.array_equal(
        sum(one["category_id"] * coco.annToMask(one) for one in annotations), eyeseg.segment(image).mask
    )
    assert "--masks" in eyeseg_command("export", runs / "left", "--to", "coco", "-o", tmp_path).stderr


@pytest.mark.parametrize("kind", ["parquet", "bids"])
def test_an_export_that_is_written_in_parts_has_the_same_tables(runs, tmp_path, monkeypatch, kind):
    def tables(out):
        assert eyeseg_command("export", runs / "right", "--to", kind, "-o", out).exit_code == 0
        whole = [pandas.read_parquet(path).to_csv() for path in sorted(out.glob("*.parquet"))]
        return whole + [gzip.decompress(path.read_bytes()) for path in sorted(out.rglob("*.gz"))]

    at_once = tables(tmp_path / "at once")
    for module in ("parquet", "eyes", "bids"):
        monkeypatch.setattr(f"eyeseg.exports.{module}.PART_ROWS", 7)
    assert tables(tmp_path / "in parts") == at_once != []


def test_blinks_become_annotations_that_mne_rejects_samples_by(runs):
    run = eyeseg.read(runs / "left")
    raw = mne.io.RawArray(np.ones((1, 360)), mne.create_info(1, 100), verbose=False)
    raw.set_annotations(run.annotations())
    rejected_s = raw.times[np.isnan(raw.get_data(reject_by_annotation="NaN", verbose=False)[0])]
    assert rejected_s[[0, -1]] == pytest.approx(run.blinks[["onset_s", "offset_s"]].to_numpy()[0], abs=0.02)


@pytest.mark.parametrize(("kind", "name"), [("nwb", "a.nwb"), ("parquet", "a.parquet"), ("coco", "a.json")])
def test_only_eyesegs_own_files_are_ever_replaced(runs, tmp_path, kind, name):
    export = "--to", kind, "-o", tmp_path / name
    other = shutil.copytree(runs / "right", tmp_path / "other")
    eyeseg_command("analyse", other, "--mm-per-px", 0.2)
    assert eyeseg_command("export", runs / "right", *export).exit_code == 0
    if kind == "coco":
        (tmp_path / name).write_bytes((tmp_path / name).read_bytes() + b" ")
    assert "--overwrite" in eyeseg_command("export", other, *export).stderr
    assert eyeseg_command("export", other, *export, "--overwrite").exit_code == 0
    pandas.DataFrame({"speed": [1]}).to_parquet(tmp_path / name)
    before = contents(tmp_path)
    for more in ((), ("--overwrite",)):
        done = eyeseg_command("export", other, *export, *more)
        assert (done.exit_code, "did not write" in done.stderr, "--overwrite" in done.stderr) == (1, True, False)
    assert contents(tmp_path) == before

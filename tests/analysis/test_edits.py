"""A user's corrections, from edits.json to the tables and the exports."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from conftest import demo_frames, eyeseg_command, read_record, write_video
from made_up import analysed, dips, eye, face
from PIL import Image
from pycocotools.coco import COCO
from pynwb import NWBHDF5IO

import eyeseg
from eyeseg.storage.edits import Conflict, read_edits, write_edits


def edit(kind, frames=None, eye=None, picture=None, **more):
    """`eye` is a row of the eyes' table."""
    place = eye is not None and {"frame": int(eye["frame"]), "x_px": eye["eye_x_px"], "y_px": eye["eye_y_px"]}
    own = {} if kind in ("region", "scale") else {"eye": place or None}
    return {"kind": kind, "picture": picture, **own, **({"frames": list(frames)} if frames else {}), **more}


def edited(run, *edits):
    write_edits(run.folder, run.record, json.loads(json.dumps(edits)), read_edits(run.folder).revision)
    assert eyeseg_command("analyse", run.folder).exit_code == 0
    return eyeseg.read(run.folder)


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    folder = tmp_path_factory.mktemp("measured")
    video = write_video(folder / "eye.mkv", demo_frames(), source="gray")
    eyeseg.run(video, folder, masks=True, side="left")
    return folder


@pytest.fixture
def run(measured, tmp_path):
    return eyeseg.read(shutil.copytree(measured / "eye", tmp_path / "eye"))


def test_the_stored_lids_are_the_measured_ones_from_corner_to_corner_with_the_upper_first(run):
    lids = np.load(run.folder / "lids.npy") @ np.array([1, 1j])
    assert lids.shape == (90, 16)
    for points, result in zip(lids[:40], eyeseg.track(run.record["input"]["path"]), strict=False):
        outline = result.eyes[0].regions.outlines()[0]
        assert np.abs(points[:, None] - outline).min(1).max() < 0.001
        assert abs(points[8] - points[0]) == pytest.approx(np.ptp(outline.real), rel=0.01)
        assert points[1:8].imag.mean() < points[9:].imag.mean()


def test_redrawn_lids_give_their_aperture_and_margins_square_to_the_corners(run):
    x, turn, row = np.linspace(-100, 100, 9), np.exp(0.3j), run.eyes.loc[5]
    lids = 160 + 120j + turn * np.concatenate([x - 50j * (1 - (x / 100) ** 2), (-x + 30j * (1 - (x / 100) ** 2))[1:-1]])
    centre = 160 + 120j + turn * (37.5 - 10j)
    pupil = edit("pupil", (5, 5), row, ellipse=[centre.real, centre.imag, 20, 20, 0])
    new = edited(run, edit("lids", (5, 5), row, points=lids.view(float).reshape(-1, 2).tolist()), pupil).eyes_corrected
    names, depth = ["aperture_px", "eye_width_px", "mrd1_px", "mrd2_px", "pupil_visible"], 1 - 0.375**2
    assert list(new.loc[5, names]) == pytest.approx([80, 200, 50 * depth - 10, 30 * depth + 10, 1], abs=0.05)


def test_a_redrawn_pupil_reaches_the_trace_flagged_and_the_measured_rows_stay(run):
    before, row = (run.folder / "eyes.csv").read_bytes(), run.eyes.loc[10]
    ellipse = [row["pupil_x_px"], row["pupil_y_px"], 20, row["pupil_major_px"] + 0.5, 10]
    after = edited(run, edit("pupil", (10, 10), row, ellipse=ellipse))
    new = after.eyes_corrected.loc[10]
    assert (run.folder / "eyes.csv").read_bytes() == before
    assert (new["pupil_diameter_px"], new["pupil_minor_px"], new["pupil_angle_deg"]) == pytest.approx(
        (ellipse[3], 20, 100)
    )
    assert np.isnan(new["gaze_x"])
    assert after.eyes_corrected["edits"].dropna().to_dict() == {10: "pupil"}
    assert after.trace.query("edited")[["frame", "pupil_diameter_px"]].to_numpy().tolist() == [
        [10, pytest.approx(ellipse[3])]
    ]
    assert "Redrew the pupil" in (run.folder / "report.html").read_text()
    assert "eyes_corrected.csv" not in edited(after).record["files"]
    assert not (run.folder / "eyes_corrected.csv").exists()


def test_an_excluded_stretch_is_a_gap_with_its_reason_and_no_lost_eye(tmp_path):
    run = analysed(tmp_path, eye(aperture_px=dips(2, 7)))
    after = edited(run, edit("exclude", (75, 200), reason="a sneeze"), edit("exclude", (300, 302), reason=""))
    gap = after.trace.query("dropped == 'excluded'")
    assert gap["frame"].tolist() == [*range(75, 201), 300, 301, 302]
    assert gap["pupil_diameter_clean_px"].isna().all()
    assert after.blinks["peak_s"].round().tolist() == [7]
    assert after.record["analysis"]["excluded_frames"] == 129
    assert "no_eye" not in [warning["code"] for warning in after.record["analysis"]["warnings"]]


def test_blinks_are_added_and_removed_in_the_order_of_the_edits(tmp_path):
    run = analysed(tmp_path, face(aperture_px=dips(2, 7)))
    edits = edit("remove_blink", (95, 125)), edit("add_blink", (200, 215)), edit("add_blink", (250, 260))
    after = edited(run, *edits, edit("remove_blink", (245, 265)))
    events = after.lid_events
    assert events[["kind", "side", "edited"]].to_numpy().tolist() == [["blink", "both", True], ["blink", "both", False]]
    assert (events["onset_s"][0], events["offset_s"][0]) == (4, 4.3)
    assert after.blinks["edited"].tolist() == [True, False] * 2
    assert set(after.trace.query("4 <= time_s <= 4.3")["dropped"]) == {"blink"}


def test_a_state_a_side_a_region_and_a_scale(tmp_path):
    run = analysed(tmp_path, face())
    right = run.eyes.query("side == 'right'").iloc[0]
    after = edited(
        run,
        edit("state", (100, 199), right, state="closed"),
        edit("side", None, right, side="left"),
        edit("region", roi=[0, 0, 400, 300]),
        edit("scale", points=[[0, 0], [30, 40]], mm=5),
    )
    (track,) = after.record["analysis"]["tracks"]
    assert (track["side"], track["median_diameter_mm"]) == ("left", pytest.approx(5, abs=0.01))
    assert after.lid_events[["kind", "edited"]].to_numpy().tolist() == [["closure", True]]
    assert after.record["analysis"]["options"]["mm_per_px"] is None
    assert "two points" in eyeseg_command("analyse", run.folder, "--mm-per-px", 1).stderr


def test_a_scale_in_one_photo_is_that_photos_alone(tmp_path):
    (tmp_path / "photos").mkdir()
    for name in "ab":
        Image.fromarray(demo_frames()[0]).save(tmp_path / "photos" / f"{name}.png")
    (run,) = eyeseg.run(tmp_path / "photos", tmp_path / "out")
    after = edited(run, edit("scale", picture="b.png", points=[[0, 0], [0, 100]], mm=10))
    assert after.eyes_corrected["mm_per_px"].fillna(0).tolist() == [0, 0.1]


def test_a_rerun_keeps_the_edits_and_says_which_fit_no_eye(run, measured):
    far = run.eyes.loc[20].copy()
    far["eye_x_px"] += 500
    edited(run, edit("state", (10, 12), run.eyes.loc[10], state="hidden"), edit("pupil", (20, 20), far, ellipse=None))
    (again,) = eyeseg.run(measured / "eye.mkv", run.folder.parent, overwrite=True, fps=50)
    assert again.eyes_corrected.query("state == 'hidden'")["frame"].tolist() == [10, 11, 12]
    assert "hidden" not in set(again.eyes["state"])
    assert "edits_unmatched" in [warning["code"] for warning in again.record["analysis"]["warnings"]]
    other = write_video(run.folder.parent / "eye.mkv", demo_frames()[:30], source="gray")
    (replaced,) = eyeseg.run(other, run.folder.parent, overwrite=True)
    assert (replaced.record["analysis"]["edits"]["unmatched"], len(read_edits(run.folder).edits)) == (2, 2)


def test_every_export_applies_the_edits_and_flags_them(run, tmp_path):
    row = run.eyes.loc[10]
    circle = [row["pupil_x_px"], row["pupil_y_px"], 20, 20, 0]
    edits = edit("pupil", (10, 10), row, ellipse=circle), edit("exclude", (20, 21), reason="")
    write_edits(run.folder, run.record, json.loads(json.dumps(edits)), "")
    assert "newer than its analysis" in eyeseg_command("export", run.folder, "--to", "nwb", "-o", tmp_path).stderr
    edited(run, *edits)
    for kind, name in (("nwb", "a.nwb"), ("coco", "a.json"), ("parquet", "a.parquet"), ("bids", "bids")):
        assert eyeseg_command("export", run.folder, "--to", kind, "-o", tmp_path / name).exit_code == 0
    assert pd.read_parquet(tmp_path / "a.parquet")["pupil_diameter_px"][10] == 20
    (physio,) = (tmp_path / "bids").rglob("*_physio.json")
    names = json.loads(physio.read_text())["Columns"]
    bids = pd.read_csv(physio.with_suffix(".tsv.gz"), sep="\t", names=names).query("edited == 1")
    assert bids["pupil_size"].fillna(0).to_dict() == {10: 20, 20: 0, 21: 0}
    with NWBHDF5IO(tmp_path / "a.nwb") as file:
        module = file.read().processing["behavior"]
        assert np.flatnonzero(module["edited_left"].data[:]).tolist() == [10, 20, 21]
        assert module["PupilTracking"]["pupil_diameter_left"].data[10] == 20
    coco = COCO(tmp_path / "a.json")
    pupil = coco.imgToAnns[11][-1]
    assert (pupil["area"], pupil["edits"], coco.imgToAnns[21]) == (pytest.approx(314, abs=8), ["pupil"], [])


@pytest.mark.parametrize(
    "wrong",
    [
        {"kind": "paint"},
        edit("exclude", (5, 2), reason=""),
        edit("scale", points=[[1, 1], [1, 1]], mm=5),
        edit("scale", points=[[1, 1], [9, 1]], mm=float("nan")),
        edit("pupil", (1, 1), ellipse=[1, 1, 5, 5, 0]),
    ],
)
def test_an_edit_that_is_wrong_is_refused_with_all_that_come_with_it(run, wrong):
    with pytest.raises(ValueError, match="edit 2"):
        write_edits(run.folder, run.record, [edit("add_blink", (1, 5)), wrong], "")
    assert not (run.folder / "edits.json").exists()


def test_edits_replace_only_the_revision_that_their_maker_saw(run):
    first = write_edits(run.folder, run.record, [edit("add_blink", (1, 5))], "")
    assert write_edits(run.folder, run.record, first.edits, "") == first
    with pytest.raises(Conflict):
        write_edits(run.folder, run.record, [edit("add_blink", (7, 9))], "")
    assert read_edits(run.folder) == first
    (run.folder / "edits.json").write_text("{")
    assert "edits.json: cannot be used" in eyeseg_command("analyse", run.folder).stderr
    assert read_record(run.folder) == run.record


def test_no_result_depends_on_how_many_rows_are_read_at_a_time(tmp_path, monkeypatch):
    def results(rows):
        monkeypatch.setattr("eyeseg.storage.columns.CHUNK_ROWS", rows)
        run = analysed(tmp_path / str(rows), face(aperture_px=dips(2, 7)))
        run = edited(
            run, edit("exclude", (20, 30), reason=""), edit("state", (40, 60), run.eyes.iloc[0], state="closed")
        )
        return run.record["analysis"], {path.name: path.read_bytes() for path in run.folder.glob("*.csv")}

    assert results(7) == results(10**6)  # An odd number parts the eyes of some frames.

"""The figures of lid clinics, the marker and the sheets."""

import re
import shutil

import cv2
import numpy as np
import pandas as pd
import pytest
from conftest import eyeseg_command, faces, read_rows, share
from PIL import Image

import eyeseg
from eyeseg.app.rerun import rerun_command
from eyeseg.cli.live import new_workbench
from eyeseg.cli.marker import CELL_PX, marker_page
from eyeseg.lab.render.photos import flash_photo
from eyeseg.measure.marker import CELLS, marker_side_px
from eyeseg.storage.edits import write_edits

NAME = "=<img src=x onerror=alert(1)>"


def made_up_face(roll_deg=0, **left):
    """In tenths of a millimetre. Each outer corner is raised by 6°, and the right eye has a reflex under its centre."""
    turn, eyes = np.exp(1j * np.radians(roll_deg)), []
    for side, middle, tilt_deg, own in (("right", -310, 6, {}), ("left", 310, -6, left)):
        centre = 1000 + 500j + middle * turn
        glint = centre + (4j if side == "right" else 30 - 30j) * turn * np.exp(1j * np.radians(tilt_deg))
        places = {
            f"{name}_{x}_px": at
            for name in ("eye", "pupil", "iris")
            for x, at in zip("xy", (centre.real, centre.imag), strict=True)
        }
        sizes = {"eye_width_px": 270, "aperture_px": 105, "eye_area_px2": 18000, "mrd1_px": 35, "mrd2_px": 68}
        iris = {"iris_major_px": 117, "iris_minor_px": 117, "iris_angle_deg": 0, "iris_visible": 0.8}
        about = {"face": 0, "side": side, "state": "open", "eye_angle_deg": roll_deg + tilt_deg, "gaze_x": 0}
        eyes.append(about | places | sizes | iris | {"glint_x_px": glint.real, "glint_y_px": glint.imag} | own)
    return pd.DataFrame(eyes)


@pytest.mark.parametrize("roll_deg", [0, 20, -170])
def test_the_figures_of_a_face_do_not_depend_on_its_roll(roll_deg):
    right, left, difference = (row for _, row in eyeseg.measure_lids(made_up_face(roll_deg, mrd1_px=15)).iterrows())
    assert (right["mrd_from"], left["mrd_from"], difference["side"]) == ("reflex", "pupil", "left_minus_right")
    assert right["mrd1_mm":"canthal_tilt_deg"].tolist() == pytest.approx([3.9, 6.4, 10.5, 27, 0, 0.95, 180, 62, 6])
    assert (left["mrd1_mm"], left["canthal_tilt_deg"], difference["mrd1_mm"]) == pytest.approx((1.5, 6, -2.4))


def test_a_turned_head_a_shut_eye_and_a_lone_eye_are_noted():
    assert set(eyeseg.measure_lids(made_up_face(eye_width_px=220))["note"]) == {"head_turned"}
    shut = eyeseg.measure_lids(made_up_face(state="closed", mrd1_px=np.nan, mrd2_px=np.nan, iris_major_px=np.nan))
    assert (shut.loc[1, "note"], shut["mrd1_mm"].isna().tolist()) == ("closed", [False, True, True])
    assert eyeseg.measure_lids(made_up_face()[:1])["note"].tolist() == ["one_eye"]


@pytest.fixture(scope="module")
def clinic(tmp_path_factory):
    """Photos of rendered faces, of which the last has no marker; their truths; and their run."""
    folder, truths = tmp_path_factory.mktemp("clinic"), {}
    (folder / "photos").mkdir()
    for seed, face in enumerate(faces()[:10]):
        image, truths[name := f"{seed or NAME}.png"] = flash_photo(face, 90, 15, seed)
        Image.fromarray(image).save(folder / "photos" / name, compress_level=1)
    Image.fromarray(faces()[1].draw(600, 480, 72).image).save(folder / "photos/plain.png")
    return folder, truths, eyeseg.run(folder / "photos", folder / "results", marker=15)[0]


def test_rendered_photos_get_their_mrds_from_the_reflex_and_their_scale_from_the_marker(clinic):
    _, truths, run = clinic
    rows = run.faces.assign(name=run.faces["source"].str.rpartition("/")[2]).query("side != 'left_minus_right'")
    plain, rows = rows.query("name == 'plain.png'"), rows.query("name != 'plain.png'")
    true = pd.DataFrame([truths[row.name][row.side] for row in rows.itertuples()], index=rows.index)
    errors = (rows[true.columns] - true).abs().median()
    assert share(rows["mrd_from"].fillna("") == "reflex") > 0.6
    assert errors[["mrd1_mm", "mrd2_mm", "pupil_distance_mm"]].max() < 0.4
    assert (errors["mm_per_px"] < 0.003, errors["fissure_area_mm2"] < 20, errors["canthal_tilt_deg"] < 2) == (True,) * 3
    assert (plain["mrd1_mm"].isna().all(), plain["note"].str.contains("no_scale").all()) == (True, True)
    assert "no marker in 1 of 11 pictures" in [one["message"][:29] for one in run.record["analysis"]["warnings"]]
    again = eyeseg.measure_lids(run.eyes.dropna(subset="mm_per_px"))["mrd1_mm"].dropna()
    assert again.tolist() == pytest.approx(run.faces["mrd1_mm"].dropna().tolist(), abs=0.002)


def test_a_marker_that_printed_smaller_needs_no_new_run(clinic, tmp_path):
    copy = shutil.copytree(clinic[2].folder, tmp_path / "run")
    assert eyeseg_command("analyse", copy, "--marker", 12).exit_code == 0
    assert float(read_rows(copy)[0]["mm_per_px"]) == pytest.approx(0.8 * clinic[2].eyes["mm_per_px"][0], rel=1e-4)


def test_the_app_looks_for_the_marker_when_it_measures_again(clinic):
    folder, _, run = clinic
    assert "--marker=15.0" in rerun_command(new_workbench(), folder / "results", run.folder)


def test_each_photo_gets_a_sheet_of_one_page(clinic, tmp_path, page):
    folder, _, run = clinic
    assert eyeseg_command("export", folder / "results", "--to", "sheets", "-o", tmp_path).exit_code == 0
    assert len(list((tmp_path / "photos").iterdir())) == run.faces["source"].nunique()
    page.goto((tmp_path / "photos" / f"{NAME}.html").as_uri())
    own = run.faces[run.faces["source"].str.contains("onerror")]
    assert page.inner_text("h1") == f"Lids in {NAME}.png"
    assert page.inner_text("tr:has-text('MRD1')").split("\t")[1:] == [f"{value:z.1f}" for value in own["mrd1_mm"]]
    assert len(re.findall(rb"/Type /Page\b", page.pdf(format="Letter"))) == 1
    (tmp_path / "1.html").write_text("mine")
    refused = eyeseg_command("export", run.folder, "--to", "sheets", "-o", tmp_path, "--overwrite")
    assert (refused.exit_code, (tmp_path / "1.html").read_text()) == (1, "mine")


def test_a_corrected_photo_gets_its_sheet(clinic, tmp_path):
    run = eyeseg.read(shutil.copytree(clinic[2].folder, tmp_path / "run"))
    scale = {"kind": "scale", "picture": "plain.png", "points": [[0, 0], [100, 0]], "mm": 10}
    write_edits(run.folder, run.record, [scale], "")
    assert eyeseg_command("analyse", run.folder).exit_code == 0
    assert eyeseg_command("export", run.folder, "--to", "sheets", "-o", tmp_path / "sheets").exit_code == 0
    corrected, other = ((tmp_path / f"sheets/{name}.html").read_text() for name in ("plain", "1"))
    assert ("MRD1, mm" in corrected, "The scale was given" in corrected, "printed marker" in other) == (True,) * 3


def test_the_printed_marker_has_its_size_and_is_found_turned_and_mirrored(tmp_path):
    assert eyeseg_command("marker", tmp_path / "a.pdf", "--size", 20).exit_code == 0
    width_pt = float(re.search(rb"/MediaBox \[ 0 0 (\S+)", (tmp_path / "a.pdf").read_bytes())[1])
    sheet = np.asarray(marker_page(20).convert("L"))
    assert CELLS * CELL_PX / sheet.shape[1] * width_pt / 72 * 25.4 == pytest.approx(20, rel=0.001)
    assert eyeseg_command("marker", tmp_path / "a.pdf").exit_code == 1
    cut_out = cv2.GaussianBlur(sheet[550:1010, 280:740], (0, 0), 2)
    matrix = cv2.getRotationMatrix2D((0, 0), 25, 0.2) * [[0.9], [1]] + [[0, 0, 50], [0, 0, 90]]
    photo = cv2.warpAffine(cut_out, matrix, (300, 240), borderValue=200)
    assert [marker_side_px(photo), marker_side_px(photo[:, ::-1])] == pytest.approx([72] * 2, rel=0.003)
    assert marker_side_px(np.hstack([photo, photo])) is None

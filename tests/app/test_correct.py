"""The Correct page, in Chromium."""

import time

import numpy as np
import pytest
from conftest import eyeseg_command, read_record, read_rows
from served import at_frame, drag, on_trace, open_run, task_ends

import eyeseg
from eyeseg.app.calls.correct import measure_again
from eyeseg.app.calls.start import study_list
from eyeseg.app.progress import MARK
from eyeseg.app.tasks import Task
from eyeseg.storage.edits import read_edits, write_edits

pytest_plugins = ["served"]


def applied(page, app, count, name="blink"):
    """The run, once the page lists so many edits and the analysis has them."""
    page.wait_for_function("(count) => document.querySelectorAll('#edits li').length === count", arg=count)
    app.bench.run(app.bench.add_run(app.out / name)).wait_for_edits()
    return eyeseg.read(app.out / name)


def shift_drag(page, first, last):
    page.keyboard.down("Shift")
    page.mouse.move(*on_trace(page, first))
    page.mouse.down()
    page.mouse.move(*on_trace(page, last))
    page.mouse.up()
    page.keyboard.up("Shift")


def test_dragged_outlines_reach_the_tables_and_can_be_undone(page, app):
    before, row = (app.out / "blink/eyes.csv").read_bytes(), eyeseg.read(app.out / "blink").eyes.loc[10]
    open_run(page, app, view="correct", at=10)
    centre, axis = complex(row["pupil_x_px"], row["pupil_y_px"]), np.exp(1j * np.radians(row["pupil_angle_deg"]))
    start, end = (centre + axis * (row["pupil_major_px"] / 2 + more) for more in (0, 8))
    drag(page, (start.real, start.imag), (end.real, end.imag))
    diameter = applied(page, app, 1).eyes_corrected["pupil_diameter_px"][10]
    assert diameter == pytest.approx(row["pupil_major_px"] + 8, abs=0.1)
    page.wait_for_selector(f"#eyes :text('{diameter:.1f} px')")
    page.wait_for_selector("#charts .legend :text('corrected')")
    x, y = np.load(app.out / "blink/lids.npy")[10, 4].tolist()
    drag(page, (x, y), (x, y - 15))
    assert applied(page, app, 2).eyes_corrected["aperture_px"][10] == pytest.approx(row["aperture_px"] + 15, abs=3)
    page.keyboard.press("Control+z")
    page.keyboard.press("Control+z")
    assert "eyes_corrected.csv" not in applied(page, app, 0).record["files"]
    page.click("#redo")
    assert applied(page, app, 1).eyes_corrected["edits"].dropna().tolist() == ["pupil"]
    assert (app.out / "blink/eyes.csv").read_bytes() == before


def test_blinks_a_stretch_a_state_a_side_a_scale_and_a_region_outlast_a_rerun(page, app):
    open_run(page, app, view="correct", at=46)
    page.click("#remove-blink")
    assert len(applied(page, app, 1).blinks) == 0
    page.wait_for_selector("#charts .legend :text('corrected')")
    shift_drag(page, 10, 16)
    page.click("#add-blink")
    assert applied(page, app, 2).blinks[["onset_s", "offset_s"]].to_numpy().tolist() == [[0.4, 0.64]]
    page.wait_for_selector("#charts .legend :text('blink')")
    for frame, button in ((70, "#stretch-start"), (75, "#stretch-end")):
        page.mouse.click(*on_trace(page, frame))
        at_frame(page, frame)
        page.click(button)
    page.fill("#reason", "a sneeze")
    page.click("#exclude")
    page.wait_for_selector("#eyes :text('excluded')")
    page.click("#forward")
    at_frame(page, 76)
    page.select_option("#set-state", "partial")
    page.select_option("#set-side", "left")
    page.fill("#millimetres", "10")
    page.click("[data-draw=scale]")
    drag(page, (100, 200), (200, 200))
    page.wait_for_selector("#eyes :text(' mm')")
    page.click("[data-draw=region]")
    drag(page, (19.5, 29.5), (299.5, 219.5))
    applied(page, app, 7)
    page.click("#again")
    task_ends(page)
    run = eyeseg.read(app.out / "blink")
    rows, (track,) = run.eyes_corrected, run.record["analysis"]["tracks"]
    assert (run.record["settings"]["roi"], run.record["analysis"]["edits"]["unmatched"]) == ([20, 30, 280, 190], 0)
    assert rows["state"][69:77].tolist() == ["open", *["excluded"] * 6, "partial"]
    assert (track["side"], track["scale"]["mm_per_px"]) == ("left", pytest.approx(0.1, rel=0.001))
    assert read_rows(app.out, "summary.csv")[1]["side"] == "left"


def test_a_drawing_tool_stays_in_hand_when_new_results_arrive(page, app):
    open_run(page, app, view="correct", at=10)
    page.click("[data-draw=region]")
    assert eyeseg_command("analyse", app.out / "blink", "--mm-per-px", 0.1).exit_code == 0
    page.wait_for_selector("#eyes :text(' mm')")
    assert page.is_visible("#look .hint")
    drag(page, (19.5, 29.5), (299.5, 219.5))
    assert applied(page, app, 1).record["analysis"]["edits"]["applied"] == {"region": 1}


def test_measuring_again_keeps_the_analysis_and_the_run_whenever_it_is_cancelled(app, tmp_path, monkeypatch):
    folder, bench = app.out / "blink", app.bench
    (events := tmp_path / "events.txt").write_text("1\n")
    assert eyeseg_command("analyse", folder, "--events", events, "--mm-per-px", 0.1, "--pad", 0.2).exit_code == 0
    events.unlink()
    write_edits(folder, read_record(folder), [{"kind": "region", "picture": None, "roi": [20, 30, 280, 190]}], "")
    options, study, run = read_record(folder)["analysis"]["options"], bench.first["study"], bench.add_run(folder)

    def cancel_when(has_come):
        def note(task, line):
            if has_come(line):
                task.cancel()

        monkeypatch.setattr(Task, "_note", note)
        task = bench.tasks[measure_again(bench, study, run)]
        while task.is_busy:
            time.sleep(0.05)
        assert read_record(folder)["analysis"]["options"] == options
        assert {"key": run, "name": "blink"} in study_list(bench, study)["runs"]
        return read_record(folder)["settings"]["roi"]

    assert cancel_when(lambda line: line.startswith(MARK)) is None
    assert cancel_when(lambda line: "90 frames" in line) == [20, 30, 280, 190]


def test_a_tab_cannot_overwrite_what_another_has_saved(page, app):
    open_run(page, app, view="correct", at=5)
    theirs = {"kind": "exclude", "picture": None, "eye": None, "frames": [1, 2], "reason": "from the other tab"}

    def other_tab_saves_first(route):
        write_edits(app.out / "blink", read_record(app.out / "blink"), [theirs], "")
        route.continue_()

    page.route("**/call/save_edits", other_tab_saves_first, times=1)
    page.click("#exclude")
    page.wait_for_selector("#messages :text('was changed in another tab')")
    page.wait_for_selector("#edits :text('from the other tab')")
    assert read_edits(app.out / "blink").edits == [theirs]
    page.click("#exclude")
    assert applied(page, app, 2).record["analysis"]["excluded_frames"] == 3


def test_a_save_whose_reply_is_lost_is_saved_once_and_one_that_never_arrives_says_so(page, app):
    open_run(page, app, view="correct", at=5)
    page.route("**/call/save_edits", lambda route: (route.fetch(), route.abort()), times=1)
    page.click("[data-remove=pupil]")
    page.wait_for_selector("#messages :text('may not have been saved')")
    applied(page, app, 1)
    page.click("#messages button")
    page.route("**/call/save_edits", lambda route: route.abort(), times=1)
    page.click("#exclude")
    page.wait_for_selector("#messages :text('may not have been saved')")
    assert [edit["kind"] for edit in read_edits(app.out / "blink").edits] == ["pupil"]

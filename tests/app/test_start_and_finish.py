"""The Start, Finish and Live pages, in Chromium."""

import base64
import shutil
import threading

import pandas as pd
from conftest import demo_frames, read_record, read_rows, write_video
from served import NASTY, at_frame, choose, open_run, task_ends

from eyeseg.app.tasks import Task
from eyeseg.cli import command_named
from eyeseg.live import session

pytest_plugins = ["served"]

DROP = """([name, bytes]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([Uint8Array.from(atob(bytes), (letter) => letter.charCodeAt(0))], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


def test_the_list_puts_doubtful_runs_first_and_names_stay_text(page, app):
    page.goto(app.url)
    page.wait_for_selector("#inputs")
    assert page.locator("#inputs .verdict").all_inner_texts() == ["doubtful", "doubtful", "passed"]
    page.click("#inputs th:has-text('Frames')")
    assert page.locator("#inputs td.name").all_inner_texts() == ["photos", NASTY, "blink"]
    page.fill("#study input", "onerror")
    page.click("#inputs a:visible")
    at_frame(page, 0)
    assert "no eye in 50%" in page.inner_text("#run-warnings")


def test_a_long_list_shows_to_its_end(page, app):
    for number in range(80):
        (folder := app.out / f"copy {number}").mkdir()
        shutil.copy(app.out / "blink/run.json", folder)
    page.goto(app.url)
    page.locator("#inputs tbody tr").last.wait_for()
    assert page.locator("#inputs a:visible").count() == 83


def test_chosen_and_dropped_inputs_are_measured_and_a_cancelled_batch_resumes(page, app, tmp_path):
    chosen = write_video(tmp_path / "-chosen.mkv", demo_frames()[:12], source="gray")
    page.goto(app.url)
    page.click("#choose-inputs")
    choose(page, chosen)
    for name, data in (("dropped é.mkv", chosen.read_bytes()), ("broken.mp4", b"no video")):
        page.evaluate(DROP, [name, base64.b64encode(data).decode()])
    page.wait_for_function("() => document.querySelectorAll('#chosen li[title]').length === 3")
    page.click("#drop summary")
    page.fill("#run-form [name=fps]", "50")
    page.click("#measure")
    page.click("#tasks :text('Cancel')")
    page.wait_for_selector("#tasks [data-state=cancelled]")
    page.click("#tasks :text('Resume')")
    assert "broken.mp4: is not a picture or video" in task_ends(page, "failed")
    page.wait_for_selector("#inputs tr:has-text('broken') .failed")
    assert [read_record(app.out / name)["settings"]["fps"] for name in ("-chosen", "dropped é")] == [50, 50]


def test_a_command_tells_the_app_its_progress(tmp_path):
    video, told = write_video(tmp_path / "a.mkv", demo_frames()[:12], source="gray"), []
    task = Task("", [["run", str(video), f"--out={tmp_path}"]])
    task._note, task.state = told.append, "running"
    task._work()
    bars = [line[1:].rpartition('", ')[2] for line in told if line.startswith("\x1e")]
    assert (task.state, bars[0], bars[-1]) == ("done", "0, 12]", "12, 12]")


def test_finish_offers_every_option_shows_its_effect_and_exports(page, app, tmp_path):
    (events := tmp_path / "events.csv").write_text("onset,label\n0.52,flash\n")
    open_run(page, app, view="finish")
    page.frame_locator("#report").locator("#charts[data-view]").wait_for()
    offered = page.locator("#analysis-form [name]").evaluate_all("(inputs) => inputs.map((input) => input.name)")
    assert offered == [option.name for option in command_named("analyse").params[1:]]
    page.fill("#analysis-form [name=pad_s]", "9")
    page.click("#analyse")
    assert "--pad" in task_ends(page, "failed")
    page.fill("#analysis-form [name=pad_s]", "")
    page.fill("#analysis-form [name=max_blink_s]", "0.1")
    page.click("#finish [aria-label='Choose: Events']")
    choose(page, events)
    page.click("#analyse")
    task_ends(page)
    page.wait_for_selector("#effect:has-text('blinks a minute from')")
    page.click("#results :text('responses.csv')")
    page.wait_for_selector("#table td:text('flash')")
    page.click("#finish-forms :text('Export')")
    page.fill("#export-form [name=subject]", "only for BIDS")
    page.select_option("#export-form [name=to]", "parquet")
    assert page.is_hidden("#export-form [name=subject]")
    page.click("#export")
    task_ends(page)
    assert len(pd.read_parquet(app.out / "exports/responses.parquet")) == len(
        read_rows(app.out / "blink", "responses.csv")
    )


def test_live_shows_each_eye_and_says_when_the_stream_is_stale_or_over(page, app, tmp_path, monkeypatch):
    played, may_go_on = session.played, threading.Event()

    def stalling(path):
        for number, frame in enumerate(played(path)):
            assert number != 12 or may_go_on.wait(60)
            yield frame

    monkeypatch.setattr(session, "played", stalling)
    open_run(page, app, view="live")
    page.fill("#camera", str(write_video(tmp_path / "a.mkv", demo_frames()[:20], source="gray")))
    page.fill("#live-form [name=record]", str(tmp_path / "kept.mkv"))
    page.select_option("#live-form [name=side]", "left")
    page.click("#start-live")
    page.wait_for_selector("#live[data-state=starting]")
    (camera := threading.Thread(target=app.bench.waiting_sessions.get().run)).start()
    page.wait_for_selector("#live .problem:has-text('No new frame has come')")
    assert all(word in page.inner_text("#live-eyes") for word in ("left", "open", "Aperture"))
    assert "left eye" in page.inner_text("#live-charts")
    assert page.evaluate("document.documentElement.scrollHeight") == 700
    may_go_on.set()
    camera.join()
    page.wait_for_selector("#live .problem:has-text('The stream is over')")
    assert (tmp_path / "kept_timestamps.npy").exists()

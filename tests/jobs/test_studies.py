"""Trees of inputs, the names of their results, and the summary of a study."""

import os
import shutil
import subprocess
import sys
from glob import glob
from html import escape
from pathlib import Path

import numpy as np
import pytest
from conftest import contents, demo_frames, eyeseg_command, read_record, read_rows, write_video
from PIL import Image

import eyeseg
from eyeseg.storage import fingerprints

TREE = [f"sub-0{subject}/ses-{session}/eye" for subject in (1, 2) for session in (1, 2)]


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def video(name, start=0):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    return write_video(Path(name), demo_frames()[start : start + 3], source="gray")


def still(name):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(demo_frames()[0]).save(name)


@pytest.fixture
def videos():
    return [video(f"study/{name}.mkv", start) for start, name in enumerate(TREE)]


def runs(out="out"):
    """Each run's name, and its input."""
    folders = (path.parent for path in Path(out).rglob("run.json"))
    return {f.relative_to(out).as_posix(): os.path.relpath(read_record(f)["input"]["path"]) for f in folders}


def statuses(out="out"):
    return {os.path.relpath(row["input"]): row["status"] for row in read_rows(out, "summary.csv")}


def test_a_tree_is_mirrored_and_summarised(videos):
    still("study/sub-01/photos/a.png")
    still("study/.hidden/a.png")
    Path("study/empty").mkdir()
    Path("study/sub-01/again").symlink_to("..")
    Path("study/a link").symlink_to("sub-02")
    assert "--recursive" in eyeseg_command("run", "study", "-o", "out").stderr
    assert eyeseg_command("run", "study", "--recursive", "-o", "out").exit_code == 0
    assert runs() == {name: f"study/{name}.mkv" for name in TREE} | {"sub-01/photos": "study/sub-01/photos"}
    with pytest.raises(eyeseg.InputError, match="is not one input's results, as out/sub-01/photos is"):
        eyeseg.read("out")
    rows = {row["run"]: row for row in read_rows("out", "summary.csv")}
    assert rows.keys() == runs().keys()
    for name in TREE:
        (track,) = read_record(f"out/{name}")["analysis"]["tracks"]
        assert (rows[name]["status"], rows[name]["track"], rows[name]["frames"]) == ("done", "0", "3")
        assert float(rows[name]["median_diameter_px"]) == track["median_diameter_px"]
        assert f'href="./{name}/report.html"' in Path("out/index.html").read_text()


def test_the_summary_and_the_index_give_a_runs_warnings():
    write_video("lost.mkv", demo_frames()[:5] + [0 * demo_frames()[0]] * 5, source="gray")
    eyeseg_command("run", "lost.mkv", video("whole.mkv"), "-o", "out")
    lost, _ = read_rows("out", "summary.csv")
    warnings = read_record("out/lost")["analysis"]["warnings"]
    assert warnings
    for warning in warnings:
        assert warning["code"] in lost["warning_codes"]
        assert warning["message"] in lost["warnings"]
        assert escape(warning["message"]) in Path("out/index.html").read_text()


def test_analysing_a_part_of_a_tree_renews_the_summary(videos):
    eyeseg_command("run", "study", "-r", "-o", "out")
    assert eyeseg_command("analyse", "out/sub-02", "--mm-per-px", 0.1).exit_code == 0
    assert [row["mm_per_px"] for row in read_rows("out", "summary.csv")] == ["", "", "0.1", "0.1"]


@pytest.mark.parametrize("out", ["study/results", "study"])
def test_results_inside_the_tree_are_not_read_as_inputs(out):
    video("study/a/eye.mkv")
    still("study/a/photos/1.png")
    arguments = "run", "study", "-r", "-o", out, "--masks", "--overlay"
    assert eyeseg_command(*arguments).exit_code == 0
    assert eyeseg_command(*arguments).stdout.count("done before") == 2
    assert runs(out).keys() == {"a/eye", "a/photos"}


def test_a_tree_says_which_folders_need_converting():
    still("study/a/eye.png")
    Path("study/b").mkdir(), Path("study/b/eye.nd2").write_text("pixels")
    done = eyeseg_command("run", "study", "-r", "-o", "out")
    assert (done.exit_code, "eye.nd2: Open it in Fiji" in done.stderr) == (0, True)


def test_a_pattern_may_take_in_the_results():
    video("a.mkv"), video("b.mkv")
    for _ in range(2):
        assert eyeseg_command("run", *glob("*"), "-o", ".").exit_code == 0
    assert statuses(".") == {"a.mkv": "done", "b.mkv": "done"}
    assert eyeseg_command("analyse", *[name for name in glob("*") if not name.endswith(".mkv")]).exit_code == 0


@pytest.mark.parametrize("batches", [([0, 1], [0, 1, 2, 3]), ([0], [0, 2], [1, 3], [3]), ([0, 1], [2, 3], [0, 3])])
def test_an_input_keeps_its_one_folder_whatever_else_is_in_the_batch(videos, batches):
    before = {}
    for batch in batches:
        assert eyeseg_command("run", *(videos[index] for index in batch), "-o", "out").exit_code == 0
        assert runs().items() >= before.items()
        before = runs()
    assert eyeseg_command("run", "study", "-r", "-o", "out").stdout.count("done before") == 4
    assert sorted(runs().values()) == sorted(map(str, videos))


def test_names_that_would_clash_are_lengthened(videos):
    video("day1/eye.mkv"), video("day2/eye.mkv"), video("index.html.mkv")
    eyeseg_command("run", "day1", "day2", "index.html.mkv", "-o", "flat")
    assert runs("flat").keys() == {"day1_eye.mkv", "day2_eye.mkv", "index.html.mkv"}
    eyeseg_command("run", "study/sub-01", "study/sub-02", "-r", "-o", "trees")
    assert runs("trees").keys() == set(TREE)
    still("day1/eye/1.png")
    eyeseg_command("run", "day1", "-r", "-o", "frames")
    assert runs("frames") == {"eye": "day1/eye", "eye.mkv": "day1/eye.mkv"}


def test_another_input_of_the_same_name_size_and_date_is_not_taken_for_done():
    for level, folder in enumerate("ab"):
        Path(folder).mkdir()
        Image.new("L", (40, 40), level).save(f"{folder}/eye.bmp")
        os.utime(f"{folder}/eye.bmp", (0, 0))
    eyeseg_command("run", "a/eye.bmp", "-o", "out")
    assert f"another input, {Path('a/eye.bmp').absolute()}" in eyeseg_command("run", "b/eye.bmp", "-o", "out").stderr
    eyeseg_command("run", "a/eye.bmp", "-o", "out")
    assert statuses() == {"a/eye.bmp": "done", "b/eye.bmp": "failed"}
    eyeseg_command("run", "a/eye.bmp", "b/eye.bmp", "-o", "out")
    assert statuses() == {"a/eye.bmp": "done", "b/eye.bmp": "done"}


def test_an_edit_between_the_blocks_that_are_read_is_noticed(monkeypatch):
    monkeypatch.setattr(fingerprints, "BLOCK_BYTES", 16)
    image = Image.new("L", (400, 400))
    image.save("eye.bmp")
    eyeseg_command("run", "eye.bmp", "-o", "out")
    image.putpixel((0, 0), 1)
    image.save("eye.bmp")
    assert "before its input changed" in eyeseg_command("run", "eye.bmp", "-o", "out").stderr


@pytest.mark.parametrize("recursive", [True, False])
@pytest.mark.parametrize("keeps_original", [True, False])
def test_a_study_that_was_moved_is_not_measured_again(videos, monkeypatch, recursive, keeps_original):
    videos[1].write_text("broken")
    arguments = "run", *(("study", "-r") if recursive else videos), "-o", "study/out"
    eyeseg_command(*arguments)
    before = runs("study/out")
    shutil.copytree("study", "elsewhere/study", copy_function=shutil.copy)  # the files get new dates
    if not keeps_original:
        shutil.rmtree("study")
    monkeypatch.chdir("elsewhere")
    assert eyeseg_command(*arguments).stdout.count("done before") == 3
    assert runs("study/out") == before
    assert statuses("study/out") == {str(path): "failed" if path == videos[1] else "done" for path in videos}


def test_timestamps_and_a_model_may_move_too():
    video("old/eye.mkv")
    Path("old/times.txt").write_text("0\n0.1\n0.2\n")
    shutil.copytree(
        Path(eyeseg.__file__).with_name("weights"), "old/model", ignore=shutil.ignore_patterns("minenet", "scn")
    )
    eyeseg.run("old/eye.mkv", "old/out", timestamps="old/times.txt", model="old/model")
    Path("old").rename("new")
    done = eyeseg_command("run", "new/eye.mkv", "-o", "new/out", "--timestamps=new/times.txt", "--model=new/model")
    assert "done before" in done.stdout


def test_a_failure_stays_listed_until_its_input_succeeds():
    Path("bad.mkv").write_text("broken")
    eyeseg_command("run", "bad.mkv", "absent.mkv", "-o", "out")
    assert eyeseg_command("run", video("good.mkv"), "-o", "out").exit_code == 0
    eyeseg_command("analyse", "out")
    eyeseg_command("run", "mistyped.mkv", "-o", "out")
    eyeseg_command("run", "good.mkv", "-o", "out", "--side", "left")  # refused, so nothing changes
    assert statuses() == {"absent.mkv": "failed", "bad.mkv": "failed", "good.mkv": "done"}
    for name in ("summary.csv", "index.html"):
        assert "bad.mkv: is not a picture or video" in Path("out", name).read_text()
    eyeseg_command("run", video("bad.mkv"), video("absent.mkv"), "-o", "out")
    assert set(statuses().values()) == {"done"}
    assert ">failed<" not in Path("out/index.html").read_text()


def test_the_failures_in_an_older_releases_index_stay():
    eyeseg_command("run", video("a.mkv"), video("b.mkv"), "-o", "out")
    for name in ("summary.csv", "eyeseg-study.json"):
        Path("out", name).unlink()
    with Path("out/index.html").open("a") as index:
        index.write('<script type="application/json" id="failures">["c.mkv: is empty"]</script>')
    eyeseg_command("analyse", "out")
    assert statuses() == {"a.mkv": "done", "b.mkv": "done", "c.mkv": "failed"}


def test_a_run_whose_record_is_damaged_stays_listed():
    eyeseg_command("run", video("a.mkv"), "-o", "out")
    Path("out/a/run.json").write_text("{")
    Path("out/theirs").mkdir(), Path("out/theirs/run.json").write_text("{}")
    assert eyeseg_command("run", video("b.mkv"), "-o", "out").exit_code == 0
    assert [(row["run"], row["status"]) for row in read_rows("out", "summary.csv")] == [("a", "failed"), ("b", "done")]


def test_a_batch_that_is_killed_does_not_look_complete():
    for name in "abc":
        still(f"{name}.png")
    script = "import eyeseg, os; eyeseg.run(['a.png', 'b.png'], 'out', on_progress=lambda *_: os._exit(9))"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    eyeseg_command("run", "c.png", "-o", "out")
    assert statuses() == {"a.png": "unfinished", "b.png": "unfinished", "c.png": "done"}


def test_a_study_that_is_overwritten_only_in_part_does_not_look_complete():
    eyeseg.run(inputs := [video(f"{name}.mkv") for name in "abc"], "out")

    def stop(path, *_):
        if path.stem != "a":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        eyeseg.run(inputs, "out", side="left", overwrite=True, workers=1, on_progress=stop)
    assert statuses() == {"a.mkv": "done", "b.mkv": "unfinished", "c.mkv": "unfinished"}
    eyeseg.run(inputs, "out", side="left", overwrite=True)
    assert set(statuses().values()) == {"done"}


def test_results_that_are_replaced_can_pass_on_the_settings_of_their_analysis():
    def settings_after(**given):
        (run,) = eyeseg.run("a.png", "out", overwrite=True, **given)
        return run.record["analysis"]["options"]["mm_per_px"], run.record["analysis"]["options"]["eye_radius_px"]

    still("a.png")
    assert settings_after(keep_analysis=True, mm_per_px=0.1, eye_radius=50) == (0.1, 50)
    assert settings_after(keep_analysis=True, side="left", eye_radius=60) == (0.1, 60)
    assert settings_after(side="left") == (None, None)


def test_commands_side_by_side_all_reach_the_summary():
    still("a.png"), still("b.png"), Path("c.png").touch()
    commands = [[sys.executable, "-m", "eyeseg", "run", f"{name}.png", "-o", "out"] for name in "abc"]
    assert [process.wait() for process in [subprocess.Popen(command) for command in commands]] == [0, 0, 1]
    assert statuses() == {"a.png": "done", "b.png": "done", "c.png": "failed"}


def test_the_summarys_cells_are_no_formulas():
    still("=1+1.png"), Path("@a\r=2.png").touch()
    eyeseg_command("run", "=1+1.png", "@a\r=2.png", "-o", "out")
    good, bad = read_rows("out", "summary.csv")
    assert (good["run"], bad["error"]) == ("./=1+1", "./@a =2.png: is empty")


def test_a_summary_that_the_user_wrote_or_edited_is_left_alone():
    eyeseg_command("run", video("a.mkv"), "-o", "out")
    edited = Path("out/summary.csv").read_text().replace("done", "excluded")
    Path("out/summary.csv").write_text(edited)
    done = eyeseg_command("run", video("b.mkv"), "-o", "out")
    assert (done.exit_code, done.stderr.count("left alone"), Path("out/summary.csv").read_text()) == (0, 1, edited)
    Path("out/summary.csv").rename("out/mine.csv")
    eyeseg_command("run", "b.mkv", "-o", "out")
    assert statuses() == {"a.mkv": "done", "b.mkv": "done"}


def test_the_function_gives_what_the_command_gives():
    video("a.mkv")
    eyeseg_command("run", "a.mkv", "-o", "command", "--masks", "--fps=10", "--roi=0,0,300,240", "--mm-per-px=1")
    (run,) = eyeseg.run("a.mkv", "function", masks=True, fps=10, roi=np.array([0, 0, 300, 240]), mm_per_px=1)
    assert (run.folder, len(run.eyes)) == (Path("function/a"), 3)
    assert contents("function") == contents("command")


def test_the_function_raises_a_failure_after_the_other_inputs_are_done():
    Path("bad.mkv").touch()
    with pytest.raises(eyeseg.InputError, match=r"bad\.mkv: is empty"):
        eyeseg.run(["bad.mkv", video("good.mkv")], "out")
    assert read_record("out/good")["finished"]
    assert [run.folder.name for run in eyeseg.run(Path().glob("*.mkv"), "out", check=False)] == ["good"]


@pytest.mark.parametrize("wrong", [{"fps": 0}, {"workers": 0}, {"scale": "big"}, {"side": "up"}, {"roi": (1, 2)}])
def test_the_function_refuses_wrong_options_before_any_work(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        eyeseg.run("a.mkv", "out", **wrong)
    assert not Path("out").exists()

import csv
import json
import os
import shutil
from fractions import Fraction
from functools import cache
from pathlib import Path

import av
import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from playwright.sync_api import sync_playwright

import eyeseg
from eyeseg.cli import app
from eyeseg.cli.run import DEMO_CLIP
from eyeseg.lab.render import render
from eyeseg.lab.render.compose import to_bytes
from eyeseg.lab.render.face import Face
from eyeseg.lab.render.poses import lids_over_pupil, open_eyes
from eyeseg.sources.video import read_video

os.environ["EYESEG_WAIT_FOR_COMPILER"] = "1"  # so that the tests are of the compiled code

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
needs_shared = pytest.mark.skipif(not SHARED.exists(), reason="the outside test data is not beside the checkout")


@cache
def plain_seeds(mouse=False, infrared=True):
    """Seeds in order of how plainly their eye shows: wide open, with a dark pupil in an iris that stands out.

    The order comes from the pixels and the labels alone, so it holds for any renderer and favours no model.
    """

    def contrast(seed):
        image, drawn = draw(seed, (72, 96), 80, mouse, infrared)
        grey, (opening, iris, pupil) = image.mean(2), drawn.regions[0].numpy() > 0.5
        if pupil.sum() < 0.99 * (drawn.whole_pupil > 0.5).sum() or drawn.aperture_px < 32:
            return -np.inf
        ring = grey[iris & ~pupil]
        pupil_step = np.percentile(ring, 25) - np.percentile(grey[pupil], 90)
        if mouse:  # It shows no sclera.
            return pupil_step
        return min(pupil_step, np.percentile(grey[opening & ~iris], 40) - np.percentile(ring, 75))

    return sorted(range(40), key=contrast, reverse=True)


def draw(seed=None, size=(240, 320), width_px=200, mouse=False, infrared=True, **fixed):
    """One rendered eye as an RGB array, and its labels. Without a seed it is the plainest eye of its kind."""
    seed = plain_seeds(mouse, infrared)[0] if seed is None else seed
    drawn = render(open_eyes(1, seed, width_px, mouse, infrared).set(**fixed), *size, seed)
    return to_bytes(drawn.images)[0], drawn


@cache
def many_eyes(count=40, size=(160, 224), width_px=150, mouse=False, infrared=True, under_lid=0, **fixed):
    """Random open eyes as RGB arrays, and their labels. The lids hide the share `under_lid` of each pupil.

    Their seeds are beyond any that training uses. Tests must not change the arrays.
    """
    eyes = open_eyes(count, 10**6, width_px, mouse, infrared).set(**fixed)
    drawn = render(lids_over_pupil(eyes, under_lid) if under_lid else eyes, *size, 10**6 + 1)
    return to_bytes(drawn.images), drawn


def only_eye(image, **options):
    """The eye that is found, or None if there are none or several."""
    eyes = eyeseg.segment(image, **options).eyes
    return eyes[0] if len(eyes) == 1 else None


@cache
def faces():
    """Twenty rendered people."""
    return [Face(seed) for seed in range(20)]


def share(outcomes):
    """The share of true values. A test of the model asserts this over many eyes, and not the result for one."""
    return np.mean([bool(outcome) for outcome in outcomes])


def labelled(seed, size=(96, 128), width_px=90, **fixed):
    """One rendered eye, and its mask of class numbers."""
    image, drawn = draw(seed, size, width_px, **fixed)
    return image, (drawn.regions[0] > 0.5).sum(0).byte().numpy()


def write_set(folder, seeds, regions="opening iris pupil", **columns):
    """A data set in the project's layout, with a subject for every two eyes. Each column is a function of the seed."""
    for part in ("images", "masks"):
        (folder / part).mkdir(parents=True)
    lines = [",".join(["image", "subject", "regions", *columns])]
    for seed in seeds:
        for part, pixels in zip(("images", "masks"), labelled(seed, width_px=60 + seed % 3 * 20), strict=True):
            Image.fromarray(pixels).save(folder / part / f"{seed}.png")
        lines.append(",".join([f"{seed}.png", f"s{seed // 2}", regions, *(cell(seed) for cell in columns.values())]))
    (folder / "index.csv").write_text("\n".join(lines) + "\n")
    return folder


@cache
def demo_frames():
    """90 grey frames, with a blink that is shut from frame 45 to 48."""
    return [frame.image for frame in read_video(DEMO_CLIP)]


def iou(one, other):
    return np.count_nonzero(one & other) / np.count_nonzero(one | other)


def write_video(path, images, times_ms=None, codec="ffv1", pixels="gray", source="rgb24", prepare=None, **options):
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, 25)
        encoder = stream.codec_context
        encoder.height, encoder.width, encoder.pix_fmt = *images[0].shape[:2], pixels
        if times_ms:
            encoder.time_base = Fraction(1, 1000)
        if prepare:
            prepare(stream)
        for number, image in enumerate(images):
            frame = av.VideoFrame.from_ndarray(image, source)
            if times_ms:
                frame.pts, frame.time_base = times_ms[number], Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def eyeseg_command(*arguments):
    return CliRunner().invoke(app, [str(argument) for argument in arguments], catch_exceptions=False)


def read_record(folder):
    return json.loads(Path(folder, "run.json").read_text())


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def read_rows(folder, name="eyes.csv"):
    with Path(folder, name).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="session")
def picture():
    return draw()[0]


@pytest.fixture(scope="session")
def rig(tmp_path_factory):
    """Ten subjects with all four classes. Tests must not change it."""
    return write_set(tmp_path_factory.mktemp("data") / "rig", range(20), pose=lambda seed: ("front", "side")[seed % 2])


@pytest.fixture
def page():
    """A tab that fails its test on any script error or dialog, or any request that leaves the machine."""
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    faults, local = [], ("file:", "data:", "blob:", "http://127.0.0.1:")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
        tab = browser.new_page()
        tab.on("pageerror", lambda error: faults.append(error))
        tab.on("dialog", lambda dialog: (faults.append(dialog), dialog.dismiss()))
        tab.on("request", lambda request: request.url.startswith(local) or faults.append(request))
        yield tab
    assert not faults

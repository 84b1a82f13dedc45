"""What a user has without any extra. `.ci/run` tries the real wheel beside `opencv-python`."""

import subprocess
import sys

import cv2
import numpy as np
import pytest
import tifffile
from conftest import demo_frames, read_rows, write_video
from PIL import Image

from eyeseg.sources.pictures import read_pages

ABSENT = "import sys; sys.modules.update(dict.fromkeys(['cv2', 'imagecodecs', 'scipy', 'torch', 'IPython']))\n"


def without_extras(program, folder):
    done = subprocess.run([sys.executable, "-c", ABSENT + program], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_commands_the_camera_and_the_app_need_no_opencv(tmp_path):
    write_video(tmp_path / "a.mkv", demo_frames()[:9], source="gray")
    cv2.imwrite(tmp_path / "b.png", np.dstack([demo_frames()[0].astype(np.uint16) * 4] * 3))
    program = """
import eyeseg
from eyeseg.app.shown import shown_image
from eyeseg.cli import app
import eyeseg.exports.sheets

assert eyeseg.segment("b.png")._repr_png_()
assert shown_image(eyeseg.segment("b.png").mask, 100)["url"]
for command in (
    "run a.mkv b.png -o out --masks --overlay --torsion --marker 15",
    "live a.mkv -o eyes.csv --record live.mkv",
    "app --help",
    "--help",
):
    app.main(command.split(), standalone_mode=False)
"""
    without_extras(program, tmp_path)
    for folder in (tmp_path, tmp_path / "out/a", tmp_path / "out/b"):
        assert read_rows(folder)[0]["pupil_major_px"]


def test_compressed_tiffs_are_read_without_imagecodecs(tmp_path):
    grey = demo_frames()[0]
    rgb = np.dstack([grey, grey // 2, 255 - grey])
    turned = {"extratags": [(274, "H", 1, 6)]}
    files = {
        "lzw": (rgb, {"compression": "lzw", "rowsperstrip": 7, **turned}),
        "deep": (rgb * np.uint16(16), {"compression": "lzw", "predictor": True, "byteorder": ">"}),
        "planes": (rgb.transpose(2, 0, 1), {"compression": "lzw", "photometric": "rgb", "tile": (64, 48)}),
        "stack": (np.stack([grey, grey[::-1]]), {"compression": "lzw", "ome": True, "metadata": {"axes": "TYX"}}),
        "big": (grey, {"compression": "lzw", "bigtiff": True}),
        "deflate": (grey, {"compression": "zlib", "predictor": True}),
        "packbits": (grey, {"compression": "packbits"}),
        "jpeg": (rgb, {"compression": "jpeg", "rowsperstrip": 32, "compressionargs": {"level": 95}, **turned}),
    }
    for name, (pixels, settings) in files.items():
        tifffile.imwrite(tmp_path / f"{name}.tif", pixels, **settings)
    Image.fromarray(rgb).save(tmp_path / "tables.tif", compression="jpeg", quality=95)
    program = """
import pathlib, numpy
from eyeseg.sources.pictures import read_pages
for path in pathlib.Path().glob("*.tif"):
    numpy.save(path.stem, list(read_pages(path)))
"""
    without_extras(program, tmp_path)
    for name in files.keys() - {"jpeg"}:
        assert np.array_equal(np.load(tmp_path / f"{name}.npy"), list(read_pages(tmp_path / f"{name}.tif")))
    for name, truth in (("jpeg", np.rot90(rgb, -1)), ("tables", rgb)):
        assert np.abs(np.load(tmp_path / f"{name}.npy")[0] - truth.astype(int)).mean() < 3


@pytest.mark.parametrize("compression", ["jpeg2000", "zstd"])
def test_a_rare_compression_names_what_it_needs(tmp_path, compression):
    tifffile.imwrite(tmp_path / "a.tif", demo_frames()[0], compression=compression)
    program = "import eyeseg\ntry: eyeseg.segment('a.tif')\nexcept eyeseg.InputError as error: print(error)"
    assert "[codecs]" in without_extras(program, tmp_path)

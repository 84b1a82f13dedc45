"""The networks were trained on OpenCV's resampling, so it is the reference. NumPy must match the loops exactly."""

from dataclasses import astuple

import cv2
import numpy as np
import pytest

from eyeseg.core.filters import best_correlation, blurred, gaussian_kernel, means_and_spreads
from eyeseg.core.image import to_grey
from eyeseg.core.jit import uncompiled
from eyeseg.core.polygons import ellipse_through, is_inside, polygon_area
from eyeseg.core.resampling import halved, padded, pyramid_down, resized, sampled, shrunk, warped
from eyeseg.core.result import CIRCLE, Ellipse
from eyeseg.core.yuv import Planes, colour_matrix
from eyeseg.measure.dark_blobs import dark_blobs


@pytest.fixture(params=range(24))
def rng(request):
    return np.random.default_rng(request.param)


def noise(rng, *channels, least=1):
    """A window on a larger picture, at times tiny or upside down."""
    height, width = rng.integers(least, rng.choice([least + 3, 90]), 2)
    return rng.integers(0, 256, (height, width + 3, *channels), np.uint8)[:: rng.choice([1, -1]), 3:]


def both_ways(function, *arguments):
    with uncompiled():
        plain = function(*arguments)
    assert np.array_equal(plain, function(*arguments))
    return np.asarray(plain, float)


@pytest.mark.parametrize("channels", [(), (3,), (4,)])
def test_resampling_is_within_a_level_of_opencv(rng, channels):
    image, size = noise(rng, *channels), rng.integers(1, 70, 2).tolist()
    matrix = np.hstack([rng.normal(0, 1, (2, 2)), rng.normal(20, 30, (2, 1))])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    for own in (image, image.astype(np.float32)):
        expected = cv2.warpAffine(own, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
        assert np.abs(both_ways(warped, own, matrix, *size) - expected).max() <= 1
    size = np.minimum(size, image.shape[1::-1]).tolist()
    assert np.abs(both_ways(shrunk, image, *size) - cv2.resize(image, size, interpolation=cv2.INTER_AREA)).max() <= 1
    assert np.array_equal(padded(image, 0, 2, 3, 1), cv2.copyMakeBorder(image, 0, 2, 3, 1, cv2.BORDER_REPLICATE))


@pytest.mark.parametrize("channels", [(), (3,)])
def test_resizing_is_within_a_level_of_opencv(rng, channels):
    image, size = noise(rng, *channels), rng.integers(1, 70, 2).tolist()
    assert np.abs(both_ways(resized, image, *size) - cv2.resize(image, size)).max() <= 1


@pytest.mark.parametrize("channels", [(), (3,)])
def test_halves_and_statistics_are_exact(rng, channels):
    image = noise(rng, *channels, least=2)
    even = image[: len(image) // 2 * 2, : image.shape[1] // 2 * 2].astype(int)
    blocks = even[::2, ::2] + even[::2, 1::2] + even[1::2, ::2] + even[1::2, 1::2]
    assert np.array_equal(both_ways(halved, image), np.floor(blocks / 4 + 0.5))
    assert both_ways(means_and_spreads, image) == pytest.approx(np.reshape(cv2.meanStdDev(image), (2, -1)))


def test_filters_agree_with_opencv(rng):
    image, sigmas = noise(rng, 3), rng.uniform(0.1, 4, 2)
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    assert np.array_equal(both_ways(to_grey, image), grey)
    assert np.array_equal(both_ways(pyramid_down, grey), cv2.pyrDown(grey))
    expected = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), sigmas[0], sigmaY=sigmas[1])
    assert np.abs(both_ways(blurred, grey, *map(gaussian_kernel, sigmas)) - expected).max() < 0.01
    x, y = rng.uniform(-3, 3 + max(grey.shape), (2, 9, 11)).astype(np.float32)
    assert np.abs(both_ways(sampled, expected, x + 1j * y) - cv2.remap(expected, x, y, cv2.INTER_LINEAR)).max() < 0.01
    one, other = rng.random((2, 20, 24), np.float32)
    expected = cv2.matchTemplate(one, other[3:, 5:], cv2.TM_CCOEFF_NORMED).max()
    assert best_correlation(one, other[3:, 5:]) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(("down", "across"), [(2, 2), (1, 2), (2, 1), (1, 1)])
def test_planes_give_the_colours_of_their_matrix(rng, down, across):
    luma, matrix = noise(rng), colour_matrix(1, False)
    chroma = rng.integers(0, 256, (2, -(len(luma) // -down), -(luma.shape[1] // -across)), np.uint8)
    large = (cv2.resize(plane.astype(float), None, fx=across, fy=down) for plane in chroma)
    yuv = np.dstack([luma, *(plane[: len(luma), : luma.shape[1]] for plane in large), np.ones(luma.shape)])
    planes = Planes(luma, tuple(chroma), (down, across), matrix)
    assert np.abs(both_ways(np.asarray, planes) - (yuv @ matrix.T).clip(0, 255)).max() < 1.7
    assert np.abs(both_ways(planes.grey) - ((luma - 16.0) * 255 / 219).clip(0, 255)).max() < 0.501


def test_a_polygon_on_an_ellipse_has_its_area_inside_and_axes(rng):
    ellipse = Ellipse(*rng.uniform(-500, 500, 2), rng.uniform(40, 80), rng.uniform(5, 35), rng.uniform(1, 179))
    corners, disc = ellipse.points(CIRCLE)[:: rng.choice([1, -1])], rng.normal(0, 1, 200).view(complex)
    disc = disc[np.abs(np.abs(disc) - 1) > 0.01]
    assert polygon_area(corners) == pytest.approx(np.pi / 4 * ellipse.major * ellipse.minor, rel=1e-3)
    assert np.array_equal(is_inside(ellipse.points(disc), corners), np.abs(disc) < 1)
    assert astuple(ellipse_through(corners[:70])) == pytest.approx(astuple(ellipse), rel=1e-3)
    assert ellipse_through(np.arange(12) * (1 + 2j)) is None


def test_blobs_are_the_connected_components(rng):
    dark = noise(rng) < rng.choice([0, 60, 100, 256])
    boxes = cv2.connectedComponentsWithStats(dark.astype(np.uint8))[2][1:, :4].tolist()
    found = [
        [blob.real.min() + 0.5, blob.imag.min(), np.ptp(blob.real), np.ptp(blob.imag) + 1]
        for blob in dark_blobs(dark, 2, 60)
    ]
    assert sorted(found) == sorted(box for box in boxes if min(box[2:]) >= 2 and max(box[2:]) <= 60)

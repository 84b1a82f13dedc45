import math
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from conftest import draw

import eyeseg
from eyeseg.lab.render import render
from eyeseg.lab.render.compose import to_bytes
from eyeseg.lab.render.poses import lids_over_pupil, open_eyes


def only_eye(image, **options):
    (eye,) = eyeseg.segment(image, **options).eyes
    return eye


@pytest.mark.parametrize("kind", [{}, {"infrared": False}, {"mouse": True}])
def test_masks_match_the_render(kind):
    drawn = render(open_eyes(12, 10**6, 160, **kind), 200, 256, 10**6 + 1)
    masks = np.stack([eyeseg.segment(image).mask for image in to_bytes(drawn.images)])
    for index in range(3):
        truth, found = drawn.regions[:, index].numpy() > 0.5, masks > index
        assert np.median((truth & found).sum((1, 2)) / (truth | found).sum((1, 2))) > 0.88


@pytest.mark.parametrize(("hidden", "tolerance"), [(0, 0.02), (1 / 3, 0.05)])
def test_the_pupil_diameter_is_unbiased(hidden, tolerance):
    eyes = open_eyes(100, 10**6 + 2, 200)
    drawn = render(lids_over_pupil(eyes, hidden) if hidden else eyes, 240, 320, 10**6 + 3)
    errors = [
        eye.pupil_diameter_px / truth - 1
        for image, truth in zip(to_bytes(drawn.images), drawn.pupil[:, 2].tolist(), strict=True)
        for eye in eyeseg.segment(image).eyes
        if eye.pupil
    ]
    assert len(errors) >= (85 if hidden else 95)
    assert abs(np.mean(errors)) < tolerance
    assert np.median(np.abs(errors)) < tolerance


def test_measurements_match_the_render():
    image, drawn = draw(x_px=20, y_px=-10, roll=0.4, view_u=0.5)
    eye = only_eye(image)
    assert (eye.state, eye.pupil_gap, eye.side, eye.face) == ("open", None, None, None)
    assert (eye.pupil.x, eye.pupil.y) == pytest.approx(drawn.pupil[0, :2].tolist(), abs=0.7)
    assert abs(math.remainder(eye.pupil.angle - drawn.pupil[0, 4].item(), 180)) < 10
    assert eye.iris.major == pytest.approx(drawn.iris[0, 2].item(), rel=0.05)
    assert eye.aperture_px == pytest.approx(drawn.aperture_px.item(), rel=0.04)
    assert np.array(eye.corners) == pytest.approx(drawn.corners[0].numpy(), abs=8)


def test_a_lid_over_the_pupil_makes_the_eye_partial():
    eye = only_eye(to_bytes(render(lids_over_pupil(open_eyes(1, 1, 200), 0.45), 240, 320, 1).images)[0])
    assert eye.state == "partial"
    assert eye.pupil_visible == pytest.approx(0.55, abs=0.08)


def test_a_shut_eye_has_no_pupil():
    result = eyeseg.segment(draw(closure=1)[0])
    (eye,) = result.eyes
    assert (eye.state, eye.pupil, eye.iris, eye.pupil_gap, eye.aperture_px) == ("closed", None, None, "lid", 0)
    assert not result.mask.any()


@pytest.mark.parametrize("seed", range(12, 18))
def test_a_pupil_as_dark_as_its_iris_is_left_empty(seed):
    image, drawn = draw(seed, infrared=False)
    image[drawn.regions[0, 1] > 0.5] = 25
    result = eyeseg.segment(image)
    assert (result.eyes[0].pupil, result.eyes[0].pupil_gap, result.mask.max()) == (None, "low_contrast", 2)


def test_corners_out_of_frame_give_no_width(picture):
    eye = only_eye(picture[50:190, 85:235])
    assert (eye.width_px, eye.corners) == (None, None)
    assert eye.pupil_diameter_px == pytest.approx(only_eye(picture).pupil_diameter_px, rel=0.03)


@pytest.mark.parametrize(("degrees", "scale", "mirror"), [(0, 1, -1), (90, 1, 1), (180, 1, 1), (35, 3, 1), (0, 0.5, 1)])
def test_results_move_with_the_picture(picture, degrees, scale, mirror):
    side = round(320 * scale)
    matrix = cv2.getRotationMatrix2D((0, 0), degrees, scale) * (mirror, 1, 1)
    matrix[:, 2] = side / 2 - matrix[:, :2] @ (160, 120)
    before = only_eye(picture).pupil
    after = only_eye(cv2.warpAffine(picture, matrix, (side, side), borderMode=cv2.BORDER_REPLICATE)).pupil
    assert (after.x, after.y) == pytest.approx(matrix @ (before.x, before.y, 1), abs=0.8 * scale)
    assert after.major == pytest.approx(before.major * scale, rel=0.03)


def test_two_eyes_side_by_side(picture):
    first, second = eyeseg.segment(np.hstack([picture, picture[:, ::-1]])).eyes
    assert first.pupil.x == pytest.approx(639 - second.pupil.x, abs=1)


def test_two_tight_close_ups_side_by_side_are_two_eyes_of_no_face():
    left, right = (draw(seed, (192, 192), 210)[0] for seed in (14, 8))
    eyes = eyeseg.segment(np.hstack([left, right])).eyes
    assert [(eye.pupil.x // 192, eye.side) for eye in eyes] == [(0, None), (1, None)]


def test_a_small_mouse_eye_in_a_wide_frame():
    image, drawn = draw(1, (480, 640), 45, mouse=True, x_px=-150, y_px=-100)
    pupil = only_eye(image).pupil
    assert (pupil.x, pupil.y) == pytest.approx(drawn.pupil[0, :2].tolist(), abs=1)


@pytest.mark.parametrize("shape", [(1, 1), (3, 2000), (128, 128), (480, 640, 3)])
def test_noise_and_flat_frames_have_no_eye(shape):
    for image in (np.zeros(shape), np.ones(shape), np.random.default_rng(0).random(shape)):
        result = eyeseg.segment(image)
        assert (result.eyes, result.mask.shape, result.mask.any()) == ((), shape[:2], False)


def test_hints(picture):
    eye = only_eye(np.hstack([picture, picture]), roi=(320, 0, 320, 240), side="left")
    assert eye.pupil.x == pytest.approx(320 + only_eye(picture).pupil.x, abs=1)
    assert eye.side == "left"
    assert not eyeseg.segment(picture, roi=(230, 0, 90, 240)).eyes
    with pytest.raises(ValueError, match="outside the frame"):
        eyeseg.segment(picture, roi=(400, 0, 10, 10))


def test_threads_agree(picture):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(eyeseg.segment, [picture] * 12)) == [eyeseg.segment(picture)] * 12

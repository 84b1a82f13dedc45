from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from conftest import draw

import eyeseg
from eyeseg.models.loading import BATCH_SIZES, load_model
from eyeseg.sources.frame import Frame
from eyeseg.tracking.batches import recording_results
from eyeseg.tracking.hints import Hints
from eyeseg.tracking.pipeline import Pipeline


@pytest.fixture(scope="module")
def frames():
    """Two noisy eyes that rest, move, blink, vanish and come back, and then one in a smaller frame."""
    poses = [(0, 0)] * 60 + [(12, 0)] * 3 + [(24, 0.6), (24, 1)] + [(24, 0)] * 25
    drawn = {pose: draw(size=(120, 200), width_px=110, x_px=pose[0], closure=pose[1])[0] for pose in set(poses)}
    pairs = [np.hstack([drawn[pose], drawn[0, 0]]) for pose in poses]
    plain = [*pairs, *[np.full_like(pairs[0], 90)] * 2, *pairs[:20], *[drawn[0, 0]] * 5]
    rng = np.random.default_rng(0)
    return [np.clip(frame + rng.integers(-2, 3, frame.shape), 0, 255).astype(np.uint8) for frame in plain]


def tracked(frames, batch_frames, device):
    """On the CPU, in the batches of this device: the results, and the number of patches in each call."""
    model, calls = load_model(), []

    def each(patches):
        calls.append(len(patches))
        return model.segmenter.each(patches)

    segmenter = SimpleNamespace(each=each, manifest=model.segmenter.manifest)
    pipeline = Pipeline(replace(model, segmenter=segmenter, batch_size=BATCH_SIZES[device]), Hints())
    items = (Frame(frame, number, None, Path()) for number, frame in enumerate(frames))
    return [result for _, result in recording_results(items, pipeline, batch_frames)], calls


@pytest.mark.parametrize(("batch_frames", "device"), [(3, "cpu"), (16, "cpu"), (16, "cuda"), (200, "cuda")])
def test_batches_save_calls_and_change_no_result(frames, batch_frames, device):
    singly, single_calls = tracked(frames, 1, "cpu")
    results, calls = tracked(frames, batch_frames, device)
    assert sum(len(result.eyes) == 2 for result in results) > 90
    assert results == singly
    assert len(calls) < len(single_calls)
    assert sum(calls) < 1.3 * sum(single_calls)


def test_a_generator_is_never_read_ahead(frames):
    camera = iter(frames)
    results = eyeseg.track(camera)
    for _ in range(40):
        next(results)
    assert next(camera) is frames[40]


def test_the_frames_before_a_bad_one_are_measured(frames):
    results = eyeseg.track([*frames[:5], np.zeros(3)])
    assert [next(results).frame for _ in range(5)] == list(range(5))
    with pytest.raises(ValueError, match="shape"):
        next(results)

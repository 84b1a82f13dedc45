"""`eyeseg.run`: the whole job, from files to folders of results."""

from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from eyeseg.analysis.run import Run
from eyeseg.api import FilePath, check_timing
from eyeseg.core.result import Side
from eyeseg.detection.search import Roi
from eyeseg.errors import InputError, UsageError
from eyeseg.jobs.batch import InputOutcome, OnOutcome, OnProgress, run_batch
from eyeseg.jobs.executors import Workers, pool_for
from eyeseg.jobs.finding import find_all
from eyeseg.jobs.options import analysis_changes
from eyeseg.jobs.plan import Settings, is_brief
from eyeseg.models.loading import SHIPPED_MODELS, Device, load_model, model_folder
from eyeseg.tracking.hints import Hints


def run(
    inputs: FilePath | Iterable[FilePath],
    out: FilePath,
    *,
    recursive: bool = False,
    masks: bool = False,
    overlay: bool = False,
    fps: float | None = None,
    timestamps: FilePath | None = None,
    channel: int | str | None = None,
    roi: Roi | None = None,
    side: Side | None = None,
    mirrored: bool = False,
    torsion: bool = False,
    overwrite: bool = False,
    keep_analysis: bool = False,
    workers: Workers = None,
    scheduler: str | None = None,
    model: FilePath | None = None,
    threads: int = 1,
    device: Device = "cpu",
    check: bool = True,
    on_outcome: OnOutcome | None = None,
    on_progress: OnProgress | None = None,
    **analysis: Any,
) -> list[Run]:
    """Measures and analyses pictures and videos, and writes their results, as the command `eyeseg run` does.

    Each input gets a folder in `out`, with its tables and its report, and `out` gets a summary of them all. An input
    that is done already is skipped, and one that was interrupted goes on from its last checkpoint.

    Parameters
    ----------
    inputs
        A picture, a video or a folder of either, or several such paths.
    out
        The folder for the results. It is made if need be.
    recursive
        Whether to read subfolders too. The results then mirror their tree.
    masks, overlay
        Whether to also write masks of class numbers, and the input with outlines drawn on it.
    fps
        Frames a second. It makes one recording of a folder or a stack of pictures, and replaces a video's own times.
    timestamps
        A file with the time of each frame, for a single recording.
    channel
        The channel with the eye, in a stack that has several: its number from 0, or its name.
    roi
        The rectangle (x, y, width, height), in pixels, in which to look for eyes.
    side
        Which eye a close-up shows, "left" or "right". In a face, only that eye is reported.
    mirrored
        Whether the picture is mirrored, so that a face's sides swap.
    torsion
        Whether to also measure each iris's turn about the line of sight, in a recording.
    overwrite
        Whether to replace results that came from another input, model, version or settings.
    keep_analysis
        Whether results that are replaced pass on the settings of their analysis, such as their events and their scale.
    workers
        The number of processes, or "auto" for one on each core if the batch is long. By default the work stays in two
        threads of this process. A script that asks for processes must make this call under
        `if __name__ == "__main__":`, since each of them may import the script.
    scheduler
        The address of a Dask cluster on which to measure.
    model
        The name of a shipped model, or a folder from `eyeseg train` or `eyeseg adapt`.
    threads
        The number of threads for each network.
    device
        Where the networks run, "cpu" or "cuda".
    check
        Whether to raise an error at the end if any input failed or is incomplete.
    on_outcome
        It is called for each input in turn, with an object that has the input's `path`, its `run` (or None), its
        `errors`, and whether it was `skipped` as done before.
    on_progress
        It is called from other threads with an input's path, the number of frames done, and the number expected.
    **analysis
        The command's options for the analysis: `mm_per_px` (the scale at the eye), `scale` ("auto", "iris" or "none"),
        `marker` (its side in millimetres), `events` (a table of stimulus times in seconds, or "light"), `window` (a
        start and an end in seconds), `diameter` ("major" or "corrected"), `focal_length` and `eye_radius` (in pixels),
        `gaze_from` ("eyeball" or "glint"), `targets` (a table of calibration targets), `sync` (a table of pulse times
        on the camera's clock and another) and `resample` (a file of times at which to also give the traces).

    Returns
    -------
    list of Run
        The results of each input that has any, in the order in which the inputs were found.

    Raises
    ------
    InputError
        For the first input that failed or is incomplete, once all the others are done. Also if `out` cannot be written.
    ValueError
        For options that are wrong, before any work is done.

    Examples
    --------
    >>> import eyeseg
    >>> from importlib.resources import files
    >>> (run,) = eyeseg.run(files("eyeseg") / "demo" / "blink.mp4", "results-mm", mm_per_px=0.1)
    >>> run.folder.as_posix(), len(run.blinks)
    ('results-mm/blink', 1)
    >>> print(f"{run.eyes['pupil_diameter_mm'].max():.0f} mm")
    5 mm
    """
    changes, name = analysis_changes(**analysis), "default" if model is None else str(model)
    try:
        check_timing(fps, timestamps)
        _check_workers(workers, scheduler)
        hints = Hints(roi, side, bool(mirrored), bool(torsion), bool(changes.get("marker_mm")))
        sha256 = load_model(name, threads, "cpu" if scheduler else device).sha256
    except ValueError as error:
        raise UsageError(str(error)) from error
    paths = [Path(inputs)] if isinstance(inputs, str | PathLike) else [Path(path) for path in inputs]
    if not paths:
        raise UsageError("there are no inputs")
    findings = find_all(paths, Path(out), recursive)
    sources = [found.source for found in findings.inputs.values()]
    if timestamps and len(sources) > 1:
        raise UsageError(f"--timestamps is for one recording, but there are {len(sources)} inputs")
    settings = Settings(
        model=name if (folder := model_folder(name)) == SHIPPED_MODELS.get(name) else str(folder),
        model_name=name,
        sha256=sha256,
        threads=threads,
        device=device,
        hints=hints if roi is None else replace(hints, roi=np.array(roi).tolist()),  # as JSON can store it
        fps=fps and float(fps),
        timestamps=None if timestamps is None else Path(timestamps),
        kinds=("masks",) * masks + ("overlay",) * overlay,
        overwrite=overwrite,
        keep_analysis=keep_analysis,
        analysis=changes,
        brief=is_brief(sources),
        channel=channel,
    )
    outcomes: list[InputOutcome] = []

    def ended(outcome: InputOutcome) -> None:
        outcomes.append(outcome)
        if on_outcome:
            on_outcome(outcome)

    pool = pool_for(sources, settings, workers, scheduler)
    run_batch(findings, Path(out), settings, pool, ended, on_progress or (lambda *_: None))
    if check and (errors := [outcome.errors[0] for outcome in outcomes if outcome.errors]):
        raise _first_of(errors)
    return [outcome.run for outcome in outcomes if outcome.run]


def _check_workers(workers: Workers, scheduler: str | None) -> None:
    if workers in (None, "auto"):
        return
    if not isinstance(workers, int) or workers < 1:
        raise ValueError(f"workers must be 1 or more, or 'auto', not {workers!r}")
    if scheduler:
        raise ValueError("give either --workers or --scheduler, not both")


def _first_of(errors: list[InputError]) -> InputError:
    first, *others = errors
    for error in others:
        first.add_note(f"This input failed too: {error}")
    return first

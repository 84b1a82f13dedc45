"""One input, from its frames to its output folder."""

import hashlib
import json
import os
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from eyeseg import __version__
from eyeseg.analysis.options import Options
from eyeseg.errors import InputError
from eyeseg.jobs.analyse import DERIVED_FILES, SAMPLES
from eyeseg.jobs.executors import Pool, Progress
from eyeseg.jobs.merge import finished_chunks, join
from eyeseg.jobs.plan import Plan, Settings, plan
from eyeseg.jobs.respell import respell_table, respelled
from eyeseg.jobs.results import write_results
from eyeseg.jobs.worker import Job
from eyeseg.sources.headsets import headset_of
from eyeseg.sources.inputs import Input
from eyeseg.sources.series import chosen_frames
from eyeseg.sources.timing import Timing, timing_of
from eyeseg.storage.fingerprints import input_record
from eyeseg.storage.run_folder import FORMAT_VERSION, OutputFolder, Record, locked_folder


def run(source: Input, out: Path, settings: Settings, pool: Pool, planned: Callable[[int], Progress]) -> bool:
    """Returns whether there was anything to do. `planned` is told how many frames there probably are."""
    source = chosen_frames(source, settings.channel, bool(settings.fps or settings.timestamps))
    timing = timing_of(source, settings.fps, settings.timestamps)
    with locked_folder(out) as folder:
        record = _record(source, timing, settings, folder.earlier)
        if _is_done(folder, record, settings):
            folder.note_paths(record)
            folder.clear_drafts()
            return False
        folder.begin(record, settings.kinds, settings.overwrite, later=settings.analysis)
        try:
            layout = plan(source, timing, named=bool(settings.kinds))
        except InputError:
            folder.abandon()
            raise
        _measure(source, layout.timing, layout, settings, folder, record, pool, planned(layout.frames))
        folder.clear_drafts()
    return True


def _measure(
    source: Input,
    timing: Timing,
    layout: Plan,
    settings: Settings,
    folder: OutputFolder,
    record: Record,
    pool: Pool,
    progress: Progress,
) -> None:
    draft, staging, origin_s = folder.draft.absolute(), folder.staging(), timing.of(0) or 0.0
    jobs = [
        Job(chunk, settings, draft / f"{index:06d}", layout.recording, layout.rate, origin_s)
        for index, chunk in enumerate(layout.chunks)
    ]
    chunks = finished_chunks(jobs, pool, progress)
    joined = join(respelled(chunks, source) if folder.resumed else chunks, jobs[0], timing, staging / "measured.csv")
    if folder.resumed:
        respell_table(staging / "measured.csv", source)
    try:
        if not joined.frames and len(source.files) == 1:
            raise InputError(*next(iter(joined.errors)))
        timing.check_count(source.path, joined.places)
    except InputError:
        folder.abandon()
        raise
    headset = headset_of(source.path)
    outcome = {
        "complete": not joined.errors,
        "errors": [str(InputError(*error)) for error in joined.errors],
        "retry": joined.may_pass,
        "recording": layout.recording,
        "frames": joined.frames,
        "frame_size_px": joined.shape[::-1] if layout.recording and joined.shape else None,
        "cameras": len(headset.sides) if headset else 1,
        "times": timing.kind or ("video timestamps" if joined.timed else "none"),
        "notes": list(timing.notes),
        "pictures": sorted({*settings.kinds, *(folder.earlier.get("pictures", ()) if folder.holds(record) else ())}),
    }
    # What `eyeseg analyse` has set for the same results stays.
    earlier = folder.earlier.get("analysis") if folder.holds(record) and not settings.overwrite else None
    options = Options(**earlier["options"]) if earlier else _asked_options(folder.earlier, settings)
    (staging / SAMPLES).write_text(json.dumps(joined.samples), encoding="utf-8")
    analysis, files = write_results(staging / "measured.csv", record | outcome, options, staging, folder.path)
    files |= joined.files | {SAMPLES: staging / SAMPLES}
    folder.publish(files, outcome | {"analysis": analysis}, stale=DERIVED_FILES)


def _is_done(folder: OutputFolder, record: Record, settings: Settings) -> bool:
    earlier = folder.earlier
    if not earlier.get("finished") or not folder.holds(record) or earlier["retry"]:
        return False
    if settings.overwrite and not is_analysed_as_asked(earlier, settings):
        return False
    return set(settings.kinds) <= set(earlier["pictures"]) and all((folder.path / f).exists() for f in earlier["files"])


def is_analysed_as_asked(record: Record, settings: Settings) -> bool:
    asked, used = _asked_options(record, settings), Options(**record["analysis"]["options"])
    asked, used = (options._replace(events=[]) if options.light_events else options for options in (asked, used))
    return json.dumps(asked) == json.dumps(used)


def _asked_options(earlier: Record, settings: Settings) -> Options:
    kept = earlier.get("analysis", {}).get("options", {}) if settings.keep_analysis else {}
    return Options(**kept | settings.analysis)


def _record(source: Input, timing: Timing, settings: Settings, earlier: Record) -> Record:
    sidecar = None
    if timing.sidecar and timing.times_s is not None:
        sidecar = {"path": os.path.abspath(timing.sidecar), "sha256": hashlib.sha256(timing.times_s.data).hexdigest()}
    given = {"fps": settings.fps, "timestamps": sidecar, **asdict(settings.hints), "device": settings.device}
    given = {name: value for name, value in given.items() if value or name not in ("torsion", "marker")}
    given |= {} if settings.channel is None else {"channel": str(settings.channel)}
    return {
        "format_version": FORMAT_VERSION,
        "eyeseg_version": __version__,
        "input": input_record(source.path, source.files, earlier["input"] if earlier.get("finished") else None),
        "model": {"name": settings.model_name, "sha256": settings.sha256},
        "settings": given | settings.analysis,
    }

"""A new NWB file for a run."""

import re
import uuid
from datetime import UTC, datetime
from pathlib import Path

import h5py
from pynwb import NWBHDF5IO, NWBFile
from pynwb.file import Subject

from eyeseg.analysis.run import Run
from eyeseg.analysis.tables import COLUMNS
from eyeseg.errors import InputError
from eyeseg.exports.eyes import subject_eyes
from eyeseg.exports.metadata import EPOCH_S, Metadata, default_origin_s, input_path, software
from eyeseg.exports.nwb_objects import add_run

ANY_AGE = "P0D/"  # an open range
OUR_DESCRIPTION = re.compile(r"The eyes in .*, measured by eyeseg ", re.DOTALL)
# All that eyeseg puts into a file of its own. Anything else was added by someone, and would be lost with the file.
OUR_CONTENT = re.compile(
    r"""(acquisition|analysis|processing|intervals|stimulus(/presentation|/templates)?|specifications(/.*)?
    |file_create_date|identifier|session_description|session_start_time|timestamps_reference_time
    |general(/session_id|/was_generated_by|/subject(/subject_id|/species|/age|/sex)?)?
    |intervals/(blinks|lid_events|events)(/id|/(start|stop|peak)_time|/kind|/side|/closure|/complete|/cut_off|/label)?
    |intervals/(pupil_trials|eye_movements)(/(id|(start|stop)_time|%s))?
    |processing/behavior(/PupilTracking|/EyeTracking)?
        (/(pupil_(diameter(_clean|_corrected)?|filled|confidence|position|iris_ratio)
        |aperture|eye_state|gaze|glint|direction|turn|target|torsion(_confidence)?)
        (_left|_right)?(/.*)?)?
    )""".replace("%s", "|".join(COLUMNS["trials"] | COLUMNS["movements"])),
    re.VERBOSE,
)


def write_nwb(run: Run, metadata: Metadata, path: Path) -> None:
    eyes, origin_s = list(subject_eyes(run, metadata)), metadata.origin_s
    if origin_s is None:
        origin_s = default_origin_s(run, float(eyes[0].time_s[0]))
    started, how = _start(run, metadata, origin_s)
    try:
        subject = Subject(
            subject_id=metadata.subject, species=metadata.species, age=metadata.age or ANY_AGE, sex=metadata.sex
        )
    except ValueError as error:
        raise InputError(path.name, str(error)) from error
    file = NWBFile(
        session_description=f"The eyes in {input_path(run).name}, measured by {software(run)}. {how}",
        identifier=str(uuid.uuid4()),
        session_start_time=started,
        session_id=metadata.session,
        subject=subject,
    )
    add_run(file, run, eyes, origin_s)
    with NWBHDF5IO(path, "w") as writer:
        writer.write(file)


def is_ours(path: Path) -> bool:
    """Whether eyeseg wrote the file, and nothing has been added to it."""
    try:
        with h5py.File(path, "r") as file:
            foreign = file.visit_links(lambda name: None if OUR_CONTENT.fullmatch(name) else name)
            return not foreign and bool(OUR_DESCRIPTION.match(file["session_description"].asstr()[()]))
    except (OSError, KeyError):
        return False


def _start(run: Run, metadata: Metadata, origin_s: float) -> tuple[datetime, str]:
    if metadata.started:
        return metadata.started, ""
    if origin_s > EPOCH_S:
        return datetime.fromtimestamp(origin_s, UTC), "The start is from the frames' own clock."
    changed_s = (run.folder / "eyes.csv").stat().st_mtime
    return datetime.fromtimestamp(changed_s, UTC), "The start was not given: it is when the rows were analysed."

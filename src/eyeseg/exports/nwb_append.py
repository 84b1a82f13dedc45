"""Adds a run to a lab's own NWB file. A copy is changed, and takes the file's place only once it is whole."""

import os
import shutil
import stat
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile

import h5py
from pynwb import NWBHDF5IO, NWBFile

from eyeseg.analysis.run import Run
from eyeseg.errors import EyesegWarning, InputError, cause_of
from eyeseg.exports.draft import DRAFT_PREFIX
from eyeseg.exports.eyes import subject_eyes
from eyeseg.exports.metadata import EPOCH_S, Metadata, is_synced
from eyeseg.exports.nwb_objects import MODULE, add_run, mark_of
from eyeseg.storage.atomic import flush


def append_to_nwb(run: Run, metadata: Metadata, path: Path, overwrite: bool) -> list[str]:
    """Returns the paths of the new objects within the file. `overwrite` replaces an earlier export of the recording."""
    eyes = list(subject_eyes(run, metadata))
    _check_writable(path)
    with _named_errors(path):
        with NWBHDF5IO(path, "r") as reader:
            origin_s = _origin_s(run, float(eyes[0].time_s[0]), metadata, _same_subject(reader.read(), metadata, path))
        if (earlier := _marked(path, mark_of(run, eyes))) and not overwrite:
            raise InputError(path, "holds this recording already. To replace just that, add --overwrite")
        with _changed_copy(path.resolve()) as copy:
            with h5py.File(copy, "r+") as file:
                for name in earlier:
                    del file[name]
            with NWBHDF5IO(copy, "r+") as writer:
                added = add_run(content := writer.read(), run, eyes, origin_s)
                writer.write(content)
            with NWBHDF5IO(copy, "r") as reader:  # the proof that it is whole
                reader.read()
    return added


def _check_writable(path: Path) -> None:
    if not path.is_file():
        raise InputError(path, "does not exist, so nothing can be added to it. For a new file, leave --append out")
    if not os.access(path, os.W_OK) or not path.stat().st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH):
        raise InputError(path, "is read-only. Add to a copy of it")


@contextmanager
def _named_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # HDF5, HDMF and PyNWB raise many kinds
        raise InputError(path, f"could not be added to as an NWB file, and is unchanged: {cause_of(error)}") from error


@contextmanager
def _changed_copy(path: Path) -> Iterator[Path]:
    """It lies beside the file, so that the file's links to others hold for it too."""
    before = path.stat()
    if shutil.disk_usage(path.parent).free < before.st_size:
        raise InputError(path, f"is changed in a copy, for which the disk needs {before.st_size / 1e9:.1f} GB free")
    with NamedTemporaryFile(prefix=DRAFT_PREFIX, suffix=".nwb", dir=path.parent, delete=False) as file:
        copy = Path(file.name)
    try:
        shutil.copy2(path, copy)
        if hasattr(os, "chown") and copy.stat().st_gid != before.st_gid:  # the lab's group keeps its access
            os.chown(copy, -1, before.st_gid)
        yield copy
        flush(copy)
        if (path.stat().st_mtime_ns, path.stat().st_size) != (before.st_mtime_ns, before.st_size):
            raise InputError(path, "was changed by another program meanwhile, so nothing was added. Try again")
        copy.replace(path)
    finally:
        copy.unlink(missing_ok=True)


def _same_subject(file: NWBFile, metadata: Metadata, path: Path) -> NWBFile:
    if metadata.subject and file.subject and file.subject.subject_id not in (None, metadata.subject):
        raise InputError(path, f"is of the subject {file.subject.subject_id}, not {metadata.subject}")
    return file


def _origin_s(run: Run, first_s: float, metadata: Metadata, file: NWBFile) -> float:
    """The time on the run's clock from which the file's times count."""
    reference = file.timestamps_reference_time
    if metadata.started:
        given_s = first_s if metadata.origin_s is None else metadata.origin_s
        return given_s - float((metadata.started - reference).total_seconds())
    if metadata.origin_s is not None:
        return metadata.origin_s
    if first_s > EPOCH_S:
        return float(reference.timestamp())
    if not is_synced(run):
        message = (
            f"the run's times are taken to be on the file's clock, so its first frame is at {first_s:g} s. "
            "If they are not, repeat this with --overwrite, and with --origin or --started"
        )
        warnings.warn(message, EyesegWarning, stacklevel=3)
    return 0.0


def _marked(path: Path, mark: str) -> list[str]:
    """The objects of an earlier export. A container to which someone has added a series of their own is not one."""

    def is_marked(item: h5py.Group) -> bool:
        if any(str(item.attrs.get(name)).endswith(mark) for name in ("comments", "description")):
            return True
        is_container = item.attrs.get("neurodata_type") in ("PupilTracking", "EyeTracking")
        return is_container and len(item) > 0 and all(map(is_marked, item.values()))

    with h5py.File(path, "r") as file:
        groups = (file.get(name, {}) for name in (f"processing/{MODULE}", "intervals"))
        return [item.name for group in groups for item in group.values() if item and is_marked(item)]

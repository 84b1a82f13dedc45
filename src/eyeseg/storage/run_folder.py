"""An output folder and its run.json. Results appear in it only once they are whole."""

import hashlib
import json
import math
import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from eyeseg.errors import InputError, cause_of
from eyeseg.storage.atomic import JOURNAL, flush, move_together, roll_back, write_whole
from eyeseg.storage.fingerprints import location, same_input
from eyeseg.storage.locks import Busy, locked

FORMAT_VERSION = 3
RECORD, LOCK, DRAFT_PREFIX = "run.json", ".lock", ".unfinished-"
DRAFT_INPUT = "input.json"
IN_THE_WAY = "is in the way, and eyeseg did not write it. Use another -o"
OUTPUT_FILES = (
    *("trials.csv", "movements.csv", "calibration.csv", "faces.csv"),
    *("eyes.csv", "blinks.csv", "trace.csv", "responses.csv", "samples.json", "report.html"),
    *("lid_events.csv", "resampled.csv", "masks.mkv", "overlay.mp4"),
    *("eyes_corrected.csv", "lids.npy"),
)
OUTPUTS = (*OUTPUT_FILES, "masks", "overlay")

Record = dict[str, Any]


def rounded(value: Any) -> float | None:
    """A figure as the record holds it."""
    return None if math.isnan(value) else round(float(value), 4)


def read_record(folder: Path) -> Record:
    """Empty if there is none."""
    _settle(folder)
    path = folder / RECORD
    if not path.exists():
        return {}
    try:
        record = json.loads(path.read_bytes())
        ours = "eyeseg_version" in record and all(map(_is_output, record["files"]))
        newer = record["format_version"] > FORMAT_VERSION
        ours = ours and record.keys() >= {"input", "model", "settings", "finished"}
    except (ValueError, LookupError, TypeError):
        ours = newer = False
    if newer:
        raise InputError(path, f"has format version {record['format_version']}, which needs a newer eyeseg")
    if not ours:
        raise InputError(path, "is damaged, or eyeseg did not write it. Move its folder away, or use another -o")
    return dict(record)


def _is_output(name: str) -> bool:
    return name in OUTPUT_FILES or ((parts := Path(name).parts)[0] in OUTPUTS and ".." not in parts)


def has_results(folder: Path) -> bool:
    """Whether it holds a finished run, even one that is due to be replaced."""
    with suppress(InputError, OSError):
        return bool(read_record(folder).get("finished"))
    return False


def _settle(folder: Path) -> None:
    """Waits for files that are being replaced, or puts the earlier ones back if that command was killed."""
    try:
        while os.path.exists(folder / JOURNAL) and os.path.exists(folder / RECORD):
            with suppress(Busy), locked(folder / LOCK, wait_s=1):
                roll_back(folder)
    except OSError as error:
        cause = f"was left while its files were being replaced, and they cannot be put back: {cause_of(error)}"
        raise InputError(folder, cause) from error


def runs_in(folder: Path, depth: float = math.inf) -> list[Path]:
    """The folders at or under this one that hold a run.json, in order, and at most `depth` levels down."""
    found = [folder] if os.path.isfile(folder / RECORD) else []
    if depth > 0:
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in sorted((entry for entry in entries if entry.is_dir()), key=lambda entry: entry.name):
                if not entry.name.startswith(DRAFT_PREFIX):  # Links are not searched, since they may form a circle.
                    found += runs_in(folder / entry.name, 0 if entry.is_symlink() else depth - 1)
    return found


def files_written(folder: Path) -> set[str]:
    """The names of eyeseg's own results in a folder."""
    try:
        record = read_record(folder)
    except (InputError, OSError):
        return set()
    return {RECORD, *record["files"]} if record else set()


def _method(record: Record) -> Record:
    """All but the input that decides the results. Where the model and the timestamps lie does not."""
    times = record["settings"].get("timestamps")
    settings = record["settings"] | {"timestamps": times and times["sha256"]}
    return dict(json.loads(json.dumps({"by": [record["eyeseg_version"], record["model"]["sha256"]], **settings})))


class OutputFolder:
    """Work goes on in `draft`, which outlives an interruption. Earlier results stay as they are until `publish`."""

    def __init__(self, path: Path) -> None:
        self.path, self.earlier = path, read_record(path)
        self._earlier_files = set(self.earlier.get("files", ()))

    def holds(self, record: Record) -> bool:
        """Whether the earlier results, if any, came from the same input, model and settings."""
        earlier = self.earlier
        return bool(earlier) and same_input(earlier["input"], record["input"]) and _method(earlier) == _method(record)

    def begin(self, record: Record, job: object, overwrite: bool, later: Collection[str] = ()) -> None:
        """`job` is whatever else decides what is in the draft. The settings named in `later` have no part in that."""
        self._record, self._same = record, self.holds(record)
        if self._earlier_files and not self._same and not overwrite:
            raise InputError(self.path, self._difference(record))
        for name in ("eyes.csv", "report.html"):  # found now, these save a wasted run
            self._check_free(name)
        method = {name: value for name, value in _method(record).items() if name not in later}
        key = hashlib.sha256(json.dumps([record["input"].get("content"), method, job]).encode()).hexdigest()
        self.draft = self.path / f"{DRAFT_PREFIX}{key[:16]}"
        self.resumed = False
        with suppress(FileNotFoundError):
            self.resumed = same_input(json.loads((self.draft / DRAFT_INPUT).read_bytes()), record["input"])
        if not self.resumed:
            shutil.rmtree(self.draft, ignore_errors=True)
        self.draft.mkdir(exist_ok=True)
        try:
            write_whole(self.draft / DRAFT_INPUT, _encoded(record["input"]))
            if not self._earlier_files:
                write_whole(self.path / RECORD, _encoded(record | {"finished": False, "files": []}))
        except OSError:
            if not self.resumed:
                shutil.rmtree(self.draft, ignore_errors=True)
            raise

    def staging(self) -> Path:
        """An empty folder for files that are about to be published."""
        shutil.rmtree(folder := self.draft / "whole", ignore_errors=True)
        folder.mkdir()
        return folder

    def publish(self, files: dict[str, Path], outcome: Record, stale: tuple[str, ...] = ()) -> None:
        """Moves all the files into place, or none. Of the same run's earlier files, only the `stale` ones go."""
        for name in files:
            self._check_free(name)
        kept = self._earlier_files.difference(stale, files) if self._same else set()
        going = sorted(name for name in self._earlier_files - kept if (self.path / name).exists())
        record, aside = self.draft / RECORD, self.draft / "replaced"
        record.write_bytes(_encoded(self._record | {"finished": True, **outcome, "files": sorted(kept.union(files))}))
        for path in (record, *(path for name, path in files.items() if name in OUTPUT_FILES)):
            flush(path)
        shutil.rmtree(aside, ignore_errors=True)
        # All the earlier files go first, so that no program ever sees a mixture of two runs.
        moves = [(self.path / name, aside / name) for name in going]
        moves += [(path, self.path / name) for name, path in files.items()]
        move_together(self.path, [*moves, (record, self.path / RECORD)])
        for folder in sorted({parent for name in going for parent in Path(name).parents[:-1]}, reverse=True):
            with suppress(OSError):  # unless it is empty
                (self.path / folder).rmdir()
        shutil.rmtree(self.draft, ignore_errors=True)

    def note_paths(self, record: Record) -> None:
        """Records where the input, model and timestamps of results that it `holds` are now."""
        now = _encoded(self.earlier | {key: record[key] for key in ("input", "model", "settings")})
        if json.loads(now) != self.earlier:
            write_whole(self.path / RECORD, now)

    def clear_drafts(self) -> None:
        for draft in self.path.glob(f"{DRAFT_PREFIX}*"):
            shutil.rmtree(draft, ignore_errors=True)

    def abandon(self) -> None:
        """For work that turns out to give no results. Nothing of it is left."""
        if (self.path / JOURNAL).exists():  # the draft still holds earlier files
            return
        shutil.rmtree(self.draft, ignore_errors=True)
        if not self._earlier_files:
            with suppress(OSError):
                for name in (RECORD, LOCK):
                    (self.path / name).unlink()
                self.path.rmdir()

    def _difference(self, record: Record) -> str:
        earlier, advice = self.earlier["input"], "Use another -o, or --overwrite"
        if same_input(earlier, record["input"]):
            before, now = _method(self.earlier), _method(record)
            if before["by"] != now["by"]:
                return f"holds results from another model or version of eyeseg. {advice}"
            names = sorted(name for name in before.keys() | now.keys() if before.get(name) != now.get(name))
            return f"holds results from other settings ({', '.join(names)}). {advice}"
        if location(earlier["path"]) == location(record["input"]["path"]):
            return f"holds results from before its input changed. {advice}"
        return (
            f"holds results from another input, {earlier['path']}. To keep both, name both in one command, give "
            "--recursive and the folder that holds both, or use another -o. To replace those results, use --overwrite"
        )

    def _check_free(self, name: str) -> None:
        if name not in self._earlier_files and (self.path / name).exists():
            raise InputError(self.path / name, IN_THE_WAY)


def _encoded(record: Record) -> bytes:
    return json.dumps(record, indent=2).encode() + b"\n"


@contextmanager
def locked_folder(path: Path) -> Iterator[OutputFolder]:
    path.mkdir(parents=True, exist_ok=True)
    with locked(path / LOCK):
        roll_back(path)
        yield OutputFolder(path)

"""An output folder and its run.json. Results appear in it only once they are whole."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from types import TracebackType
from typing import Any, Self

from eyeseg.errors import InputError

FORMAT_VERSION = 1
RECORD = "run.json"
IDENTITY = ("input", "model", "settings")  # runs that agree in these give the same results
IN_THE_WAY = "is in the way, and eyeseg did not write it. Use another -o"
OUTPUTS = ("eyes.csv", "masks", "masks.mkv", "overlay", "overlay.mp4")


class OutputFolder:
    """Sinks write into `draft`. Earlier results stay as they are until `publish`."""

    def __init__(self, path: Path, record: dict[str, Any], overwrite: bool) -> None:
        self._path, self._record = path, {"format_version": FORMAT_VERSION, **record}
        earlier = self._earlier_record()
        self._earlier_files = {Path(file) for file in earlier.get("files", ())}
        self._same = all(earlier.get(key) == json.loads(json.dumps(record[key])) for key in IDENTITY)
        if self._earlier_files and not self._same and not overwrite:
            raise InputError(
                path, "holds results from another input, model or settings. Use another -o, or --overwrite"
            )
        # Found now, these save a wasted run. `publish` checks each of the other files.
        for name in ("eyes.csv", "masks.mkv", "overlay.mp4"):
            self._check_free(Path(name))

    def __enter__(self) -> Self:
        self._path.mkdir(parents=True, exist_ok=True)
        self._scratch = TemporaryDirectory(prefix=".unfinished-", dir=self._path)
        self.draft = Path(self._scratch.name)
        if not self._earlier_files:
            self._write_record(finished=False, files=[])
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self._scratch.cleanup()

    def publish(self, outcome: dict[str, Any]) -> None:
        files = {file.relative_to(self.draft) for file in self.draft.rglob("*") if file.is_file()}
        for file in files:
            self._check_free(file)
        # If the moves are interrupted, the record must own both runs' files and vouch for neither.
        self._write_record(finished=False, files=sorted(file.as_posix() for file in files | self._earlier_files))
        if self._same:
            files_kept = files | self._earlier_files
        else:
            files_kept = files
            self._remove(self._earlier_files - files)
        for file in files:
            (self._path / file).parent.mkdir(parents=True, exist_ok=True)
            (self.draft / file).replace(self._path / file)
        self._write_record(finished=True, **outcome, files=sorted(file.as_posix() for file in files_kept))

    def _check_free(self, file: Path) -> None:
        if file not in self._earlier_files and (self._path / file).exists():
            raise InputError(self._path / file, IN_THE_WAY)

    def _remove(self, files: set[Path]) -> None:
        for file in files:
            (self._path / file).unlink(missing_ok=True)
        for folder in sorted({parent for file in files for parent in file.parents[:-1]}, reverse=True):
            if (self._path / folder).is_dir() and not any((self._path / folder).iterdir()):
                (self._path / folder).rmdir()

    def _write_record(self, **state: Any) -> None:
        (self.draft / RECORD).write_text(json.dumps({**self._record, **state}, indent=2) + "\n", encoding="utf-8")
        (self.draft / RECORD).replace(self._path / RECORD)

    def _earlier_record(self) -> dict[str, Any]:
        path = self._path / RECORD
        if not path.exists():
            return {}
        try:
            record = json.loads(path.read_bytes())
            ours = "eyeseg_version" in record and all(
                Path(file).parts[0] in OUTPUTS and ".." not in Path(file).parts for file in record["files"]
            )
        except (ValueError, LookupError, TypeError):
            ours = False
        if not ours:
            raise InputError(path, IN_THE_WAY)
        return dict(record)

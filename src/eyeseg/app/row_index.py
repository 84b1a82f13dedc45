"""Finds one frame's rows in a table of eyes without reading the others."""

import csv
import re
from array import array
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from eyeseg.analysis.rows import ADVICE
from eyeseg.errors import InputError
from eyeseg.storage.eyes_table import SOURCE

START = re.compile(rb'((?:"[^"]*")+|[^,]*),[^,]*,')  # a row's source and frame. To parse the rest takes far longer.

Row = dict[str, str]


def version_of(path: Path) -> tuple[int, int, int]:
    stat = path.stat()
    return stat.st_ino, stat.st_size, stat.st_mtime_ns


def _rows(file: BinaryIO) -> Iterator[list[str]]:
    return csv.reader(map(bytes.decode, file))


class RowIndex:
    """A place is a frame's number in a recording. Among still pictures, it counts them and their pages from 0."""

    def __init__(self, path: Path) -> None:
        self.path, self.version = path, version_of(path)
        self.first_places: dict[str, int] = {}  # of each file, by its name
        self._offsets, self._first_rows = array("q"), array("q")
        with path.open("rb") as file:
            self._header, count = next(_rows(file)), 0
            offset, start, source = file.tell(), None, None
            for line in file:
                while b'"' in line and line.count(b'"') % 2 and (more := file.readline()):  # a name with a line break
                    line += more
                if not start or not line.startswith(start):
                    if not (match := START.match(line)):
                        raise InputError(path, f"has a row that is cut off or edited. {ADVICE}")
                    if match[1] != source:
                        self.first_places[Path(next(csv.reader([line.decode()]))[SOURCE]).name] = len(self._offsets)
                    start, source = match[0], match[1]
                    self._offsets.append(offset)
                    self._first_rows.append(count)
                offset, count = offset + len(line), count + 1
        self._first_rows.append(count)

    def __len__(self) -> int:
        return len(self._offsets)

    def rows(self, place: int) -> dict[int, Row]:
        """By their numbers in the table. A place past its end has none."""
        if not 0 <= place < len(self):
            return {}
        first, end = self._first_rows[place : place + 2]
        with self.path.open("rb") as file:
            file.seek(self._offsets[place])
            rows = enumerate(islice(_rows(file), end - first), first)
            return {number: dict(zip(self._header, row, strict=True)) for number, row in rows}

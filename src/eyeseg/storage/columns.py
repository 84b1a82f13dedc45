"""Reads and writes long tables by column, some hundred rows at a time. The csv module takes several times as long."""

import csv
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice, repeat
from pathlib import Path

import numpy as np

CHUNK_ROWS = 1000  # With many more, their cells no longer fit in the processor's cache.
SPECIAL = ',"\r\n'  # A cell with one of these is quoted.

Columns = list[list[str]]  # of some rows


class RaggedRow(ValueError):
    """A row has more or fewer cells than the header."""


def table_columns(path: Path) -> Iterator[Columns]:
    """The rows that follow the header."""
    with path.open(newline="", encoding="utf-8") as file:
        width = len(next(csv.reader(file), ()))
        while lines := list(islice(file, CHUNK_ROWS)):
            text = "".join(lines)
            if '"' in text or "\r" in text:
                rows = list(islice(csv.reader(chain(lines, file)), len(lines)))  # A cell may go on past these lines.
                commas, cells = {len(row) - 1 for row in rows}, list(chain.from_iterable(rows))
            else:
                commas = set(map(str.count, lines, repeat(",")))
                cells = text.removesuffix("\n").replace("\n", ",").split(",")
            if commas != {width - 1}:
                raise RaggedRow(path)
            yield [cells[place::width] for place in range(width)]


@contextmanager
def column_writer(path: Path, header: Iterable[str]) -> Iterator[Callable[[Sequence[Sequence[str]]], None]]:
    """Gives a function that adds rows, from their columns."""
    with path.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file:

        def write(columns: Sequence[Sequence[str]]) -> None:
            if len(columns[0]):
                file.write("\n".join(map(",".join, zip(*map(_quoted, columns), strict=True))) + "\n")

        write([[name] for name in header])
        yield write


def _quoted(cells: Sequence[str]) -> Sequence[str]:
    if not _is_special("".join(cells)):
        return cells
    return ['"' + cell.replace('"', '""') + '"' if _is_special(cell) else cell for cell in cells]


def _is_special(text: str) -> bool:
    return any(map(text.__contains__, SPECIAL))


def as_numbers(cells: Sequence[str]) -> np.ndarray:
    """NaN for an empty cell."""
    if not any(cells):
        return np.full(len(cells), math.nan)
    return np.fromiter(map(float, cells if all(cells) else [cell or "nan" for cell in cells]), float, len(cells))


def as_cells(numbers: np.ndarray, pattern: str) -> list[str]:
    """By a pattern such as %.3f, and empty for NaN."""
    if np.isnan(numbers).all():
        return [""] * len(numbers)
    return (",".join([pattern] * len(numbers)) % tuple(numbers.tolist())).replace("nan", "").split(",")

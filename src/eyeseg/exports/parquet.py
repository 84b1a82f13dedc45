"""Parquet: the run's tables, with the types of their columns."""

from itertools import chain
from pathlib import Path

import pyarrow
from pyarrow import parquet

from eyeseg.analysis.run import PART_ROWS, Run, table_parts
from eyeseg.exports.metadata import software

WRITER_KEY = b"written_by"


def write_parquet(run: Run, folder: Path, only_eyes: str | None) -> None:
    """All tables, or only the eyes into a file of that name."""
    names = [name.removesuffix(".csv") for name in run.record["files"] if name.endswith(".csv")]
    files = {name: f"{name}.parquet" for name in names + ["events"] * bool(len(run.events)) if hasattr(Run, name)}
    eyes = "eyes_corrected" if "eyes_corrected" in files else "eyes"
    for name, file in ({eyes: only_eyes} if only_eyes else files).items():
        parts = [run.events] if name == "events" else table_parts(run, f"{name}.csv", PART_ROWS)
        tables = (pyarrow.Table.from_pandas(part, preserve_index=False) for part in parts)
        first = next(tables)
        schema = first.schema.with_metadata(first.schema.metadata | {WRITER_KEY: software(run)})
        with parquet.ParquetWriter(folder / file, schema) as writer:
            for table in chain([first], tables):
                writer.write_table(table)


def is_ours(path: Path) -> bool:
    try:
        return bool((parquet.read_schema(path).metadata or {}).get(WRITER_KEY, b"").startswith(b"eyeseg"))
    except pyarrow.ArrowInvalid:
        return False

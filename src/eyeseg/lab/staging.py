"""Output folders that appear whole, and never replace a user's files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from eyeseg.errors import InputError


@contextmanager
def staged(out: Path) -> Iterator[Path]:
    """A folder to fill. What it holds moves to `out` at the end."""
    if out.exists() and any(out.glob("[!.]*")):
        raise InputError(out, "is not empty. Name a new folder")
    out.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".", dir=out) as draft:
        yield Path(draft)
        for path in sorted(Path(draft).iterdir()):
            path.rename(out / path.name)

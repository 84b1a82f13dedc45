"""The errors for a user's file or options that cannot be used."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from os import PathLike
from typing import Any

DAMAGED = "is damaged or cut off; the frames that could be decoded were read"
BACKWARD = "has timestamps that run backward, so its times are wrong. Give its rate as --fps"


class InputError(ValueError):
    """Its message names the file and the cause."""

    def __init__(self, source: str | PathLike[str], cause: str) -> None:
        super().__init__(source, cause)
        self.source, self.cause = source, cause

    def __str__(self) -> str:
        return f"{self.source}: {self.cause}"


class FrameError(ValueError):
    """A frame that cannot be measured as asked. Its message is the cause, for whoever knows the file."""


class UsageError(ValueError):
    """Options that do not go together, or with the data."""


class MissingExtra(UsageError, ImportError):
    """A feature whose packages are not installed."""


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """Around the imports of an extra's packages."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtra(f"needs {error.name}. In eyeseg's source folder, run: pip install '.[{extra}]'") from error


def imported(module: str, extra: str) -> Any:
    with needing(extra):
        return import_module(module)

"""The errors for a user's file or options that cannot be used."""

from os import PathLike


class InputError(ValueError):
    """Its message names the file and the cause."""

    def __init__(self, source: str | PathLike[str], cause: str) -> None:
        super().__init__(source, cause)
        self.source, self.cause = source, cause

    def __str__(self) -> str:
        return f"{self.source}: {self.cause}"


class UsageError(ValueError):
    """Options that do not go together, or with the data."""

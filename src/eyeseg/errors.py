"""The error for a user's file that cannot be used."""

from os import PathLike


class InputError(ValueError):
    """Its message names the file and the cause."""

    def __init__(self, source: str | PathLike[str], cause: str) -> None:
        super().__init__(source, cause)
        self.source, self.cause = source, cause

    def __str__(self) -> str:
        return f"{self.source}: {self.cause}"

"""Messages and progress bars."""

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

# File names are users' text, so nothing in them is read as markup.
_stdout, _stderr = (
    Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True) for stderr in (False, True)
)


def say(message: object) -> None:
    _stdout.print(printable(message))


def complain(message: object) -> None:
    _stderr.print(printable(f"error: {message}"), style="red")


def printable(message: object) -> str:
    """On one line, and without control characters that a terminal would obey."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in str(message))


def progress_bar() -> Progress:
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    return Progress(*columns, console=_stderr, transient=True, disable=not _stderr.is_terminal)

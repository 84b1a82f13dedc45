"""The templates and what they are filled with. Jinja escapes all text, so a user's file name stays text."""

import os
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from eyeseg.report.terms import TERMS

SIGNATURE = '<!doctype html><meta name="generator" content="eyeseg">'
STATIC = Path(__file__).parent / "static"


class Table(NamedTuple):
    """A heading that is among the TERMS is explained where the pointer rests on it, and at the end of the page."""

    headings: Sequence[str]
    rows: Iterable[Iterable[object]]  # None is a cell without a value


class Section(NamedTuple):
    """A part of the report: a title, then whichever of the others it has, in this order."""

    title: str
    curves: Sequence[dict[str, object]] = ()  # from `charts.curves`
    table: Table | None = None
    note: str = ""


def uplot_folder() -> Path:
    """uPlot's script and style sheet. A wheel holds them, and a source folder takes them from where a wheel does."""
    if (STATIC / "uplot").is_dir():
        return STATIC / "uplot"
    from importlib.metadata import distribution  # slow to import

    return Path(str(distribution("uplot-python").locate_file("uplot/static")))


@cache
def _asset(name: str) -> Markup:
    return Markup(((uplot_folder() if name.startswith("uPlot") else STATIC) / name).read_text(encoding="utf-8"))


def number(value: float | None, pattern: str) -> str | None:
    return None if value is None else format(value, pattern)


def link_to(path: str) -> str:
    """A relative path as an address. No name can then be taken for a scheme such as javascript:."""
    return f"./{quote(os.fsencode(path))}"


TEMPLATES = Environment(
    loader=PackageLoader("eyeseg.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.globals |= {"asset": _asset, "link_to": link_to, "signature": Markup(SIGNATURE), "terms": TERMS}
TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
TEMPLATES.filters["term"] = lambda heading: heading.partition(",")[0]

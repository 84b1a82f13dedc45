"""The parts that all pages share. Text is escaped here, and nowhere else."""

import json
from collections.abc import Iterable
from html import escape
from pathlib import Path

ASSETS = Path(__file__).parent
SIGNATURE = '<!doctype html><meta name="generator" content="eyeseg">'
OFFLINE = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'"


class Markup(str):
    """Text that is HTML already."""


def tag(name: str, *content: object, **attributes: str) -> Markup:
    opening = name + "".join(f' {key.rstrip("_")}="{escape(value)}"' for key, value in attributes.items())
    inside = "".join(part if isinstance(part, Markup) else escape(str(part)) for part in content)
    return Markup(f"<{opening}>" if name == "img" else f"<{opening}>{inside}</{name}>")


def head(title: str, policy: str = OFFLINE) -> str:
    return (
        f'{SIGNATURE}<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">{tag("title", title)}'
        f"<style>{(ASSETS / 'page.css').read_text(encoding='utf-8')}</style>{tag('h1', title)}"
    )


def table(columns: Iterable[str], rows: Iterable[Iterable[object]]) -> Markup:
    body = (tag("tr", *(tag("td", "–" if cell is None else cell) for cell in row)) for row in rows)  # noqa: RUF001
    return tag("div", tag("table", tag("tr", *(tag("th", name) for name in columns)), *body), class_="scroll")


def number(value: float | None, pattern: str) -> str | None:
    return None if value is None else format(value, pattern)


def inert_json(value: object) -> str:
    """No text in it can end the script element that holds it."""
    return json.dumps(value, separators=(",", ":")).replace("<", "\\u003c")

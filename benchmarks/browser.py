"""Times the app and the report in Chromium, until what the user waits for is on the screen."""

import os
import random
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
from command import COMMAND
from playwright.sync_api import Page, sync_playwright

CLICKS = 9
PAINTED = "new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)))"
# It resolves at the paint that follows the next change of the shown frame.
WATCH = """() => {
  const look = document.querySelector("#look");
  addEventListener("pointerdown", (event) => (window.pressed = event.timeStamp), { once: true, capture: true });
  window.shown = new Promise((resolve) => new MutationObserver((_, observer) => {
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - window.pressed)));
  }).observe(look, { attributeFilter: ["data-place"] }));
}"""


class Took(NamedTuple):
    wall_s: float
    processor_s: float  # of eyeseg and the page together, which depends far less on what else is running

    def __str__(self) -> str:
        return f"{self.processor_s:.1f} s ({self.wall_s:.1f} s on the clock)"


@contextmanager
def new_page() -> Iterator[Page]:
    """In a browser that has finished starting."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(120_000)
        page.wait_for_timeout(5000)
        yield page


def _wait_for(page: Page, url: str, selector: str) -> None:
    page.goto(url)
    page.wait_for_function("(selector) => document.querySelector(selector)", arg=selector)
    page.evaluate(PAINTED)


def _page_s(page: Page) -> float:
    """The processor time that Chromium has spent on pages."""
    processes = page.context.browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    return sum(process["cpuTime"] for process in processes if process["type"] == "renderer")


def _process_s(pid: int) -> float:
    return sum(map(int, Path(f"/proc/{pid}/stat").read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")


def report_took(path: Path, selector: str) -> Took:
    with new_page() as page:
        before_s, start = _page_s(page), time.perf_counter()
        _wait_for(page, path.as_uri(), selector)
        return Took(time.perf_counter() - start, _page_s(page) - before_s)


@contextmanager
def opened_app(folder: Path, selector: str) -> Iterator[tuple[Page, Took]]:
    """With the time from the start of the command."""
    with new_page() as page:
        before_s, start = _page_s(page), time.perf_counter()
        with subprocess.Popen([COMMAND, "app", folder, "--no-browser"], stdout=subprocess.PIPE, text=True) as app:
            try:
                _wait_for(page, app.stdout.readline().strip(), selector)
                yield page, Took(time.perf_counter() - start, _page_s(page) - before_s + _process_s(app.pid))
            finally:
                app.terminate()


def click_s(page: Page) -> float:
    """The median time from a click on a trace until its frame shows."""
    box, times_ms = page.locator(".u-over").first.bounding_box(), []
    for share in random.Random(0).sample(range(1, 100), CLICKS):
        page.evaluate(WATCH)
        page.mouse.click(box["x"] + box["width"] * share / 100, box["y"] + 20)
        times_ms.append(page.evaluate("window.shown"))
        assert page.is_hidden("#look .problem")
    return float(np.median(times_ms)) / 1000

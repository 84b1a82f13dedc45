"""Gets a function's machine code from Numba's cache, and decides who compiles what is not there."""

import hashlib
import inspect
import logging
import os
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from subprocess import Popen
from threading import Lock
from time import monotonic
from typing import Any

import numba
from numba.core import event
from numba.extending import register_jitable

from eyeseg.core import compiler, jit

WAIT = "EYESEG_WAIT_FOR_COMPILER"
GATHER_S = 0.9  # By then the first frames have shown what is needed, and a script for one picture has ended.
MANY = 6  # Fewer functions are compiled before anyone would wonder.
IN_BACKGROUND = (
    "eyeseg is compiling its code for this computer in the background, which is needed once and takes about half a "
    f"minute. Until then it measures more slowly. To wait for it instead, set {WAIT}=1."
)
IN_FOREGROUND = "eyeseg is compiling its code for this computer, which takes about half a minute."

_dispatchers: dict[Callable[..., Any], Any] = {}
_lock = Lock()


def dispatcher_of(function: Callable[..., Any]) -> Any:
    with _lock:
        while jit.inner_functions:
            register_jitable(no_cfunc_wrapper=True)(jit.inner_functions.pop())
        if function not in _dispatchers:
            # The cache notices a change in a function's own file, but not in those of the functions that it calls.
            function.__qualname__ = f"{function.__name__}_{_source_digest(Path(inspect.getfile(function)).parent)}"
            _dispatchers[function] = _cached(function) or numba.njit(nogil=True)(function)
        return _dispatchers[function]


def _cached(function: Callable[..., Any]) -> Any:
    try:
        return numba.njit(cache=True, nogil=True)(function)
    except RuntimeError:  # it found no folder that it may write to, as in some containers
        return None


@cache
def _source_digest(folder: Path) -> str:
    sources = (path.read_bytes() for path in sorted(folder.glob("*.py")))
    return hashlib.sha256(b"".join(source for source in sources if b"eyeseg.core.jit" in source)).hexdigest()[:12]


class _Backlog:
    """What one process has missed in the cache. Numba's own lock keeps its threads apart."""

    def __init__(self) -> None:
        self._since = monotonic()
        self._missed: dict[compiler.Request, Any] = {}  # each with its dispatcher
        self._sent: set[compiler.Request] = set()
        self._failed: set[compiler.Request] = set()
        self._process: Popen[bytes] | None = None

    def defers(self, dispatcher: Any, types: tuple[Any, ...]) -> bool:
        """False if another process has tried to compile it, and it is still not in the cache."""
        request = compiler.Request(dispatcher.py_func.__module__, dispatcher.py_func.__name__, types)
        if request in self._failed:
            return False
        self._missed[request] = dispatcher
        if self._process and self._process.poll() is not None:
            self._process, self._failed = None, set(self._sent)
        elif not self._process and monotonic() > self._since + GATHER_S:
            wanted = (one for one, own in self._missed.items() if one.types not in own.overloads)
            self._send(sorted(wanted, key=lambda one: -jit.plain_s[self._missed[one].py_func]))
        return True

    def _send(self, requests: list[compiler.Request]) -> None:
        try:
            self._process = compiler.start(requests, _lock_file())
        except (OSError, RuntimeError):  # The second is for a file system without locks.
            self._failed |= set(requests)
        if self._process:
            self._sent |= set(requests)
            self._missed.clear()
            if len(requests) >= MANY:
                _say(IN_BACKGROUND)


@cache
def _backlog(process_id: int) -> _Backlog:
    """A forked copy starts anew."""
    return _Backlog()


@cache
def _lock_file() -> Path:
    """In the cache, so that all the processes that share that also share one compiler."""
    anchor = _cached(compiler.start)
    if not anchor or getattr(sys, "frozen", False):  # A bundled program has no Python to start.
        raise OSError("no other process can fill the cache")
    return Path(anchor.stats.cache_path, "compiler.lock")


@cache  # so that it is said once
def _say(message: str) -> None:
    logging.getLogger("eyeseg").warning(message)


class _OnMiss(event.Listener):
    """Numba tells it of each function that is not in the cache, just before it would compile that."""

    def on_start(self, started: event.Event) -> None:
        dispatcher = started.data["dispatcher"]
        if dispatcher.py_func not in _dispatchers or os.environ.get(WAIT):
            return
        if jit.mode.get() != "wait" and _backlog(os.getpid()).defers(dispatcher, tuple(started.data["args"])):
            raise jit.NotCompiledYet
        _say(IN_FOREGROUND)

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _OnMiss())

"""Has Numba compile the loops over pixels and points.

As NumPy calls, an eye's many small steps cost more than its network. But Numba takes half a second to load, and far
longer to compile. So the same functions run as plain Python in a job that is shorter than the first wait, and in any
job until another process has put their machine code into Numba's cache.
"""

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, wraps
from time import monotonic
from typing import Any, Literal, ParamSpec, TypeVar

from eyeseg.errors import EyesegWarning, cause_of

P = ParamSpec("P")
R = TypeVar("R")
Mode = Literal["plain", "when ready", "wait"]

RETRY_S = 1.0  # before the cache is asked again for the same function

mode = ContextVar[Mode]("mode", default="when ready")
inner_functions: list[Callable[..., Any]] = []  # that Numba has not been told of yet
plain_s = defaultdict[Callable[..., Any], float](float)  # spent in each, so that the slowest is compiled first


class NotCompiledYet(Exception):
    """Raised in place of compiling, before the function has run."""


def inner(function: Callable[P, R]) -> Callable[P, R]:
    """Marks a function that compiled ones may call. For any other caller it stays plain Python."""
    inner_functions.append(function)
    return function


def compiled(function: Callable[P, R]) -> Callable[P, R]:
    """Each new mix of argument types is compiled anew, so callers keep to one: no None, and no int for a float."""
    return _either(function, function)


def compiled_loop(at_once: Callable[P, R]) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """For a loop over more pixels than plain Python could manage. `at_once` gives the same numbers with NumPy."""
    return lambda loop: _either(loop, at_once)


@contextmanager
def uncompiled(short_job: bool = True) -> Iterator[None]:
    with _in_mode("plain" if short_job else "when ready"):
        yield


@contextmanager
def waiting_for_compiler() -> Iterator[None]:
    with _in_mode("wait"):
        yield


@contextmanager
def _in_mode(wanted: Mode) -> Iterator[None]:
    token = mode.set(wanted)
    try:
        yield
    finally:
        mode.reset(token)


def _either(function: Callable[P, R], plain: Callable[P, R]) -> Callable[P, R]:
    retry_at = 0.0

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        nonlocal retry_at
        wanted = mode.get()
        if wanted == "wait" or (wanted == "when ready" and monotonic() >= retry_at):
            try:
                return _machine_code(function)(*args, **kwargs)
            except NotCompiledYet:
                retry_at = monotonic() + RETRY_S
            except OSError as error:  # Compiled code opens no file, so Numba could not store it. It is in memory.
                _warn_of_cache(cause_of(error))
                return _machine_code(function)(*args, **kwargs)
        start, result = monotonic(), plain(*args, **kwargs)
        plain_s[function] += monotonic() - start
        return result

    return call


@cache
def _machine_code(function: Callable[P, R]) -> Callable[P, R]:
    from eyeseg.core.machine_code import dispatcher_of  # imports Numba

    return dispatcher_of(function)


@cache  # so that it is said once
def _warn_of_cache(cause: str) -> None:
    message = f"Numba could not write its cache of compiled code ({cause}), so each run starts slowly"
    warnings.warn(f"{message}. Make room, or set NUMBA_CACHE_DIR to another folder", EyesegWarning, stacklevel=1)

"""Has Numba compile the loops over pixels and points.

As NumPy calls, an eye's many small steps cost more than its network. Numba takes half a second to load, so it is
imported on first use, and a job that is shorter than that runs the same functions as plain Python.
"""

import hashlib
import inspect
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, wraps
from pathlib import Path
from threading import Lock
from typing import Any, ParamSpec, TypeVar

from eyeseg.errors import EyesegWarning, cause_of

P = ParamSpec("P")
R = TypeVar("R")

_wanted = ContextVar("wanted", default=True)
_inner: list[Callable[..., Any]] = []
_lock = Lock()


def inner(function: Callable[P, R]) -> Callable[P, R]:
    """Marks a function that compiled ones may call. For any other caller it stays plain Python."""
    _inner.append(function)
    return function


def compiled(function: Callable[P, R]) -> Callable[P, R]:
    """Each new mix of argument types is compiled anew, so callers keep to one: no None, and no int for a float."""
    return _either(function, function)


def compiled_loop(at_once: Callable[P, R]) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """For a loop over more pixels than plain Python could manage. `at_once` gives the same numbers with NumPy."""
    return lambda loop: _either(loop, at_once)


def _either(function: Callable[P, R], plain: Callable[P, R]) -> Callable[P, R]:
    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        if not _wanted.get():
            return plain(*args, **kwargs)
        try:
            return _machine_code(function)(*args, **kwargs)
        except OSError as error:  # Compiled code opens no file, so Numba could not store it. It is in memory, though.
            _warn_of_cache(cause_of(error))
            return _machine_code(function)(*args, **kwargs)

    return call


@cache  # so that it is said once
def _warn_of_cache(cause: str) -> None:
    message = f"Numba could not write its cache of compiled code ({cause}), so each run starts slowly"
    warnings.warn(f"{message}. Make room, or set NUMBA_CACHE_DIR to another folder", EyesegWarning, stacklevel=1)


@contextmanager
def uncompiled(short_job: bool = True) -> Iterator[None]:
    token = _wanted.set(not short_job)
    try:
        yield
    finally:
        _wanted.reset(token)


@cache
def _machine_code(function: Callable[P, R]) -> Callable[P, R]:
    import numba
    from numba.extending import register_jitable

    with _lock:
        while _inner:
            register_jitable(no_cfunc_wrapper=True)(_inner.pop())
        # Numba's cache on disk notices a change in a function's own file, but not in those of the functions it calls.
        function.__qualname__ = f"{function.__name__}_{_source_digest(Path(inspect.getfile(function)).parent)}"
    try:
        return numba.njit(cache=True, nogil=True)(function)
    except RuntimeError:  # it found no folder that it may write to, as in some containers
        return numba.njit(nogil=True)(function)


@cache
def _source_digest(folder: Path) -> str:
    sources = (path.read_bytes() for path in sorted(folder.glob("*.py")))
    return hashlib.sha256(b"".join(source for source in sources if b"eyeseg.core.jit" in source)).hexdigest()[:12]

"""The process that fills Numba's cache. It goes on after the one that started it, so that short runs fill it too."""

import os
import pickle
import sys
from importlib import import_module
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from typing import Any, NamedTuple

from fasteners import InterProcessLock


class Request(NamedTuple):
    module: str
    name: str
    types: tuple[Any, ...]  # Numba's, of the arguments


def start(requests: list[Request], lock_file: Path) -> Popen[bytes] | None:
    """None while another such process is at work on this cache."""
    lock = InterProcessLock(lock_file)
    if not lock.acquire(blocking=False):
        return None
    lock.release()
    command = sys.executable, "-P", "-m", __name__, str(lock_file)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "OPENBLAS_NUM_THREADS": "1"}
    process = Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=environment)
    assert process.stdin
    assert process.stdout
    with process.stdin, process.stdout:
        process.stdin.write(pickle.dumps(requests))
        process.stdin.close()
        answer = process.stdout.readline().strip()
    if answer == b"busy":
        process.wait()
        return None
    return process


def _serve(lock_file: str) -> None:
    pickled, lock = sys.stdin.buffer.read(), InterProcessLock(lock_file)
    is_first = lock.acquire(blocking=False)
    print("started" if is_first else "busy", flush=True)
    if is_first:
        from eyeseg.core.jit import waiting_for_compiler
        from eyeseg.core.machine_code import dispatcher_of

        with waiting_for_compiler():
            for module, name, types in pickle.loads(pickled):
                dispatcher_of(getattr(import_module(module), name).__wrapped__).compile(types)


if __name__ == "__main__":
    _serve(sys.argv[1])

"""Where chunks are measured: in threads of this process, in other processes, or on a Dask cluster."""

import copy
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, Literal, NamedTuple

from eyeseg import __version__
from eyeseg.errors import InputError, UsageError, imported
from eyeseg.jobs.plan import Settings, is_long
from eyeseg.jobs.worker import Job, Outcome, stored_outcome, work
from eyeseg.sources.inputs import Input

MAX_THREADS = 2  # More gain little, as a fifth of a frame's time holds Python's lock.
MAX_OWN_WORKERS = 8
CLUSTER_INPUTS, CLUSTER_CHUNKS = 64, 256
CONNECT_S = 20
CRASHED = "ended the process that read it, perhaps for lack of memory"

Workers = int | Literal["auto"] | None
Progress = Callable[[int], None]  # is told of frames as they are done
Pending = Callable[[], Outcome]  # waits for it


class Pool(NamedTuple):
    submit: Callable[[Job, Progress], Pending]
    inputs: int  # how many to have open at once
    chunks: int  # how many of each input's to have under way


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def pool_for(
    sources: list[Input], settings: Settings, workers: Workers, scheduler: str | None
) -> AbstractContextManager[Pool]:
    if scheduler:
        return cluster(scheduler)
    if workers == "auto":
        repays = settings.device == "cpu" and is_long(sources)
        workers = min(usable_cores(), MAX_OWN_WORKERS) if repays else None
    if workers and workers > 1:
        return processes(workers, may_fork=settings.device == "cpu" and settings.threads == 1)
    return threads(workers)


@contextmanager
def threads(count: int | None = None) -> Iterator[Pool]:
    count, stopping = count or min(usable_cores(), MAX_THREADS), threading.Event()
    executor = ThreadPoolExecutor(count)

    def submit(job: Job, progress: Progress) -> Pending:
        def on_frame() -> None:
            if stopping.is_set():
                raise CancelledError
            progress(1)

        return executor.submit(work, job, on_frame).result

    try:
        yield Pool(submit, count, 2 * count - 1)
    finally:
        stopping.set()
        executor.shutdown(cancel_futures=True)


@contextmanager
def processes(count: int, may_fork: bool) -> Iterator[Pool]:
    """`may_fork` says that no network has threads or a GPU, which a copy of this process could not use."""
    import multiprocessing  # slow to import
    from concurrent.futures import ProcessPoolExecutor

    children = []  # ours alone, as the calling program may have others

    def started(size: int, method: str = "spawn") -> Executor:
        plain: Any = multiprocessing.get_context(method)

        def child(**arguments: Any) -> Any:
            children.append(process := plain.Process(**arguments))
            return process

        context = copy.copy(plain)
        context.Process = child
        return ProcessPoolExecutor(size, context, _live_and_die_with_parent)

    # Copies need not import anything. They are safe only on Linux, and only before any thread starts.
    forks = may_fork and sys.platform == "linux" and threading.active_count() == 1
    executor = started(count, "fork" if forks else "spawn")
    executor.submit(int)
    lock, stopping = threading.Lock(), threading.Event()

    def submit(job: Job, progress: Progress) -> Pending:
        nonlocal executor
        with lock:
            if stopping.is_set():
                raise CancelledError
            try:
                future = executor.submit(_in_process, job)
            except BrokenExecutor:
                executor = started(count)
                future = executor.submit(_in_process, job)

        def collected(future: Future[None]) -> Outcome:
            future.result()
            if not (outcome := stored_outcome(job.folder)):
                raise InputError(job.folder, "was changed or removed while the run needed it")
            return _reported(outcome, progress)

        def wait() -> Outcome:
            try:
                return collected(future)
            except BrokenExecutor:  # One crash fails every chunk that was under way. Alone, the culprit shows.
                if stopping.is_set():
                    raise CancelledError from None
            try:
                with started(1) as alone:
                    return collected(alone.submit(_in_process, job))
            except BrokenExecutor as error:
                raise InputError(job.chunk.source.path, CRASHED) from error

        return wait

    try:
        yield Pool(submit, count + 1, 2 * count)
    finally:
        with lock:
            stopping.set()
        for process in children:
            if process.is_alive():
                process.terminate()
        executor.shutdown(cancel_futures=True)


def _in_process(job: Job) -> None:
    """The outcome is left on disk. If a worker is ended while it sends a long reply, the pool waits for ever."""
    work(job)


def _live_and_die_with_parent() -> None:
    from multiprocessing import parent_process

    def watch() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def cluster(address: str) -> Iterator[Pool]:
    distributed = imported("distributed", "dask")
    try:
        client = distributed.Client(address, timeout=CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"no Dask scheduler answers at {address}: {error}") from error

    def submit(job: Job, progress: Progress) -> Pending:
        waited_for = job.before is not None
        future = client.submit(_on_worker, job._replace(base=Path.cwd()), __version__, pure=False, priority=waited_for)

        def wait() -> Outcome:
            try:
                return _reported(future.result(), progress)
            except distributed.KilledWorker as error:
                raise InputError(job.chunk.source.path, CRASHED) from error
            except CancelledError as error:
                raise InputError(job.chunk.source.path, f"was left unfinished by the scheduler at {address}") from error

        return wait

    with client:
        yield Pool(submit, CLUSTER_INPUTS, CLUSTER_CHUNKS)


def _on_worker(job: Job, version: str) -> Outcome:
    source = job.chunk.source.path
    if version != __version__:
        raise InputError(source, f"went to a worker with eyeseg {__version__}, but this is {version}")
    if not job.folder.parent.is_dir() or not (job.base / source).exists():
        raise InputError(source, "or its output folder is not at the same path on the workers. Use shared storage")
    return work(job)


def _reported(outcome: Outcome, progress: Progress) -> Outcome:
    progress(outcome.places)
    return outcome

"""Threads. The outermost ``parallel_map`` takes them, and inner ones get only those that it has no job for."""

import os
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar, copy_context
from numbers import Integral

from glassmine.base.errors import GlassmineError

SHARED_FROM = 50_000  # rows or cases that repay starting threads
_TRIED = 2  # threads in the trial of `paced_map`


def _cores() -> int:
    return os.process_cpu_count() or 1


_limit: ContextVar[Callable[[], int]] = ContextVar("threads", default=_cores)
_abandoned: ContextVar[tuple[threading.Event, ...]] = ContextVar("abandoned", default=())
_deadline: ContextVar[float | None] = ContextVar("deadline", default=None)


def thread_count() -> int:
    """How many threads the caller may use. Inside a job of a map it may rise, as the other jobs end."""
    return _limit.get()()


def threads(n_jobs: int | None) -> AbstractContextManager[object]:
    """Apply ``n_jobs`` to a block. As in scikit-learn, -1 is every core and -2 all but one."""
    if n_jobs is None:
        return nullcontext()
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise GlassmineError(f"n_jobs must be a number of threads, or -1 for every core, not {n_jobs!r}.")
    count = int(n_jobs if n_jobs > 0 else max(1, _cores() + 1 + n_jobs))
    return _limit.set(lambda: count)


def checkpoint() -> None:
    """Called between the steps of long work, so that a thread ends soon after Ctrl-C or another's error."""
    for abandoned in _abandoned.get():
        if abandoned.is_set():
            raise CancelledError
    due = _deadline.get()
    if due is not None and time.monotonic() > due:
        raise TimeoutError


def deadline(due: float | None) -> AbstractContextManager[object]:
    """Make the block's checkpoints raise TimeoutError once ``time.monotonic()`` has passed ``due``."""
    return _deadline.set(due)


def parallel_map[T, R](function: Callable[[T], R], items: Iterable[T], at_once: int | None = None) -> list[R]:
    """``[function(item) for item in items]``, in a pool that lives for this call.

    The jobs that are running share the threads equally. ``at_once`` is the most that memory allows.
    """
    work, whole = list(items), thread_count()
    workers, ended = min(whole, len(work), at_once or len(work)), list[None]()

    def step(item: T) -> R:
        checkpoint()
        result = function(item)
        ended.append(None)
        return result

    if workers <= 1:
        return [step(item) for item in work]
    abandoned = threading.Event()
    with (
        _limit.set(lambda: whole // min(workers, max(len(work) - len(ended), 1))),
        _abandoned.set((*_abandoned.get(), abandoned)),
        ThreadPoolExecutor(workers) as pool,
    ):
        try:
            futures = [pool.submit(copy_context().run, step, item) for item in work]
            return [future.result() for future in futures]
        finally:
            abandoned.set()


def paced_map[T, R](function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """``parallel_map`` for many short jobs that are alike, which takes threads only if a trial shows a gain.

    Jobs that are mostly Python are slower side by side than in turn, as they fight for the interpreter.
    """
    work, width = list(items), min(thread_count(), _TRIED)
    if width == 1 or len(work) < 3 * width + 2:
        return parallel_map(function, work)
    results, seconds = list[R](), []
    for size in (1, 1, width):  # the first may have to import or compile
        start = time.perf_counter()
        with threads(size):
            results += parallel_map(function, work[len(results) :][:size])
        seconds.append((time.perf_counter() - start) / size)
    with threads(None if seconds[2] < min(seconds[:2]) else 1):
        return results + parallel_map(function, work[len(results) :])

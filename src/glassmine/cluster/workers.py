"""Parts and jobs as Dask tasks. Nothing is scattered, so Dask can work out again whatever a worker loses."""

import operator
import sys
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import cache, partial, reduce
from importlib import metadata
from typing import Any, NoReturn
from weakref import WeakSet

import numpy as np
import polars as pl
from distributed import Client, Future, KilledWorker, get_worker

from glassmine.base.blas import serial_blas
from glassmine.base.errors import GlassmineError
from glassmine.base.notices import silenced
from glassmine.base.threads import checkpoint, threads
from glassmine.base.words import cause
from glassmine.data.parts import Parts

FAN_IN = 4  # answers that one task joins
PROGRAM = 300e6  # bytes of a worker that has loaded its libraries and kernels
SPILL = 0.6


class Workers:
    """A client's workers, as a ``Pool`` and as a home for ``Parts``."""

    def __init__(self, client: Client) -> None:
        self.client = client
        described = client.scheduler_info(n_workers=-1)["workers"].values()
        self.threads: int = sum(worker["nthreads"] for worker in described)
        limits = [(worker["memory_limit"] or np.inf, worker["nthreads"]) for worker in described]
        self.memory: float = min(max(limit - PROGRAM, 0) / threads for limit, threads in limits)  # a thread's
        self._room: float = min(limits)[0] - PROGRAM
        # Dask spills results beyond SPILL of the limit, and does not count the program itself.
        self._bulk: float = 1 / max(1 - PROGRAM / (SPILL * min(limits)[0]), 0.1)
        self._made: WeakSet[Future[Any]] = WeakSet()
        self._shared: tuple[object, Future[Any]] | None = None
        self._sharing = threading.Lock()

    def parts[T](self, values: Sequence[T]) -> Remote[T]:
        """A part for each value. A future stands for its result."""
        return Remote(self, _same, [[value if isinstance(value, Future) else Box(value) for value in values]])

    def start[S, T, U](
        self, job: Callable[[S, T], U], shared: S, items: Iterable[T]
    ) -> list[Callable[[], U]]:
        with self._sharing:
            if self._shared is None or self._shared[0] is not shared:
                self._shared = shared, self.submit(_same, [[self._fitting(shared)]])[0]
            held = self._shared[1]
        boxes = list(map(self._fitting, items))
        futures = self.submit(job, [[held] * len(boxes), boxes])
        return [partial(_awaited, future) for future in futures]

    def _fitting(self, value: object) -> Box:
        if (size := _size(value, set())) > self._room:
            raise GlassmineError(
                f"The table takes {size / 1e6:,.0f} MB, and a worker has room for {max(self._room, 0) / 1e6:,.0f}. "
                "Give it as a folder of Parquet or CSV files, or set `sample` to fewer rows."
            )
        return Box(value)

    def submit(
        self, function: Callable[..., Any], sources: Sequence[Sequence[Any]], kept: bool = False
    ) -> list[Future[Any]]:
        """A task for each position of the sources, which are boxes or futures."""
        checkpoint()
        with warnings.catch_warnings(), _explained():
            warnings.filterwarnings("ignore", "Sending large graph")  # the price of lineage
            futures = self.client.map(
                _Task(function, self._bulk if kept else 1.0), *sources, key="glassmine", pure=False
            )
        self._made.update(futures)
        return futures

    def close(self) -> None:
        """Free the workers' memory, even of tables that a result still describes."""
        for future in list(self._made):
            future.release()

    def gather(self, futures: list[Future[Any]]) -> list[Any]:
        with _explained():
            return [box.value for box in self.client.gather(futures)]


class Remote[T](Parts[T]):
    """Part ``i`` is ``function`` of the ``i``-th entry of each source."""

    def __init__(self, workers: Workers, function: Callable[..., T], sources: list[list[Any]]) -> None:
        self.workers, self.function, self.sources = workers, function, sources

    def __len__(self) -> int:
        return len(self.sources[0])

    def map[U](self, change: Callable[[T], U]) -> Remote[U]:
        return Remote(self.workers, partial(_then, self.function, change), self.sources)

    def beside[U](self, others: Parts[U] | Sequence[U]) -> Remote[tuple[T, U]]:
        other = others if isinstance(others, Remote) else self.workers.parts(_listed(others))
        if len(other) != len(self):
            raise ValueError(f"{len(self)} parts cannot lie beside {len(other)}")
        both = partial(_pair, self.function, other.function, len(self.sources))
        return Remote(self.workers, both, self.sources + other.sources)

    def only(self, positions: Sequence[int]) -> Remote[T]:
        return Remote(
            self.workers, self.function, [[source[at] for at in positions] for source in self.sources]
        )

    def kept(self) -> Remote[T]:
        return self.workers.parts(self.workers.submit(self.function, self.sources, kept=True))  # type: ignore[arg-type]

    def merged(self, join: Callable[[list[T]], T], room: float) -> Remote[T]:
        count = int(min(self.workers.memory / room, len(self) / (4 * self.workers.threads)))
        if count < 2:
            return self
        parts = self._started()
        groups = [parts[at : at + count] for at in range(0, len(parts), count)]
        futures = self.workers.submit(lambda boxes: join([box.value for box in boxes]), [groups], kept=True)
        return self.workers.parts(futures)  # type: ignore[arg-type]

    def exchanged[U](self: Remote[list[U]]) -> Remote[list[U]]:
        """Each part is a list with an entry for every part, and gets the entries that are meant for it."""
        lists, count = self._started(), len(self)
        entries = [self.workers.submit(operator.itemgetter(at), [lists]) for at in range(count)]
        futures = self.workers.submit(lambda boxes: [box.value for box in boxes], [entries], kept=True)
        return self.workers.parts(futures)  # type: ignore[arg-type]

    def each[U](self, measure: Callable[[T], U]) -> list[U]:
        return self.workers.gather(self.map(measure)._started())

    def combine[U](self, measure: Callable[[T], U], join: Callable[[U, U], U]) -> U:
        """The grouping depends on the number of parts alone, so rounding never depends on the workers."""
        answers = self.map(measure)._started()
        while len(answers) > 2:
            groups = [answers[at : at + FAN_IN] for at in range(0, len(answers), FAN_IN)]
            answers = self.workers.submit(partial(_joined, join), [groups])
        return reduce(join, self.workers.gather(answers))

    def _started(self) -> list[Future[Any]]:
        return self.workers.submit(self.function, self.sources)

    def __reduce__(self) -> NoReturn:
        raise TypeError("A function that is sent to the workers refers to a partitioned table.")


class Box:
    """A value that Dask does not look into, and whose size it learns, so that it knows what to put on disk."""

    def __init__(self, value: Any, bulk: float = 1.0) -> None:
        self.value, self.bulk = value, bulk

    def __sizeof__(self) -> int:
        size = _size(self.value, set())
        return size + round(min((self.bulk - 1) * size, PROGRAM / 3))


def _size(value: object, seen: set[int]) -> int:
    if id(value) in seen:
        return 0
    seen.add(id(value))
    if isinstance(value, np.ndarray):
        return value.nbytes
    if isinstance(value, pl.DataFrame):
        return int(value.estimated_size())
    if isinstance(value, dict):
        value = list(value.values())
    elif hasattr(value, "__dict__") and not callable(value):
        value = list(vars(value).values())
    if not isinstance(value, list | tuple):
        return sys.getsizeof(value)
    return sys.getsizeof(value) + sum(_size(item, seen) for item in value)


@cache
def _version() -> str:
    return metadata.version("glassmine")


class _Task:
    """Dask's threads run tasks side by side, so each task has one."""

    def __init__(self, function: Callable[..., Any], bulk: float) -> None:
        self.function, self.bulk, self.version = function, bulk, _version()

    def __call__(self, *arguments: Any) -> Box:
        if _version() != self.version:  # it joined after the others were checked
            raise GlassmineError(
                f"This is glassmine {self.version}, but the worker {get_worker().name} has {_version()}. "
                "Install the same version on every worker."
            )
        with threads(1), serial_blas(), silenced():
            return Box(self.function(*(a.value if isinstance(a, Box) else a for a in arguments)), self.bulk)


def _same[T](value: T) -> T:
    return value


def _listed[T](values: Parts[T] | Sequence[T]) -> Sequence[T]:
    return values.each(_same) if isinstance(values, Parts) else values


def _then[T, U](first: Callable[..., T], second: Callable[[T], U], *arguments: Any) -> U:
    return second(first(*arguments))


def _pair[T, U](one: Callable[..., T], other: Callable[..., U], count: int, *arguments: Any) -> tuple[T, U]:
    return one(*arguments[:count]), other(*arguments[count:])


def _joined[U](join: Callable[[U, U], U], answers: list[Box]) -> U:
    return reduce(join, (box.value for box in answers))


def _awaited(future: Future[Any]) -> Any:
    while not future.done():
        checkpoint()
        with suppress(Exception):  # the job's own error is raised below
            future.exception(timeout=0.2)
    with _explained():
        return future.result().value


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except KilledWorker as error:
        raise GlassmineError(
            f"Workers died {error.allowed_failures + 1} times on one step, the last at {error.last_worker.address}. "
            "They may lack memory: raise their --memory-limit, or write the table as smaller files."
        ) from error
    except CancelledError as error:
        raise GlassmineError(
            f"The cluster gave up the work: {cause(error)}. Check that its scheduler still runs."
        ) from error

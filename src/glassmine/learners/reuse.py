"""Work that two methods of a comparison would both do, such as training the same network, is done once."""

import hashlib
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

import numpy as np

from glassmine.base.notices import Notice, announce, collected
from glassmine.data.dataset import TrainingSet


class Made(NamedTuple):
    result: Any
    notices: list[Notice]
    seconds: float


type Shelf = dict[Hashable, Made]

_open: ContextVar[tuple[Shelf, list[float]] | None] = ContextVar("shelf", default=None)


@contextmanager
def reusing(shelf: Shelf) -> Iterator[list[float]]:
    """Let the block use and fill ``shelf``. The list gets the seconds of each piece of work that was spared."""
    spared: list[float] = []
    with _open.set((shelf, spared)):
        yield spared


def once[S: Hashable, R](make: Callable[[TrainingSet, S], R], data: TrainingSet, settings: S) -> R:
    """``make(data, settings)`` with its notices, from the shelf if the very same rows were given before."""
    if (current := _open.get()) is None or not data.in_memory:
        return make(data, settings)
    (shelf, spared), digest = current, hashlib.sha256()
    for cells in (data.row_weights(), *(column.cells for column in data.columns)):
        digest.update(np.ascontiguousarray(cells))
    if (key := (make, settings, data.schema, digest.digest())) in shelf:
        spared.append(shelf[key].seconds)
        for notice in shelf[key].notices:
            announce(notice)
    else:
        start = time.perf_counter()
        with collected() as notices:
            result = make(data, settings)
        shelf[key] = Made(result, notices, time.perf_counter() - start)
    return shelf[key].result

"""Rows in partitions. Whoever decides asks them for sums, and need not know where they lie."""

import operator
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from typing import Any

import numpy as np

from glassmine.base.arrays import Array, Ints


class Parts[T]:
    """One value for each partition, in the order of the rows. These are in memory; ``cluster`` has the others.

    On a cluster a function is pickled with all that it refers to. So it should refer to decisions, never to
    a table, and reach a kernel through its module. It may be run twice, and must not change its part.
    """

    def __init__(self, values: Iterable[T]) -> None:
        self._values = list(values)

    def __len__(self) -> int:
        return len(self._values)

    def map[U](self, change: Callable[[T], U]) -> Parts[U]:
        """The changed parts. On a cluster they are worked out anew for each question, until they are ``kept``."""
        return Parts(map(change, self._values))

    def beside[U](self, others: Parts[U] | Sequence[U]) -> Parts[tuple[T, U]]:
        """Each part with its own one of ``others``."""
        return Parts(zip(self._values, others._values if isinstance(others, Parts) else others, strict=True))

    def only(self, positions: Sequence[int]) -> Parts[T]:
        return Parts(self._values[at] for at in positions)

    def kept(self) -> Parts[T]:
        """The same, worked out once and held for as long as the result is referred to."""
        return self

    def merged(self, join: Callable[[list[T]], T], room: float) -> Parts[T]:
        """Fewer and longer parts, as far as the workers' memory allows if each of these needs ``room`` bytes."""
        return self

    def each[U](self, measure: Callable[[T], U]) -> list[U]:
        """Every part's answer. For more than a few numbers from each, ``combine`` them."""
        return [measure(value) for value in self._values]

    def first(self) -> T:
        """The first part itself, brought here. In memory that is the only one."""
        return self.only([0]).each(lambda part: part)[0]

    def combine[U](self, measure: Callable[[T], U], join: Callable[[U, U], U]) -> U:
        """The answers joined, earlier rows on the left. ``join`` is associative, and changes neither side."""
        return reduce(join, map(measure, self._values))

    def total[U](self, measure: Callable[[T], U]) -> U:
        """The sum of numbers or arrays, or of each one in a tuple or list of them."""
        return self.combine(measure, added)


def added(left: Any, right: Any) -> Any:
    if isinstance(left, tuple | list):
        return (list if isinstance(left, list) else tuple)(map(added, left, right, strict=True))
    return operator.add(left, right)


def drawn(n_rows: int, size: int, seed: int) -> Ints:
    """One row at random from each of ``size`` equal stretches. The cost does not grow with ``n_rows``."""
    edges = np.arange(size + 1) * (n_rows // size) + np.arange(size + 1) * (n_rows % size) // size
    return np.random.default_rng(seed).integers(edges[:-1], edges[1:])


def scrambled(keys: Array, seed: int) -> Array:
    """Random 64-bit numbers that depend on the keys and the seed alone, by SplitMix64's mixing steps."""
    mixed = keys.astype(np.uint64) + np.uint64((seed + 1) * 0x9E3779B97F4A7C15 % 2**64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed ^= mixed >> np.uint64(shift)
        mixed *= np.uint64(factor)
    return mixed ^ mixed >> np.uint64(31)


def unique_hashes(hashes: Array) -> Array:
    """Each once, rising."""
    ordered = np.sort(hashes)
    return ordered[np.append(True, ordered[1:] != ordered[:-1])[: len(ordered)]]

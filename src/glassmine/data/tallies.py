"""Summaries of numbers that join over partitions: how often each value occurs, moments, and distinct keys."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from glassmine.base.arrays import Array, Floats
from glassmine.data.parts import Parts, unique_hashes
from glassmine.data.spread import standardise

MOST_POINTS = 4096  # distinct values in a tally that travels
ENDS = 2  # values at each end that stay exact in a thinned tally


@dataclass(frozen=True, eq=False)
class Tally:
    """Rising distinct ``values``, and the rows or the weight of each. It is indexed as the sorted rows are.

    Unless it is ``exact``, the values between the ends are quantiles, which also stand for their neighbours.
    """

    values: Floats
    counts: Array
    exact: bool = True

    @staticmethod
    def of(known: Floats, weights: Array | None = None) -> Tally:
        if weights is not None:
            values, place = np.unique(known, return_inverse=True)
            return Tally(values, np.bincount(place, weights).astype(weights.dtype))
        ordered = np.sort(known)
        starts = np.flatnonzero(np.concatenate(([True], ordered[1:] > ordered[:-1])))[: len(ordered)]
        return Tally(ordered[starts], np.diff(starts, append=len(ordered)))

    def thinned(self, most: int | None) -> Tally:
        """With over ``most`` values, the middle of each of that many equal shares stands for its share."""
        if most is None or len(self.values) <= most:
            return self
        running = np.cumsum(self.counts[ENDS:-ENDS])
        edges = np.linspace(0, running[-1], most - 2 * ENDS + 1).astype(self.counts.dtype)
        middles = self.values[ENDS + np.searchsorted(running[:-1], edges[:-1] / 2 + edges[1:] / 2, "right")]
        values = np.concatenate([self.values[:ENDS], middles, self.values[-ENDS:]])
        counts = np.concatenate([self.counts[:ENDS], np.diff(edges), self.counts[-ENDS:]])
        return replace(Tally.of(values, counts), exact=False)

    def joined(self, other: Tally, most: int | None = MOST_POINTS) -> Tally:
        both = Tally.of(np.append(self.values, other.values), np.append(self.counts, other.counts))
        return replace(both, exact=self.exact and other.exact).thinned(most)

    @cached_property
    def _rows(self) -> int:
        return int(self.counts.sum())

    @cached_property
    def _running(self) -> Array:
        return np.cumsum(self.counts)

    def __len__(self) -> int:
        return self._rows

    def __getitem__(self, rank: int) -> float:
        if len(self.values) < len(self):
            rank = int(np.searchsorted(self._running, rank % len(self), side="right"))
        return float(self.values[rank])


class Moments(NamedTuple):
    """Of ``n`` values: the sums of the squares and cubes of (value - mean) / unit.

    The unit keeps the sums from overflowing. It is 0 where the values are alike.
    """

    n: int = 0
    mean: float = 0.0
    unit: float = 0.0
    squares: float = 0.0
    cubes: float = 0.0

    @staticmethod
    def of(known: Floats) -> Moments:
        if not len(known):
            return Moments()
        mean, sd, scores = standardise(known)
        return Moments(
            len(known), mean, sd, len(known) - 1.0, float(np.einsum("i,i,i", scores, scores, scores))
        )

    def joined(self, other: Moments) -> Moments:
        if not self.n or not other.n:
            return self if self.n else other
        n, half_gap = self.n + other.n, other.mean / 2 - self.mean / 2
        shift = half_gap * (other.n / n)
        mean, unit = self.mean + shift + shift, max(self.unit, other.unit, abs(half_gap))
        squares = cubes = 0.0
        for side in (self, other) if unit else ():
            k, d = side.unit / unit, (side.mean / 2 - mean / 2) / unit * 2
            squares += side.squares * k**2 + side.n * d**2
            cubes += side.cubes * k**3 + 3 * side.squares * k**2 * d + side.n * d**3
        return Moments(n, mean, unit, squares, cubes)

    @property
    def sd(self) -> float:
        """It divides by n - 1."""
        return self.unit * math.sqrt(self.squares / (self.n - 1)) if self.unit else 0.0

    @property
    def skewness(self) -> float | None:
        if self.n < 3 or not self.unit:
            return None
        return self.n * self.cubes / (self.squares / (self.n - 1)) ** 1.5 / ((self.n - 1) * (self.n - 2))


def count_distinct(hashes: Parts[Array]) -> int:
    """How many different hashes there are in all parts together.

    No summary of a fixed size can tell that. So the parts trade hashes in pairs, one bit at a time, until
    equal ones lie together. None of them comes to whoever asks.
    """
    count = 1 << (len(hashes) - 1).bit_length()
    held = (
        hashes.map(unique_hashes).kept().only([at % len(hashes) for at in range(count)])
    )  # a copy adds no hash
    for bit in (1 << power for power in range(count.bit_length() - 1)):
        pairs = held.beside(held.only([at ^ bit for at in range(count)]))
        held = pairs.beside(range(count)).map(partial(_traded, bit)).kept()
    return held.total(len)


def _traded(bit: int, numbered: tuple[tuple[Array, Array], int]) -> Array:
    """Of two parts' hashes, those that have this bit as the part's number has it."""
    pair, number = numbered
    return unique_hashes(np.concatenate([hashes[hashes & bit == number & bit] for hashes in pair]))

"""The examples of one target."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
import polars as pl

from glassmine.base.arrays import Array
from glassmine.learners.relational.facts import among, frame_of, some, union, without


@dataclass(frozen=True)
class Examples:
    """In a closed world, every tuple that is not positive is negative. ``domains`` are the arguments' values."""

    positives: pl.DataFrame
    negatives: pl.DataFrame
    closed_world: bool
    domains: Sequence[Array] = ()

    @property
    def n_negatives(self) -> float:
        return float(self._tuples - len(self.positives) if self.closed_world else len(self.negatives))

    @property
    def _tuples(self) -> int:
        return math.prod(map(len, self.domains))

    def wrong(self, rows: pl.DataFrame) -> pl.DataFrame:
        return without(rows, self.positives) if self.closed_world else among(rows, self.negatives)

    def some_negatives(self, count: int, rng: np.random.Generator) -> pl.DataFrame:
        return self.not_positive(count, rng) if self.closed_world else some(self.negatives, count, rng)

    def not_positive(self, count: int, rng: np.random.Generator) -> pl.DataFrame:
        """Up to ``count`` tuples. A large world is never listed."""
        if self._tuples <= 4 * (count + len(self.positives)):
            columns = [frame_of([domain]).rename({"0": str(i)}) for i, domain in enumerate(self.domains)]
            tuples = reduce(lambda left, right: left.join(right, how="cross"), columns)
        else:
            tuples = frame_of([rng.choice(domain, 2 * count) for domain in self.domains]).unique()
        return some(without(tuples, self.positives), count, rng)

    def corrected(self, positives: pl.DataFrame, negatives: pl.DataFrame) -> Examples:
        """With these examples too. Where they contradict earlier ones, they hold."""
        return replace(
            self,
            positives=union(without(self.positives, negatives), positives),
            negatives=union(without(self.negatives, positives), negatives),
        )

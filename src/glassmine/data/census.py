"""What is known of a column whose cells lie elsewhere: counts and extremes, joined over its partitions."""

from typing import NamedTuple

import numpy as np

from glassmine.base.arrays import Array, Floats, Ints
from glassmine.data.column import Column
from glassmine.data.parts import scrambled, unique_hashes
from glassmine.data.schema import Field

MOST_VALUES = 1024  # distinct numbers that are counted one by one
SKETCH = 4096  # hashes from which more are estimated, to about 1.6 %


class Census(NamedTuple):
    """``counts`` are the rows of each of the ``values``: a field's level codes, or rising numbers.

    Both are None if there are too many. ``sketch`` then holds the least hashes of whole numbers and codes.
    """

    n_rows: int
    n_missing: int
    low: float
    high: float
    whole: bool
    counts_from: float | None
    values: Floats | None
    counts: Ints | None
    sketch: Array

    @staticmethod
    def of(column: Column) -> Census:
        cells, field, values, counts = column.cells, column.field, None, None
        if field.levels or (
            not field.categorical and len(np.unique(cells[: 4 * MOST_VALUES])) <= MOST_VALUES + 1
        ):
            values, counts = column.tally()
        if values is not None and counts is not None:  # all else follows from the few values
            known, n_missing = values[counts > 0], len(cells) - int(counts.sum())
        else:
            known, n_missing = cells[cells >= 0] if field.categorical else cells, column.n_missing
        brief = Column(Field(field.name, "numeric"), known.astype(np.float64, copy=False))
        low, high = brief.extremes if n_missing < len(cells) else (np.inf, -np.inf)
        sketch = sketch_of(
            brief.cells[~brief.missing] if brief.whole and not field.levels else brief.cells[:0]
        )
        if values is not None and not field.levels and len(values) > MOST_VALUES:
            values = counts = None
        return Census(
            len(cells), n_missing, low, high, brief.whole, column.counts_from, values, counts, sketch
        )

    def joined(self, later: Census, levels: bool) -> Census:
        if not self.n_rows or not later.n_rows:
            return self if self.n_rows else later
        values = counts = None
        if self.values is not None and later.values is not None:
            distinct, place = np.unique(np.append(self.values, later.values), return_inverse=True)
            if levels or len(distinct) <= MOST_VALUES:
                rows = np.concatenate([self.counts, later.counts])
                values, counts = distinct, np.bincount(place, rows).astype(np.int64)
        goes_on = self.counts_from is not None and later.counts_from == self.counts_from + self.n_rows
        return Census(
            n_rows=self.n_rows + later.n_rows,
            n_missing=self.n_missing + later.n_missing,
            low=min(self.low, later.low),
            high=max(self.high, later.high),
            whole=self.whole and later.whole,
            counts_from=self.counts_from if goes_on else None,
            values=values,
            counts=counts,
            sketch=joined_sketches(self.sketch, later.sketch),
        )

    @property
    def n_distinct(self) -> int:
        """Of whole numbers or codes, exact up to ``SKETCH`` and then estimated. Other numbers all count."""
        if self.values is not None:
            return len(self.values)
        filled = self.n_rows - self.n_missing
        return estimated(self.sketch, filled) if self.whole else filled


def joined_sketches(one: Array, other: Array) -> Array:
    return np.union1d(one, other)[:SKETCH]


def estimated(sketch: Array, most: int) -> int:
    """The distinct values behind a sketch."""
    if len(sketch) < SKETCH:
        return len(sketch)
    return min(most, round((SKETCH - 1) * 2.0**64 / float(sketch[-1])))


def sketch_of(values: Array) -> Array:
    return unique_hashes(hashes_of(values))[:SKETCH].copy()


def hashes_of(values: Array) -> Array:
    return scrambled((values + 0.0).view(np.uint64), 0)

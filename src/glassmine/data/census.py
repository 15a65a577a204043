"""What is known of a column whose cells lie elsewhere: counts and extremes, joined over its partitions."""

from typing import NamedTuple

import numpy as np

from glassmine.base.arrays import Array, Floats, Ints
from glassmine.data.column import Column
from glassmine.data.parts import scrambled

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
    def of(column: Column) -> "Census":
        cells, field = column.cells, column.field
        known = cells[~column.missing] if column.n_missing else cells
        low, high = (float(known.min()), float(known.max())) if len(known) else (np.inf, -np.inf)
        whole = field.categorical or column.whole
        values = counts = None
        if field.levels or (
            not field.categorical and len(np.unique(known[: 4 * MOST_VALUES])) <= MOST_VALUES
        ):
            codes, distinct = column.rank()
            if field.levels or len(distinct) <= MOST_VALUES:
                values, counts = distinct, np.bincount(codes + 1, minlength=len(distinct) + 1)[1:]
        sketch = _least((known if values is None else values)[: None if whole and not field.levels else 0])
        return Census(
            len(cells), column.n_missing, low, high, whole, column.counts_from, values, counts, sketch
        )

    def joined(self, later: "Census", levels: bool) -> "Census":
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
            sketch=np.union1d(self.sketch, later.sketch)[:SKETCH],
        )

    @property
    def n_distinct(self) -> int:
        """Of whole numbers or codes, exact up to ``SKETCH`` and then estimated. Other numbers all count."""
        if self.values is not None:
            return len(self.values)
        filled = self.n_rows - self.n_missing
        if not self.whole:
            return filled
        if len(self.sketch) < SKETCH:
            return len(self.sketch)
        return min(filled, round((SKETCH - 1) * 2.0**64 / float(self.sketch[-1])))


def _least(values: Array) -> Array:
    hashes = np.sort(scrambled((values + 0.0).view(np.uint64), 0))
    return hashes[np.append(True, hashes[1:] != hashes[:-1])[: len(hashes)]][:SKETCH].copy()

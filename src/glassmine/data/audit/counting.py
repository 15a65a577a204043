"""The audit's first pass: how often each value of each column occurs."""

import math
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from glassmine.base.arrays import Array
from glassmine.base.threads import parallel_map
from glassmine.data import census
from glassmine.data.column import HASH_BITS, Column
from glassmine.data.dataset import Dataset
from glassmine.data.tallies import MOST_POINTS, Moments, Tally, count_distinct


class Counted(NamedTuple):
    """A categorical column's ``tally`` has every level's code. ``sketch`` is there for tallies that may be thinned."""

    tally: Tally
    moments: Moments
    sketch: Array


def counted_columns(data: Dataset) -> list[Counted]:
    most = None if data.in_memory else MOST_POINTS
    return data.parts.combine(
        lambda part: parallel_map(partial(_counted, most), part.columns),
        lambda one, other: list(map(_joined, one, other, strict=True)),
    )


def _counted(most: int | None, column: Column) -> Counted:
    if column.field.levels:
        return Counted(Tally(*column.tally()), Moments(), np.empty(0, np.uint64))
    known = (column.cells[~column.missing] if column.n_missing else column.cells).astype(
        np.float64, copy=False
    )
    tally = Tally.of(known)
    sketch = census.sketch_of(tally.values[: 0 if most is None else None])
    return Counted(tally.thinned(most), Moments.of(known), sketch)


def _joined(one: Counted, other: Counted) -> Counted:
    if len(one.tally.values) and not one.moments.n:  # levels
        return one._replace(tally=replace(one.tally, counts=one.tally.counts + other.tally.counts))
    sketch = census.joined_sketches(one.sketch, other.sketch)
    return Counted(one.tally.joined(other.tally), one.moments.joined(other.moments), sketch)


def distinct_values(data: Dataset, column: Column, counted: Counted, identifier: bool) -> int:
    """Where a tally is thinned this is an estimate, but for an identifier, whose repeats matter."""
    filled, name = len(counted.tally), column.name
    if counted.tally.exact:
        return int(np.count_nonzero(counted.tally.counts))
    if column.counts_from is not None:
        return filled
    if not identifier:
        return census.estimated(counted.sketch, filled)
    found = count_distinct(
        data.parts.map(lambda part: census.hashes_of(part[name].cells[~part[name].missing]))
    )
    if not column.field.categorical:
        return found
    # Text of so many values is held as short hashes, of which some coincide by chance.
    expected = 2**HASH_BITS * -math.expm1(-filled / 2**HASH_BITS)
    if found >= expected - 5 * math.sqrt(filled - expected):
        return filled
    return round(-(2**HASH_BITS) * math.log1p(-found / 2**HASH_BITS))

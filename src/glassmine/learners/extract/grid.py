"""The bins that boxes are made of, and points sorted into them as bit strings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from glassmine.base.arrays import Array, Flags, Floats, Ints, packed
from glassmine.data.bins import bin_codes, equal_frequency, tidy
from glassmine.data.column import Column
from glassmine.data.dataset import Dataset
from glassmine.data.schema import Field
from glassmine.logic.condition import Formula, all_of
from glassmine.search.divisions import formula_of

BINS = 32
MOST_LEVELS = 64  # bins of a categorical input; the rarest levels share the last


@dataclass(frozen=True)
class Axis:
    """One input's bins: between ``cuts`` for a number, or ``bin_of`` each level. One more takes blanks."""

    field: Field
    cuts: Floats
    bin_of: Ints

    @property
    def size(self) -> int:
        return 2 + (int(self.bin_of.max(initial=0)) if self.field.categorical else len(self.cuts))

    @property
    def ordered(self) -> bool:
        return self.field.kind != "nominal" and len(self.bin_of) <= MOST_LEVELS

    def bins(self, cells: Array) -> Array:
        if self.field.categorical:
            return np.append(self.bin_of, self.size - 1).astype(np.uint8)[cells]
        return np.arange(self.size, dtype=np.uint8)[bin_codes(cells, self.cuts)]

    def condition(self, kept: Flags) -> Formula:
        return formula_of(self.field, self.cuts, self.bin_of, kept[:-1], bool(kept[-1]))


def axis_of(column: Column, weights: Floats | None) -> Axis:
    if not column.field.categorical:
        return Axis(column.field, _cuts(column, weights), np.zeros(0, dtype=np.int64))
    count = len(column.field.levels)
    bin_of = np.arange(count)
    if count > MOST_LEVELS:
        commonest = np.argsort(-np.bincount(column.cells + 1, weights, count + 1)[1:], kind="stable")
        bin_of[commonest] = np.minimum(np.arange(count), MOST_LEVELS - 1)
    return Axis(column.field, np.zeros(0), bin_of)


def _cuts(column: Column, weights: Floats | None) -> Floats:
    """Quantiles of the rows and of the distinct values, so that a long tail has cuts too."""
    distinct = column.ranking.distinct
    spread = equal_frequency(Column(column.field, distinct), BINS)
    if len(distinct) <= BINS:
        return spread
    cuts = equal_frequency(column, BINS, weights)
    if len(cuts) < BINS * 3 // 4:
        cuts = np.union1d(cuts, spread)
    if (distinct % 1 == 0).all() and distinct[-1] / 2 - distinct[0] / 2 < 500:
        return cuts
    # Digits finer than the distance to the next cut would mean nothing.
    gaps = np.diff([distinct[0] / 2, *cuts / 2, distinct[-1] / 2])
    room = np.maximum(np.minimum(gaps[:-1], gaps[1:]), 1e-300)
    return np.unique(list(map(tidy, cuts.tolist(), room.tolist(), strict=True)))


def count(words: Array) -> Array:
    """The number of points in each bit string."""
    return np.bitwise_count(words).sum(axis=-1, dtype=np.int64)


class Box(NamedTuple):
    """A flag for each bin of the grid, the points inside, and how much there is to read."""

    kept: Flags
    inside: Array
    length: float


class Grid:
    """Points in the bins of ``axes``."""

    def __init__(self, axes: Sequence[Axis], points: Dataset) -> None:
        self.axes = tuple(axes)
        self.starts = np.cumsum([0, *(axis.size for axis in axes)], dtype=np.int64)
        self.ordered = np.array([axis.ordered for axis in axes], dtype=np.bool_)
        self.everything = packed(np.ones(points.n_rows, dtype=np.bool_))
        self.whole = np.ones(self.starts[-1], dtype=np.bool_)
        self.bits = np.empty((len(self.whole), len(self.everything)), dtype=np.uint64)
        for axis, span in self.spans():
            bins = axis.bins(points.cells(axis.field))
            self.bits[span] = packed(bins == np.arange(axis.size, dtype=np.uint8)[:, None])

    def spans(self) -> Iterator[tuple[Axis, slice]]:
        return zip(self.axes, map(slice, self.starts[:-1], self.starts[1:], strict=True), strict=True)

    def formula(self, box: Box) -> Formula:
        return all_of(axis.condition(box.kept[at]) for axis, at in self.spans() if not box.kept[at].all())

    def around(self, points: Array) -> Flags:
        """The smallest box that holds ``points``."""
        kept = count(self.bits & points) > 0
        for axis, span in self.spans():
            known = kept[span][:-1]
            if axis.ordered:
                known[:] = np.logical_or.accumulate(known) & np.logical_or.accumulate(known[::-1])[::-1]
        return kept

    def search(self, start: Flags, sides: Array, price: float, rewards: Sequence[float] = ()) -> Box:
        """A locally heaviest box, with ``sides[0]`` for it and ``sides[1]`` against.

        Searches in which a wanted point first earns each of ``rewards`` lead out of a poor start.
        """
        from glassmine.learners.extract.box_kernels import improve

        kept, size = start.copy(), len(start)
        work = np.empty((4 + len(self.axes), len(self.everything)), dtype=np.uint64)
        scratch = work, np.empty(size), np.empty((2, size), dtype=np.bool_)
        stages = np.array([*rewards, 1.0])
        length = improve(self.bits, self.starts, self.ordered, sides, stages, float(price), kept, *scratch)
        return Box(kept, work[0] & self.everything, length)

"""One encoded column. Its arrays may be shared with the user's table, so nothing ever writes to them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from glassmine.base.arrays import Array, Codes, Flags, Floats, Ints
from glassmine.data.schema import Field

MISSING = -1  # the code of a missing cell
HEAD = 4096  # rows that mostly show every level already
SHORT = 1500  # cells that one plain call sorts soonest
HASH_BITS = 31  # of the cells of text in partitions that has too many levels to list


class Ranking(NamedTuple):
    """A numeric column without loss: ``distinct[codes]`` are its known values."""

    codes: Codes
    distinct: Floats


@dataclass(frozen=True, eq=False)
class Column:
    """``cells`` are int32 positions in the levels (-1 is missing), or finite floats (NaN is missing)."""

    field: Field
    cells: Array

    @staticmethod
    def ranked(field: Field, ranking: Ranking) -> Column:
        """A numeric column that need not be sorted again."""
        column = Column(field, np.append(ranking.distinct, np.nan).take(ranking.codes))
        vars(column)["ranking"] = ranking
        return column

    @property
    def name(self) -> str:
        return self.field.name

    @cached_property
    def missing(self) -> Flags:
        return self.cells < 0 if self.field.categorical else np.isnan(self.cells)

    @property
    def n_rows(self) -> int:
        return len(self.cells)

    @property
    def n_missing(self) -> int:
        return int(np.count_nonzero(self.missing))

    @property
    def n_distinct(self) -> int:
        """The numbers that occur, or the levels."""
        return len(self.ranking.distinct)

    @property
    def whole(self) -> bool:
        """Whether no number has a fraction."""
        return not any((cells > np.floor(cells)).any() for cells in (self.cells[:64], self.cells))

    @property
    def counts_from(self) -> float | None:
        """The first number, if each of the others is one more than the last."""
        cells = self.cells
        if self.field.kind != "numeric" or not len(cells) or cells[-1] != cells[0] + len(cells) - 1:
            return None
        return float(cells[0]) if (cells[1:] == cells[:-1] + 1).all() else None

    @property
    def extremes(self) -> tuple[float, float]:
        """The least and the greatest number, or NaN if there is none."""
        return float(np.fmin.reduce(self.cells)), float(np.fmax.reduce(self.cells))

    @property
    def constant(self) -> bool:
        """Whether all rows are alike. One value among blanks is not: being filled in says something."""
        if self.field.categorical:
            return len(self.cells) == 0 or self.cells.min() == self.cells.max()
        head = self.cells[:64]
        if (head[1:] > head[:-1]).any():
            return False
        return bool(self.missing.all() or (self.cells == self.cells[0]).all())

    def tally(self) -> tuple[Floats, Ints]:
        """The distinct numbers, rising, or the levels' codes; and the rows of each."""
        codes, distinct = self.rank()
        return distinct, np.bincount(codes + 1, minlength=len(distinct) + 1)[1:]

    def as_classes(self) -> Column:
        """Whole numbers as levels."""
        return Column(classes_field(self), self.ranking.codes)

    @cached_property
    def ranking(self) -> Ranking:
        """Computed once, and only for the methods that ask. A categorical column ranks as its levels."""
        return self.rank()

    def rank(self) -> Ranking:
        """The ranking, for a caller that makes a copy of its own and wants no second one kept."""
        if "ranking" in vars(self):
            return self.ranking
        if self.field.categorical:
            return Ranking(self.cells, np.arange(len(self.field.levels), dtype=np.float64))
        return _rank_by_counting(self.cells, self.missing) or _rank_by_sorting(self.cells, self.missing)

    def take(self, rows: Ints) -> Column:
        """These rows alone, renumbered as if nothing else had been read."""
        if self.field.categorical:
            return Column(self.field, self.cells[rows]).without_unused_levels()
        part = Column(self.field, self.cells[rows])
        if "ranking" in vars(self):  # renumbering is cheaper than sorting again
            codes, kept = _renumber(self.ranking.codes[rows], len(self.ranking.distinct))
            vars(part)["ranking"] = Ranking(codes, self.ranking.distinct[kept])
        return part

    def without_unused_levels(self) -> Column:
        if not self.field.categorical:
            return self
        codes, kept = _renumber(self.cells, len(self.field.levels))
        if len(kept) == len(self.field.levels):
            return self
        return Column(replace(self.field, levels=tuple(self.field.levels[i] for i in kept)), codes)

    def as_field(self, field: Field) -> Column:
        """The same cells under another list of levels. A level that the list lacks becomes missing."""
        if field.levels == self.field.levels:
            return self
        position = {level: i for i, level in enumerate(field.levels)}
        lookup = [position.get(level, MISSING) for level in self.field.levels]
        return Column(field, np.array([*lookup, MISSING], dtype=np.int32)[self.cells])


class Identifier(Column):
    """Some rows of an identifier, which they alone might not show it to be."""


def classes_field(column: Column) -> Field:
    return Field(column.name, "nominal", tuple(str(int(value)) for value in column.tally()[0]), "integer")


def _rank_by_counting(cells: Floats, missing: Flags) -> Ranking | None:
    """Whole numbers in a range no longer than the column need no sort. None for any other column."""
    if (cells[:16] % 1 > 0).any():
        return None
    low, high = np.fmin.reduce(cells, initial=np.inf), np.fmax.reduce(cells, initial=-np.inf)
    if not -(2**30) < low <= high < min(low + len(cells), 2**30):
        return None
    filled = np.where(missing, low - 1, cells) if missing.any() else cells
    whole = filled.astype(np.int32)
    if (whole != filled).any():
        return None
    codes, kept = _renumber(whole - np.int32(low), int(high - low) + 1)
    return Ranking(codes, kept + low)


def _rank_by_sorting(cells: Floats, missing: Flags) -> Ranking:
    known = len(cells) - np.count_nonzero(missing)
    filled = cells if known == len(cells) else np.where(missing, np.inf, cells)
    order, rising = _sorted(filled)
    order, rising = order[:known], rising[:known]
    new = np.ones(known, dtype=np.bool_)
    new[1:] = rising[1:] != rising[:-1]
    codes = np.full(len(cells), MISSING, dtype=np.int32)
    codes[order] = new.cumsum(dtype=np.int32) - np.int32(1)
    return Ranking(codes, rising[new])


def _sorted(values: Floats) -> tuple[Ints, Floats]:
    """The order of the values, and the values in it."""
    if len(values) <= SHORT:
        return (order := values.argsort()), values.take(order)
    # Sorting is several times as fast as argsort, so each row's number rides in the last bits of its value.
    last_bits = (1 << len(values).bit_length()) - 1
    keys = values.view(np.int64) ^ (values.view(np.int64) >> 63 & 2**63 - 1)  # integers in the floats' order
    keys &= ~last_bits
    keys |= np.arange(len(values))
    keys.sort()
    order = keys & last_bits
    rising = values.take(order)
    if (rising[1:] < rising[:-1]).any():  # some values differ in those bits alone
        order = order[np.argsort(rising, kind="stable")]
        rising = values.take(order)
    return order, rising


def _renumber(codes: Codes, count: int) -> tuple[Codes, Ints]:
    """Close the gaps in ``codes``; also return the old codes that occur."""
    present = np.zeros(count + 1, dtype=np.bool_)  # the extra, last entry takes the missing code
    present[codes[:HEAD]] = True
    if not present[:-1].all():
        present[codes[HEAD:]] = True
    kept = np.flatnonzero(present[:-1])
    if len(kept) == count:
        return codes, kept
    lookup = np.cumsum(present, dtype=np.int32) - np.int32(1)
    lookup[-1] = MISSING
    return lookup.take(codes), kept

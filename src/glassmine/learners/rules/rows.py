"""The training rows as bit strings, one for each category of a grid, laid out class by class."""

from functools import cache, cached_property

import numpy as np

from glassmine.base.arrays import Array, Codes, Flags, Floats, Ints, packed
from glassmine.data.dataset import TrainingSet
from glassmine.forms.ruleset_counting import in_rows
from glassmine.learners.rules.grid import Grid
from glassmine.search.cover_kernels import unite
from glassmine.search.covers import Covers, count_strings
from glassmine.search.divisions import FALSE, TRUE, Categories

BATCH = 32  # covers whose histograms are counted together


class Rows:
    """A *place* is a row's bit. ``weights`` are by place, and empty when every row weighs 1."""

    def __init__(self, data: TrainingSet, grid: Grid) -> None:
        data = in_rows(data)
        self.data, self.grid = data, grid
        columns = [
            Categories(first + np.arange(s.size), s.codes, np.where(np.eye(s.size), TRUE, FALSE))
            for first, s in zip(grid.offsets, grid.scales, strict=False)
        ]
        # The strings after the categories are room for the covers that `histograms` is given.
        clauses = np.arange(grid.size + BATCH, dtype=np.int32)
        self._covers = covers = Covers(columns, clauses, data.target.cells, data.weights)
        self.categories, self.everything = covers.true[: grid.size], covers.true[-1]
        self.places, self.words = covers.places, len(self.everything)
        self.weights = np.empty(0) if covers.weights is None else covers.weights
        self.totals = data.class_weights()
        self._pairs = np.indices((BATCH, grid.size), dtype=np.int32).reshape(2, -1).T.copy()
        self._pairs[:, 0] += grid.size

    def by_place(self, values: Array) -> Array:
        """A value for each row, laid out as the bits are, with zeros between the classes."""
        laid = np.zeros(self.words * 64, dtype=values.dtype)
        laid[self.places] = values
        return laid

    @cached_property
    def codes(self) -> Codes:
        """By [place, column], the category within the column."""
        codes = np.zeros((self.words * 64, len(self.grid.scales)), dtype=np.int32)
        for column, scale in enumerate(self.grid.scales):
            codes[self.places, column] = scale.codes
        return codes

    @cached_property
    def classes(self) -> Array:
        """The string of each class."""
        flags = np.zeros((len(self.totals), self.words * 64), dtype=np.bool_)
        flags[self.data.target.cells, self.places] = True
        return packed(flags)

    def covers(self, complexes: Array) -> Array:
        """The rows that each complex lets pass, if only in part."""
        barred = np.zeros((len(complexes), self.words), dtype=np.uint64)
        unite(self.categories, complexes == 0, barred, np.arange(len(complexes)))
        barred ^= self.everything
        return barred

    def covers_by_column(self, passes: Flags, columns: Ints) -> Array:
        """The rows that pass on each of these columns, taken alone. Each must bar some category."""
        barred = np.flatnonzero(~passes)
        owner = self.grid.column[barred]
        firsts = np.flatnonzero(np.diff(owner, prepend=-1))
        united = np.bitwise_or.reduceat(self.categories[barred], firsts)
        return united[np.searchsorted(owner[firsts], columns)] ^ self.everything

    def counts(self, covers: Array, within: Array) -> Floats:
        """By [cover, class], the weight of its rows that are ``within``."""
        return self.counts_in_last(np.concatenate([covers, within[None]]))

    def counts_in_last(self, strings: Array) -> Floats:
        """The same, for strings that end in the one to count within."""
        clauses, cedents = _singles(len(strings) - 1)
        return self._count(strings, clauses, cedents, self.weights)

    def histograms(self, covers: Array, weights: Floats | None = None) -> Floats:
        """By [cover, category, class]. ``weights`` stand in for the rows' own."""
        size, strings, parts = self.grid.size, self._covers.true, []
        for first in range(0, len(covers), BATCH):
            batch = covers[first : first + BATCH]
            strings[size : size + len(batch)] = batch
            pairs = self._pairs[: len(batch) * size]
            parts.append(
                self._count(strings, self._covers.clause, pairs, self.weights if weights is None else weights)
            )
        return (parts[0] if len(parts) == 1 else np.concatenate(parts)).reshape(len(covers), size, -1)

    def _count(self, strings: Array, clauses: Codes, cedents: Codes, weights: Floats) -> Floats:
        layout = self._covers
        return count_strings(
            strings, clauses, cedents, layout.segments, layout.blocks, weights, layout.n_strata
        )


@cache
def _singles(count: int) -> tuple[Codes, Codes]:
    numbers = np.arange(count + 1, dtype=np.int32)
    return numbers, numbers[:-1, None].copy()


def unpacked(string: Array) -> Array:
    return np.unpackbits(string.view(np.uint8), bitorder="little").view(np.bool_)


def places_of(string: Array) -> Ints:
    return np.flatnonzero(unpacked(string))

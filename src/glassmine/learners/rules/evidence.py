"""What ITRule and ESOD share: conjunctions of categories, and rules whose weights add up as log odds."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Annotated

import numpy as np
from msgspec import Meta

from glassmine.base.arrays import Array, Floats, Ints
from glassmine.base.errors import GlassmineError
from glassmine.base.threads import checkpoint
from glassmine.data.bins import equal_frequency
from glassmine.data.column import Column
from glassmine.data.dataset import TrainingSet
from glassmine.learners.rules.grid import Grid, class_cuts
from glassmine.learners.rules.rows import BATCH, Rows, places_of
from glassmine.logic.condition import Formula

MOST_CONJUNCTIONS = 200_000  # of one length that are extended
FALLBACK_BINS = 3

type Conjunction = tuple[int, ...]  # categories of different columns, in rising order

MaxLength = Annotated[int, Meta(ge=1, le=10, description="Most conditions in a rule.")]
CoarseBins = Annotated[
    Annotated[int, Meta(ge=2, le=200)] | None,
    Meta(description="Equal shares into which a number is cut; otherwise it is cut between classes."),
]


def coarse_rows(data: TrainingSet, bins: int | None) -> Rows:
    def cuts(column: Column) -> Floats:
        if bins is None and len(found := class_cuts(data, column)):
            return found
        return equal_frequency(column, bins or FALLBACK_BINS, data.weights)

    return Rows(data, Grid.of(data, cuts))


def cover_of(rows: Rows, conjunction: Conjunction) -> Array:
    return np.bitwise_and.reduce(rows.categories[list(conjunction)]) & rows.everything


def parts_of(conjunction: Conjunction) -> Iterator[Conjunction]:
    """Its proper subsets, the empty one included."""
    return (part for size in range(len(conjunction)) for part in combinations(conjunction, size))


def formula_of(grid: Grid, conjunction: Conjunction) -> Formula:
    members = list(conjunction)
    complex_ = ~np.isin(grid.column, grid.column[members])
    complex_[members] = True
    return grid.formula(complex_)


def extensions(
    rows: Rows, parents: Sequence[Conjunction], least: float
) -> Iterator[tuple[Ints, Ints, Floats]]:
    """In batches: the parent, the category of a later column that extends it, and the weight of each class."""
    grid = rows.grid
    if len(parents) > MOST_CONJUNCTIONS:
        raise GlassmineError(
            f"There are {len(parents):,} conjunctions of {len(parents[0])} conditions to extend, and the limit "
            f"is {MOST_CONJUNCTIONS:,}. Lower `max_length`, raise `min_leaf` or use fewer columns."
        )
    for first in range(0, len(parents) if grid.size else 0, BATCH):
        checkpoint()
        batch = parents[first : first + BATCH]
        histograms = rows.histograms(np.array([cover_of(rows, parent) for parent in batch]))
        last = np.array([grid.column[parent[-1]] if parent else -1 for parent in batch])
        possible = (grid.column > last[:, None]) & (histograms.sum(axis=2) >= least)
        possible[:, grid.blanks] = False
        parent, category = np.nonzero(possible)
        yield parent + first, category, histograms[parent, category]


class Forecast:
    """What the rules so far predict for the training rows. ``labels`` number their outcomes."""

    def __init__(self, rows: Rows, labels: Array, prior: Floats) -> None:
        self.rows = rows
        self.labels, self.weights = rows.by_place(labels), rows.by_place(rows.data.row_weights())
        self.odds = np.repeat(prior[:, None], len(self.labels), axis=1)  # probabilities times `sums`
        self.sums = np.ones(len(self.labels))
        self.price = math.log(max(rows.totals.sum(), 2)) / 2

    def admit(self, conjunction: Conjunction, label: int, weight: float) -> bool:
        """Add a rule if it lowers the summed log loss by more than half the log of the rows."""
        places = places_of(cover_of(self.rows, conjunction))
        rise = self.odds[label, places] * math.expm1(weight)
        gains = weight * (self.labels[places] == label) - np.log1p(rise / self.sums[places])
        if (gains * self.weights[places]).sum() <= self.price:
            return False
        self.odds[label, places] += rise
        self.sums[places] += rise
        return True

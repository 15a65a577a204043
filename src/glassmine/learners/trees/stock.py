"""The rows that the trees of a fit are grown on, in memory or in partitions."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np

from glassmine.base.arrays import Array, Floats, Ints
from glassmine.data.bins import equal_frequency
from glassmine.data.census import MOST_VALUES
from glassmine.data.column import Column
from glassmine.data.dataset import TrainingSet
from glassmine.data.partitioned import SAMPLED, note_quantiles
from glassmine.data.parts import Parts
from glassmine.data.schema import Field
from glassmine.learners.trees import stock_kernels
from glassmine.learners.trees.frontier import Cases, Frontier
from glassmine.learners.trees.inputs import Inputs
from glassmine.learners.trees.summed import Coarse, Plot, SummedFrontier

QUANTILES = 256  # bins of a number with too many values to count one by one
CASE_ROOM = 500  # bytes that a row's cases in eleven trees take while they are dealt out


@dataclass(frozen=True, eq=False)
class Stock:
    """Over partitions, ``inputs`` has no rows and ranks nothing, and a bin stands for its greatest value."""

    inputs: Inputs
    plots: Parts[Plot]
    in_memory: bool = True
    weighted: bool = True
    coarse: Mapping[int, Coarse] = field(default_factory=dict)
    longest: int = 1  # the most rows in a part

    @staticmethod
    def whole(inputs: Inputs, data: TrainingSet, unit: float) -> Stock:
        """A table in memory."""
        return Stock(inputs, Parts([_plot(inputs, data, unit)]))

    @staticmethod
    def of(
        data: TrainingSet, unit: float = 1.0, tied: Callable[[Column], Column] = lambda column: column
    ) -> Stock:
        """All rows, with weights in ``unit``s. ``tied`` may raise values to others, and so join their bins."""
        if data.in_memory:
            return Stock.whole(Inputs.of(data.with_inputs(data.each(tied, data.inputs))), data, unit)
        numeric = [i for i, column in enumerate(data.inputs) if not column.field.categorical]
        edges, centres = {}, {}
        for i, (column, weights) in stand_ins(data, numeric, f"at most {QUANTILES} quantiles").items():
            if data.inputs[i].n_distinct <= MOST_VALUES:
                edges[i] = tied(column).ranking.distinct
                continue
            distinct = column.ranking.distinct
            below = distinct[
                np.searchsorted(distinct, equal_frequency(column, QUANTILES, weights), "right") - 1
            ]
            edges[i] = np.union1d(below, data.inputs[i].extremes[1:])
            known = column.cells[~column.missing]
            place, size = np.searchsorted(edges[i], known), len(edges[i])
            rows = np.bincount(place, minlength=size)
            centres[i] = edges[i] + np.bincount(place, (known - edges[i][place]) / rows[place], size)
        return Stock.in_bins(data, edges, edges, unit, centres)

    @staticmethod
    def in_bins(
        data: TrainingSet,
        edges: dict[int, Floats],
        values: dict[int, Floats],
        unit: float,
        centres: dict[int, Floats],
    ) -> Stock:
        """A partitioned table whose input ``i`` has bins that end at ``edges[i]`` and stand for ``values[i]``."""
        encoded = data.parts.map(partial(_encoded, edges, values, unit)).kept()

        def outline(entry: tuple[Plot, dict[int, Floats]]) -> tuple[Inputs, dict[int, Floats]]:
            return entry[0].inputs.of_rows(np.arange(0)), {i: entry[1][i] for i in centres}

        inputs, floors = encoded.combine(
            outline, lambda a, b: (a[0], {i: np.minimum(a[1][i], b[1][i]) for i in a[1]})
        )
        return Stock(
            inputs,
            encoded.map(itemgetter(0)),
            False,
            data.weights is not None,
            {i: Coarse(floors[i], centres[i]) for i in centres},
            max(data.sizes),
        )

    def only(self, rows: Parts[Ints], fold: Parts[Ints] | None = None) -> Stock:
        """These rows of each part, and the fold of every row."""
        folds = rows.map(lambda own: own[:0]) if fold is None else fold.beside(rows).map(lambda p: p[0][p[1]])
        chosen = rows.beside(folds).map(lambda pair: tuple(own.astype(np.uint32) for own in pair)).kept()

        def narrowed(pair: tuple[Plot, tuple[Array, ...]]) -> Plot:
            plot, (own, numbers) = pair
            return Plot(
                plot.inputs, own, plot.weight if len(own) == len(plot.rows) else plot.weight[own], numbers
            )

        return replace(self, plots=self.plots.beside(chosen).map(narrowed))

    def compact(self) -> Stock:
        """In longer partitions, since each sends tables of the same size, and bins take less room than cells."""
        room = self.longest * (16 * len(self.inputs.binned) + CASE_ROOM)
        return replace(self, plots=self.plots.merged(_end_to_end, room))

    def roots(self, samples: Ints | None = None) -> Frontier:
        """A root without each of the folds ``samples``; -1 leaves no row out. By default, that one alone."""
        left_out = np.array([-1]) if samples is None else samples
        if self.in_memory:
            return self.plots.each(partial(_roots, left_out))[0]
        return self.frontier(self.plots.map(lambda plot: _roots(left_out, plot).cases), len(left_out) * [0])

    def frontier(
        self, cases: Parts[Cases], depth: Ints | list[int], weighted: bool = False
    ) -> SummedFrontier:
        """Roots that hold these cases of each partition."""
        depths, weighted = np.array(depth, np.int64), weighted or self.weighted
        return SummedFrontier.over(
            self.inputs, self.plots, cases, depths, np.arange(len(depths)), weighted, self.coarse
        )

    def totals(self) -> Floats:
        """Those of one node that holds every row."""
        if not self.in_memory:
            return self.roots().totals
        unranked = self.inputs._replace(ranked=self.inputs.ranked[:0])
        return self.plots.each(lambda plot: _roots(np.array([-1]), plot._replace(inputs=unranked)).totals)[0]


def stand_ins(data: TrainingSet, inputs: list[int], bins: str) -> dict[int, tuple[Column, Floats | None]]:
    """For these ordered inputs of a partitioned table, a short column with weights that is spread as it is.

    That is exact up to ``MOST_VALUES`` values. An input with more is sampled, and a notice says it gets ``bins``.
    """
    few = (i for i in inputs if data.inputs[i].field.levels or data.inputs[i].n_distinct <= MOST_VALUES)
    values = {i: data.inputs[i].tally()[0] for i in few}

    def weigh(part: TrainingSet) -> list[Array]:
        known = {i: ~part.inputs[i].missing for i in values}
        return [
            np.bincount(
                np.searchsorted(own, part.inputs[i].cells[known[i]]), part.row_weights()[known[i]], len(own)
            )
            + 0.0
            for i, own in values.items()
        ]

    counts = [data.inputs[i].tally()[1].astype(np.float64) for i in values]
    weights = counts if data.weights is None else data.parts.total(weigh)
    found: dict[int, tuple[Column, Floats | None]] = {
        i: (Column(Field(data.inputs[i].name, "numeric"), own), weight)
        for (i, own), weight in zip(values.items(), weights, strict=True)
    }
    if many := [i for i in inputs if i not in values]:
        sample = data.with_inputs(data.inputs[i] for i in many).sample(SAMPLED)
        found |= {i: (column, sample.weights) for i, column in zip(many, sample.inputs, strict=True)}
        note_quantiles(sample.names[:-1], bins, "the tree")
    return found


def _plot(inputs: Inputs, data: TrainingSet, unit: float) -> Plot:
    rows = np.arange(data.n_rows, dtype=np.uint32)
    return Plot(inputs, rows, data.row_weights() / unit, rows[:0])


def _encoded(
    edges: dict[int, Floats], values: dict[int, Floats], unit: float, part: TrainingSet
) -> tuple[Plot, dict[int, Floats]]:
    codes, floors = [column.cells for column in part.inputs], {}
    for i, own in edges.items():
        cells = np.require(part.inputs[i].cells, np.float64, ("C", "W"))
        if part.inputs[i].field.categorical:
            cells[cells < 0] = np.nan
        codes[i], floors[i] = np.empty(part.n_rows, np.int32), np.full(len(own), np.inf)
        stock_kernels.put_in_bins(cells, np.array(own), codes[i], floors[i])
    distinct = [
        values.get(i, np.arange(len(c.field.levels), dtype=np.float64)) for i, c in enumerate(part.inputs)
    ]
    return _plot(Inputs.laid_out(part, codes, distinct), part, unit), floors


def _end_to_end(plots: list[Plot]) -> Plot:
    starts = np.cumsum([0, *(len(plot.inputs.bins) for plot in plots[:-1])], dtype=np.uint32)
    by_row: dict[str, Any] = {
        name: np.concatenate([getattr(plot.inputs, name) for plot in plots])
        for name in ("bins", "label", "value")
    }
    rows = np.concatenate([plot.rows + start for plot, start in zip(plots, starts, strict=True)])
    weight, fold = (np.concatenate([getattr(plot, name) for plot in plots]) for name in ("weight", "fold"))
    return Plot(plots[0].inputs._replace(**by_row), rows, weight, fold)


def _roots(samples: Ints, plot: Plot) -> Frontier:
    parts = [np.arange(len(plot.rows)) if k < 0 else np.flatnonzero(plot.fold != k) for k in samples]
    chosen = np.concatenate(parts) if len(parts) > 1 or samples[0] >= 0 else slice(None)
    return Frontier.of(
        plot.inputs, np.array([len(part) for part in parts]), plot.rows[chosen], plot.weight[chosen]
    )

"""An assessment of outcomes that lie in partitions, from sums over them."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from glassmine.base.arrays import Floats
from glassmine.base.notices import note
from glassmine.data.parts import Parts, drawn
from glassmine.data.tallies import Tally
from glassmine.evaluation import significance
from glassmine.evaluation.assessment import Assessment
from glassmine.evaluation.curves import Scored
from glassmine.evaluation.outcomes import Outcomes
from glassmine.evaluation.scores import Mean, Metric, area_of, placements, ranked_classes

MOST_SCORES, MOST_IN_ALL = 65_536, 500_000  # distinct probabilities of one class, and of all
PLOTTED = 50_000  # rows
WEIGHT, SQUARES, ROWS, MOMENT = range(4)  # what is summed at each probability


def summed_assessment(parts: Parts[Outcomes]) -> Assessment:
    """No part is empty. Everything is worked out now, as the parts may be gone when it is read."""
    sizes = parts.each(lambda part: len(part.actual))
    share = min(1.0, PLOTTED / sum(sizes))
    assessment = _Summed(Outcomes.pooled(parts.each(partial(_some, share))), parts, sum(sizes))
    _ = assessment.measures
    return assessment


def _some(share: float, part: Outcomes) -> Outcomes:
    """Rows to plot against the truth, which only a number needs."""
    size = len(part.actual)
    rows = drawn(size, min(size, math.ceil(share * size)) if part.schema.regression else 1, 0)
    arrays = {name: getattr(part, name)[rows] for name in ("actual", "predicted", "probabilities", "weights")}
    return replace(part, **arrays)


@dataclass(frozen=True, eq=False)
class _Summed(Assessment):
    """``outcomes`` is only a sample."""

    all_parts: Parts[Outcomes]
    n_rows: int

    @property
    def parts(self) -> Parts[Outcomes]:
        return self.all_parts

    @cached_property
    def _tables(self) -> tuple[list[Tally], list[Floats]]:
        """For each class, its probabilities, and the sums by [what, other or hit, probability]."""
        most = min(MOST_SCORES, MOST_IN_ALL // len(self.outcomes.schema.classes))
        tallies = self.parts.combine(
            lambda part: [Tally.of(scores).thinned(most) for scores in part.probabilities.T],
            lambda one, other: [a.joined(b, most) for a, b in zip(one, other, strict=True)],
        )
        if not all(tally.exact for tally in tallies):
            note(
                f"Over partitions, probabilities are ranked in up to {most:,} quantiles, so AUC, gains and "
                "calibration may differ slightly from one machine's."
            )
        return tallies, self.parts.total(partial(_sums, [tally.values for tally in tallies]))

    @cached_property
    def scored(self) -> Scored:
        tally, sums = (each[self.outcomes.positive] for each in self._tables)
        assert isinstance(tally, Tally) and not isinstance(sums, Tally)
        hit, at = np.nonzero(sums[ROWS])
        scores = (
            tally.values[at] if tally.exact else sums[MOMENT].sum(axis=0)[at] / sums[WEIGHT].sum(axis=0)[at]
        )
        return Scored(hit == 1, scores, sums[WEIGHT, hit, at], sums[SQUARES, hit, at], sums[ROWS, hit, at])

    def estimate(self, metric: Metric) -> significance.Estimate:
        influence: Callable[[Outcomes], Floats]
        if isinstance(metric, Mean):
            mean = self.mean(metric.per_row)
            value, influence = (
                mean**metric.power,
                partial(metric.influence_among, mean, self.weight, self.n_rows),
            )
        else:
            tallies, sums = self._tables
            classes = ranked_classes(np.flatnonzero(self.confusion.sum(axis=1)), len(tallies)).tolist()
            if not classes:
                return significance.delong(math.nan, np.zeros(0))
            value = float(np.mean([area_of(*sums[k][WEIGHT, ::-1]) for k in classes]))
            tables = {
                k: (
                    tallies[k].values,
                    placements(
                        sums[k][WEIGHT, 1], sums[k][WEIGHT, 0], int(sums[k][ROWS, 1].sum()), self.n_rows
                    ),
                )
                for k in classes
            }
            influence = partial(_placed, tables)
        variance = self.parts.total(lambda part: np.square(influence(part)).sum())
        return significance.delong(value, np.sqrt([variance]))


def _sums(edges: list[Floats], part: Outcomes) -> list[Floats]:
    tables, w = [], part.weights
    for position, own in enumerate(edges):
        hit, score = part.against_rest(position)
        cell = hit * len(own) + np.searchsorted(own, score)
        sums = [np.bincount(cell, values, 2 * len(own)) for values in (w, w * w, None, w * score)]
        tables.append(np.array(sums, dtype=np.float64).reshape(4, 2, -1))
    return tables


def _placed(tables: dict[int, tuple[Floats, tuple[Floats, Floats]]], part: Outcomes) -> Floats:
    total = np.zeros(len(part.actual))
    for position, (edges, (of_hit, of_other)) in tables.items():
        hit, score = part.against_rest(position)
        rank = np.searchsorted(edges, score)
        total += np.where(hit, of_hit[rank], of_other[rank])
    return part.weights * total / len(tables)

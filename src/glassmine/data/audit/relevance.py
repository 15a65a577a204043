"""Each input against the target, one at a time: chi-square, analysis of variance, or a correlation's t."""

import math
from typing import NamedTuple

import numpy as np

from glassmine.base.arrays import Array, Floats, Ints
from glassmine.base.tails import holm, log_chi_square_tail, log_f_tail
from glassmine.base.threads import parallel_map
from glassmine.data.audit.results import Measure, Relevance
from glassmine.data.column import Column
from glassmine.data.dataset import TrainingSet
from glassmine.data.schema import Field
from glassmine.data.spread import standardise


class Effect(NamedTuple):
    """``n`` is the weight of the rows that count. ``df`` is the test's; an F test has n - df - 1 more.

    ``span`` is the smaller side of a contingency table, less one.
    """

    measure: Measure
    value: float
    n: float
    df: int
    span: int = 1


class Cells(NamedTuple):
    """The filled cells of a contingency table."""

    rows: Ints
    columns: Ints
    counts: Floats


class Pair(NamedTuple):
    """A few weighted rows that stand for many: they have the same counts, means and (co)variances."""

    one: Array
    other: Array
    weights: Floats

    @staticmethod
    def of(one: Column, other: Column, weights: Floats) -> Pair:
        known = np.ones(len(weights), dtype=np.bool_)
        for column in (one, other):
            known &= column.field.categorical or ~column.missing
        return Pair(one.cells[known], other.cells[known], weights[known])._condensed()

    def joined(self, later: Pair) -> Pair:
        return Pair._make(map(np.append, self, later, strict=True))._condensed()

    def effect(self, one: Field, other: Field) -> Effect:
        return effect(Column(one, self.one), Column(other, self.other), self.weights)

    def _condensed(self) -> Pair:
        one, other, weights = self
        if len(weights) <= 4:
            return self
        if one.dtype.kind == other.dtype.kind == "i":
            rows, columns, counts = cross(one + 1, other + 1, weights)
            return Pair(rows - 1, columns - 1, counts)
        if other.dtype.kind == "i":
            second, first, weights = Pair(other, one, weights)._condensed()
            return Pair(first, second, weights)
        y = standardise(other)
        if one.dtype.kind == "i":  # two rows for each category, a standard deviation either side of its mean
            codes, place = np.unique(one, return_inverse=True)
            sizes = np.bincount(place, weights)
            means = np.bincount(place, weights * y.scores) / sizes
            sds = np.sqrt(np.bincount(place, weights * (y.scores - means[place]) ** 2) / sizes)
            return Pair(
                np.tile(codes, 2), y.mean + y.sd * np.append(means - sds, means + sds), np.tile(sizes / 2, 2)
            )
        x = standardise(one)  # two rows on each principal axis
        scores = np.array([x.scores, y.scores])
        variances, axes = np.linalg.eigh(np.cov(scores, aweights=weights, bias=True))
        arms = axes * np.sqrt(2 * np.maximum(variances, 0))
        points = np.average(scores, axis=1, weights=weights)[:, None] + np.hstack([arms, -arms])
        return Pair(x.mean + x.sd * points[0], y.mean + y.sd * points[1], np.full(4, weights.sum() / 4))


def rank_inputs(data: TrainingSet) -> tuple[Relevance, ...]:
    """Most significant first. A missing category is a level of its own; a missing number is left out."""
    if data.in_memory:
        effects = parallel_map(lambda column: effect(column, data.target, data.weights), data.inputs)
    else:
        pairs = data.parts.combine(
            lambda part: [Pair.of(column, part.target, part.row_weights()) for column in part.inputs],
            lambda one, other: list(map(Pair.joined, one, other, strict=True)),
        )
        effects = [
            pair.effect(c.field, data.target.field) for c, pair in zip(data.inputs, pairs, strict=True)
        ]
    measures, *numbers = zip(*effects, strict=True)
    log_p = log_p_values(np.array(measures) == "V", *(np.array(values) for values in numbers))
    adjusted = holm(log_p)
    return tuple(
        Relevance(data.inputs[i].name, measures[i], effects[i].value, float(log_p[i]), float(adjusted[i]))
        for i in np.argsort(log_p, kind="stable")
    )


def log_p_values(tables: Array, value: Array, n: Array, df: Array, span: Array) -> Floats:
    """The tests of many effects at once. ``tables`` marks the chi-square tests."""
    log_p, share = np.zeros(len(value)), np.minimum(np.square(value, dtype=np.float64), 1 - 1e-16)
    chi, f = tables & (df > 0), ~tables & (df > 0) & (n - df > 1)
    log_p[chi] = log_chi_square_tail((share * n * span)[chi], df[chi])
    within = (n - df - 1.0)[f]
    log_p[f] = log_f_tail(share[f] / (1 - share[f]) * within / df[f], df[f], within)
    return log_p


def effect(one: Column, other: Column, weights: Floats | None) -> Effect:
    """How strongly two columns go together, by the measure that suits their types."""
    if one.field.categorical and other.field.categorical:
        return _cramers_v(cross(one.cells + 1, other.cells + 1, weights))
    if other.field.categorical:
        one, other = other, one
    known = ~other.missing if one.field.categorical else ~(one.missing | other.missing)
    rows = slice(None) if known.all() else np.flatnonzero(known)
    weights = None if weights is None else weights[rows]
    if not known.any():
        return Effect("eta" if one.field.categorical else "r", 0.0, 0.0, 0)
    if one.field.categorical:
        return _eta(one.cells[rows] + 1, other.cells[rows], weights)
    return _pearson(one.cells[rows], other.cells[rows], weights)


def cross(one: Array, other: Array, weights: Floats | None) -> Cells:
    """Count pairs of codes from 0, in memory that grows with the rows and not with the table."""
    width = int(other.max()) + 1
    pairs = one.astype(np.int64) * width + other
    if int(one.max()) * width <= 4 * len(pairs):
        counts = np.bincount(pairs, weights)
        filled = np.flatnonzero(counts)
        counts = counts[filled]
    else:
        filled, inverse = np.unique(pairs, return_inverse=True)
        counts = np.bincount(inverse, weights)
    return Cells(filled // width, filled % width, counts.astype(np.float64))


def _cramers_v(cells: Cells) -> Effect:
    rows, columns = np.bincount(cells.rows, cells.counts), np.bincount(cells.columns, cells.counts)
    fewer, more = sorted(int(np.count_nonzero(margin)) - 1 for margin in (rows, columns))
    phi_square = np.sum(cells.counts / rows[cells.rows] * cells.counts / columns[cells.columns]) - 1
    value = math.sqrt(min(max(phi_square / max(fewer, 1), 0.0), 1.0))
    return Effect("V", value, float(rows.sum()), fewer * more, fewer)


def _eta(groups: Array, values: Floats, weights: Floats | None) -> Effect:
    scores, weighted = _centred(values, weights)
    sizes, sums = np.bincount(groups, weights), np.bincount(groups, weighted)
    between, total = np.sum(sums[sizes > 0] ** 2 / sizes[sizes > 0]), np.einsum("i,i", scores, weighted)
    value = math.sqrt(min(between / total, 1.0)) if total > 0 else 0.0
    return Effect("eta", value, float(sizes.sum()), int(np.count_nonzero(sizes)) - 1)


def _pearson(one: Floats, other: Floats, weights: Floats | None) -> Effect:
    (x, weighted_x), (y, weighted_y) = _centred(one, weights), _centred(other, weights)
    scale = math.sqrt(np.einsum("i,i", x, weighted_x) * np.einsum("i,i", y, weighted_y))
    value = min(max(float(np.einsum("i,i", x, weighted_y)) / scale, -1.0), 1.0) if scale > 0 else 0.0
    return Effect("r", value, len(x) if weights is None else float(weights.sum()), 1)


def _centred(values: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
    """Scores about the weighted mean, alone and times the weights."""
    scores = standardise(values).scores
    if weights is None:
        return scores, scores
    scores -= np.average(scores, weights=weights)
    return scores, scores * weights

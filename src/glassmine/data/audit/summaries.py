"""One column's line in the data dictionary, and the rule for which of its values may be shown."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from glassmine.base.arrays import Array, Flags, Floats, Ints
from glassmine.base.words import counted
from glassmine.data.audit.results import Graph, Role, Statistics, Summary
from glassmine.data.bins import bin_codes, bin_labels, equal_frequency
from glassmine.data.column import Column
from glassmine.data.dataset import Dataset, TrainingSet
from glassmine.data.spread import FAR, OutlierRule, limits, quantile, standardise

MOST_BARS = 20
MOST_LEVELS = 12  # named in a summary; a column with more has "many"
MOST_GROUPS = 7
FEW_ROWS = 5  # among many levels, one with fewer rows could point to a person


class Overlay(NamedTuple):
    """Each row's group of the target, and its weight. With no target there is one group and no label."""

    labels: tuple[str, ...]
    codes: Ints
    weights: Floats | None


@dataclass(frozen=True)
class Profile:
    """A summary with the working that the warnings reuse, which is never saved.

    ``counts`` are the rows of each level, or of each of a number's sorted distinct ``values``.
    """

    column: Column
    summary: Summary
    counts: Ints
    values: Floats


def overlay(data: Dataset, training: TrainingSet | None, weights: Floats | None) -> Overlay:
    """Group rows by class, or by thirds of a numeric target."""
    if training is None:
        return Overlay((), np.zeros(data.n_rows, dtype=np.int64), weights)
    target = training.target
    if target.field.categorical:
        shown = _commonest(target, np.bincount(target.cells), MOST_GROUPS - 1)
        labels = [target.field.levels[i] for i in np.sort(shown)]
        groups = _positions(np.sort(shown), len(target.field.levels))[target.cells]
        labels += ["(other classes)"] * (len(shown) < len(target.field.levels))
    else:
        cuts = equal_frequency(target, 3, training.weights)
        groups = bin_codes(target.cells, cuts).astype(np.int64)
        labels = list(bin_labels(cuts, "numeric"))
    counts = np.ones(data.n_rows, dtype=np.bool_) if weights is None else weights > 0
    blank = data[target.name].missing
    codes = np.where(blank & counts, len(labels), 0)
    codes[counts & ~blank] = groups
    return Overlay((*labels, *["(missing)"] * bool((blank & counts).any())), codes, weights)


def summarise(column: Column, role: Role, groups: Overlay, rule: OutlierRule) -> Profile:
    """Of an identifier or an excluded column, only counts are told."""
    missing = int(np.count_nonzero(column.missing))
    ordered = values = np.empty(0)
    if column.field.categorical:
        counts = np.bincount(column.cells + 1, minlength=len(column.field.levels) + 1)[1:]
    else:
        ordered = np.sort(column.cells)[: len(column.cells) - missing]
        starts = np.flatnonzero(np.concatenate(([True], ordered[1:] > ordered[:-1])))[: len(ordered)]
        values, counts = ordered[starts], np.diff(starts, append=len(ordered))
    how = column.field.how_read().partition("; ")[2]  # past the type, which has its own place
    summary = Summary(column.name, column.field.kind, role, missing, int(np.count_nonzero(counts)), how)
    if role in ("identifier", "excluded") or summary.distinct == 0:
        return Profile(column, summary, counts, values)
    if column.field.categorical:
        shown = _commonest(column, counts, MOST_LEVELS)
        levels = tuple((column.field.levels[i], int(counts[i])) for i in shown)
        summary = replace(summary, levels=levels, graph=_level_graph(column, shown, summary.distinct, groups))
    else:
        graph = _histogram(column, _edges(ordered, values), groups)
        summary = replace(summary, statistics=_statistics(ordered, rule), graph=graph)
    return Profile(column, summary, counts, values)


def nameable(column: Column, counts: Ints) -> Flags:
    """The levels that may stand on a page: none of free text, and no rare one among many."""
    distinct, filled = np.count_nonzero(counts), counts.sum()
    if distinct <= MOST_LEVELS and 2 * distinct <= filled:
        return counts > 0
    rare = counts < FEW_ROWS
    sample = column.field.levels[:: max(1, len(counts) // 200)]
    wordy = sum(level.count(" ") for level in sample) >= 3 * len(sample)
    free_text = counts[rare].sum() > filled * (0.1 if wordy else 0.5)
    return np.zeros_like(rare) if free_text else ~rare


def _commonest(column: Column, counts: Ints, most: int) -> Ints:
    allowed = np.flatnonzero(nameable(column, counts))
    return allowed[np.argsort(-counts[allowed], kind="stable")[:most]]


def _positions(shown: Ints, n_levels: int) -> Ints:
    """From a level's code to its place in ``shown``. Other levels come next, and missing cells last."""
    lookup = np.full(n_levels + 1, len(shown))
    lookup[shown], lookup[-1] = np.arange(len(shown)), len(shown) + 1
    return lookup


def _level_graph(column: Column, shown: Ints, distinct: int, groups: Overlay) -> Graph | None:
    if len(shown) == 0:
        return None
    shown = np.sort(shown) if column.field.kind == "ordinal" else shown
    labels = [column.field.levels[i] for i in shown]
    if others := distinct - len(shown):
        labels.append(f"({counted(others, 'other level')})")
    bars = _positions(shown, len(column.field.levels))[column.cells]
    return Graph(_tally(bars, len(labels), groups), labels=tuple(labels))


def _edges(ordered: Floats, values: Floats) -> Floats:
    """Equal steps. A long thin tail is folded into the end bar, and whole numbers get whole steps."""
    low, high = float(values[0]), float(values[-1])
    inner = float(ordered[len(ordered) // 200]), float(ordered[-1 - len(ordered) // 200])
    if 0 < inner[1] / 2 - inner[0] / 2 < high / 4 - low / 4:
        low, high = inner
    if max(-low, high) < 1e15 and (values[:1000] == np.floor(values[:1000])).all() and high - low >= 1:
        step = math.ceil((high - low + 1) / MOST_BARS)
        return low + step * np.arange(math.ceil((high - low + 1) / step) + 1.0)
    shares = np.linspace(0, 1, MOST_BARS + 1 if low < high else 2)
    return low * (1 - shares) + high * shares


def _histogram(column: Column, edges: Floats, groups: Overlay) -> Graph:
    n_bars = len(edges) - 1
    with np.errstate(over="ignore"):  # a value far beyond the edges belongs to the end bar all the same
        bars = (column.cells - edges[0]) / (edges[1] - edges[0] or 1.0)
    np.clip(bars, 0, n_bars - 1, out=bars)
    bars[column.missing] = n_bars
    return Graph(_tally(bars.astype(np.int64), n_bars, groups), edges=tuple(edges.tolist()))


def _tally(bars: Array, n_bars: int, groups: Overlay) -> tuple[tuple[float, ...], ...]:
    """Rows whose bar is ``n_bars`` or more are not drawn."""
    n_groups = max(1, len(groups.labels))
    counts = np.bincount(bars * n_groups + groups.codes, groups.weights, n_bars * n_groups)
    return tuple(map(tuple, counts[: n_bars * n_groups].reshape(n_bars, n_groups).T.tolist()))


def _statistics(ordered: Floats, rule: OutlierRule) -> Statistics:
    n, standard = len(ordered), standardise(ordered)
    cubes = float(np.einsum("i,i,i", standard.scores, standard.scores, standard.scores))
    far, extreme = (
        n - int(np.searchsorted(ordered, high, side="right") - np.searchsorted(ordered, low))
        for low, high in (limits(ordered, standard, rule, distance) for distance in FAR[rule])
    )
    return Statistics(
        minimum=float(ordered[0]),
        lower_quartile=quantile(ordered, 0.25),
        median=quantile(ordered, 0.5),
        upper_quartile=quantile(ordered, 0.75),
        maximum=float(ordered[-1]),
        mean=standard.mean,
        sd=standard.sd if n > 1 else None,
        skewness=n * cubes / ((n - 1) * (n - 2)) if n > 2 and standard.sd > 0 else None,
        outliers=far - extreme,
        extremes=extreme,
    )

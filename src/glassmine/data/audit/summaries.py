"""One column's line in the data dictionary, and the rule for which of its values may be shown."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from glassmine.base.arrays import Array, Flags, Floats, Ints
from glassmine.base.threads import parallel_map
from glassmine.base.words import counted
from glassmine.data.audit.counting import Counted, counted_columns, distinct_values
from glassmine.data.audit.results import Graph, Role, Statistics, Summary
from glassmine.data.bins import bin_codes, bin_labels, equal_frequency
from glassmine.data.column import Column
from glassmine.data.dataset import Dataset, TrainingSet
from glassmine.data.schema import Field
from glassmine.data.spread import FAR, OutlierRule, limits, quantile
from glassmine.data.tallies import MOST_POINTS, Tally

MOST_BARS = 20
MOST_LEVELS = 12  # named in a summary; a column with more has "many"
MOST_GROUPS = 7
FEW_ROWS = 5  # among many levels, one with fewer rows could point to a person


class Overlay(NamedTuple):
    """How rows fall into groups of the target. With no target there is one group and no label.

    ``groups`` has that of each of the ``target``'s levels, or of each bin between ``cuts``, and last of a blank.
    """

    labels: tuple[str, ...]
    weights: str | None
    target: Field | None = None
    cuts: Floats | None = None
    groups: Ints = np.zeros(1, dtype=np.int64)

    def codes(self, part: Dataset) -> Ints:
        if self.target is None:
            return np.zeros(part.n_rows, dtype=np.int64)
        cells = (
            part.cells(self.target)
            if self.cuts is None
            else bin_codes(part[self.target.name].cells, self.cuts)
        )
        return self.groups[cells]


@dataclass(frozen=True)
class Profile:
    """A summary with the working that the warnings reuse, which is never saved.

    ``counts`` are the rows of each level, or of each of a number's sorted distinct ``values``. Unless they are
    ``exact``, those between the two least and the two greatest are quantiles.
    """

    column: Column
    summary: Summary
    counts: Ints
    values: Floats
    exact: bool


class _Chart(NamedTuple):
    """A column's bars: the bar of each level, or the edges of a number's, with its two pairs of limits."""

    n_bars: int
    bars: Array
    limits: tuple[tuple[float, float], ...] = ()


def overlay(mined: Dataset, training: TrainingSet | None, weights: str | None) -> Overlay:
    """Group rows by class, or by thirds of a numeric target."""
    if training is None:
        return Overlay((), weights)
    target, cuts = training.target, None
    if target.field.categorical:
        shown = np.sort(_commonest(target, target.tally()[1], MOST_GROUPS - 1))
        labels = [target.field.levels[i] for i in shown]
        groups = _positions(shown, len(target.field.levels))[:-1]
        labels += ["(other classes)"] * (len(shown) < len(target.field.levels))
        if not mined[target.name].field.categorical:
            cuts = target.field.labels().astype(np.float64)[:-1]
    else:
        most = None if training.in_memory else MOST_POINTS
        tally = training.parts.combine(
            lambda own: Tally.of(own.target.cells, own.weights).thinned(most), Tally.joined
        )
        cuts = equal_frequency(Column(target.field, tally.values), 3, tally.counts)
        labels, groups = list(bin_labels(cuts, "numeric")), np.arange(len(cuts) + 1)
    blanks = bool(mined[target.name].n_missing)
    return Overlay(
        (*labels, *["(missing)"] * blanks),
        weights,
        target.field,
        cuts,
        np.append(groups, len(labels) * blanks),
    )


def summarise(data: Dataset, roles: Sequence[Role], groups: Overlay, rule: OutlierRule) -> list[Profile]:
    """Of an identifier or an excluded column, only counts are told."""
    profiles, charts, tallies = [], {}, counted_columns(data)
    for column, role, own in zip(data.columns, roles, tallies, strict=True):
        how = column.field.how_read().partition("; ")[2]  # past the type, which has its own place
        distinct = distinct_values(data, column, own, role == "identifier")
        summary = Summary(column.name, column.field.kind, role, data.n_rows - len(own.tally), distinct, how)
        if role not in ("identifier", "excluded") and distinct:
            described = _levels if column.field.categorical else partial(_numbers, rule)
            summary, charts[column.name] = described(column, summary, own)
        profiles.append(Profile(column, summary, own.tally.counts, own.tally.values, own.tally.exact))
    drawn = dict(zip(charts, data.parts.total(partial(_draw, charts, groups)), strict=True))
    return [
        _filled(profile, *drawn[name]) if (name := profile.column.name) in drawn else profile
        for profile in profiles
    ]


def _filled(profile: Profile, counts: Floats, beyond: Ints) -> Profile:
    graph, statistics = profile.summary.graph, profile.summary.statistics
    summary = replace(
        profile.summary,
        graph=graph and replace(graph, counts=tuple(map(tuple, counts.T.tolist()))),
        statistics=statistics
        and replace(statistics, outliers=int(beyond[0] - beyond[1]), extremes=int(beyond[1])),
    )
    return dataclasses.replace(profile, summary=summary)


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


def _levels(column: Column, summary: Summary, counted_levels: Counted) -> tuple[Summary, _Chart]:
    counts, names = counted_levels.tally.counts, column.field.levels
    shown = _commonest(column, counts, MOST_LEVELS)
    levels = tuple((names[i], int(counts[i])) for i in shown)
    shown = np.sort(shown) if column.field.kind == "ordinal" else shown
    labels = [names[i] for i in shown]
    if others := summary.distinct - len(shown):
        labels.append(f"({counted(others, 'other level')})")
    graph = Graph((), labels=tuple(labels)) if len(shown) else None
    return replace(summary, levels=levels, graph=graph), _Chart(len(labels), _positions(shown, len(names)))


def _numbers(rule: OutlierRule, column: Column, summary: Summary, own: Counted) -> tuple[Summary, _Chart]:
    ordered, moments = own.tally, own.moments
    statistics = Statistics(
        minimum=ordered[0],
        lower_quartile=quantile(ordered, 0.25),
        median=quantile(ordered, 0.5),
        upper_quartile=quantile(ordered, 0.75),
        maximum=ordered[-1],
        mean=moments.mean,
        sd=moments.sd if moments.n > 1 else None,
        skewness=moments.skewness,
        outliers=0,
        extremes=0,
    )
    edges = _edges(ordered, ordered.values)
    far = tuple(limits(ordered, moments.mean, moments.sd, rule, distance) for distance in FAR[rule])
    graph = Graph((), edges=tuple(edges.tolist()))
    return replace(summary, statistics=statistics, graph=graph), _Chart(len(edges) - 1, edges, far)


def _edges(ordered: Tally, values: Floats) -> Floats:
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


def _draw(charts: Mapping[str, _Chart], overlaid: Overlay, part: Dataset) -> list[tuple[Floats, Ints]]:
    """For each chart, the weight by [bar, group], and the rows beyond each pair of limits."""
    codes, n_groups = overlaid.codes(part), max(1, len(overlaid.labels))
    weights = None if overlaid.weights is None else np.nan_to_num(part[overlaid.weights].cells)

    def draw(name: str) -> tuple[Floats, Ints]:
        column, chart = part[name], charts[name]
        bars = chart.bars[column.cells] if column.field.categorical else _bars(column, chart.bars)
        size = chart.n_bars * n_groups  # rows of later bars are not drawn
        counts = np.bincount(bars * n_groups + codes, weights, size)[:size].reshape(-1, n_groups)
        beyond = [
            np.count_nonzero((column.cells < low) | (column.cells > high)) for low, high in chart.limits
        ]
        return counts, np.array(beyond)  # type: ignore[return-value]

    return parallel_map(draw, charts)


def _bars(column: Column, edges: Floats) -> Ints:
    n_bars = len(edges) - 1
    with np.errstate(over="ignore"):  # a value far beyond the edges belongs to the end bar all the same
        bars = (column.cells - edges[0]) / (edges[1] - edges[0] or 1.0)
    np.clip(bars, 0, n_bars - 1, out=bars)
    bars[column.missing] = n_bars
    return bars.astype(np.int64)

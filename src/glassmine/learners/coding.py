"""Learning a coding from training rows: medians, scales, and which levels get a column."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta

from glassmine.base.arrays import Floats
from glassmine.base.errors import GlassmineError
from glassmine.base.notices import note
from glassmine.base.threads import parallel_map
from glassmine.base.words import counted, listing, quoted
from glassmine.data.column import Column
from glassmine.data.dataset import TrainingSet
from glassmine.data.selection import selected
from glassmine.forms.coding import BLOCK, Coding, Indicator, Number

MaxLevels = Annotated[
    int, Meta(ge=2, description="Most levels of an input that are told apart; rarer ones are pooled.")
]

MOST_COLUMNS = 5000
FEW_MISSING = 5  # with fewer missing cells than this, being missing gets no column of its own
FAR = 1e12  # standard deviations from the mean, beyond which a value is cut
HUGE = 1e300
LARGEST_TARGET = 1e250  # leaves room for a prediction at an input's bound

_UNITS = {"date": " (per day since 1970)", "datetime": " (per second since 1970)"}


class Moments(NamedTuple):
    mean: float
    sd: float


UNSCALED = Moments(0.0, 1.0)


def moments(values: Floats, weights: Floats | None) -> Moments:
    """The mean and standard deviation, without overflow. A constant has a deviation of exactly 0."""
    low, high = float(values.min()), float(values.max())
    if high - low < 1 / HUGE:
        return Moments(low, 0.0)
    peak = max(-low, high)
    scaled = values / peak
    mean = float(np.average(scaled, weights=weights))
    scaled -= mean
    scaled *= scaled
    return Moments(mean * peak, float(np.sqrt(np.average(scaled, weights=weights))) * peak)


type Weighed = tuple[float, Moments]  # some values' weight, and their moments


def weighed(values: Floats, weights: Floats | None) -> Weighed:
    if not len(values):
        return 0.0, Moments(0.0, 0.0)
    return float(len(values) if weights is None else weights.sum()), moments(values, weights)


def pooled(one: Weighed, other: Weighed) -> Weighed:
    """The same of two sets of values together."""
    (w, (mean, sd)), (v, (second, also)) = one, other
    if not (w and v):
        return one if w else other
    p, q, gap = w / (w + v), v / (w + v), second - mean
    return w + v, Moments(mean + q * gap, math.hypot(p**0.5 * sd, q**0.5 * also, (p * q) ** 0.5 * gap))


def target_moments(data: TrainingSet) -> Moments:
    return data.parts.combine(lambda part: weighed(part.target.cells, part.weights), pooled)[1]


def mean_weight(data: TrainingSet) -> float:
    return data.total_weight() / data.n_rows


def learn_coding(data: TrainingSet, max_levels: int, references: Mapping[str, str] | None = None) -> Coding:
    """Standardised numbers and an indicator for each level. An input that does not vary gets no column.

    With ``references``, one level of each input is left without an indicator, as a regression needs: the
    one named there, or else the first.
    """

    if data.schema.regression and (peak := max(map(abs, data.target.extremes))) > LARGEST_TARGET:
        raise GlassmineError(
            f"{quoted(data.target.name)} reaches {peak:.3g}, and beyond {LARGEST_TARGET:g} this method's "
            "predictions could overflow. Give it in larger units, or remove the values that stand for blanks."
        )

    fills = _medians(data)
    groups: list[list[Number | Indicator]] = []
    summaries = data.parts.combine(
        partial(_summaries, fills), lambda a, b: list(map(_both, a, b, strict=True))
    )
    for index, (column, (totals, (_, spread))) in enumerate(zip(data.inputs, summaries, strict=True)):
        if column.field.categorical:
            groups.append([*_levels(index, column, totals, max_levels, references)])
        else:
            groups.append(_number(index, column, fills[index], spread, totals) if index in fills else [])
    indices = range(len(data.inputs))
    columns = [column for group in groups for column in group]
    if len(columns) > MOST_COLUMNS:
        widest = max(indices, key=lambda index: len(groups[index]))
        raise GlassmineError(
            f"The inputs make {len(columns):,} columns of numbers, and the limit is {MOST_COLUMNS:,}. Leave "
            f"some out with `exclude`, or lower `max_levels` ({quoted(data.inputs[widest].name)} makes the "
            f"most, {len(groups[widest]):,})."
        )
    if pooled := [c.name for c in data.inputs if len(c.field.levels) > max_levels]:
        note(f"The rarer levels of {listing(pooled)} are pooled, as `max_levels` is {max_levels:,}.")
    return Coding(
        tuple(column for column in columns if isinstance(column, Number)),
        tuple(column for column in columns if isinstance(column, Indicator)),
    )


def _missing_term(column: Column) -> str:
    return f"{column.name} is missing"


def _each[T](data: TrainingSet, measure: Callable[[int], T], indices: Sequence[int]) -> list[T]:
    return parallel_map(measure, indices) if data.n_rows > BLOCK else list(map(measure, indices))


type Summary = tuple[Floats, Weighed]  # the weight of missing cells and of each level, or of the rest


def _summaries(fills: Mapping[int, float], part: TrainingSet) -> list[Summary]:
    def summary(index: int) -> Summary:
        column, nothing = part.inputs[index], weighed(np.empty(0), None)
        if column.field.categorical:
            counts = np.bincount(column.cells + 1, part.weights, len(column.field.levels) + 1)
            return counts.astype(np.float64), nothing
        values = np.clip(column.cells, -HUGE, HUGE)
        values[column.missing] = fills.get(index, 0.0)
        spread = weighed(values, part.weights)
        blank = column.n_missing if part.weights is None else part.weights[column.missing].sum()
        return np.array([blank, spread[0] - blank]), spread

    return _each(part, summary, range(len(part.inputs)))


def _both(one: Summary, other: Summary) -> Summary:
    return one[0] + other[0], pooled(one[1], other[1])


def _number(
    index: int, column: Column, fill: float, spread: Moments, totals: Floats
) -> list[Number | Indicator]:
    mean, sd = spread
    columns: list[Number | Indicator] = []
    if sd > 0:
        low, high = max(mean - FAR * sd, -HUGE), min(mean + FAR * sd, HUGE)
        term = column.name + _UNITS.get(column.field.kind, "")
        columns.append(Number(index, term, 0.0, fill, low, high, mean, sd))
    if column.n_missing >= FEW_MISSING:
        share = float(totals[0] / totals.sum())
        columns.append(Indicator(index, _missing_term(column), share, missing=True))
    return columns


def _medians(data: TrainingSet) -> dict[int, float]:
    """Each numeric input's lower median, which is a value that occurs: a whole number, or a whole day."""
    numeric = [i for i, c in enumerate(data.inputs) if not c.field.categorical and c.n_missing < data.n_rows]
    if data.in_memory:
        found = _each(data, lambda i: _median(data.inputs[i], data.weights), numeric)
    else:
        weights = data.parts.total(lambda p: [p.row_weights()[~p.inputs[i].missing].sum() for i in numeric])
        series = data.parts.map(lambda part: [(part.inputs[i].cells, part.weights) for i in numeric])
        found = selected(series, [(at, weight / 2) for at, weight in enumerate(weights)])
    return {i: min(max(value, -HUGE), HUGE) for i, value in zip(numeric, found, strict=True)}


def _median(column: Column, weights: Floats | None) -> float:
    known = ~column.missing if column.n_missing else slice(None)
    values = column.cells[known]
    if weights is None:
        middle = (len(values) - 1) // 2
        return float(np.partition(values, middle)[middle])
    return float(np.quantile(values, 0.5, weights=weights[known], method="inverted_cdf"))


def _levels(
    index: int, column: Column, totals: Floats, most: int, references: Mapping[str, str] | None
) -> list[Indicator]:
    names = column.field.levels
    blank, share = float(totals[0] / totals.sum()), totals[1:] / totals.sum()
    ranked = [level for level in np.argsort(-share, kind="stable").tolist() if share[level] > 0]
    if not ranked:
        return []
    asked = [level for level in ranked if references and names[level] == references.get(column.name)]
    apart = sorted({*(ranked if len(ranked) <= most else ranked[: most - 1]), *asked})
    pool = sorted(set(ranked) - set(apart))
    base = None if references is None else (asked or apart)[0]
    reference = None if base is None else names[base]

    # Missing cells have their own column if there are enough; else they join the commonest level, or, where
    # there is no reference to be mistaken for, no level. Levels that no row has go with them.
    own = column.n_missing >= FEW_MISSING
    host = None if own or references is None else ranked[0]
    unseen = tuple(np.flatnonzero(share == 0).tolist())
    columns = []
    for level in apart:
        term = f"{column.name} = {names[level]}"
        if level == base:
            continue
        if level == host:
            mean = float(share[level]) + blank
            columns.append(Indicator(index, term, mean, (level, *unseen), True, reference))
        else:
            columns.append(Indicator(index, term, float(share[level]), (level,), False, reference))
    if pool:
        term = f"{column.name} is one of {counted(len(pool), 'rarer level')}"
        columns.append(Indicator(index, term, float(share[pool].sum()), tuple(pool), False, reference))
    if own:
        columns.append(Indicator(index, _missing_term(column), blank, unseen, True, reference))
    return columns if own or len(ranked) > 1 else []

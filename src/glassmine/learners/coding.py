"""Learning a coding from training rows: medians, scales, and which levels get a column."""

from collections.abc import Mapping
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


def learn_coding(data: TrainingSet, max_levels: int, references: Mapping[str, str] | None = None) -> Coding:
    """Standardised numbers and an indicator for each level. An input that does not vary gets no column.

    With ``references``, one level of each input is left without an indicator, as a regression needs: the
    one named there, or else the first.
    """

    if data.schema.regression and (peak := np.abs(data.target.cells).max()) > LARGEST_TARGET:
        raise GlassmineError(
            f"{quoted(data.target.name)} reaches {peak:.3g}, and beyond {LARGEST_TARGET:g} this method's "
            "predictions could overflow. Give it in larger units, or remove the values that stand for blanks."
        )

    def code(index: int) -> list[Number | Indicator]:
        column = data.inputs[index]
        if column.field.categorical:
            return [*_levels(index, column, data.weights, max_levels, references)]
        return _number(index, column, data.weights)

    indices = range(len(data.inputs))
    groups = parallel_map(code, indices) if data.n_rows > BLOCK else [code(index) for index in indices]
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


def _number(index: int, column: Column, weights: Floats | None) -> list[Number | Indicator]:
    missing = column.missing
    blanks = int(np.count_nonzero(missing))
    if blanks == len(missing):
        return []
    values = np.clip(column.cells, -HUGE, HUGE)
    known = ~missing if blanks else slice(None)
    fill = _median(values[known], None if weights is None else weights[known])
    values[missing] = fill
    mean, sd = moments(values, weights)
    columns: list[Number | Indicator] = []
    if sd > 0:
        low, high = max(mean - FAR * sd, -HUGE), min(mean + FAR * sd, HUGE)
        term = column.name + _UNITS.get(column.field.kind, "")
        columns.append(Number(index, term, 0.0, fill, low, high, mean, sd))
    if blanks >= FEW_MISSING:
        share = float(np.average(missing, weights=weights))
        columns.append(Indicator(index, _missing_term(column), share, missing=True))
    return columns


def _median(values: Floats, weights: Floats | None) -> float:
    """The lower median, which is a value that occurs: a whole number, or a whole day."""
    if weights is None:
        middle = (len(values) - 1) // 2
        return float(np.partition(values, middle)[middle])
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))


def _levels(
    index: int, column: Column, weights: Floats | None, most: int, references: Mapping[str, str] | None
) -> list[Indicator]:
    names = column.field.levels
    totals = np.bincount(column.cells + 1, weights, len(names) + 1)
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
    own = np.count_nonzero(column.missing) >= FEW_MISSING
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

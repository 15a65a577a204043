"""A column's categories for a task: its levels, its few values, or bins with round cuts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np

from glassmine.base.arrays import Floats, Ints
from glassmine.base.errors import GlassmineError, unknown
from glassmine.base.words import exact, quoted
from glassmine.data.bins import bin_codes, equal_frequency, roundest
from glassmine.data.column import Column, Ranking
from glassmine.data.dataset import Dataset
from glassmine.data.roles import find_level
from glassmine.data.schema import Field, value_of, value_text
from glassmine.learners.guha.task import Attribute
from glassmine.logic.condition import Formula, Interval, OneOf, any_of

BINS = 10
FEW_VALUES = 20  # unless bins are asked for, a number with no more values keeps each as a category


@dataclass(frozen=True, eq=False)
class Scale:
    """A column's categories, in order: its levels, its few ``values``, or the bins between ``cuts``."""

    data: Dataset
    field: Field
    values: Floats | None = None
    cuts: Floats | None = None
    peaks: Floats | None = None

    def __len__(self) -> int:
        if self.cuts is not None:
            return len(self.cuts) + 1
        return len(self.field.levels if self.values is None else self.values)

    @cached_property
    def rows(self) -> Ints:
        """How many rows each category has."""
        name, edges, size = self.field.name, self.values if self.cuts is None else self.cuts, len(self)
        if edges is None:
            return self.data.tally(name)[1]
        return self.data.parts.total(
            lambda part: np.bincount(bin_codes(part[name].cells, edges) + 1, minlength=size + 1)[1 : size + 1]
        )

    def formula(self, chosen: Sequence[int]) -> Formula:
        if self.field.categorical:
            return OneOf(self.field.name, tuple(self.field.levels[i] for i in chosen))
        runs = [[i for _, i in run] for _, run in groupby(enumerate(chosen), lambda pair: pair[1] - pair[0])]
        return any_of(self._interval(run[0], run[-1]) for run in runs)

    def _interval(self, first: int, last: int) -> Interval:
        name, kind = self.field.name, self.field.kind
        if self.values is not None:
            low, high = float(self.values[first]), float(self.values[last])
            if first == last:
                return Interval(name, low, high, low_closed=True, kind=kind)
        else:
            assert self.cuts is not None
            edges = [-math.inf, *self.cuts.tolist(), math.inf]
            low, high = edges[first], edges[last + 1]
        closed = self.values is not None and first > 0
        return Interval(
            name, low if first else None, high if last < len(self) - 1 else None, closed, kind=kind
        )

    def position(self, value: object) -> int:
        """The category that a user's value names or falls in."""
        if self.field.categorical:
            return self.field.levels.index(
                find_level(self.field, value, f"{quoted(self.field.name)} category")
            )
        number = _number(self.field, value)
        if self.values is None:
            assert self.cuts is not None
            return int(np.searchsorted(self.cuts, number))
        if number not in self.values:
            shown = (value_text(known, self.field.kind) for known in self.values)
            raise unknown(f"{quoted(self.field.name)} value", value_text(number, self.field.kind), shown)
        return int(np.searchsorted(self.values, number))


def scale(data: Dataset, attribute: Attribute) -> Scale:
    field = data[attribute.attribute].field
    divided = [key for key in ("bins", "cuts", "fuzzy") if getattr(attribute, key) is not None]
    if len(divided) > (not field.categorical):
        problem = "holds categories, so it takes no" if field.categorical else "takes only one of"
        raise GlassmineError(f"{quoted(field.name)} {problem} `{'`, `'.join(divided)}`.")
    if field.categorical:
        return Scale(data, field)
    values, counts = data.tally(field.name)
    peaks = None
    if attribute.fuzzy is not None:
        peaks = _peaks(field, attribute.fuzzy, values, counts)
        cuts = np.array([float(f"{middle:.14g}") for middle in (peaks[1:] + peaks[:-1]) / 2])
    elif attribute.cuts is not None:
        cuts = np.unique([_number(field, cut) for cut in attribute.cuts])
    elif len(values) <= (attribute.bins or FEW_VALUES):
        return Scale(data, field, values=values)
    else:
        cuts = _cuts(field, values, counts, attribute.bins or BINS)
    return Scale(data, field, cuts=cuts, peaks=peaks)


def _cuts(field: Field, values: Floats, counts: Ints, bins: int) -> Floats:
    """Bins of about equal size, cut at round numbers.

    A value that fills several bins counts as one, so a column that is mostly zero keeps some for the rest.
    """
    weights = np.minimum(counts, counts.sum() / bins)
    distinct = Column.ranked(field, Ranking(np.arange(len(values), dtype=np.int32), values))
    even = np.searchsorted(values, equal_frequency(distinct, bins, weights), side="right")
    running = np.cumsum(weights)
    above = np.unique([_natural_gap(values, running, gap, bins) for gap in even.tolist()])
    leeway = np.where(counts[above - 1] + counts[above] > 4, 0, len(values) // (20 * bins))
    lows, highs = (
        values[np.maximum(above - 1 - leeway, 0)],
        values[np.minimum(above + leeway, len(values) - 1)],
    )
    cuts = np.array([roundest(low, high) for low, high in zip(lows.tolist(), highs.tolist(), strict=True)])
    return cuts[np.unique(np.searchsorted(values, cuts, side="right"), return_index=True)[1]]


def _natural_gap(values: Floats, running: Floats, gap: int, bins: int) -> int:
    """The gap below ``values[gap]``, unless one within half a bin is wider than all the others there together."""
    if np.diff(running[max(gap - 2, 0) : gap + 1], prepend=0)[-2:].max() > running[-1] / (2 * bins):
        return gap  # a frequent value keeps its own edge
    first, last = np.searchsorted(running, running[gap - 1] + np.array([-0.5, 0.5]) * running[-1] / bins)
    widths = np.diff(values[first : last + 1])
    return int(first + widths.argmax() + 1) if len(widths) > 2 and 2 * widths.max() > widths.sum() else gap


def _peaks(field: Field, given: int | tuple[float, ...], values: Floats, counts: Ints) -> Floats:
    if isinstance(given, int) and len(values):
        shares = np.linspace(0.05, 0.95, given) * counts.sum()
        given = tuple(values[np.searchsorted(np.cumsum(counts), shares)])
    peaks = np.unique(np.array(given, dtype=float))
    if len(peaks) < 2 or not np.isfinite(peaks).all():
        raise GlassmineError(f"The fuzzy sets of {quoted(field.name)} need two peaks, as in fuzzy = [0, 10].")
    return peaks


def _number(field: Field, value: object) -> float:
    if (number := value_of(value, field.kind)) is None:
        wanted = "numbers" if field.kind == "numeric" else "dates like 2024-01-31"
        shown = exact(value) if isinstance(value, float) else value
        raise GlassmineError(f"{quoted(field.name)} holds {wanted}, which {quoted(shown)} is not.")
    return number

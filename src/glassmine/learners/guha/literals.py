"""From an attribute of a task to its literals, in the column's own units."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, groupby
from typing import Literal as Choice

import msgspec
import numpy as np

from glassmine.base.arrays import Codes, Floats, Ints
from glassmine.base.errors import GlassmineError, unknown
from glassmine.base.words import exact, quoted
from glassmine.data.bins import bin_codes, equal_frequency, roundest
from glassmine.data.column import Column, Ranking
from glassmine.data.dataset import Dataset
from glassmine.data.roles import find_level
from glassmine.data.schema import Field, value_of, value_text
from glassmine.learners.guha.task import Attribute, Coefficient, span
from glassmine.logic.condition import Formula, Interval, OneOf, any_of, conditions

BINS = 10
FEW_VALUES = 20  # unless bins are asked for, a number with no more values keeps each as a category
MOST_LITERALS = 100_000  # of one attribute


class FuzzySet(msgspec.Struct, frozen=True, omit_defaults=True):
    """The degree is ``degrees[i]`` at ``peaks[i]``, constant beyond them, and follows ``shape`` between."""

    peaks: tuple[float, ...]
    degrees: tuple[int, ...]
    shape: Choice["triangle", "cosine"] = "triangle"

    def of(self, values: Floats) -> Floats:
        linear = np.interp(values, self.peaks, self.degrees)
        return linear if self.shape == "triangle" else (1 - np.cos(np.pi * linear)) / 2


class Literal(msgspec.Struct, frozen=True, omit_defaults=True):
    """The formula of a fuzzy literal is true where its degree is over a half. An item has a ``name``."""

    formula: Formula
    fuzzy: FuzzySet | None = None
    name: str | None = None

    @property
    def column(self) -> str:
        return next(conditions(self.formula)).column

    def __str__(self) -> str:
        return self.name if self.name is not None else f"{'roughly ' * bool(self.fuzzy)}{self.formula}"


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The literals of one role. Neighbours in a cedent that share a ``clause`` are joined by "or"."""

    literals: tuple[Literal, ...]
    clause: Codes

    @cached_property
    def columns(self) -> list[str]:
        return [literal.column for literal in self.literals]

    def by_columns(self, cedents: Codes) -> dict[frozenset[str], Ints]:
        """The cedents that test each set of columns."""
        names, numbers = np.unique(np.array(self.columns, dtype=object), return_inverse=True)
        sets, which = np.unique(np.sort(np.append(numbers, -1)[cedents], axis=1), axis=0, return_inverse=True)
        members = np.split(np.argsort(which.ravel(), kind="stable"), np.cumsum(np.bincount(which.ravel())))
        return {frozenset(names[row[row >= 0]]): found for row, found in zip(sets, members, strict=False)}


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


def _coefficient(categories: Scale, attribute: Attribute) -> tuple[Coefficient, range]:
    """The kind of coefficient and its lengths, with their defaults."""
    name, ordered = quoted(attribute.attribute), categories.field.kind != "nominal"
    kind = attribute.coefficient or (
        "one" if attribute.value is not None else "interval" if ordered else "subset"
    )
    if (kind == "one") != (attribute.value is not None):
        raise GlassmineError(f"For {name}, the coefficient 'one' and a `value` go together.")
    if not ordered and kind not in ("one", "subset"):
        raise GlassmineError(
            f"The coefficient {quoted(kind)} needs an order, which the categories of {name} lack. "
            "List them in order in `types`, or use 'subset'."
        )
    least, most = span(attribute.length, (1, 1 if kind == "subset" else len(categories)))
    return kind, range(max(least, 1), min(most, len(categories) - 1) + 1)


def count_literals(categories: Scale, attribute: Attribute) -> int:
    """How many coefficients the attribute has, without making them."""
    (kind, lengths), k = _coefficient(categories, attribute), len(categories)
    if kind == "subset" and lengths == range(1, 2) and attribute.min_rows:
        return int(np.count_nonzero(categories.rows >= attribute.min_rows))
    if kind in ("subset", "interval"):
        return sum(math.comb(k, n) if kind == "subset" else k - n + 1 for n in lengths)
    return 1 if kind == "one" else len(lengths) * {"cyclic_interval": k, "cut": 2}.get(kind, 1)


def _coefficients(categories: Scale, attribute: Attribute) -> Iterator[tuple[int, ...]]:
    (kind, lengths), k = _coefficient(categories, attribute), len(categories)
    if kind == "one":
        yield (categories.position(attribute.value),)
        return
    for n in lengths:
        if kind == "subset":
            yield from combinations(range(k), n)
            continue
        starts = {"interval": range(k - n + 1), "cyclic_interval": range(k), "cut": (0, k - n)}
        for start in starts.get(kind, (0,) if kind == "left_cut" else (k - n,)):
            yield tuple(sorted((start + i) % k for i in range(n)))


def make_literals(categories: Scale, attribute: Attribute) -> list[Literal]:
    """The attribute's literals. A negation is left out where its complement is there as a positive one."""
    if (count := count_literals(categories, attribute)) > MOST_LITERALS:
        raise GlassmineError(
            f"{quoted(attribute.attribute)} would make {count:,} literals, and the limit is "
            f"{MOST_LITERALS:,}. Shorten its `length`."
        )

    def literal(chosen: tuple[int, ...], formula: Formula) -> Literal:
        if categories.peaks is None:
            return Literal(formula)
        degrees = tuple(int(i in chosen) for i in range(len(categories)))
        return Literal(formula, FuzzySet(tuple(categories.peaks.tolist()), degrees, attribute.shape))

    given = list(_coefficients(categories, attribute))
    made = {} if attribute.sign == "negative" else {c: literal(c, categories.formula(c)) for c in given}
    for chosen in () if attribute.sign == "positive" else given:
        rest = tuple(sorted(set(range(len(categories))) - set(chosen)))
        if rest and rest not in made:
            named = categories.field.categorical
            made[rest] = literal(
                rest, categories.formula(chosen).negated() if named else categories.formula(rest)
            )
    if not attribute.min_rows:
        return list(made.values())
    rows = categories.rows.tolist()
    return [entry for chosen, entry in made.items() if sum(rows[i] for i in chosen) >= attribute.min_rows]

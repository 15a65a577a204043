"""Conditions on columns, in real values. On a row, a condition is true, false or unknown."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import msgspec
import numpy as np
from msgspec.structs import replace

from glassmine.base.arrays import Flags, Ints
from glassmine.base.errors import GlassmineError
from glassmine.base.words import quoted
from glassmine.data.column import Column
from glassmine.data.dataset import Dataset
from glassmine.data.schema import Kind, value_text

# What would be read as part of the language around it: a joining word, a quote, a count or stray space.
_BLURS = r"""^$|^['"#\s]|\s$|[^\S ]|(^| )(and|or|then)( |$)|  [\[(#]"""
_BLURRED_LEVEL = re.compile(_BLURS)
_BLURRED_NAME = re.compile(
    rf"{_BLURS}|^\(|^(always|never|missing)\b|(^| )([<>!]?=|[<>])( |$)| in \{{| (is|not)$| is (known|missing|about)"
)


def name_in_rule(name: str) -> str:
    """A column's name in a rule: verbatim, and in quotes only where it could be misread."""
    return _fenced(name) if _BLURRED_NAME.search(name) else name


def level_in_rule(level: str, listed: bool) -> str:
    """The same for a level, alone or ``listed`` in braces. A bin such as ``(1, 2]`` stays plain when alone."""
    unclosed = level.count("(") - level.count(")")
    blurred = _BLURRED_LEVEL.search(level) or unclosed not in (0, level.endswith("]"))
    return _fenced(level) if blurred or (listed and set(level) & set(",{}")) else level


def _fenced(text: str) -> str:
    """Nothing is escaped: the quotes are ones that the text lacks, as in ``'a'``, ``"a"`` or ``#"a"#``."""
    if "'" not in text:
        return quoted(text)
    hashes = ""
    while f'"{hashes}' in text:
        hashes += "#"
    return f'{hashes}"{text}"{hashes}'


class Truth(NamedTuple):
    """Where a formula is true and where it is false. It is unknown on the other rows."""

    true: Flags
    false: Flags


class _Formula(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, tag=str.lower):
    pass


class Interval(_Formula, frozen=True):
    """A numeric, date or datetime column lies between two bounds; None is no bound.

    The default is ``low < x <= high``. ``missing`` is the truth on a missing cell, where None is unknown.
    """

    column: str
    low: float | None = None
    high: float | None = None
    low_closed: bool = False
    high_closed: bool = True
    missing: bool | None = None
    kind: Kind = "numeric"

    def truth(self, data: Dataset) -> Truth:
        column = _column(data, self.column, categorical=False)
        inside = np.ones(data.n_rows, dtype=np.bool_)
        if self.low is not None:
            inside &= column.cells >= self.low if self.low_closed else column.cells > self.low
        if self.high is not None:
            inside &= column.cells <= self.high if self.high_closed else column.cells < self.high
        return _truth(inside, column.missing, self.missing)

    def negated(self) -> Formula:
        common = Interval(self.column, missing=_opposite(self.missing), kind=self.kind)
        sides: list[Formula] = []
        if self.low is not None:
            sides.append(replace(common, high=self.low, high_closed=not self.low_closed))
        if self.high is not None:
            sides.append(replace(common, low=self.high, low_closed=not self.high_closed))
        return any_of(sides) if sides else OneOf(self.column, (), missing=common.missing)

    def cuts(self) -> list[float]:
        """The bounds as those of ``low < x <= high``."""
        ends = ((self.low, self.low_closed), (self.high, not self.high_closed))
        return [math.nextafter(end, -math.inf) if lower else end for end, lower in ends if end is not None]

    def _bound(self, value: float, round_up: bool) -> str:
        # Dates are whole numbers, so a cut between two of them can be named by the right neighbour.
        return value_text(math.ceil(value) if round_up and self.kind != "numeric" else value, self.kind)

    def __str__(self) -> str:
        text = name = name_in_rule(self.column)
        if self.high is not None:
            text += f" {'<=' if self.high_closed else '<'} {self._bound(self.high, not self.high_closed)}"
        if self.low is not None:
            low, equal = self._bound(self.low, self.low_closed), "=" * self.low_closed
            if self.high is None:
                text += f" >{equal} {low}"
            elif self.low == self.high and self.low_closed and self.high_closed:
                text = f"{name} = {low}"
            else:
                text = f"{low} <{equal} {text}"
        elif self.high is None:
            text += " is known"
        return text + " or missing" * bool(self.missing)


class OneOf(_Formula, frozen=True):
    """A nominal or ordinal column has one of ``levels``; with ``inverted``, any other level.

    With no levels it only asks whether the cell is missing, and then applies to a column of any kind.
    """

    column: str
    levels: tuple[str, ...]
    inverted: bool = False
    missing: bool | None = None

    def truth(self, data: Dataset) -> Truth:
        if not self.levels:
            return _truth(np.full(data.n_rows, self.inverted), data[self.column].missing, self.missing)
        column, wanted = _column(data, self.column, categorical=True), set(self.levels)
        lookup = np.array([*((level in wanted) != self.inverted for level in column.field.levels), False])
        return _truth(lookup.take(column.cells), column.missing, self.missing)

    def negated(self) -> Formula:
        return replace(self, inverted=not self.inverted, missing=_opposite(self.missing))

    def __str__(self) -> str:
        if not self.levels and not self.inverted:
            return f"{name_in_rule(self.column)} is missing" if self.missing else "never"
        if not self.levels:
            test = "is known"
        elif len(self.levels) == 1:
            test = f"{'!=' if self.inverted else '='} {level_in_rule(self.levels[0], listed=False)}"
        else:
            shown = (level_in_rule(level, listed=True) for level in self.levels)
            test = f"{'not in' if self.inverted else 'in'} {{{', '.join(shown)}}}"
        return f"{name_in_rule(self.column)} {test}" + " or missing" * bool(self.missing)


class AllOf(_Formula, frozen=True):
    """A conjunction: false if any part is false. With no parts it is always true."""

    parts: tuple[Formula, ...]

    def truth(self, data: Dataset) -> Truth:
        result = Truth(np.ones(data.n_rows, dtype=np.bool_), np.zeros(data.n_rows, dtype=np.bool_))
        for part in self.parts:
            true, false = part.truth(data)
            result = Truth(result.true & true, result.false | false)
        return result

    def negated(self) -> Formula:
        return any_of(part.negated() for part in self.parts)

    def __str__(self) -> str:
        return " and ".join(map(_bracketed, self.parts)) or "always"


class AnyOf(_Formula, frozen=True):
    """A disjunction: true if any part is true. With no parts it is never true."""

    parts: tuple[Formula, ...]

    def truth(self, data: Dataset) -> Truth:
        false, true = self.negated().truth(data)
        return Truth(true, false)

    def negated(self) -> Formula:
        return AllOf(tuple(part.negated() for part in self.parts))

    def __str__(self) -> str:
        return " or ".join(map(_bracketed, self.parts)) or "never"


Condition = Interval | OneOf
type Formula = Interval | OneOf | AllOf | AnyOf

ALWAYS = AllOf(())


def conjuncts(formula: Formula) -> tuple[Formula, ...]:
    """The parts that must all be true."""
    return formula.parts if isinstance(formula, AllOf) else (formula,)


def all_of(parts: Iterable[Formula]) -> Formula:
    """The conjunction of ``parts``, flattened, with the conditions on each column merged into one."""
    merged: dict[object, Formula] = {}
    for part in (p for whole in parts for p in conjuncts(whole)):
        key = (part.column, type(part)) if isinstance(part, Condition) else part
        earlier = merged.get(key)
        if isinstance(earlier, Interval) and isinstance(part, Interval):
            part = _common_interval(earlier, part)
        elif isinstance(earlier, OneOf) and isinstance(part, OneOf):
            part = _common_levels(earlier, part)
        merged[key] = part
    kept = tuple(merged.values())
    return kept[0] if len(kept) == 1 else AllOf(kept)


def any_of(parts: Iterable[Formula]) -> Formula:
    kept = tuple(p for whole in parts for p in (whole.parts if isinstance(whole, AnyOf) else (whole,)))
    return kept[0] if len(kept) == 1 else AnyOf(kept)


def conditions(formula: Formula) -> Iterator[Condition]:
    """Every condition in a formula."""
    if isinstance(formula, Condition):
        yield formula
    else:
        for part in formula.parts:
            yield from conditions(part)


def _common_interval(one: Interval, other: Interval) -> Interval:
    lower = max(one, other, key=lambda c: (-math.inf if c.low is None else c.low, not c.low_closed))
    upper = min(one, other, key=lambda c: (math.inf if c.high is None else c.high, c.high_closed))
    missing = _both(one.missing, other.missing)
    return replace(lower, high=upper.high, high_closed=upper.high_closed, missing=missing)


def _common_levels(one: OneOf, other: OneOf) -> OneOf:
    if one.inverted and other.inverted:
        levels = tuple(dict.fromkeys(one.levels + other.levels))
    else:
        one, other = (other, one) if one.inverted else (one, other)
        listed = set(other.levels)
        levels = tuple(level for level in one.levels if (level in listed) != other.inverted)
    return replace(one, levels=levels, missing=_both(one.missing, other.missing))


def _both(one: bool | None, other: bool | None) -> bool | None:
    return False if one is False or other is False else one and other


def _opposite(truth: bool | None) -> bool | None:
    return None if truth is None else not truth


def _column(data: Dataset, name: str, categorical: bool) -> Column:
    column = data[name]
    if column.field.categorical != categorical:
        wanted = "categories" if categorical else "numbers"
        raise GlassmineError(f"A rule tests {quoted(name)} for {wanted}, but it is {column.field.kind}.")
    return column


def _truth(inside: Flags, blank: Flags, missing: bool | None) -> Truth:
    true = inside | blank if missing else inside & ~blank
    return Truth(true, ~true if missing is not None else ~(inside | blank))


def _bracketed(part: Formula) -> str:
    plain = isinstance(part, Condition) and not str(part).endswith(" or missing")
    return str(part) if plain else f"({part})"


def first_holding(formulas: Sequence[Formula], data: Dataset) -> Ints:
    """For each row, the position of the first formula that is true on it, or else their number."""
    first = np.full(data.n_rows, len(formulas))
    for at in reversed(range(len(formulas))):
        first[formulas[at].truth(data).true] = at
    return first

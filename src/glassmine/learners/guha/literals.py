"""From an attribute of a task to its literals, in the column's own units."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Literal as Choice

import msgspec
import numpy as np

from glassmine.base.arrays import Codes, Floats, Ints
from glassmine.base.errors import GlassmineError
from glassmine.base.words import quoted
from glassmine.learners.guha.scales import Scale
from glassmine.learners.guha.task import Attribute, Coefficient, span
from glassmine.logic.condition import Formula, conditions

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

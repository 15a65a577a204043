"""Fuzzy sets of one input, in its own units. Each gives a cell a degree of membership from 0 to 1."""

import math

import msgspec
import numpy as np

from glassmine.base.arrays import Array, Floats
from glassmine.base.words import exact
from glassmine.data.bins import tidy
from glassmine.data.schema import Field, Schema, value_text
from glassmine.logic.condition import Condition, Interval, OneOf

MISSING = "missing"  # ends the label of a set that was made to hold missing values


class _Set(msgspec.Struct, frozen=True, forbid_unknown_fields=True, tag_field="shape", tag=str.lower):
    """``label`` completes "the input is ..."."""

    label: str


class Triangle(_Set, frozen=True):
    """Rises from 0 at ``left`` to 1 at ``peak`` and falls to 0 at ``right``. A side that is None stays at 1."""

    left: float | None
    peak: float
    right: float | None

    def of(self, values: Floats) -> Floats:
        degrees = np.ones(len(values))
        for foot in (self.left, self.right):
            if foot is not None:
                degrees = np.minimum(degrees, (values - foot) / (self.peak - foot))
        return np.maximum(degrees, 0)

    def core(self, field: Field) -> Condition:
        """Where the degree is at least a half."""
        low, high = (
            None if foot is None else tidy(foot / 2 + self.peak / 2, abs(foot - self.peak) / 100)
            for foot in (self.left, self.right)
        )
        return Interval(field.name, low, high, kind=field.kind)

    def meaning(self, field: Field) -> str:
        peak = shown(self.peak, field)
        if self.left is None:
            return (
                "always"
                if self.right is None
                else f"fully up to {peak}, fading out at {shown(self.right, field)}"
            )
        rise = f"from {shown(self.left, field)}, fully"
        return (
            f"{rise} from {peak}"
            if self.right is None
            else f"{rise} at {peak}, fading out at {shown(self.right, field)}"
        )

    def sound(self, field: Field) -> bool:
        left, right = (
            (-math.inf if self.left is None else self.left),
            (math.inf if self.right is None else self.right),
        )
        return not field.categorical and left < self.peak < right


class Bell(_Set, frozen=True):
    """``1 / (1 + abs((x - centre) / width) ** (2 * slope))``."""

    centre: float
    width: float
    slope: float

    def of(self, values: Floats) -> Floats:
        return 1 / (1 + np.abs((values - self.centre) / self.width) ** (2 * self.slope))

    def meaning(self, field: Field) -> str:
        low, high = (
            shown(tidy(self.centre + side, self.width / 100), field) for side in (-self.width, self.width)
        )
        return (
            f"a bell at {shown(self.centre, field)}, over a half from {low} to {high}, slope {self.slope:g}"
        )

    def sound(self, field: Field) -> bool:
        return not field.categorical and self.width > 0 and self.slope > 0


class Grades(_Set, frozen=True):
    """A degree for each of the field's levels, and for a level that is ``missing`` or unseen."""

    degrees: tuple[float, ...]
    missing: float = 1.0

    def of(self, codes: Array) -> Floats:
        return np.array([*self.degrees, self.missing])[codes]

    def core(self, field: Field) -> Condition:
        levels = tuple(
            level for level, degree in zip(field.levels, self.degrees, strict=True) if degree >= 0.5
        )
        said = self.label.count(MISSING) > sum(level.count(MISSING) for level in levels)  # not of a level
        return OneOf(field.name, levels, missing=(said and self.label.endswith(MISSING)) or None)

    def meaning(self, field: Field) -> str:
        """Nothing where the label says it all."""
        if set(self.degrees) <= {0, 1}:
            return ""
        return ", ".join(
            f"{level} {degree:.2f}" for level, degree in zip(field.levels, self.degrees, strict=True)
        )

    def sound(self, field: Field) -> bool:
        within = all(0 <= degree <= 1 for degree in (*self.degrees, self.missing))
        return field.categorical and len(self.degrees) == len(field.levels) and within


type FuzzySet = Triangle | Bell | Grades


class Variable(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The sets of the schema's input at position ``input``.

    A number is first kept between ``low`` and ``high``, and a missing number has degree 1 in every set.
    """

    input: int
    sets: tuple[FuzzySet, ...]
    low: float = 0.0
    high: float = 0.0

    def degrees(self, cells: Array) -> Floats:
        """A row for each set and a column for each cell."""
        if isinstance(self.sets[0], Grades):
            return np.array([fuzzy.of(cells) for fuzzy in self.sets])
        values = np.clip(cells, self.low, self.high)
        return np.where(np.isnan(cells), 1.0, [fuzzy.of(values) for fuzzy in self.sets])

    def check(self, schema: Schema) -> None:
        if not 0 <= self.input < len(schema.inputs):
            raise ValueError("a fuzzy set has no input")
        field = schema.inputs[self.input]
        if not (self.sets and self.low <= self.high and all(fuzzy.sound(field) for fuzzy in self.sets)):
            raise ValueError(f"the fuzzy sets of {field.name!r} are impossible")


def shown(value: float, field: Field) -> str:
    """A point of a set. A foot may lie beyond the calendar, and is then a plain count since 1970."""
    days = value / (86_400 if field.kind == "datetime" else 1)
    return value_text(value, field.kind) if -719_000 < days < 2_932_000 else exact(value)

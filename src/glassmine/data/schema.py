"""What is known about columns apart from their cells. It is decided in training and saved with a model."""

import datetime as dt
import math
import re
from typing import Literal

import msgspec
import numpy as np

from glassmine.base.arrays import Array, Floats
from glassmine.base.words import exact, joined, quoted

Kind = Literal["numeric", "date", "datetime", "nominal", "ordinal"]
LabelType = Literal["text", "integer", "float", "boolean"]

EPOCH = dt.datetime(1970, 1, 1)

KIND_WORDS = {
    "numeric": "numbers",
    "date": "dates",
    "datetime": "dates with times",
    "nominal": "levels",
    "ordinal": "ordered levels",
}
_HABIT_WORDS = {
    ".": "decimal point",
    ",": "decimal comma",
    "dmy": "day first",
    "mdy": "month first",
    "ymd": "year first",
}


class Field(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """One column's name and type.

    Numeric, date and datetime columns hold floats: dates are whole days since 1970 and datetimes whole
    seconds. Nominal and ordinal columns hold positions in ``levels``. Levels are always text;
    ``label_type`` remembers what the user's own values were.

    The rest records how the training table wrote the column, for reading others: its ``decimal`` mark
    (blank for plain numbers), the ``unit`` beside its numbers, the order in its ``dates``, the label of each
    of its ``codes``, and the values that stand for none.
    """

    name: str
    kind: Kind
    levels: tuple[str, ...] = ()
    label_type: LabelType = "text"
    decimal: Literal["", ".", ","] = ""
    unit: str = ""
    dates: Literal["", "dmy", "mdy", "ymd"] = ""
    codes: tuple[tuple[str, str], ...] = ()
    missing: tuple[str, ...] = ()
    missing_ranges: tuple[tuple[float, float], ...] = ()

    @property
    def categorical(self) -> bool:
        return self.kind in ("nominal", "ordinal")

    def how_read(self) -> str:
        """The decisions made about the column, in words that quote no row."""
        parts = [KIND_WORDS[self.kind]]
        if self.categorical and any(re.fullmatch(r"0\d+", level) for level in self.levels):
            parts.append("codes with leading zeros")
        parts += [_HABIT_WORDS[habit] for habit in (self.decimal, self.dates) if habit]
        if self.unit:
            parts.append(f"read without the {quoted(self.unit)}")
        if self.codes and self.categorical:
            parts.append("codes shown by their labels")
        spans = [f"{low:g} to {high:g}" for low, high in self.missing_ranges]
        if absent := [*map(quoted, self.missing), *spans]:
            parts.append(f"{joined(absent)} read as missing")
        return "; ".join(parts)

    def labels(self) -> Array:
        """The levels as the user wrote them."""
        if self.label_type == "boolean":
            return np.array([level == "true" for level in self.levels])
        if self.label_type == "text":
            return np.array(self.levels, dtype=object)
        return np.array([(int if self.label_type == "integer" else float)(level) for level in self.levels])


def level_text(label: object) -> str:
    """The level that stands for a user's label: 2 and 2.0 are ``"2"``, True is ``"true"``."""
    if isinstance(label, bool | np.bool_):
        return str(label).lower()
    return exact(float(label)) if isinstance(label, float | np.floating) else str(label)


def value_text(value: float, kind: Kind) -> str:
    """A value of a numeric, date or datetime column, exactly, in the column's own units."""
    if kind == "date":
        return (EPOCH + dt.timedelta(days=math.floor(value))).date().isoformat()
    if kind == "datetime":
        return (EPOCH + dt.timedelta(seconds=math.floor(value))).isoformat(" ")
    return exact(value)


class Cost(msgspec.Struct, frozen=True):
    """What one kind of mistake costs. Mistakes that are not listed cost 1."""

    actual: str
    predicted: str
    cost: float

    def __str__(self) -> str:
        return f"Predicting {quoted(self.predicted)} for an actual {quoted(self.actual)} costs {self.cost:g}."


class Schema(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """The problem that a model solves: its inputs, its target, the class of interest and the costs."""

    inputs: tuple[Field, ...]
    target: Field
    positive: str | None = None
    costs: tuple[Cost, ...] = ()

    @property
    def regression(self) -> bool:
        return not self.target.categorical

    @property
    def classes(self) -> tuple[str, ...]:
        return self.target.levels

    def cost_matrix(self) -> Floats:
        """Costs by [actual, predicted] class."""
        position = {level: i for i, level in enumerate(self.classes)}
        matrix = 1 - np.eye(len(position))
        for entry in self.costs:
            if entry.actual in position and entry.predicted in position:
                matrix[position[entry.actual], position[entry.predicted]] = entry.cost
        return matrix


def value_of(text: object, kind: Kind) -> float | None:
    """The inverse of ``value_text``. None if it is no finite number, or no ISO date, as the kind needs."""
    try:
        if kind == "numeric":
            return number if math.isfinite(number := float(str(text))) else None
        elapsed = dt.datetime.fromisoformat(str(text)) - EPOCH
    except ValueError, TypeError:  # the second: a time zone
        return None
    return float(elapsed.days if kind == "date" else elapsed // dt.timedelta(seconds=1))

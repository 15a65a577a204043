"""The conditions of rules and splits as expressions."""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from glassmine.data.schema import Field, value_of
from glassmine.export import expression as e
from glassmine.export.expression import Constant, Expr, Type
from glassmine.logic.condition import AllOf, AnyOf, Formula, Interval

_LABEL_TYPES: dict[str, Type] = {
    "text": "text",
    "integer": "integer",
    "float": "number",
    "boolean": "boolean",
}


class Source(NamedTuple):
    """Where a column's cells come from. In a ``clean`` one, levels that ``field`` lacks are missing already."""

    value: Expr
    field: Field
    clean: bool = True

    def labels(self, levels: Iterable[str]) -> list[Constant]:
        """Levels as this column holds them. Those that it cannot hold are left out."""
        dated = self.field.kind in ("date", "datetime")
        found = (
            value_of(level, self.field.kind) if dated else label(level, self.value.type) for level in levels
        )
        return [value for value in found if value is not None]

    def among(self, levels: Iterable[str]) -> Expr:
        return e.among(self.value, self.labels(levels))

    def missing(self) -> Expr:
        if self.clean or not self.field.levels:
            return e.missing(self.value)
        return e.fails(self.among(self.field.levels))


def value_type(field: Field) -> Type:
    """Dates are numbers: whole days, or seconds, since 1970."""
    return _LABEL_TYPES[field.label_type] if field.categorical else "number"


def label(level: str, type: Type) -> Constant:
    """A level as a value of ``type``; None if it is not one."""
    if type == "text":
        return level
    if type == "boolean":
        return {"true": True, "false": False}.get(level)
    try:
        value = int(level) if type == "integer" else float(level)
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def holds(formula: Formula, sources: Mapping[str, Source]) -> Expr:
    """Where the formula is true, rather than false or unknown."""
    if isinstance(formula, AllOf | AnyOf):
        join = e.both if isinstance(formula, AllOf) else e.either
        return join(holds(part, sources) for part in formula.parts)
    source = sources[formula.column]
    if isinstance(formula, Interval):
        test = _inside(formula, source.value)
    elif source.field.levels:
        listed = set(formula.levels)
        test = source.among(level for level in source.field.levels if (level in listed) != formula.inverted)
    else:
        test = (e.outside if formula.inverted else e.among)(source.value, source.labels(formula.levels))
    return e.either([test, source.missing()]) if formula.missing else test


def _inside(interval: Interval, value: Expr) -> Expr:
    ends = [(">=" if interval.low_closed else ">", interval.low)]
    ends += [("<=" if interval.high_closed else "<", interval.high)]
    tests = [e.compare(value, op, bound) for op, bound in ends if bound is not None]
    return e.both(tests) if tests else e.known(value)


def calendar_bound(op: str, bound: float) -> tuple[str, int]:
    """A comparison of whole days or seconds as ``<`` or ``>=``, which also suits cells with a finer part."""
    first_above = math.floor(bound) + 1 if op in ("<=", ">") else math.ceil(bound)
    return "<" if op in ("<", "<=") else ">=", first_above

"""A model as straight-line code: inputs, named steps, and outputs."""

import builtins
import keyword
import math
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from glassmine.data.schema import Field
from glassmine.export.conditions import Source, value_type
from glassmine.export.expression import Expr

# SQLite's parser stack holds 100 entries, of which the query around an expression takes some.
# That also keeps within SQL Server's 10 nested CASEs.
TALLEST = 63

_ATOMS = ("constant", "name", "input", "column")


class Input(NamedTuple):
    """A column under a name of the program's. Levels that ``field`` lacks are missing, unless it has none."""

    name: str
    field: Field


class Program:
    """Names are plain lower-case words that none of the targets reserves, and none of ``taken``.

    Of values that are alive together, more than ``most_alive`` are written out wherever they are used.
    """

    def __init__(self, taken: Iterable[str] = (), most_alive: float = math.inf) -> None:
        self.most_alive = most_alive
        self.inputs: list[Input] = []
        self.steps: dict[str, Expr] = {}
        self._taken = {*keyword.kwlist, *dir(builtins), *(name.lower() for name in taken)}
        self._uses: dict[str, int] = {}
        self.references = cache(_references)

    def name(self, hint: str) -> str:
        plain = "".join(c for c in unicodedata.normalize("NFKD", hint) if not unicodedata.combining(c))
        name = stem = "_".join(re.findall(r"[a-z0-9]+", plain.lower()))[:40]
        if not stem[:1].isalpha():
            name = stem = f"x{stem}"
        while name in self._taken:
            self._uses[stem] = self._uses.get(stem, 1) + 1
            name = f"{stem}_{self._uses[stem]}"
        self._taken.add(name)
        return name

    def read(self, field: Field) -> Source:
        self.inputs.append(Input(self.name(field.name), field))
        return Source(Expr("input", value_type(field), detail=self.inputs[-1]), field)

    def let(self, hint: str, value: Expr) -> Expr:
        """A reference to ``value``, which is then computed once."""
        if value.op in _ATOMS:
            return value
        value, name = self.shallow(value), self.name(hint)
        self.steps[name] = value
        return Expr("name", value.type, detail=name)

    def let_each(self, hints: Iterable[object], values: Sequence[Expr], prefix: str) -> list[Expr]:
        if len(values) > self.most_alive:
            return list(values)
        return [self.let(f"{prefix} {hint}", value) for hint, value in zip(hints, values, strict=False)]

    def shallow(self, expr: Expr, room: int = TALLEST) -> Expr:
        """The same expression, with the parts that nest too deeply made steps."""
        if expr.height <= room or not expr.args:
            return expr
        if room < TALLEST and expr.type != "condition":
            return self.let("part", expr)
        return Expr(
            expr.op, expr.type, (self.shallow(arg, room - expr.nesting) for arg in expr.args), expr.detail
        )

    def needed(self, outputs: Iterable[Expr]) -> tuple[list[Input], dict[str, Expr]]:
        """The inputs and steps that ``outputs`` depend on, in order."""
        wanted = {name for output in outputs for name in self.references(output)}
        for name, value in reversed(self.steps.items()):
            if name in wanted:
                wanted |= self.references(value)
        steps = {name: value for name, value in self.steps.items() if name in wanted}
        return [read for read in self.inputs if read.name in wanted], steps


class Inline(Program):
    """Makes no steps and reads a table's own columns, for an expression that must stand alone."""

    def read(self, field: Field) -> Source:
        return Source(Expr("column", value_type(field), detail=field), field, clean=False)

    def let(self, hint: str, value: Expr) -> Expr:
        return value

    def shallow(self, expr: Expr, room: int = TALLEST) -> Expr:
        return expr


class Result(NamedTuple):
    """``prediction`` is a position in the classes, or the number. ``places`` say which node or rule gave it."""

    prediction: Expr
    probabilities: Sequence[Expr] = ()
    places: Mapping[str, Expr] = {}


def _references(expr: Expr) -> set[str]:
    """The inputs and steps that an expression reads."""
    names, pending, seen = set[str](), [expr], set[Expr]()
    while pending:
        part = pending.pop()
        if part.args:
            if part not in seen:  # parts may be shared many times
                seen.add(part)
                pending += part.args
        elif part.op == "name":
            names.add(part.detail)
        elif part.op == "input":
            names.add(part.detail.name)
    return names

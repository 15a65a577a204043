"""The WHERE clause that selects the rows of a rule."""

from collections.abc import Iterable

from glassmine.data.schema import Field
from glassmine.export.conditions import holds
from glassmine.export.dialects import find_dialect
from glassmine.export.preparation import read
from glassmine.export.program import Inline
from glassmine.export.sql_text import SqlText
from glassmine.logic.condition import Formula, Interval, conditions


def where(formula: Formula, fields: Iterable[Field] = (), dialect: str = "sqlite") -> str:
    """The condition, without the word WHERE, that selects the rows on which ``formula`` is true.

    ``fields`` give the type of each column's levels, and say which values are missing ones.

    >>> from glassmine.logic.condition import Interval
    >>> where(Interval("age", high=30, missing=True))
    '("age" <= 30 OR "age" IS NULL)'
    """
    known = {
        c.column: Field(c.column, c.kind if isinstance(c, Interval) else "nominal")
        for c in conditions(formula)
    }
    known |= {field.name: field for field in fields}
    program = Inline()
    sources = {c.column: read(program, known[c.column]) for c in conditions(formula)}
    return SqlText(find_dialect(dialect)).clause(holds(formula, sources))

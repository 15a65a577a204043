"""The WHERE clause that selects the rows of a rule."""

from collections.abc import Iterable

from glassmine.data.schema import Field
from glassmine.export.conditions import Source, holds, value_type
from glassmine.export.dialects import find_dialect
from glassmine.export.expression import Expr
from glassmine.export.sql_text import SqlText
from glassmine.logic.condition import Formula, Interval, conditions


def where(formula: Formula, fields: Iterable[Field] = (), dialect: str = "sqlite") -> str:
    """The condition, without the word WHERE, that selects the rows on which ``formula`` is true.

    ``fields`` give the type of each column's levels, and make a level that they lack a missing value.

    >>> from glassmine.logic.condition import Interval
    >>> where(Interval("age", high=30, missing=True))
    '("age" <= 30 OR "age" IS NULL)'
    """
    known = {
        c.column: Field(c.column, c.kind if isinstance(c, Interval) else "nominal")
        for c in conditions(formula)
    }
    known |= {field.name: field for field in fields}
    sources = {
        name: Source(Expr("column", value_type(f), detail=f), f, clean=False) for name, f in known.items()
    }
    return SqlText(find_dialect(dialect)).clause(holds(formula, sources))

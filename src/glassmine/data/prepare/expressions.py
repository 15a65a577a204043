"""SQL expressions: parsed by sqlglot, checked against the allow-list, and computed by polars."""

import math
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import polars as pl
from sqlglot import Dialect, exp
from sqlglot.errors import ParseError, SqlglotError, TokenError

from glassmine.base.errors import GlassmineError, unknown
from glassmine.base.words import quoted
from glassmine.data.column import Column
from glassmine.data.prepare.functions import ALLOWED
from glassmine.data.prepare.values import BadExpression, Value, from_column

LONGEST = 10_000

_PARTS: dict[type, tuple[str, ...]] = {
    **{kind: allowed.parts for kind, allowed in ALLOWED.items()},
    exp.Column: ("this",),
    exp.Identifier: ("this", "quoted"),
    exp.Literal: ("this", "is_string"),
    exp.Boolean: ("this",),
    exp.Null: (),
    exp.Var: ("this",),
}


def columns_in(sql: str, names: Collection[str]) -> tuple[str, ...]:
    """Which of ``names`` the expression reads."""
    with _refusing(sql):
        return tuple(dict.fromkeys(find_name(node.name, names) for node in parse(sql).find_all(exp.Column)))


def evaluate(sql: str, columns: Mapping[str, Column], n_rows: int) -> Value:
    """The expression's value in each row. A row's value never depends on another row."""

    def value(node: Any) -> Value:
        if isinstance(node, exp.Column):
            return from_column(columns[find_name(node.name, columns)])
        if isinstance(node, exp.Literal | exp.Boolean | exp.Null):
            single = _literal(node)
            return Value(single.type, single.cells.new_from_index(0, n_rows))
        if type(node) not in ALLOWED:
            raise BadExpression(f"{node.sql()} is not a value")
        result = ALLOWED[type(node)].compute(node, value)
        return Value(result.type, ~result.cells) if node.args.get("negate") else result

    with _refusing(sql):
        return value(parse(sql))


def refusal(sql: str, reason: object) -> GlassmineError:
    shown = sql if len(sql) <= 200 else f"{sql[:200]}..."
    return GlassmineError(f"Cannot use the expression `{' '.join(shown.split())}`: {reason}.")


@contextmanager
def _refusing(sql: str) -> Iterator[None]:
    try:
        yield
    except BadExpression as reason:
        raise refusal(sql, reason) from None
    except RecursionError:
        raise refusal(sql, "it is nested too deeply; derive its parts first") from None
    except pl.exceptions.PolarsError as error:
        raise refusal(sql, str(error).splitlines()[0]) from error


@lru_cache(maxsize=256)
def parse(sql: str) -> Any:
    if len(sql) > LONGEST:
        raise BadExpression(f"it is longer than {LONGEST:,} characters; derive its parts first")
    dialect = Dialect()
    try:
        trees = dialect.parser().parse_into(exp.Condition, dialect.tokenize(sql), sql)
    except TokenError:
        raise BadExpression("a quote or a comment is not closed") from None
    except ParseError as error:
        if isinstance(error.__cause__, RecursionError):
            raise error.__cause__ from None
        place = error.errors[0] if error.errors else {}
        near = (
            f" near {quoted(place['highlight'])} (character {place['col']})" if place.get("highlight") else ""
        )
        raise BadExpression(
            f'it is not a valid SQL expression{near}. A name with spaces or signs goes in "double quotes", '
            "and text in 'single quotes'"
        ) from None
    except SqlglotError, ValueError, IndexError, AttributeError, TypeError:  # from its builders of calls
        raise BadExpression("a function has the wrong arguments") from None
    if len(trees) != 1 or trees[0] is None:
        raise BadExpression("it must be one expression")
    for node in trees[0].walk(prune=lambda node: isinstance(node, exp.DataType)):
        _check(node)
    return trees[0]


def _check(node: Any) -> None:
    if isinstance(node, exp.DataType):
        return
    if isinstance(node, exp.Column) and node.table:
        raise BadExpression(f'a name with a dot goes in double quotes, as in "{node.sql()}"')
    if isinstance(node, exp.BitwiseXor):
        raise BadExpression("^ is not a power in SQL; write POWER(x, y)")
    parts = _PARTS.get(type(node))
    if parts is None or any(given and part not in parts for part, given in node.args.items()):
        raise BadExpression(
            f"{node.sql()[:80]} is not allowed. An expression works on one row, with arithmetic, "
            "comparisons, CASE, CAST and the common functions of numbers, text and dates"
        )


def find_name(name: str, names: Collection[str]) -> str:
    """A name is matched exactly first, then ignoring case."""
    if name in names:
        return name
    matches = [known for known in names if known.casefold() == name.casefold()]
    if len(matches) != 1:
        hint = str(unknown("column", name, names)).removeprefix("There")
        raise BadExpression(f"there{hint} Text goes in 'single quotes'")
    return matches[0]


def _literal(node: Any) -> Value:
    if isinstance(node, exp.Null):
        return Value("null", pl.Series([None], dtype=pl.Float64))
    if isinstance(node, exp.Boolean):
        return Value("condition", pl.Series([node.this]))
    if node.is_string:
        return Value("text", pl.Series([node.name]))
    cells = pl.Series([node.name]).cast(pl.Float64, strict=False)
    if cells[0] is None or not math.isfinite(cells[0]):
        raise BadExpression(f"{node.name} is not a usable number")
    return Value("number", cells)

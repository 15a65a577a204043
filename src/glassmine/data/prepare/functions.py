"""The allow-list: each piece of SQL that an expression may use, and how polars computes it.

No text is ever handed to an SQL engine, so what is not in ``ALLOWED`` cannot happen.
"""

import operator
import re
from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple

import polars as pl
from sqlglot import exp

from glassmine.data.dates import DAY, FIRST, LAST
from glassmine.data.prepare.values import (
    BadExpression,
    Type,
    Value,
    alike,
    cells_of,
    moments,
    number,
    parsed_dates,
)

_CALENDAR = (FIRST, LAST)

type Evaluate = Callable[[Any], Value]
type Compute = Callable[[Any, Evaluate], Value]


class Allowed(NamedTuple):
    """``parts`` are sqlglot's names for the arguments and flags that the node may have."""

    parts: tuple[str, ...]
    compute: Compute


def _operands(node: Any, parts: tuple[str, ...], evaluate: Evaluate) -> list[Value]:
    given = [node.args.get(part) for part in parts]
    return [evaluate(item) for part in given if part for item in (part if isinstance(part, list) else [part])]


def _plain(takes: Type, gives: Type, function: Callable[..., Any], *parts: str) -> Allowed:
    """A function whose arguments are all of one type."""

    def compute(node: Any, evaluate: Evaluate) -> Value:
        cells = function(*(cells_of(value, takes) for value in _operands(node, ("this", *parts), evaluate)))
        return number(cells) if gives == "number" else Value(gives, cells)

    return Allowed(("this", *parts), compute)


def _comparison(function: Callable[..., Any], *parts: str) -> Allowed:
    def compute(node: Any, evaluate: Evaluate) -> Value:
        return Value(
            "condition", function(*alike(_operands(node, ("this", *parts), evaluate))[1]).cast(pl.Boolean)
        )

    return Allowed(("this", *parts), compute)


def _choice(function: Callable[..., pl.Expr], part: str) -> Allowed:
    """A function that gives one of its arguments."""

    def compute(node: Any, evaluate: Evaluate) -> Value:
        common, cells = alike(_operands(node, ("this", part), evaluate))
        return Value(common, pl.select(function(*(c.alias(str(i)) for i, c in enumerate(cells)))).to_series())

    return Allowed(("this", part, "ignore_nulls"), compute)


def _sum(node: Any, evaluate: Evaluate) -> Value:
    """Adding and subtracting. Time is counted in days, so a date less a date is a number of days."""
    left, right = evaluate(node.this), evaluate(node.expression)
    subtract = isinstance(node, exp.Sub)
    function = operator.sub if subtract else operator.add
    if {left.type, right.type}.isdisjoint(("date", "datetime")):
        return number(function(cells_of(left, "number"), cells_of(right, "number")))
    if subtract and right.type != "number":
        return number((cells_of(left, "datetime") - cells_of(right, "datetime")) / DAY)
    start, days = (right, left) if left.type == "number" and not subtract else (left, right)
    seconds = number(function(cells_of(start, "datetime"), cells_of(days, "number") * DAY)).cells.round()
    seconds = pl.select(pl.when(seconds.is_between(*_CALENDAR)).then(seconds)).to_series()
    return Value(start.type, seconds // DAY if start.type == "date" else seconds)


def _case(node: Any, evaluate: Evaluate) -> Value:
    single = isinstance(node, exp.If)
    branches = [node] if single else node.args["ifs"]
    otherwise = node.args.get("false" if single else "default") or exp.Null()
    tests = [evaluate(branch.this) for branch in branches]
    if not single and node.this is not None:
        subject = evaluate(node.this)
        tests = [Value("condition", operator.eq(*alike([subject, test])[1])) for test in tests]
    common, (result, *answers) = alike([evaluate(otherwise), *(evaluate(b.args["true"]) for b in branches)])
    for test, answer in zip(tests[::-1], answers[::-1], strict=True):
        result = pl.select(pl.when(cells_of(test, "condition")).then(answer).otherwise(result)).to_series()
    return Value(common, result)


def _is(node: Any, evaluate: Evaluate) -> Value:
    value = evaluate(node.this)
    if isinstance(node.expression, exp.Null):
        return Value("condition", value.cells.is_null())
    if not isinstance(node.expression, exp.Boolean):
        raise BadExpression("IS goes with NULL, TRUE or FALSE; compare other values with =")
    return Value("condition", cells_of(value, "condition").eq_missing(node.expression.this))


def _like(node: Any, evaluate: Evaluate) -> Value:
    if not node.expression.is_string:
        raise BadExpression("LIKE needs a pattern in single quotes, such as 'A%'")
    signs = ({"%": ".*", "_": "."}.get(sign) or f"\\x{{{ord(sign):x}}}" for sign in node.expression.name)
    pattern = f"(?s{'i' * isinstance(node, exp.ILike)})^{''.join(signs)}$"
    return Value("condition", cells_of(evaluate(node.this), "text").str.contains(pattern))


def _constant(node: Any, what: str, least: int) -> int:
    text = node.sql()
    if not re.fullmatch(r"-?\d{1,4}", text) or int(text) < least:
        raise BadExpression(f"{what} must be a plain whole number, {least} or more")
    return int(text)


def _round(node: Any, evaluate: Evaluate) -> Value:
    places = (
        min(_constant(node.args["decimals"], "the decimals", -15), 300) if node.args.get("decimals") else 0
    )
    cells, unit = cells_of(evaluate(node.this), "number"), 10.0 ** max(-places, 0)
    return number((cells / unit).round(max(places, 0), mode="half_away_from_zero") * unit)


def _piece(node: Any, evaluate: Evaluate) -> Value:
    """SUBSTRING, LEFT and RIGHT."""
    text, size = cells_of(evaluate(node.this), "text"), node.args.get("length") or node.expression
    length = _constant(size, "the length", 1) if size else None
    if isinstance(node, exp.Right):
        return Value("text", text.str.tail(length or 0))
    start = _constant(node.args["start"], "the start", 1) if node.args.get("start") else 1
    return Value("text", text.str.slice(start - 1, length))


def _as_text(value: Value) -> pl.Series:
    if value.type in ("date", "datetime"):
        return moments(value).dt.to_string("%Y-%m-%d" if value.type == "date" else "%Y-%m-%d %H:%M:%S")
    text = value.cells.cast(pl.String)
    return text.str.strip_suffix(".0") if value.type == "number" else text


def _concatenate(node: Any, evaluate: Evaluate) -> Value:
    parts = _operands(node, ("this", "expression", "expressions"), evaluate)
    return Value("text", reduce(operator.add, map(_as_text, parts)))


def _cast(node: Any, evaluate: Evaluate) -> Value:
    """A cell that cannot be converted becomes missing."""
    value, to = evaluate(node.this), node.to
    if to.is_type(*exp.DataType.TEXT_TYPES):
        return Value("text", _as_text(value))
    if to.is_type("date", "timestamp", "datetime"):
        kind: Type = "date" if to.is_type("date") else "datetime"
        if value.type == "text" and not node.this.is_string:
            return Value(kind, parsed_dates(value.cells, kind))
        seconds = cells_of(value, "datetime")
        return Value(kind, seconds // DAY if kind == "date" else seconds)
    if not to.is_type(*exp.DataType.NUMERIC_TYPES) or to.expressions or value.type in ("date", "datetime"):
        raise BadExpression(f"it cannot CAST to {to.sql()}; use DOUBLE, INTEGER, TEXT, DATE or TIMESTAMP")
    cells = value.cells.str.strip_chars() if value.type == "text" else value.cells
    cells = cells.cast(pl.Float64, strict=False)
    return number(cells.abs().floor() * cells.sign() if to.is_type(*exp.DataType.INTEGER_TYPES) else cells)


_DATE_PARTS: dict[str, Callable[[pl.Series], pl.Series]] = {
    "YEAR": lambda t: t.dt.year(),
    "QUARTER": lambda t: t.dt.quarter(),
    "MONTH": lambda t: t.dt.month(),
    "DAY": lambda t: t.dt.day(),
    "ISODOW": lambda t: t.dt.weekday(),
    "HOUR": lambda t: t.dt.hour(),
    "MINUTE": lambda t: t.dt.minute(),
}


def _date_part(node: Any, evaluate: Evaluate) -> Value:
    part, date = (node.name, node.expression) if isinstance(node, exp.Extract) else (node.key, node.this)
    if part.upper() not in _DATE_PARTS:
        raise BadExpression(f"EXTRACT takes {', '.join(_DATE_PARTS)}")
    return number(_DATE_PARTS[part.upper()](moments(evaluate(date))))


def _logarithm(*cells: pl.Series) -> pl.Series:
    if len(cells) == 1:
        raise BadExpression(
            "LOG means different things in different databases; use LN, LOG10 or LOG(base, x)"
        )
    base, x = cells
    # The general formula makes LOG10(1000) 2.9999999999999996.
    return pl.select(pl.when(base == 10).then(x.log10()).otherwise(x.log() / base.log())).to_series()


def _among(cells: pl.Series, *options: pl.Series) -> pl.Series:
    if not options:
        raise BadExpression("IN needs a list of values")
    return reduce(operator.or_, (cells == option for option in options))


def _arithmetic(function: Callable[..., Any], *parts: str) -> Allowed:
    return _plain("number", "number", function, *parts)


ALLOWED: dict[type, Allowed] = {
    exp.Paren: Allowed(("this",), lambda node, evaluate: evaluate(node.this)),
    **dict.fromkeys((exp.Add, exp.Sub), Allowed(("this", "expression"), _sum)),
    exp.Mul: _arithmetic(operator.mul, "expression"),
    exp.Div: _arithmetic(operator.truediv, "expression"),
    exp.Mod: _arithmetic(lambda a, b: a.abs() % b.abs() * a.sign(), "expression"),
    exp.Pow: _arithmetic(lambda a, b: pl.select(pl.lit(a).pow(b)).to_series(), "expression"),
    exp.Log: _arithmetic(_logarithm, "expression"),
    exp.Neg: _arithmetic(operator.neg),
    exp.Abs: _arithmetic(pl.Series.abs),
    exp.Sign: _arithmetic(pl.Series.sign),
    exp.Sqrt: _arithmetic(pl.Series.sqrt),
    exp.Exp: _arithmetic(pl.Series.exp),
    exp.Ln: _arithmetic(pl.Series.log),
    exp.Floor: _arithmetic(pl.Series.floor),
    exp.Ceil: _arithmetic(pl.Series.ceil),
    exp.Round: Allowed(("this", "decimals"), _round),
    exp.EQ: _comparison(operator.eq, "expression"),
    exp.NEQ: _comparison(operator.ne, "expression"),
    exp.LT: _comparison(operator.lt, "expression"),
    exp.LTE: _comparison(operator.le, "expression"),
    exp.GT: _comparison(operator.gt, "expression"),
    exp.GTE: _comparison(operator.ge, "expression"),
    exp.Between: _comparison(lambda x, low, high: (low <= x) & (x <= high), "low", "high"),
    exp.In: _comparison(_among, "expressions"),
    exp.Is: Allowed(("this", "expression", "negate"), _is),
    **dict.fromkeys((exp.Like, exp.ILike), Allowed(("this", "expression", "negate"), _like)),
    exp.And: _plain("condition", "condition", operator.and_, "expression"),
    exp.Or: _plain("condition", "condition", operator.or_, "expression"),
    exp.Not: _plain("condition", "condition", operator.invert),
    exp.Case: Allowed(("this", "ifs", "default"), _case),
    exp.If: Allowed(("this", "true", "false"), _case),
    exp.Coalesce: _choice(pl.coalesce, "expressions"),
    exp.Least: _choice(pl.min_horizontal, "expressions"),
    exp.Greatest: _choice(pl.max_horizontal, "expressions"),
    exp.Nullif: _choice(lambda a, b: pl.when(a.ne_missing(b)).then(a), "expression"),
    exp.Lower: _plain("text", "text", lambda text: text.str.to_lowercase()),
    exp.Upper: _plain("text", "text", lambda text: text.str.to_uppercase()),
    exp.Trim: _plain("text", "text", lambda text: text.str.strip_chars(" ")),
    exp.Length: _plain("text", "number", lambda text: text.str.len_chars()),
    exp.Substring: Allowed(("this", "start", "length"), _piece),
    **dict.fromkeys((exp.Left, exp.Right), Allowed(("this", "expression"), _piece)),
    exp.DPipe: Allowed(("this", "expression", "safe"), _concatenate),
    exp.Concat: Allowed(("expressions", "safe"), _concatenate),
    exp.Cast: Allowed(("this", "to"), _cast),
    exp.Extract: Allowed(("this", "expression"), _date_part),
    **dict.fromkeys(
        (exp.Year, exp.Quarter, exp.Month, exp.Day, exp.Hour, exp.Minute), Allowed(("this",), _date_part)
    ),
}

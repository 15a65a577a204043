"""A derived column's SQL expression, with the meaning that ``data.prepare.functions`` gives it.

It is not pasted into a query, because databases differ on division, rounding, dates, LIKE and errors.
"""

import sys
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, NamedTuple

from sqlglot import exp

from glassmine.data.dates import DAY, FIRST, LAST
from glassmine.data.prepare.expressions import evaluate, find_name, parse
from glassmine.data.prepare.transforms import Computed
from glassmine.data.prepare.values import Type as Kind
from glassmine.data.schema import Field, value_of
from glassmine.export import expression as e
from glassmine.export.conditions import Source
from glassmine.export.expression import Expr
from glassmine.export.program import Program

LONGEST_TEXT = 1_000_000
_COMPARISONS = {exp.EQ: "=", exp.NEQ: "<>", exp.LT: "<", exp.LTE: "<=", exp.GT: ">", exp.GTE: ">="}


class Value(NamedTuple):
    """For a condition, ``cell`` holds where it is true and ``false`` where it is false.

    A ``whole`` number has no fraction, so every target writes it alike.
    """

    kind: Kind
    cell: Expr
    false: Expr = e.NEVER
    whole: bool = False


def _condition(true: Expr, false: Expr) -> Value:
    return Value("condition", true, false)


def _all(parts: Sequence[Value]) -> Value:
    return _condition(e.both(part.cell for part in parts), e.either(part.false for part in parts))


def _any(parts: Sequence[Value]) -> Value:
    return _not(_all([_not(part) for part in parts]))


def _not(value: Value) -> Value:
    return _condition(value.false, value.cell)


def _exactly(op: str, left: e.Operand, right: e.Operand) -> Expr:
    """Arithmetic with no folding of constants, which would lose a missing value."""
    return Expr(op, "number", map(e.number, (left, right)))


def _floor(value: Expr) -> Expr:
    return e.call("floor", value)


def _text(function: str, *args: Expr) -> Expr:
    return e.call(function, *args, type="text")


class Deriver:
    """``ascii`` says that every letter with a case that the model knows is one of ASCII's."""

    def __init__(self, program: Program, sources: dict[str, Source], ascii: bool) -> None:
        self.program, self.sources, self.ascii = program, sources, ascii
        self.names: tuple[str, ...] = ()

    def column(self, transform: Computed) -> tuple[Expr, Field]:
        self.names = transform.inputs
        value, name = self.value(parse(transform.sql)), transform.column
        if value.kind == "condition":
            return self.text(value), Field(name, "nominal", label_type="boolean")
        if value.kind == "text":
            text = self.once(value.cell)
            return e.kept_if(e.compare(e.call("length", text), ">", 0), text), Field(name, "nominal")
        return value.cell, Field(name, value.kind if value.kind in ("date", "datetime") else "numeric")

    def value_of(self, source: Source) -> Value:
        field, cell = source.field, source.value
        if field.kind == "date" or field.kind == "datetime":
            return Value(field.kind, cell)
        if field.label_type == "boolean":
            return _condition(source.among(["true"]), source.among(["false"]))
        if not source.clean and field.levels:
            cell = e.kept_if(source.among(field.levels), cell)
        if cell.type == "text":
            return Value("text", cell)
        return Value(
            "number",
            cell if cell.op != "column" and cell.type == "number" else e.call("as number", cell),
            whole=field.label_type == "integer",
        )

    def once(self, value: Expr) -> Expr:
        return self.program.let("term", value)

    def value(self, node: Any) -> Value:
        if node.find(exp.Column) is None:
            return self._constant(node)
        if isinstance(node, exp.Column):
            return self.value_of(self.sources[find_name(node.name, self.names)])
        found = _RULES[type(node)](self, node)
        return _not(found) if node.args.get("negate") else found

    def _constant(self, node: Any) -> Value:
        kind, cells = evaluate(node.sql(), {}, 1)
        cell = cells[0]
        if kind == "condition":
            return _condition(*(e.ALWAYS if cell is truth else e.NEVER for truth in (True, False)))
        whole = kind == "number" and (cell is None or cell.is_integer())
        return Value(kind, e.constant(cell, "text" if kind == "text" else "number"), whole=whole)

    def cast(self, value: Value, kind: Kind) -> Value:
        """As ``values.cells_of``. Training has refused whatever cannot stand for ``kind``."""
        if value.kind == kind:
            return value
        if value.kind == "null" or value.cell.equals(None):
            blank = (
                e.NEVER if kind == "condition" else e.constant(None, "text" if kind == "text" else "number")
            )
            return Value(kind, blank, whole=True)
        if value.kind == "date":
            return Value(kind, value.cell * DAY)
        if value.cell.fixed:
            return Value(
                kind,
                e.constant(
                    value_of(value.cell.detail[:19], "date" if kind == "date" else "datetime"), "number"
                ),
            )
        return Value(kind, e.call(f"text to {kind}", value.cell))

    def operand(self, node: Any, kind: Kind = "number") -> Expr:
        return self.once(self.cast(self.value(node), kind).cell)

    def test(self, node: Any) -> Value:
        return self.cast(self.value(node), "condition")

    def alike(self, nodes: Sequence[Any]) -> tuple[Value, list[Expr]]:
        """A model for the result, and each value under one type; conditions become the numbers 1 and 0."""
        values = [self.value(node) for node in nodes]
        kinds = [value.kind for value in values]
        order: tuple[Kind, ...] = ("datetime", "date", *(kind for kind in kinds if kind != "null"))
        kind: Kind = next((kind for kind in order if kind in kinds), "null")
        values = [self.cast(value, kind) for value in values]
        cells = [self.once(self.flag(value) if kind == "condition" else value.cell) for value in values]
        return Value(kind, cells[0], whole=all(value.whole for value in values)), cells

    def flag(self, value: Value) -> Expr:
        return e.case([(value.cell, 1), (value.false, 0)], e.constant(None, "number"))

    def like(self, model: Value, cell: Expr) -> Value:
        """A result of the type that ``alike`` found."""
        if model.kind != "condition":
            return model._replace(cell=cell)
        cell = self.once(cell)
        return _condition(e.among(cell, [1.0]), e.among(cell, [0.0]))

    def compare(self, left: Expr, op: str, right: Expr) -> Value:
        present = [e.known(left), e.known(right)]
        if left.type == "text" and op not in ("=", "<>") and not (left.fixed and right.fixed):
            left, right = (side if side.fixed else _text("ordered text", side) for side in (left, right))
        ordered = left.type == "number" and op not in ("=", "<>")
        true, false = (
            e.both([*present * (not ordered), e.compare(left, own, right)]) for own in (op, e.OPPOSITE[op])
        )
        return _condition(true, false)

    def finite(self, value: Expr, whole: bool = False) -> Value:
        value = self.once(value)
        return Value(
            "number", e.kept_if(e.compare(e.call("abs", value), "<=", sys.float_info.max), value), whole=whole
        )

    def text(self, value: Value) -> Expr:
        if value.kind == "condition":
            return e.case(
                [(value.cell, e.constant("true")), (value.false, e.constant("false"))],
                e.constant(None, "text"),
            )
        if value.kind in ("text", "null") or value.cell.equals(None):
            return self.cast(value, "text").cell
        if value.kind == "number":
            return _text("digits" if value.whole else "number to text", value.cell)
        parts, text = self.calendar(value), []
        for gap, part in zip(
            ("", "-", "-", " ", ":", ":"), ("YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND"), strict=True
        ):
            padded = self.join(e.constant("000"), _text("digits", parts[part]))
            text.append(self.join(e.constant(gap), _text("right", padded, e.constant(2 if gap else 4))))
        return reduce(self.join, text[: 3 if value.kind == "date" else 6])

    def join(self, one: Expr, other: Expr) -> Expr:
        return other if one.equals("") else _text("join", self.once(one), self.once(other))

    def calendar(self, value: Value) -> dict[str, Expr]:
        """The parts of a date, by arithmetic on years that begin in March, so that a leap day ends one."""
        seconds = self.once(self.cast(value, "datetime").cell)
        days = self.once(_floor(seconds / DAY))
        clock = self.once(seconds - days * DAY)
        count = self.once(days + 719_468)  # since 1 March of the year 0
        century = self.once(_floor((4 * count + 3) / 146_097))
        in_century = self.once(count - _floor(century * 146_097 / 4))
        year = self.once(_floor((4 * in_century + 3) / 1461))
        in_year = self.once(in_century - _floor(year * 1461 / 4))
        march = self.once(_floor((5 * in_year + 2) / 153))
        late = self.once(_floor(march / 10))
        month = self.once(march + 3 - 12 * late)
        return {
            "YEAR": 100 * century + year + late,
            "QUARTER": _floor((month + 2) / 3),
            "MONTH": month,
            "DAY": in_year - _floor((153 * march + 2) / 5) + 1,
            "ISODOW": days + 4 - 7 * _floor((days + 3) / 7),
            "HOUR": _floor(clock / 3600),
            "MINUTE": _floor(clock / 60) - 60 * _floor(clock / 3600),
            "SECOND": clock - 60 * _floor(clock / 60),
        }

    def cased(self, function: str, text: Expr) -> Expr:
        return _text(function if self.ascii else f"unicode {function}", text)


def _nonzero(value: Expr) -> Expr:
    return e.kept_if(e.either([e.compare(value, "<", 0), e.compare(value, ">", 0)]), value)


def _sign(value: Expr) -> Expr:
    return e.case([(e.compare(value, ">", 0), 1), (e.compare(value, "<", 0), -1)], value)


def _sum(d: Deriver, node: Any) -> Value:
    left, right, op = d.value(node.this), d.value(node.expression), "-" if isinstance(node, exp.Sub) else "+"
    if {left.kind, right.kind}.isdisjoint(("date", "datetime")):
        return Value("number", _exactly(op, left.cell, right.cell), whole=left.whole and right.whole)
    if op == "-" and right.kind != "number":
        gap = _exactly("-", *(d.cast(side, "datetime").cell for side in (left, right)))
        return Value("number", gap / DAY, whole=left.kind == right.kind == "date")
    start, days = (right, left) if left.kind == "number" and op == "+" else (left, right)
    raw = d.once(_exactly(op, d.cast(start, "datetime").cell, _exactly("*", days.cell, DAY)))
    near = d.once(_floor(raw + 0.5))
    odd_half = e.both([e.compare(near - raw, "=", 0.5), e.compare(2 * _floor(near / 2), "<", near)])
    seconds = d.once(near - e.when(odd_half))  # a half goes to the even second
    seconds = e.kept_if(e.both([e.compare(seconds, ">=", FIRST), e.compare(seconds, "<=", LAST)]), seconds)
    return Value(start.kind, _floor(seconds / DAY) if start.kind == "date" else seconds)


def _product(d: Deriver, node: Any) -> Value:
    left, right = d.value(node.this), d.value(node.expression)
    if isinstance(node, exp.Mul):
        return d.finite(_exactly("*", left.cell, right.cell), left.whole and right.whole)
    if isinstance(node, exp.Div):
        return d.finite(_exactly("/", left.cell, _nonzero(d.once(right.cell))))
    cell = d.once(left.cell)
    size, unit = d.once(e.call("abs", cell)), d.once(e.call("abs", _nonzero(d.once(right.cell))))
    return Value(
        "number",
        _exactly("*", size - unit * _floor(size / unit), _sign(cell)),
        whole=left.whole and right.whole,
    )


def _power(d: Deriver, node: Any) -> Value:
    base, exponent = d.operand(node.this), d.operand(node.expression)
    at_zero = e.both([e.compare(base, "=", 0), e.compare(exponent, ">=", 0)])
    negative = e.both([e.compare(base, "<", 0), e.compare(_floor(exponent), "=", exponent)])
    return d.finite(
        e.call("power", e.kept_if(e.either([e.compare(base, ">", 0), at_zero, negative]), base), exponent)
    )


def _positive(d: Deriver, node: Any, op: str = ">") -> Expr:
    cell = d.operand(node)
    return e.kept_if(e.compare(cell, op, 0), cell)


def _logarithm(d: Deriver, node: Any) -> Value:
    at_zero = d.compare(d.operand(node.this), "=", e.number(0)).cell  # ln x over minus infinity
    base, cell = d.once(_positive(d, node.this)), d.once(_positive(d, node.expression))
    general = _exactly("/", e.call("ln", cell), _nonzero(d.once(e.call("ln", base))))
    return Value(
        "number",
        e.case(
            [(e.compare(base, "=", 10), e.call("log10", cell)), (e.both([at_zero, e.known(cell)]), 0)],
            general,
        ),
    )


def _exponential(d: Deriver, node: Any) -> Value:
    cell = d.operand(node.this)
    inside = e.both(
        [e.compare(cell, ">=", -745.133), e.compare(cell, "<=", 709.7827)]
    )  # the range of a float
    return Value("number", e.when(e.compare(cell, "<", -745.133), 0, e.call("exp", e.kept_if(inside, cell))))


def _round(d: Deriver, node: Any) -> Value:
    places = min(int(node.args["decimals"].sql()), 300) if node.args.get("decimals") else 0
    cell, unit, scale = d.operand(node.this), 10.0 ** max(-places, 0), 10.0 ** max(places, 0)
    modest = e.compare(e.call("abs", cell), "<", sys.float_info.max / scale)
    size = d.once(e.call("abs", e.kept_if(modest, cell) / unit * scale))
    rounded = _floor(size) + e.when(e.compare(size - _floor(size), ">=", 0.5))
    return Value("number", e.when(modest, _sign(cell) * rounded / scale * unit, cell), whole=places <= 0)


def _comparison(d: Deriver, node: Any) -> Value:
    left, right = d.alike([node.this, node.expression])[1]
    return d.compare(left, _COMPARISONS[type(node)], right)


def _between(d: Deriver, node: Any) -> Value:
    cell, low, high = d.alike([node.this, node.args["low"], node.args["high"]])[1]
    return _all([d.compare(cell, ">=", low), d.compare(cell, "<=", high)])


def _in(d: Deriver, node: Any) -> Value:
    cell, *options = d.alike([node.this, *node.expressions])[1]
    if all(option.fixed and not option.equals(None) for option in options) and not cell.fixed:
        listed = [option.detail for option in options]
        return _condition(e.among(cell, listed), e.outside(cell, listed))
    return _any([d.compare(cell, "=", option) for option in options])


def _is(d: Deriver, node: Any) -> Value:
    value = d.value(node.this)
    if not isinstance(node.expression, exp.Null):
        true = value.cell if node.expression.this else value.false
    elif value.kind == "condition":
        true = e.fails(e.either([value.cell, value.false]))
    else:
        true = e.missing(d.once(value.cell))
    return _condition(true, e.fails(true))


def _like(d: Deriver, node: Any) -> Value:
    text, pattern = d.operand(node.this, "text"), node.expression.name
    subject = d.cased("lower", text) if isinstance(node, exp.ILike) else text
    found = d.once(Expr("like", "integer", [subject], pattern if subject is text else pattern.lower()))
    return _condition(*(e.both([e.known(text), e.among(found, [flag])]) for flag in (1, 0)))


def _case(d: Deriver, node: Any) -> Value:
    single = isinstance(node, exp.If)
    branches = [node] if single else node.args["ifs"]
    if single or node.this is None:
        tests = [d.test(branch.this) for branch in branches]
    else:
        pairs = (d.alike([node.this, branch.this])[1] for branch in branches)
        tests = [d.compare(subject, "=", option) for subject, option in pairs]
    otherwise = node.args.get("false" if single else "default") or exp.Null()
    model, (rest, *answers) = d.alike([otherwise, *(branch.args["true"] for branch in branches)])
    return d.like(model, e.case(zip((test.cell for test in tests), answers, strict=True), rest))


def _choice(d: Deriver, node: Any) -> Value:
    """COALESCE, NULLIF, LEAST and GREATEST. The last two pass over missing values."""
    others = [node.expression] if isinstance(node, exp.Nullif) else node.expressions
    model, (kept, *rest) = d.alike([node.this, *others])
    for cell in rest:
        if isinstance(node, exp.Nullif):
            kept = e.when(d.compare(kept, "=", cell).cell, e.constant(None, kept.type), kept)
        elif isinstance(node, exp.Coalesce):
            kept = e.first_known(kept, cell)
        else:
            better = d.compare(cell, "<" if isinstance(node, exp.Least) else ">", kept).cell
            kept = d.once(e.when(e.either([e.missing(kept), better]), cell, kept))
    return d.like(model, kept)


def _piece(d: Deriver, node: Any) -> Value:
    text, size = d.operand(node.this, "text"), node.args.get("length") or node.expression
    length = e.constant(int(size.sql()) if size else LONGEST_TEXT)
    if isinstance(node, exp.Right):
        return Value("text", _text("right", text, length))
    start = int(node.args["start"].sql()) if node.args.get("start") else 1
    return Value("text", _text("substring", text, e.constant(start), length))


def _concatenate(d: Deriver, node: Any) -> Value:
    parts = node.expressions if isinstance(node, exp.Concat) else [node.this, node.expression]
    nodes = (part if part.find(exp.Column) else exp.cast(part, "text") for part in parts)
    return Value("text", reduce(d.join, (d.text(d.value(part)) for part in nodes)))


def _cast(d: Deriver, node: Any) -> Value:
    value, to = d.value(node.this), node.to
    if to.is_type(*exp.DataType.TEXT_TYPES):
        return Value("text", d.text(value))
    if to.is_type("date", "timestamp", "datetime"):
        seconds = d.cast(value, "datetime")
        return Value("date", _floor(seconds.cell / DAY)) if to.is_type("date") else seconds
    if value.kind == "condition":
        return Value("number", d.flag(value), whole=True)
    value = d.cast(value, "number")
    if not to.is_type(*exp.DataType.INTEGER_TYPES):
        return value
    cell = d.once(value.cell)
    return Value("number", _exactly("*", _sign(cell), _floor(e.call("abs", cell))), whole=True)


def _date_part(d: Deriver, node: Any) -> Value:
    part, date = (node.name, node.expression) if isinstance(node, exp.Extract) else (node.key, node.this)
    return Value("number", d.calendar(d.value(date))[part.upper()], whole=True)


def _numeric(function: Callable[[Expr], Expr], whole: bool | None = None) -> Callable[[Deriver, Any], Value]:
    def rule(d: Deriver, node: Any) -> Value:
        value = d.value(node.this)
        return Value("number", function(d.once(value.cell)), whole=value.whole if whole is None else whole)

    return rule


_RULES: dict[type, Callable[[Deriver, Any], Value]] = {
    exp.Paren: lambda d, node: d.value(node.this),
    **dict.fromkeys((exp.Add, exp.Sub), _sum),
    **dict.fromkeys((exp.Mul, exp.Div, exp.Mod), _product),
    exp.Pow: _power,
    exp.Log: _logarithm,
    exp.Neg: _numeric(lambda x: _exactly("-", 0, x)),
    exp.Abs: _numeric(lambda x: e.call("abs", x)),
    exp.Sign: _numeric(_sign, whole=True),
    exp.Floor: _numeric(_floor, whole=True),
    exp.Ceil: _numeric(lambda x: 0 - _floor(0 - x), whole=True),
    exp.Sqrt: lambda d, node: Value("number", e.call("sqrt", _positive(d, node.this, ">="))),
    exp.Ln: lambda d, node: Value("number", e.call("ln", _positive(d, node.this))),
    exp.Exp: _exponential,
    exp.Round: _round,
    **dict.fromkeys(_COMPARISONS, _comparison),
    exp.Between: _between,
    exp.In: _in,
    exp.Is: _is,
    **dict.fromkeys((exp.Like, exp.ILike), _like),
    exp.And: lambda d, node: _all([d.test(node.this), d.test(node.expression)]),
    exp.Or: lambda d, node: _any([d.test(node.this), d.test(node.expression)]),
    exp.Not: lambda d, node: _not(d.test(node.this)),
    **dict.fromkeys((exp.Case, exp.If), _case),
    **dict.fromkeys((exp.Coalesce, exp.Least, exp.Greatest, exp.Nullif), _choice),
    **dict.fromkeys(
        (exp.Lower, exp.Upper), lambda d, node: Value("text", d.cased(node.key, d.operand(node.this, "text")))
    ),
    exp.Trim: lambda d, node: Value("text", _text("trim", d.operand(node.this, "text"))),
    exp.Length: lambda d, node: Value("number", e.call("length", d.operand(node.this, "text")), whole=True),
    **dict.fromkeys((exp.Substring, exp.Left, exp.Right), _piece),
    **dict.fromkeys((exp.DPipe, exp.Concat), _concatenate),
    exp.Cast: _cast,
    **dict.fromkeys(
        (exp.Extract, exp.Year, exp.Quarter, exp.Month, exp.Day, exp.Hour, exp.Minute), _date_part
    ),
}

"""Expressions as PMML's elements, and the document around a model.

Elements are finished text, as a large model has millions. A user's text enters only through ``escaped``.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from importlib.metadata import version
from typing import NewType
from xml.sax.saxutils import escape

from glassmine.base.errors import GlassmineError
from glassmine.export import expression as e
from glassmine.export.expression import Constant, Expr, Type
from glassmine.export.infix import cannot

Xml = NewType("Xml", str)

DATA_TYPES: dict[Type, str] = {
    "number": "double",
    "integer": "integer",
    "text": "string",
    "boolean": "boolean",
}

_COMPARISONS = {
    "<": "lessThan",
    "<=": "lessOrEqual",
    ">": "greaterThan",
    ">=": "greaterOrEqual",
    "=": "equal",
    "<>": "notEqual",
}
_FUNCTIONS = {
    **{name: name for name in ("+", "-", "*", "/", "and", "or", "exp", "ln", "log10", "sqrt", "abs")},
    **{f"{prefix}{name}": f"{name}case" for name in ("lower", "upper") for prefix in ("", "unicode ")},
    "least": "min",
    "greatest": "max",
    "power": "pow",
    "missing": "isMissing",
    "known": "isNotMissing",
}
_TOTAL = ("+", "-", "*", "/", "and", "or", "missing", "known", "least", "greatest", "like")
# A parser would turn these blanks into others.
_ENTITIES = {'"': "&quot;", "\t": "&#9;", "\n": "&#10;", "\r": "&#13;"}
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def element(tag: str, *children: Xml, **attributes: Constant) -> Xml:
    """Each child gets a line. Attributes that are None are left out."""
    if not children:
        return Xml(f"<{tag}{_stated(attributes)}/>")
    content = "\n".join(children).replace("\n", "\n ")
    return Xml(f"<{tag}{_stated(attributes)}>\n {content}\n</{tag}>")


def _stated(attributes: dict[str, Constant]) -> str:
    return "".join([f' {name}="{escaped(value)}"' for name, value in attributes.items() if value is not None])


def escaped(value: Constant) -> str:
    """A value as it stands in an attribute or between tags."""
    if isinstance(value, str):
        return _escaped_text(value)
    return str(value).lower() if isinstance(value, bool) else str(value)


@lru_cache(maxsize=1 << 14)
def _escaped_text(text: str) -> str:
    if _NOT_XML.search(text):
        raise GlassmineError(
            f"XML, and so PMML, cannot hold a control character in {text!r}. Remove it and fit again."
        )
    return escape(text, _ENTITIES)


def document(description: str, fields: Sequence[Xml], model: Xml) -> str:
    header = element(
        "Header",
        element("Application", name="glassmine", version=version("glassmine")),
        description=description,
    )
    dictionary = element("DataDictionary", *fields, numberOfFields=len(fields))
    root = element("PMML", header, dictionary, model, xmlns="http://www.dmg.org/PMML-4_4", version="4.4")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{root}\n'


def typed(type: Type) -> dict[str, str]:
    return {"optype": "continuous" if type == "number" else "categorical", "dataType": DATA_TYPES[type]}


def field_name(reference: Expr) -> str:
    """An input keeps its column's name, but for a date, which a derived field turns into a number."""
    if reference.op == "name":
        return reference.detail
    field = reference.detail.field
    return reference.detail.name if field.kind in ("date", "datetime") else field.name


def apply(function: str, *operands: Xml, **attributes: Constant) -> Xml:
    """A whole formula stays on one line."""
    stated = _stated(attributes) if attributes else ""
    return Xml(f'<Apply function="{function}"{stated}>{"".join(operands)}</Apply>')


def literal(value: Constant, type: Type | None = None) -> Xml:
    kind = DATA_TYPES[type or e.constant(value).type]
    if value is None:
        return element("Constant", dataType=kind, missing=True)
    return Xml(f'<Constant dataType="{kind}">{escaped(value)}</Constant>')


_FALSE = literal(False)


def computed(expr: Expr) -> Xml:
    op, args = expr.op, expr.args
    if op == "constant":
        return literal(expr.detail, expr.type)
    if op in ("name", "input"):
        return Xml(f'<FieldRef field="{escaped(field_name(expr))}"/>')
    if not args:
        return literal(op == "and")
    operands = [computed(arg) for arg in args]
    if op in ("noted", "as number", "as text"):
        return operands[0]
    if op in _COMPARISONS:
        return apply(_COMPARISONS[op], *operands, mapMissingTo=False)
    if op in ("in", "not in"):
        test = apply("isIn" if op == "in" else "isNotIn", *operands, *map(literal, expr.detail))
        return apply("if", apply("isMissing", operands[0]), _FALSE, test)
    if op == "case":
        rest = operands[-1]
        for at in range(len(operands) - 3, -1, -2):
            rest = apply("if", operands[at], operands[at + 1], rest)
        return rest
    if op == "coalesce":
        return apply("if", apply("isMissing", operands[0]), operands[1], operands[0])
    if op == "lookup":
        return _mapped(expr)
    if op in ("+", "*") and len(args) > 2:
        return apply("sum" if op == "+" else "product", *operands)
    made = apply(_FUNCTIONS[op], *operands) if op in _FUNCTIONS else _built_up(expr, operands)
    if op in _TOTAL:
        return made
    open_ended = [
        own
        for arg, own in zip(args, operands, strict=True)
        if arg.op not in ("least", "greatest") and (not arg.fixed or arg.equals(None))
    ]
    return unless_missing(open_ended, made, expr.type)


def unless_missing(operands: list[Xml], result: Xml, type: Type) -> Xml:
    """Most of PMML's functions fail on a missing value."""
    for operand in operands:
        result = apply("if", apply("isMissing", operand), literal(None, type), result)
    return result


def _built_up(expr: Expr, operands: list[Xml]) -> Xml:
    """Functions of derived columns that PMML has only in another shape."""
    first = operands[0]
    match expr.op:
        case "floor":  # its own gives a 32-bit integer
            return apply("-", first, apply("modulo", first, literal(1.0)))
        case "join":
            return apply("concat", *operands)
        case "digits":
            return apply("formatNumber", apply("+", first, literal(0.0)), literal("%.0f"))
        case "length":
            return apply("*", apply("stringLength", _replaced(first, "(?s).", "x")), literal(1.0))
        case "trim":
            return _replaced(first, r"\A +| +\z", "")
        case "substring":
            start, length = (arg.detail for arg in expr.args[1:])
            return _replaced(first, rf"(?s)\A.{{0,{start - 1}}}(.{{0,{length}}}).*", "$1")
        case "right":
            return _replaced(first, rf"(?s)\A.*?(.{{0,{expr.args[1].detail}}})\z", "$1")
        case "like":
            test = apply(
                "matches", first, literal(rf"(?s)\A{e.like_pattern(expr.detail)}\z"), mapMissingTo=False
            )
            return apply("if", test, literal(1), literal(0))
    raise cannot("PMML", expr.op)


def _replaced(text: Xml, pattern: str, replacement: str) -> Xml:
    return apply("replace", text, literal(pattern), literal(replacement))


def _mapped(lookup: Expr) -> Xml:
    key, otherwise = lookup.args
    if not otherwise.fixed or key.op not in ("name", "input"):
        branches = [(e.among(key, [at]), e.constant(value)) for at, value in lookup.detail.items()]
        return computed(e.case(branches, otherwise))
    rows = (
        Xml(f"<row><key>{at}</key><value>{escaped(value)}</value></row>")
        for at, value in lookup.detail.items()
    )
    table = element("InlineTable", *rows)
    column = element("FieldColumnPair", field=field_name(key), column="key")
    kind = DATA_TYPES[lookup.type]
    return element(
        "MapValues", column, table, outputColumn="value", dataType=kind, defaultValue=otherwise.detail
    )


def predicate(condition: Expr) -> Xml:
    """For conditions on fields. One that is unknown selects nothing, as one that is false."""
    op, args = condition.op, condition.args
    if op in ("and", "or"):
        return compound(op, [*map(predicate, args)]) if args else element(str(op == "and"))
    field = field_name(args[0])
    if op in ("missing", "known"):
        return element("SimplePredicate", field=field, operator=_FUNCTIONS[op])
    if op in _COMPARISONS:
        return element("SimplePredicate", field=field, operator=_COMPARISONS[op], value=args[1].detail)
    options, inside = condition.detail, op == "in"
    # Readers differ on how an array escapes its text.
    if (
        len(options) == 1
        or args[0].type == "boolean"
        or not all(re.fullmatch(r'[^"\\\t\r\n]+', str(o)) for o in options)
    ):
        operator = "equal" if inside else "notEqual"
        tests = [
            element("SimplePredicate", field=field, operator=operator, value=option) for option in options
        ]
        return compound("or" if inside else "and", tests)
    kind = {"text": "string", "integer": "int"}.get(args[0].type, "real")
    listed = " ".join(f'"{escaped(o)}"' if isinstance(o, str) else escaped(o) for o in options)
    array = Xml(f'<Array n="{len(options)}" type="{kind}">{listed}</Array>')
    return element("SimpleSetPredicate", array, field=field, booleanOperator="isIn" if inside else "isNotIn")


def compound(operator: str, parts: list[Xml]) -> Xml:
    return parts[0] if len(parts) == 1 else element("CompoundPredicate", *parts, booleanOperator=operator)


def distribution(classes: Sequence[Constant], counts: Sequence[float], shares: Sequence[float]) -> Xml:
    """A node's classes, on one line."""
    return Xml(
        "".join(
            [
                f'<ScoreDistribution value="{escaped(c)}" recordCount="{n}" probability="{p}"/>'
                for c, n, p in zip(classes, counts, shares, strict=True)
            ]
        )
    )

"""The small language that every model is lowered to.

A value may be missing, and arithmetic on a missing value is missing. A condition either holds or does not:
a comparison with a missing value does not hold, and there is no NOT, so SQL's unknown never matters.
No operation may fail on any row, because a writer is free to compute it outside the case that guards it.
"""

import operator
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal

Type = Literal["number", "integer", "text", "boolean", "condition"]
type Constant = float | int | str | bool | None
type Operand = Expr | float

WIDEST = 40  # operands in a run; parsers recurse on longer ones, and SQLite's functions take 127
OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "=": "<>", "<>": "="}

# About how much of SQLite's parser stack an operation takes while an operand is read. Others are functions.
_NESTING = {"case": 7, "lookup": 14, **dict.fromkeys(("+", "-", "*", "/", "and", "or", *OPPOSITE), 3)}
_FUNCTION_NESTING = 6
_ORDERS = dict(
    zip(OPPOSITE, (operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne), strict=True)
)
_HEIGHT = operator.attrgetter("height")
_TYPES: dict[type, Type] = {float: "number", int: "integer", str: "text", bool: "boolean"}


class Expr:
    """``op`` applied to ``args``. ``detail`` is what is fixed: a constant, a name, a list or a table.

    Comparisons are made by ``compare``; ``==`` on expressions asks only whether they are the same object.
    """

    __slots__ = ("args", "detail", "fixed", "height", "op", "type")

    def __init__(self, op: str, type: Type, args: Iterable[Expr] = (), detail: Any = None) -> None:
        self.op, self.type, self.args, self.detail = op, type, tuple(args), detail
        self.fixed = op == "constant"
        self.height: int = max(map(_HEIGHT, self.args)) + self.nesting if self.args else 0

    @property
    def nesting(self) -> int:
        return _NESTING.get(self.op, _FUNCTION_NESTING)

    def equals(self, value: Constant) -> bool:
        return self.fixed and self.detail == value

    def __add__(self, other: Operand) -> Expr:
        return total([self, other])

    def __radd__(self, other: Operand) -> Expr:
        return total([other, self])

    def __mul__(self, other: Operand) -> Expr:
        return product([self, other])

    def __rmul__(self, other: Operand) -> Expr:
        return product([other, self])

    def __sub__(self, other: Operand) -> Expr:
        other = number(other)
        return self + -other.detail if other.fixed else Expr("-", "number", (self, other))

    def __rsub__(self, other: Operand) -> Expr:
        return number(other) - self

    def __truediv__(self, other: Operand) -> Expr:
        """The divisor must never be 0."""
        other = number(other)
        if self.fixed and other.fixed:
            return number(self.detail / other.detail)
        return self if other.equals(1) else Expr("/", "number", (self, other))

    def __rtruediv__(self, other: Operand) -> Expr:
        return number(other) / self


ALWAYS, NEVER = Expr("and", "condition"), Expr("or", "condition")


def constant(value: Constant, type: Type | None = None) -> Expr:
    """None is the missing value of ``type``."""
    return Expr("constant", type or _TYPES[value.__class__], detail=value)


def number(value: Operand) -> Expr:
    return value if isinstance(value, Expr) else constant(float(value))


def noted(value: Expr, note: str) -> Expr:
    """A value with a word for the reader beside it."""
    noted = Expr("noted", value.type, (value,), note)
    noted.height = value.height
    return noted


def _run(op: str, type: Type, parts: Sequence[Expr]) -> Expr:
    while len(parts) > WIDEST:
        parts = [_run(op, type, parts[at : at + WIDEST]) for at in range(0, len(parts), WIDEST)]
    return parts[0] if len(parts) == 1 else Expr(op, type, parts)


def total(terms: Iterable[Operand]) -> Expr:
    parts = [term for term in map(number, terms) if not term.fixed or term.detail != 0]
    if all(term.fixed for term in parts):
        return number(sum(term.detail for term in parts))
    return _run("+", "number", parts)


def product(factors: Iterable[Operand]) -> Expr:
    """A constant factor of 0 makes it 0, even where another is missing."""
    parts, scale = [], 1.0
    for factor in map(number, factors):
        if factor.fixed:
            scale *= factor.detail
        else:
            parts.append(factor)
    if scale == 0 or not parts:
        return number(scale)
    return _run("*", "number", parts if scale == 1 else [number(scale), *parts])


def dot(weights: Iterable[Operand], values: Iterable[Operand]) -> Expr:
    pairs = zip(weights, values, strict=True)
    return total(_times(weight, value) for weight, value in pairs if isinstance(weight, Expr) or weight)


def _times(weight: Operand, value: Operand) -> Expr:
    if isinstance(weight, Expr) or not isinstance(value, Expr) or value.fixed or weight == 1:
        return product((weight, value))
    return Expr("*", "number", (Expr("constant", "number", (), float(weight)), value))


def least(*values: Operand) -> Expr:
    """Of values that are not missing; the targets differ on those that are."""
    return _extreme("least", min, values)


def greatest(*values: Operand) -> Expr:
    return _extreme("greatest", max, values)


def _extreme(op: str, pick: Callable[[list[float]], float], values: Iterable[Operand]) -> Expr:
    parts = [number(value) for value in values]
    fixed = [part.detail for part in parts if part.fixed]
    rest = [part for part in parts if not part.fixed]
    return _run(op, "number", [*rest, number(pick(fixed))] if fixed else rest)


def clip(value: Expr, low: float, high: float) -> Expr:
    return least(greatest(value, low), high)


def call(function: str, *args: Operand, type: Type = "number") -> Expr:
    """One of the functions that each writer lists."""
    return Expr(function, type, map(number, args))


def first_known(value: Expr, otherwise: Expr) -> Expr:
    return Expr("coalesce", value.type, (value, otherwise))


def kept_if(condition: Expr, value: Expr) -> Expr:
    """The value, or missing."""
    return when(condition, value, constant(None, value.type))


def compare(left: Expr, op: str, right: Operand) -> Expr:
    right = number(right)
    if left.equals(None) or right.equals(None):
        return NEVER
    if left.fixed and right.fixed:
        return ALWAYS if _ORDERS[op](left.detail, right.detail) else NEVER
    return Expr(op, "condition", (left, right))


def missing(value: Expr) -> Expr:
    if value.fixed:
        return ALWAYS if value.detail is None else NEVER
    return Expr("missing", "condition", (value,))


def known(value: Expr) -> Expr:
    if value.fixed:
        return NEVER if value.detail is None else ALWAYS
    return Expr("known", "condition", (value,))


def among(value: Expr, options: Iterable[Constant]) -> Expr:
    listed = tuple(dict.fromkeys(options))
    if value.fixed:
        return ALWAYS if value.detail in listed else NEVER
    return Expr("in", "condition", (value,), listed) if listed else NEVER


def outside(value: Expr, options: Iterable[Constant]) -> Expr:
    """The value is known, and is none of ``options``."""
    listed = tuple(dict.fromkeys(options))
    return Expr("not in", "condition", (value,), listed) if listed else known(value)


def both(parts: Iterable[Expr]) -> Expr:
    return _connected(parts, ALWAYS, NEVER)


def either(parts: Iterable[Expr]) -> Expr:
    return _connected(parts, NEVER, ALWAYS)


def _connected(parts: Iterable[Expr], neutral: Expr, decisive: Expr) -> Expr:
    flat = [part for whole in parts for part in (whole.args if whole.op == neutral.op else (whole,))]
    if decisive in flat:
        return decisive
    return _run(neutral.op, "condition", flat) if flat else neutral


def fails(condition: Expr) -> Expr:
    """Holds exactly where ``condition`` does not."""
    op, args = condition.op, condition.args
    if op in ("and", "or"):
        return (either if op == "and" else both)(map(fails, args))
    if op in ("missing", "known"):
        return (known if op == "missing" else missing)(args[0])
    opposite = Expr({**OPPOSITE, "in": "not in", "not in": "in"}[op], "condition", args, condition.detail)
    return either([*(missing(arg) for arg in args if not arg.fixed), opposite])


def case(branches: Iterable[tuple[Expr, Operand]], otherwise: Operand) -> Expr:
    """The value of the first branch whose condition holds."""
    kept, rest = [], number(otherwise)
    for condition, value in branches:
        if condition is ALWAYS:
            rest = number(value)
            break
        if condition is not NEVER:
            kept.append((condition, number(value)))
    while kept and rest.fixed and kept[-1][1].equals(rest.detail):
        kept.pop()
    for at in reversed(range(0, len(kept), WIDEST)):
        rest = Expr(
            "case", rest.type, [*(part for branch in kept[at : at + WIDEST] for part in branch), rest]
        )
    return rest


def when(condition: Expr, value: Operand = 1, otherwise: Operand = 0) -> Expr:
    return case([(condition, value)], otherwise)


def branches(choice: Expr) -> list[tuple[Expr, Expr]]:
    """Those of a ``case``, whose last operand is its value otherwise."""
    return list(zip(choice.args[:-1:2], choice.args[1::2], strict=True))


def lookup(key: Expr, table: Mapping[int, Constant], otherwise: Expr) -> Expr:
    """The constant that ``table`` lists for an integer."""
    if key.fixed:
        return constant(table[key.detail]) if key.detail in table else otherwise
    table = {at: value for at, value in table.items() if not otherwise.equals(value)}
    return Expr("lookup", otherwise.type, (key, otherwise), table) if table else otherwise


def tabulated(key: Expr, table: Mapping[int, Constant]) -> Expr:
    """A ``lookup`` of a key that is always listed."""
    return lookup(key, table, constant(table[max(table)]))


def like_pattern(pattern: str) -> str:
    """The pattern of a ``like``, which gives 1 or 0, as a regular expression for Python and Java."""
    return "".join({"%": ".*", "_": "."}.get(sign) or re.escape(sign) for sign in pattern)

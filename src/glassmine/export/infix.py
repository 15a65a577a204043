"""What SQL and Python write alike: arithmetic, comparisons and connectives, with the brackets that they need."""

from collections.abc import Sequence

from glassmine.base.errors import GlassmineError
from glassmine.data.dates import DAY, FIRST, LAST
from glassmine.data.schema import Field, value_text
from glassmine.export.conditions import calendar_bound
from glassmine.export.expression import OPPOSITE, Constant, Expr

INDENT = "  "
LINE = 90  # characters beyond which the parts of an expression get a line each

_BINDING = {"or": 1, "and": 1, "+": 3, "-": 3, "*": 4, "/": 4}  # AND within OR is bracketed for the reader
_CALENDAR = {"date": (FIRST // DAY, LAST // DAY), "datetime": (FIRST, LAST)}


def cannot(target: str, function: str) -> GlassmineError:
    """The refusal of a function in a derived column."""
    return GlassmineError(
        f"{target} has no exact equal of '{function}', which a derived column of this model needs. Make that "
        "column in the table and fit again, or export to Python."
    )


class Infix:
    """Continuation lines start with ``indent``."""

    step = INDENT

    def __init__(self) -> None:
        self._known: dict[Expr, str] = {}

    def write(self, expr: Expr, indent: str = "") -> str:
        if expr.fixed:
            return self.literal(expr.detail)
        if (text := self._known.get(expr)) is None:
            text = self._written(expr, indent)
            if (expr.type == "condition" or not expr.args) and "\n" not in text:  # these recur
                self._known[expr] = text
        return text

    def _written(self, expr: Expr, indent: str) -> str:
        op, args = expr.op, expr.args
        if op in OPPOSITE:
            return self._comparison(expr, indent)
        if op not in _BINDING:
            return self.other(expr, indent)
        if not args:
            return self.truth(op == "and")
        inner, sign = indent + self.step, self.connective(op)
        parts = [self.operand(args[0], inner, _BINDING[op])]
        for arg in args[1:]:
            text = self.operand(arg, inner, _BINDING[op])
            parts.append(f"- {text[1:]}" if op == "+" and text.startswith("-") else f"{sign} {text}")
        return (" " if op in ("*", "/") or self.fits(parts) else f"\n{inner}").join(parts)

    def operand(self, expr: Expr, indent: str, binding: int = 4) -> str:
        text = self.write(expr, indent)
        return f"({text})" if _BINDING.get(expr.op, 5) <= binding else text

    def fits(self, parts: Sequence[str]) -> bool:
        return sum(map(len, parts)) < LINE and not any("\n" in part for part in parts)

    def _comparison(self, expr: Expr, indent: str) -> str:
        (left, right), op = expr.args, expr.op
        if not right.fixed:
            return f"{self.operand(left, indent, 2)} {self.connective(op)} {self.operand(right, indent, 2)}"
        if left.op in ("column", "input") and op not in ("=", "<>"):
            field: Field = left.detail if left.op == "column" else left.detail.field
            if field.kind in _CALENDAR:
                (first, last), (sign, bound) = _CALENDAR[field.kind], calendar_bound(op, right.detail)
                if first <= bound <= last:
                    return self.dated(left, sign, value_text(bound, field.kind))
        return f"{self.operand(left, indent, 2)} {self.connective(op)} {self.comparand(right.detail)}"

    def literal(self, value: Constant) -> str:
        raise NotImplementedError

    def comparand(self, value: Constant) -> str:
        """A constant that a value is compared with."""
        raise NotImplementedError

    def dated(self, value: Expr, op: str, bound: str) -> str:
        """A comparison of a column of dates with one in ISO form."""
        raise NotImplementedError

    def connective(self, op: str) -> str:
        """The sign of an operator."""
        raise NotImplementedError

    def truth(self, holds: bool) -> str:
        raise NotImplementedError

    def other(self, expr: Expr, indent: str) -> str:
        """Any other expression, in a form that needs no brackets in arithmetic."""
        raise NotImplementedError

"""One expression as SQL."""

import math
import re
from collections import defaultdict

from glassmine.data.schema import Field
from glassmine.export import expression as e
from glassmine.export.dialects import Dialect
from glassmine.export.expression import Constant, Expr
from glassmine.export.infix import INDENT, Infix, cannot

LONG_TABLE = 64  # keys from which a lookup first finds the right part of its table


class SqlText(Infix):
    """A ``column`` is a table's own, after ``qualifier``; a ``name`` is one that the query has made."""

    def __init__(self, dialect: Dialect, qualifier: str = "") -> None:
        super().__init__()
        self.dialect, self.qualifier = dialect, qualifier

    def clause(self, condition: Expr) -> str:
        """A condition that can be joined to others by AND."""
        return self.operand(condition, "", 1 if condition.op == "or" else 0)

    def apply(self, function: str, *operands: str) -> str:
        template = self.dialect.template(function)
        if template is None:
            raise cannot(self.dialect.title, function)
        return template.format(*operands)

    def literal(self, value: Constant) -> str:
        if value is None:
            return "NULL"
        if isinstance(value, bool):
            return self.dialect.truths[value]
        if isinstance(value, str):
            return self.dialect.text(value)
        return str(value) if isinstance(value, int) else self.dialect.number(value)

    def comparand(self, value: Constant) -> str:
        return self.dialect.threshold(value) if isinstance(value, float) else self.literal(value)

    def cell(self, field: Field) -> str:
        """A table's cell in the database's own type."""
        name = self.qualifier + self.dialect.name(field.name)
        if field.categorical:
            plain = field.label_type in ("integer", "float")
            return name if plain else self.apply(f"read {field.label_type}", name)
        return name if field.kind == "numeric" else self.apply(field.kind, name)

    def dated(self, value: Expr, op: str, bound: str) -> str:
        field = value.detail if value.op == "column" else value.detail.field
        cell = self.cell(field) if value.op == "column" else self.dialect.name(value.detail.name)
        return f"{cell} {op} {self.apply(f'{field.kind} literal', self.dialect.text(bound))}"

    def connective(self, op: str) -> str:
        return op.upper()

    def truth(self, holds: bool) -> str:
        return "1 = 1" if holds else "1 = 0"

    def other(self, expr: Expr, indent: str) -> str:
        op, args = expr.op, expr.args
        if op in ("column", "input"):
            field = expr.detail if op == "column" else expr.detail.field
            cell = self.cell(field) if op == "column" else self.dialect.name(expr.detail.name)
            counting = {"date": "days", "datetime": "seconds"}.get(field.kind)
            return self.apply(counting, cell) if counting else cell
        if op == "name":
            return self.dialect.name(expr.detail)
        if op == "noted":
            return (
                f"{self.write(args[0], indent)} /* {re.sub(r'[^0-9A-Za-zÀ-ž <=>.,+-]', '_', expr.detail)} */"
            )
        if op == "case":
            return self._case(expr, indent)
        if op == "lookup":
            return self._lookup(self.write(args[0]), expr.detail, args[1], indent)
        if op == "like":
            return self._like(self.operand(args[0], indent), expr.detail)
        if op in ("least", "greatest"):
            return self.apply(op, ", ".join(self.write(arg, indent) for arg in args))
        if op not in ("missing", "known", "in", "not in"):
            return self.apply(op, *(self._typed(arg, indent) for arg in args))
        subject = self.operand(args[0], indent)
        if op in ("missing", "known"):
            return f"{subject} IS {'NOT ' * (op == 'known')}NULL"
        if len(expr.detail) == 1:
            return f"{subject} {'=' if op == 'in' else '<>'} {self.comparand(expr.detail[0])}"
        return self._listed(subject, op, [*map(self.comparand, expr.detail)])

    def _listed(self, subject: str, op: str, options: list[str]) -> str:
        """DuckDB plans a join for each list of over four, and a model has hundreds. Oracle takes 1,000."""
        size = 4 if self.dialect.key == "duckdb" and self.qualifier and len(options) <= 4 * e.WIDEST else 1000
        parts = [
            f"{subject} {op.upper()} ({', '.join(options[at : at + size])})"
            for at in range(0, len(options), size)
        ]
        return parts[0] if len(parts) == 1 else f"({(' OR ' if op == 'in' else ' AND ').join(parts)})"

    def _like(self, text: str, pattern: str) -> str:
        if self.dialect.key == "sqlite":  # its LIKE ignores case
            glob = re.sub(r"[*?\[]", r"[\g<0>]", pattern).replace("%", "*").replace("_", "?")
            test = f"GLOB {self.literal(glob)}"
        elif self.dialect.key == "bigquery":
            test = "LIKE " + self.literal(pattern.replace("\\", "\\\\"))
        else:
            escaped = re.sub(r"[!\[]" if self.dialect.key == "tsql" else "!", r"!\g<0>", pattern)
            test = f"LIKE {self.literal(escaped)} ESCAPE '!'"
        return f"CASE WHEN {text} {test} THEN 1 ELSE 0 END"

    def _typed(self, expr: Expr, indent: str) -> str:
        """Where literals are decimals, one that sets the type of a result must be cast."""
        text = self.operand(expr, indent)
        if expr.fixed and expr.type == "number" and "::" in self.dialect.double:
            return self.dialect.double.format(f"({text})" if text.startswith("-") else text)
        return text

    def result(self, expr: Expr, indent: str = "") -> str:
        return self._typed(expr, indent) if expr.fixed else self.write(expr, indent)

    def _case(self, expr: Expr, indent: str) -> str:
        inner = indent + INDENT
        pairs = [(self.write(test, inner), self.write(value, inner)) for test, value in e.branches(expr)]
        return self.choice("CASE", pairs, expr.args[-1], indent)

    def choice(self, opening: str, pairs: list[tuple[str, str]], otherwise: Expr, indent: str) -> str:
        parts = [f"WHEN {test} THEN {value}" for test, value in pairs]
        if not otherwise.equals(None) or (otherwise.type == "number" and "::" in self.dialect.double):
            parts.append(f"ELSE {self.result(otherwise, indent + INDENT)}")
        if self.fits(parts):
            return f"{opening} {' '.join(parts)} END"
        return "".join([opening, *(f"\n{indent}{INDENT}{part}" for part in parts), f"\n{indent}END"])

    def _lookup(self, key: str, table: dict[int, Constant], otherwise: Expr, indent: str) -> str:
        keys_of = defaultdict(list)
        for at, value in table.items():
            keys_of[value].append(str(at))
        if len(keys_of) * 2 <= min(len(table), LONG_TABLE):
            pairs = [(self._listed(key, "in", keys), self.literal(v)) for v, keys in keys_of.items()]
            return self.choice("CASE", pairs, otherwise, indent)
        if len(table) <= LONG_TABLE or not otherwise.fixed:
            pairs = [(str(at), self.literal(value)) for at, value in table.items()]
            return self.choice(f"CASE {key}", pairs, otherwise, indent)
        rising, step, pairs = sorted(table), min(math.isqrt(len(table)), LONG_TABLE), []
        for part in (rising[at : at + step] for at in range(0, len(rising), step)):
            inner = self._lookup(key, {at: table[at] for at in part}, otherwise, indent + INDENT)
            pairs.append((f"{key} <= {part[-1]}", inner))
        return self.choice("CASE", pairs, otherwise, indent)

"""The WHERE clause of a model's node or rule, on the raw table."""

from collections.abc import Callable, Mapping

from glassmine.base.errors import GlassmineError
from glassmine.export import expression as e
from glassmine.export.conditions import Source, holds
from glassmine.export.dialects import find_dialect
from glassmine.export.expression import Expr
from glassmine.export.preparation import prepared
from glassmine.export.program import TALLEST, Inline, Program
from glassmine.export.sql import MOST_ALIVE, query
from glassmine.export.sql_text import SqlText
from glassmine.export.trees import Routes
from glassmine.forms.tree import Tree
from glassmine.learners.pipeline import Fitted


def node_where(fitted: Fitted, node: int, dialect: str) -> str:
    """The rows that reach a node, by surrogates too. A row that is shared among branches reaches none."""
    if not isinstance(tree := fitted.form, Tree):
        raise GlassmineError(
            f"Only a tree of plain splits has nodes that select rows, and this is a {fitted.title}."
        )
    _require_among("node", node, range(len(tree.parent)))
    return _clause(fitted, dialect, lambda program, sources: Routes(program, tree, sources).reaches(node))


def rule_where(fitted: Fitted, number: int, dialect: str) -> str:
    """The rows that a rule covers, whether or not another rule decides them. The default covers the rest."""
    rules = fitted.form.rules()
    _require_among("rule", number, range(1, len(rules) + 1))
    if isinstance(fitted.form, Tree):
        return node_where(fitted, int((fitted.form.splits.n_tests == 0).nonzero()[0][number - 1]), dialect)

    def covered(_: Program, sources: Mapping[str, Source]) -> Expr:
        if rules[number - 1].default:
            return e.fails(e.either(holds(rule.antecedent, sources) for rule in rules if not rule.default))
        return holds(rules[number - 1].antecedent, sources)

    return _clause(fitted, dialect, covered)


def _clause(fitted: Fitted, dialect: str, condition: Callable[[Program, Mapping[str, Source]], Expr]) -> str:
    """Plain conditions, or a subquery where the steps of preparation nest too deeply to be written out."""
    target, program = find_dialect(dialect), Inline()
    if (plain := condition(program, prepared(program, fitted))).height <= TALLEST:
        return SqlText(target).clause(plain)
    staged = Program((field.name for field in fitted.needed()), MOST_ALIVE)
    flag = e.when(condition(staged, prepared(staged, fitted)), e.constant(1), e.constant(0))
    return f"1 = ({query(staged, {'selected': staged.shallow(flag)}, target)})"


def _require_among(what: str, number: int, numbers: range) -> None:
    if number not in numbers:
        raise GlassmineError(
            f"There is no {what} {number!r}. The {what}s are numbered {numbers[0]} to {numbers[-1]}."
        )

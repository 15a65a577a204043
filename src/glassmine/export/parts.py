"""The WHERE clause of a model's node or rule, on the raw table."""

from glassmine.base.errors import GlassmineError
from glassmine.export import expression as e
from glassmine.export.conditions import holds
from glassmine.export.dialects import find_dialect
from glassmine.export.preparation import prepared
from glassmine.export.program import Inline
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
    program = Inline()
    return SqlText(find_dialect(dialect)).clause(
        Routes(program, tree, prepared(program, fitted)).reaches(node)
    )


def rule_where(fitted: Fitted, number: int, dialect: str) -> str:
    """The rows that a rule covers, whether or not another rule decides them. The default covers the rest."""
    rules = fitted.form.rules()
    _require_among("rule", number, range(1, len(rules) + 1))
    if isinstance(fitted.form, Tree):
        return node_where(fitted, int((fitted.form.splits.n_tests == 0).nonzero()[0][number - 1]), dialect)
    sources = prepared(Inline(), fitted)
    if rules[number - 1].default:
        condition = e.fails(e.either(holds(rule.antecedent, sources) for rule in rules if not rule.default))
    else:
        condition = holds(rules[number - 1].antecedent, sources)
    return SqlText(find_dialect(dialect)).clause(condition)


def _require_among(what: str, number: int, numbers: range) -> None:
    if number not in numbers:
        raise GlassmineError(
            f"There is no {what} {number!r}. The {what}s are numbered {numbers[0]} to {numbers[-1]}."
        )

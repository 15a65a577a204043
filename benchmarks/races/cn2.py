"""CN2 against Orange's ordered CN2 with Laplace's estimate; then on the folds of Orange's stored results."""

from benchmarks.harness import Figure
from benchmarks.rules import against_orange
from tests.rules.problems import ORANGE_TABLES, on_oranges_folds, oranges
from tests.samples import reference, table


def run():
    yield against_orange("churn")
    for kind in ("ordered", "unordered"):
        for name in ORANGE_TABLES:
            accuracy, rules = on_oranges_folds(table(name), ordered=kind == "ordered")
            least, most = oranges(reference("rules/orange_cn2"), name, f"{kind}_laplace")
            yield Figure(
                f"`cn2`, {kind}, on {name}",
                f"{accuracy:.4f} with {rules} rules",
                f"Orange's {least:.4f} with {most}",
                accuracy >= least and rules <= most,
            )

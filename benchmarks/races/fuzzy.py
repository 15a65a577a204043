"""The fuzzy methods on their classic problems, and the mean accuracy of the methods that have no peer."""

import numpy as np

from benchmarks.accuracy import TABLES, overall, tested
from benchmarks.harness import Figure
from tests.neural import mackey_glass


def run():
    accuracy, rules = tested("nefclass", "wisconsin", max_rules=2)
    measured = f"{accuracy:.3f} with {rules:g} rules"
    yield Figure(
        "`nefclass` on Wisconsin, `max_rules=2`", measured, "0.96 with 2", accuracy >= 0.96 and rules <= 2
    )
    model, error = mackey_glass.anfis()
    measured = f"{error:.4f} with {model.size} rules"
    yield Figure("`anfis` on Mackey–Glass, test NDEI", measured, "at most 0.012", error <= 0.012)
    for method in ("anfis", "nefclass", "fam", "rbf", "som", "perceptron", "adaline", "hebb"):
        accuracy, size = overall(method)
        measured = f"{accuracy:.3f}" + ("" if np.isnan(size) else f" at a mean size of {size:.0f}")
        yield Figure(f"`{method}`, mean accuracy on {len(TABLES)} tables", measured, "", True)

"""The rows of one rule learner, for the race files that share them out."""

import numpy as np

from benchmarks import tables
from benchmarks.accuracy import TABLES, of_r, overall
from benchmarks.harness import Figure, Result, ours, python_peer
from benchmarks.trees import fitting


def against_orange(name):
    fit = fitting(name, "cn2")
    timing, theirs = ours(fit), python_peer("orange_cn2.py", ["Orange3"], path=tables.csv(name))
    assert theirs["inputs"] == tables.frame(name).width - 1, "Orange has set a column aside"
    peer = f"Orange, {theirs['rules']:,} rules, timed once"
    return Result(f"`cn2`, default, {fit().size:,} rules", name, timing, peer, theirs["seconds"], 200)


def beside_c50(method, margin=None):
    """``margin`` is how far the method's accuracy may trail that of R's rule sets, where that is a goal."""
    accuracy, rules = overall(method)
    theirs, size = np.mean(list(of_r("rules").values()), axis=0)
    goal = f"within {100 * margin:g} points of R's C5.0 rules: {theirs:.4f} with {size:.1f}" if margin else ""
    met = margin is None or accuracy >= theirs - margin
    return Figure(f"`{method}` on {len(TABLES)} tables", f"{accuracy:.4f} with {rules:.1f} rules", goal, met)

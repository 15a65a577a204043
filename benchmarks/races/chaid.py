"""CHAID against the Python package, at depth 3 with parents of 100 rows and children of 50; and shuffled targets.

Our time includes reading the frame and binning. The peer's leaves out both, and is taken once.
"""

import polars as pl

import glassmine as gm
from benchmarks import tables
from benchmarks.harness import Figure, Result, ours, python_peer
from benchmarks.trees import fitting

SIZES = {"max_depth": 3, "min_split": 100, "min_leaf": 50}
SHUFFLES = 100


def run():
    for name in ("churn", "adult"):
        fit = fitting(name, "chaid", **SIZES)
        timing = ours(fit)
        theirs = python_peer("chaid_tree.py", ["pandas", "CHAID"], path=tables.csv(name), **SIZES)
        peer = f"CHAID, {theirs['leaves']} leaves"
        yield Result(f"`chaid`, {fit().size} leaves", name, timing, peer, theirs["seconds"], 50)
    churn = tables.frame("churn")
    target = churn.columns[-1]
    shuffled = [churn.with_columns(pl.col(target).shuffle(seed)) for seed in range(SHUFFLES)]
    for method in ("chaid", "exhaustive-chaid", "quest"):
        models = (gm.fit(frame, target, method) for frame in shuffled)
        bare = sum(model.size == 1 and "because" in str(model) for model in models)
        yield Figure(
            f"`{method}` on churn with the target shuffled",
            f"the root alone, with the reason, in {bare} of {SHUFFLES} runs",
            "most runs",
            bare > SHUFFLES / 2,
        )

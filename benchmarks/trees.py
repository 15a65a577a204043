"""The races of one tree method on one table, for the race files that share them out."""

from functools import partial

import glassmine as gm
from benchmarks import tables
from benchmarks.harness import Result, ours, python_peer, r_peer

UNPRUNED = {"prune": None, "cp": 0, "min_split": 20, "min_leaf": 7}
PYTHON_PEERS = ["pandas", "scikit-learn", "lightgbm"]


def fitting(name, method, **settings):
    frame = tables.frame(name)
    return partial(gm.fit, frame, target=frame.columns[-1], method=method, **settings)


def against_python(name):
    fit = fitting(name, "cart", **UNPRUNED)
    timing, leaves = ours(fit), fit().size
    for peer, goal in (("scikit-learn", 10), ("LightGBM", 2)):
        given = {"path": tables.csv(name), "task": peer.lower(), "leaves": leaves}
        seconds = python_peer("python_trees.py", PYTHON_PEERS, **given)["seconds"]
        yield Result(f"`cart`, unpruned, {leaves:,} leaves", tables.label(name), timing, peer, seconds, goal)


def against_r(name, method):
    peer = "rpart" if method == "cart" else "C50"
    timing = ours(fitting(name, method))
    seconds = r_peer("trees.R", ["r-rpart", "r-c50"], path=tables.csv(name), task=method)["seconds"]
    return Result(f"`{method}`, default", tables.label(name), timing, peer, seconds, 10)

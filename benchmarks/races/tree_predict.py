"""Labels for a million rows of a frame, encoding included, by trees of the same number of leaves."""

from functools import partial

import polars as pl

import glassmine as gm
from benchmarks import tables
from benchmarks.harness import PEERS, Result, ours, python_peer
from benchmarks.trees import PYTHON_PEERS, UNPRUNED

ROWS, TRAINING_ROWS = 1_000_000, 100_000


def race(label, frame, path):
    model = gm.fit(frame.head(TRAINING_ROWS), target="target", method="cart", **UNPRUNED)
    timing = ours(partial(model.predict, frame))
    given = {"path": path, "task": "predict", "leaves": model.size, "training_rows": TRAINING_ROWS}
    seconds = python_peer("python_trees.py", PYTHON_PEERS, **given)["seconds"]
    return Result(f"`predict`, {model.size:,} leaves", label, timing, "scikit-learn", seconds, 2)


def run():
    frame = tables.frame(ROWS)
    yield race(tables.label(ROWS), frame, tables.csv(ROWS))
    numbers, path = frame.select(pl.selectors.numeric(), "target"), PEERS / "tables" / "numbers.csv"
    numbers.write_csv(path)
    yield race("its 18 numeric columns", numbers, path)

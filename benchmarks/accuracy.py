"""Cross-validated accuracy over the public tables, on folds that glassmine and every peer share."""

from functools import cache
from typing import NamedTuple

import numpy as np
import polars as pl

import glassmine as gm
from benchmarks.harness import PEERS, r_peer
from glassmine.base.files import replacing
from glassmine.base.threads import parallel_map
from tests.samples import table

FOLDS = 5
# Every table with a class and more than a handful of rows.
TABLES = ("iris", "glass", "vote", "soybean", "wisconsin", "diabetes", "credit", "countries")
TABLES += ("churn", "mushroom", "letter", "adult")


class Tested(NamedTuple):
    accuracy: float
    size: float


@cache
def dealt(name):
    """The table without identifiers or blank targets, and each row's stratified fold."""
    frame = table(name).drop("id", "country", strict=False)
    frame = frame.drop_nulls(frame.columns[-1])
    shuffled = np.random.default_rng(0).permutation(frame.height)
    fold = np.empty(frame.height, dtype=np.int64)
    fold[shuffled[np.argsort(frame[shuffled, -1].to_numpy(), kind="stable")]] = (
        np.arange(frame.height) % FOLDS
    )
    return frame, fold


def for_peer(name):
    """The same as a CSV file whose first column is ``fold``, from 0, and whose last is the target."""
    frame, fold = dealt(name)
    path = PEERS / "tables" / f"{name}-folds.csv"
    with replacing(path) as scratch:
        frame.select(pl.Series("fold", fold), pl.all()).write_csv(scratch)
    return path


def parts(name):
    """Each fold's training and test table."""
    frame, fold = dealt(name)
    return [(frame.filter(fold != k), frame.filter(fold == k)) for k in range(FOLDS)]


def accuracy(model, test):
    return float(np.mean(model.predict(test).astype(str) == test[:, -1].cast(pl.String).to_numpy()))


@cache
def tested(method, name, **settings):
    """A method's mean accuracy and size over one table's folds."""

    def fold(part):
        train, test = part
        model = gm.fit(train, target=train.columns[-1], method=method, **settings)
        return accuracy(model, test), model.size or np.nan

    return Tested(*np.mean(parallel_map(fold, parts(name)), axis=0))


def overall(method, **settings):
    """The mean over all tables."""
    return Tested(*np.mean([tested(method, name, **settings) for name in TABLES], axis=0))


@cache
def of_r(method):
    """``Tested`` by table for R's ``rpart``, or its C5.0 ``tree``, ``rules`` or ``boost``, with default settings."""
    found = r_peer(
        "tree_accuracy.R", ["r-c50", "r-rpart"], method=method, tables=[for_peer(n) for n in TABLES]
    )
    return dict(zip(TABLES, map(Tested, found["accuracy"], found["size"], strict=True), strict=True))

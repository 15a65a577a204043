"""A tree of depth 10 on ten million rows, each timed once. Our times include reading the Parquet files, and
Spark's does not. The race takes minutes."""

import time

import glassmine as gm
from benchmarks.clusters import folder, two_workers
from benchmarks.harness import Figure, duration, python_peer
from glassmine.learners.trees.stock import QUANTILES

ROWS, FILES, DEPTH = 10_000_000, 10, 10
PLAIN = {"max_depth": DEPTH, "prune": None, "cp": 0, "min_split": 2, "min_leaf": 1, "surrogates": 0}


def timed(cluster):
    gm.fit(folder(200_000, 4), "target", "cart", cluster=cluster, **PLAIN)
    home, start = folder(ROWS, FILES), time.perf_counter()
    gm.fit(home, "target", "cart", cluster=cluster, **PLAIN)
    return time.perf_counter() - start


def run():
    with two_workers() as client:
        ours = timed(client)
    alone, what = timed(None), f"`cart` on {ROWS:,} × 30, two workers"
    measured = f"{duration(ours)} against {duration(alone)}: {ours / alone:.2f} times as long"
    yield Figure(f"{what}, against the same cores in memory", measured, "at most 1.5", ours <= 1.5 * alone)
    spark = python_peer(
        "spark_tree.py", ["pyspark", "numpy"], folder=folder(ROWS, FILES), depth=DEPTH, bins=QUANTILES
    )
    theirs = spark["seconds"]
    measured = f"{duration(ours)} against {duration(theirs)}: {theirs / ours:.1f} times as fast"
    yield Figure(
        f"{what}, against Spark MLlib with {QUANTILES} bins", measured, "at least 2", theirs >= 2 * ours
    )

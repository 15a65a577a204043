"""The main job. The first run of the demo starts with an empty cache of compiled code. The Wisconsin race is
CART, logistic regression and the network on 10 × 10 folds, with each library's default settings."""

import os
import subprocess
import sys
import tempfile
import time

import glassmine as gm
from benchmarks import tables
from benchmarks.harness import Figure, Result, duration, ours, python_peer
from tests.samples import path

MINED = ("credit", "churn", "adult", "soybean", "concrete")


def command(*arguments, **environment):
    """The seconds that the whole process takes, and the size of its report."""
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        line = [sys.executable, "-m", "glassmine", *arguments, "-o", folder]
        subprocess.run(line, check=True, capture_output=True, env=os.environ | environment)
        return time.perf_counter() - start, os.stat(f"{folder}/report.html").st_size  # noqa: PTH116


def run():
    wisconsin, methods = tables.frame("wisconsin").drop("id"), ["cart", "logistic", "mlp"]
    timing = ours(lambda: gm.compare(wisconsin, "class", methods, folds=10, repeats=10))
    theirs = python_peer("sklearn_study.py", ["scikit-learn", "pandas"], path=path("wisconsin"))
    yield Result("`compare`, 3 methods", "wisconsin", timing, "scikit-learn", theirs["seconds"], 5)

    with tempfile.TemporaryDirectory() as cache:
        first, second = (command("demo", NUMBA_CACHE_DIR=cache)[0] for _ in range(2))
    yield Figure("`glassmine demo`, first run", duration(first), "about 60 s", first <= 66)
    yield Figure("`glassmine demo`", duration(second), "about 10 s", second <= 11)

    for name in MINED:
        target = tables.frame(name).columns[-1]
        gm.mine(tables.frame(name).head(300), target, folds=2)  # compiles what this table needs
        taken, size = command("mine", path(name), "-t", target)
        text = f"{duration(taken)}, a report of {size / 1e6:.2f} MB"
        yield Figure(f"`glassmine mine` on {name}", text, "under 2 MB", size < 2e6)

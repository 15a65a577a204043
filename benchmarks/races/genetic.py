"""The genetic learners. In the race both may keep as many rules, and our time includes compaction."""

from functools import partial

import numpy as np

import glassmine as gm
from benchmarks.accuracy import accuracy
from benchmarks.harness import PEERS, Figure, Result, duration, ours, python_peer
from benchmarks.peers.clock import seconds
from benchmarks.trees import fitting
from tests.rules.problems import multiplexer

BUDGET = {"presentations": 20_000, "population": 1000}


def run():
    bits, path = multiplexer(), PEERS / "tables" / "multiplexer.npy"
    path.parent.mkdir(parents=True, exist_ok=True)
    np.save(path, bits.to_numpy())
    fit = partial(gm.fit, bits, target="out", method="michigan")
    timing = ours(partial(fit, **BUDGET))
    theirs = python_peer("elcs.py", ["scikit-eLCS"], path=path, **BUDGET)["seconds"]
    what = f"`michigan`, {BUDGET['presentations']:,} presentations"
    yield Result(what, "11-bit multiplexer", timing, "scikit-eLCS, timed once", theirs, 50)
    for label, settings in (("the same budget", BUDGET), ("default", {})):
        model = fit(**settings)
        right = accuracy(model, bits)
        measured = f"{right:.1%} of its rows with {model.size} rules"
        yield Figure(f"`michigan` on the 11-bit multiplexer, {label}", measured, "all", right == 1)
    for method in ("pittsburgh", "michigan"):
        time = seconds(fitting("churn", method))
        same = len({str(fitting("churn", method, n_jobs=threads)()) for threads in (1, 2, 5)}) == 1
        measured = f"{duration(time)}; {'the same' if same else 'different'} rules on 1, 2 and 5 threads"
        yield Figure(f"`{method}` on churn, default", measured, "seconds; the same", time < 10 and same)

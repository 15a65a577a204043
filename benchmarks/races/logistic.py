"""Logistic regression with standard errors, from a frame in memory. Both sides impute and flag missing cells.

statsmodels is told which of adult's columns are redundant and skips its own rank check. Adult is separated:
statsmodels stops at its limit of 35 iterations, while glassmine finds the separation and refits by Firth.
"""

from functools import partial

import glassmine as gm
from benchmarks import tables
from benchmarks.harness import Result, ours, python_peer

REDUNDANT = {"adult": ["education_num", "occupation is missing"]}


def race(name):
    frame = tables.frame(name)
    timing = ours(partial(gm.fit, frame, target=frame.columns[-1], method="logistic", incomplete="impute"))
    given = {"path": tables.csv(name), "redundant": REDUNDANT.get(name, [])}
    peer = python_peer("statsmodels_logit.py", ["statsmodels", "pandas"], **given)
    return Result("`logistic`", tables.label(name), timing, "statsmodels", peer["seconds"], 3)


def run():
    return map(race, (100_000, 1_000_000, "adult", "letter"))

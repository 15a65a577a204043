"""Every method with its defaults on 10,000 and on 100,000 rows of twelve inputs, each fitted once."""

import time

import glassmine as gm
from benchmarks.harness import Figure, duration
from benchmarks.shapes import shaped
from glassmine.learners.registry import method_names

MOST = 20


def fitted(method, rows):
    frame, start = shaped(rows, method=method), time.perf_counter()
    gm.fit(frame, "y", method)
    return time.perf_counter() - start


def run():
    for method in method_names():
        _, few, many = (fitted(method, rows) for rows in (2000, 10_000, 100_000))
        measured = f"{duration(few)}, then {duration(many)}: {many / few:.1f} times"
        yield Figure(f"`{method}`", measured, f"about 12 times, never over {MOST}", many <= MOST * few)

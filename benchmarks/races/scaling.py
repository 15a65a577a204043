"""Every method with its defaults on 10,000, 100,000 and 1,000,000 rows of twelve inputs, each timed once. The memory
is the peak of what a second fit allocates, by `tracemalloc`. Ten times the rows should cost about 12 times as much,
and never over 20."""

import tracemalloc
from itertools import pairwise

import glassmine as gm
from benchmarks.harness import Line, duration, once
from benchmarks.shapes import shaped
from glassmine.learners.registry import method_names

MOST = 20


def cost(method, rows):
    frame = shaped(rows, method=method)
    seconds = once(gm.fit, frame, "y", method)[0]
    tracemalloc.start()
    gm.fit(frame, "y", method)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak / 1e6


def growth(amounts, shown):
    steps = [after / before for before, after in pairwise(amounts)]
    times = " and ".join(f"{step:.1f}" for step in steps) + ", **missed**" * (max(steps) > MOST)
    return ", ".join(map(shown, amounts)), times


def run():
    for method in method_names():
        gm.fit(shaped(4000, method=method), "y", method)
        seconds, megabytes = zip(*(cost(method, 10**power) for power in (4, 5, 6)), strict=True)
        cells = f"`{method}`", *growth(seconds, duration), *growth(megabytes, "{:,.0f}".format)
        yield Line(dict(zip(("Method", "Time", "Times as long", "MB", "Times as much"), cells, strict=True)))

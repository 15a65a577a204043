"""Every method with its defaults on 10,000 and on 100,000 rows of twelve inputs, each timed once. The memory is the
peak of what a second fit allocates, by `tracemalloc`."""

import tracemalloc

import glassmine as gm
from benchmarks.harness import Figure, duration, once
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


def run():
    for method in method_names():
        gm.fit(shaped(4000, method=method), "y", method)
        (few, small), (many, large) = (cost(method, rows) for rows in (10_000, 100_000))
        measured = f"{duration(few)}, then {duration(many)}: {many / few:.1f} times; {small:.0f}, then {large:.0f} MB"
        met = many <= MOST * few and large <= MOST * small
        yield Figure(f"`{method}`", measured, f"about 12 times, never over {MOST}", met)

"""Two cores against one, from a frame in memory. With one, the whole process is confined to it.

The two take turns five times, as the machine's speed drifts, and each one's median counts.
"""

from functools import partial
from statistics import median

import glassmine as gm
from benchmarks import tables
from benchmarks.harness import Figure, duration, once, one_core

GOAL = 1.7
ROWS = 1_000_000


def both(call):
    with one_core():
        alone = once(call)[0]
    return alone, once(call)[0]


def run():
    frame = tables.frame(ROWS)
    calls = {
        "`cart`, unpruned": partial(gm.fit, frame, "target", "cart", prune=None, cp=0),
        "`cart`, default": partial(gm.fit, frame, "target", "cart"),
        "`c50`": partial(gm.fit, frame, "target", "c50"),
        "GUHA, nuggets": partial(gm.guha, frame, target="target"),
    }
    for what, call in calls.items():
        same = str(call(n_jobs=1)) == str(call(n_jobs=2))
        one, two = map(median, zip(*(both(call) for _ in range(5)), strict=True))
        gain = one / two
        measured = f"{duration(one)}, then {duration(two)}: {gain:.2f} times"
        measured += "; the same result" if same else "; another result"
        yield Figure(f"{what}, {ROWS:,} × 30", measured, f"{GOAL} times", gain >= GOAL and same)

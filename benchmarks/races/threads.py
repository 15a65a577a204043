"""Two cores against one, from a frame in memory. With one, the whole process is confined to it."""

from functools import partial

import glassmine as gm
from benchmarks import tables
from benchmarks.harness import Figure, duration, ours

GOAL = 1.7
ROWS = 1_000_000


def run():
    frame = tables.frame(ROWS)
    calls = {
        "`cart`, unpruned": partial(gm.fit, frame, "target", "cart", prune=None, cp=0),
        "`cart`, default": partial(gm.fit, frame, "target", "cart"),
        "`c50`": partial(gm.fit, frame, "target", "c50"),
        "GUHA, nuggets": partial(gm.guha, frame, target="target"),
    }
    for what, call in calls.items():
        timing, same = ours(call), str(call(n_jobs=1)) == str(call(n_jobs=2))
        gain = timing.one_thread / timing.default
        measured = f"{duration(timing.one_thread)}, then {duration(timing.default)}: {gain:.2f} times"
        measured += "; the same result" if same else "; another result"
        yield Figure(f"{what}, {ROWS:,} × 30", measured, f"{GOAL} times", gain >= GOAL and same)

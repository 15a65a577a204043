"""The one way that glassmine and its Python peers are timed."""

import json
import statistics
import sys
import time


def seconds(call, warm_up=None):
    """The median of up to seven runs, as many as start within three seconds, after one warm-up.

    A slow contestant may warm up on a small part of its table.
    """
    (warm_up or call)()
    times = []
    while len(times) < 7 and sum(times) < 3:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def arguments():
    return json.loads(sys.argv[1])


def answer(**values):
    print(f"\n{json.dumps(values)}")

"""What one level of a tree sends over the network: all loopback traffic of a client, a scheduler and two workers."""

import time
from unittest.mock import patch

import psutil

import glassmine as gm
from benchmarks.clusters import folder, two_workers
from benchmarks.harness import Figure, duration
from glassmine.learners.trees.summed import SummedFrontier

FILES, LEVEL = 4, 5


def level(client, rows, method, **settings):
    """The bytes of each node and partition, and the seconds, from one level's division to the next one's."""
    divide, marks = SummedFrontier.divide, {}

    def marking(frontier, *choice):
        children = divide(frontier, *choice)
        sent = psutil.net_io_counters(pernic=True)["lo"].bytes_sent
        marks.setdefault(int(frontier.depth[0]), (sent, time.perf_counter(), len(frontier)))
        return children

    with patch.object(SummedFrontier, "divide", marking):
        gm.fit(folder(rows, FILES), "target", method, cluster=client, max_depth=LEVEL + 1, **settings)
    (before, start, _), (after, end, nodes) = marks[LEVEL - 1], marks[LEVEL]
    return (after - before) / nodes / FILES, end - start


def run():
    with two_workers() as client:
        for method, settings in (("cart", {"prune": None, "cp": 0}), ("c50", {})):
            (few, _), (many, seconds) = (
                level(client, rows, method, **settings) for rows in (200_000, 2_000_000)
            )
            yield Figure(
                f"A level of `{method}`, per node and partition, on 200,000 and on 2,000,000 × 30",
                f"{few / 1000:.0f} kB and {many / 1000:.0f} kB; the longer level takes {duration(seconds)}",
                "the same within a fifth",
                many <= 1.2 * few,
            )

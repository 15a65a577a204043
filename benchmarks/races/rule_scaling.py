"""The rule learners with their defaults on the synthetic table, at 10,000 and at 100,000 rows."""

from benchmarks.harness import Figure, duration
from benchmarks.peers.clock import seconds
from benchmarks.trees import fitting
from glassmine.learners.rules import METHODS


def run():
    for method in METHODS:
        small, large = (seconds(fitting(rows, method), fitting(300, method)) for rows in (10_000, 100_000))
        measured = f"{large / small:.1f} times the time: {duration(small)}, then {duration(large)}"
        yield Figure(f"`{method}` on ten times the rows", measured, "at most 12", large <= 12 * small)

"""C5.0's rules from a frame in memory, with the defaults of R's C50. R is timed once."""

from benchmarks.trees import against_r


def run():
    yield against_r(100_000, "c50-rules")

"""One C5.0 tree from a frame in memory, grown and pruned with the defaults of R's C50."""

from benchmarks.trees import against_r


def run():
    for name in (100_000, "adult", "letter"):
        yield against_r(name, "c50")

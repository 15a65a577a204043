"""`glassmine induce` on made-up families: a whole process, from CSV files to a saved program.

The background is `parent`, `female`, `male` and `person`, and the target's table comes on top of its facts. The
world is closed. Each program is then run on another family, with more generations, where it must be exact.
"""

import sys
import tempfile
from pathlib import Path

import polars as pl

import glassmine as gm
from benchmarks.harness import Figure, duration, process
from tests.kinship import family

PEOPLE = 30_500  # who make 100,000 facts of background
SECONDS, MEGABYTES, GROWTH = 60, 2000, 12


def induced(people, targets):
    """The facts in the background, and for each target its examples, its cost and whether it is exact."""
    background, truth = family(people, targets=targets)
    others, expected = family(1000, seed=1, generations=8, targets=targets)
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, rows in (background | truth).items():
            header = ["first", "second"][: len(next(iter(rows)))]
            pl.DataFrame(list(rows), header, orient="row").sort(header).write_csv(Path(folder, f"{name}.csv"))
        for target in targets:
            saved = Path(folder, "program.json")
            command = ["induce", folder, "-t", target, "-b", *background, "-o", saved]
            cost = process(sys.executable, "-m", "glassmine", *command)
            results[target] = (
                len(truth[target]),
                cost,
                gm.Program.load(saved).derive(others) == expected[target],
            )
    return sum(map(len, background.values())), results


def run():
    facts, small = induced(PEOPLE, ["grandmother", "cousin", "ancestor"])
    for target, (examples, cost, exact) in small.items():
        yield Figure(
            f"`{target}`: {facts:,} facts and {examples:,} examples",
            f"{duration(cost.seconds)}, {cost.megabytes:,.0f} MB, {'exact' if exact else 'not exact'}",
            f"{SECONDS} s, {MEGABYTES:,} MB, exact",
            exact and cost.seconds <= SECONDS and cost.megabytes <= MEGABYTES,
        )
    facts, large = induced(10 * PEOPLE, ["grandmother", "ancestor"])
    for target, (examples, cost, exact) in large.items():
        growth = cost.seconds / small[target][1].seconds
        yield Figure(
            f"`{target}`: {facts:,} facts and {examples:,} examples",
            f"{duration(cost.seconds)} ({growth:.1f} times as long), {cost.megabytes:,.0f} MB, "
            f"{'exact' if exact else 'not exact'}",
            f"at most {GROWTH} times as long, exact",
            exact and growth <= GROWTH,
        )

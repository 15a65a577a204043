"""`glassmine predict` from a CSV file to a CSV file, with a tree, timed once as a whole process.

The peer's tree has as many leaves, and its clock starts after its imports and its fit. The large file repeats
the rows of the small one.
"""

import sys
import tempfile
from pathlib import Path

import glassmine as gm
from benchmarks import tables
from benchmarks.harness import Figure, Result, Timing, one_core, process, python_peer

ROWS, COPIES = 1_000_000, 10


def run():
    training, small = tables.csv(100_000), tables.csv(ROWS)
    model = gm.fit(training, "target", "cart")
    with tempfile.TemporaryDirectory() as folder:
        saved, large, output = (Path(folder, name) for name in ("model.json", "large.csv", "scores.csv"))
        model.save(saved)
        header, body = small.read_bytes().split(b"\n", 1)
        with large.open("wb") as file:
            file.writelines([header, b"\n", *[body] * COPIES])

        def predict(path):
            return process(sys.executable, "-m", "glassmine", "predict", saved, path, "-o", output)

        little, much = predict(small), predict(large)
        with one_core():
            timing = Timing(much.seconds, predict(large).seconds)
        given = {"training": training, "leaves": model.size, "path": large, "output": output}
        theirs = python_peer("sklearn_scoring.py", ["pandas", "scikit-learn"], **given)["seconds"]
    what = f"`predict`, {model.size} leaves"
    yield Result(what, tables.label(ROWS * COPIES), timing, "pandas and scikit-learn", theirs, 2)
    yield Figure(
        f"Peak memory at {ROWS:,} and {ROWS * COPIES:,} rows",
        f"{little.megabytes:.0f} MB and {much.megabytes:.0f} MB",
        "no growth",
        much.megabytes < 1.15 * little.megabytes,
    )

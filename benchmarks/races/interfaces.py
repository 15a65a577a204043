"""The same work through each interface, on the tables of `width`, each timed once.

The first table has the median and the worst of every method's fit on the table with a third missing. The second has
`cart` and the commands on each table. An estimator gets a pandas frame. A command is a whole process that reads CSV.
`mine` compares `cart` alone, and writes its report with the audit and the nuggets.
"""

import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import glassmine as gm
from benchmarks.harness import Line, duration, once, process
from benchmarks.shapes import SHAPES, shaped
from glassmine import estimators
from glassmine.learners.registry import method_names

COMMANDS = (
    "fit TABLE -t y -o OUT/model.json",
    "predict OUT/model.json TABLE -o OUT/scores.csv",
    "evaluate OUT/model.json TABLE",
    "export OUT/model.json --to sql -o OUT/model.sql",
    "audit TABLE -t y -o OUT/audit.html",
    "guha TABLE -t y -o OUT/rules.html",
    "associations TABLE --support 0.05",
    "som TABLE --exclude y -o OUT/map.html",
    "mine TABLE -t y --methods cart -o OUT/study",
)


def command(line, folder):
    words = [word.replace("TABLE", "OUT/table.csv").replace("OUT", str(folder)) for word in line.split()]
    return process(sys.executable, "-m", "glassmine", *words).seconds


def through_estimator(method, frame):
    """The seconds of a fit, and of scoring the same rows."""
    wanted = "regressor" if frame["y"].dtype.is_numeric() else "classifier"
    classes = (getattr(estimators, name) for name in dir(estimators))
    estimator = next(
        own() for own in classes if own.method == method and own().__sklearn_tags__().estimator_type == wanted
    )
    x, y = frame.drop("y").to_pandas(), frame["y"].to_pandas()
    return once(estimator.fit, x, y)[0], once(estimator.predict, x)[0]


def overheads(folder):
    added = {"An estimator": {}, "`glassmine fit`": {}}
    for method in method_names():
        frame = shaped(**SHAPES["a third missing"], method=method)
        frame.write_csv(folder / "table.csv")
        through_estimator(method, frame.head(4000))
        plain = once(gm.fit, frame, "y", method)[0]
        added["An estimator"][method] = through_estimator(method, frame)[0] - plain
        added["`glassmine fit`"][method] = command(f"{COMMANDS[0]} -m {method}", folder) - plain
    for interface, times in added.items():
        worst = max(times, key=times.get)
        median, most = duration(statistics.median(times.values())), duration(times[worst])
        yield Line({"Interface": interface, "Adds to `gm.fit`": median, "At most": f"{most}, to `{worst}`"})


def each_step(frame, folder):
    fitting, model = once(gm.fit, frame, "y")
    times = {"`gm.fit`": fitting, "`Model.predict`": once(model.predict, frame)[0]}
    times["Estimator, `fit`"], times["Estimator, `predict`"] = through_estimator("cart", frame)
    cells = {step: duration(seconds) for step, seconds in times.items()}
    frame.write_csv(folder / "table.csv")
    for line in COMMANDS:
        try:
            cell = duration(command(line, folder))
        except subprocess.CalledProcessError:
            cell = "**failed**"
        cells[f"`glassmine {line.split()[0]}`"] = cell
    return cells


def run():
    with tempfile.TemporaryDirectory() as folder:
        yield from overheads(Path(folder))
        each_step(shaped(300), Path(folder))
        columns = {name: each_step(shaped(**shape), Path(folder)) for name, shape in SHAPES.items()}
    for step in next(iter(columns.values())):
        yield Line({"Step": step} | {name: cells[step] for name, cells in columns.items()})

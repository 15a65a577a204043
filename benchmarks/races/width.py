"""Every method with its defaults on tables that nothing was tuned to (`benchmarks/shapes.py`), each timed once.

The first table has the fits. The second has, for each later step, the median over the methods and the slowest.
`predict` gets all rows and `explain` up to 10,000. The exports of large trees take most of the time.
"""

import statistics
import tempfile
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import glassmine as gm
from benchmarks.harness import Line, duration, once
from benchmarks.shapes import SHAPES, shaped
from glassmine.learners.registry import method_names

STEPS = {
    "`predict`": lambda model, frame, path: model.predict(frame),
    "`explain`": lambda model, frame, path: model.explain(frame.head(10_000)),
    "`save`": lambda model, frame, path: model.save(path),
    "`load`": lambda model, frame, path: gm.load(path),
    "SQL": lambda model, frame, path: model.to_sql(),
    "PMML": lambda model, frame, path: model.to_pmml(),
    "Python": lambda model, frame, path: model.to_python(),
}


def timed(method, shape, path):
    """The seconds of the fit and of each step that is not refused."""
    frame, taken = shaped(**shape, method=method), {}
    with suppress(gm.GlassmineError):
        taken["fit"], model = once(gm.fit, frame, "y", method)
        for step, call in STEPS.items():
            with suppress(gm.GlassmineError):
                taken[step] = once(call, model, frame, path)[0]
    return taken


def summary(times):
    slowest = max(times, key=times.get)
    return f"{duration(statistics.median(times.values()))}; `{slowest}` {duration(times[slowest])}"


def run():
    later = defaultdict(dict)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.json")
        for method in method_names():
            timed(method, {"rows": 4000, "blanks": 0.1}, path)
            fits = {}
            for name, shape in SHAPES.items():
                taken = timed(method, shape, path)
                fits[name] = duration(taken.pop("fit")) if taken else "refused"
                for step, seconds in taken.items():
                    later[step, name][method] = seconds
            yield Line({"Method": f"`{method}`"} | fits)
    for step in STEPS:
        yield Line({"Step": step} | {name: summary(later[step, name]) for name in SHAPES})

"""GUHA against CleverMiner, from a frame to the findings, and the rate of the search.

The races seek antecedents of up to three literals with confidence 0.8. A literal is one category or, for a
number, one to three of its ten ranges. The small tasks have the categorical columns alone, and there most
of glassmine's time goes into reading the frame. Both miners must find rules with the same a and b; they
differ in c and d where values are missing.
The rate counts only tables whose rows were counted, not those that a bound ruled out, and its time
includes reading the frame, binning and sorting the findings.
"""

import polars as pl

import glassmine as gm
from benchmarks import tables
from benchmarks.harness import PEERS, Figure, Result, ours, python_peer
from glassmine.base.files import write_files

CONFIDENCE = 0.8
ROWS = 100_000


def binned(frame):
    """Each number as the rank of its tenth, so that both miners get the same categories."""
    numbers = pl.selectors.numeric()
    return frame.with_columns((numbers.rank("min") - 1) * 10 // numbers.count())


def race(label, frame, base):
    *inputs, target = frame.columns
    ordered = frame.select(pl.selectors.numeric()).columns
    literals = [{"attribute": name, "length": 3 if name in ordered else 1} for name in inputs]
    task = {
        "keep": "all",
        "antecedent": {"length": [1, 3], "literals": literals},
        "succedent": [target],
        "quantifiers": {"base": base, "founded_implication": CONFIDENCE},
    }
    found = gm.guha(frame, task).to_frame()
    path = PEERS / "tables" / "guha.csv"
    write_files({path: frame.write_csv()})
    given = {"path": path, "ordered": ordered, "base": base, "confidence": CONFIDENCE}
    peer = python_peer("cleverminer_rules.py", ["cleverminer", "pandas"], **given)
    if sorted(found["a", "b"].rows()) != [tuple(table[:2]) for table in peer["tables"]]:
        raise SystemExit(f"On {label}, CleverMiner's {len(peer['tables'])} rules are not our {len(found)}.")
    what, data = f"{len(found):,} rules, base {base:,}", f"{label}, {len(inputs)} columns"
    return Result(what, data, ours(lambda: gm.guha(frame, task)), "CleverMiner", peer["seconds"], 200)


def rate(what, succedent):
    frame = tables.frame(ROWS)
    numbers = [{"attribute": name, "bins": 6} for name in frame.select(pl.selectors.numeric()).columns]
    task = {
        "keep": "all",
        "antecedent": {"literals": [*numbers, *frame.select(pl.col(pl.String)).columns[:-1]]},
        "succedent": [succedent],
        "quantifiers": {"base": 100, "founded_implication": 0.97},
    }
    counted = gm.guha(frame, task).found.account.counted / 1e6
    timing = ours(lambda: gm.guha(frame, task))
    one, every = counted / timing.one_thread, counted / timing.default
    measured = f"{one:.1f} million on one core, {every:.1f} million on all"
    return Figure(f"Tables a second, {ROWS:,} rows, {what}", measured, "10 million a core", one >= 10)


def run():
    adult, large, categorical = tables.frame("adult"), tables.frame(ROWS), pl.col(pl.String)
    yield race("adult", binned(adult), 325)
    yield race(f"{ROWS:,} rows", binned(large.select("real0", "count3", categorical)), 1000)
    yield race("adult", adult.select(categorical), 325)
    yield race(f"{ROWS:,} rows", large.select(categorical), 1000)
    yield rate("both classes", "target")
    yield rate("one class", {"attribute": "target", "value": "yes"})

"""The audit against skrub's TableReport: a table in memory to a page, with graphs and associations.

On the wide table skrub gets only the first 300 columns, because its time and memory grow with the square of
their number. glassmine audits all 2,000, so that ratio is a lower bound.
"""

import polars as pl

import glassmine as gm
from benchmarks import tables
from benchmarks.harness import PEERS, Result, ours, python_peer
from glassmine.base.files import replacing

PEER_COLUMNS = 300


def wide_table(rows=2000, columns=2000):
    """Independent copies of the synthetic table side by side, with the first one's target."""
    parts = [tables.make_table(rows, seed) for seed in range(-(-columns // 30))]
    inputs = [
        cells.alias(f"{cells.name}_{i}") for i, part in enumerate(parts) for cells in part.drop("target")
    ]
    return pl.DataFrame([*inputs[: columns - 1], parts[0]["target"]])


def race(frame, file, label):
    timing = ours(lambda: gm.audit(frame, target="target").to_html())
    peer = python_peer("table_report.py", ["skrub"], table=file)
    return Result(
        "audit, as a page", label, timing, f"skrub {peer['version']} TableReport", peer["seconds"], 2
    )


def run():
    yield race(tables.frame(1_000_000), tables.csv(1_000_000), tables.label(1_000_000))
    wide, file = wide_table(), PEERS / "tables" / "wide.csv"
    with replacing(file) as scratch:
        wide[:, :PEER_COLUMNS].write_csv(scratch)
    yield race(wide, file, f"2,000 × 2,000 (peer: 2,000 × {PEER_COLUMNS})")

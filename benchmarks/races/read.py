"""A CSV file, read and typed. Ours also finds the encoding, dialect and header, and encodes every level."""

import glassmine as gm
from benchmarks import tables
from benchmarks.harness import Result, ours, python_peer

ROWS = 1_000_000


def run():
    path = tables.csv(ROWS)
    theirs = python_peer("pandas_read.py", ["pandas"], path=path)
    peer = f"pandas {theirs['version']} `read_csv`"
    yield Result(
        "CSV, read and typed", tables.label(ROWS), ours(lambda: gm.read(path)), peer, theirs["seconds"], 2
    )

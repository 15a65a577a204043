"""Association rules against PyFIM's Eclat, from the file to the findings, at confidence 0.8.

Both must find the same number of rules. PyFIM returns Python tuples; glassmine holds arrays and writes
a rule out when it is asked for.
"""

import gzip
import math
import tracemalloc

import glassmine as gm
from benchmarks.harness import PEERS, Figure, Result, ours, python_peer
from glassmine.base.files import write_files
from tests import samples

CONFIDENCE = 0.8


def unpacked(name):
    packed = samples.path(name)
    path = PEERS / "tables" / f"whole_{packed.stem}"
    write_files({path: gzip.decompress(packed.read_bytes())})
    return path


def race(name, support):
    path = unpacked(name)
    found = gm.associations(path, support, CONFIDENCE)
    base = math.ceil(support * found.found.n_rows)
    peer = python_peer("pyfim_rules.py", ["pyfim"], path=path, base=base, confidence=CONFIDENCE)
    if peer["rules"] != len(found):
        raise SystemExit(f"On {name}, PyFIM finds {peer['rules']:,} rules and glassmine {len(found):,}.")
    timing = ours(lambda: gm.associations(path, support, CONFIDENCE))
    return Result(
        f"{len(found):,} rules", f"{name}, support {support}", timing, "PyFIM Eclat", peer["seconds"], 2
    )


def memory():
    tracemalloc.start()
    found = gm.associations(unpacked("mushroom"), 0.05, CONFIDENCE, limit=30_000_000)
    held, peak = (size / len(found) for size in tracemalloc.get_traced_memory())
    tracemalloc.stop()
    measured = f"{held:.0f} bytes each; {peak:.0f} at the peak"
    return Figure(
        f"Memory of {len(found):,} rules", measured, "under 100 bytes each", len(found) >= 1e7 and held < 100
    )


def run():
    yield race("groceries", 0.0003)
    yield race("mushroom", 0.1)
    yield memory()

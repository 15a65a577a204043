"""`mine` on a table three times the memory of its two workers.

Most of the time goes into moving parts to disk and back.
"""

import subprocess
import sys

from benchmarks.clusters import folder, two_workers
from benchmarks.harness import Figure, once

LIMIT = 600_000_000  # bytes of each worker
ROWS, FILES, COLUMNS = 15_000_000, 30, 31
CLIENT = """
import logging, resource, sys
import glassmine as gm
logging.getLogger("glassmine").setLevel(logging.ERROR)
study = gm.mine(sys.argv[1], "target", cluster=sys.argv[2])
assert not study.comparison.contest.failures, study.comparison.contest.failures
study.report()
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024)
"""


def mined(client, home):
    """The peak memory of a client of its own."""
    command = [sys.executable, "-c", CLIENT, home, client.scheduler.address]
    return int(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def run():
    short, long = folder(1_000_000, 2), folder(ROWS, FILES)
    with two_workers(LIMIT) as client:
        few, (seconds, many) = mined(client, short), once(mined, client, long)
    times = ROWS * COLUMNS * 8 / (2 * LIMIT)
    what = f"`mine` on {ROWS:,} × 30, as float64 {times:.1f} times the workers' {2 * LIMIT / 1e9:g} GB"
    yield Figure(what, f"finished in {seconds / 60:.0f} minutes", "finishes, at 3 times", times >= 3)
    measured = f"{few / 1e6:.0f} MB and {many / 1e6:.0f} MB"
    yield Figure(
        f"The client's peak on 1,000,000 and on {ROWS:,} rows",
        measured,
        "the same within a fifth",
        many <= 1.2 * few,
    )

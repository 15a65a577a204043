"""Timing of glassmine in this process, and of peers in environments of their own."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from benchmarks.peers.clock import seconds

ROOT = Path(__file__).parent.parent
PEERS = ROOT / ".peers"
SCRIPTS = Path(__file__).parent / "peers"


@dataclass(frozen=True)
class Timing:
    default: float
    one_thread: float


@dataclass(frozen=True)
class Result:
    """One race. ``goal`` is how many times as fast as the peer we mean to be."""

    what: str
    data: str
    ours: Timing
    peer: str
    theirs: float
    goal: float

    HEADER = "| What | Data | glassmine | One thread | Peer | Its time | Times as fast | Goal |"

    def __str__(self):
        ratio = self.theirs / self.ours.default
        cells = (self.what, self.data, duration(self.ours.default), duration(self.ours.one_thread), self.peer)
        verdict = f"{self.goal:g}" + ("" if ratio >= self.goal else ", **missed**")
        return f"| {' | '.join(cells)} | {duration(self.theirs)} | {ratio:,.1f} | {verdict} |"


@dataclass(frozen=True)
class Figure:
    """A measurement that is not a race."""

    what: str
    measured: str
    goal: str
    met: bool

    HEADER = "| What | Measured | Goal |"

    def __str__(self):
        return f"| {self.what} | {self.measured} | {self.goal}{'' if self.met else ', **missed**'} |"


class Line:
    """A row of a table with columns of its own."""

    def __init__(self, cells):
        self.HEADER, self.cells = f"| {' | '.join(cells)} |", cells

    def __str__(self):
        return f"| {' | '.join(self.cells.values())} |"


def once(call, *arguments, **settings):
    """The seconds that a call takes, and its result."""
    start = time.perf_counter()
    result = call(*arguments, **settings)
    return time.perf_counter() - start, result


def duration(taken):
    return f"{taken * 1000:.3g} ms" if taken < 0.9995 else f"{taken:.3g} s"


def ours(call):
    """Time ``call()`` on every core and on one."""
    default = seconds(call)
    with one_core():
        return Timing(default, seconds(call, warm_up=lambda: None))


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def process(*command):
    """The time and the peak memory of one command (Linux). A small parent starts it, as peaks are inherited."""
    return Cost(**_answer([sys.executable, SCRIPTS / "process.py", *command]))


@contextmanager
def one_core():
    """Confine every thread of this process, those of polars and BLAS included, to one core (Linux)."""

    def pin(cores):
        for thread in Path("/proc/self/task").iterdir():
            os.sched_setaffinity(int(thread.name), cores)

    everything = os.sched_getaffinity(0)
    pin({min(everything)})
    try:
        yield
    finally:
        pin(everything)


def python_peer(script, packages, **arguments):
    """Run ``peers/<script>`` with ``packages`` installed. It gets and prints JSON; see ``peers/clock.py``."""
    home = PEERS / "python"
    if not home.exists():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
    _install(home, packages, [home / "bin" / "python", "-m", "pip", "install", "--quiet"])
    return _answer([home / "bin" / "python", SCRIPTS / script, json.dumps(arguments, default=str)])


def r_peer(script, packages, **arguments):
    """The same for R, with packages from conda-forge; see ``peers/clock.R``."""
    home = PEERS / "r"
    conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if conda is None:
        sys.exit("The R peers come from conda-forge: install micromamba, mamba or conda.")
    command = [conda, "install" if home.exists() else "create", "-qy", "-p", home, "-c", "conda-forge"]
    _install(home, ["r-base", "r-jsonlite", *packages], command)
    return _answer([home / "bin" / "Rscript", SCRIPTS / script, json.dumps(arguments, default=str)])


def _install(home, packages, command):
    if wanted := [package for package in packages if not (home / f"has-{package}").exists()]:
        subprocess.run([*command, *wanted], check=True, stdout=sys.stderr)
        for package in wanted:
            (home / f"has-{package}").touch()


def _answer(command):
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, cwd=SCRIPTS).stdout
    return json.loads(output.splitlines()[-1])

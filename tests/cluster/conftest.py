"""One real scheduler with two real workers, on loopback ports that the system chooses."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager

import numpy as np
import pytest
from distributed import Client

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
SHARES = {1: [], 2: [0.3], 7: [0.01, 0.2, 0.2, 0.45, 0.5, 0.9]}  # where a table is cut; one of seven is empty


@contextmanager
def dask(*arguments, **environment):
    command = [sys.executable, "-m", "dask", *map(str, arguments), *LOOPBACK]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, env=os.environ | environment) as process:
        try:
            yield process
        finally:
            process.kill()


class Site:
    """A scheduler, and the workers that are started for it. All stop with ``stack``."""

    def __init__(self, stack, home):
        self.stack, self.home, file = stack, home, home / "scheduler.json"
        process = stack.enter_context(dask("scheduler", "--port", 0, "--scheduler-file", file))
        while not (file.exists() and file.read_text().endswith("}")):
            assert process.poll() is None
            time.sleep(0.05)
        self.address = json.loads(file.read_text())["address"]
        self.client = stack.enter_context(Client(self.address, set_as_default=False))

    def worker(self, name, **environment):
        options = ("--no-nanny", "--nthreads", 1, "--name", name, "--local-directory", self.home)
        return self.stack.enter_context(dask("worker", self.address, *options, **environment))

    def await_workers(self, count):
        due = time.monotonic() + 120
        while len(self.client.nthreads()) != count:
            assert time.monotonic() < due
            time.sleep(0.05)


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    with ExitStack() as stack:
        site = Site(stack, tmp_path_factory.mktemp("cluster"))
        site.worker("first"), site.worker("second")
        site.await_workers(2)
        yield site


@pytest.fixture
def client(site):
    return site.client


@pytest.fixture
def folder(tmp_path_factory):
    """Write a table as uneven partitions."""

    def write(frame, count=7, ending="parquet"):
        home = tmp_path_factory.mktemp("table")
        edges = [0, *(np.array(SHARES[count]) * len(frame)).astype(int), len(frame)]
        for i in range(count):
            getattr(frame[edges[i] : edges[i + 1]], f"write_{ending}")(home / f"part-{i}.{ending}")
        return home

    return write

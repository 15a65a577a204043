"""What the cluster's races share: two workers on loopback, and the synthetic table as a folder."""

import logging
from contextlib import contextmanager

from distributed import Client, SubprocessCluster

from benchmarks.harness import PEERS
from benchmarks.tables import make_table
from glassmine.base.files import replacing


@contextmanager
def two_workers(memory_limit="auto"):
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    cluster = SubprocessCluster(
        host="127.0.0.1",
        n_workers=2,
        threads_per_worker=1,
        scheduler_kwargs=quiet,
        worker_kwargs=quiet | {"memory_limit": memory_limit},
        silence_logs=logging.ERROR,
    )
    with cluster, Client(cluster, set_as_default=False) as client:
        client.wait_for_workers(2)
        yield client


def folder(rows, files):
    home = PEERS / "tables" / f"{rows}-in-{files}"
    for i in range(files):
        if not (path := home / f"part-{i}.parquet").exists():
            with replacing(path) as scratch:
                make_table(rows // files, seed=i).write_parquet(scratch)
    return home

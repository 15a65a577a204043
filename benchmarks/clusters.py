"""What the cluster's races share: two workers on loopback, and the synthetic table as a folder."""

from benchmarks.harness import PEERS
from benchmarks.tables import make_table
from glassmine.base.files import replacing
from glassmine.cluster.connection import local_client


def two_workers(memory_limit=None):
    return local_client(2, **({"memory_limit": memory_limit} if memory_limit else {}))


def folder(rows, files):
    home = PEERS / "tables" / f"{rows}-in-{files}"
    for i in range(files):
        if not (path := home / f"part-{i}.parquet").exists():
            with replacing(path) as scratch:
                make_table(rows // files, seed=i).write_parquet(scratch)
    return home

"""From the setting ``cluster`` to workers that are known to be fit for the job."""

import logging
import re
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from glassmine.base.errors import GlassmineError, optional
from glassmine.base.pool import pooled
from glassmine.base.threads import thread_count
from glassmine.base.words import cause

if TYPE_CHECKING:
    from distributed import Client

PATIENCE = 5  # seconds for a scheduler to answer, and for it to have a worker
STARTING = 120  # the same for workers that are started here

_ADDRESS = re.compile(r"((tcp|tls)://)?(?P<host>[\w.-]+|\[[0-9a-fA-F:]+\]):(?P<port>\d{1,5})")


@contextmanager
def connected(cluster: object) -> Iterator[None]:
    """Make ``cluster`` the block's pool. What is started here is stopped here; a user's client stays open."""
    if cluster is None:
        yield
        return
    optional("distributed", "cluster")
    from glassmine.cluster.workers import Workers

    with ExitStack() as stack:
        client = _client(cluster, stack)
        _require_workers(client)
        with closing(Workers(client)) as workers, pooled(workers):
            yield


@contextmanager
def local_client(n_workers: int, **worker_options: Any) -> Iterator[Client]:
    """Workers on loopback. What they put on disk goes with them."""
    from distributed import Client, SubprocessCluster

    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with TemporaryDirectory(prefix="glassmine-") as home:
        # Unlike LocalCluster, this does not run the user's script again in each worker.
        cluster = SubprocessCluster(
            host="127.0.0.1",
            n_workers=n_workers,
            threads_per_worker=1,
            scheduler_kwargs=quiet | {"scheduler_file": str(Path(home) / "scheduler.json")},
            worker_kwargs=quiet | {"local_directory": home} | worker_options,
            silence_logs=logging.ERROR,
        )
        with cluster, Client(cluster, set_as_default=False) as client:
            client.wait_for_workers(n_workers, STARTING)
            yield client


def _client(cluster: object, stack: ExitStack) -> Client:
    from distributed import Client

    if isinstance(cluster, Client):
        if cluster.status != "running":
            raise GlassmineError("The Dask client given as `cluster` is closed. Give an open one.")
        return cluster
    if isinstance(cluster, str) and cluster == "local":
        return stack.enter_context(local_client(thread_count()))
    found = _ADDRESS.fullmatch(cluster) if isinstance(cluster, str) else None
    if found is None or int(found["port"]) > 65535:
        raise GlassmineError(
            f"`cluster` is a Dask client, 'local' or an address such as tcp://host:8786, not {cluster!r}."
        )
    try:
        return stack.enter_context(Client(cluster, timeout=PATIENCE, set_as_default=False))
    except (OSError, RuntimeError, TypeError) as error:  # the last two: encryption that only one side expects
        raise GlassmineError(
            f"No Dask scheduler answers at {cluster}: {cause(error)}. "
            "Check the address, and that `dask scheduler` runs there."
        ) from error


def _require_workers(client: Client) -> None:
    where = client.scheduler_info()["address"]
    try:
        client.wait_for_workers(1, PATIENCE)
    except TimeoutError as error:
        raise GlassmineError(
            f"The scheduler at {where} has no workers. Start some with: dask worker {where}"
        ) from error
    # A function of the standard library, so that a worker without glassmine can answer too.
    found: dict[str, Any] = client.run(metadata.version, "glassmine", on_error="return")
    ours = metadata.version("glassmine")
    if others := {address: theirs for address, theirs in found.items() if theirs != ours}:
        workers = client.scheduler_info(n_workers=-1)["workers"]
        named = [
            f"{_name(address, workers)} has {theirs if isinstance(theirs, str) else 'none'}"
            for address, theirs in others.items()
        ]
        raise GlassmineError(
            f"This is glassmine {ours}, but the worker {', '.join(named[:5])}"
            + f", and {len(named) - 5:,} more differ" * (len(named) > 5)
            + ". Install the same version on every worker."
        )


def _name(address: str, workers: dict[str, Any]) -> str:
    name = workers.get(address, {}).get("name", address)
    return address if name == address else f"'{name}' at {address}"

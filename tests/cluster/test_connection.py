import socket
import sys

import pytest
from samples import path, table

import glassmine as gm
from glassmine.cluster import connection


def test_an_unreachable_scheduler_is_named(monkeypatch):
    monkeypatch.setattr(connection, "PATIENCE", 0.5)
    with socket.socket() as held:  # bound, so that nobody else has the port, and never listening
        held.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{held.getsockname()[1]}"
        with pytest.raises(gm.GlassmineError, match=f"No Dask scheduler answers at {address}"):
            gm.fit(table("weather"), "play", cluster=address)


@pytest.mark.parametrize("given", ["", "locl", 4, True])
def test_what_is_no_cluster_is_refused(given):
    with pytest.raises(gm.GlassmineError, match="`cluster` is a Dask client, 'local' or an address"):
        gm.fit(table("weather"), "play", cluster=given)


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(gm.GlassmineError, match=r"pip install .*\[cluster\]"):
        gm.fit(table("weather"), "play", cluster="local")


def test_a_worker_of_another_version_is_named(site, tmp_path):
    (tmp_path / "glassmine-0.0.1.dist-info").mkdir()
    (tmp_path / "glassmine-0.0.1.dist-info" / "METADATA").write_text("Name: glassmine\nVersion: 0.0.1\n")
    worker = site.worker("stale", PYTHONPATH=str(tmp_path))
    try:
        site.await_workers(3)
        with pytest.raises(gm.GlassmineError, match=r"the worker 'stale' at tcp://\S+ has 0\.0\.1"):
            gm.fit(table("weather"), "play", cluster=site.address)
    finally:
        worker.kill()
        site.await_workers(2)


def test_local_starts_workers_and_stops_them(cli):
    import psutil

    before = set(psutil.Process().children(recursive=True))
    arguments = ("fit", path("credit"), "-t", "class", "-m", "hebb", "--n-jobs", 1)
    outcome = cli(*arguments, "--cluster", "local")
    assert set(psutil.Process().children(recursive=True)) == before
    assert (outcome.status, outcome.out) == (0, cli(*arguments).out)
    assert "distributed" not in outcome.err

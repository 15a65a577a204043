import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import pytest
from engines import DATABASES, ENGINES, Engine
from samples import PASSWORD, program

from glassmine.cli.app import run


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capfd, tmp_path, monkeypatch):
    """Run the command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        capfd.readouterr()
        status = run([str(argument) for argument in arguments])
        return Outcome(status, *capfd.readouterr())

    return call


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])


@pytest.fixture(scope="session")
def postgres():
    """The URL of a real PostgreSQL, started on loopback in a temporary folder."""
    folders = os.pathsep.join([*map(str, Path("/usr/lib/postgresql").glob("*/bin")), os.environ["PATH"]])
    initdb, control = program("initdb", folders), program("pg_ctl", folders)
    user = "postgres" if os.geteuid() == 0 else None  # the server refuses to run as root
    with tempfile.TemporaryDirectory() as home, socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        Path(home, "password").write_text(PASSWORD)
        if user:
            shutil.chown(home, user)

        def run(*command):
            subprocess.run(
                [*command, "-D", "data"], cwd=home, user=user, check=True, stdout=subprocess.DEVNULL
            )

        run(initdb, "-U", "analyst", "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8", "--no-sync")
        run(control, "start", "-w", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k {home} -F")
        try:
            yield f"postgresql://analyst:{PASSWORD}@127.0.0.1:{port}/postgres"
        finally:
            run(control, "stop", "-m", "immediate")


def _engine(request):
    if request.param == "pmml":
        program("java")
    return Engine(
        request.param, request.getfixturevalue("postgres") if request.param == "postgresql" else None
    )


@pytest.fixture(params=ENGINES)
def engine(request):
    """Each program that runs an export."""
    return _engine(request)


@pytest.fixture(params=DATABASES)
def database(request):
    return _engine(request)

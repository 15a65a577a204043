from typing import NamedTuple

import pytest
import steady  # noqa: F401
from engines import DATABASES, ENGINES, Engine, postgres_server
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
    with postgres_server(program, PASSWORD) as url:
        yield url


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

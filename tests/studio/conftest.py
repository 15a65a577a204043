import threading

import pytest

import glassmine as gm
from glassmine.studio.desk import Desk
from glassmine.studio.server import Studio, listen


@pytest.fixture
def serve(tmp_path):
    """Start a studio on loopback in this process. All that one test starts share a session file."""
    running = []

    def start(data, target, *method, **settings):
        desk = Desk(gm.TreeBuilder(data, target, *method, **settings), tmp_path / "work.json")
        studio = Studio(desk, listen())
        running.append((studio, threading.Thread(target=studio.run)))
        running[-1][1].start()
        return studio.url, desk.builder

    yield start
    for studio, thread in running:
        studio.stop()
        thread.join()

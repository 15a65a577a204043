from pathlib import Path

import glassmine as gm
from glassmine.cli import studying


def demo(*, output: studying.Folder = Path("out")) -> None:
    """Run the main job on the bundled Wisconsin breast cancer data."""
    studying.deliver({"class": gm.mine(gm.datasets.wisconsin(), target="class")}, output)

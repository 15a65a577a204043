"""For commands that take any saved result."""

from pathlib import Path
from typing import Any

import glassmine as gm


def opened(path: Path) -> tuple[str, Any]:
    """What a file holds, "model", "findings" or "program", and the thing itself."""
    from glassmine.store.documents import kind_of

    match kind_of(path):
        case "findings":
            return "findings", gm.Findings.load(path)
        case "program":
            return "program", gm.Program.load(path)
        case _:
            return "model", gm.load(path)

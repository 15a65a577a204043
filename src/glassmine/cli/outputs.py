"""Before any command works: can its outputs be written, and do they spare its inputs?"""

from collections.abc import Iterator, Mapping
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any

from glassmine.base.files import STUDY_FILES, refuse_replacing, require_writable

# Parameters by name. Any other that holds a Path is an input, as are these, which may also hold a URL.
WRITTEN = ("output", "curve", "section", "session")
SOURCES = ("data", "test_data", "positives", "negatives")


def check_outputs(arguments: Mapping[str, Any]) -> None:
    if arguments.get("into") is not None:  # a new table in a database, which may well hold the data too
        return
    given = list(_places(arguments))
    inputs = [path for name, path in given if name not in WRITTEN and not _is_renewed(name, path, arguments)]
    for output in (path for name, path in given if name in WRITTEN):
        require_writable(output)
        inside = [output / name for name in STUDY_FILES] if output.expanduser().is_dir() else []
        for written in (output, *inside):
            for read in inputs:
                refuse_replacing(written, read)


def _places(arguments: Mapping[str, Any]) -> Iterator[tuple[str, Path]]:
    for name, value in arguments.items():
        if is_dataclass(value):
            yield from _places(vars(value))
        for item in value if isinstance(value, tuple) else (value,):
            if isinstance(item, Path):
                yield name, item
            elif name in (*WRITTEN, *SOURCES) and isinstance(item, str) and item:
                file = item.removeprefix("sqlite:///")
                if "://" not in file and not file.startswith("env:"):
                    yield name, Path(file)


def _is_renewed(name: str, path: Path, arguments: Mapping[str, Any]) -> bool:
    """A study's own recipe may be run into its own folder, as it is then written again with nothing lost."""
    if name != "recipe" or arguments.get("data") is not None:
        return False
    from glassmine.store.recipes import is_generated

    return is_generated(path)

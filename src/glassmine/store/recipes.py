"""Recipe files: the arguments of ``gm.mine`` as TOML, under the same names.

Paths are relative to the file. Each ``[[study]]`` table is one call, which overrides the top-level keys.
"""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import tomli_w

from glassmine.base.errors import GlassmineError
from glassmine.base.files import PathLike, read_bytes
from glassmine.data.schema import level_text
from glassmine.data.sources import format_of
from glassmine.data.tomlfile import read_toml

type Call = dict[str, Any]

VERSION = 1
NONE = {"none": True}  # TOML has no null
IN_MEMORY = {"in_memory": True}  # stands for a test table that must be given again
DATABASES = {"data": "env:GLASSMINE_DATABASE", "test_data": "env:GLASSMINE_TEST_DATABASE"}
_SQLITE = "sqlite:///"
_FILES = ("data", "test_data", "prepare")
_WRITTEN = {
    "rules": ".txt",
    "directives": "",
}  # a method that a person made: its text, or a file of this ending


def reference(key: str, source: object) -> object:
    """How a recipe names a source. A server's URL may hold a password, so a variable stands in for it."""
    if _is_file(source):
        return Path(str(source)).expanduser().resolve()
    if path := _sqlite_file(source):
        return f"{_SQLITE}{path.resolve()}"
    if isinstance(source, str) and source.startswith("env:"):
        return source
    if format_of(source) == "databases":
        return DATABASES[key]
    return None if source is None or key == "data" else IN_MEMORY


def _sqlite_file(source: object) -> Path | None:
    is_url = isinstance(source, str) and source.startswith(_SQLITE)
    return Path(str(source).removeprefix(_SQLITE)) if is_url else None


def _is_file(source: object) -> bool:
    return (
        isinstance(source, str | os.PathLike)
        and "://" not in str(source)
        and not str(source).startswith("env:")
    )


def recipe_text(call: Call, folder: PathLike | None) -> str:
    """The recipe of one call, to be saved in ``folder``. With no folder, files are known by name alone."""
    plain: Call = {"version": VERSION} | {name: value for name, value in call.items() if value is not None}
    for name in _FILES:
        if isinstance(path := plain.get(name), Path):
            plain[name] = _relative(path, folder)
        elif path := _sqlite_file(path):
            plain[name] = _SQLITE + _relative(path, folder)
    costs: dict[str, dict[str, float]] = {}
    for (actual, predicted), cost in plain.pop("costs", {}).items():
        costs.setdefault(level_text(actual), {})[level_text(predicted)] = cost
    content = msgspec.to_builtins(
        plain | ({"costs": costs} if costs else {}), enc_hook=_builtin, str_keys=True
    )
    return tomli_w.dumps(_swap(content, None, NONE))


def load_recipe(path: PathLike) -> list[Call]:
    content = read_toml(path)
    if content.pop("version", VERSION) != VERSION:
        raise GlassmineError(f"{path} has a `version` other than {VERSION}. Upgrade glassmine to run it.")
    studies = content.pop("study", [{}])
    if not isinstance(studies, list) or not all(isinstance(study, dict) for study in studies):
        raise GlassmineError(f"In {path}, each study is a table of its own, headed [[study]].")
    return [
        _call(_swap(content | study, NONE, None), Path(path).expanduser().resolve().parent)
        for study in studies
    ]


def is_generated(path: PathLike) -> bool:
    """Whether a recipe is laid out as ``recipe_text`` does it, and so holds no comment or shorthand."""
    content = read_toml(path)
    return "version" in content and read_bytes(path) == tomli_w.dumps(content).encode()


def _call(content: dict[str, Any], folder: Path) -> Call:
    for name in _FILES:
        if _is_file(content.get(name)):
            content[name] = folder / Path(content[name]).expanduser()
        elif path := _sqlite_file(content.get(name)):
            content[name] = f"{_SQLITE}{folder / path}"
    methods = content.get("methods")
    for wish in methods.values() if isinstance(methods, dict) else ():
        for kind, ending in _WRITTEN.items() if isinstance(wish, dict) else ():
            if isinstance(name := wish.get(kind), str) and "\n" not in name and name.endswith(ending):
                wish[kind] = folder / Path(name).expanduser()
    costs = content.get("costs", {})
    if not isinstance(costs, dict) or not all(isinstance(row, dict) for row in costs.values()):
        raise GlassmineError(
            "A recipe gives each cost as actual.predicted = cost under [costs], as in bad.good = 5."
        )
    return content | {
        "costs": {(actual, guess): c for actual, row in costs.items() for guess, c in row.items()}
    }


def _relative(path: Path, folder: PathLike | None) -> str:
    if folder is None:
        return path.name
    home = Path(folder).expanduser().resolve()
    return Path(os.path.relpath(path, home) if path.anchor == home.anchor else path).as_posix()


def _swap(value: Any, old: object, new: object) -> Any:
    if value == old:
        return new
    if isinstance(value, Mapping):
        return {key: _swap(inner, old, new) for key, inner in value.items()}
    return [_swap(inner, old, new) for inner in value] if isinstance(value, list | tuple) else value


def _builtin(value: object) -> object:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, Iterable):
        return dict(value) if isinstance(value, Mapping) else list(value)
    raise NotImplementedError(f"a recipe cannot hold a {type(value).__name__}")

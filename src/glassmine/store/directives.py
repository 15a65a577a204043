"""Directive files, which are TOML for people to read and edit."""

import json
import re

import msgspec

from glassmine.base.errors import GlassmineError
from glassmine.base.files import PathLike
from glassmine.data.tomlfile import parse_toml, read_toml
from glassmine.learners.builder.directives import Directives, path_of
from glassmine.store.recipes import NONE

VERSION = 1
_GUIDE = """\
# Directives for a glassmine tree. Node "2.1" is the first branch of the root's second branch.
# Replay them with gm.TreeBuilder(data, start=THIS_FILE), or glassmine studio DATA --start THIS_FILE."""


def directives_text(directives: Directives) -> str:
    """A line for each split, indented as the tree is."""
    head = {"version": VERSION} | msgspec.to_builtins(msgspec.structs.replace(directives, splits={}))
    lines = [_GUIDE, *(f"{key} = {_toml(value)}" for key, value in head.items()), "", "[splits]"]
    for name, split in directives.splits.items():
        lines.append(f"{'  ' * len(path_of(name))}{_toml(name)} = {_toml(msgspec.to_builtins(split))}")
    return "\n".join(lines) + "\n"


def _toml(value: object) -> str:
    """A value on one line, which tomli-w does not offer for lists."""
    if isinstance(value, dict):
        keys = (key if re.fullmatch(r"[A-Za-z_]+", key) else _toml(key) for key in value)
        return f"{{ {', '.join(f'{k} = {_toml(v)}' for k, v in zip(keys, value.values(), strict=True))} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_toml, value))}]"
    return _toml(NONE) if value is None else json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def read_directives(source: PathLike) -> Directives:
    """From their text, which has several lines, or from the file that holds it."""
    given = isinstance(source, str) and "\n" in source
    name = "The text" if given else str(source)
    try:
        content = parse_toml(str(source), name) if given else read_toml(source)
        if str(content.pop("version", VERSION)) != str(VERSION):
            raise GlassmineError(
                f"{name} has a `version` other than {VERSION}. Upgrade glassmine to replay it."
            )
        directives = msgspec.convert(content, Directives)
    except msgspec.ValidationError as error:
        raise GlassmineError(f"{name} does not hold a tree's directives: {error}.") from error
    settings = {key: None if value == NONE else value for key, value in directives.settings.items()}
    return msgspec.structs.replace(directives, settings=settings)

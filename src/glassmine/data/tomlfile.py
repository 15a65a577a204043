"""The one way in for TOML: recipes, preparation steps, tasks and directives."""

import re
import tomllib
from typing import Any

from glassmine.base.errors import GlassmineError
from glassmine.base.files import PathLike, read_bytes
from glassmine.data.text import decode

LARGEST = 20_000_000  # bytes
DEEPEST = 50  # lists and tables within each other

# tomllib needs quadratic time and memory for a key like a.b.c, so a long one is found before parsing.
_DOTTED = re.compile(rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{DEEPEST}}}""")


def read_toml(path: PathLike) -> dict[str, Any]:
    return parse_toml(decode(read_bytes(path, LARGEST), str(path)), str(path))


def parse_toml(text: str, name: str) -> dict[str, Any]:
    too_deep = GlassmineError(f"{name} has lists or tables within each other more than {DEEPEST} deep.")
    if _DOTTED.search(text):
        raise too_deep
    try:
        content = tomllib.loads(text)
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        raise GlassmineError(f"{name} is not a TOML file: {error}.") from error
    if depth(content) > DEEPEST:
        raise too_deep
    return content


def depth(value: object) -> int:
    """How many lists and dicts lie within each other."""
    level, count = [value], 0
    while level := [item for item in level if isinstance(item, list | dict)]:
        groups = (item.values() if isinstance(item, dict) else item for item in level)
        level, count = [inner for group in groups for inner in group], count + 1
    return count

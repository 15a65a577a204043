"""Running a recipe."""

import re
from typing import Any

from glassmine.api import datasets
from glassmine.api.comparison import SETTINGS
from glassmine.api.study import Study, mine
from glassmine.base.errors import GlassmineError, unknown
from glassmine.base.files import PathLike
from glassmine.base.words import quoted
from glassmine.learners.registry import find_method, method_names
from glassmine.store.recipes import IN_MEMORY, Call, load_recipe


def run(recipe: PathLike, **overrides: Any) -> dict[str, Study]:
    """Run a recipe file: a study for each of its targets, by name.

    ``overrides`` replace its keys, as ``data=frame`` must where the recipe was made from a table in memory.
    """
    calls = [_checked(call | overrides, recipe) for call in load_recipe(recipe)]
    # A name is also a folder's, so it holds nothing that a path could trip on.
    names = [re.sub(r"[^\w-]+", "_", str(call.pop("name", call["target"]))) for call in calls]
    if len({name.casefold() for name in names}) < len(names):
        raise GlassmineError(f"Two studies in {recipe} have the same name. Give each its own `name`.")
    return {name: mine(**call) for name, call in zip(names, calls, strict=True)}


def _checked(call: Call, recipe: PathLike) -> Call:
    """Refuse what is misspelt or absent before any study starts."""
    known = dict.fromkeys(("data", "bundled", "target", "name", "study", *SETTINGS))
    if call.keys() - known:
        known |= {setting.name: None for name in method_names() for setting in find_method(name).declared()}
    for key in sorted(call.keys() - known):
        raise unknown("recipe key", key, known)
    if "bundled" in call:
        call.setdefault("data", datasets.by_name(str(call.pop("bundled"))))
    for key in ("data", "target"):
        if key not in call:
            raise GlassmineError(f"{recipe} does not say which {quoted(key)} to use. Add that key.")
    if isinstance(call.get("test_data"), dict) and call["test_data"].keys() == IN_MEMORY.keys():
        raise GlassmineError(f"{recipe} was tested on a table in memory. Give that again, as `test_data`.")
    if not isinstance(call["target"], str):
        raise GlassmineError("`target` names one column. For several, give each a [[study]] table.")
    return call

"""Every method by name. A family lists its names; a method's module is imported only when it is used."""

import importlib
from typing import Any

from glassmine.base.errors import GlassmineError, unknown
from glassmine.base.words import joined, quoted
from glassmine.data.roles import Problem
from glassmine.data.schema import Schema
from glassmine.learners import extract, fuzzy, linear, networks, rules, trees
from glassmine.learners.method import Method

# The module of "c50-rules" is its family's `c50_rules.py`, which defines METHOD.
_MODULES = {
    name: f"{family.__name__}.{name.replace('-', '_')}"
    for family in (trees, rules, linear, networks, extract, fuzzy)
    for name in family.METHODS
}


def method_names() -> list[str]:
    return list(_MODULES)


def find_method(name: str) -> Method[Any]:
    if name not in _MODULES:
        raise unknown("method", name, _MODULES)
    return importlib.import_module(_MODULES[name]).METHOD


def problem_of(schema: Schema) -> Problem:
    return "regression" if schema.regression else "classification"


def require_suitable(method: Method[Any], schema: Schema) -> None:
    """Refuse a target that the method cannot take, naming the methods that can."""
    problem = problem_of(schema)
    if problem not in method.problems:
        able = [name for name in _MODULES if problem in find_method(name).problems]
        what = "a number" if schema.regression else "classes"
        raise GlassmineError(
            f"{method.name} cannot predict {what}, which the target {quoted(schema.target.name)} holds. "
            f"Use {joined(able, 'or')}, or change the target's type in `types`."
        )

"""From a call's arguments to data and pipelines, the same way for every entry point."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from glassmine.base.errors import unknown
from glassmine.data import read as reader
from glassmine.data.dataset import Dataset
from glassmine.data.options import Reading, Roles, option_names, pop_group
from glassmine.data.prepare.column_steps import Derive
from glassmine.data.prepare.given import checked_steps
from glassmine.data.prepare.population import Task, define_task
from glassmine.data.read import Source
from glassmine.learners.method import Method


def read(data: Source, **options: Any) -> Dataset:
    """Read a file or a table and decide what each column is.

    >>> import glassmine as gm
    >>> gm.read({"size": [1.5, 2.0], "fit": ["tight", "loose"]})["fit"].field.levels
    ('loose', 'tight')
    """
    reading = pop_group(Reading, options)
    refuse_leftovers(options)
    return reader.read(data, reading)


def task(data: Source, target: str, options: dict[str, Any], methods: Sequence[Method[Any]] = ()) -> Task:
    """Read ``data`` for ``methods``. The shared settings and ``prepare`` are moved out of ``options``."""
    steps = checked_steps(options.pop("prepare", None))
    reading, roles = pop_group(Reading, options), pop_group(Roles, options)
    problems = {problem for method in methods for problem in method.problems}
    if any(isinstance(step, Derive) and step.name == target for step in steps) and target in reading.types:
        types = dict(reading.types)  # a derived target is not there to be read, so its type sets the problem
        problems = {"regression" if types.pop(target) == "numeric" else "classification"}
        reading = replace(reading, types=types)
    problem = problems.pop() if len(problems) == 1 else None
    return define_task(reader.read(data, reading), target, roles, problem, steps)


def refuse_leftovers(options: dict[str, Any], also_known: Sequence[str] = ()) -> None:
    for name in options:
        raise unknown("setting", name, [*option_names(), *also_known])

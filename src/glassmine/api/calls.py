"""From a call's arguments to data and pipelines, the same way for every entry point."""

from collections.abc import Sequence
from typing import Any

from glassmine.base.errors import unknown
from glassmine.data import read as reader
from glassmine.data.dataset import Dataset, TrainingSet
from glassmine.data.options import Reading, Roles, option_names, pop_group
from glassmine.data.read import Source
from glassmine.data.roles import for_training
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


def training_set(
    data: Source, target: str, options: dict[str, Any], methods: Sequence[Method[Any]] = ()
) -> TrainingSet:
    """Read ``data`` for ``methods``. The shared settings are moved out of ``options``."""
    reading, roles = pop_group(Reading, options), pop_group(Roles, options)
    problems = {problem for method in methods for problem in method.problems}
    return for_training(
        reader.read(data, reading), target, roles, problems.pop() if len(problems) == 1 else None
    )


def refuse_leftovers(options: dict[str, Any], also_known: Sequence[str] = ()) -> None:
    for name in options:
        raise unknown("setting", name, [*option_names(), *also_known])

"""The rows and columns in which a study looks for nuggets."""

from dataclasses import replace

import numpy as np

from glassmine.base.notices import note, silenced
from glassmine.base.words import counted, quoted
from glassmine.data.prepare.population import Task
from glassmine.data.roles import for_training, weights_field
from glassmine.evaluation.validation import grouping, repeated_in_partitions
from glassmine.learners.guha.found import Found
from glassmine.learners.guha.nuggets import find_nuggets
from glassmine.learners.registry import problem_of

SAMPLE = 100_000  # rows of a table in partitions, among which groups are told apart
DEPENDENT = 0.1  # the share of rows that may repeat a group before the tests' independence is in doubt


def nuggets_of(task: Task, groups: str | None, random_state: int) -> Found:
    """Only steps that learn nothing apply: one that has looked at the target would void the correction."""
    with silenced():
        data = for_training(
            task.data, task.training.target.name, task.roles, problem_of(task.training.schema)
        )
    if not data.in_memory and (groups := groups or repeated_in_partitions(data)):
        note(
            f"Rows may share a value of {quoted(groups)}, so nuggets come from a random sample of up to {SAMPLE:,}."
        )
        data = data.sample(SAMPLE, random_state)
    with silenced():
        column, units = grouping(data, groups) if data.in_memory else (None, np.arange(0))
    data = data.with_inputs(c for c in data.inputs if c.name != groups)
    if column is not None:
        shuffled = np.random.default_rng(random_state).permutation(data.n_rows)
        one_each = np.sort(shuffled[np.unique(units[shuffled], return_index=True)[1]])
        if len(one_each) < (1 - DEPENDENT) * data.n_rows:
            note(
                f"Nuggets are tested on one row of each of {counted(len(one_each), 'group')}, drawn at random."
            )
            data = data.take(one_each)
    found, weights = find_nuggets(data, random_state), weights_field(task.roles.weights, task.steps.weights)
    names = [field.name for field in (*found.fields, weights) if field is not None]
    return replace(found, weights=weights, making=task.making and task.making.leading_to(names))

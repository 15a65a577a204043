"""Nuggets: the default GUHA task. Strong, short and varied rules about a target that are unlikely to be chance."""

from glassmine.data.dataset import TrainingSet
from glassmine.learners.guha.found import Found
from glassmine.learners.guha.mining import mine
from glassmine.learners.guha.task import Attribute, Task
from glassmine.logic.condition import OneOf


def find_nuggets(data: TrainingSet, random_state: int = 0) -> Found:
    """Rules about each class, or about the lowest and highest quarters of a number."""
    name = data.target.name
    positive = None if data.positive is None else str(OneOf(name, (data.positive,)))
    return mine(data, Task(target=Attribute(attribute=name)), positive=positive, random_state=random_state)

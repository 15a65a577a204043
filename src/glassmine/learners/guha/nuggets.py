"""Nuggets: the default GUHA task. Strong, short and varied rules about a target that are unlikely to be chance."""

import numpy as np

from glassmine.data.dataset import Dataset, TrainingSet
from glassmine.data.roles import FEW_NUMBERS
from glassmine.learners.guha.found import Found
from glassmine.learners.guha.mining import mine
from glassmine.learners.guha.scales import scale
from glassmine.learners.guha.task import Attribute, Task


def find_nuggets(data: TrainingSet, random_state: int = 0) -> Found:
    """Rules about each class, or about the lowest and highest quarters of a number."""
    name = data.target.name
    positive = of_interest(data, name, data.positive)
    return mine(data, Task(target=Attribute(attribute=name)), positive=positive, random_state=random_state)


def of_interest(data: Dataset, target: str, positive: object) -> str | None:
    """The succedent that stands for the class ``positive``, or else for the rarest; None for a number."""
    classes = scale(data, Attribute(attribute=target))
    if not len(classes) or (
        not classes.field.categorical and (classes.values is None or len(classes) > FEW_NUMBERS)
    ):
        return None
    rarest = len(classes) - 1 - int(np.argmin(classes.rows[::-1]))
    return str(classes.formula([rarest if positive is None else classes.position(positive)]))

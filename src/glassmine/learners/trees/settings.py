"""What every tree method offers its user: shared settings, a forced first split, and a word on bare roots."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from glassmine.base.arrays import Flags, Floats
from glassmine.base.errors import GlassmineError, unknown
from glassmine.base.notices import note
from glassmine.base.words import quoted
from glassmine.data.column import Column
from glassmine.data.dataset import TrainingSet
from glassmine.learners.method import MaxDepth, MaxRules, Settings
from glassmine.learners.trees.forest import Forest, limit_leaves
from glassmine.learners.trees.frontier import Frontier


class TreeSettings(Settings, frozen=True, kw_only=True):
    max_depth: MaxDepth = None
    max_rules: MaxRules = None
    first_split: Annotated[str | None, Meta(description="The input that the root must split on.")] = None

    def branches(self, column: Column) -> int:
        """How many branches a split on this input needs."""
        return 2


def branch_per_level(column: Column) -> int:
    """The branches of a split that keeps nominal levels apart and cuts an ordered input in two."""
    return len(column.field.levels) if column.field.kind == "nominal" else 2


class Limits:
    """The shared settings, as they bear on one training set."""

    def __init__(self, data: TrainingSet, settings: TreeSettings) -> None:
        self.settings = settings
        self.deepest = np.inf if settings.max_depth is None else settings.max_depth
        self.forced = settings.first_split is not None
        names = [column.name for column in data.inputs]
        if self.forced and settings.first_split not in names:
            raise unknown("input", settings.first_split, names)
        self._barred = np.array([self.forced and name != settings.first_split for name in names])
        # `max_rules` could only remove such a split again, and with it all that grew below.
        most = settings.max_rules or np.inf
        self._wide = np.array(
            [settings.branches(c) > max(most, 2) and c.name != settings.first_split for c in data.inputs],
            np.bool_,
        )
        self.barring = self.forced or bool(self._wide.any())

    def barred(self, frontier: Frontier) -> Flags:
        """Which [node, input] may not be split on."""
        return (frontier.depth == 0)[:, None] & self._barred | self._wide

    def finish(self, forest: Forest, risk: Floats, weight: Floats, grew: bool, why_pruned: str) -> str:
        """Apply ``max_rules`` to a pruned tree. If it is a single leaf, say why, and return that remark."""
        settings, pruned = self.settings, not forest.arity[0]
        if settings.max_rules is not None:
            limit_leaves(forest, risk, weight, settings.max_rules, self.forced)
        if forest.arity[0]:
            return ""
        if self.forced:
            raise GlassmineError(
                f"No split on {quoted(settings.first_split)} separates the target within the limits on the "
                "tree's size. Relax `min_leaf`, `min_split`, `max_depth` or `max_rules`, or drop `first_split`."
            )
        if settings.max_depth == 0:
            why = "`max_depth` is 0"
        elif not grew and self._wide.any():
            why = f"no split into at most `max_rules` = {settings.max_rules} branches gains anything"
        elif not grew:
            why = "no split of the rows gains anything within `min_split` and `min_leaf`"
        elif pruned:
            why = why_pruned
        else:
            why = f"no part of the grown tree within `max_rules` = {settings.max_rules} does better"
        remark = f"The tree is a single leaf, because {why}."
        note(remark)
        return remark

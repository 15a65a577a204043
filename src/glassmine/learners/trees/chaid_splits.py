"""CHAID's splitter: each input's categories are merged, and the most significant grouping splits the node."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from glassmine.base.arrays import Codes, Flags, Floats, Ints
from glassmine.data.bins import midpoints
from glassmine.forms.tree_splits import UNDECIDED
from glassmine.learners.trees import chaid_kernels as kernels
from glassmine.learners.trees.binned import splits_of
from glassmine.learners.trees.frontier import Frontier
from glassmine.learners.trees.growth import Choice
from glassmine.learners.trees.settings import Limits
from glassmine.learners.trees.significance import most_significant
from glassmine.learners.trees.stirling import log_stirling


class Merging(NamedTuple):
    test: int  # as in chaid_kernels
    log_alpha: float  # two groups stay apart if their ln p is at most this
    exhaustive: bool
    min_leaf: float
    most_groups: int


class Groupings(NamedTuple):
    """The best split of each node on each input, [node, input]. With under two ``groups`` there is none."""

    statistic: Floats  # chi-square, or F for a numeric target
    df: Floats
    error_df: Floats  # of F
    log_p: Floats  # adjusted for the number of groupings
    first_log_p: Floats  # the same, before small groups were joined to others
    groups: Ints
    ways: Codes  # [node, bin]: its branch, or UNDECIDED if it is empty


@dataclass(frozen=True)
class ChaidSplitter:
    """All inputs must be binned. ``multiplier`` is that of the setting ``bonferroni``."""

    limits: Limits
    merging: Merging
    min_split: float
    log_alpha: float
    multiplier: str | None
    sizes_first: bool

    def splittable(self, nodes: Frontier) -> Flags:
        totals = nodes.totals
        if self.merging.test == kernels.ANOVA:
            weight, mixed = totals[:, 0], totals[:, 2] > 0
        else:
            weight, mixed = totals.sum(axis=1), np.count_nonzero(totals, axis=1) > 1
        return mixed & (weight >= self.min_split - kernels.SLACK) & (nodes.depth < self.limits.deepest)

    def candidates(self, frontier: Frontier) -> Groupings:
        inputs, tables = frontier.inputs, frontier.tables(np.ones(frontier.inputs.n_classes))
        found = np.zeros((9, len(frontier), len(inputs.nominal)))
        ways = np.full(tables.shape[:2], UNDECIDED, np.int32)
        kernels.group_inputs(
            tables, inputs.first_bin, inputs.binned, inputs.n_ordered, self.merging, found, ways
        )
        groups = found[[kernels.GROUPS, kernels.FIRST_GROUPS]].astype(np.int64)
        log_p = found[[kernels.LOG_P, kernels.FIRST_LOG_P]]
        if self.multiplier is not None:
            categories, floating = found[kernels.CATEGORIES].astype(np.int64), found[kernels.FLOATING] > 0
            log_p += self._log_multiplier(categories, groups, inputs.nominal, floating)
        return Groupings(found[0], found[1], found[2], log_p[0], log_p[1], groups[0], ways)

    def _log_multiplier(self, categories: Ints, groups: Ints, nominal: Flags, floating: Flags) -> Floats:
        i, r = np.maximum(categories, 2), np.maximum(groups, 2)
        if not self.merging.exhaustive:
            return log_groupings(i, r, nominal, floating)
        tests = np.log(i * (i - 1) / 2 * np.where(nominal, i + 1, 1))
        if self.multiplier == "tests":
            return tests
        return np.maximum(tests, log_groupings(i, r, nominal, floating))

    def pick(self, frontier: Frontier, found: Groupings) -> Ints:
        """The input that each node splits on, or -1."""
        viable, nodes = found.groups > 1, np.arange(len(frontier))
        log_p = np.where(viable, found.log_p, np.inf) if self.sizes_first else found.first_log_p
        chosen = most_significant(np.where(self.limits.barred(frontier), np.inf, log_p))
        forced = self.limits.forced & (frontier.depth == 0)
        return np.where(
            viable[nodes, chosen] & (forced | (log_p[nodes, chosen] <= self.log_alpha)), chosen, -1
        )

    def shown(self, found: Groupings) -> dict[str, Floats]:
        """The statistics of every candidate, [node, input]."""
        if self.merging.test == kernels.ANOVA:
            shown = {"F": found.statistic, "df": found.df, "error df": found.error_df}
        else:
            shown = {"chi-square": found.statistic, "df": found.df}
        return shown | {"log adjusted p" if self.multiplier else "log p": found.log_p}

    def choose(self, frontier: Frontier) -> Choice:
        found, nodes = self.candidates(frontier), np.arange(len(frontier))
        chosen = self.pick(frontier, found)
        return Choice(
            splits_of(frontier.inputs, found.ways, chosen),
            found.groups[nodes, chosen] * (chosen >= 0),
            {name: cells[nodes, chosen] for name, cells in self.shown(found).items()},
        )

    def threshold(self, low: Floats, high: Floats) -> Floats:
        return midpoints(low, high)


def log_groupings(i: Ints, r: Ints, nominal: Flags, floating: Flags) -> Floats:
    """The logarithm of the number of ways to put ``i`` categories into ``r`` groups (Kass, 1980)."""
    factorial = np.append(0, np.cumsum(np.log(np.arange(1, i.max()))))
    ordered = factorial[i - 1] - factorial[r - 1] - factorial[i - r]
    # With a floating category, C(i - 2, r - 2) + r C(i - 2, r - 1) is this multiple of C(i - 1, r - 1).
    ordered += floating * np.log((r - 1 + r * (i - r)) / (i - 1))
    return np.where(nominal, log_stirling(int(i.max()), int(r.max()))[i, r], ordered)

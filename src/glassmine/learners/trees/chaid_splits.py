"""CHAID's splitter: each input's categories are merged, and the most significant grouping splits the node."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from glassmine.base.arrays import Codes, Flags, Floats, Ints
from glassmine.data.bins import midpoints
from glassmine.forms.tree_splits import STOP, UNDECIDED, Splits, offsets
from glassmine.learners.trees import chaid_kernels as kernels
from glassmine.learners.trees.frontier import Frontier
from glassmine.learners.trees.growth import Choice
from glassmine.learners.trees.inputs import Inputs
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

    def choose(self, frontier: Frontier) -> Choice:
        found, nodes = self.candidates(frontier), np.arange(len(frontier))
        viable = found.groups > 1
        log_p = np.where(viable, found.log_p, np.inf) if self.sizes_first else found.first_log_p
        chosen = most_significant(np.where(self.limits.barred(frontier), np.inf, log_p))
        forced = self.limits.forced & (frontier.depth == 0)
        best = log_p[nodes, chosen]
        split = (chosen >= 0) & viable[nodes, chosen] & (forced | (best <= self.log_alpha))
        if self.merging.test == kernels.ANOVA:
            shown = {"F": found.statistic, "df": found.df, "error df": found.error_df}
        else:
            shown = {"chi-square": found.statistic, "df": found.df}
        shown["log adjusted p" if self.multiplier else "log p"] = found.log_p
        return Choice(
            splits_of(frontier.inputs, found.ways, np.where(split, chosen, -1)),
            found.groups[nodes, chosen] * split,
            {name: cells[nodes, chosen] for name, cells in shown.items()},
        )

    def threshold(self, low: Floats, high: Floats) -> Floats:
        return midpoints(low, high)


def splits_of(inputs: Inputs, ways: Codes, chosen: Ints) -> Splits:
    """The grouping of the input ``chosen[node]``, or none for -1. A cut is the last bin of its lower branch."""
    nodes = np.flatnonzero(chosen >= 0)
    column = chosen[nodes]
    blank = inputs.first_bin[~inputs.place[column]]
    sizes = inputs.first_bin[~inputs.place[column] + 1] - blank - 1
    test = np.repeat(np.arange(len(nodes)), sizes)
    bins = np.arange(len(test)) + (blank + 1 - offsets(sizes)[:-1])[test]
    branch = ways[nodes[test], bins]
    test, key, branch = test[branch >= 0], inputs.bin_value[bins[branch >= 0]], branch[branch >= 0]
    nominal, last = inputs.nominal[column][test], np.diff(test, append=-1) != 0
    key[last & ~nominal] = np.inf
    kept = nominal | last | (np.diff(branch, append=-1) != 0)
    missing = np.full(len(chosen), STOP, np.int32)
    missing[nodes] = np.maximum(ways[nodes, blank], STOP)
    return Splits(
        first_test=offsets(chosen >= 0),
        column=column.astype(np.int32),
        first_key=offsets(np.bincount(test[kept], minlength=len(nodes))),
        key=key[kept],
        branch=branch[kept],
        unlisted=np.where(missing >= 0, UNDECIDED, STOP).astype(np.int32),
        missing=missing,
        agreement=np.ones(len(nodes)),
    )


def log_groupings(i: Ints, r: Ints, nominal: Flags, floating: Flags) -> Floats:
    """The logarithm of the number of ways to put ``i`` categories into ``r`` groups (Kass, 1980)."""
    factorial = np.append(0, np.cumsum(np.log(np.arange(1, i.max()))))
    ordered = factorial[i - 1] - factorial[r - 1] - factorial[i - r]
    # With a floating category, C(i - 2, r - 2) + r C(i - 2, r - 1) is this multiple of C(i - 1, r - 1).
    ordered += floating * np.log((r - 1 + r * (i - r)) / (i - 1))
    return np.where(nominal, log_stirling(int(i.max()), int(r.max()))[i, r], ordered)

"""The rules of C4.5 (Quinlan, 1993, chapter 5): a tree's leaves, shortened, sifted and ordered by class.

Departures: the tree is pruned first unless ``prune`` is off, and where a class has over ten rules its subset is
found by hill-climbing rather than annealing.
"""

from functools import partial

import numpy as np
from msgspec.structs import replace
from scipy.special import betaincinv, gammaln

from glassmine.base.arrays import Array, Codes, Flags, Floats, Ints
from glassmine.data.dataset import TrainingSet
from glassmine.forms.ruleset import RuleSet
from glassmine.forms.ruleset_counting import rule_set
from glassmine.learners.method import Method
from glassmine.learners.trees import c45
from glassmine.learners.trees.ballot import Ballot
from glassmine.learners.trees.drafts import NO_RULE, Candidates, Drafts, Paths, lg_factorial
from glassmine.learners.trees.grower import class_weights
from glassmine.learners.trees.quinlan import WIDE

THEORY = 0.5  # the part of a rule's bits that is charged, since many rules would say the same
MOST_ENUMERATED = 10  # rules of one class whose every subset is tried
TIE = 1e-9


def fit(data: TrainingSet, settings: c45.C45Settings) -> RuleSet:
    tree = c45.fit(data, replace(settings, max_rules=None), merged_from=WIDE)
    if tree.size == 1:
        return rule_set(data, [], remarks=(tree.remark,))
    class_weight = class_weights(data)
    paths = Paths(tree, data, data.row_weights() / data.row_weights().mean(), class_weight)
    leaves = [node.id for node in paths.nodes if not node.children]
    drafts = paths.simplified(leaves, partial(_strike, settings.confidence))
    drafts = drafts.take(drafts.cover >= settings.min_leaf * class_weight.min() - TIE)
    drafts = drafts.take(
        np.argsort(error_limit(drafts.cover, drafts.right, settings.confidence), kind="stable")
    )
    rules = Candidates.of(paths, drafts)

    subsets = []
    for c in range(len(paths.totals)):
        own = np.flatnonzero(rules.conclusions == c)
        subsets.append(own[_subset(rules.take(own), (paths.label != c).astype(np.int32), paths.weight)])
    classes = _class_order(paths, [rules.take(subset).rows for subset in subsets])
    rules = rules.take(np.concatenate([subsets[c] for c in classes]))
    chosen, default = _polished(paths, rules, classes, settings.max_rules)
    rules = rules.take(chosen.nonzero()[0])
    remarks = () if chosen.any() or settings.max_rules == 1 else (NO_RULE,)
    if data.schema.costs:
        return rule_set(data, rules.antecedents, remarks=remarks)
    return rule_set(data, rules.antecedents, rules.conclusions.tolist(), default=default, remarks=remarks)


def error_limit(cover: Floats, right: Floats, confidence: float) -> Floats:
    """The rate of error at which so few errors, or fewer, have the probability ``confidence``."""
    pairs, inverse = np.unique(np.maximum(cover - right, 0) + 1j * right, return_inverse=True)
    limits = betaincinv(pairs.real + 1, np.maximum(pairs.imag, TIE), 1 - confidence)
    return limits[inverse].reshape(cover.shape)


def _strike(confidence: float, rules: Drafts, cover: Floats, right: Floats) -> Ints:
    """The condition whose loss leaves the lowest limit of error, unless that is higher than now."""
    limits = np.where(rules.literals >= 0, error_limit(cover, right, confidence), np.inf)
    harmless = limits.min(axis=1) <= error_limit(rules.cover, rules.right, confidence) + TIE
    return np.where(harmless, limits.argmin(axis=1), -1)


def _subset(rules: Candidates, other: Codes, weight: Floats) -> Flags:
    """The rules of one class with the shortest message. ``other`` is 1 on the rows of other classes."""
    n, totals = len(rules.bits), np.bincount(other, weight).astype(np.float64)
    length = partial(_message, totals)
    if n <= MOST_ENUMERATED:
        pattern, subsets = np.zeros(len(other), np.int64), np.arange(1 << n)
        for i, rows in enumerate(rules.rows):
            pattern[rows] |= 1 << i
        by_pattern = np.bincount(2 * pattern + other, weight, 2 << n).reshape(-1, 2)
        present = np.flatnonzero(by_pattern.any(axis=1))
        right, wrong = ((subsets[:, None] & present > 0) @ by_pattern[present]).T
        members = subsets[:, None] >> np.arange(n) & 1 > 0
        return members[np.argmin(length(members @ rules.bits, members.sum(axis=1), totals[0] - right, wrong))]

    ballot, outcomes = Ballot(other, weight, rules.rows, np.zeros(n, np.int64), np.ones(n, np.int64)), []
    for start in (False, True):
        ballot.start(np.full(n, start), default=1)
        while True:
            chosen, errors = ballot.chosen, ballot.count.errors
            theory, size, step = rules.bits[chosen].sum(), chosen.sum(), np.where(chosen, -1, 1)
            now = length(np.asarray(theory), np.asarray(size), *errors)
            after = length(theory + step * rules.bits, size + step, *(errors[:, None] + ballot.count.changes))
            if after.min() >= now - 1e-6:
                break
            ballot.toggle(int(after.argmin()))
        outcomes.append((float(now), chosen))
    return min(outcomes, key=lambda outcome: outcome[0])[1]


def _message(totals: Floats, bits: Floats, size: Ints, missed: Floats, wrong: Floats) -> Floats:
    """The bits that state some rules, the rows that they cover wrongly, and those that they miss."""
    exceptions = _lg_choose(totals[0] - missed, wrong) + _lg_choose(totals[1] - wrong, missed)
    return THEORY * (bits - lg_factorial(size)) + exceptions


def _lg_choose(one: Array, other: Array) -> Floats:
    return (gammaln(one + other + 1) - gammaln(one + 1) - gammaln(other + 1)) / np.log(2)


def _class_order(paths: Paths, covers: list[list[Codes]]) -> list[int]:
    """Next comes the class whose rules wrongly take least of the rows that are left."""
    unions = {c: np.unique(np.concatenate([np.empty(0, np.int32), *own])) for c, own in enumerate(covers)}
    wrong = {c: rows[paths.label[rows] != c] for c, rows in unions.items()}
    left, order = paths.weight.copy(), []
    while wrong:
        order.append(min(wrong, key=lambda c: left[wrong[c]].sum()))
        left[unions[order[-1]]] = 0
        del wrong[order[-1]]
    return order


def _polished(paths: Paths, rules: Candidates, classes: list[int], most: int | None) -> tuple[Flags, int]:
    """The rules that stay once those that add errors to the whole list are gone, and the default class."""
    turn, n = np.argsort(classes), len(rules.bits)
    label, votes = turn[paths.label].astype(np.int32), np.ones(n, np.int64)
    ballot = Ballot(label, paths.weight, rules.rows, turn[rules.conclusions], votes, ceiling=1)

    def default() -> int:
        """The class with most uncovered rows, and the heaviest of equal ones."""
        return int(np.lexsort((paths.totals[classes], ballot.uncovered()))[-1])

    ballot.start(np.ones(n, np.bool_), 0)
    ballot.start(ballot.chosen, default())
    while (harmful := ballot.chosen & (ballot.changes < -TIE)).any():
        ballot.toggle(ballot.cheapest(harmful))
    if most is not None and np.count_nonzero(ballot.chosen) >= most:
        ballot.limit(most - 1)
    return ballot.chosen, classes[default()]


METHOD = Method(
    name="c45-rules",
    title="C4.5 rule list",
    summary="Short rules drawn from a C4.5 tree, ordered by class. The first that holds decides.",
    settings=c45.C45Settings,
    fit=fit,
)

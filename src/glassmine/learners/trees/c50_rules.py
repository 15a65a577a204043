"""The rule sets of C5.0, release 2.07: paths of its tree, shortened, and sifted by description length.

Departures: no rule covers less than ``min_leaf``; the probabilities are those of the winning class's rules;
and with more than two classes, costs bear on the tree and on the decision but not on the sifting.
"""

from functools import partial

import numpy as np
from msgspec.structs import replace

from glassmine.base.arrays import Flags, Floats, Ints
from glassmine.data.dataset import TrainingSet
from glassmine.forms.ruleset import RuleSet
from glassmine.forms.ruleset_counting import rule_set
from glassmine.forms.tree import Tree
from glassmine.learners.method import Method
from glassmine.learners.trees.ballot import NO_DEFAULT, Ballot
from glassmine.learners.trees.c50_growth import C50Grower, C50Settings
from glassmine.learners.trees.c50_winnowing import winnowed
from glassmine.learners.trees.drafts import NO_RULE, Candidates, Drafts, Paths, lg_factorial
from glassmine.learners.trees.grower import disorder

THEORY = 0.23  # the part of a rule's bits that is charged, since many rules would say the same
LEAST_LIFT = 0.95
VOTE_UNITS = 1000
TIE = 1e-9


def fit(data: TrainingSet, settings: C50Settings) -> RuleSet:
    grower = C50Grower(data, replace(settings, max_rules=None), winnowed(data, settings))
    tree = grower.single_tree(merge=False)
    if tree.size == 1:
        return rule_set(data, [], combine="vote", remarks=(tree.remark,))
    paths, least = Paths(tree, data, grower.weight, grower.class_weight), grower.splitter.search.min_leaf
    drafts = _drafts(paths, grower.unit, least)
    rules = Candidates.of(paths, drafts)
    votes = np.maximum(np.rint(VOTE_UNITS * _confidence(drafts.cover, drafts.right)), 1).astype(np.int64)

    ballot = Ballot(paths.label, paths.weight, rules.rows, rules.conclusions, votes)
    ballot.start(_first_choice(paths, rules, votes, drafts.right >= least - TIE, least), NO_DEFAULT)
    _sift(ballot, rules.bits + np.log2(drafts.lengths), _error_rate(tree, grower.class_weight, grower.unit))
    left = ballot.uncovered()
    default = int(np.argmax((left + 1) / (left.sum() + 2) + paths.totals / paths.totals.sum()))
    if settings.max_rules is not None and np.count_nonzero(ballot.chosen) >= settings.max_rules:
        ballot.limit(settings.max_rules - 1)
        default = int(np.argmax(ballot.uncovered()))

    order = np.lexsort((-votes, rules.conclusions))
    order = order[ballot.chosen[order]]
    return rule_set(
        data,
        rules.take(order).antecedents,
        rules.conclusions[order].tolist(),
        default=None if data.schema.costs else default,
        combine="vote",
        weights=(votes[order] / VOTE_UNITS).tolist(),
        remarks=() if len(order) or settings.max_rules == 1 else (NO_RULE,),
    )


def _confidence(cover: Floats, right: Floats) -> Floats:
    return (right + 1) / (cover + 2)


def _drafts(paths: Paths, unit: float, least: float) -> Drafts:
    """A rule from every node, if it is worth its bits and does not lower its class's odds."""
    bits = np.array([*map(paths.bits, paths.conditions), 0.0])
    # Children come before their parent, and the first branch first.
    nodes, pending = [], [0]
    while pending:
        nodes.append(paths.nodes[pending.pop()])
        pending += nodes[-1].children
    heavy = [node.id for node in nodes[:0:-1] if node.weight >= unit - TIE]
    rules = paths.simplified(heavy, partial(_strike, paths.totals, bits))
    lift = _confidence(rules.cover, rules.right) * paths.totals.sum() / paths.totals[rules.conclusions]
    return rules.take((rules.cover >= least - TIE) & _pays(paths.totals, bits, rules) & (lift >= LEAST_LIFT))


def _pays(totals: Floats, bits: Floats, rules: Drafts) -> Flags:
    """Whether what each rule tells of its class is worth the bits that state it."""
    own = totals[rules.conclusions]
    whole = np.column_stack([own, totals.sum() - own])
    inside = np.column_stack([rules.right, rules.cover - rules.right])
    information = disorder(whole) - disorder(inside) - disorder(whole - inside)
    return THEORY * (bits[rules.literals].sum(axis=1) - lg_factorial(rules.lengths)) <= information


def _strike(totals: Floats, bits: Floats, rules: Drafts, cover: Floats, right: Floats) -> Ints:
    """The condition whose loss leaves the highest confidence, and the deepest of equal ones."""
    confidence = np.where(rules.literals >= 0, _confidence(cover, right), -1)
    best = confidence.max(axis=1)
    deepest = cover.shape[1] - 1 - np.argmax(confidence[:, ::-1] >= best[:, None] - TIE, axis=1)
    harmless = best >= _confidence(rules.cover, rules.right) - TIE
    return np.where(harmless | ~_pays(totals, bits, rules), deepest, -1)


def _first_choice(paths: Paths, rules: Candidates, votes: Ints, eligible: Flags, least: float) -> Flags:
    """For each class, rules by falling vote for as long as they cover more of it than of the others."""
    chosen, order = np.zeros(len(votes), np.bool_), np.argsort(-votes, kind="stable")
    for c, left in enumerate(paths.totals):
        worth, wrong = np.where(paths.label == c, paths.weight, -paths.weight), 0.0
        for rule in order[(eligible & (rules.conclusions == c))[order]]:
            if left <= wrong + TIE:
                break
            fresh = worth.take(rules.rows[rule])
            if fresh.sum() > least + TIE:
                left, wrong = left - fresh[fresh > 0].sum(), wrong - fresh[fresh < 0].sum()
                chosen[rule], worth[rules.rows[rule]] = True, 0
    return chosen


def _error_rate(tree: Tree, class_weight: Floats, unit: float) -> float:
    leaves, k = tree.counts[tree.splits.n_tests == 0] * class_weight / unit, len(class_weight)
    rate = float((leaves.sum() - leaves.max(axis=1).sum() + k - 1) / (leaves.sum() + k))
    return rate if rate <= 0.5 else 0.45


def _sift(ballot: Ballot, bits: Floats, rate: float) -> None:
    """Add or delete one rule at a time while that shortens the message that states the rules and their errors."""
    n_rules, last = len(bits), -1
    per_error = np.log2((1 - rate) / rate * (len(ballot.count.errors) - 1))
    orderings, constant = lg_factorial(np.arange(n_rules + 2)), -ballot.count.weight.sum() * np.log2(1 - rate)

    def length(theory: Floats | np.floating, size: Ints | np.integer, errors: Floats) -> Floats:
        return np.round(THEORY * np.maximum(theory - orderings[size], 0) + per_error * errors + constant, 2)

    while n_rules:
        chosen, errors = ballot.chosen, np.asarray(ballot.errors)
        theory, size, step = bits[chosen].sum(), chosen.sum(), np.where(chosen, -1, 1)
        now, after = (
            length(theory, size, errors),
            length(theory + step * bits, size + step, errors + ballot.changes),
        )
        if last >= 0:
            after[last] = np.inf
        best = np.flatnonzero(after == after.min())
        deletions = best[chosen[best]]
        if after[best[0]] > now or (after[best[0]] == now and not len(deletions)):
            return
        last = int(deletions[-1] if len(deletions) else best[0])
        ballot.toggle(last)


METHOD = Method(
    name="c50-rules",
    title="C5.0 rule set",
    summary="Short rules drawn from a C5.0 tree. They may overlap, and then they vote.",
    settings=C50Settings,
    fit=fit,
)

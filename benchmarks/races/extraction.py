"""Rules from the default `mlp`. Fidelity is agreement with the network on the test part of five folds, which
neither it nor the rules saw. The peer is a scikit-learn tree with as many leaves as we have rules, fitted to
the network's answers on the same training rows, coded as the network codes them.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from sklearn.tree import DecisionTreeClassifier

import glassmine as gm
from benchmarks.accuracy import TABLES, parts
from benchmarks.harness import Figure, Result, ours
from glassmine.api.extraction import extract_rules
from glassmine.base.threads import parallel_map
from glassmine.learners.extract.subject import coded
from tests.samples import table


class Faithful(NamedTuple):
    fidelity: float
    rules: float
    conditions: float

    def __str__(self):
        return f"{self.fidelity:.1%}, {self.rules:.1f} rules, {self.conditions:.0f} conditions"


@cache
def networks(name):
    return parallel_map(lambda part: gm.fit(part[0], part[0].columns[-1], "mlp"), parts(name))


def tree_conditions(tree, owners, node=0, tested=frozenset()):
    """Over all leaves, the inputs tested on the way to each: the conditions of the tree written as rules."""
    if tree.children_left[node] < 0:
        return len(tested)
    children = tree.children_left[node], tree.children_right[node]
    return sum(tree_conditions(tree, owners, c, tested | {owners[tree.feature[node]]}) for c in children)


def fold(network, train, test, max_rules, seed):
    rules = extract_rules(network, train, max_rules, random_state=seed)
    known, new = (coded(network.form, rules.subject.read(rows))[:, 1:] for rows in (train, test))
    tree = DecisionTreeClassifier(max_leaf_nodes=max(rules.size, 2), random_state=seed)
    tree.fit(known, network.prediction(train).values)
    answers, owners = network.prediction(test).values, [c.input for c in network.form.coding.columns]
    return [
        (np.mean(rules.prediction(test).values == answers), rules.size, rules.curve()["conditions"][-1]),
        (np.mean(tree.predict(new) == answers), tree.get_n_leaves(), tree_conditions(tree.tree_, owners)),
    ]


def measured(name, max_rules=8, seeds=1):
    """Ours and the tree's, as means over the folds and seeds."""
    runs = [
        fold(network, train, test, max_rules, seed)
        for network, (train, test) in zip(networks(name), parts(name), strict=True)
        for seed in range(seeds)
    ]
    return [Faithful(*side) for side in np.mean(runs, axis=0)]


def run():
    for name, max_rules, goal in (("wisconsin", 6, 0.98), ("diabetes", 8, 0.92)):
        own, _ = measured(name, max_rules, seeds=10)
        what = f"Fidelity on {name}, at most {max_rules} rules, mean of 10 seeds"
        yield Figure(what, str(own), f"{goal:.0%}", own.fidelity >= goal)
    both = [measured(name) for name in TABLES]
    for name, (own, tree) in zip(TABLES, both, strict=True):
        yield Figure(f"Fidelity on {name}, at most 8 rules", f"{own}; tree {tree}", "none", True)
    own, tree = (Faithful(*side) for side in np.mean(both, axis=0))
    what = f"Mean over the {len(TABLES)} tables"
    yield Figure(
        what, f"{own}; tree {tree}", "1.5 points above the tree", own.fidelity >= tree.fidelity + 0.015
    )
    yield timed("adult")


def timed(name):
    data = gm.read(table(name))
    network = gm.fit(data, data.names[-1], "mlp")
    training = ours(lambda: gm.fit(data, data.names[-1], "mlp")).default
    return Result("Extraction", name, ours(lambda: extract_rules(network, data)), "training it", training, 1)

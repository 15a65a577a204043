"""A network that is fitted only to be put into rules (after Holeňa).

Holeňa replaces each polyhedron of a piecewise-linear network by a box. Boxes fit single polyhedra badly, so
these are fitted to the union of each class's polyhedra instead; see ``covering``.
"""

import numpy as np
from msgspec.structs import replace

from glassmine.data.dataset import TrainingSet
from glassmine.forms.ruleset import RuleSet
from glassmine.learners.extract.boxes import as_rule_set, fit_boxes
from glassmine.learners.extract.subject import Intervals, examine
from glassmine.learners.method import MaxRules, Method
from glassmine.learners.networks import mlp


class MlpRulesSettings(mlp.MlpSettings, frozen=True, kw_only=True):
    max_rules: MaxRules = 8
    intervals: Intervals = 4


def fit(data: TrainingSet, settings: MlpRulesSettings) -> RuleSet:
    rng = np.random.default_rng(settings.random_state)
    network = mlp.fit(data, settings)
    subject = examine(network, data, settings.intervals, rng)
    rules = as_rule_set(subject, fit_boxes(subject, settings.max_rules, rng)[-1], data.target)
    losses = network.training.losses if network.training else np.zeros(0)
    return replace(rules, history={"iteration": np.arange(1.0, len(losses) + 1), "network's loss": losses})


METHOD = Method(
    name="mlp-rules",
    title="rule set from a network",
    summary="A few rules that imitate a neural network, with their measured fidelity to it",
    settings=MlpRulesSettings,
    fit=fit,
    problems=("classification", "regression"),
)

"""ESOD, also called KEX (Ivánek and Stejskal, 1988; Berka and Ivánek, 1994): weighted rules that compose.

A conjunction becomes a rule if its validity differs significantly from what its sub-rules compose to, and
gets the weight that makes up the difference. Composing weights is adding their logits, so logits are what
is stored. By default a rule must also improve the fit, without which correlated inputs overshoot.
"""

import math
from typing import Annotated

import numpy as np
from msgspec import Meta
from scipy.special import chdtri, expit, logit

from glassmine.base.arrays import Floats
from glassmine.base.threads import checkpoint
from glassmine.data.dataset import TrainingSet
from glassmine.forms.ruleset import RuleSet
from glassmine.forms.ruleset_counting import rule_set
from glassmine.learners.method import MaxRules, Method, MinLeaf, Settings
from glassmine.learners.rules import evidence
from glassmine.learners.rules.covering import explained
from glassmine.learners.rules.evidence import CoarseBins, Conjunction, MaxLength
from glassmine.learners.rules.rows import Rows


class EsodSettings(Settings, frozen=True, kw_only=True):
    max_length: MaxLength = 1
    alpha: Annotated[
        float,
        Meta(gt=0, le=1, description="Significance at which a validity differs from the composed weight."),
    ] = 0.05
    min_validity: Annotated[
        float,
        Meta(ge=0, le=1, description="Least share of a rule's rows that are in its class, or outside it."),
    ] = 0.0
    guard: Annotated[
        bool, Meta(description="Keep a rule only if it improves the fit of the rules so far.")
    ] = True
    bins: CoarseBins = None
    min_leaf: MinLeaf = 5
    max_rules: MaxRules = None


def rule_base(
    rows: Rows, settings: EsodSettings, head: int, levels: list[tuple[list[Conjunction], Floats]]
) -> dict[Conjunction, float]:
    """The logit of each rule for one class against the rest, the empty rule first."""
    share, bar = rows.totals[head] / rows.totals.sum(), chdtri(1, settings.alpha)
    forecast = evidence.Forecast(rows, rows.data.target.cells == head, np.array([1 - share, share]))
    base: dict[Conjunction, float] = {(): logit(share)}
    for conjunctions, counts in levels:
        cover = counts.sum(axis=1)
        validity = counts[:, head] / cover
        composed = np.array([sum(base.get(part, 0.0) for part in evidence.parts_of(c)) for c in conjunctions])
        statistic = cover * (validity - expit(composed)) ** 2 / (expit(composed) * expit(-composed))
        margin = 0.5 / np.maximum(cover, 2)
        weights = logit(np.clip(validity, margin, 1 - margin)) - composed
        passing = np.flatnonzero(
            (statistic > bar) & (np.maximum(validity, 1 - validity) >= settings.min_validity)
        )
        # The guard hears the strongest first; without it the order within a length has no effect.
        for i in passing[np.argsort(-statistic[passing], kind="stable")]:
            checkpoint()
            if not settings.guard or forecast.admit(conjunctions[i], 1, weights[i]):
                base[conjunctions[i]] = weights[i]
    return base


def frequent(rows: Rows, settings: EsodSettings) -> list[tuple[list[Conjunction], Floats]]:
    """For each length, the conjunctions that cover enough rows, and the weight of each class in them."""
    levels, parents = [], list[Conjunction]([()])
    for _ in range(settings.max_length):
        batches = list(evidence.extensions(rows, parents, settings.min_leaf))
        parents = [
            (*parents[p], c)
            for parent, category, _ in batches
            for p, c in zip(parent, category.tolist(), strict=True)
        ]
        if parents:
            levels.append((parents, np.concatenate([counts for _, _, counts in batches])))
    return levels


def fit(data: TrainingSet, settings: EsodSettings) -> RuleSet:
    rows = evidence.coarse_rows(data, settings.bins)
    levels, classes = frequent(rows, settings), len(rows.totals)
    found: list[
        tuple[tuple[int, int], Conjunction, int, float]
    ] = []  # led by the order in which rules are kept
    for head in range(classes) if classes > 2 else range(classes - 1):
        for rank, (conjunction, weight) in enumerate(rule_base(rows, settings, head, levels).items()):
            if conjunction and classes == 2:  # evidence against one class is evidence for the other
                found.append(((len(conjunction), rank), conjunction, int(weight < 0), abs(weight)))
            elif conjunction:
                found.append(((len(conjunction), rank), conjunction, head, weight))
            elif classes > 2:  # the rule set starts from ln p, and a base from ln p - ln(1 - p)
                found.append(((settings.max_length + 1, 0), (), head, -math.log(expit(-weight))))
    kept = sorted(found)[: settings.max_rules and settings.max_rules - 1]
    antecedents = [evidence.formula_of(rows.grid, conjunction) for _, conjunction, _, _ in kept]
    heads, weights = [head for _, _, head, _ in kept], [weight for *_, weight in kept]
    form = rule_set(data, antecedents, heads, combine="odds", weights=weights)
    return explained(form, "No condition changes the share of a class significantly.")


METHOD = Method("esod", "ESOD rule base", "Weighted rules whose evidence adds up (KEX)", EsodSettings, fit)

"""ITRule (Smyth and Goodman, 1992): the rules of highest J-measure, found by a search that its bound cuts short.

The search goes by length rather than depth first. To classify, each rule adds the log of its lift to the
score of its class; by default only the rules that improve on the better ones are kept.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta
from scipy.special import rel_entr

from glassmine.base.arrays import Floats
from glassmine.data.dataset import TrainingSet
from glassmine.forms.ruleset import RuleSet
from glassmine.forms.ruleset_counting import rule_set
from glassmine.learners.method import MaxRules, Method, MinLeaf, Settings
from glassmine.learners.rules import evidence
from glassmine.learners.rules.covering import explained
from glassmine.learners.rules.evidence import CoarseBins, Conjunction, MaxLength
from glassmine.learners.rules.rows import Rows

DIGITS = 12  # J-measures that agree so far are tied
M = 2.0  # of the m-estimate


class ItruleSettings(Settings, frozen=True, kw_only=True):
    top: Annotated[
        int, Meta(ge=1, le=100_000, description="How many rules of highest J-measure to find.")
    ] = 2000
    max_length: MaxLength = 2
    select: Annotated[
        bool, Meta(description="Keep only the rules that improve the predictions of those before them.")
    ] = True
    subsumed: Annotated[
        bool,
        Meta(description="Also list a rule whose J-measure is no higher than that of a more general one."),
    ] = False
    bins: CoarseBins = None
    min_leaf: MinLeaf = 2
    max_rules: MaxRules = None


class Informative(NamedTuple):
    j: float
    conjunction: Conjunction
    head: int
    right: float
    cover: float


def j_measures(counts: Floats, totals: Floats) -> tuple[Floats, Floats]:
    """In bits, by [conjunction, class]: J, or 0 where the class is not raised, and the bound on extensions."""
    total, cover = totals.sum(), counts.sum(axis=1, keepdims=True)
    prior, others, scale = totals / total, np.maximum(cover - counts, 0), total * math.log(2)
    j = (rel_entr(counts, cover * prior) + rel_entr(others, cover * (1 - prior))) / scale
    # Only rules that raise their class are wanted, so only that half of the published bound applies.
    return np.where(counts * total > cover * totals * (1 + 1e-12), j, 0), counts * -np.log(prior) / scale


def most_informative(rows: Rows, settings: ItruleSettings) -> list[Informative]:
    """By falling J; ties go to the shorter rule, then to the earlier columns and levels."""
    best: list[Informative] = []
    parents: list[Conjunction] = [()]
    bar = 0.0  # the J of the last place
    for length in range(1, settings.max_length + 1):
        general = {(rule.conjunction, rule.head): rule.j for rule in best if not settings.subsumed}
        hopeful: list[tuple[float, Conjunction]] = []
        for parent, category, counts in evidence.extensions(rows, parents, settings.min_leaf):
            j, bounds = (values.round(DIGITS) for values in j_measures(counts, rows.totals))
            for i, head in np.argwhere((j >= bar) & (j > 0)).tolist():
                rule = Informative(
                    j[i, head],
                    (*parents[parent[i]], int(category[i])),
                    head,
                    counts[i, head],
                    counts[i].sum(),
                )
                if all(general.get((part, head), 0) < rule.j for part in evidence.parts_of(rule.conjunction)):
                    best.append(rule)
            best = sorted(best, key=lambda r: (-r.j, len(r.conjunction), r.conjunction, r.head))[
                : settings.top
            ]
            bar = best[-1].j if len(best) == settings.top else 0.0
            if length < settings.max_length:
                bound = bounds.max(axis=1, initial=0)
                hopeful += [
                    (bound[i], (*parents[parent[i]], int(category[i]))) for i in np.flatnonzero(bound >= bar)
                ]
        parents = [conjunction for bound, conjunction in sorted(hopeful, reverse=True) if bound >= bar]
    return best


def fit(data: TrainingSet, settings: ItruleSettings) -> RuleSet:
    rows = evidence.coarse_rows(data, settings.bins)
    prior = rows.totals / rows.totals.sum()
    forecast = evidence.Forecast(rows, data.target.cells, prior)
    antecedents, heads, weights = [], list[int](), []
    for _, conjunction, head, right, cover in most_informative(rows, settings):
        if len(heads) + 1 == settings.max_rules:
            break
        weight = round(math.log((right / prior[head] + M) / (cover + M)), 3)
        if not settings.select or forecast.admit(conjunction, head, weight):
            antecedents.append(evidence.formula_of(rows.grid, conjunction))
            heads.append(head)
            weights.append(weight)
    form = rule_set(data, antecedents, heads, combine="odds", weights=weights)
    return explained(form, "No rule tells enough about the classes to pay for itself.")


METHOD = Method(
    "itrule", "ITRule rule set", "The most informative rules, by the J-measure", ItruleSettings, fit
)

"""A rule set in words: its rules, how they combine, and the reason for each prediction."""

from typing import TYPE_CHECKING

import numpy as np

from glassmine.base.words import counted, joined
from glassmine.data.dataset import Dataset
from glassmine.logic.condition import OneOf, conditions
from glassmine.logic.fourfold import FourFold
from glassmine.logic.rule import Estimate, Rule, Rules

if TYPE_CHECKING:
    from glassmine.forms.ruleset import Combine, RuleSet

MOST_RULES_NAMED = 3

# Printed rules are read back by these opening sentences, so they must never change.
COMBINING: dict[Combine, str] = {
    "first": "The first rule that holds decides.",
    "vote": "The rules that hold vote with their weights.",
    "pool": "The rules that hold pool their training rows.",
    "odds": "The rules that hold add their weights to the log odds of their classes.",
}
NEAREST = "When no rule holds, the nearest rule decides."
_DETAILS = {
    "first": "A rule's counts leave out the rows that earlier rules took.",
    "vote": "The class with most votes wins; a tie goes to the class of the last rule.",
    "pool": "The most frequent class among those rows wins.",
    "odds": "Each class starts from its share of the training rows, and the likeliest wins.",
}


def rules(form: RuleSet) -> Rules:
    return Rules(
        tuple(_rule(form, number) for number in range(form.size)),
        (*(_policy(form) if form.size > 1 else ()), *form.remarks),
        form.fidelity,
    )


def _rule(form: RuleSet, number: int) -> Rule:
    target, counts, last = form.schema.target, form.counts[number], number == form.size - 1
    conclusion, cover = float(form.conclusions[number]), float(counts.sum())
    succedent: OneOf | Estimate = Estimate(target.name, conclusion, cover)
    table = None
    if target.categorical:
        succedent = OneOf(target.name, (target.levels[int(conclusion)],))
        a, own = float(counts[int(conclusion)]), float(form.totals[int(conclusion)])
        table = FourFold(a, cover - a, own - a, float(form.totals.sum()) - cover - own + a)
    return Rule(
        form.antecedents[number],
        succedent,
        table,
        weight=float(form.weights[number]) if form.combine in ("vote", "odds") and not last else None,
        fractions=form.fractions[number] if form.fractions else (),
        default=last,
    )


def _policy(form: RuleSet) -> list[str]:
    remarks = [f"{COMBINING[form.combine]} {_DETAILS[form.combine]}"]
    if form.combine == "odds" and form.weights.min() < 0:
        remarks.append("A negative weight is evidence against the rule's class.")
    if form.schema.costs and form.combine != "first":
        remarks.append("The costs then move the decision to the class of least expected cost.")
    if form.nearest:
        remarks.append(
            f"{NEAREST} That is the first with the largest share of its conditions met, if any is."
        )
    missing = "A condition on a missing value, or on a level not seen in training,"
    if form.fractions:
        remarks.append(f"{missing} holds to the fraction listed for it, and a rule's fractions multiply.")
    elif any(condition.missing for antecedent in form.antecedents for condition in conditions(antecedent)):
        remarks.append(f"{missing} holds only where it says 'missing'.")
    else:
        remarks.append(f"{missing} does not hold.")
    return remarks


def reasons(form: RuleSet, block: Dataset, texts: list[str]) -> list[str]:
    """``texts`` has each rule in words."""
    degrees = form.degrees(block)
    values = form.decisions(block, degrees).values
    unmatched = degrees[-1] == 1
    fallbacks = iter(form.fallbacks(block, unmatched).tolist())
    strength = form.counts.sum(axis=1) if form.combine == "pool" else form.weights
    lines = []
    for row, degree in enumerate(np.ascontiguousarray(degrees.T)):
        acting = degree.nonzero()[0]
        if unmatched[row]:
            number = next(fallbacks)
            lines.append(f"no rule holds; {'the nearest is ' * (number < form.size - 1)}{texts[number]}")
        elif len(acting) == 1 and form.conclusions[acting[0]] == values[row]:
            lines.append(texts[acting[0]])
        else:
            agrees = form.conclusions[acting] == values[row]
            order = acting[np.lexsort((-strength[acting] * degree[acting], ~agrees))]
            lines.append(_several(form, texts, order.tolist(), int(agrees.sum())))
    return lines


def _several(form: RuleSet, texts: list[str], order: list[int], agreeing: int) -> str:
    """``order`` has the rules that agree with the prediction first, and the strongest first among them."""
    if form.combine == "first":
        return f"a missing value shares the row among {_numbers(order)}; {texts[order[0]]}"
    if not agreeing:
        cause = "the costs" if form.schema.costs else "the training counts"
        return f"{cause} outweigh {_numbers(order)}; {texts[order[0]]}"
    parts = [texts[order[0]]]
    if agreeing > 1:
        parts.append(f"with it {_numbers(order[1:agreeing])}")
    if agreeing < len(order):
        parts.append(f"against it {_numbers(order[agreeing:])}")
    return "; ".join(parts)


def _numbers(order: list[int]) -> str:
    named = [str(number + 1) for number in order[:MOST_RULES_NAMED]]
    if len(order) > len(named):
        named.append(counted(len(order) - len(named), "other"))
    return f"rule{'s' * (len(order) > 1)} {joined(named)}"

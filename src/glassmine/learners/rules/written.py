"""Rules that a person wrote or edited, as a method: fitting only counts them, so they can stand in a comparison."""

from typing import cast

from glassmine.data.dataset import TrainingSet
from glassmine.data.schema import Schema
from glassmine.forms.ruleset import RuleSet
from glassmine.forms.ruleset_counting import rule_set
from glassmine.forms.ruleset_parsing import parse
from glassmine.learners.method import Method, Settings
from glassmine.logic.condition import OneOf, conjuncts
from glassmine.logic.rule import Estimate, Rule


def written(text: str, schema: Schema | None = None) -> Method[Settings]:
    """Give the ``schema`` of the whole table if the method is to be fitted on folds, which may lack a level."""

    def fit(data: TrainingSet, settings: Settings) -> RuleSet:
        def possible(rule: Rule) -> bool:
            return not isinstance(rule.succedent, OneOf) or rule.succedent.levels[0] in data.schema.classes

        def conclusion(rule: Rule) -> float:
            if isinstance(rule.succedent, OneOf):
                return data.schema.classes.index(rule.succedent.levels[0])
            return cast(Estimate, rule.succedent).value

        rules, default, combine, nearest = parse(text, schema or data.schema)
        rules = tuple(filter(possible, rules))
        fractions = [rule.fractions or (0.0,) * len(conjuncts(rule.antecedent)) for rule in rules]
        return rule_set(
            data,
            [rule.antecedent for rule in rules],
            [conclusion(rule) for rule in rules],
            default=conclusion(default) if default and possible(default) else None,
            combine=combine,
            weights=[1.0 if rule.weight is None else rule.weight for rule in rules],
            fractions=fractions if any(rule.fractions for rule in rules) else (),
            nearest=nearest,
        )

    return Method(
        "written", "written rule set", "Rules given as text", Settings, fit, ("classification", "regression")
    )

"""Rules that a person wrote or edited, as a method: fitting only counts them, so they can stand in a comparison."""

import re
from typing import cast

from msgspec.structs import replace

from glassmine.base.files import PathLike
from glassmine.data.dataset import TrainingSet
from glassmine.data.schema import Field, Schema
from glassmine.data.text import read_text
from glassmine.forms.ruleset import RuleSet
from glassmine.forms.ruleset_counting import rule_set
from glassmine.forms.ruleset_parsing import parse
from glassmine.learners.method import Method, Settings
from glassmine.logic.condition import OneOf, conjuncts
from glassmine.logic.rule import Estimate, Rule


def rules_text(source: PathLike) -> str:
    """The rules themselves, or the text of the file that ``source`` names."""
    if isinstance(source, str) and re.search(
        r"\n| then |^\s*(\d+\. )?(if|otherwise) ", source, re.IGNORECASE
    ):
        return source
    return read_text(source)


def _widened(fold: Schema, whole: Schema) -> Schema:
    """The fold's columns, with the whole table's levels unless preparation has changed them."""
    known = {field.name: field for field in (*whole.inputs, whole.target)}

    def widened(field: Field) -> Field:
        other = known.get(field.name, field)
        return other if other.kind == field.kind and set(field.levels) <= set(other.levels) else field

    return replace(fold, inputs=tuple(map(widened, fold.inputs)), target=widened(fold.target))


def written(text: str, whole: Schema | None = None) -> Method[Settings]:
    """Give the schema of the ``whole`` table if the method is to be fitted on folds, which may lack a level."""

    def fit(data: TrainingSet, settings: Settings) -> RuleSet:
        def possible(rule: Rule) -> bool:
            return not isinstance(rule.succedent, OneOf) or rule.succedent.levels[0] in data.schema.classes

        def conclusion(rule: Rule) -> float:
            if isinstance(rule.succedent, OneOf):
                return data.schema.classes.index(rule.succedent.levels[0])
            return cast(Estimate, rule.succedent).value

        rules, default, combine, nearest = parse(text, _widened(data.schema, whole or data.schema))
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

"""A fitted model as a program, from the raw columns to the columns of ``Model.score``."""

from collections.abc import Callable, Mapping
from typing import Any

from glassmine.base.errors import GlassmineError
from glassmine.data.schema import Schema
from glassmine.export import expression as e
from glassmine.export import rulesets, trees, weighted
from glassmine.export.conditions import Source
from glassmine.export.decisions import normalised
from glassmine.export.expression import Constant, Expr
from glassmine.export.preparation import prepared
from glassmine.export.program import Program, Result
from glassmine.forms.ensemble import Ensemble
from glassmine.forms.fuzzy import FuzzySystem
from glassmine.forms.linear import Linear
from glassmine.forms.network import Network
from glassmine.forms.prototypes import Prototypes
from glassmine.forms.ruleset import RuleSet
from glassmine.forms.tree import Tree
from glassmine.forms.tree_gates import GatedTree
from glassmine.learners.pipeline import Fitted

_FORMS: dict[type, Callable[[Program, Any, Mapping[str, Source]], Result]] = {
    Tree: trees.lower_tree,
    Ensemble: trees.lower_ensemble,
    RuleSet: rulesets.lower_rules,
    Linear: weighted.lower_linear,
    Network: weighted.lower_network,
    GatedTree: weighted.lower_gates,
    Prototypes: weighted.lower_prototypes,
    FuzzySystem: weighted.lower_fuzzy,
}


def lower(program: Program, fitted: Fitted) -> dict[str, Expr]:
    """Fill ``program``, and return its outputs by name."""
    return outputs(program, fitted, result_of(program, fitted, prepared(program, fitted)))


def result_of(program: Program, fitted: Fitted, sources: Mapping[str, Source]) -> Result:
    if (lowering := _FORMS.get(type(fitted.form))) is None:
        raise GlassmineError(f"A {fitted.title} cannot be exported.")
    return lowering(program, fitted.form, sources)


def outputs(program: Program, fitted: Fitted, result: Result) -> dict[str, Expr]:
    schema, probabilities = fitted.form.schema, result.probabilities
    if factors := fitted.preparation.class_factors:
        scaled = [p * factors.get(level, 1.0) for level, p in zip(schema.classes, probabilities, strict=True)]
        probabilities = normalised(program, scaled, schema.classes, "real")
    found = {
        "prediction": result.prediction
        if schema.regression
        else _labelled(result.prediction, labels(schema)),
        **{f"probability_{level}": p for level, p in zip(schema.classes, probabilities, strict=True)},
        **result.places,
    }
    return {name: program.shallow(value) for name, value in found.items()}


def labels(schema: Schema) -> list[Constant]:
    return schema.target.labels().tolist()


def _labelled(position: Expr, classes: list[Constant]) -> Expr:
    """The label at a position, put in the place of each constant where that can be done."""
    if position.fixed:
        return e.constant(classes[position.detail])
    if position.op == "lookup":
        table = {key: classes[at] for key, at in position.detail.items()}
        return e.lookup(position.args[0], table, _labelled(position.args[1], classes))
    if position.op == "case":
        branches = [(test, _labelled(at, classes)) for test, at in e.branches(position)]
        return e.case(branches, _labelled(position.args[-1], classes))
    return e.tabulated(position, dict(enumerate(classes)))

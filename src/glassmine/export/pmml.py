"""A model as PMML 4.4: in its own kind of element where that says what it does, else as derived fields."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from glassmine.base.words import unused
from glassmine.data.dates import DAY
from glassmine.data.schema import Field
from glassmine.export import expression as e
from glassmine.export import rulesets, trees, weighted
from glassmine.export.conditions import Source, holds, label, value_type
from glassmine.export.decisions import from_probabilities
from glassmine.export.expression import Expr
from glassmine.export.lowering import labels, outputs, result_of
from glassmine.export.pmml_text import (
    Xml,
    apply,
    compound,
    computed,
    distribution,
    document,
    element,
    field_name,
    literal,
    predicate,
    typed,
    unless_missing,
)
from glassmine.export.preparation import prepared
from glassmine.export.program import Input, Program
from glassmine.forms.linear import Linear
from glassmine.forms.network import Network
from glassmine.forms.ruleset import RuleSet
from glassmine.forms.tree import Tree
from glassmine.forms.tree_splits import STOP, UNDECIDED
from glassmine.learners.pipeline import Fitted

DEEPEST = 200  # levels of a TreeModel; XML readers refuse much more

_ACTIVATIONS = {
    "relu": "rectifier",
    "logistic": "logistic",
    "tanh": "tanh",
    "gaussian": "Gauss",
    "linear": "identity",
}


class Body(NamedTuple):
    """A model's tag, own content and attributes, the expressions that it reads, and its output fields."""

    tag: str
    content: Sequence[Xml]
    attributes: Mapping[str, e.Constant]
    reads: Sequence[Expr]
    fields: Sequence[Xml]


def to_pmml(fitted: Fitted) -> str:
    return _Writer(fitted).text()


class _Writer:
    def __init__(self, fitted: Fitted) -> None:
        self.fitted, self.schema = fitted, fitted.form.schema
        self.columns = {self.schema.target.name, *(field.name for field in fitted.needed())}
        self.results = [f"probability_{level}" for level in self.schema.classes]
        self.program = Program(
            [*self.columns, *map(self.free, [*self.results, "prediction", "node", "rule", "unit"])]
        )
        self.sources: Mapping[str, Source] = prepared(self.program, fitted)
        self.target = self.schema.target.name

    def free(self, name: str) -> str:
        """An output's name, kept apart from the columns'."""
        return unused(name, self.columns)

    def text(self) -> str:
        tag, content, attributes, reads, fields = self._body()
        inputs, steps = self.program.needed(reads)
        own = [
            element("MiningField", name=read.field.name, invalidValueTreatment="asMissing") for read in inputs
        ]
        derived = [_reading(read) for read in inputs if read.field.kind in ("date", "datetime")]
        derived += [
            element("DerivedField", computed(value), name=name, **typed(value.type))
            for name, value in steps.items()
        ]
        model = element(
            tag,
            element("MiningSchema", element("MiningField", name=self.target, usageType="target"), *own),
            element("Output", *fields),
            *([element("LocalTransformations", *derived)] if derived else ()),
            *content,
            **attributes,
            functionName="regression" if self.schema.regression else "classification",
            algorithmName=self.fitted.method,
        )
        target = _data_field(self.schema.target, self.target)
        if self.schema.regression:
            target = element("DataField", name=self.target, **typed("number"))
        return document(
            self.fitted.title, [target, *(_data_field(read.field, read.field.name) for read in inputs)], model
        )

    def _body(self) -> Body:
        form = self.fitted.form
        plain = not (self.schema.costs or self.fitted.preparation.class_factors)
        if isinstance(form, Tree) and not trees.shares_rows(form) and max(form.depths()) < DEEPEST:
            return self._tree(trees.Routes(self.program, form, self.sources))
        if (
            isinstance(form, RuleSet)
            and form.combine == "first"
            and form.schema.classes
            and not (form.fractions or form.nearest)
        ):
            return self._rule_list(form)
        if isinstance(form, Linear) and plain:
            return self._regression(form)
        if isinstance(form, Network) and plain and form.transfer in _ACTIVATIONS and form.coding.width > 1:
            return self._network(form)
        return self._derived()

    def _output(self, name: str, value: Expr, final: bool | None = None) -> Xml:
        return element(
            "OutputField",
            computed(value),
            name=self.free(name),
            feature="transformedValue",
            isFinalResult=final,
            **typed(value.type),
        )

    def _feature(self, name: str, feature: str, type: e.Type, value: e.Constant = None) -> Xml:
        return element("OutputField", name=self.free(name), feature=feature, value=value, **typed(type))

    def _prediction(self) -> Xml:
        return self._feature("prediction", "predictedValue", value_type(self.schema.target))

    def _probabilities(self) -> list[Xml]:
        pairs = zip(self.results, labels(self.schema) if self.results else (), strict=True)
        return [self._feature(name, "probability", "number", value) for name, value in pairs]

    def _following(self, known: set[str], values: Mapping[str, Expr]) -> list[Xml]:
        """Outputs that follow from the model's own, after the steps made since those ``known``."""
        steps = {
            name: value
            for name, value in self.program.needed(values.values())[1].items()
            if name not in known
        }
        interim = [self._output(name, value, final=False) for name, value in steps.items()]
        return [*interim, *(self._output(name, value) for name, value in values.items())]

    def _derived(self) -> Body:
        """Derived fields do all the work, and a stump hands their result on."""
        found = outputs(self.program, self.fitted, result_of(self.program, self.fitted, self.sources))
        found = {name: self.program.let(f"final {name}", value) for name, value in found.items()}
        prediction = found.pop("prediction")
        if self.schema.regression:
            terms = (
                []
                if prediction.fixed
                else [element("NumericPredictor", name=field_name(prediction), coefficient=1)]
            )
            tag = "RegressionModel"
            stump = element("RegressionTable", *terms, intercept=prediction.detail if prediction.fixed else 0)
        else:
            leaves = [
                element("Node", predicate(e.among(prediction, [own])), score=own)
                for own in labels(self.schema)
            ]
            tag, stump = "TreeModel", element("Node", element("True"), *leaves)
        fields = [self._prediction(), *(self._output(name, value) for name, value in found.items())]
        return Body(tag, [stump], {}, [prediction, *found.values()], fields)

    def _tree(self, routes: trees.Routes) -> Body:
        tree, weights = routes.tree, routes.weights
        entries = {fork: _entries(fork) for fork in dict.fromkeys(routes.forks.values())}
        entry = {0: element("True")}
        for node, fork in routes.forks.items():
            entry |= zip(routes.children[node], entries[fork], strict=True)
        scores: list[e.Constant] = tree.values[:, 0].tolist()
        if classes := [] if self.schema.regression else labels(self.schema):
            scores = [classes[at] for at in routes.chosen]
            shares = self.fitted.preparation.real(trees.reported(tree), self.schema.classes)
        made: dict[int, Xml] = {}
        for node in reversed(range(len(weights))):
            own = (
                [distribution(classes, tree.counts[node].tolist(), shares[node].tolist())] if classes else []
            )
            below = map(made.pop, routes.children.get(node, ()))
            made[node] = element(
                "Node", entry[node], *own, *below, id=node, recordCount=weights[node], score=scores[node]
            )
        return Body(
            "TreeModel",
            [made[0]],
            {"noTrueChildStrategy": "returnLastPrediction"},
            [fork.spelt_out(way) for fork in entries for way in range(fork.arity)],
            [self._prediction(), *self._probabilities(), self._feature("node", "entityId", "integer")],
        )

    def _rule_list(self, rules: RuleSet) -> Body:
        classes, tests = (
            labels(self.schema),
            [holds(antecedent, self.sources) for antecedent in rules.antecedents],
        )
        mixes, listed = rules.mix(rules.counts), []
        for at, (test, conclusion) in enumerate(
            zip(tests, rules.conclusions.astype(int).tolist(), strict=True)
        ):
            counts = {
                "recordCount": rules.counts[at].sum(),
                "nbCorrect": rules.counts[at, conclusion],
                "confidence": mixes[at, conclusion],
            }
            listed.append(
                element("SimpleRule", predicate(test), id=at + 1, score=classes[conclusion], **counts)
            )
        known, number = set(self.program.steps), Expr("name", "integer", detail=self.free("rule"))
        found = outputs(self.program, self.fitted, rulesets.alone(rules, number))
        fields = [self._prediction(), self._feature("rule", "entityId", "integer")]
        fields += self._following(known, {name: found[name] for name in self.results})
        content = element("RuleSet", element("RuleSelectionMethod", criterion="firstHit"), *listed)
        return Body("RuleSetModel", [content], {}, tests, fields)

    def _coded(self, form: Linear | Network) -> list[Expr]:
        row = weighted.coded(self.program, form.coding, self.schema, self.sources)[1:]
        return [self.program.let("x", cell) for cell in row]

    def _scored(self) -> list[Xml]:
        """The outputs of a model that gives probabilities. PMML leaves ties open, so they are settled here."""
        if self.schema.regression:
            return [self._prediction()]
        known, given = (
            set(self.program.steps),
            [Expr("name", "number", detail=self.free(name)) for name in self.results],
        )
        found = outputs(self.program, self.fitted, from_probabilities(self.program, given, self.schema))
        return [*self._probabilities(), *self._following(known, {"prediction": found["prediction"]})]

    def _regression(self, form: Linear) -> Body:
        row, tables = self._coded(form), []
        outcomes = [None] if self.schema.regression else labels(self.schema)
        for outcome, (intercept, *weights) in zip(outcomes, form.weights().T.tolist(), strict=True):
            terms = [
                element("NumericPredictor", name=field_name(cell), coefficient=w)
                for cell, w in zip(row, weights, strict=True)
                if w
            ]
            tables.append(element("RegressionTable", *terms, intercept=intercept, targetCategory=outcome))
        method = None if self.schema.regression else "softmax"
        return Body("RegressionModel", tables, {"normalizationMethod": method}, row, self._scored())

    def _network(self, form: Network) -> Body:
        def link(tag: str, content: Xml, **attributes: e.Constant) -> Xml:
            return element(tag, element("DerivedField", content, **typed("number")), **attributes)

        row = self._coded(form)
        parts = [
            element(
                "NeuralInputs",
                *(link("NeuralInput", computed(cell), id=f"0/{n}") for n, cell in enumerate(row, 1)),
            )
        ]
        for depth, layer in enumerate(form.layers, 1):
            neurons = []
            for unit, (bias, *weights) in enumerate(np.transpose(layer).tolist(), 1):
                links = [
                    element("Con", **{"from": f"{depth - 1}/{n}", "weight": w})
                    for n, w in enumerate(weights, 1)
                ]
                neurons.append(element("Neuron", *links, id=f"{depth}/{unit}", bias=bias))
            method = None if self.schema.regression else "softmax"
            last = {"activationFunction": "identity", "normalizationMethod": method}
            parts.append(element("NeuralLayer", *neurons, **(last if depth == len(form.layers) else {})))
        if self.schema.regression:
            ends = [element("FieldRef", field=self.target)]
        else:
            ends = [element("NormDiscrete", field=self.target, value=own) for own in labels(self.schema)]
        ends = [
            link("NeuralOutput", end, outputNeuron=f"{len(form.layers)}/{n}") for n, end in enumerate(ends, 1)
        ]
        parts.append(element("NeuralOutputs", *ends))
        attributes = {"activationFunction": _ACTIVATIONS[form.transfer]}
        return Body("NeuralNetwork", parts, attributes, row, self._scored())


def _entries(fork: trees.Fork) -> list[Xml]:
    """The predicate of each branch of a split."""
    entries = []
    for way in range(fork.arity):
        if len(fork.tests) > 1 and all(
            way in test and test[UNDECIDED].op == "missing" and STOP not in test for test in fork.tests
        ):
            tests = [*(test[way] for test in fork.tests), e.ALWAYS if way == fork.default else e.NEVER]
            entries.append(compound("surrogate", [*map(predicate, tests)]))
        else:
            entries.append(predicate(fork.spelt_out(way)))
    return entries


def _data_field(field: Field, name: str) -> Xml:
    """Any value but those listed is invalid, and the mining schema makes it missing."""
    if field.categorical:
        kind = value_type(field)
        values = [element("Value", value=label(level, kind)) for level in field.levels]
        values = values or [element("Value", value="", property="missing")]
        return element(
            "DataField", *values, name=name, optype="categorical", dataType=typed(kind)["dataType"]
        )
    if field.kind == "numeric":
        finite = element(
            "Interval",
            closure="closedClosed",
            leftMargin=-np.finfo(float).max,
            rightMargin=np.finfo(float).max,
        )
        return element("DataField", finite, name=name, **typed("number"))
    return element(
        "DataField", name=name, optype="ordinal", dataType="date" if field.kind == "date" else "dateTime"
    )


def _reading(read: Input) -> Xml:
    date = element("FieldRef", field=read.field.name)
    count = apply("dateDaysSinceYear", date, literal(1970))
    if read.field.kind == "datetime":  # dateSecondsSinceYear overflows in 2038
        count = apply("+", apply("*", count, literal(float(DAY))), apply("dateSecondsSinceMidnight", date))
    return element("DerivedField", unless_missing([date], count, "number"), name=read.name, **typed("number"))

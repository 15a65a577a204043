"""The forms that multiply coded inputs by weights, as expressions."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import count

from glassmine.base.arrays import Floats
from glassmine.data.schema import Schema
from glassmine.export import expression as e
from glassmine.export.conditions import Source
from glassmine.export.decisions import (
    decay,
    first_best,
    from_probabilities,
    from_scores,
    logistic,
    normalised,
    softmax,
)
from glassmine.export.expression import Expr
from glassmine.export.program import Program, Result
from glassmine.forms.coding import Coding
from glassmine.forms.fuzzy import FuzzySystem
from glassmine.forms.fuzzy_sets import Bell, FuzzySet, Grades, Variable
from glassmine.forms.linear import Linear
from glassmine.forms.network import RAMP, Network, Transfer
from glassmine.forms.prototypes import Prototypes
from glassmine.forms.tree_gates import GatedTree, second_children

_TRANSFERS: dict[Transfer, Callable[[Expr], Expr]] = {
    "relu": lambda z: e.greatest(z, 0),
    "logistic": logistic,
    "tanh": lambda z: 2 * logistic(2 * z) - 1,
    "gaussian": lambda z: decay(-1 * (z * z)),
    "linear": lambda z: z,
    "piecewise": lambda z: e.clip(z / RAMP + 0.5, 0, 1),
}


def coded(program: Program, coding: Coding, schema: Schema, sources: Mapping[str, Source]) -> list[Expr]:
    """A coded row, with its constant."""
    cells = []
    for number in coding.numbers:
        cell = sources[schema.inputs[number.input].name].value
        cells.append(
            (e.clip(e.first_known(cell, e.number(number.fill)), number.low, number.high) - number.centre)
            / number.scale
        )
    for indicator in coding.indicators:
        source = sources[(field := schema.inputs[indicator.input]).name]
        listed = source.among(field.levels[at] for at in indicator.levels)
        cells.append(e.when(e.either([listed, source.missing()]) if indicator.missing else listed))
    return [e.number(1), *program.let_each((column.term for column in coding.columns), cells, "x")]


def _times(row: Sequence[Expr], weights: Floats) -> list[Expr]:
    return [e.dot(own, row) for own in weights.T.tolist()]


def lower_linear(program: Program, model: Linear, sources: Mapping[str, Source]) -> Result:
    row = coded(program, model.coding, model.schema, sources)
    return from_scores(program, _times(row, model.weights()), model.schema)


def lower_network(program: Program, network: Network, sources: Mapping[str, Source]) -> Result:
    row, transfer = coded(program, network.coding, network.schema, sources), _TRANSFERS[network.transfer]
    for depth, layer in enumerate(network.layers[:-1], 1):
        sums = _times(row, layer)
        if network.transfer == "gaussian":  # it reads its sum twice
            sums = program.let_each(count(1), sums, f"sum {depth}")
        row = [e.number(1), *(program.let(f"unit {depth} {n}", transfer(z)) for n, z in enumerate(sums, 1))]
    return from_scores(program, _times(row, network.layers[-1]), network.schema)


def lower_gates(program: Program, tree: GatedTree, sources: Mapping[str, Source]) -> Result:
    row, inner = coded(program, tree.coding, tree.schema, sources), tree.inner.tolist()
    gates = program.let_each(inner, [logistic(z) for z in _times(row, tree.gates[:, inner])], "gate")
    second, scores = second_children(tree.parent), []
    for own in tree.scores.T.tolist():
        means = [e.number(score) for score in own]
        for node, gate in zip(inner[::-1], gates[::-1], strict=True):
            means[node] = program.shallow(gate * means[node + 1] + (1 - gate) * means[second[node]])
        scores.append(means[0])
    return from_scores(program, scores, tree.schema)


def lower_prototypes(program: Program, model: Prototypes, sources: Mapping[str, Source]) -> Result:
    point = coded(program, model.coding, model.schema, sources)[1:]
    # The point's squared length less its squared distance from each centre.
    closeness = [e.dot(2 * centre, point) - float(centre @ centre) for centre in model.centres]
    if model.widths is None:
        units = range(1, len(closeness) + 1)
        unit = program.let(
            "unit", first_best(program, program.let_each(units, closeness, "closeness"), units)
        )
        scores = [e.tabulated(unit, dict(zip(units, own, strict=True))) for own in model.outputs.T.tolist()]
        return from_scores(program, scores, model.schema)._replace(places={"unit": unit})
    length = program.let("squared length", e.dot(point, point))
    exponents = [
        (own - length) / (2 * width**2) for own, width in zip(closeness, model.widths.tolist(), strict=True)
    ]
    activations = softmax(program, exponents, range(1, len(exponents) + 1), "activation")
    return from_scores(program, _times(activations, model.outputs), model.schema)


def lower_fuzzy(program: Program, system: FuzzySystem, sources: Mapping[str, Source]) -> Result:
    schema, weakest = system.schema, system.inference == "min-max"
    degrees = [
        _degrees(program, own, sources[schema.inputs[own.input].name], system) for own in system.variables
    ]
    terms = ([degrees[variable][at] for variable, at in rule.terms] for rule in system.antecedents)
    strengths = [e.least(*own) if weakest and own else e.product(own) for own in terms]
    strengths = program.let_each(count(1), strengths, "rule")
    strength = program.let("strength", e.total(strengths))
    fires = e.compare(strength, ">", 0)
    if weakest:
        outputs = [
            e.greatest(0, *map(e.product, zip(own, strengths, strict=True)))
            for own in system.conclusions[:, 0].T
        ]
    else:
        row = coded(program, system.coding, schema, sources)
        outputs = [
            e.dot(_times(row, own.T), strengths) / e.when(fires, strength, 1)
            for own in system.conclusions.transpose(2, 0, 1)
        ]
    outputs = [e.when(fires, *pair) for pair in zip(outputs, system.default.tolist(), strict=True)]
    if schema.regression:
        return Result(outputs[0])
    weights = [e.clip(output, 0, 1) + system.smoothing for output in outputs]
    return from_probabilities(program, normalised(program, weights, schema.classes), schema)


def _degrees(program: Program, variable: Variable, source: Source, system: FuzzySystem) -> list[Expr]:
    degrees = [_degree(fuzzy, variable, source) for fuzzy in variable.sets]
    if sum(len(own.sets) for own in system.variables) > program.most_alive:
        return degrees
    return program.let_each((fuzzy.label for fuzzy in variable.sets), degrees, f"{source.field.name} is")


def _degree(fuzzy: FuzzySet, variable: Variable, source: Source) -> Expr:
    if isinstance(fuzzy, Grades):
        levels = defaultdict(list)
        for level, grade in zip(source.field.levels, fuzzy.degrees, strict=True):
            levels[grade].append(level)
        return e.case([(source.among(own), degree) for degree, own in levels.items()], fuzzy.missing)
    value = e.clip(source.value, variable.low, variable.high)
    if isinstance(fuzzy, Bell):
        exponent = 2 * fuzzy.slope
        # Limits within which the power neither underflows nor overflows.
        gap = e.clip(
            e.call("abs", (value - fuzzy.centre) / fuzzy.width),
            *(10 ** (n / max(exponent, 1)) for n in (-300, 300)),
        )
        degree = 1 / (1 + e.call("power", gap, exponent))
    else:
        sides = [
            (value - foot) / (fuzzy.peak - foot) for foot in (fuzzy.left, fuzzy.right) if foot is not None
        ]
        degree = e.greatest(e.least(1, *sides), 0)
    return e.when(e.known(source.value), degree, 1)

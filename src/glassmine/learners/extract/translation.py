"""A network as Łukasiewicz formulas, exactly, once its weights are rounded to fractions.

Holeňa's own construction grows doubly exponentially. Like Zhang and Bölcskei (2024), this one rewrites the
network in units clip(z) = min(1, max(0, z)), translates each unit, and shares the subformulas.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, reduce
from typing import Any

import numpy as np

from glassmine.base.arrays import Floats, Ints
from glassmine.base.errors import GlassmineError
from glassmine.base.threads import checkpoint
from glassmine.base.words import counted, joined
from glassmine.learners.extract.formulas import FALSE, TRUE, Formulas, Graph, Scale
from glassmine.learners.extract.piecewise import ENOUGH, PiecewiseNetwork

DENOMINATORS = (1, 2, 4, 8, 16, 32, 64, 128, 256)
MOST_ROWS = 5000
MOST_CELLS = 300_000  # of the units' tables; each is two connectives at most


@dataclass(frozen=True, eq=False)
class RoundedNetwork:
    """Layers of clip units. A column is a unit's bias and weights, as numerators over its layer's denominator."""

    layers: tuple[Floats, ...]
    denominators: tuple[int, ...]

    def degrees(self, variables: Floats) -> Floats:
        for layer, denominator in zip(self.layers, self.denominators, strict=True):
            variables = _clipped(variables, layer / denominator)
        return variables

    def cells(self) -> float:
        """At least the number of cells that translation fills. A unit that nothing reads has none."""
        total, needed = 0.0, np.ones(self.layers[-1].shape[1], dtype=np.bool_)
        for layer, denominator in zip(self.layers[::-1], self.denominators[::-1], strict=True):
            used = layer[:, needed]
            length, start = np.abs(used[1:]).sum(axis=0), used[0] + np.minimum(used[1:], 0).sum(axis=0)
            sides = np.clip([denominator - start, length + start], 0, length)
            total, needed = (
                total + float((sides.prod(axis=0) + length).sum()),
                np.count_nonzero(used[1:], axis=1) > 0,
            )
        return total


def _clipped(inputs: Floats, layer: Floats) -> Floats:
    return np.clip(inputs @ layer[1:] + layer[0], 0, 1)


@dataclass(frozen=True, eq=False, repr=False)
class ExactFormulas(Formulas):
    rounded: RoundedNetwork

    def of_rounded_network(self, new: Any) -> Floats:
        """The outputs of the rounded network, which ``truth`` equals."""
        return self.rounded.degrees(self.scale.variables(self.scale.subject.code(new)))


def clip_layers(net: PiecewiseNetwork, scale: Scale) -> list[Floats]:
    """The network in clip units, one for each sloping piece that a row reaches.

    A piece that slopes without end, as a ReLU's does, is cut off where the rows end.
    """
    pieces, subject, layers = net.pieces, net.subject, []
    onward = np.diag([1, *scale.span])  # from (1, *clip units) to (1, *the original units)
    onward[0, 1:] = scale.low
    for layer, z in zip(net.layers[:-1], net.potentials(subject.coded[subject.shaping]), strict=False):
        potentials, columns, rises = onward @ layer, [], []
        for unit, (low, high) in enumerate(zip(z.min(axis=0), z.max(axis=0), strict=True)):
            first, last = pieces.piece(np.array([low, high]))
            ends = [low, *pieces.knots, high]
            for piece in range(first, last + 1):
                if pieces.slopes[piece] and (length := ends[piece + 1] - ends[piece]) > 0:
                    columns.append(
                        np.append(potentials[0, unit] - ends[piece], potentials[1:, unit]) / length
                    )
                    rises.append((unit, pieces.slopes[piece] * length))
        onward = np.zeros((1 + len(columns), 1 + layer.shape[1]))
        starts = np.array([-np.inf, *pieces.knots])[pieces.piece(z.min(axis=0))]
        onward[0] = 1, *pieces(np.where(np.isfinite(starts), starts, z.min(axis=0)))
        for at, (unit, rise) in enumerate(rises, 1):
            onward[at, 1 + unit] = rise
        layers.append(np.reshape(columns, (len(columns), len(potentials))).T)
    last = onward @ net.layers[-1] @ scale.outputs[1:]
    last[0] += scale.outputs[0]
    return [*layers, last]


def roundings(layers: list[Floats], variables: Floats) -> Iterator[tuple[RoundedNetwork, Floats]]:
    """The network, and its outputs, for each denominator of the hidden layers and each of the last.

    A bias is rounded last, and makes up for what rounding has done to the unit's mean potential.
    """
    means, inputs = [], variables
    for layer in layers:
        means.append(inputs.mean(axis=0) @ layer[1:] + layer[0])
        inputs = _clipped(inputs, layer)

    def rounded(depth: int, inputs: Floats, denominator: int) -> Floats:
        weights = np.rint(layers[depth][1:] * denominator)
        return np.vstack([np.rint(means[depth] * denominator - inputs.mean(axis=0) @ weights), weights])

    for inner in DENOMINATORS if len(layers) > 1 else (1,):
        checkpoint()
        hidden, inputs = [], variables
        for depth in range(len(layers) - 1):
            hidden.append(rounded(depth, inputs, inner))
            inputs = _clipped(inputs, hidden[-1] / inner)
        for outer in DENOMINATORS:
            network = RoundedNetwork((*hidden, rounded(-1, inputs, outer)), (*[inner] * len(hidden), outer))
            if network.cells() <= MOST_CELLS:
                yield network, _clipped(inputs, network.layers[-1] / outer)


def unit_formula(graph: Graph, inputs: list[tuple[int, int]], bias: int, denominator: int) -> int:
    """clip((bias + Σ weight · node) / denominator), for ``inputs`` of (node, weight).

    With literals l, T(k, c) = clip(c + l₁ + … + l_k) is (T(k − 1, c) ⊕ l_k) ⊙ T(k − 1, c + 1), and
    clip(s / q) is the ⊕ of δq clip(s − i) for i from 0 to q − 1.
    """
    literals = [node if w > 0 else graph.negation(node) for node, w in inputs for _ in range(abs(w))]
    start = bias + sum(min(weight, 0) for _, weight in inputs)
    table: dict[int, int] = {}

    def cell(c: int) -> int:
        return TRUE if c >= 1 else table.get(c, FALSE)

    for k, literal in enumerate(literals, 1):
        wanted = range(max(start - denominator + 1, 1 - k), min(0, start + len(literals) - k) + 1)
        table = {c: graph.both(graph.either(cell(c), literal), cell(c + 1)) for c in wanted}
    if start >= denominator:
        return TRUE
    return reduce(graph.either, (graph.part(cell(start - i), denominator) for i in range(denominator)))


def translated(network: RoundedNetwork) -> tuple[Ints, tuple[int, ...]]:
    graph = Graph()

    @cache
    def node(depth: int, unit: int) -> int:
        if depth < 0:
            return graph.variable(unit)
        checkpoint()
        bias, *weights = map(int, network.layers[depth][:, unit])
        inputs = [(node(depth - 1, before), weight) for before, weight in enumerate(weights) if weight]
        return unit_formula(graph, inputs, bias, network.denominators[depth])

    roots = tuple(node(len(network.layers) - 1, unit) for unit in range(network.layers[-1].shape[1]))
    return np.array(list(graph.numbers)), roots


def exact_formulas(nets: Sequence[PiecewiseNetwork]) -> ExactFormulas:
    """The smallest rounding of any of ``nets`` that keeps 99 % of the outcomes, or else the one that keeps most."""
    subject, found = nets[0].subject, []
    scale, rows = Scale(subject), subject.some_shaping(MOST_ROWS)
    variables, answers = scale.variables(subject.coded[rows]), subject.answers[rows]
    weights = subject.rows.row_weights()[rows] / subject.rows.row_weights()[rows].sum()
    for net in nets:
        for network, degrees in roundings(clip_layers(net, scale), variables):
            share = weights @ (subject.outcomes.of_values(scale.values(degrees)) == answers)
            found.append((min(share, ENOUGH), -network.cells(), network, len(net.pieces.slopes)))
    if not found or max(entry[0] for entry in found) < min(
        np.bincount(answers, weights).max() + 1e-9, ENOUGH
    ):
        raise GlassmineError(
            f"An exact formula of this network would need over {2 * MOST_CELLS:,} connectives. "
            "Fit a smaller one, such as `hidden=5`, or ask for the short formula."
        )
    _, _, best, pieces = max(found, key=lambda entry: entry[:2])
    remark = (
        f"This equals the network with {counted(pieces, 'straight piece')} to a unit, once its layers' weights "
        f"are rounded to multiples of {joined([str(Fraction(1, q)) for q in best.denominators])}."
    )
    return ExactFormulas(scale, *translated(best), remark, best)

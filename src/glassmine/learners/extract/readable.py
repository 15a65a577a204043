"""A short Łukasiewicz formula that comes near a network (after Castro and Trillas, and Leandro).

A clip unit with weights of ±1 is a plain ⊕ or ⊙ of literals when its bias is at either extreme. They train
such a network and round it. This searches among them directly: a ⊕ of ⊙s, or a ⊙ of ⊕s, a literal at a time.
"""

from collections.abc import Iterator
from functools import reduce

import numpy as np

from glassmine.base.arrays import Array, Floats, Ints
from glassmine.base.threads import checkpoint
from glassmine.forms.scores import log_softmax
from glassmine.learners.extract.formulas import FALSE, TRUE, Formulas, Graph, Scale
from glassmine.learners.extract.subject import Subject

type Terms = tuple[tuple[int, ...], ...]

FAN_IN = 4
COLUMNS = 8  # tried by each of two rankings
MOST_ROWS = 2000
PRICE = 0.003  # of a literal, as a share of the loss of a constant
SHARPNESS = 4  # how much more an error counts near 0.5, where it changes the class


class _Search:
    """For the ⊕ of ⊙s nearest to ``wanted``. ``literals`` has a row of degrees for each."""

    def __init__(self, literals: Floats, wanted: Floats, sharpness: float) -> None:
        self.literals, self.wanted = literals.astype(np.float32), wanted.astype(np.float32)
        self.sharpness = sharpness
        self.price = PRICE * float(self.loss(np.full_like(self.wanted, wanted.mean()))) + 1e-9

    def loss(self, sums: Array) -> Array:
        degrees, near = np.minimum(sums, 1), 0.5 / self.sharpness
        sharp = np.clip(degrees - 0.5, -near, near) - np.clip(self.wanted - 0.5, -near, near)
        return ((degrees - self.wanted) ** 2 + (self.sharpness * sharp) ** 2).mean(axis=-1)

    def shortfall(self, term: tuple[int, ...]) -> Array:
        return (1 - self.literals[list(term)]).sum(axis=0)

    def total(self, terms: Terms) -> Array:
        return sum((np.maximum(1 - self.shortfall(term), 0) for term in terms), np.zeros_like(self.wanted))

    def cost(self, terms: Terms) -> float:
        return float(self.loss(self.total(terms))) + self.price * sum(map(len, terms))

    def extended(self, others: Terms, stem: tuple[int, ...]) -> Terms:
        """With the best literal after ``stem``."""
        trials = self.total(others) + np.maximum(self.literals - self.shortfall(stem), 0)
        return (*others, (*stem, int(self.loss(trials).argmin())))

    def moves(self, terms: Terms) -> Iterator[Terms]:
        if len(terms) < FAN_IN and len(self.literals):
            yield from (self.extended(terms, stem) for stem in [(), *zip(range(len(self.literals)))])
        for at, term in enumerate(terms):
            others = terms[:at] + terms[at + 1 :]
            stems = [term[:i] + term[i + 1 :] for i in range(len(term))]
            yield others
            yield from ((*others, stem) for stem in stems if stem)
            yield from (self.extended(others, stem) for stem in stems + [term] * (len(term) < FAN_IN))

    def best(self) -> tuple[float, Terms]:
        """The best of several descents, each from another first term."""
        ends = []
        for terms in [(), *sorted(self.moves(()), key=self.cost)[1:3]]:
            while self.cost(better := min(self.moves(terms), key=self.cost, default=terms)) < self.cost(
                terms
            ):
                checkpoint()
                terms = better
            ends.append((self.cost(terms), terms))
        return min(ends)


def readable_formulas(subject: Subject, rng: np.random.Generator) -> Formulas:
    scale, graph, weights = Scale(subject), Graph(), subject.rows.row_weights()[subject.shaping]
    rows = subject.shaping
    if len(rows) > MOST_ROWS or subject.rows.weights is not None:
        rows = rng.choice(rows, MOST_ROWS, p=weights / weights.sum())
    variables, scores = scale.variables(subject.coded[rows]), subject.scores[rows]
    degrees = np.clip(scores @ scale.outputs[1:] + scale.outputs[0], 0, 1)
    if len(scale.heads) > 1:
        degrees = np.exp(log_softmax(scores))
    sharpness, roots = 1 if subject.network.schema.regression else SHARPNESS, []
    for wanted in degrees.T:
        columns = _promising(subject, variables, wanted, scale)
        literals = np.vstack([variables.T[columns], 1 - variables.T[columns]])
        plain, dual = (_Search(literals, side, sharpness).best() for side in (wanted, 1 - wanted))
        roots.append(_built(graph, columns, min(plain, dual)[1], negated=dual < plain))
    remark = "This is a short formula near the network, not a translation of it."
    return Formulas(scale, np.array(list(graph.numbers)), tuple(roots), remark)


def _promising(subject: Subject, variables: Floats, wanted: Floats, scale: Scale) -> Ints:
    """The columns that go most with ``wanted``, and those that move the first layer most."""
    along = np.abs((wanted - wanted.mean()) @ variables)
    moving = np.linalg.norm(subject.network.layers[0][1:], axis=1) * scale.span * variables.std(axis=0)
    return np.unique([np.argsort(-merit, kind="stable")[:COLUMNS] for merit in (along, moving)])


def _built(graph: Graph, columns: Ints, terms: Terms, negated: bool) -> int:
    """The ⊕ of ⊙s or, by De Morgan's laws, its negation."""

    def literal(number: int) -> int:
        variable = graph.variable(int(columns[number % len(columns)]))
        return graph.negation(variable) if (number >= len(columns)) != negated else variable

    inner, outer = (graph.either, graph.both) if negated else (graph.both, graph.either)
    parts = (reduce(inner, map(literal, sorted(term))) for term in sorted(terms, key=lambda t: (len(t), t)))
    return reduce(outer, parts, TRUE if negated else FALSE)

"""A network under examination: the rows it is asked about, and the outcomes that rules may conclude."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from glassmine.base.arrays import Array, Flags, Floats, Ints
from glassmine.base.errors import GlassmineError
from glassmine.base.words import counted, joined
from glassmine.data.dataset import Dataset
from glassmine.data.schema import Schema
from glassmine.forms.coding import Coder
from glassmine.forms.network import Network
from glassmine.forms.scores import log_softmax, prediction
from glassmine.logic.condition import Condition, Interval, OneOf

Intervals = Annotated[
    Annotated[int, Meta(ge=2, le=100)] | Annotated[tuple[float, ...], Meta(min_length=1, max_length=99)],
    Meta(description="For a numeric target: how many equally filled intervals to tell apart, or their cuts."),
]

HELD_OUT = 5  # one row in so many
FLAT = 1e-12  # of its size: an output that varies less is constant
LINEAR_ROWS, RIDGE = 5000, 1e-3


def coded(network: Network, data: Dataset) -> Floats:
    """The rows as the first layer sees them, each beginning with a 1."""
    return Coder(network.coding, network.schema, data).dense()


@dataclass(frozen=True, eq=False)
class Outcomes:
    """The classes or, for a numeric target, the intervals ``(a, b]`` between ``cuts``."""

    schema: Schema
    cuts: Floats

    def __len__(self) -> int:
        return len(self.schema.classes) or len(self.cuts) + 1

    def of_values(self, values: Array) -> Ints:
        return np.searchsorted(self.cuts, values) if self.schema.regression else values.astype(np.int64)

    def of_scores(self, scores: Floats) -> Ints:
        return self.of_values(prediction(scores, self.schema).values)

    def conclusion(self, outcome: int) -> Condition:
        if not self.schema.regression:
            return OneOf(self.schema.target.name, (self.schema.classes[outcome],))
        bounds = [None, *self.cuts.tolist(), None]
        return Interval(self.schema.target.name, bounds[outcome], bounds[outcome + 1])

    def tests(self, outcome: int) -> tuple[Floats, Flags]:
        """Rows ``g`` for which ``g @ (1, *scores)`` is at least 0, or strictly more, exactly at the outcome."""
        if self.schema.regression:
            above = [(-cut, 1.0, True) for cut in self.cuts[:outcome][-1:]]
            below = [(cut, -1.0, False) for cut in self.cuts[outcome:][:1]]
            table = np.reshape(above + below, (-1, 3))
            return table[:, :2], table[:, 2] > 0
        rivals = np.delete(np.arange(len(self)), outcome)
        tests = np.zeros((len(rivals), 1 + len(self)))
        tests[:, 1 + outcome] = 1
        tests[np.arange(len(rivals)), 1 + rivals] = -1
        if self.schema.costs:
            costs = self.schema.cost_matrix()
            if len(self) > 2 or not costs[0, 1] * costs[1, 0]:
                raise GlassmineError(
                    "With `costs` of 0 or among more than two classes, a network's classes are not polyhedra. "
                    "Fit the network without `costs` for this."
                )
            tests[:, 0] = np.log(costs[outcome, rivals] / costs[rivals, outcome])
        return tests, rivals < outcome


@dataclass(frozen=True, eq=False, repr=False)
class Subject:
    """``rows`` hold the used inputs. Only those at ``shaping`` may shape a result; those at ``held`` test it.

    ``answers`` are the network's outcomes on the rows, and ``read`` prepares a user's table like them.
    """

    network: Network
    rows: Dataset
    scores: Floats
    outcomes: Outcomes
    answers: Ints
    shaping: Ints
    held: Ints
    read: Callable[[Any], Dataset]

    @cached_property
    def coded(self) -> Floats:
        return coded(self.network, self.rows)

    def code(self, table: Any) -> Floats:
        return coded(self.network, self.read(table))

    def near_border(self) -> Dataset:
        """The rows of which the network is least sure, but enough of them to hide any one; for a number, all."""
        if self.network.schema.regression:
            return self.rows
        doubt = np.argsort(log_softmax(self.scores).max(axis=1), kind="stable")
        return self.rows.subset(doubt[: max(20, len(doubt) // 10)])

    def some_shaping(self, most: int) -> Ints:
        return self.shaping[:: -(-len(self.shaping) // most)]

    def fidelity(self, outcomes: Ints) -> float:
        """The weighted share of held-out rows on which ``outcomes`` are the network's."""
        agrees = outcomes == self.answers[self.held]
        return float(np.average(agrees, weights=self.rows.row_weights()[self.held]))

    def on_numbers(self, values: Array) -> list[str]:
        """What fidelity means for a numeric target, and how near ``values`` are on the held-out rows."""
        if not len(self.outcomes.cuts):
            return []
        output, weights = self.scores[self.held, 0], self.rows.row_weights()[self.held]
        cuts = joined([f"{cut:g}" for cut in self.outcomes.cuts])
        remarks = [f"To agree is to give a number in the same interval, with cuts at {cuts}."]
        if (spread := np.ptp(output)) > 0:
            errors, total = (
                weights @ ((output - v) / spread) ** 2 for v in (values, np.average(output, weights=weights))
            )
            remarks.append(f"R² against the network is {1 - errors / total:.2f}.")
        return remarks


def examine(
    network: Network,
    data: Dataset,
    intervals: int | Sequence[float],
    rng: np.random.Generator,
    read: Callable[[Any], Dataset] = lambda data: data,
) -> Subject:
    if data.n_rows < 2:
        raise GlassmineError(
            f"Extraction needs rows to fit rules to and others to test them on, and {data.name} has "
            f"{counted(data.n_rows, 'row')}. Give it a table like the one that the network was fitted on."
        )
    rows = data.as_fields(network.used())
    scores, cuts = network.scores(rows), np.zeros(0)
    held = _held_out(scores, rng)
    shaping = np.delete(np.arange(rows.n_rows), held)
    if network.schema.regression:
        cuts = _cuts(scores[shaping, 0], rows.row_weights()[shaping], intervals)
    outcomes = Outcomes(network.schema, cuts)
    return Subject(network, rows, scores, outcomes, outcomes.of_scores(scores), shaping, held, read)


def _held_out(scores: Floats, rng: np.random.Generator) -> Ints:
    """One row from each run of rows with like scores, so that doubtful rows are tested in their true share."""
    doubt = log_softmax(scores).max(axis=1) if scores.shape[1] > 1 else scores[:, 0]
    order = np.lexsort((rng.random(len(scores)), doubt, scores.argmax(axis=1)))
    edges = np.linspace(0, len(order), max(1, len(order) // HELD_OUT) + 1).astype(np.int64)
    return np.sort(order[rng.integers(edges[:-1], edges[1:])])


def _cuts(values: Floats, weights: Floats, intervals: int | Sequence[float]) -> Floats:
    if not isinstance(intervals, int):
        if not np.isfinite(intervals).all():
            raise GlassmineError(f"The cuts in `intervals` must be finite numbers, not {list(intervals)}.")
        return np.unique(np.array(intervals, dtype=np.float64))
    if np.ptp(values) <= FLAT * np.abs(values).max():
        return np.zeros(0)
    edges = np.unique(
        np.quantile(values, np.linspace(0, 1, intervals + 1), weights=weights, method="inverted_cdf")
    )
    if len(edges) < 3:
        return np.array([edges[0] / 2 + edges[-1] / 2])
    decimals = 1 - math.floor(math.log10(np.diff(edges).min()))
    return np.array([round(cut, decimals) for cut in edges[1:-1].tolist()])


def linear_fidelity(subject: Subject) -> float:
    """The fidelity of a linear model of the scores. A high one shows that the network is nearly linear."""
    some = subject.some_shaping(LINEAR_ROWS)
    rows, held = (coded(subject.network, subject.rows.subset(at)) for at in (some, subject.held))
    scores, weights = subject.scores[some], subject.rows.row_weights()[some]
    if not subject.network.schema.regression:  # what matters is the border between the classes
        weights = weights * (RIDGE - np.expm1(log_softmax(scores).max(axis=1)))
    weighted = rows.T * (weights / weights.mean())
    linear = np.linalg.solve(weighted @ rows + RIDGE * np.eye(rows.shape[1]), weighted @ scores)
    return subject.fidelity(subject.outcomes.of_scores(held @ linear))

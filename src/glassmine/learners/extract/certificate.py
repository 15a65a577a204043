"""Proof or counter-example: does the network give a rule's conclusion wherever that rule decides?

The least margin of the piecewise-linear network there is a mixed-integer programme. If it exceeds that
network's error bound, the rule is proved for the original. Otherwise the minimiser is put to the original.
"""

import math
import time
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import coo_array

from glassmine.base.arrays import Array, Flags, Floats, Ints
from glassmine.base.errors import GlassmineError
from glassmine.base.threads import checkpoint
from glassmine.base.words import paragraphs
from glassmine.data.column import MISSING, Column
from glassmine.data.dataset import Dataset
from glassmine.data.schema import level_text
from glassmine.forms.coding import Number
from glassmine.learners.extract.boxes import Boxes
from glassmine.learners.extract.piecewise import PiecewiseNetwork, choices
from glassmine.learners.extract.subject import Subject
from glassmine.logic.condition import ALWAYS, Formula, Interval, conditions

MOST_SWITCHES = 2000  # knots in all hidden units
MOST_STEPS = 1000  # whole numbers in a longer range are searched as real ones
SLACK = 1e-5  # beyond the solver's tolerance
_INFEASIBLE = 2


class Verdict(NamedTuple):
    """``example`` is a made-up row that the rule decides and on which the network concludes ``instead``."""

    rule: int
    verdict: Literal["proved", "refuted", "undecided"]
    example: dict[str, Any] | None = None
    instead: str | None = None

    def __str__(self) -> str:
        if self.example is None:
            return f"Rule {self.rule} is {self.verdict}."
        cells = (
            f"{k} is missing" if v is None else f"{k} = {level_text(v)}" for k, v in self.example.items()
        )
        return f"Rule {self.rule} is refuted: the network says {self.instead} for {', '.join(cells)}."


@dataclass(frozen=True, repr=False)
class Certificate:
    verdicts: tuple[Verdict, ...]

    def __len__(self) -> int:
        return len(self.verdicts)

    def __getitem__(self, position: int) -> Verdict:
        return self.verdicts[position]

    def to_frame(self) -> pl.DataFrame:
        rows = [(v.rule, v.verdict, v.instead, v.example) for v in self.verdicts]
        return pl.DataFrame(
            rows, ["rule", "verdict", "instead", "example"], orient="row", infer_schema_length=None
        )

    def __repr__(self) -> str:
        remarks = ["A proof covers every mix of values within the ranges and levels of the data."]
        verdicts = {v.verdict for v in self.verdicts}
        if "refuted" in verdicts:
            remarks.append("A counter-example is made up, and often lies in a corner where no real row does.")
        if "undecided" in verdicts:
            remarks.append("An undecided rule ran out of `seconds`, or its margin is within the error bound.")
        return f"{paragraphs([str(v) for v in self.verdicts])}\n\n{paragraphs(remarks)}"


class _Programme:
    def __init__(self) -> None:
        self.variables: list[tuple[float, float, bool]] = []
        self.cells: list[tuple[int, int, float]] = []
        self.limits: list[tuple[float, float]] = []

    def add(self, low: float, high: float, whole: bool = False, count: int = 1) -> Ints:
        self.variables += [(low, high, whole)] * count
        return np.arange(len(self.variables) - count, len(self.variables))

    def require(self, low: float, high: float, *terms: tuple[Ints, Any]) -> None:
        """Keep a sum of variables times their weights between two limits."""
        for variables, weights in terms:
            pairs = zip(variables.tolist(), np.broadcast_to(weights, len(variables)).tolist(), strict=True)
            self.cells += [(len(self.limits), variable, weight) for variable, weight in pairs if weight]
        self.limits.append((low, high))

    def span(self, variables: Ints, weights: Floats) -> tuple[float, float]:
        ends = np.array([self.variables[v][:2] for v in variables]) * weights[:, None]
        return float(ends.min(axis=1).sum()), float(ends.max(axis=1).sum())

    def least(self, variables: Ints, weights: Floats, ceiling: float, seconds: float) -> Any:
        """Minimise a sum, among the points at which it is at most ``ceiling``."""
        cost, (low, high, whole) = np.zeros(len(self.variables)), np.array(self.variables).T
        cost[variables] = weights
        row, column, weight = zip(*self.cells, strict=True)
        matrix = coo_array((weight, (row, column)), shape=(len(self.limits), len(cost)))
        limits = [LinearConstraint(matrix, *np.array(self.limits).T), LinearConstraint(cost, ub=ceiling)]
        options = {"time_limit": max(seconds, 0.01), "mip_rel_gap": 0.5}
        return milp(cost, constraints=limits, integrality=whole, bounds=Bounds(low, high), options=options)


class _Cells(NamedTuple):
    """The stretches or levels of one input within which no rule changes its mind. One of them is chosen."""

    lows: Column
    highs: Array
    whole: bool

    def where(self, antecedent: Formula) -> list[Flags]:
        """For the antecedent's condition on this input, if it has one, the cells in which it holds."""
        table = Dataset(columns=(self.lows,), n_rows=len(self.highs))
        return [c.truth(table).true for c in conditions(antecedent) if c.column == self.lows.name]


def _cells(column: Column, earlier: tuple[Formula, ...], own: Formula) -> _Cells:
    known = column.cells[~column.missing]
    whole = not column.field.categorical and bool((known % 1 == 0).all())
    lows = highs = np.unique(known)
    if not column.field.categorical and len(known):
        tests = (c for rule in (*earlier, own) for c in conditions(rule) if c.column == column.name)
        cuts = np.unique(
            [b for c in tests if isinstance(c, Interval) for b in (c.low, c.high) if b is not None]
        )
        cuts = np.floor(cuts) if whole else cuts
        lows = np.maximum([lows[0], *(cuts + 1 if whole else np.nextafter(cuts, np.inf))], lows[0])
        highs = np.minimum([*cuts, highs[-1]], highs[-1])
        lows, highs = lows[lows <= highs], highs[lows <= highs]
    if column.missing.any():
        lows, highs = (np.append(v, MISSING if column.field.categorical else np.nan) for v in (lows, highs))
    cells = _Cells(Column(column.field, lows), highs, whole)
    kept = np.logical_and.reduce([np.ones(len(lows), dtype=np.bool_), *cells.where(own)])
    return _Cells(Column(column.field, lows[kept]), highs[kept], whole)


class _Search:
    """The rows that one rule decides, and the network on them, as a programme."""

    def __init__(self, net: PiecewiseNetwork, earlier: tuple[Formula, ...], own: Formula) -> None:
        self.net, self.programme = net, _Programme()
        self.cells = [_cells(column, earlier, own) for column in net.subject.rows.columns]
        self.chosen = [self.programme.add(0, 1, True, len(cells.highs)) for cells in self.cells]
        one = self.programme.add(1, 1)
        self.programme.require(1, 1, (one, 1))
        self.coded = np.repeat(one, net.subject.network.coding.width)
        for at, positions in enumerate(net.subject.network.coding.positions().values()):
            self.programme.require(1, 1, (self.chosen[at], 1))
            self.coded[positions] = [self._column(position, at) for position in positions]
        for rule in earlier:  # at least one of its conditions fails
            terms = [
                (u, true) for u, c in zip(self.chosen, self.cells, strict=True) for true in c.where(rule)
            ]
            self.programme.require(-np.inf, len(terms) - 1, *terms)
        self.last = self.coded
        for layer in net.layers[:-1]:
            self.last = np.concatenate([one, *(self._unit(self.last, weights) for weights in layer.T)])

    def _column(self, position: int, at: int) -> int:
        column, cells = self.net.subject.network.coding.columns[position - 1], self.cells[at]
        if isinstance(column, Number):
            lows, highs = column.of(cells.lows.cells), column.of(cells.highs)
        else:
            lows = highs = 1.0 * np.where(
                cells.lows.missing, column.missing, np.isin(cells.highs, column.levels)
            )
        value = self.programme.add(lows.min(), highs.max())
        self.programme.require(0, np.inf, (value, 1), (self.chosen[at], -lows))
        self.programme.require(-np.inf, 0, (value, 1), (self.chosen[at], -highs))
        if isinstance(column, Number) and cells.whole and column.fill % 1 == 0:
            steps = round((highs.max() - lows.min()) * column.scale)
            if steps <= MOST_STEPS:
                step = self.programme.add(0, steps, True)
                self.programme.require(lows.min(), lows.min(), (value, 1), (step, -1 / column.scale))
        return int(value[0])

    def _unit(self, before: Ints, weights: Floats) -> Ints:
        """Each piece is filled to some share, and only once the piece before it is full."""
        corners = self.net.pieces.corners(*self.programme.span(before, weights))
        heights = self.net.pieces(corners)
        value = self.programme.add(heights.min(), heights.max())
        shares = self.programme.add(0, 1, count=len(corners) - 1)
        self.programme.require(corners[0], corners[0], (before, weights), (shares, -np.diff(corners)))
        self.programme.require(heights[0], heights[0], (value, 1), (shares, -np.diff(heights)))
        for at in range(len(shares) - 1):
            full = self.programme.add(0, 1, True)
            self.programme.require(0, 1, (shares[[at]], 1), (full, -1))
            self.programme.require(0, 1, (full, 1), (shares[[at + 1]], -1))
        return value

    def row(self, solution: Floats) -> Dataset:
        coding, columns = self.net.subject.network.coding, []
        for cells, chosen, (first, *_) in zip(
            self.cells, self.chosen, coding.positions().values(), strict=True
        ):
            at, column = [solution[chosen].argmax()], coding.columns[first - 1]
            value = cells.highs[at]
            if isinstance(column, Number):
                decimals = 0 if cells.whole else 4 - math.floor(math.log10(column.scale))
                raw = round(float(solution[self.coded[first]]) * column.scale + column.centre, decimals)
                if raw < cells.lows.cells[at[0]]:  # just past an open bound
                    raw = round(raw + 10**-decimals, decimals)
                value = np.clip(raw, cells.lows.cells[at], value)
            columns.append(Column(cells.lows.field, value))
        return Dataset(columns=tuple(columns), n_rows=1)


def certify(subject: Subject, boxes: Boxes, seconds: float) -> Certificate:
    """A verdict on each rule, the default included. ``seconds`` is the solver's time for each."""
    net = PiecewiseNetwork(subject, choices(subject.network.transfer)[-1])
    units = sum(layer.shape[1] for layer in net.layers[:-1])
    if units * len(net.pieces.knots) > MOST_SWITCHES:
        raise GlassmineError(
            f"A certificate can take {MOST_SWITCHES // len(net.pieces.knots):,} {subject.network.transfer} "
            f"units, and this network has {units:,}. Fit one with fewer `hidden` units."
        )
    return Certificate(tuple(_verdict(net, boxes, at, seconds) for at in range(len(boxes.outcomes))))


def _verdict(net: PiecewiseNetwork, boxes: Boxes, at: int, seconds: float) -> Verdict:
    subject, due = net.subject, time.monotonic() + seconds
    search = _Search(net, boxes.antecedents[:at], (*boxes.antecedents, ALWAYS)[at])
    tests, _ = subject.outcomes.tests(boxes.outcomes[at])
    proved = True
    for test, bound in zip(tests, net.bound_along(tests[:, 1:]), strict=True):
        checkpoint()
        margin = net.layers[-1] @ test[1:]
        margin[0] += test[0]
        size = np.abs(margin).max() or 1.0
        result = search.programme.least(
            search.last, margin / size, bound / size + SLACK, due - time.monotonic()
        )
        proved &= result.status == _INFEASIBLE
        if result.x is not None:
            row = search.row(result.x)
            (answer,) = subject.outcomes.of_scores(subject.network.scores(row))
            if answer != boxes.outcomes[at]:
                example = row.to_frame().row(0, named=True) if row.columns else {}
                return Verdict(at + 1, "refuted", example, str(subject.outcomes.conclusion(answer)))
    return Verdict(at + 1, "proved" if proved else "undecided")

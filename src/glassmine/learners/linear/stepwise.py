"""Stepwise selection of whole inputs, by AIC, BIC or likelihood-ratio tests."""

import math
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from glassmine.base.arrays import Floats
from glassmine.base.tails import log_chi_square_tail
from glassmine.forms.diagnostics import Step
from glassmine.learners.linear.constrained import Expansion, Point, without

Criterion = Literal["aic", "bic", "p"]
Direction = Literal["both", "backward", "forward"]

ENTER, REMOVE = 0.05, 0.10
LEAST_GAIN = 1e-7


class _Model(NamedTuple):
    inputs: frozenset[str]
    point: Point
    size: int


def select(
    expand: Expansion,
    start: Floats,
    columns: Mapping[str, Sequence[int]],
    cases: float,
    criterion: Criterion,
    direction: Direction,
) -> tuple[frozenset[str], tuple[Step, ...]]:
    """The chosen inputs and the way to them. Selection by p reports the deviance as its criterion."""
    price = {"aic": 2.0, "bic": math.log(cases), "p": 0.0}[criterion]

    def fitted(inputs: frozenset[str], near: Point) -> _Model:
        dropped = np.zeros(start.shape, dtype=np.bool_)
        dropped[:, [at for name in columns.keys() - inputs for at in columns[name]]] = True
        return _Model(inputs, without(expand, near, dropped), int(np.count_nonzero(~dropped)))

    def score(model: _Model) -> float:
        return price * model.size - 2 * model.point.value

    model = fitted(frozenset() if direction == "forward" else frozenset(columns), Point(math.nan, start))
    path, seen = [Step("start", "", score(model))], {model.inputs}
    while True:
        movable = [name for name in columns if direction != "backward" or name in model.inputs]
        moves = {name: fitted(model.inputs ^ {name}, model.point) for name in movable}
        if criterion == "p":
            chosen = _by_p(model, moves)
        else:
            better = [name for name in moves if score(moves[name]) < score(model) - LEAST_GAIN]
            chosen = min(better, key=lambda name: round(score(moves[name]), 7), default=None)
        if chosen is None or moves[chosen].inputs in seen:
            return model.inputs, tuple(path)
        model = moves[chosen]
        seen.add(model.inputs)
        path.append(Step("+" if chosen in model.inputs else "-", chosen, score(model)))


def _by_p(model: _Model, moves: Mapping[str, _Model]) -> str | None:
    """The weakest input if it should leave, else the strongest candidate if it should enter."""
    log_p = {
        name: float(
            log_chi_square_tail(2 * abs(other.point.value - model.point.value), abs(other.size - model.size))
        )
        for name, other in moves.items()
    }
    leaving = [name for name in moves if name in model.inputs and log_p[name] > math.log(REMOVE)]
    entering = [name for name in moves if name not in model.inputs and log_p[name] < math.log(ENTER)]
    return max(leaving, key=log_p.__getitem__, default=min(entering, key=log_p.__getitem__, default=None))

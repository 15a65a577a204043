"""NEFCLASS's rules under fixed fuzzy sets: proposing them, measuring them and pruning them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from glassmine.base.arrays import Array, Floats, Ints
from glassmine.base.threads import checkpoint
from glassmine.learners.fuzzy.assembly import ANY
from glassmine.learners.fuzzy.partitions import best_sets
from glassmine.learners.targets import Targets

PROPOSALS = 30  # of each class, the commonest, are scored
SHARPNESS = 4.0  # a lead of about a quarter of a degree is a clear one
SWEEPS = 40


class _Standing(NamedTuple):
    """By row: the output of its own class, the greatest other one with its class, and the next."""

    own: Array
    rival: Array
    leader: Ints
    second: Array


class RuleBase:
    """``antecedents`` has a row for each rule, with a set or ``ANY`` for each variable; ``classes`` conclude them.

    ``degrees`` stacks the sets of all variables, and ends in a row of ones that stands for ``ANY``.
    """

    def __init__(self, degrees: Sequence[Floats], targets: Targets, per_class: int) -> None:
        self.labels, self.n_classes = targets.data.target.cells, len(targets.data.schema.classes)
        self.weights = (targets.weights / targets.weights.sum()).astype(np.float32)
        self.counts = np.array([len(own) for own in degrees])
        self.first = np.cumsum(self.counts) - self.counts
        self.use(degrees)
        self._propose(np.column_stack([best_sets(own) for own in degrees]), per_class)

    def use(self, degrees: Sequence[Floats]) -> None:
        self.degrees = np.vstack([*degrees, np.ones(len(self.labels))], dtype=np.float32)

    def stacked(self, antecedents: Ints) -> Ints:
        """Sets as positions in ``degrees``."""
        return np.where(antecedents == ANY, -1, antecedents + self.first)

    def strength(self, antecedent: Ints) -> Array:
        return self.degrees[self.stacked(antecedent)[antecedent != ANY]].min(axis=0)

    def strengths(self) -> Array:
        return np.array([self.strength(antecedent) for antecedent in self.antecedents])

    def outputs(self, strengths: Array) -> Array:
        """A row for each class."""
        return np.array(
            [strengths[self.classes == at].max(axis=0, initial=0) for at in range(self.n_classes)]
        )

    def error(self, outputs: Array) -> float:
        return float(_wrongness(*self._standing(outputs)[:2]) @ self.weights)

    def _propose(self, best: Ints, per_class: int) -> None:
        """Each class keeps those of its rows' cells that are most active on it, less on the other classes."""
        antecedents, classes = [], []
        for level in np.unique(self.labels):
            own = self.labels == level
            cells, rows = np.unique(best[own], axis=0, return_counts=True)
            cells = cells[np.argsort(-rows, kind="stable")[: max(PROPOSALS, per_class)]]
            signed = np.where(own, self.weights, -self.weights)
            scores = np.array([self.strength(cell) @ signed for cell in cells])
            antecedents.append(cells[np.argsort(-scores, kind="stable")[:per_class]])
            classes += [level] * len(antecedents[-1])
        self.antecedents, self.classes = np.concatenate(antecedents), np.array(classes)

    def prune(self, price: float, most: int | None) -> None:
        """Lower error + ``price`` × terms: change the rules' terms, then delete rules, and so on in turn."""
        self._sweep(price)
        while self._delete(price, most):
            pass
        self._sweep(price)

    def _standing(self, outputs: Array) -> _Standing:
        rows, others = np.arange(len(self.labels)), outputs.copy()
        others[self.labels, rows] = 0
        rival = others.max(axis=0)
        leader = (others == rival).argmax(axis=0)
        others[leader, rows] = 0
        return _Standing(outputs[self.labels, rows], rival, leader, others.max(axis=0))

    def _without(self, rule: int, strengths: Array, standing: _Standing) -> tuple[Array, Array, Array]:
        """By row, were the rule gone: the output of its own class, the greatest other, and if it has the rule's."""
        level = self.classes[rule]
        fellows = (self.classes == level) & (np.arange(len(self.classes)) != rule)
        left, mine = strengths[fellows].max(axis=0, initial=0), self.labels == level
        rival = np.where(standing.leader == level, standing.second, standing.rival)
        return np.where(mine, left, standing.own), np.maximum(rival, left * ~mine), mine

    def _sweep(self, price: float) -> None:
        """Each rule in turn makes its best move, dropping, changing or adding one term, until none gains."""
        count = len(self.counts)
        variable = np.concatenate([np.repeat(np.arange(count), self.counts), np.arange(count)])
        position = np.concatenate([*map(np.arange, self.counts), np.full(count, ANY)])
        moves = self.degrees[np.where(position == ANY, -1, position + self.first[variable])]
        strengths = self.strengths()
        outputs, resting = self.outputs(strengths), np.zeros(len(strengths), np.int64)
        standing = self._standing(outputs)
        for _ in range(SWEEPS):
            for rule in np.flatnonzero(resting < 2).tolist():
                checkpoint()
                antecedent, level = self.antecedents[rule], self.classes[rule]
                others = _all_but_one(self.degrees[self.stacked(antecedent)])
                own, rival, mine = self._without(rule, strengths, standing)
                rows = np.flatnonzero(
                    others.max(axis=0) > np.where(mine, own, rival)
                )  # that a move can affect
                trials = np.minimum(others.take(rows, axis=1)[variable], moves.take(rows, axis=1))
                own, rival = (
                    np.maximum(own[rows], trials * mine[rows]),
                    np.maximum(rival[rows], trials * ~mine[rows]),
                )
                terms = (
                    np.count_nonzero(antecedent != ANY) - (antecedent[variable] != ANY) + (position != ANY)
                )
                costs = np.where(
                    terms > 0, _wrongness(own, rival) @ self.weights[rows] + price * terms, np.inf
                )
                best = int(np.argmin(costs))
                resting[rule] += 1
                if costs[best] < costs[position == antecedent[variable]].min() - 1e-6:
                    antecedent[variable[best]], strengths[rule], resting[rule] = (
                        position[best],
                        np.minimum(others[variable[best]], moves[best]),
                        0,
                    )
                    outputs[level] = strengths[self.classes == level].max(axis=0)
                    standing = self._standing(outputs)

    def renew(self, price: float, count: int) -> None:
        """A class with fewer than ``count`` rules gets one more, from the most typical of its wrong rows."""
        strengths = self.strengths()
        for level in np.flatnonzero(np.bincount(self.classes) < count):
            own, rival, *_ = self._standing(self.outputs(strengths))
            missed = np.where(self.labels == level, _wrongness(own, rival), 0) * self.weights
            if missed.sum() > 3 * price:
                seed = int(np.argmax(((missed @ self.degrees.T) @ self.degrees) * (missed > 0) * missed))
                cell = [
                    self.degrees[a : a + c, seed].argmax()
                    for a, c in zip(self.first, self.counts, strict=True)
                ]
                self.antecedents, self.classes = (
                    np.vstack([self.antecedents, cell]),
                    np.append(self.classes, level),
                )
                strengths = self.strengths()

    def _delete(self, price: float, most: int | None) -> bool:
        """Delete the rule that is missed least, if that gains or there are too many. A class keeps its last."""
        strengths = self.strengths()
        outputs = self.outputs(strengths)
        too_many = most is not None and len(strengths) > most
        spare = np.flatnonzero(np.bincount(self.classes)[self.classes] > 1)
        if not len(spare):
            if not too_many:
                return False
            spare = np.arange(len(strengths))
        standing = self._standing(outputs)
        errors = np.array(
            [
                _wrongness(*self._without(rule, strengths, standing)[:2]) @ self.weights
                for rule in spare.tolist()
            ]
        )
        costs = errors - price * (1 + np.count_nonzero(self.antecedents[spare] != ANY, axis=1))
        if costs.min() >= self.error(outputs) and not too_many:
            return False
        kept = np.arange(len(strengths)) != spare[np.argmin(costs)]
        self.antecedents, self.classes = self.antecedents[kept], self.classes[kept]
        return True


def _wrongness(own: Array, rival: Array) -> Array:
    """1 for a row that is clearly wrong or meets no rule, 0 for one that is clearly right, a half for a tie."""
    lead = (own - rival) / (own + rival + 1)
    return np.clip(0.5 - SHARPNESS * lead + (own == 0), 0, 1)


def _all_but_one(degrees: Array) -> Array:
    """For each row of ``degrees``, the least of the others."""
    others = np.ones_like(degrees)
    for at in range(1, len(degrees)):
        np.minimum(others[at - 1], degrees[at - 1], out=others[at])
    after = degrees[-1].copy()
    for at in range(len(degrees) - 2, -1, -1):
        np.minimum(others[at], after, out=others[at])
        np.minimum(after, degrees[at], out=after)
    return others

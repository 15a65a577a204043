"""Hopfield's associative memory (1982), with Hebb's rule or the projection rule (Personnaz et al., 1985)."""

from typing import Any, Literal

import numpy as np

from glassmine.base.arrays import Array, Floats
from glassmine.base.blas import serial_blas
from glassmine.base.errors import GlassmineError, unknown
from glassmine.base.notices import warn
from glassmine.base.words import counted

CAPACITY = {"hebb": 0.138, "projection": 0.5}  # patterns a unit, beyond which recall fails
MOST_UNITS = 10_000  # the weights then take 800 MB
LEVEL = 1e-9  # a smaller field leaves a unit as it is


class Hopfield:
    """A memory that recalls a stored pattern from a damaged copy.

    Patterns are arrays of one shape that hold -1 and 1, 0 and 1, or booleans. In a cue, NaN is a unit that
    is not known. ``rule="projection"`` copes with patterns that resemble each other.

    >>> memory = Hopfield([[1, 1, 1, 1, -1, -1, -1, -1]])
    >>> memory.recall([1, 1, -1, 1, -1, -1, -1, -1]).tolist()
    [1, 1, 1, 1, -1, -1, -1, -1]
    """

    def __init__(self, patterns: Any = None, *, rule: Literal["hebb", "projection"] = "hebb") -> None:
        if rule not in CAPACITY:
            raise unknown("rule", rule, CAPACITY)
        self.rule = rule
        self.weights: Floats = np.zeros((0, 0))
        self._stored: Array = np.zeros((0, 0), np.int64)
        if patterns is not None:
            self.store(patterns)

    def __len__(self) -> int:
        return len(self._stored)

    @serial_blas()
    def store(self, patterns: Any) -> Hopfield:
        """Add a list of patterns to those that are there."""
        given = _numbers(patterns)
        if given.ndim < 2 or not given.size:
            raise GlassmineError("Give a list of patterns, as in [[1, -1, 1], [1, 1, -1]].")
        if len(self) and given.shape[1:] != self._stored.shape[1:]:
            raise GlassmineError(
                f"The stored patterns have the shape {self._stored.shape[1:]}, not {given.shape[1:]}."
            )
        if given[0].size > MOST_UNITS:
            raise GlassmineError(f"A pattern has {given[0].size:,} units, and the limit is {MOST_UNITS:,}.")
        stored = np.concatenate([self._stored, given]) if len(self) else given
        if not (np.isin(stored, (0, 1)).all() or np.isin(stored, (-1, 1)).all()):
            raise GlassmineError("All the patterns must hold only -1 and 1, or only 0 and 1.")
        self._stored = stored if stored.dtype == np.bool_ else stored.astype(np.int64)
        self._values = np.array([-1 if stored.min() < 0 else 0, 1]).astype(self._stored.dtype)
        signs = np.unique(np.where(stored > 0, 1.0, -1.0).reshape(len(stored), -1), axis=0)
        self.weights = (
            signs.T @ signs / signs.shape[1] if self.rule == "hebb" else np.linalg.pinv(signs) @ signs
        )
        self.weights = (self.weights + self.weights.T) / 2
        np.fill_diagonal(self.weights, 0)
        self._warn_of_limits(signs)
        return self

    def _warn_of_limits(self, signs: Floats) -> None:
        count, units = signs.shape
        remedy = "Store fewer" + (", or set rule='projection'." if self.rule == "hebb" else ".")
        if count > (capacity := max(1, int(CAPACITY[self.rule] * units))):
            warn(
                f"The memory is past its capacity: {counted(units, 'unit')} hold about {counted(capacity, 'pattern')}, "
                f"not {count:,}, so recall will be unreliable. {remedy}"
            )
        elif unstable := np.count_nonzero((signs @ self.weights * signs < -LEVEL).any(axis=1)):
            warn(
                f"The memory cannot recall {unstable:,} of its {count:,} patterns exactly, as they overlap. {remedy}"
            )

    def recall(self, cue: Any, random_state: int = 0) -> Array:
        """The state in which the memory settles. It may be a mixture of patterns, or the inverse of one."""
        return self.trace(cue, random_state)[-1]

    @serial_blas()
    def trace(self, cue: Any, random_state: int = 0) -> Array:
        """The state after each sweep. A sweep updates every unit in random order; the last changes none."""
        state, rng, states = self._signs(cue), np.random.default_rng(random_state), []
        changed = True
        while changed:
            fields, changed = self.weights @ state, False
            for unit in rng.permutation(len(state)).tolist():
                if fields[unit] * state[unit] < -LEVEL or not state[unit]:
                    new = 1.0 if fields[unit] >= 0 else -1.0
                    fields += (new - state[unit]) * self.weights[unit]
                    state[unit], changed = new, True
            states.append(self._values[(state > 0).astype(np.int64)])
        return np.reshape(states, (-1, *self._stored.shape[1:]))

    def energy(self, state: Any) -> float:
        """-½ sᵀWs, which recall never raises."""
        signs = self._signs(state)
        return float(-signs @ self.weights @ signs / 2)

    def _signs(self, cue: Any) -> Floats:
        """-1 and 1, with 0 for a unit that is not known."""
        if not len(self):
            raise GlassmineError("The memory is empty. Store some patterns first.")
        given, (low, high) = _numbers(cue).astype(np.float64), self._values
        if given.shape != self._stored.shape[1:]:
            raise GlassmineError(
                f"A cue has the patterns' shape, {self._stored.shape[1:]}, not {given.shape}."
            )
        if not (np.isin(given, (low, 0, high)) | np.isnan(given)).all():
            raise GlassmineError(
                f"A cue holds {low} and {high}, as the patterns do, or NaN where it is not known."
            )
        return ((given == high).astype(np.float64) - (given == low)).ravel()

    def __repr__(self) -> str:
        size = f"{counted(len(self), 'pattern')} in {counted(len(self.weights), 'unit')}"
        return f"Hopfield memory of {size}, by the {self.rule} rule"


def _numbers(given: Any) -> Array:
    try:
        array = np.asarray(given)
        return array.astype(np.bool_ if array.dtype == np.bool_ else np.float64)
    except (TypeError, ValueError) as error:
        raise GlassmineError("Patterns are arrays of numbers or booleans, all of one shape.") from error

"""The form of every rule set. Make one with ``ruleset_counting.rule_set``.

The last rule is the default. Each other rule holds on a row to a degree ``d``: 1 where its antecedent is
true, else 0, unless it has ``fractions``. A rule's *mix* is ``(counts + prior) / (cover + 1)``.

``first``
    The first rule that holds gives its conclusion and its mix. A rule takes ``d`` of what earlier rules left
    of a row; a row that is shared so gets the blend of the mixes. Only ``first`` can predict a number.
``vote``
    Each class sums ``d * weight`` over its rules. Of the classes with a rule that holds, the largest sum wins;
    ties go to the default's class, then to the first. The probabilities are the mean mix of the winner's rules.
``pool``
    The probabilities are the mix of the sum of ``d * counts``.
``odds``
    The probabilities are the softmax of ``ln prior`` plus each class's sum of ``d * weight``.

Blends, pools, odds and, under costs, votes end in ``decide``. A row on which no rule holds gets the
default's conclusion and mix or, with ``nearest``, those of the first rule with the largest share of true parts.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import batched, chain
from typing import ClassVar, Literal

import numpy as np

from glassmine.base.arrays import Array, Floats
from glassmine.base.threads import checkpoint, parallel_map
from glassmine.data.dataset import Dataset
from glassmine.data.schema import Field
from glassmine.forms import ruleset_text
from glassmine.forms.form import TIE, Form, Prediction, decide, shares
from glassmine.forms.scores import log_softmax
from glassmine.logic.condition import ALWAYS, Formula, Interval, conditions, conjuncts
from glassmine.logic.rule import Rules

Combine = Literal["first", "vote", "pool", "odds"]

_RUNS = 16  # fixed, so that sums do not depend on the threads
BLOCK_CELLS = 1 << 22  # rules times rows that are scored together
FLAG_CELLS = 8 * BLOCK_CELLS  # the same where they stay flags, and never become numbers


class RuleSet(Form, frozen=True, eq=False):
    """Arrays have an entry per rule. ``conclusions`` are positions in the classes, or numbers.

    ``counts[rule]`` is the training weight of each class behind a rule and ``totals`` that of all rows; in
    regression both have one column. ``fractions``, if given, has for each rule the degree to which each
    part of its conjunction holds where that part is unknown; the degrees multiply.

    ``fidelity`` is the measured agreement with a model that the rules were extracted from, and ``history``
    holds curves by generation. Neither they nor ``remarks`` affect a prediction.
    """

    antecedents: tuple[Formula, ...]
    conclusions: Floats
    weights: Floats
    counts: Floats
    totals: Floats
    combine: Combine = "first"
    nearest: bool = False
    fractions: tuple[tuple[float, ...], ...] = ()
    fidelity: float | None = None
    remarks: tuple[str, ...] = ()
    history: dict[str, Floats] = {}  # noqa: RUF012  (msgspec copies an empty default)

    size_unit: ClassVar[tuple[str, str]] = ("rule", "rules")

    @property
    def size(self) -> int:
        """The rules, with the default."""
        return len(self.antecedents)

    @property
    def prior(self) -> Floats:
        return self.totals / self.totals.sum()

    def mix(self, counts: Floats) -> Floats:
        """Class probabilities from rows of counts."""
        return (counts + self.prior) / (counts.sum(axis=1, keepdims=True) + 1)

    def used(self) -> tuple[Field, ...]:
        names = {condition.column for antecedent in self.antecedents for condition in conditions(antecedent)}
        return tuple(field for field in self.schema.inputs if field.name in names)

    def importance(self) -> dict[str, float]:
        """A rule's cover times its squared distance from the average row, shared among its columns."""
        covers = self.counts.sum(axis=1)
        if self.schema.regression:
            distances = (self.conclusions - np.average(self.conclusions, weights=covers + TIE)) ** 2
        else:
            distances = ((self.mix(self.counts) - self.prior) ** 2).sum(axis=1)
        position = {field.name: i for i, field in enumerate(self.schema.inputs)}
        scores = np.zeros(len(position))
        for antecedent, credit in zip(self.antecedents, covers * distances, strict=True):
            if own := list({position[condition.column] for condition in conditions(antecedent)}):
                scores[own] += credit / len(own)
        return shares(self.schema, scores)

    def by_blocks[T](
        self, data: Dataset, work: Callable[[Iterator[tuple[slice, Dataset]]], T], cells: int = BLOCK_CELLS
    ) -> list[T]:
        """``work`` on each of a few runs of blocks: some rows of the used columns, as the model sees them."""
        seen, step = data.as_fields(self.used()), max(1024, cells // self.size)

        def blocks(firsts: Sequence[int]) -> Iterator[tuple[slice, Dataset]]:
            for first in firsts:
                checkpoint()
                rows = slice(first, min(first + step, data.n_rows))
                yield rows, seen.subset(rows)

        starts = range(0, max(data.n_rows, 1), step)
        return parallel_map(
            lambda run: work(blocks(run)), batched(starts, -(-len(starts) // _RUNS), strict=False)
        )

    def degrees(self, block: Dataset) -> Array:
        """By [rule, row], how far each rule acts on the rows of a block. Flags, unless there are fractions."""
        if self.fractions:
            return self._fractional_degrees(block)
        return np.unpackbits(self._strings(block), axis=1, count=block.n_rows).view(np.bool_)

    def each_degree(self, block: Dataset) -> Iterable[Array]:
        """The same a rule at a time, which takes less room."""
        if self.fractions:
            return self._fractional_degrees(block)
        return (np.unpackbits(string, count=block.n_rows).view(np.bool_) for string in self._strings(block))

    def _strings(self, block: Dataset) -> Array:
        true = cache(lambda part: np.packbits(part.truth(block).true))
        strings = np.full((self.size, -(-block.n_rows // 8)), 255, np.uint8)
        for string, antecedent in zip(strings, self.antecedents, strict=True):
            for part in conjuncts(antecedent):
                string &= true(part)
        if self.combine == "first":
            for string in strings[:-1]:
                string &= strings[-1]
                strings[-1] ^= string
        else:
            strings[-1] = ~np.bitwise_or.reduce(strings[:-1])
        return strings

    def _fractional_degrees(self, block: Dataset) -> Floats:
        truth, degrees = cache(lambda part: part.truth(block)), np.ones((self.size, block.n_rows))
        left = degrees[-1]
        for degree, antecedent, fractions in zip(
            degrees[:-1], self.antecedents, self.fractions, strict=False
        ):
            for (true, false), fraction in zip(map(truth, conjuncts(antecedent)), fractions, strict=True):
                degree *= np.where(true | false, true, fraction)
            if self.combine == "first":
                degree *= left
                left -= degree
            else:
                left *= degree == 0
        return degrees

    def fallbacks(self, block: Dataset, unmatched: Array) -> Array:
        """The rule that decides each of the rows marked ``unmatched``."""
        rows = np.flatnonzero(unmatched)
        if not self.nearest or not len(rows):
            return np.full(len(rows), self.size - 1)
        few = block.subset(rows)
        true = cache(lambda part: part.truth(few).true)
        met = np.zeros((self.size, len(rows)))
        for number, parts in enumerate(map(conjuncts, self.antecedents)):
            met[number] = sum(map(true, parts)) / max(len(parts), 1)
        return np.where(met.any(axis=0), met.argmax(axis=0), self.size - 1)

    def predict(self, data: Dataset) -> Prediction:
        cells = FLAG_CELLS if self.combine == "first" and not self.fractions else BLOCK_CELLS
        runs = self.by_blocks(
            data, lambda run: [self.decisions(own, self.degrees(own)) for _, own in run], cells
        )
        parts = list(chain.from_iterable(runs))
        values = np.concatenate([part.values for part in parts])
        if self.schema.regression:
            return Prediction(values)
        return Prediction(values, np.concatenate([p for _, p in parts if p is not None]))

    def decisions(self, block: Dataset, degrees: Array) -> Prediction:
        """The prediction for a block, from its ``degrees``."""
        unmatched = degrees[-1] == 1
        alone, shared = np.zeros(block.n_rows, np.intp), ~unmatched  # a row has one rule, or several together
        if self.combine == "first":
            rule, row = np.divmod(
                np.flatnonzero(degrees == 1 if self.fractions else degrees), max(block.n_rows, 1)
            )
            alone[row], shared[row] = rule, False
        alone[unmatched], joint = self.fallbacks(block, unmatched), np.flatnonzero(shared)
        acting = degrees[:, joint].T.astype(np.float64)
        if self.schema.regression:
            numbers = self.conclusions[alone]
            numbers[joint] = acting @ self.conclusions
            return Prediction(numbers)
        values, probabilities = self.conclusions.astype(np.int32)[alone], self.mix(self.counts)[alone]
        values[joint], probabilities[joint] = self._combined(acting)
        return Prediction(values, probabilities)

    def _combined(self, acting: Floats) -> tuple[Array, Floats]:
        concludes = self.conclusions[:, None] == np.arange(len(self.totals))
        if self.combine == "first":
            probabilities = acting @ self.mix(self.counts)
        elif self.combine == "pool":
            probabilities = self.mix(acting @ self.counts)
        elif self.combine == "odds":
            sums = acting @ (concludes * self.weights[:, None])
            probabilities = np.exp(log_softmax(np.log(self.prior) + sums))
        else:
            sums = np.where(acting @ concludes > 0, acting @ (concludes * self.weights[:, None]), -np.inf)
            leading = sums >= sums.max(axis=1, keepdims=True) - TIE
            winner = np.argmax(leading * (1 + concludes[-1]), axis=1)
            backing = acting * concludes.T[winner]
            probabilities = backing @ self.mix(self.counts) / backing.sum(axis=1, keepdims=True)
            if not self.schema.costs:
                return winner, probabilities
        return decide(probabilities, self.schema), probabilities

    def explain(self, data: Dataset) -> list[str]:
        texts = [f"rule {n}: {rule.statement}" for n, rule in enumerate(ruleset_text.rules(self), 1)]
        runs = self.by_blocks(
            data, lambda run: [line for _, own in run for line in ruleset_text.reasons(self, own, texts)]
        )
        return list(chain.from_iterable(runs))

    def rules(self) -> Rules:
        return ruleset_text.rules(self)

    def __str__(self) -> str:
        return repr(self.rules())

    def check(self) -> None:
        n, classes = self.size, len(self.schema.classes)
        fields = {field.name: field for field in self.schema.inputs}
        numbers = (self.conclusions, self.weights, self.counts, self.totals)
        lengths = [len(conjuncts(antecedent)) for antecedent in self.antecedents]
        sound = {
            "default": n > 0 and self.antecedents[-1] == ALWAYS,
            "numbers": [cells.shape for cells in numbers] == [(n,), (n,), (n, classes or 1), (classes or 1,)]
            and all(np.isfinite(cells).all() for cells in numbers),
            "counts": (self.counts >= 0).all() and (self.totals > 0).all(),
            "conclusions": np.isin(self.conclusions, range(classes)).all()
            if classes
            else self.combine == "first",
            "conditions": all(
                c.column in fields
                and (
                    not fields[c.column].categorical
                    if isinstance(c, Interval)
                    else fields[c.column].categorical or not c.levels
                )
                for antecedent in self.antecedents
                for c in conditions(antecedent)
            ),
            "fractions": [len(own) for own in self.fractions] in ([], lengths)
            and all(0 <= fraction <= 1 for own in self.fractions for fraction in own),
            "history": all(curve.ndim == 1 for curve in self.history.values())
            and len({len(curve) for curve in self.history.values()}) <= 1,
        }
        for what, holds in sound.items():
            if not holds:
                raise ValueError(f"there is a fault in the rule set's {what}")

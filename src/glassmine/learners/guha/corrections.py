"""Corrections for the number of rules tested. They count the whole space, never the rules that were found.

Layered critical values and holdout follow Webb (2007, 2008), the count of testable rules Tarone (1990)
and LAMP (Terada and others, 2013), and the false discovery rate Benjamini and Yekutieli (2001).
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterable

import numpy as np

from glassmine.base.arrays import Codes, Flags, Floats, Ints
from glassmine.learners.guha.questions import Questions
from glassmine.learners.guha.space import Space
from glassmine.search.divisions import FALSE, TRUE
from glassmine.search.tables import Tables, log_fisher
from glassmine.search.walk import Round

# From the walked cedent's length and each rule's question and cover, ln of the factor on its p-value.
type Penalty = Callable[[int, Ints, Floats], Floats | float]


def fixed_penalty(space: Space) -> Penalty:
    """For the false discovery rate and the holdout this is only a first screen."""
    sizes, correction = space.sizes, space.procedure.task.correction
    if correction == "layered":
        layers = sum(map(bool, sizes))
        return lambda length, questions, cover: math.log(layers * max(sizes[length], 1))
    factor = {"bonferroni": sum(sizes), "fdr": _harmonic(sum(sizes)), "holdout": 1}[correction]
    return lambda length, questions, cover: math.log(factor)


def _harmonic(count: int) -> float:
    exact = min(count, 1000)
    return float((1 / np.arange(1, exact + 1)).sum()) + math.log(2 * count + 1) - math.log(2 * exact + 1)


def false_discovery(log_p: Floats, tested: int) -> Floats:
    """Benjamini and Yekutieli's adjustment. The rules that are not among ``log_p`` count as p = 1."""
    order = np.argsort(log_p, kind="stable")
    scaled = (
        log_p[order] + math.log(tested) + math.log(_harmonic(tested)) - np.log(np.arange(1, len(order) + 1))
    )
    adjusted = np.empty_like(log_p)
    adjusted[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return np.minimum(adjusted, 0)


class Census:
    """Counts the antecedents whose cover would let them reach significance; the others cost nothing.

    Which those are depends on covers alone, so the correction stays valid where values are missing.
    """

    def __init__(self, space: Space, questions: Questions) -> None:
        self.grammar, self.questions, task = space.grammar, questions, space.procedure.task
        self.lamp = task.correction == "lamp"
        self.log_share = math.log(space.n_questions)
        self.log_alpha = math.log(task.alpha) - self.log_share
        self.known = np.isin(questions.groups, (FALSE, TRUE)).T.astype(np.float64)
        self.m, self.n = questions.total[TRUE], questions.total[TRUE] + questions.total[FALSE]
        count = len(self.m)
        self.covers = [np.zeros(1, dtype=np.int64) for _ in range(count)]  # antecedents by their cover
        self.least, self.most, self.tested = np.ones(count), self.n.copy(), np.ones(count)

    def visit(self, cedents: Codes) -> tuple[Flags, Ints]:
        covers = self.questions.counter.count(cedents) @ self.known
        promising = np.logical_or.reduce(covers >= self.least, axis=1)
        return promising, covers[self.grammar.finished(cedents)].astype(np.int64)

    def penalty(self, rounds: Iterable[Round[Ints]]) -> Penalty:
        for finished in rounds:
            for q, covers in enumerate(np.vstack(finished.results).T):
                counts = np.bincount(covers, minlength=len(self.covers[q]))
                counts[: len(self.covers[q])] += self.covers[q]
                self.covers[q] = counts
                (self._lamp if self.lamp else self._tarone)(q)
        factors = np.log(np.maximum(self.tested, 1)) + self.log_share
        return lambda length, q, r: np.where((self.least[q] <= r) & (r <= self.most[q]), factors[q], np.inf)

    def _least_p(self, q: int, r: Ints) -> Floats:
        a = np.minimum(r, self.m[q])
        return log_fisher(Tables.of(a, r - a, self.m[q] - a, self.n[q] - self.m[q] - r + a))

    def _lamp(self, q: int) -> None:
        """The largest least cover s for which the cover s - 1 could not reach alpha / N(s)."""
        reaching = np.cumsum(self.covers[q][::-1])[::-1]
        support = int(self.least[q])
        while support < min(self.m[q], len(reaching) - 1):
            if self._least_p(q, np.array([support]))[0] <= self.log_alpha - math.log(reaching[support + 1]):
                break
            support += 1
        self.least[q], self.tested[q] = support, reaching[support:][:1].sum()

    def _tarone(self, q: int) -> None:
        """The least K such that at most K antecedents could reach alpha / K."""
        covers = np.flatnonzero(self.covers[q])
        # An antecedent is testable for every K up to its reach.
        reach = np.exp(np.minimum(self.log_alpha - self._least_p(q, covers), 700))
        order = np.argsort(-reach)
        before = np.append(0, np.cumsum(self.covers[q][covers[order]]))
        self.tested[q] = np.maximum(before, np.floor(np.append(reach[order], 0)) + 1).min()
        possible = np.arange(1, self.n[q] + 1, dtype=np.int64)
        level = self.log_alpha - math.log(self.tested[q])
        ends = [
            _first(side, lambda r: self._least_p(q, r) <= level) for side in _around(possible, int(self.m[q]))
        ]
        self.least[q], self.most[q] = (ends[0], ends[1]) if all(ends) else (np.inf, 0)


def _around(covers: Ints, m: int) -> tuple[Ints, Ints]:
    """The covers up to ``m`` and down to it. Along each, the least p that can be reached falls."""
    return covers[:m], covers[max(m - 1, 0) :][::-1]


def _first(covers: Ints, passes: Callable[[Ints], Flags]) -> int:
    """The first cover that passes, where all later ones do; 0 if none does."""
    found = bisect_left(range(len(covers)), True, key=lambda i: bool(passes(covers[i : i + 1])[0]))
    return int(covers[found]) if found < len(covers) else 0

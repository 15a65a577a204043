"""Separate and conquer: one loop for AQ, CN2, CN4 and Michigan's compaction, each with a search of its own."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

import numpy as np
from msgspec import Meta
from msgspec.structs import replace
from scipy.special import chdtri

from glassmine.base.arrays import Array, Flags, Floats, packed
from glassmine.base.progress import progress
from glassmine.base.threads import checkpoint
from glassmine.data.dataset import TrainingSet
from glassmine.forms.ruleset import RuleSet
from glassmine.forms.ruleset_counting import rule_set
from glassmine.learners.rules import covering_kernels as kernels
from glassmine.learners.rules.covering_kernels import Judge
from glassmine.learners.rules.rows import Rows, unpacked
from glassmine.logic.condition import Formula

ANY_CLASS = -1
NO_RULE = "No rule was found that is significant and covers enough rows; `alpha` and `min_leaf` set how strict that is."

Alpha = Annotated[
    float,
    Meta(gt=0, le=1, description="Significance that a rule and each condition must reach; 1 tests nothing."),
]
Bins = Annotated[
    Annotated[int, Meta(ge=2, le=200)] | None,
    Meta(
        description="Equal shares into which a number is cut, besides the cuts between classes; otherwise the "
        "cube root of the rows, from 10 to 32."
    ),
]
Imagined = Annotated[
    Annotated[float, Meta(ge=0, le=1e9)] | None,
    Meta(
        description="Imagined average rows in the m-estimate, where more gives broader rules; otherwise the "
        "square root of the rows."
    ),
]
LeastCover = Annotated[
    Annotated[int, Meta(ge=1)] | None,
    Meta(description="Fewest rows covered by a rule; otherwise 2, or one in 2,000 of a larger table."),
]


class Found(NamedTuple):
    complex: Floats
    head: int


@dataclass
class Left:
    """The rows still to be covered, their weight by class, and the ``head`` that is sought.

    ``weights``, by place, are given only where rules cover fractions of rows.
    """

    string: Array
    totals: Floats
    head: int
    weights: Floats | None


type Search = Callable[[Left], Floats | None]


def cover(
    rows: Rows, search: Search, max_rules: int | None, *, ordered: bool, weights: Floats | None = None
) -> list[Found]:
    """Find rules until the search gives up. It must return a complex that covers some of what is sought.

    An ordered list removes every covered row. Otherwise each class starts from all rows and removes only
    its own; the class with most left goes next, so that a limit on the rules is shared among them.
    """
    heads = [ANY_CLASS] if ordered else range(len(rows.totals))
    pending = [Left(rows.everything, rows.totals, head, weights) for head in heads]
    found: list[Found] = []
    with progress("Covering", rows.totals.sum()) as advance:
        while pending and rows.grid.size and len(found) + 1 != max_rules:
            checkpoint()
            turn = max(range(len(pending)), key=lambda i: pending[i].totals[pending[i].head])
            left = pending[turn]
            complex_ = search(left) if left.totals[slice(None) if ordered else left.head].any() else None
            if complex_ is None:
                del pending[turn]
                continue
            found.append(Found(complex_, left.head))
            pending[turn] = _without(rows, left, complex_)
            advance(left.totals.sum() - pending[turn].totals.sum())
    return found


def _without(rows: Rows, left: Left, complex_: Floats) -> Left:
    taken = rows.covers(complex_[None])[0]
    if left.head != ANY_CLASS:
        taken &= rows.classes[left.head]
    if left.weights is None:
        string = left.string & ~taken
        return Left(string, rows.counts(string[None], string)[0], left.head, None)
    weights = left.weights - weighed(rows, left.weights, complex_) * unpacked(taken)
    totals = np.bincount(rows.data.target.cells, weights[rows.places], len(rows.totals)).astype(np.float64)
    return Left(packed(weights > 0), totals, left.head, weights)


def weighed(rows: Rows, weights: Floats, complex_: Floats) -> Floats:
    """The weights, times the fractions in which a complex passes missing cells."""
    for blank in rows.grid.blanks[complex_[rows.grid.blanks] % 1 > 0]:
        weights = np.where(unpacked(rows.categories[blank]), weights * complex_[blank], weights)
    return weights


def least_cover(data: TrainingSet, min_leaf: int | None) -> int:
    return min_leaf or max(2, data.n_rows // 2000)


def m_of(rows: Rows, m: float | None) -> float:
    """A fixed m would let a large, noisy table yield hundreds of narrow rules."""
    return math.sqrt(rows.totals.sum()) if m is None else m


def judge_of(rows: Rows, measure: int, parameter: float, min_leaf: int | None, alpha: float) -> Judge:
    """A selector is the best of many columns, so its test is corrected for their number."""
    bars = chdtri(1, [alpha, alpha / max(len(rows.grid.scales), 1) if alpha < 1 else 1]).tolist()
    return Judge(measure, float(parameter), ANY_CLASS, float(least_cover(rows.data, min_leaf)), *bars)


def facing(judge: Judge, left: Left, alpha: float) -> Judge:
    """The judge of the next rule. Its test has a degree of freedom for each class that is left, but one."""
    freedom = max(np.count_nonzero(left.totals) - 1, 1) if left.head == ANY_CLASS else 1
    return judge._replace(head=left.head, rule_bar=float(chdtri(freedom, alpha)))


def assessed(counts: Floats, totals: Floats, judge: Judge) -> tuple[Floats, Flags]:
    """The quality of each row of counts, and whether it is significant."""
    qualities, significant = np.empty(len(counts)), np.empty(len(counts), dtype=np.bool_)
    kernels.assess(counts, totals, judge, qualities, significant)
    return qualities, significant


def adjusted(rows: Rows, left: Left, complex_: Floats, judge: Judge) -> Floats:
    """Climb on the quality for ``judge.head``: move each bound, choose each set of levels anew, or drop it."""
    grid, complex_ = rows.grid, complex_.copy()
    own, total = left.totals[judge.head], left.totals.sum()

    def kept(counts: Floats, bar: float) -> int:
        right = np.ascontiguousarray(counts[:, judge.head])
        return kernels.best_prefix(right, counts.sum(axis=1), own, total, len(left.totals), bar, judge)

    for _ in range(3):
        before = complex_.copy()
        for column in np.flatnonzero(grid.tested(complex_)):
            passes = complex_[grid.span(column)]
            inside = np.flatnonzero(passes[:-1])
            if not len(inside):
                continue
            passes[:] = 1
            within = rows.covers(complex_[None])[0] & left.string
            counts = rows.counts(rows.categories[grid.span(column)][:-1], within)
            if grid.ordered[column]:
                high = inside[0] + kept(counts[inside[0] :], judge.selector_bar)
                passes[high:-1] = 0
                passes[: high - kept(counts[:high][::-1], judge.selector_bar)] = 0
            else:
                covers = counts.sum(axis=1)
                seen = np.flatnonzero(covers)
                order = seen[np.argsort(-counts[seen, judge.head] / covers[seen], kind="stable")]
                # Sorting the levels fits noise, by about one unit of the statistic for each.
                count = kept(counts[order], judge.selector_bar + (judge.selector_bar > 0) * (len(seen) - 2))
                passes[:-1] = 2 * count > len(seen) or not len(seen)
                passes[order] = np.arange(len(order)) < count
            passes[-1] = passes[:-1].all()
        if (before == complex_).all():
            break
    return complex_


def decision_list(data: TrainingSet, antecedents: Sequence[Formula], **rest: Any) -> RuleSet:
    """Each rule concludes what its rows suggest. Rules at the end that agree with the default join it."""
    form = rule_set(data, antecedents, **rest)
    end = int(np.flatnonzero(form.conclusions != form.conclusions[-1]).max(initial=-1)) + 1
    if form.fractions or end == 0:  # with one conclusion throughout, the rules still tell risks apart
        return form
    return replace(
        form,
        antecedents=(*form.antecedents[:end], form.antecedents[-1]),
        conclusions=form.conclusions[: end + 1],
        weights=form.weights[: end + 1],
        counts=np.vstack([form.counts[:end], form.counts[end:].sum(axis=0)]),
    )


def explained(form: RuleSet, reason: str = NO_RULE) -> RuleSet:
    """Say why a rule set has only its default."""
    return form if form.size > 1 else replace(form, remarks=(reason, *form.remarks))

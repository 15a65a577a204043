"""NEFCLASS (Nauck and Kruse, 1997): a few unweighted fuzzy rules over sets that all rules share.

Departures: the sets move once an epoch, by their mean update; pruning may also change or add a term; and the
error that guides both counts a narrow win or loss as part of a mistake, which overfits less.
"""

from typing import Annotated

import numpy as np
from msgspec import Meta
from msgspec.structs import replace

from glassmine.base.arrays import Array, Floats
from glassmine.base.threads import checkpoint
from glassmine.data.bins import tidy
from glassmine.data.dataset import TrainingSet
from glassmine.forms.fuzzy import FuzzySystem
from glassmine.forms.fuzzy_sets import Triangle, Variable
from glassmine.learners.fuzzy.assembly import ANY, MaxInputs, Sets, assemble
from glassmine.learners.fuzzy.partitions import degrees_of, forward_selection, partitions
from glassmine.learners.fuzzy.rule_base import RuleBase
from glassmine.learners.method import MaxRules, Method, Settings
from glassmine.learners.targets import Targets

SEARCH_ROWS = 4000
ROOM = 0.04  # of an input's span: the least gap between a set's points, and the least overlap of neighbours
APART = 0.3  # of their first distance: how near two peaks may come, so that their words still differ
PRICE = 0.001  # of a term, as a share of the rows, with two classes; in a small table, one row
ROUNDS = 3  # of pruning and tuning


class NefclassSettings(Settings, frozen=True, kw_only=True):
    sets: Sets = 3
    max_inputs: MaxInputs = 12
    rules_per_class: Annotated[int, Meta(ge=1, le=20, description="Rules of each class before pruning.")] = 3
    max_rules: MaxRules = None
    epochs: Annotated[int, Meta(ge=0, le=10_000, description="Steps of tuning the sets, each time.")] = 30
    sum_to_one: Annotated[bool, Meta(description="Keep the degrees of each input's sets adding up to 1.")] = (
        False
    )


def fit(data: TrainingSet, settings: NefclassSettings) -> FuzzySystem:
    rng, targets, classes = (
        np.random.default_rng(settings.random_state),
        Targets.of(data),
        len(data.schema.classes),
    )
    search = targets.sample(SEARCH_ROWS, rng)
    variables = partitions(search, settings.sets, rng)
    if len(variables) > settings.max_inputs:
        variables = forward_selection(variables, search, settings.max_inputs, price=1)
    if not variables:
        return assemble(targets, [], np.zeros((0, 0), np.int64), np.zeros((0, 1, classes)), "min-max", rng)
    base = RuleBase(degrees_of(variables, search), search, settings.rules_per_class)
    tuner = _Tuner(variables, search, settings)
    price = max(PRICE, 1 / search.data.n_rows) * 2 / classes
    tuner.tune(base)
    for turn in range(ROUNDS):
        if turn:
            base.renew(price, settings.rules_per_class)
        base.prune(price, settings.max_rules)
        tuner.tune(base)
    order = np.lexsort((-base.strengths() @ base.weights, base.classes))
    conclusions = np.eye(classes)[base.classes[order], None]
    return assemble(targets, tuner.variables(), base.antecedents[order], conclusions, "min-max", rng)


class _Tuner:
    """``points`` has rows for the left feet, the peaks and the right feet of all sets, stacked as in a ``RuleBase``.

    They are measured on the span from an input's first peak (0) to its last (1). Groups of levels never move.
    """

    def __init__(self, variables: list[Variable], targets: Targets, settings: NefclassSettings) -> None:
        self.start, self.targets, self.settings = variables, targets, settings
        self.spans: dict[int, tuple[slice, float, float]] = {}
        stacked = sum(len(variable.sets) for variable in variables)
        self.points, self.cells = np.zeros((3, stacked)), np.zeros((stacked, targets.data.n_rows), np.float32)
        self.shoulder, end = np.zeros(stacked), 0
        for at, variable in enumerate(variables):
            first, last, count = variable.sets[0], variable.sets[-1], len(variable.sets)
            own, end = slice(end, end + count), end + count
            if isinstance(first, Triangle) and isinstance(last, Triangle):
                self.spans[at] = own, first.peak, last.peak - first.peak
                self.points[:, own] = (np.arange(count) + np.array([[-1], [0], [1]])) / (count - 1)
                cells = targets.data.inputs[variable.input].cells.clip(first.peak, last.peak)
                self.cells[own] = np.nan_to_num((cells - first.peak) / (last.peak - first.peak))
                self.shoulder[[own.start, end - 1]] = 1, -1

    def variables(self) -> list[Variable]:
        variables = list(self.start)
        for at, (own, origin, span) in self.spans.items():
            lefts, peaks, rights = (
                [tidy(point, span / 100) for point in row] for row in origin + span * self.points[:, own]
            )
            labels = (fuzzy.label for fuzzy in variables[at].sets)
            sets = tuple(map(Triangle, labels, [None, *lefts[1:]], peaks, [*rights[:-1], None], strict=True))
            variables[at] = replace(variables[at], sets=sets)
        return variables

    def tune(self, base: RuleBase) -> None:
        """Leave the sets of the best epoch in ``base``."""
        least, best = np.inf, self.points
        for _ in range(self.settings.epochs + 1 if self.spans else 0):
            checkpoint()
            base.use(degrees_of(self.variables(), self.targets))
            strengths = base.strengths()
            outputs = base.outputs(strengths)
            if (error := base.error(outputs)) < least:
                least, best = error, self.points
            self.points = self._constrained(self.points + self._update(base, strengths, outputs))
        self.points = best
        base.use(degrees_of(self.variables(), self.targets))

    def _update(self, base: RuleBase, strengths: Array, outputs: Array) -> Floats:
        """A rule's error on a row widens and draws, or narrows and repels, the set that holds the rule back."""
        left, peak, right = self.points
        growth, shift, weight = np.zeros((3, len(peak)))
        for antecedent, level, strength in zip(base.antecedents, base.classes, strengths, strict=True):
            rows, sets = np.flatnonzero(strength), base.stacked(antecedent)[antecedent != ANY]
            weakest, held = sets[base.degrees[sets[:, None], rows].argmin(axis=0)], strength[rows]
            errors = (
                (held * (1 - held) + 0.01)
                * ((base.labels[rows] == level) - outputs[level, rows])
                * base.weights[rows]
            )
            side = np.where(
                self.shoulder[weakest],
                self.shoulder[weakest],
                np.sign(self.cells[weakest, rows] - peak[weakest]),
            )
            growth += np.bincount(weakest, errors, len(peak))
            shift += np.bincount(weakest, errors * side, len(peak))
            weight += np.bincount(weakest, base.weights[rows], len(peak))
        return (
            np.array([shift - growth, shift, shift + growth])
            * (right - left)
            / np.where(weight > 0, weight, 1)
        )

    def _constrained(self, points: Floats) -> Floats:
        """Peaks stay apart and in range, neighbours overlap, and no set's foot passes that of the next."""
        for own, _, _ in self.spans.values():
            left, peak, right = points[:, own]
            steps = np.linspace(0, APART, len(peak))
            peak[:] = np.maximum.accumulate(np.clip(peak - steps, 0, 1 - steps[-1])) + steps
            if self.settings.sum_to_one:
                left[1:], right[:-1] = peak[:-1], peak[1:]
                continue
            left[:], right[:] = np.clip(left, peak - 1, peak - ROOM), np.clip(right, peak + ROOM, peak + 1)
            lack = np.maximum(left[1:] + ROOM - right[:-1], 0) / 2
            left[1:], right[:-1] = left[1:] - lack, right[:-1] + lack
            left[1:] = np.minimum.accumulate(left[:0:-1])[::-1]
            right[:-1] = np.maximum.accumulate(right[:-1])
        return points


METHOD = Method(
    name="nefclass",
    title="NEFCLASS classifier",
    summary="A few fuzzy rules in words, with tuned membership functions",
    settings=NefclassSettings,
    fit=fit,
)

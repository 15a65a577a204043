"""A map with no target: its units merged into segments, and a short rule that describes each segment.

Units merge by Ward's criterion, but only where they touch, so that a segment is one piece of the map.
"""

from dataclasses import replace
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta

from glassmine.base.arrays import Array, Flags, Floats, Ints
from glassmine.base.blas import serial_blas
from glassmine.base.notices import note
from glassmine.base.threads import checkpoint
from glassmine.base.words import counted, unused
from glassmine.data.column import Column
from glassmine.data.dataset import Dataset, TrainingSet
from glassmine.data.schema import Field
from glassmine.forms.prototypes import Chart, Prototypes
from glassmine.learners.extract.grid import Axis, axis_of
from glassmine.learners.networks.kohonen import MapSettings, train_map
from glassmine.learners.networks.space import with_reliance
from glassmine.learners.targets import Targets
from glassmine.logic.condition import Formula, OneOf, all_of
from glassmine.logic.rule import Rule

MOST_CHOSEN = 8  # segments, when their number is not set
CERTAIN = 30.0  # the log odds of a unit's own segment
DESCRIBED_ROWS = 10_000
MOST_CANDIDATES = 200  # inputs, the best by themselves, that are tried for a rule's later conditions
GAIN = 0.01  # of the F-score: what another condition must add


class SegmentSettings(MapSettings, frozen=True, kw_only=True):
    segments: Annotated[
        Annotated[int, Meta(ge=1, le=100)] | None,
        Meta(description="How many segments; otherwise from 2 to 8, where merging them gets dearest."),
    ] = None
    max_conditions: Annotated[int, Meta(ge=1, le=20, description="Most conditions in a segment's rule.")] = 3


class Segmented(NamedTuple):
    """The form predicts the segment. Segments are numbered from 1 by falling size, and each has a rule."""

    form: Prototypes
    rules: tuple[Rule, ...]


@serial_blas()
def segment(data: Dataset, settings: SegmentSettings) -> Segmented:
    rng, name = np.random.default_rng(settings.random_state), unused("segment", data)
    blank = Column(Field(name, "nominal", ("1",), "integer"), np.zeros(data.n_rows, np.int32))
    training = TrainingSet(columns=(*data.columns, blank), n_rows=data.n_rows, weights=data.weights)
    coding, centres, chart, units = train_map(training, settings, rng)
    groups = merged(centres, chart, settings.segments)
    count = int(groups.max()) + 1
    if settings.segments and count < settings.segments:
        note(f"The rows lie on only {counted(count, 'unit')}, so there are that many segments.")
    field = Field(name, "nominal", tuple(str(at + 1) for at in range(count)), "integer")
    training = replace(training, columns=(*data.columns, Column(field, groups[units].astype(np.int32))))
    outputs = np.where(groups[:, None] == np.arange(count), 0, -CERTAIN)
    form = Prototypes(training.schema, coding, centres, None, outputs, np.zeros(len(data.columns)), chart)
    if count == 1:
        return Segmented(form, (_counted(Rule(all_of([]), OneOf(name, ("1",))), training),))
    targets = Targets.of(training)
    sample = targets.sample(DESCRIBED_ROWS, rng).data
    even = sample.row_weights() / sample.class_weights()[sample.target.cells]  # a small segment gets cuts too
    inputs = [_Binned.of(column, even) for column in sample.inputs]
    rules = (
        Rule(
            _description(inputs, sample.target.cells == at, sample.row_weights(), settings.max_conditions),
            OneOf(name, (level,)),
        )
        for at, level in enumerate(field.levels)
    )
    return Segmented(with_reliance(form, targets, rng), tuple(_counted(rule, training) for rule in rules))


def merged(centres: Floats, chart: Chart, wanted: int | None) -> Ints:
    """Each unit's segment, from 0 by falling size. Units with no rows join a neighbour before all else."""
    if wanted == 1:
        return np.zeros(len(centres), np.int64)
    one, other = chart.grid.neighbours()
    one, other = one[one < other], other[one < other]
    means, sizes = centres.copy(), np.where(chart.hits > 0, chart.hits, 1e-30 * chart.hits.max())

    def prices(edges: Flags | slice) -> Floats:
        a, b = one[edges], other[edges]
        return ((means[a] - means[b]) ** 2).sum(axis=1) / (1 / sizes[a] + 1 / sizes[b])

    costs, groups = prices(slice(None)), np.arange(len(centres))
    stages, paid = {len(centres): groups}, {}
    for count in range(len(centres), 1, -1):
        checkpoint()
        edge = int(np.argmin(costs))
        a, b, paid[count] = one[edge], other[edge], costs[edge]
        means[a] += (means[b] - means[a]) * (sizes[b] / (sizes[a] + sizes[b]))
        sizes[a] += sizes[b]
        one[one == b], other[other == b] = a, a
        touched = (one == a) | (other == a)
        costs[touched] = np.where(one[touched] == other[touched], np.inf, prices(touched))
        stages[count - 1] = groups = np.where(groups == b, a, groups)
    filled = int(np.count_nonzero(chart.hits))
    # How much dearer the next merge is than the last. The count offsets the first split's usual lead.
    steps = {k: k * paid[k] / max(paid[k + 1], 1e-12) for k in range(2, min(MOST_CHOSEN, filled // 2) + 1)}
    groups = stages[min(wanted or max(steps, key=steps.__getitem__, default=2), filled)]
    groups = np.unique(groups, return_inverse=True)[1]
    return np.argsort(np.argsort(-np.bincount(groups, chart.hits), kind="stable"))[groups]


class _Binned(NamedTuple):
    """An input's axis, and each row's bin on it. The last bin holds the missing cells."""

    axis: Axis
    codes: Array

    @classmethod
    def of(cls, column: Column, weights: Floats) -> _Binned:
        axis = axis_of(column, weights)
        return cls(axis, axis.bins(column.cells))

    def best(self, inside: Floats, outside: Floats, total: float) -> tuple[float, Flags]:
        """The bins whose rows have the best F-score: a run of ordered ones, or the purest levels.

        The missing cells may join them, or stand alone.
        """
        hits, misses = (np.bincount(self.codes, weights, self.axis.size) for weights in (inside, outside))
        rows, size = hits + misses, self.axis.size - 1
        purity = hits[:-1] / np.maximum(rows[:-1], 1e-300)
        order = np.arange(size) if self.axis.ordered else np.argsort(-purity, kind="stable")
        right, covered = (np.append(0, np.cumsum(part[order])) for part in (hits, rows))
        blanks, starts = np.arange(2)[:, None, None], np.arange(size if self.axis.ordered else 1)[:, None]
        ends = np.arange(size + 1)
        found = right - right[starts] + blanks * hits[-1]
        scores = 2 * found / (np.abs(covered - covered[starts]) + blanks * rows[-1] + total)
        # A bound, or a word on missing cells, that hardly matters is left off.
        scores -= GAIN / 2 * (blanks + (starts > 0) + self.axis.ordered * (ends < size))
        blank, start, end = np.unravel_index(np.where(ends >= starts, scores, -1).argmax(), scores.shape)
        kept = np.zeros(size + 1, np.bool_)
        kept[order[start:end]], kept[-1] = True, blank
        return 2 * float(hits @ kept) / float(rows @ kept + total), kept


def _description(inputs: list[_Binned], inside: Flags, weights: Floats, most: int) -> Formula:
    """Add the condition that most raises the F-score, and after each, fit the earlier ones again."""
    chosen: dict[int, Flags] = {}
    total = float(weights @ inside)

    def best(at: int) -> tuple[float, Flags]:
        live = weights.copy()
        for other in chosen.keys() - {at}:
            live *= chosen[other][inputs[other].codes]
        return inputs[at].best(live * inside, live * ~inside, total)

    score, candidates = float(2 * total / (weights.sum() + total)), list(range(len(inputs)))
    while len(chosen) < min(most, len(inputs)):
        checkpoint()
        found = {at: best(at) for at in candidates if at not in chosen}
        candidates = sorted(sorted(found, key=lambda at: -found[at][0])[:MOST_CANDIDATES])
        winner = max(found, key=lambda at: found[at][0])
        if found[winner][0] < score + GAIN:
            break
        chosen[winner] = found[winner][1]
        for at in chosen:
            score, chosen[at] = best(at)
    return all_of(inputs[at].axis.condition(kept) for at, kept in chosen.items() if not kept.all())


def _counted(rule: Rule, data: TrainingSet) -> Rule:
    return Rule(rule.antecedent, rule.succedent, rule.count(data))

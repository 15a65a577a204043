"""From a network to a rule set of boxes, with its fidelity on rows that did not shape it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from glassmine.base.arrays import Floats, Ints
from glassmine.base.words import counted, listing
from glassmine.data.column import Column
from glassmine.data.dataset import Dataset, TrainingSet
from glassmine.forms.network import Network
from glassmine.forms.ruleset import RuleSet
from glassmine.forms.ruleset_counting import rule_set
from glassmine.forms.scores import prediction
from glassmine.learners.extract.covering import Coverer
from glassmine.learners.extract.grid import Grid, axis_of
from glassmine.learners.extract.queries import query_points
from glassmine.learners.extract.subject import Subject
from glassmine.logic.condition import Formula, first_holding

MOST_RULES = MOST_INPUTS = 200
ABSENT = 1e-9  # the weight of a class that no row has


class Boxes(NamedTuple):
    """A list of rules. ``outcomes`` has one more entry than ``antecedents``, for the default."""

    antecedents: tuple[Formula, ...]
    outcomes: Ints

    def deciding(self, data: Dataset) -> Ints:
        """The first rule that holds on each row."""
        return first_holding(self.antecedents, data)


def grid_of(rows: Dataset, points: Dataset) -> Grid:
    return Grid([axis_of(column, rows.weights) for column in rows.columns], points)


def _relied_on(network: Network, rows: Dataset) -> Dataset:
    """The inputs that a condition may test: on a very wide table, those that the network relies on most."""
    if len(rows.columns) <= MOST_INPUTS or not network.reliance.any():
        return rows
    chosen = np.sort(np.argsort(-network.reliance, kind="stable")[:MOST_INPUTS])
    return rows.as_fields(field for at in chosen if (field := network.schema.inputs[at]).name in rows)


def fit_boxes(subject: Subject, max_rules: int | None, rng: np.random.Generator) -> list[Boxes]:
    """A list of each size that is worth having, shortest first."""
    rows = subject.rows.subset(subject.shaping)
    points, real = query_points(subject.network, rows, rng)
    grid = grid_of(_relied_on(subject.network, rows), points)
    labels = subject.outcomes.of_scores(subject.network.scores(points))
    return [
        Boxes(
            tuple(grid.formula(box) for box, _ in entries),
            np.array([*(label for _, label in entries), default]),
        )
        for entries, default, _ in Coverer(grid, labels, real, rows.n_rows).path(
            min(max_rules or MOST_RULES, MOST_RULES)
        )
    ]


def as_rule_set(
    subject: Subject, boxes: Boxes, actual: Column | None, remarks: Sequence[str] = ()
) -> RuleSet:
    """The rules, counted on the ``actual`` target or, where that is not known, on the network's answers."""
    schema, rows = subject.network.schema, subject.rows
    target = actual or Column(schema.target, prediction(subject.scores, schema).values)
    *conclusions, default = (_numbers(subject, boxes) if schema.regression else boxes.outcomes).tolist()
    counting = TrainingSet(columns=(*rows.columns, target), n_rows=rows.n_rows, weights=rows.weights)
    form = rule_set(counting, boxes.antecedents, conclusions, default=default)
    values = form.predict(rows.subset(subject.held)).values
    remarks = [*remarks, *_remarks(subject, boxes, values)]
    if actual is None:
        remarks.insert(0, "The table had no target, so the counts are of the network's answers.")
    return replace(
        form,
        schema=schema,
        totals=np.maximum(form.totals, ABSENT),
        fidelity=subject.fidelity(subject.outcomes.of_values(values)),
        remarks=tuple(remarks),
    )


def _numbers(subject: Subject, boxes: Boxes) -> Floats:
    """For each rule, the network's mean over the rows that it takes, kept inside the rule's interval."""
    rows, output = subject.rows.subset(subject.shaping), subject.scores[subject.shaping, 0]
    rule, weights = boxes.deciding(rows), rows.row_weights()
    edges, numbers = np.array([output.min(), *subject.outcomes.cuts, output.max()]), []
    for number, outcome in enumerate(boxes.outcomes):
        low, high = np.sort(edges[outcome : outcome + 2])
        taken, margin = rule == number, (high - low) / 100
        mean = np.average(output[taken], weights=weights[taken]) if taken.any() else low / 2 + high / 2
        numbers.append(np.clip(mean, low + margin, high - margin))
    return np.array(numbers)


def _remarks(subject: Subject, boxes: Boxes, values: Floats) -> list[str]:
    schema = subject.network.schema
    remarks = [
        "The rules stand in for a neural network. Agreement with it is measured on "
        f"{counted(len(subject.held), 'row')} that did not shape them."
    ]
    if not schema.regression:
        given = np.flatnonzero(np.bincount(subject.answers))
        if unsaid := [schema.classes[i] for i in np.setdiff1d(given, boxes.outcomes)]:
            remarks.insert(
                0, f"No rule concludes {listing(unsaid)}, though the network does. See `max_rules`."
            )
    return remarks + subject.on_numbers(values)

"""What the page is told, as plain values. Numbers that are read exactly, such as cuts, come with their text."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from msgspec.structs import replace

from glassmine.api.builder import scores_of
from glassmine.api.model import Model
from glassmine.base.arrays import Array, Floats, Ints
from glassmine.base.errors import GlassmineError
from glassmine.data.bins import roundest
from glassmine.data.column import Column
from glassmine.data.schema import value_text
from glassmine.draw.picture import colours
from glassmine.evaluation.assessment import Assessment
from glassmine.evaluation.nodes import node_totals
from glassmine.export.dialects import DIALECTS
from glassmine.export.where import where
from glassmine.forms.tree import Tree
from glassmine.forms.tree_nodes import Node
from glassmine.learners.builder.directives import Directive, cut_value, path_of, written_cut
from glassmine.logic.condition import conditions, conjuncts, name_in_rule
from glassmine.studio.desk import Desk

type View = dict[str, Any]

BARS = 40  # of a histogram
GAPS = 400  # the most places to which a cut can be dragged
MOST_LEVELS = 500  # that can be regrouped on the page
MOST_CLASSES = 12  # in a confusion matrix
LONGEST_NAME = 30  # characters of a column's name on a card, which must leave room for the values
MOST_OFFERS, MOST_ROWS, MOST_NUGGETS = 60, 100, 12
DEPTHS = np.linspace(0, 1, 101)


class Views:
    def __init__(self, desk: Desk) -> None:
        self.desk, self.builder = desk, desk.builder
        self.data = desk.builder.workshop.data

    def setup(self) -> View:
        """What no edit changes."""
        builder, schema = self.builder, self.data.schema
        return {
            "data": builder.training.name,
            "target": schema.target.name,
            "method": builder.method.title.removesuffix(" tree"),
            "classes": schema.classes,
            "colours": colours(len(schema.classes)),
            "positive": schema.positive,
            "columns": [field.name for field in schema.inputs],
            "training": builder.training.n_rows,
            "heldOut": 0 if builder.held_out is None else builder.held_out.n_rows,
            "notices": self.desk.notices,
            "file": self.desk.file.name,
            "dialects": list(DIALECTS),
        }

    def state(self) -> View:
        builder, tree = self.builder, self.builder.tree
        nodes, (drafts, position) = tree.nodes(), builder.history
        held: list[View | None] = [None] * len(nodes)
        if builder.held_out is not None:
            totals = node_totals(tree, builder.model.fitted.prepared(builder.held_out), builder.held_out)
            held = [self._mix(weight, sums) for weight, *sums in totals.tolist()]
        return {
            "revision": self.desk.revision,
            "undo": drafts[position].label if position else None,
            "redo": drafts[position + 1].label if position + 1 < len(drafts) else None,
            "nodes": [
                _branch(node) | {"id": name, "parent": node.parent, "column": node.column, "held": other}
                for name, node, other in zip(builder.names, nodes, held, strict=True)
            ],
            "scores": self._scores(builder.model),
        }

    @cached_property
    def automatic(self) -> View:
        return self._scores(self.builder.automatic)

    def _scores(self, model: Model) -> View:
        return {"leaves": model.size} | {
            rows: _assessed(assessment) for rows, assessment in self.builder.assessments(model).items()
        }

    def _mix(self, weight: float, sums: list[float]) -> View:
        """``sums`` are the weights of the classes, or the weighted sum of a number."""
        if self.data.schema.regression:
            return {"rows": weight, "mean": sums[0] / weight if weight else None}
        return {"rows": weight, "counts": sums}

    def candidates(self, node: str) -> View:
        offers, current = self.builder.offers(node), self._split_of(node)
        listed = [
            _stump(offer.stump)
            | {"column": offer.split.column, "strength": offer.strength, "advised": offer.advised}
            | {"inUse": current is not None and replace(offer.split, missing=current.missing) == current}
            for offer in offers[:MOST_OFFERS]
        ]
        return {"offers": listed, "more": len(offers) - len(listed)}

    def _split_of(self, node: str) -> Directive | None:
        drafts, position = self.builder.history
        return drafts[position].splits.get(path_of(node))

    def column(self, node: str, name: str | None) -> View:
        """A column by class within a node, and a split to start from: the one in use, or else the method's."""
        here, workshop = self.builder.cases(node), self.builder.workshop
        survey, current = workshop.adviser.survey(here), self._split_of(node)
        name = name or (current.column if current else workshop.fields[(survey.order or [0])[0]].name)
        field, (row, weight) = workshop.field(name), self.builder.members(node)
        start, position = Directive(name), workshop.fields.index(field)
        if current is not None and current.column == name:
            start = current
        elif position in survey.order:
            start = workshop.adviser.directive(survey.split_on(position))[0]
        column, target = Column(field, self.data[name].cells[row]), self.data.target.cells[row]
        known = ~column.missing
        view = {"column": name, "kind": field.kind, "start": start, "policy": workshop.adviser.missing}
        view |= {"blank": self._tallies(column.missing - 1, 1, target, weight)[0]}
        if not known.any():
            raise GlassmineError("No row of this node has a value in this column.")
        if not field.categorical:
            return view | self._histogram(column.cells[known], start, target[known], weight[known])
        tallies = self._tallies(column.cells, len(field.levels), target, weight)
        levels = [
            tally | {"name": level}
            for level, tally in zip(field.levels, tallies, strict=True)
            if tally["rows"]
        ]
        if len(levels) > MOST_LEVELS:
            raise GlassmineError(
                f"This column has over {MOST_LEVELS} levels here. Group them with gm.TreeBuilder."
            )
        return view | {"levels": levels}

    def _tallies(self, bins: Ints, size: int, target: Array, weight: Floats) -> list[View]:
        """The mix in each bin. A bin below 0 is left out."""
        width, inside = len(self.data.schema.classes), bins >= 0
        bins, target, weight = bins[inside], target[inside], weight[inside]
        cells, parts = (bins * width + target, weight) if width else (bins, weight * target)
        sums: list[Any] = np.bincount(cells, parts, size * (width or 1)).reshape(size, -1).tolist()
        return list(map(self._mix, np.bincount(bins, weight, size).tolist(), sums, strict=True))

    def _histogram(self, cells: Floats, start: Directive, target: Array, weight: Floats) -> View:
        """Bars of a round width, and the gaps between values as ``[value, text]``, each at its roundest point."""
        field, strict = self.builder.workshop.field(start.column), self.builder.workshop.adviser.strict
        values = np.unique(cells)
        low, high = float(values[0]), float(values[-1])
        whole = bool((values == np.floor(values)).all())
        rough = max(high / BARS - low / BARS, float(whole)) or abs(low) or 1.0
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * n for n in (1, 2, 5, 10) if power * n >= rough)
        origin = math.floor(low / step) * step - 0.5 * whole
        bins = np.maximum((cells / step - origin / step) // 1, 0).astype(np.int64)
        places = np.unique(np.searchsorted(values, np.linspace(low, high, GAPS)).clip(1, None))
        places = np.arange(1, len(values)) if len(values) <= GAPS else places
        gaps = [_roundest(*values[i - 1 : i + 1].tolist()) for i in places]

        def marked(cut: float | str) -> tuple[float, str]:
            return (value := cut_value(cut, field)), value_text(value, field.kind)

        return {
            "origin": origin,
            "step": step,
            "bars": self._tallies(bins, int(bins.max()) + 1, target, weight),
            "gaps": [marked(written_cut(gap, field, strict)) for gap in gaps],
            "cuts": [marked(cut) for cut in start.cuts],
        }

    def preview(self, node: str, split: Directive) -> View:
        here, workshop = self.builder.cases(node), self.builder.workshop
        complete = workshop.completed(here, split)
        return _stump(workshop.preview(here, complete)) | {"missing": complete.missing}

    def rule(self, node: str, dialect: str) -> View:
        """``plain`` SQL says what the words say. The ``exact`` clause also follows surrogates and preparation."""
        rule, exact = self.builder.rule(node), self.builder.sql(node, dialect)
        raw = self.builder.model.fitted.preparation.inputs is None
        plain = where(rule, self.data.schema.inputs, dialect) if raw else exact
        return {"conditions": [str(part) for part in conjuncts(rule)], "plain": plain, "exact": exact}

    def rows(self, node: str) -> View:
        row = np.sort(self.builder.members(node)[0])
        first = self.data.take(row[:MOST_ROWS])
        tested = {condition.column for condition in conditions(self.builder.rule(node))}
        columns = (first.target, *sorted(first.inputs, key=lambda column: column.name not in tested))
        cells = zip(*map(_texts, columns), strict=True)
        return {"columns": [column.name for column in columns], "rows": list(cells), "total": len(row)}

    def nuggets(self, node: str) -> View:
        found = self.builder.nuggets(node)
        listed = [
            {"if": str(rule.antecedent), "then": str(rule.succedent), "rows": table.cover}
            | {"right": table.confidence, "overall": table.prevalence}
            for rule in found[:MOST_NUGGETS]
            if (table := rule.table) is not None
        ]
        return {"nuggets": listed, "total": len(found), "summary": found.found.summary()}


def _branch(node: Node) -> View:
    mix = {"mean": node.prediction} if node.counts is None else {"counts": node.counts}
    condition = str(node.condition) if node.id else "All rows"
    name = next((name_in_rule(part.column) for part in conditions(node.condition)), "")
    short = name if len(name) <= LONGEST_NAME else f"{name[:13]}…{name[-10:]}"
    return {
        "condition": condition,
        "label": condition.replace(name, short),
        "name": short,
        "prediction": node.prediction,
        "statistics": node.statistics,
        "train": mix | {"rows": node.weight},
    }


def _stump(tree: Tree) -> View:
    top, *branches = tree.nodes()
    return {"statistics": top.statistics, "branches": [_branch(node) for node in branches]}


def _assessed(assessment: Assessment) -> View:
    view: View = dict(scores_of(assessment.outcomes))
    if assessment.curve is not None:
        view["gains"] = assessment.curve.gain(DEPTHS).round(4).tolist()
    if 0 < len(assessment.outcomes.schema.classes) <= MOST_CLASSES:
        view["confusion"] = assessment.confusion.tolist()
    return view


def _texts(column: Column) -> list[str | None]:
    field, cells = column.field, column.cells.tolist()
    return [
        None if blank else field.levels[cell] if field.categorical else value_text(cell, field.kind)
        for cell, blank in zip(cells, column.missing, strict=True)
    ]


def _roundest(low: float, high: float) -> float:
    """Strictly between two values, if a number can be."""
    return roundest(math.nextafter(low, high), high) if math.nextafter(low, high) < high else low

"""The premises of an ANFIS: bell-shaped sets of numbers, which are tuned, and fixed grades of levels."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs

from glassmine.base.arrays import Floats, Ints
from glassmine.data.bins import tidy
from glassmine.data.schema import Schema
from glassmine.forms.fuzzy_sets import Bell, Grades, Variable, shown
from glassmine.learners.fuzzy.assembly import ANY
from glassmine.learners.fuzzy.partitions import degrees_of, graded
from glassmine.learners.targets import Targets

# A bell's centre, width and slope. Within these, a product of twelve degrees cannot underflow.
LEAST, MOST = np.array([[-0.5], [0.01], [0.5]]), np.array([[1.5], [10], [5]])
NARROWEST = 0.05  # of a cluster's bell at the start
FAINTEST = 0.05  # the least grade of a level in a cluster
ALIKE = 0.5  # a cluster whose grades are all at least this says nothing about the input


def _scaled(variable: Variable, targets: Targets) -> Floats:
    cells = targets.data.inputs[variable.input].cells.clip(variable.low, variable.high)
    return (cells - variable.low) / (variable.high - variable.low)


@dataclass(frozen=True)
class Rows:
    """Rows as the premises see them: for each bell its input on a scale from 0 to 1, and each rule's fixed part."""

    cells: Floats
    fixed: Floats


@dataclass(frozen=True)
class Premises:
    """``bells`` has rows of centres, widths and slopes, on the scale from an input's least value to its greatest.

    It has a column for each set of each numeric variable, in order; those variables' own sets give only the
    labels, and a set with none is named after its centre.
    """

    variables: Sequence[Variable]
    antecedents: Ints
    bells: Floats

    @classmethod
    def grid(cls, variables: Sequence[Variable]) -> Premises:
        """A rule for every combination of sets, with evenly spaced bells that cross at a half."""
        counts = [len(variable.sets) for variable in variables]
        bells = [
            (at / (count - 1), 0.5 / (count - 1), 2.0)
            for variable, count in zip(variables, counts, strict=True)
            if _numeric(variable)
            for at in range(count)
        ]
        cells = np.array(list(itertools.product(*map(range, counts))), np.int64)
        return cls(variables, cells, np.reshape(bells, (-1, 3)).T)

    @classmethod
    def clusters(cls, variables: Sequence[Variable], targets: Targets, cluster: Ints) -> Premises:
        """A rule for each cluster, with sets of its own."""
        count = int(cluster.max()) + 1
        antecedents = np.tile(np.arange(count)[:, None], len(variables))
        members = (cluster == np.arange(count)[:, None]) * targets.weights
        named, bells = [], []
        for at, variable in enumerate(variables):
            if _numeric(variable):
                cells = _scaled(variable, targets)
                cells = np.nan_to_num(cells, nan=float(np.nanmean(cells)))
                centres = members @ cells / members.sum(axis=1)
                spreads = np.sqrt(
                    (members * (cells - centres[:, None]) ** 2).sum(axis=1) / members.sum(axis=1)
                )
                bells += [
                    (centre, max(1.5 * spread, NARROWEST), 2.0)
                    for centre, spread in zip(centres, spreads, strict=True)
                ]
                named.append(structs.replace(variable, sets=(Bell("", 0, 1, 1),) * count))
            else:
                sets = tuple(_grades(variable, targets, own) for own in members)
                antecedents[[min(fuzzy.degrees) >= ALIKE for fuzzy in sets], at] = ANY
                named.append(structs.replace(variable, sets=sets))
        return cls(
            named, antecedents if count > 1 else np.full_like(antecedents, ANY), np.reshape(bells, (-1, 3)).T
        )

    def rows(self, targets: Targets) -> Rows:
        cells, fixed = [], np.ones((len(self.antecedents), targets.data.n_rows))
        for variable, sets in zip(self.variables, self.antecedents.T, strict=True):
            if _numeric(variable):
                cells += [_scaled(variable, targets)] * len(variable.sets)
            else:
                fixed[sets != ANY] *= degrees_of([variable], targets)[0][sets[sets != ANY]]
        return Rows(np.reshape(cells, (-1, targets.data.n_rows)), fixed)

    def uses(self) -> Floats:
        """1 where a rule (row) has a bell (column)."""
        own = zip(self.variables, self.antecedents.T, strict=True)
        parts = [
            sets[:, None] == np.arange(len(variable.sets)) for variable, sets in own if _numeric(variable)
        ]
        return np.hstack([np.zeros((len(self.antecedents), 0)), *parts])

    def _powers(self, rows: Rows) -> tuple[Floats, Floats, Floats]:
        """u = (x - centre) / width, ln |u| and |u| ** (2 * slope). A missing x is taken to be at the centre."""
        centre, width, slope = self.bells[:, :, None]
        offsets = (rows.cells - centre) / width
        offsets[~(np.abs(offsets) > 1e-20)] = 1e-20
        logs = np.log(np.abs(offsets))
        return offsets, logs, np.exp(2 * slope * logs)

    def shares(self, rows: Rows) -> Floats:
        """The normalised strength of each rule (row) on each row (column)."""
        strengths = np.exp(-self.uses() @ np.log1p(self._powers(rows)[2])) * rows.fixed
        return strengths / strengths.sum(axis=0)

    def gradient(self, rows: Rows, pulls: Floats) -> Floats:
        """From the error's derivative by the log strength of each rule on each row, its derivative by ``bells``."""
        offsets, logs, powers = self._powers(rows)
        pulls = self.uses().T @ pulls * (powers / (1 + powers))
        _, width, slope = self.bells
        return 2 * np.array(
            [
                slope / width * (pulls / offsets).sum(axis=1),
                slope / width * pulls.sum(axis=1),
                -(pulls * logs).sum(axis=1),
            ]
        )

    def moved(self, step: Floats) -> Premises:
        return replace(self, bells=np.clip(self.bells + step, LEAST, MOST))

    def in_units(self, schema: Schema) -> list[Variable]:
        """The variables as a form holds them. Sets that rules share are named in the order of their centres."""
        variables, bells = [], iter(self.bells.T.tolist())
        for variable in self.variables:
            if _numeric(variable):
                field, span = schema.inputs[variable.input], variable.high - variable.low
                own, sets = list(itertools.islice(bells, len(variable.sets))), []
                for (centre, width, slope), rank in zip(
                    own, np.argsort(np.argsort([bell[0] for bell in own])), strict=True
                ):
                    middle, grain = variable.low + centre * span, width * span / 1000
                    near = min(max(tidy(middle, 100 * grain), variable.low), variable.high)
                    label = variable.sets[rank].label or f"about {shown(near, field)}"
                    sets.append(Bell(label, tidy(middle, grain), tidy(width * span, grain), round(slope, 3)))
                variable = structs.replace(variable, sets=tuple(sets))
            variables.append(variable)
        return variables


def _numeric(variable: Variable) -> bool:
    return not isinstance(variable.sets[0], Grades)


def _grades(variable: Variable, targets: Targets, members: Floats) -> Grades:
    """How much of each level lies in the cluster, against the level of which most does."""
    column = targets.data.inputs[variable.input]
    size, usual = len(column.field.levels) + 1, members.sum() / targets.weights.sum()
    inside = (np.bincount(column.cells + 1, members, size) + usual) / (
        np.bincount(column.cells + 1, targets.weights, size) + 1
    )
    degrees = np.maximum(inside[1:] / inside[1:].max(), FAINTEST).round(2)
    return graded(column.field, np.append(degrees, 1), np.flatnonzero(degrees >= 0.5))

"""CN4 (Bruha and Kočková, 1994): CN2 with intervals, five treatments of unknown values, and costs of inputs."""

from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from glassmine.base.arrays import Floats
from glassmine.base.errors import GlassmineError, unknown
from glassmine.base.notices import note
from glassmine.base.words import counted
from glassmine.data.dataset import TrainingSet
from glassmine.forms.ruleset import RuleSet
from glassmine.learners.method import Method
from glassmine.learners.rules.beam import Beam, BeamSettings, fine_rows
from glassmine.learners.rules.rows import Rows


class Cn4Settings(BeamSettings, frozen=True, kw_only=True):
    unknown: Annotated[
        Literal["value", "ignore", "common", "fraction", "any"],
        Meta(
            description="An unknown cell is a `value` of its own, the most `common` one, a `fraction` of each "
            "or `any` that is asked for; `ignore` searches the complete rows only."
        ),
    ] = "value"
    input_costs: Annotated[
        dict[str, Annotated[float, Meta(ge=0, le=1e12)]] | None,
        Meta(description="What each input costs to measure, by name. Others are free."),
    ] = None
    cost_weight: Annotated[
        float, Meta(ge=0, le=1, description="How much the costs of inputs count, from 0 to 1.")
    ] = 0.5


def fit(data: TrainingSet, settings: Cn4Settings) -> RuleSet:
    costs = settings.input_costs or {}
    for name in sorted(costs.keys() - set(data.names[:-1])):
        raise unknown("input", name, data.names[:-1])
    rows = fine_rows(_complete(data) if settings.unknown == "ignore" else data, settings.bins)
    return Beam(
        rows,
        settings,
        mass=_mass(rows, settings.unknown),
        costs=np.array([costs.get(scale.field.name, 0.0) for scale in rows.grid.scales]),
        cost_weight=settings.cost_weight,
        free_blanks=settings.unknown == "value",
        intervals=True,
        weights=rows.by_place(rows.data.row_weights()) if settings.unknown == "fraction" else None,
    ).rule_set(data)


def _complete(data: TrainingSet) -> TrainingSet:
    holed = np.zeros(data.n_rows, dtype=np.bool_)
    for column in data.inputs:
        holed |= column.missing
    if holed.all():
        raise GlassmineError("Every row has a missing cell, so unknown='ignore' leaves none. Use 'value'.")
    if holed.any():
        note(f"The search for rules ignores {counted(holed.sum(), 'row')} with a missing cell.")
    return data.take(np.flatnonzero(~holed))


def _mass(rows: Rows, treatment: str) -> Floats:
    """How much of an unknown cell each category stands for."""
    mass = np.full(rows.grid.size, float(treatment == "any"))
    if treatment not in ("common", "fraction"):
        return mass
    for column, scale in enumerate(rows.grid.scales):
        known = np.bincount(scale.codes, rows.data.weights, scale.size)[:-1]
        own = mass[rows.grid.span(column)][:-1]
        if treatment == "fraction":
            own[:] = known / known.sum()
        elif scale.field.categorical:
            own[known.argmax()] = 1
        else:
            cells = rows.data[scale.field.name]
            mean = np.average(cells.cells[~cells.missing], weights=rows.data.row_weights()[~cells.missing])
            own[np.searchsorted(scale.cuts, mean)] = 1
    return mass


METHOD = Method(
    "cn4", "CN4 rule set", "CN2 with intervals, unknown values and costs of inputs", Cn4Settings, fit
)

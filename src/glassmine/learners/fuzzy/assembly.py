"""From a learner's rules to a finished system: its counts, its probabilities and its importances."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from msgspec import Meta
from msgspec.structs import replace

from glassmine.base.arrays import Floats, Ints
from glassmine.base.words import counted
from glassmine.data.column import Column
from glassmine.forms.coding import Coding
from glassmine.forms.form import decide
from glassmine.forms.fuzzy import FuzzyRule, FuzzySystem, Inference
from glassmine.forms.fuzzy_sets import Variable
from glassmine.learners.fuzzy.partitions import MOST_SETS
from glassmine.learners.targets import SHUFFLED_ROWS, Targets
from glassmine.logic.condition import first_holding

Sets = Annotated[int, Meta(ge=2, le=MOST_SETS, description="Fuzzy sets of each input.")]
MaxInputs = Annotated[int, Meta(ge=1, le=12, description="Most inputs that the rules may use.")]

ANY = -1  # in a table of antecedents: the rule has no condition on this input
SMOOTHINGS = np.array([0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5])
CALIBRATION_ROWS = 10_000


def assemble(
    targets: Targets,
    variables: Sequence[Variable],
    antecedents: Ints,
    conclusions: Floats,
    inference: Inference,
    rng: np.random.Generator,
    coding: Coding | None = None,
) -> FuzzySystem:
    """``antecedents`` has a row for each rule, and for each variable the position of a set, or ``ANY``.

    Variables that no rule names are dropped. ``conclusions`` are in the target's own units.
    """
    named = np.flatnonzero((antecedents != ANY).any(axis=0))
    rules = tuple(
        FuzzyRule(tuple((v, s) for v, s in enumerate(row) if s != ANY))
        for row in antecedents[:, named].tolist()
    )
    system = FuzzySystem(
        schema=targets.data.schema,
        variables=tuple(variables[at] for at in named.tolist()),
        antecedents=rules,
        coding=coding or Coding(),
        conclusions=conclusions,
        inference=inference,
        default=np.array([targets.scale.mean])
        if targets.data.schema.regression
        else targets.data.class_weights() / targets.data.class_weights().sum(),
        smoothing=float(SMOOTHINGS[0]),
        reliance=np.zeros(0),
    )
    if not system.schema.regression:
        system = replace(system, smoothing=_smoothing(system, targets.sample(CALIBRATION_ROWS, rng)))
    system = _with_crisp_reading(_with_covers(system, targets), targets)
    return replace(system, reliance=_reliance(system, targets.sample(SHUFFLED_ROWS, rng), rng))


def _smoothing(system: FuzzySystem, targets: Targets) -> float:
    """The one with the least log loss."""
    degrees = system.degrees(targets.data)
    own, total = (degrees * targets.values).sum(axis=1), degrees.sum(axis=1)
    fired, added = total > 0, SMOOTHINGS[:, None]
    logs = np.log((own[fired] + added) / (total[fired] + degrees.shape[1] * added))
    return float(SMOOTHINGS[np.argmax(logs @ targets.weights[fired])])


def _with_covers(system: FuzzySystem, targets: Targets) -> FuzzySystem:
    firings = system.firings(targets.data)
    strongest = np.concatenate(
        [np.vstack([np.zeros(len(f.outputs)), f.strengths.T]).argmax(axis=0) for f in firings]
    )
    silent, *covers = np.bincount(strongest, targets.data.row_weights(), 1 + system.size).tolist()
    return replace(
        system,
        antecedents=tuple(
            replace(rule, cover=cover) for rule, cover in zip(system.antecedents, covers, strict=True)
        ),
        remarks=(f"In training, {counted(silent, 'row')} met no rule.",) if silent else (),
    )


def _with_crisp_reading(system: FuzzySystem, targets: Targets) -> FuzzySystem:
    if (crisp := system.crisp()) is None:
        return system
    data, classes = targets.data, decide(system.conclusions[:, 0], system.schema)
    first, given = first_holding([rule.antecedent for rule in crisp], data), system.predict(data).values
    answers = np.append(classes, -1)[first]
    # Rows under no crisp rule get the class that the fuzzy rules give most of them.
    left = answers < 0
    votes = np.bincount(given[left], targets.weights[left], len(system.default))
    otherwise = int(votes.argmax() if left.any() else decide(system.default[None], system.schema)[0])
    answers[left] = otherwise
    tables = data.each(lambda rule: rule.count(data), crisp)
    return replace(
        system,
        antecedents=tuple(
            replace(own, table=table) for own, table in zip(system.antecedents, tables, strict=True)
        ),
        fidelity=float(np.average(answers == given, weights=targets.weights)),
        otherwise=otherwise,
    )


def _reliance(system: FuzzySystem, targets: Targets, rng: np.random.Generator) -> Floats:
    data, order, used = targets.data, rng.permutation(targets.data.n_rows), system.used()
    shuffled = (
        (
            index,
            system.predict(
                data.with_inputs(Column(c.field, c.cells[order]) if c is column else c for c in data.inputs)
            ),
        )
        for index, column in enumerate(data.inputs)
        if column.field in used
    )
    return targets.reliance(system.predict(data), shuffled)

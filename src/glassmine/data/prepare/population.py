"""What happens before any fold is drawn: which rows are studied, and what is to be predicted.

Only steps that learn nothing may run here. Filters and the target's steps then have done their work.
The other steps run again in each fold, so inputs stay raw, as they will be in a table to be scored.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import msgspec
import numpy as np
from msgspec import structs

from glassmine.base.arrays import Flags
from glassmine.base.errors import GlassmineError, unknown
from glassmine.base.notices import collected, note, silenced
from glassmine.base.words import listing, quoted
from glassmine.data.column import Column
from glassmine.data.dataset import Dataset, TrainingSet
from glassmine.data.options import Roles
from glassmine.data.prepare.chain import Chain
from glassmine.data.prepare.column_steps import Derive
from glassmine.data.prepare.input_steps import Drop
from glassmine.data.prepare.row_steps import Filter
from glassmine.data.prepare.step import OnColumns, Step
from glassmine.data.prepare.transforms import Computed
from glassmine.data.prepare.workbench import Workbench, every_column
from glassmine.data.roles import Problem, for_training, is_identifier
from glassmine.data.schema import Field


class Population(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """How to test on a raw table: ``chain`` makes the target, the weights and the conditions ``filters``."""

    chain: Chain
    filters: tuple[str, ...] = ()

    def leading_to(self, names: Iterable[str]) -> Population:
        return Population(self.chain.leading_to([*names, *self.filters], any_level=True), self.filters)

    def holds(self, columns: Mapping[str, Column], n_rows: int) -> Flags:
        """Which rows pass every filter, given what the chain made of them."""
        passed = np.ones(n_rows, dtype=np.bool_)
        for name in self.filters:
            passed &= columns[name].as_field(Field(name, "nominal", ("true",))).cells == 0
        return passed


@dataclass(frozen=True)
class Plan:
    """The ``steps`` for each fold, and the ``record`` of those that have already run.

    ``derived`` columns are in the training set to be seen and audited; a fold makes them afresh.
    ``hidden`` columns are never inputs, even if a step makes them. ``inputs`` are the training set's.
    ``reads`` are the columns that the steps name, whatever their role.
    """

    steps: tuple[Step, ...] = ()
    record: tuple[str, ...] = ()
    derived: frozenset[str] = frozenset()
    hidden: frozenset[str] = frozenset()
    inputs: frozenset[str] = frozenset()
    reads: frozenset[str] = frozenset()
    population: Population | None = None
    weights: Field | None = None  # as the raw column was read

    def fields(self, training: TrainingSet) -> list[Field]:
        """What to read from a test table, before it is known what each model will use."""
        raw = ({*training.names[:-1]} | self.reads) - self.derived
        fields = (column.field for name, column in every_column(training).items() if name in raw)
        return [structs.replace(f, levels=()) if f.name in self.reads else f for f in fields]


@dataclass(frozen=True)
class Task:
    """``training`` is what a pipeline fits.

    ``data`` and ``roles`` are the population after every step that learns nothing, to audit or mine.
    """

    data: Dataset
    roles: Roles
    training: TrainingSet
    steps: Plan
    making: Population | None = None  # from a raw table to ``data``, if steps have changed it


@dataclass
class _Survey:
    """Follows the steps through the whole table. ``fixed`` are the target and the weights."""

    bench: Workbench
    fixed: set[str]
    later: list[Step] = field(default_factory=list)
    record: list[str] = field(default_factory=list)
    filters: list[str] = field(default_factory=list)
    needed: set[str] = field(default_factory=set)  # by the later steps
    learnt: set[str] = field(default_factory=set)  # columns whose cells depend on the fold
    derived: set[str] = field(default_factory=set)  # made without any use of a raw column of that name
    named: set[str] = field(default_factory=set)
    sources: dict[str, set[str]] = field(default_factory=dict)

    def follow(self, step: Step) -> None:
        names = dict.fromkeys([*self.bench.columns, *sorted(self.learnt)])
        reads, writes = set(step.reads(names)), set(step.writes(self.bench.inputs))
        for name in sorted(reads - names.keys()):
            raise unknown("column", name, names)
        self.named |= reads
        if isinstance(step, Derive):
            self.sources[step.name] = reads.union(*(self.sources.get(name, ()) for name in reads))
            self.derived |= writes - self.named
        settled = bool(writes & self.fixed) or (isinstance(step, Derive) and self.tells_target(step.name))
        if step.learns or reads & self.learnt or (not reads and writes & self.learnt):
            if settled:
                raise GlassmineError(
                    f"The step {quoted(type(step).__name__.lower())} cannot make or change "
                    f"{listing(sorted(writes & self.fixed or writes))}: the target and weights must be the "
                    "same in every fold. Use steps that learn nothing, such as given cuts or groups, and put "
                    "them first."
                )
            self.learnt |= writes
            self.later.append(step)
            self.needed |= reads
        elif settled or isinstance(step, Filter):
            self._settle(step)
        else:
            with silenced():  # it speaks when it runs for the model
                step.run(self.bench)
            self.later.append(step)
            self.needed |= reads

    def tells_target(self, name: str) -> bool:
        return self.bench.target in self.sources.get(name, ())

    def _settle(self, step: Step) -> None:
        if isinstance(step, OnColumns) and (inputs := tuple(n for n in step.names if n not in self.fixed)):
            self.follow(structs.replace(step, columns=inputs))
            step = structs.replace(step, columns=tuple(name for name in step.names if name in self.fixed))
        step.run(self.bench)
        self.record.append(self.bench.record[-1])
        if isinstance(step, Filter):  # a test table is filtered by a column that holds the condition
            self.filters.append(f"(filter {len(self.filters) + 1})")
            self.bench.transforms.append(Computed(self.filters[-1], step.sql, step.reads(self.bench.columns)))


def define_task(
    data: Dataset, target: str, roles: Roles, problem: Problem | None, steps: Sequence[Step]
) -> Task:
    """Run the steps that define the population, give the columns their roles, and plan the rest."""
    weights = data[roles.weights].field if roles.weights is not None and roles.weights in data else None
    if not steps:
        return Task(data, roles, for_training(data, target, roles, problem), Plan(weights=weights))
    excluded = roles.excluded
    survey = _Survey(Workbench.of(data, target), {target, *filter(None, [roles.weights])})
    with collected() as notices:
        for step in steps:
            survey.bench.leave_out([*excluded, *survey.fixed])
            survey.follow(step)
        population = _population(data, survey)
        excluded += _unfit_inputs(data, population, survey, [*excluded, *survey.fixed])
    population = replace(population, notices=(*data.notices, *notices))
    roles = replace(
        roles, exclude=[name for name in excluded if name in population or name not in survey.learnt]
    )
    training = for_training(population, target, roles, problem)
    hidden = {*excluded, *(name for name in survey.derived if name in population and name not in training)}
    whole = Chain(tuple(c.field for c in every_column(data).values()), (), tuple(survey.bench.transforms))
    making = Population(whole, tuple(survey.filters))
    tested = making.leading_to(sorted(survey.fixed))
    plan = Plan(
        steps=tuple(survey.later),
        record=tuple(survey.record),
        derived=frozenset(survey.derived - survey.fixed),
        hidden=frozenset(hidden),
        inputs=frozenset(training.names[:-1]),
        reads=frozenset(survey.needed - {target}),
        population=tested if tested.chain.transforms else None,
        weights=weights,
    )
    cleaned = replace(population, columns=tuple(survey.bench[name] for name in population.names))
    dropped = (name for step in steps if isinstance(step, Drop) for name in step.names)
    left_out = [*roles.exclude, *(name for name in dropped if name in cleaned and name not in survey.fixed)]
    training = _with_discarded(training, population, roles)
    return Task(
        cleaned, replace(roles, exclude=left_out), training, plan, making if whole.transforms else None
    )


def _population(data: Dataset, survey: _Survey) -> Dataset:
    """The rows that pass the filters: raw columns, new columns, and the target and weights as they end up."""
    bench = survey.bench
    final = {*survey.fixed, *survey.derived, *filter(survey.tells_target, survey.sources)}
    kept = data if bench.n_rows == data.n_rows else data.take(bench.rows)
    columns = tuple(
        bench[name] if name in final else kept[name]
        for name in bench.columns
        if name in final or name in kept
    )
    changed = {transform.column for transform in bench.transforms} & final
    return replace(kept, columns=columns, source=None, chosen=data.chosen - changed)


def _unfit_inputs(data: Dataset, population: Dataset, survey: _Survey, already: Sequence[str]) -> list[str]:
    """Columns that the steps have turned into leaks, and identifiers that a filter has disguised."""
    target = str(survey.bench.target)
    open_to = [name for name in population.names if name not in already]
    leaks = [name for name in open_to if name in survey.sources.get(target, ()) or survey.tells_target(name)]
    if leaks:
        note(
            f"Left out because the target is computed from them, or they from it: {listing(leaks, most=20)}."
        )
    # A filter leaves gaps in a row counter, which is then no longer known for one.
    raw = [name for name in open_to if name in data and name not in {*data.chosen, *survey.derived, *leaks}]
    counters = [name for name in raw if is_identifier(data[name]) and not is_identifier(population[name])]
    if counters:
        note(f"Left out as identifiers: {listing(counters, most=20)}. To use one, name it in `types`.")
    return [*leaks, *counters]


def _with_discarded(training: TrainingSet, population: Dataset, roles: Roles) -> TrainingSet:
    """Steps may also read what the roles discard outright: the weights and constant columns."""
    absent = sorted(set(population.names) - every_column(training).keys())
    used = ~population[training.target.name].missing
    if roles.weights is not None:
        used &= population[roles.weights].cells > 0
    rows = np.flatnonzero(used)
    extra = (population[name].take(rows) for name in absent)
    return replace(training, excluded=(*training.excluded, *extra))

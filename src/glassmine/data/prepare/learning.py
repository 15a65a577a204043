"""Running steps on training rows, and repeating what was learnt on rows that are scored."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import msgspec
import numpy as np
from msgspec import structs

from glassmine.base.arrays import Floats
from glassmine.base.errors import GlassmineError
from glassmine.base.notices import note, warn
from glassmine.base.words import listing, quoted
from glassmine.data.dataset import Dataset, TrainingSet
from glassmine.data.prepare.chain import Chain
from glassmine.data.prepare.population import Plan, Population
from glassmine.data.prepare.workbench import Workbench
from glassmine.data.schema import Field


class Preparation(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """What a model keeps of its steps. ``record`` says in sentences what was done.

    ``inputs`` leads to the columns that the form uses, and is None if they are raw. ``class_factors`` turn
    the probabilities of balanced classes back into real ones. ``population`` and ``weights`` are needed
    only for testing.
    """

    inputs: Chain | None = None
    class_factors: dict[str, float] = {}
    population: Population | None = None
    record: tuple[str, ...] = ()
    weights: Field | None = None

    def __post_init__(self) -> None:
        if not all(factor > 0 for factor in self.class_factors.values()):
            raise ValueError("class factors must be positive")

    def apply(self, data: Dataset, used: Sequence[Field]) -> Dataset:
        """The columns ``used``, from raw rows. No row is dropped."""
        if self.inputs is None:
            return data
        columns = self.inputs.run(data)
        for field in used:
            if field.name not in columns or columns[field.name].field.categorical != field.categorical:
                raise GlassmineError(
                    f"The model's steps do not give it {quoted(field.name)} as {field.kind}."
                )
            found = columns[field.name].without_unused_levels().field.levels
            if unseen := sorted(set(found).difference(field.levels)):
                note(f"{quoted(field.name)} has new levels ({listing(unseen, 5)}), read as missing.")
        prepared = (columns[field.name].as_field(field) for field in used)
        return Dataset(columns=tuple(prepared), n_rows=data.n_rows, name=data.name)

    def real(self, probabilities: Floats, classes: Sequence[str]) -> Floats:
        """Probabilities for the classes' real shares, from those for the shares that the learner saw."""
        if not self.class_factors:
            return probabilities
        scaled = probabilities * np.array([self.class_factors.get(level, 1.0) for level in classes])
        return scaled / scaled.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class Prepared:
    """``training`` is for the learner. Which transforms are worth keeping depends on what it then uses."""

    training: TrainingSet
    chain: Chain
    rest: Preparation

    def kept_for(self, used: Sequence[Field]) -> Preparation:
        chain = self.chain.leading_to(field.name for field in used)
        return structs.replace(self.rest, inputs=chain if chain.transforms else None)


def run_plan(plan: Plan, bench: Workbench) -> None:
    hidden = plan.hidden | plan.inputs.difference(bench.inputs)  # a caller may have narrowed the inputs
    bench.leave_out(plan.derived)
    for step in plan.steps:
        step.run(bench)
        bench.leave_out(hidden)
        if bench.n_rows == 0:
            raise GlassmineError(f"No row is left after this step. {bench.record[-1]}")


def learn(plan: Plan, data: TrainingSet, seed: int) -> Prepared:
    """Run the plan on these rows alone."""
    if not plan.steps:
        return Prepared(
            data, Chain(), Preparation(population=plan.population, record=plan.record, weights=plan.weights)
        )
    bench = Workbench.of(data, data.target.name, seed)
    raw = tuple(column.field for column in bench.columns.values())
    run_plan(plan, bench)
    ready = bench.training("A model")
    if ready.target.constant and not data.target.constant:
        raise GlassmineError(
            f"The steps in `prepare` leave one value of {quoted(data.target.name)} to learn."
        )
    if bench.class_factors and data.costs:
        warn("Balancing and `costs` both move the decision, so their effects multiply.")
    return Prepared(
        replace(
            data,
            columns=ready.columns,
            n_rows=ready.n_rows,
            weights=ready.weights,
            identifiers=(),
            excluded=(),
        ),
        Chain(raw, transforms=tuple(bench.transforms)),
        Preparation(None, bench.class_factors, plan.population, (*plan.record, *bench.record), plan.weights),
    )

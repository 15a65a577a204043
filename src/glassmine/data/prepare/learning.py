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
from glassmine.data.prepare.population import Plan
from glassmine.data.prepare.transforms import Transform, needed_for
from glassmine.data.prepare.workbench import Workbench, every_column
from glassmine.data.roles import is_constant
from glassmine.data.schema import Field


class Preparation(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """What a model keeps of its steps: ``transforms`` lead from the ``raw`` columns to those its form uses.

    A raw field with no levels takes any that it finds. ``record`` says in sentences what was done.
    ``class_factors`` turn the probabilities of balanced classes back into real ones.
    """

    raw: tuple[Field, ...] = ()
    transforms: tuple[Transform, ...] = ()
    class_factors: dict[str, float] = {}
    record: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        known = {field.name for field in self.raw}
        for transform in self.transforms:
            if not known.issuperset(transform.reads):
                raise ValueError(f"the preparation of {quoted(transform.column)} reads an unknown column")
            known.add(transform.column)
        if not all(factor > 0 for factor in self.class_factors.values()):
            raise ValueError("class factors must be positive")

    def apply(self, data: Dataset, used: Sequence[Field]) -> Dataset:
        """The columns ``used``, from raw rows. No row is dropped."""
        columns = every_column(data)
        if absent := [field.name for field in self.raw if field.name not in columns]:
            raise GlassmineError(f"The model needs {listing(absent)}, which {data.name} does not have.")
        for transform in self.transforms:
            columns[transform.column] = transform.apply(columns, data.n_rows)
        for field in used:
            column = columns[field.name].without_unused_levels()
            if column.field.categorical != field.categorical:
                raise GlassmineError(
                    f"The model needs {quoted(field.name)} to be {field.kind}, and it is not."
                )
            if unseen := sorted(set(column.field.levels).difference(field.levels)):
                note(f"{quoted(field.name)} has new levels ({listing(unseen, 5)}), read as missing.")
        return Dataset(
            columns=tuple(columns[field.name] for field in used), n_rows=data.n_rows, name=data.name
        )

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
    raw: dict[str, Field]
    whole: Preparation

    def kept_for(self, used: Sequence[Field]) -> Preparation:
        transforms, needed = needed_for(self.whole.transforms, (field.name for field in used))
        if not transforms:
            return structs.replace(self.whole, raw=(), transforms=())
        raw = (
            structs.replace(f, levels=()) if needed[name] else f
            for name, f in self.raw.items()
            if name in needed
        )
        return structs.replace(self.whole, raw=tuple(raw), transforms=tuple(transforms))


def run_plan(plan: Plan, bench: Workbench) -> None:
    bench.leave_out(plan.derived)
    for step in plan.steps:
        step.run(bench)
        bench.leave_out(plan.hidden)
        if bench.n_rows == 0:
            raise GlassmineError(f"No row is left after this step. {bench.record[-1]}")


def learn(plan: Plan, data: TrainingSet, seed: int) -> Prepared:
    """Run the plan on these rows alone."""
    if not plan.steps:
        return Prepared(data, {}, Preparation(record=plan.record))
    bench = Workbench.of(data, data.target.name, seed)
    raw = {name: column.field for name, column in bench.columns.items()}
    run_plan(plan, bench)
    ready = bench.training("A model")
    if is_constant(ready.target) and not is_constant(data.target):
        raise GlassmineError(
            f"The steps in `prepare` leave one value of {quoted(data.target.name)} to learn."
        )
    if bench.class_factors and data.costs:
        warn("Balancing and `costs` both move the decision, so their effects multiply.")
    training = replace(
        data, columns=ready.columns, n_rows=ready.n_rows, weights=ready.weights, identifiers=(), excluded=()
    )
    record = (*plan.record, *bench.record)
    return Prepared(
        training, raw, Preparation(tuple(raw.values()), tuple(bench.transforms), bench.class_factors, record)
    )

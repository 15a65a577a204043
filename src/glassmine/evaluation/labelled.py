"""Rows with known answers, read the way a model reads, to test it on."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from glassmine.base.arrays import Flags
from glassmine.base.errors import GlassmineError
from glassmine.base.notices import tally, warn
from glassmine.base.words import counted, quoted
from glassmine.data.column import Column
from glassmine.data.dataset import Dataset
from glassmine.data.options import Reading
from glassmine.data.parts import Parts
from glassmine.data.prepare.chain import Chain, as_in_training
from glassmine.data.prepare.population import Population
from glassmine.data.prepare.transforms import categories
from glassmine.data.read import Source, open_table, read_as
from glassmine.data.roles import case_weights
from glassmine.data.schema import Field

UNSEEN = "(a class not seen in training)"


def labelled(
    source: Source,
    inputs: Sequence[Field],
    target: Field,
    weights: Field | None,
    reading: Reading,
    population: Population | None,
) -> Dataset:
    """The ``inputs`` and the target, of the rows that belong to the model's ``population``.

    A row of a new class stays, as a mistake that no model can avoid.
    """
    data = labelled_part(inputs, target, weights, reading, population, source)
    check_answers(data.parts, target)
    return data


def check_answers(parts: Parts[Dataset], target: Field) -> Field:
    """Refuse a table with no answer. The target gets a last class if some rows have one that is new."""
    name, rows, unseen = parts.combine(
        lambda part: (part.name, part.n_rows, np.count_nonzero(part.columns[-1].cells == len(target.levels))),
        lambda one, other: ("the table", one[1] + other[1], one[2] + other[2]),
    )
    if not rows:
        raise GlassmineError(f"No row of {name} has a value of {quoted(target.name)} to test against.")
    if not (target.categorical and unseen):
        return target
    warn(f"{counted(unseen, 'test row')} of a class not seen in training will count as mistakes.")
    return _widened(target)


def _widened(target: Field) -> Field:
    return replace(target, levels=(*target.levels, UNSEEN))


def labelled_part(
    inputs: Sequence[Field],
    target: Field,
    weights: Field | None,
    reading: Reading,
    population: Population | None,
    source: Source,
) -> Dataset:
    population = population or Population(Chain((target,), (target.name,) * target.categorical))
    chain = population.chain
    if weights is not None and weights.name not in chain.names():
        chain = replace(chain, raw=(*chain.raw, weights))
    if not isinstance(source, Dataset):
        source = open_table(source, reading)
    data = read_as(source, inputs, reading)
    columns = chain.run(read_as(source, chain.fields(), reading))
    inside = population.holds(columns, data.n_rows)
    if not inside.all():
        tally(
            lambda n, _: f"Set aside {counted(n, 'test row')} that the filters leave out.",
            int((~inside).sum()),
        )
    answers = _answers(columns[target.name], target, inside)
    data = Dataset(
        columns=(*(data[field.name] for field in inputs), answers),
        n_rows=data.n_rows,
        weights=None if weights is None else case_weights(columns[weights.name]),
        name=data.name,
    )
    usable = inside & ~answers.missing & (data.row_weights() > 0)
    if blank := np.count_nonzero(inside & ~usable):
        tally(lambda n, _: f"Set aside {counted(n, 'test row')} with no target or no weight.", int(blank))
    return data.subset(np.flatnonzero(usable))


def _answers(column: Column, target: Field, inside: Flags) -> Column:
    if not target.categorical:
        return Column(target, column.cells)
    cells = as_in_training(categories(column), target).as_field(target).cells
    if not (unseen := inside & ~column.missing & (cells < 0)).any():
        return Column(target, cells)
    return Column(_widened(target), np.where(unseen, np.int32(len(target.levels)), cells))

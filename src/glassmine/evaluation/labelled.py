"""Rows with known answers, read the way a model reads, to test it on."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec
import numpy as np

from glassmine.base.errors import GlassmineError
from glassmine.base.notices import note, silenced, warn
from glassmine.base.words import counted, quoted
from glassmine.data.column import Column
from glassmine.data.dataset import Dataset
from glassmine.data.options import Reading
from glassmine.data.read import Source, read_as
from glassmine.data.roles import case_weights
from glassmine.data.schema import Field
from glassmine.evaluation.trials import rows_to_score

UNSEEN = "(a class not seen in training)"


def labelled(
    source: Source, inputs: Sequence[Field], target: Field, weights: str | None, reading: Reading
) -> Dataset:
    """The ``inputs`` and the target. A row of a new class stays, as a mistake that no model can avoid."""
    extra = [] if weights is None else [Field(weights, "numeric")]
    data = read_as(source, [*inputs, *extra], reading)
    with silenced():
        answers = _answers(data, target, reading)
    if len(answers.field.levels) > len(target.levels):
        unseen = np.count_nonzero(answers.cells == len(target.levels))
        warn(f"{counted(unseen, 'test row')} of a class not seen in training will count as mistakes.")
    data = replace(
        data,
        columns=(*(data[field.name] for field in inputs), answers),
        weights=None if weights is None else case_weights(data[weights]),
    )
    usable = ~answers.missing & (data.row_weights() > 0)
    if not usable.any():
        raise GlassmineError(f"No row of {data.name} has a value of {quoted(target.name)} to test against.")
    if not usable.all():
        note(f"Set aside {counted(np.count_nonzero(~usable), 'test row')} with no target or no weight.")
    return rows_to_score(data, np.flatnonzero(usable))


def _answers(data: Dataset, target: Field, reading: Reading) -> Column:
    cells = read_as(data, [target], reading).cells(target)
    if not target.categorical:
        return Column(target, cells)
    filled = ~read_as(data, [msgspec.structs.replace(target, levels=())], reading)[target.name].missing
    if not (unseen := filled & (cells < 0)).any():
        return Column(target, cells)
    widened = msgspec.structs.replace(target, levels=(*target.levels, UNSEEN))
    return Column(widened, np.where(unseen, np.int32(len(target.levels)), cells))

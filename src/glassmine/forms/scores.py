"""What linear models and networks share: a score for each class, or one number, made from coded inputs."""

from collections.abc import Sequence

import numpy as np

from glassmine.base.arrays import Array, Floats
from glassmine.base.words import quoted, rounded
from glassmine.data.dataset import Dataset
from glassmine.data.schema import Field, Schema, value_text
from glassmine.forms.form import Prediction, decide

REASONS = 3  # inputs named in a row's explanation


def log_softmax(scores: Floats) -> Floats:
    """The log probability of each class."""
    shifted = scores - scores.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))


def prediction(scores: Floats, schema: Schema) -> Prediction:
    if schema.regression:
        return Prediction(scores[:, 0])
    probabilities = np.exp(log_softmax(scores))
    return Prediction(decide(probabilities, schema), probabilities)


def contrast(scores: Floats, schema: Schema) -> Floats:
    """Weights on each row's scores that give what an explanation is about.

    That is the number itself, or the log odds of the predicted class against its strongest rival.
    """
    if schema.regression:
        return np.ones_like(scores)
    classes = np.arange(scores.shape[1])
    chosen = prediction(scores, schema).values[:, None] == classes
    rival = np.where(chosen, -np.inf, scores).argmax(axis=1)[:, None] == classes
    return chosen.astype(np.float64) - rival


def reasons(
    schema: Schema, data: Dataset, rows: slice, about: Floats, fields: Sequence[Field], effects: list[Floats]
) -> list[str]:
    """Name the inputs that move each row most. ``about`` is the contrast; each field has its effects."""
    if not fields:
        return ["no input is used, so every row gets the same prediction"] * len(about)
    table = np.column_stack(effects)
    strongest = np.argsort(-np.abs(table), axis=1, kind="stable")[:, :REASONS]
    cells = [data.cells(field)[rows] for field in fields]
    names = [quoted(level) for level in schema.classes]
    lines = []
    for row, (chosen, rival) in enumerate(zip(about.argmax(axis=1), about.argmin(axis=1), strict=True)):
        subject = f"log odds of {names[chosen]} against {names[rival]}" if names else "prediction"
        parts = (f"{_cell(fields[i], cells[i][row])} ({_signed(table[row, i])})" for i in strongest[row])
        lines.append(f"{subject} moved most by {'; '.join(parts)}")
    return lines


def _signed(effect: float) -> str:
    return f"{'-' if effect < 0 else '+'}{rounded(abs(effect), 3)}"


def _cell(field: Field, cell: Array) -> str:
    if cell < 0 if field.categorical else np.isnan(cell):
        return f"{field.name} is missing"
    text = field.levels[int(cell)] if field.categorical else value_text(float(cell), field.kind)
    return f"{field.name} = {text}"

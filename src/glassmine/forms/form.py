"""What every form can do. Prediction, files, pictures and reports know forms, never methods."""

from collections.abc import Mapping
from typing import ClassVar, NamedTuple

import msgspec
import numpy as np

from glassmine.base.arrays import Array, Codes, Floats
from glassmine.base.errors import GlassmineError
from glassmine.base.words import text_table
from glassmine.data.dataset import Dataset
from glassmine.data.schema import Field, Schema
from glassmine.logic.rule import Rules

TIE = 1e-9  # scores closer than this are equal, so that rounding never picks a class


class Prediction(NamedTuple):
    """Per row: a position in the schema's classes and a probability of each, or a number and None."""

    values: Array
    probabilities: Floats | None = None


class Form(
    msgspec.Struct, frozen=True, eq=False, forbid_unknown_fields=True, tag_field="form", tag=str.lower
):
    """A fitted model as plain data. It is saved field by field, so fields are structs, tuples and arrays.

    ``data`` is any ``Dataset`` with the columns in ``used()``; read them with ``data.cells(field)``, which
    turns unseen levels into missing values.
    """

    schema: Schema

    readable: ClassVar[bool] = True
    size_unit: ClassVar[tuple[str, str]] = ("part", "parts")

    @property
    def size(self) -> int | None:
        """How much there is to read, in ``size_unit``; None for a form that is not read."""
        raise NotImplementedError

    def used(self) -> tuple[Field, ...]:
        """The inputs that scoring needs."""
        raise NotImplementedError

    def predict(self, data: Dataset) -> Prediction:
        raise NotImplementedError

    def explain(self, data: Dataset) -> list[str]:
        """For each row, one line on why it gets its prediction."""
        raise NotImplementedError

    def importance(self) -> dict[str, float]:
        """Each input's share of what the model knows, largest first; inputs with none are left out."""
        raise NotImplementedError

    def rules(self) -> Rules:
        raise GlassmineError(
            f"This {type(self).__name__.lower()} model is not made of rules. Print it, or fit a tree for rules."
        )

    def check(self) -> None:
        """Raise ValueError unless shapes, indices and links are sound. Kernels trust what passes this."""
        raise NotImplementedError

    def __str__(self) -> str:
        """The whole model for a terminal, with what it does about missing values."""
        raise NotImplementedError


def decide(probabilities: Floats, schema: Schema) -> Codes:
    """The class of least expected cost for each row; of equal ones, the first."""
    merit = -(probabilities @ schema.cost_matrix()) if schema.costs else probabilities
    return np.argmax(merit >= merit.max(axis=1, keepdims=True) - TIE, axis=1).astype(np.int32)


def shares(schema: Schema, scores: Floats) -> dict[str, float]:
    """A score per input as ``Form.importance`` returns it."""
    order = np.argsort(-scores, kind="stable")
    total = scores[scores > 0].sum()
    return {schema.inputs[i].name: float(scores[i] / total) for i in order if scores[i] > 0}


def importance_table(shares: Mapping[str, float], most: int) -> str:
    """At most so many lines; the last may count the inputs that are left."""
    ranked = [(name, f"{share:.1%}") for name, share in shares.items()]
    if len(ranked) > most:
        ranked[most - 1 :] = [(f"({len(ranked) - most + 1:,} more)", "")]
    return text_table(("input", "importance"), ranked)

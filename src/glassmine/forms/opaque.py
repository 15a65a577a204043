"""What networks and prototypes share: scores from coded inputs, by weights that are not there to be read."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from glassmine.base.arrays import Floats
from glassmine.base.blas import serial_blas
from glassmine.base.words import counted, paragraphs
from glassmine.data.dataset import Dataset
from glassmine.data.schema import Field, Schema
from glassmine.forms.coding import Block, Coder, Coding
from glassmine.forms.form import Prediction, importance_table, shares
from glassmine.forms.scores import contrast, prediction, reasons

_SHOWN = 15  # inputs listed in print
_MISSING = (
    "A missing number counts as its training median. A missing or unseen level counts as none of the "
    "levels. Where training had missing values, the network is also told that the value is missing."
)


class Opaque:
    """Mixed into a form that has a ``coding``, and a ``reliance`` for each input. It is no form itself."""

    __slots__ = ()

    readable: ClassVar[bool] = False

    if TYPE_CHECKING:

        @property
        def schema(self) -> Schema: ...
        @property
        def coding(self) -> Coding: ...
        @property
        def reliance(self) -> Floats: ...

    def block_scores(self, block: Block) -> Floats:
        """A column for each class, or the number."""
        raise NotImplementedError

    def scores_without(self, block: Block) -> Iterator[Floats]:
        """For each used input, the scores if that input alone were average."""
        raise NotImplementedError

    @property
    def size(self) -> None:
        return None

    def used(self) -> tuple[Field, ...]:
        return self.coding.used(self.schema)

    @serial_blas()
    def scores(self, data: Dataset) -> Floats:
        return np.concatenate([self.block_scores(block) for block in Coder(self.coding, self.schema, data)])

    def predict(self, data: Dataset) -> Prediction:
        return prediction(self.scores(data), self.schema)

    @serial_blas()
    def explain(self, data: Dataset) -> list[str]:
        """An input's effect is how far the result would move back if that input alone were average."""
        lines = []
        for block in Coder(self.coding, self.schema, data):
            scores = self.block_scores(block)
            about = contrast(scores, self.schema)
            effects = [((scores - other) * about).sum(axis=1) for other in self.scores_without(block)]
            lines += reasons(self.schema, data, block.rows, about, self.used(), effects)
        return lines

    def importance(self) -> dict[str, float]:
        return shares(self.schema, self.reliance)

    def check(self) -> None:
        self.coding.check(self.schema)
        if self.reliance.shape != (len(self.schema.inputs),):
            raise ValueError("the importances do not match the inputs")

    @property
    def _inputs(self) -> str:
        return f"{counted(len(self.used()), 'input')} in {counted(self.coding.width - 1, 'column')}"

    def _summary(self, sentences: Sequence[str]) -> str:
        """The ``sentences``, the way with missing values, and the importances."""
        return f"{paragraphs([*sentences, _MISSING])}\n\n{importance_table(self.importance(), _SHOWN)}"

"""Everything that is learnt from training rows, in one step, so that a fold can repeat all of it."""

from dataclasses import dataclass
from typing import Any

import msgspec

from glassmine.base.notices import Notice, collected
from glassmine.data.dataset import Dataset, TrainingSet
from glassmine.data.schema import Field
from glassmine.forms.form import Form, Prediction
from glassmine.learners.method import Method, Settings
from glassmine.learners.registry import require_suitable


@dataclass(frozen=True, eq=False)
class Fitted:
    """A form with the record of how it was made."""

    form: Form
    method: str
    title: str
    settings: dict[str, Any]
    n_rows: int
    notices: tuple[Notice, ...]

    def needed(self) -> tuple[Field, ...]:
        """The columns to read from a table that is to be scored."""
        return self.form.used()

    def predict(self, data: Dataset) -> Prediction:
        return self.form.predict(data)

    def explain(self, data: Dataset) -> list[str]:
        return self.form.explain(data)


@dataclass(frozen=True)
class Pipeline:
    """A method with its settings."""

    method: Method[Any]
    settings: Settings

    def fit(self, data: TrainingSet) -> Fitted:
        require_suitable(self.method, data.schema)
        with collected() as notices:
            form = self.method.fit(data, self.settings)
        return Fitted(
            form=form,
            method=self.method.name,
            title=self.method.title,
            settings=msgspec.to_builtins(self.settings),
            n_rows=data.n_rows,
            notices=(*data.notices, *notices),
        )

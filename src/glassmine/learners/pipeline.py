"""Everything that is learnt from training rows, in one step, so that a fold can repeat all of it."""

from dataclasses import dataclass, field, replace
from typing import Any

import msgspec

from glassmine.base.blas import serial_blas
from glassmine.base.notices import Notice, collected
from glassmine.base.words import quoted
from glassmine.data.dataset import Dataset, TrainingSet
from glassmine.data.drift import Profile, profiles
from glassmine.data.partitioned import NeedsRows, blaming
from glassmine.data.prepare.learning import Preparation, learn
from glassmine.data.prepare.population import Plan
from glassmine.data.prepare.workbench import every_column
from glassmine.data.schema import Field
from glassmine.forms.form import Form, Prediction
from glassmine.learners.method import Method, Settings
from glassmine.learners.registry import require_suitable

# The methods that see their rows only through sums over `data.parts`.
COUNTING = (
    "cart",
    "c50",
    "c45",
    "id3",
    "chaid",
    "exhaustive-chaid",
    "quest",
    "sdr-tree",
    "logistic",
    "linear",
    "mlp",
)


def require_counting(method: Method[Any]) -> None:
    if method.name not in COUNTING:
        raise NeedsRows.of(f"The method {quoted(method.name)}")


@dataclass(frozen=True, eq=False)
class Fitted:
    """A form with the preparation that feeds it and the record of how it was made. It scores raw rows."""

    form: Form
    method: str
    title: str
    settings: dict[str, Any]
    n_rows: int
    notices: tuple[Notice, ...]
    preparation: Preparation = field(default_factory=Preparation)
    profiles: tuple[Profile, ...] = ()

    def needed(self) -> tuple[Field, ...]:
        """The columns to read from a table that is to be scored."""
        return self.form.used() if self.preparation.inputs is None else self.preparation.inputs.fields()

    def profiled(self, training: Dataset) -> Fitted:
        """With a record of the columns that it needs, as the raw training rows had them."""
        columns = every_column(training)
        known = (columns[f.name] for f in self.needed() if f.levels or not f.categorical)
        return replace(
            self, profiles=profiles(replace(training, columns=tuple(known), identifiers=(), excluded=()))
        )

    def prepared(self, data: Dataset) -> Dataset:
        """Raw rows as the form, and its rules, expect them."""
        return self.preparation.apply(data, self.form.used())

    def predict(self, data: Dataset) -> Prediction:
        values, probabilities = self.form.predict(self.prepared(data))
        if probabilities is not None:
            probabilities = self.preparation.real(probabilities, self.form.schema.classes)
        return Prediction(values, probabilities)

    def explain(self, data: Dataset) -> list[str]:
        return self.form.explain(self.prepared(data))


@dataclass(frozen=True)
class Pipeline:
    """A method with its settings, and the steps that prepare its training rows."""

    method: Method[Any]
    settings: Settings
    steps: Plan = field(default_factory=Plan)

    def fit(self, data: TrainingSet) -> Fitted:
        require_suitable(self.method, data.schema)
        if not data.in_memory:
            require_counting(self.method)
        with collected() as notices, blaming(f"The method {quoted(self.method.name)}"), serial_blas():
            prepared = learn(self.steps, data, self.settings.random_state)
            form = self.method.fit(prepared.training, self.settings)
        preparation = prepared.kept_for(form.used())
        if self.settings.fixes_shares():  # that has undone any balancing already
            preparation = msgspec.structs.replace(preparation, class_factors={})
        return Fitted(
            form=form,
            method=self.method.name,
            title=self.method.title,
            settings=msgspec.to_builtins(self.settings),
            n_rows=self.settings.rows_fitted(prepared.training),
            notices=(*data.notices, *notices),
            preparation=preparation,
        ).profiled(data)

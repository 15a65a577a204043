"""Any scikit-learn estimator as a contestant."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from glassmine.data.dataset import Dataset, TrainingSet
from glassmine.data.prepare.learning import Preparation, learn
from glassmine.data.prepare.population import Plan
from glassmine.data.schema import Field, Schema
from glassmine.forms.form import Prediction, decide

# scikit-learn imports pandas on first use, and another fold's thread would find it half loaded.
with suppress(ImportError):
    import pandas  # noqa: F401


@dataclass(frozen=True)
class Rival:
    """It gets standardised numbers with medians for blanks, and one indicator for each level.

    An estimator with a ``ColumnTransformer`` of its own gets the named columns as they are instead.
    """

    estimator: Any
    steps: Plan
    random_state: int

    def fit(self, data: TrainingSet) -> FittedRival:
        prepared = learn(self.steps, data, self.random_state)
        training, model = prepared.training, clone(self.estimator)
        parameters = model.get_params()
        unseeded = [name for name, v in parameters.items() if name.endswith("random_state") and v is None]
        model.set_params(**dict.fromkeys(unseeded, self.random_state))
        raw = any(isinstance(part, ColumnTransformer) for part in parameters.values())
        coder = None if raw else _coder(training.schema)
        frame = _frame(training, training.schema)
        weights = {} if training.weights is None else {"sample_weight": training.weights}
        model.fit(frame if coder is None else coder.fit_transform(frame), training.target.cells, **weights)
        return FittedRival(training.schema, prepared.kept_for(training.schema.inputs), coder, model)


@dataclass(frozen=True)
class FittedRival:
    schema: Schema
    preparation: Preparation
    coder: Any
    model: Any

    def predict(self, data: Dataset) -> Prediction:
        frame = _frame(self.preparation.apply(data, self.schema.inputs), self.schema)
        table = frame if self.coder is None else self.coder.transform(frame)
        values = np.ravel(self.model.predict(table))
        if self.schema.regression:
            return Prediction(values.astype(np.float64))
        if not hasattr(self.model, "predict_proba"):
            return Prediction(values, np.eye(len(self.schema.classes))[values])
        probabilities = self.model.predict_proba(table)
        values = decide(probabilities, self.schema) if self.schema.costs else values
        return Prediction(values, self.preparation.real(probabilities, self.schema.classes))


def _coder(schema: Schema) -> ColumnTransformer:
    numbers = make_pipeline(SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler())
    levels = OneHotEncoder(handle_unknown="ignore", sparse_output=False, max_categories=200)
    categorical = [field.categorical for field in schema.inputs]
    return ColumnTransformer([("levels", levels, np.flatnonzero(categorical).tolist())], remainder=numbers)


def _frame(data: Dataset, schema: Schema) -> pl.DataFrame:
    def series(field: Field) -> pl.Series:
        cells = data.cells(field)
        return (
            pl.Series(field.name, [*field.levels, None], pl.String).gather(cells)
            if field.categorical
            else pl.Series(field.name, cells)
        )

    return pl.DataFrame([series(field) for field in schema.inputs])

"""The one adapter between scikit-learn's conventions and ``gm.fit``."""

from dataclasses import replace
from typing import Any, ClassVar, Self

import narwhals.stable.v2 as nw
import numpy as np
import polars as pl
from msgspec import structs
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from glassmine.api.calls import read
from glassmine.api.fitting import fit
from glassmine.api.model import Model
from glassmine.base.arrays import Array, Floats
from glassmine.base.errors import GlassmineError, unknown
from glassmine.base.threads import threads
from glassmine.base.words import unused
from glassmine.data.column import Column
from glassmine.data.schema import Field, LabelType, level_text
from glassmine.forms.network import Network
from glassmine.forms.ruleset import RuleSet


class Estimator(BaseEstimator):  # type: ignore[misc]
    """After ``fit``, ``model_`` is the glassmine model: print it, plot it or save it."""

    method: ClassVar[str]
    model_: Model
    n_jobs: int | None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def fit(self, X: Any, y: Any, **params: Any) -> Self:
        """Fit on a frame, with text and missing values as they are, or on an array.

        ``sample_weight`` may be passed. It acts as a ``weights`` column does, which is not the same as
        repeating rows: limits such as ``min_leaf`` count rows, and inner folds keep each row whole.
        """
        sample_weight = params.pop("sample_weight", None)
        for name in params:
            raise unknown("fit parameter", name, ["sample_weight"])
        if y is None:
            raise GlassmineError("This estimator requires y to be passed, but the target y is None.")
        table = self._table(X, reset=True)
        check_consistent_length(X, y, sample_weight)
        settings = self.get_params(deep=False)
        with threads(self.n_jobs):
            data = read(table, types=settings.pop("types"))
        self._columns = data.names
        added = [self._target(unused(str(getattr(y, "name", None) or "target"), data.names), y)]
        if sample_weight is not None:
            if settings["weights"] is not None:
                raise GlassmineError("Give either `weights` or `sample_weight`, not both.")
            settings["weights"] = name = unused("sample_weight", [*data.names, added[0].name])
            added.append(Column(Field(name, "numeric"), _numbers(sample_weight)))
            if len(np.unique(added[0].cells[added[1].cells > 0])) < 2:
                raise GlassmineError(
                    "The rows whose sample_weight is above zero hold one class or value at most."
                )
        # The columns of an array are all meant as inputs; a frame may still hold identifiers.
        chosen = {*data.chosen, added[0].name, *([] if table is X else data.names)}
        data = replace(data, columns=(*data.columns, *added), chosen=frozenset(chosen), source=None)
        model, levels = fit(data, added[0].name, self.method, **settings), added[0].field.levels
        if not set(model.schema.classes) <= set(levels):
            raise GlassmineError(
                "An estimator predicts y as it was given, so `prepare` cannot change the target."
            )
        self.model_ = model
        return self

    def explain(self, X: Any) -> list[str]:
        """The reason for each row's prediction."""
        table = self._table(X, reset=False)
        return self.model_.explain(table)

    @property
    def feature_importances_(self) -> Floats:
        check_is_fitted(self)
        shares = self.model_.form.importance()
        return np.array([shares.get(name, 0.0) for name in self._columns])

    @property
    def n_iter_(self) -> int:
        """The iterations that a network trained for."""
        check_is_fitted(self)
        form = self.model_.form
        if isinstance(form, RuleSet) and "iteration" in form.history:  # rules extracted from a network
            return len(form.history["iteration"])
        if not isinstance(form, Network) or form.training is None:
            raise AttributeError(f"{self.method} does not count iterations")
        return len(form.training.losses)

    def _target(self, name: str, y: Any) -> Column:
        raise NotImplementedError

    def _table(self, X: Any, reset: bool) -> Any:
        """A frame as it is; an array as a frame with the columns' names."""
        if not reset:
            check_is_fitted(self)
        frame = nw.from_native(X, eager_only=True, pass_through=True)
        if isinstance(frame, nw.DataFrame):
            validate_data(self, X, reset=reset, skip_check_array=True)
            if reset or list(map(str, frame.columns)) == self._columns:
                return X
        array = validate_data(
            self, X, reset=reset, dtype=None, ensure_all_finite=False, ensure_min_samples=2 if reset else 1
        )
        names = [f"x{i}" for i in range(array.shape[1])] if reset else self._columns
        if array.dtype.kind in "biuf":
            return pl.from_numpy(array.astype(np.float64, copy=False), names, orient="row")
        return dict(zip(names, array.T, strict=True))


class Classifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    classes_: Array

    def predict(self, X: Any) -> Array:
        table = self._table(X, reset=False)
        with threads(self.n_jobs):
            values = self.model_.prediction(table).values
        return self.classes_[self._places()[values]]

    def predict_proba(self, X: Any) -> Floats:
        """Each row's probability of each of ``classes_``."""
        table = self._table(X, reset=False)
        with threads(self.n_jobs):
            values, known = self.model_.prediction(table)
        probabilities = np.zeros((len(values), len(self.classes_)))
        probabilities[:, self._places()] = known
        return probabilities

    def _places(self) -> Array:
        """Where the model's classes stand in ``classes_``; a class whose rows all weigh 0 is not the model's."""
        position = {level_text(label): i for i, label in enumerate(self.classes_)}
        return np.array([position[level] for level in self.model_.schema.classes])

    def _target(self, name: str, y: Any) -> Column:
        labels = column_or_1d(y, warn=True)
        if labels.dtype.kind == "O" and {type(label) for label in set(labels.tolist())} == {str}:
            # Sorting Python strings is slower than many a fit.
            text = pl.Series(labels.tolist(), dtype=pl.String)
            self.classes_ = np.array(text.unique().sort().to_list(), dtype=object)
            codes = text.cast(pl.Enum(self.classes_.tolist())).to_physical().to_numpy()
        else:
            check_classification_targets(check_array(labels, ensure_2d=False, dtype=None, input_name="y"))
            self.classes_, codes = np.unique(labels, return_inverse=True)
        kinds: dict[str, LabelType] = {"b": "boolean", "i": "integer", "u": "integer", "f": "float"}
        levels = tuple(map(level_text, self.classes_))
        field = Field(name, "nominal", levels, kinds.get(labels.dtype.kind, "text"))
        column = Column(field, codes.astype(np.int32))
        series = nw.from_native(y, series_only=True, pass_through=True)
        if not (isinstance(series, nw.Series) and nw.is_ordered_categorical(series)):
            return column
        order = tuple(level for level in map(level_text, series.cat.get_categories()) if level in levels)
        ordered = structs.replace(field, kind="ordinal", levels=order)
        return Column(ordered, column.as_field(ordered).cells)


class Regressor(RegressorMixin, Estimator):  # type: ignore[misc]
    def predict(self, X: Any) -> Floats:
        table = self._table(X, reset=False)
        with threads(self.n_jobs):
            return self.model_.predict(table)

    def _target(self, name: str, y: Any) -> Column:
        return Column(Field(name, "numeric"), _numbers(y))


def _numbers(values: Any) -> Floats:
    return check_array(column_or_1d(values, warn=True), ensure_2d=False, dtype=np.float64, order="C")

"""A fitted scikit-learn network as a ``Network``."""

from typing import Any

import numpy as np
import polars as pl

from glassmine.base.arrays import Floats
from glassmine.base.errors import GlassmineError
from glassmine.base.words import quoted
from glassmine.data.dataset import Dataset
from glassmine.data.schema import Field, LabelType, Schema, level_text
from glassmine.forms.coding import Coding, Number
from glassmine.forms.network import Network
from glassmine.learners.coding import FAR, HUGE, moments

_LABELS: dict[str, LabelType] = {"b": "boolean", "i": "integer", "u": "integer", "f": "float"}


class Foreign:
    """An ``MLPClassifier`` or ``MLPRegressor``, alone or at the end of a pipeline of scalers."""

    def __init__(self, estimator: Any) -> None:
        from sklearn import neural_network, pipeline, preprocessing

        steps = estimator.steps if isinstance(estimator, pipeline.Pipeline) else [("", estimator)]
        self.scalers = [step for _, step in steps[:-1] if step not in (None, "passthrough")]
        self.mlp = steps[-1][1]
        if not isinstance(self.mlp, neural_network.MLPClassifier | neural_network.MLPRegressor):
            raise GlassmineError(
                f"Rules are extracted from a network, not from a {type(self.mlp).__name__}. Give the result of "
                "`gm.fit(..., method='mlp')`, its file, or a fitted MLPClassifier or MLPRegressor."
            )
        if not hasattr(self.mlp, "coefs_"):
            raise GlassmineError(f"This {type(self.mlp).__name__} is not fitted yet. Call its `fit` first.")
        if self.mlp.out_activation_ == "exp" or (
            self.mlp.n_outputs_ > 1 and self.mlp.out_activation_ != "softmax"
        ):
            raise GlassmineError("Extraction takes a network with one target, and not the Poisson loss.")
        affine = ("StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler")
        for step in self.scalers:
            if type(step) not in [getattr(preprocessing, name) for name in affine] or getattr(
                step, "clip", False
            ):
                raise GlassmineError(
                    f"The pipeline's {step!r} is not a plain scaler. Give the network alone, with the table as "
                    "that step leaves it."
                )
        self.n_inputs = len(self.mlp.coefs_[0])
        self.names: list[str] = list(getattr([*self.scalers, self.mlp][0], "feature_names_in_", ()))

    def target(self, name: str) -> Field:
        if self.mlp.out_activation_ == "identity":
            return Field(name, "numeric")
        classes = self.mlp.classes_
        if len(classes) < 2:
            raise GlassmineError("This network knows only one class, so there is nothing to put into rules.")
        return Field(
            name, "nominal", tuple(map(level_text, classes)), _LABELS.get(classes.dtype.kind, "text")
        )

    def network(self, inputs: tuple[Field, ...], target: Field, data: Dataset) -> Network:
        """``data`` only sets the units of the coded columns, and the median that fills a missing number."""
        numbers = tuple(_number(at, field.name, data.cells(field)) for at, field in enumerate(inputs))
        layers = [
            np.vstack(pair).astype(np.float64)
            for pair in zip(self.mlp.intercepts_, self.mlp.coefs_, strict=True)
        ]
        # Scalers are affine, so their images of two rows settle them.
        centres, scales = np.array([(number.centre, number.scale) for number in numbers]).T
        rows = np.array([centres, centres + scales])
        for scaler in self.scalers:
            rows = np.asarray(scaler.transform(_named(rows, scaler)))
        layers[0] = np.vstack(
            [layers[0][0] + rows[0] @ layers[0][1:], (rows[1] - rows[0])[:, None] * layers[0][1:]]
        )
        if self.mlp.out_activation_ == "logistic":  # its one output is the log odds of the second class
            layers[-1] = np.hstack([np.zeros_like(layers[-1]), layers[-1]])
        if not all(np.isfinite(layer).all() for layer in layers):
            raise GlassmineError(
                "This network's weights are not finite: its training diverged. Fit it again."
            )
        transfer: Any = "linear" if self.mlp.activation == "identity" else self.mlp.activation
        schema = Schema(inputs, target, target.levels[-1] if target.levels else None)
        return Network(
            schema, Coding(numbers), tuple(layers), transfer, np.linalg.norm(layers[0][1:], axis=1)
        )


def _named(rows: Floats, scaler: Any) -> Any:
    names = getattr(scaler, "feature_names_in_", None)
    return rows if names is None else pl.from_numpy(rows, list(names), orient="row")


def _number(at: int, name: str, cells: Floats) -> Number:
    known = np.clip(cells[~np.isnan(cells)], -HUGE, HUGE)
    if not len(known):
        raise GlassmineError(f"The network reads {quoted(name)}, in which the table has no number.")
    mean, sd = moments(known, None)
    sd, fill = sd or 1.0, float(np.quantile(known, 0.5, method="inverted_cdf"))
    return Number(at, name, 0.0, fill, max(mean - FAR * sd, -HUGE), min(mean + FAR * sd, HUGE), mean, sd)

"""A feed-forward network on coded inputs. Its last layer gives a score for each class, or the number."""

from collections.abc import Callable
from typing import ClassVar, Literal, TypeAlias

import msgspec
import numpy as np

from glassmine.base.arrays import Floats
from glassmine.base.blas import serial_blas
from glassmine.base.words import counted, joined, rounded, text_table
from glassmine.data.dataset import Dataset
from glassmine.data.schema import Field
from glassmine.forms.coding import Coder, Coding
from glassmine.forms.form import Form, Prediction, shares
from glassmine.forms.scores import contrast, paragraphs, prediction, reasons

Transfer: TypeAlias = Literal["relu", "logistic", "tanh", "gaussian", "linear", "piecewise"]
Solver: TypeAlias = Literal["lbfgs", "adam", "momentum"]

TRANSFERS: dict[Transfer, Callable[[Floats], Floats]] = {
    "relu": lambda z: np.maximum(z, 0),
    "logistic": lambda z: 0.5 + np.tanh(z / 2) / 2,
    "tanh": np.tanh,
    "gaussian": lambda z: np.exp(-(z**2)),
    "linear": lambda z: z,
    "piecewise": lambda z: np.clip(z / 5.64 + 0.5, 0, 1),  # the three pieces nearest to the logistic
}
_SOLVERS = {"lbfgs": "L-BFGS", "adam": "Adam", "momentum": "backpropagation with momentum"}
_SHOWN = 15  # inputs listed in print


class Trial(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A weight decay that was tried, and its mean loss on rows that were held out."""

    decay: float
    loss: float


class Training(msgspec.Struct, frozen=True, eq=False, forbid_unknown_fields=True):
    """How the weights were found. ``losses`` is the penalised loss a row, after each iteration or epoch."""

    solver: Solver
    decay: float
    losses: Floats
    converged: bool
    trials: tuple[Trial, ...] = ()

    @property
    def length(self) -> str:
        return counted(len(self.losses), "iteration" if self.solver == "lbfgs" else "epoch")

    def __str__(self) -> str:
        tried = joined([f"{trial.decay:g}" for trial in self.trials])
        choice = f", chosen from {tried} on held-out rows" if self.trials else ""
        ending = "converged" if self.converged else "stopped without converging"
        return (
            f"Weight decay {self.decay:g}{choice}. Training by {_SOLVERS[self.solver]} {ending} after "
            f"{self.length}, at a loss of {rounded(self.losses[-1])} a row."
        )


class Network(Form, frozen=True, eq=False):
    """Each of ``layers`` has a column for each unit: its bias, then its weight on each unit before it.

    All layers but the last pass through ``transfer``. Class scores become probabilities by the softmax.
    ``reliance`` has, for each input, how much the training loss rises when that input is shuffled.
    """

    coding: Coding
    layers: tuple[Floats, ...]
    transfer: Transfer
    reliance: Floats
    training: Training | None = None

    readable: ClassVar[bool] = False

    @property
    def size(self) -> None:
        return None

    def used(self) -> tuple[Field, ...]:
        return self.coding.used(self.schema)

    def onward(self, potentials: Floats) -> Floats:
        """The scores that follow from the first layer's potentials."""
        for layer in self.layers[1:]:
            potentials = TRANSFERS[self.transfer](potentials) @ layer[1:] + layer[0]
        return potentials

    @serial_blas()
    def scores(self, data: Dataset) -> Floats:
        blocks = Coder(self.coding, self.schema, data)
        return np.concatenate([self.onward(block.times(self.layers[0])) for block in blocks])

    def predict(self, data: Dataset) -> Prediction:
        return prediction(self.scores(data), self.schema)

    @serial_blas()
    def explain(self, data: Dataset) -> list[str]:
        """An input's effect is how far the result would move back if that input alone were average."""
        lines = []
        for block in Coder(self.coding, self.schema, data):
            potentials = block.times(self.layers[0])
            scores = self.onward(potentials)
            about = contrast(scores, self.schema)
            effects = [
                ((scores - self.onward(potentials - effect)) * about).sum(axis=1)
                for effect in self.coding.effects(block, self.layers[0])
            ]
            lines += reasons(self.schema, data, block.rows, about, self.used(), effects)
        return lines

    def importance(self) -> dict[str, float]:
        return shares(self.schema, self.reliance)

    def check(self) -> None:
        self.coding.check(self.schema)
        rows = self.coding.width
        for layer in self.layers:
            if layer.ndim != 2 or len(layer) != rows or not np.isfinite(layer).all():
                raise ValueError("a layer's weights do not fit the layer before it")
            rows = 1 + layer.shape[1]
        if not self.layers or rows - 1 != (len(self.schema.classes) or 1):
            raise ValueError("the last layer does not match the target")
        if self.reliance.shape != (len(self.schema.inputs),):
            raise ValueError("the importances do not match the inputs")
        if self.training and (self.training.losses.ndim != 1 or not self.training.losses.size):
            raise ValueError("the loss curve is not a list of numbers")

    def __str__(self) -> str:
        hidden = " → ".join(str(layer.shape[1]) for layer in self.layers[:-1])
        shape = (
            f"{counted(len(self.used()), 'input')} in {counted(self.coding.width - 1, 'column')} → "
            f"{f'{hidden} hidden {self.transfer} units → ' if hidden else ''}"
            f"{counted(self.layers[-1].shape[1], 'output')}: "
            f"{counted(sum(layer.size for layer in self.layers), 'weight')}."
        )
        return summary(self, [shape, *([str(self.training)] if self.training else [])])


def summary(form: Form, sentences: list[str]) -> str:
    """How a network of any kind prints: its ``sentences``, its way with missing values, and its importances."""
    missing = (
        "A missing number counts as its training median. A missing or unseen level counts as none of the "
        "levels. Where training had missing values, the network is also told that the value is missing."
    )
    ranked = [(name, f"{share:.1%}") for name, share in form.importance().items()]
    if len(ranked) > _SHOWN:
        ranked[_SHOWN - 1 :] = [(f"({len(ranked) - _SHOWN + 1:,} more)", "")]
    return f"{paragraphs([*sentences, missing])}\n\n{text_table(('input', 'importance'), ranked)}"

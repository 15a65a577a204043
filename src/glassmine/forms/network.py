"""A feed-forward network on coded inputs. Its last layer gives a score for each class, or the number."""

from collections.abc import Callable, Iterator
from typing import Literal

import msgspec
import numpy as np

from glassmine.base.arrays import Floats
from glassmine.base.words import counted, joined, rounded
from glassmine.forms.coding import Block, Coding
from glassmine.forms.form import Form
from glassmine.forms.opaque import Opaque

Transfer = Literal["relu", "logistic", "tanh", "gaussian", "linear", "piecewise"]
Solver = Literal["lbfgs", "adam", "momentum"]

RAMP = 5.64  # the width of the middle one of the three pieces that come nearest to the logistic
TRANSFERS: dict[Transfer, Callable[[Floats], Floats]] = {
    "relu": lambda z: np.maximum(z, 0),
    "logistic": lambda z: 0.5 + np.tanh(z / 2) / 2,
    "tanh": np.tanh,
    "gaussian": lambda z: np.exp(-(z**2)),
    "linear": lambda z: z,
    "piecewise": lambda z: np.clip(z / RAMP + 0.5, 0, 1),
}
_SOLVERS = {"lbfgs": "L-BFGS", "adam": "Adam", "momentum": "backpropagation with momentum"}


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


class Network(Opaque, Form, frozen=True, eq=False):
    """Each of ``layers`` has a column for each unit: its bias, then its weight on each unit before it.

    All layers but the last pass through ``transfer``. Class scores become probabilities by the softmax.
    ``reliance`` has, for each input, how much the training loss rises when that input is shuffled.
    """

    coding: Coding
    layers: tuple[Floats, ...]
    transfer: Transfer
    reliance: Floats
    training: Training | None = None

    def onward(self, potentials: Floats) -> Floats:
        """The scores that follow from the first layer's potentials."""
        for layer in self.layers[1:]:
            potentials = TRANSFERS[self.transfer](potentials) @ layer[1:] + layer[0]
        return potentials

    def block_scores(self, block: Block) -> Floats:
        return self.onward(block.times(self.layers[0]))

    def scores_without(self, block: Block) -> Iterator[Floats]:
        potentials = block.times(self.layers[0])
        return (self.onward(potentials - effect) for effect in self.coding.effects(block, self.layers[0]))

    def check(self) -> None:
        super().check()
        rows = self.coding.width
        for layer in self.layers:
            if layer.ndim != 2 or len(layer) != rows or not np.isfinite(layer).all():
                raise ValueError("a layer's weights do not fit the layer before it")
            rows = 1 + layer.shape[1]
        if not self.layers or rows - 1 != (len(self.schema.classes) or 1):
            raise ValueError("the last layer does not match the target")
        if self.training and (self.training.losses.ndim != 1 or not self.training.losses.size):
            raise ValueError("the loss curve is not a list of numbers")

    def __str__(self) -> str:
        hidden = " → ".join(str(layer.shape[1]) for layer in self.layers[:-1])
        shape = (
            f"{self._inputs} → "
            f"{f'{hidden} hidden {self.transfer} units → ' if hidden else ''}"
            f"{counted(self.layers[-1].shape[1], 'output')}: "
            f"{counted(sum(layer.size for layer in self.layers), 'weight')}."
        )
        return self._summary([shape, *([str(self.training)] if self.training else [])])

"""A network as a diagram of its weights, and its loss curve."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from glassmine.base.arrays import Floats, Ints
from glassmine.base.errors import GlassmineError, unknown
from glassmine.base.words import counted, shortened
from glassmine.draw.charts import chart
from glassmine.draw.forms import importance
from glassmine.draw.picture import ACCENT, INK, MUTED, Picture
from glassmine.forms.network import Network, Training

VIEWS = ("all", "diagram", "loss", "importance")
NEGATIVE = "#d55e00"
LOSS_HEIGHT = 2.2  # inches


class Layer(NamedTuple):
    """The units that are drawn, by position in their layer. Hidden ones have no ``labels``."""

    shown: Ints
    caption: str
    labels: list[str]


def picture(model: Network, view: str = "all", max_units: int = 12) -> Picture:
    """Of a layer with over ``max_units``, the strongest are drawn."""
    if view not in VIEWS:
        raise unknown("view", view, VIEWS)
    if view == "importance":
        return importance(model)
    training = model.training
    if view == "loss":
        if training is None:
            raise GlassmineError("This network was trained elsewhere, so it has no loss curve.")
        return chart("Loss curve", (7, LOSS_HEIGHT), lambda axes: _loss(axes, training))
    layers = _layers(model, max(1, max_units))
    height = 1 + 0.25 * max(4, *(len(layer.shown) for layer in layers))
    if view == "diagram" or training is None:
        return chart("Network diagram", (7, height), lambda axes: _diagram(axes, model, layers))

    def paint(figure: Figure) -> None:
        figure.set_layout_engine("constrained")
        parts = figure.add_gridspec(2, 1, height_ratios=(height, LOSS_HEIGHT))
        above, below = figure.add_subfigure(parts[0]), figure.add_subfigure(parts[1])
        _diagram(above.add_subplot(), model, layers)
        _loss(below.add_subplot(), training)

    return Picture("Network diagram and loss curve", (7, height + LOSS_HEIGHT), paint)


def _layers(model: Network, most: int) -> list[Layer]:
    def layer(strengths: Floats, noun: str, names: list[str]) -> Layer:
        shown = np.argsort(-strengths, kind="stable")[:most]
        part = f"{len(shown)} of " if len(shown) < len(strengths) else ""
        return Layer(
            shown, part + counted(len(strengths), noun), [shortened(names[at], 30) for at in shown if names]
        )

    leaving = [np.linalg.norm(weights[1:], axis=1) for weights in model.layers]
    columns, outputs = model.coding.columns, list(model.schema.classes) or [model.schema.target.name]
    # An indicator that is seldom 1 does little, however large its weights.
    spreads = [1.0] * len(model.coding.numbers) + [
        (c.mean * (1 - c.mean)) ** 0.5 for c in model.coding.indicators
    ]
    return [
        layer(leaving[0] * spreads, "input column", [column.term for column in columns]),
        *(layer(strengths, f"{model.transfer} unit", []) for strengths in leaving[1:]),
        layer(np.ones(len(outputs)), "output", outputs),
    ]


def _diagram(axes: Axes, model: Network, layers: list[Layer]) -> None:
    heights = [(len(layer.shown) - 1) / 2 - np.arange(len(layer.shown)) for layer in layers]
    for x, (weights, (before, after)) in enumerate(zip(model.layers, pairwise(layers), strict=True)):
        drawn = weights[1:][np.ix_(before.shown, after.shown)].ravel()
        sizes = np.abs(drawn) / (np.abs(drawn).max(initial=0) or 1)
        lines = [[(x, y), (x + 1, end)] for y in heights[x] for end in heights[x + 1]]
        shades = [
            (ACCENT if weight > 0 else NEGATIVE, 0.1 + 0.8 * size)
            for weight, size in zip(drawn, sizes, strict=True)
        ]
        axes.add_collection(LineCollection(lines, colors=shades, linewidths=0.2 + 2 * sizes))
    for x, (layer, ys) in enumerate(zip(layers, heights, strict=True)):
        axes.scatter(
            np.full(len(ys), x), ys, s=70, facecolor="white", edgecolor=INK, linewidths=0.8, zorder=3
        )
        for label, y in zip(layer.labels, ys, strict=False):
            side = 1 if x else -1
            axes.annotate(
                label,
                (x, y),
                (9 * side, 0),
                textcoords="offset points",
                ha="left" if x else "right",
                va="center",
            )
    axes.set_xticks(range(len(layers)), [layer.caption.replace(" of ", " of\n") for layer in layers], size=8)
    axes.set_yticks([])
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.set_title("Blue weights are positive, orange negative; width shows size", size=8, color=MUTED)


def _loss(axes: Axes, training: Training) -> None:
    steps = np.arange(1, len(training.losses) + 1)
    axes.plot(steps, training.losses, color=ACCENT, linewidth=1.6, marker="o", markersize=4, markevery=[-1])
    ending = "converged" if training.converged else "stopped without converging"
    axes.set_title(f"Loss curve: {ending} after {training.length}", loc="left", size=10, weight="bold")
    axes.set(xlabel="iteration" if training.solver == "lbfgs" else "epoch", ylabel="penalised loss a row")
    axes.set_ylim(bottom=0)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(axis="y")

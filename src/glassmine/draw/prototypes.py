"""A map as coloured tiles: its classes, U-matrix, hits and component planes. Other prototypes show importances."""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure, SubFigure
from matplotlib.patches import Patch

from glassmine.base.arrays import Floats, Ints
from glassmine.base.errors import unknown
from glassmine.base.words import rounded, shortened
from glassmine.data.bins import tidy
from glassmine.data.schema import value_text
from glassmine.draw.forms import importance
from glassmine.draw.picture import INK, Picture, colours
from glassmine.forms.form import decide
from glassmine.forms.prototypes import Chart, Grid, Prototypes
from glassmine.forms.scores import log_softmax

WIDTH = 9.0  # inches
ACROSS = 3  # small panels side by side
MOST_BORDERED = 8  # with more classes, their borders would hide the other panels
VIEWS = ("all", "classes", "segments", "u-matrix", "hits", "planes")


class Panel(NamedTuple):
    """``values`` are coloured on ``scale``; with none they are classes. ``ends`` name the least and greatest."""

    title: str
    values: Floats | Ints
    scale: str | None
    ends: tuple[str, str] = ("", "")


def picture(model: Prototypes, view: str = "all", max_planes: int = 9) -> Picture:
    if view not in VIEWS:
        raise unknown("view", view, VIEWS)
    if (chart := model.chart) is None:
        return importance(model)
    classes = decide(np.exp(log_softmax(model.outputs)), model.schema).astype(np.int64)
    named = Panel(shortened(model.schema.target.name), classes, None)
    views = {
        "classes": [named],
        "segments": [named],
        "u-matrix": [_scaled("U-matrix: distance to neighbours", model.u_matrix(chart.grid), "Greys")],
        "hits": [_scaled("Hits: rows on each unit", chart.hits, "Blues")],
        "planes": _planes(model, chart)[: max(1, max_planes)],
    }
    panels = [named, *views["u-matrix"], *views["hits"], *views["planes"]] if view == "all" else views[view]
    across = max(1, min(ACROSS, len(panels)))
    down, width = max(1, -(-len(panels) // across)), WIDTH if across > 1 else 6.0
    extent = np.ptp(chart.grid.places(), axis=0) + 1
    height = down * (width / across * float(np.clip(extent[1] / extent[0], 0.25, 1.2)) + 0.65)
    keyed = view in ("all", "classes", "segments")
    key_rows = -(-len(model.schema.classes[:40]) // 8) * keyed
    borders = _borders(chart.grid, classes) if len(model.schema.classes) <= MOST_BORDERED else []

    def paint(figure: Figure) -> None:
        figure.set_layout_engine("constrained")
        for at, panel in enumerate(panels, 1):
            axes = figure.add_subplot(down, across, at)
            _tiles(axes, chart, panel, len(model.schema.classes))
            axes.add_collection(LineCollection(borders, colors=INK, linewidths=0.9, capstyle="round"))
        if keyed:
            _key(figure, model.schema.classes[:40])

    return Picture(f"Self-organising map: {view}", (width, height + 0.22 * key_rows), paint)


def _scaled(title: str, values: Floats, scale: str) -> Panel:
    low, high = (rounded(tidy(end, np.ptp(values) / 100), 6) for end in (values.min(), values.max()))
    return Panel(title, values, scale, (low, high))


def _planes(model: Prototypes, chart: Chart) -> list[Panel]:
    """Of each input the column that varies most over the map, the most important inputs first."""
    spread = chart.hits @ (model.centres - np.average(model.centres, axis=0, weights=chart.hits)) ** 2
    planes, columns, panels = model.planes(), model.coding.columns, []
    for index, group in sorted(model.coding.positions().items(), key=lambda item: -model.reliance[item[0]]):
        at = max(group, key=lambda position: spread[position - 1]) - 1
        field, values = model.schema.inputs[index], planes[columns[at].term]
        low, high = float(values.min()), float(values.max())
        if at >= len(model.coding.numbers):
            panels.append(Panel(shortened(columns[at].term), values, "YlOrBr", (f"{low:.0%}", f"{high:.0%}")))
        elif field.kind == "numeric":
            panels.append(_scaled(shortened(field.name), values, "YlOrBr"))
        else:
            panels.append(
                Panel(
                    shortened(field.name),
                    values,
                    "YlOrBr",
                    (value_text(low, field.kind), value_text(high, field.kind)),
                )
            )
    return panels


def _tiles(axes: Axes, chart: Chart, panel: Panel, classes: int) -> None:
    sides, reach, turn = (6, 3**-0.5, np.pi / 6) if chart.grid.hexagonal else (4, 2**-0.5, np.pi / 4)
    angles = turn + 2 * np.pi * np.arange(sides) / sides
    corners = chart.grid.places()[:, None] + reach * np.column_stack([np.cos(angles), np.sin(angles)])
    tiles = PolyCollection(list(corners), edgecolors="face", linewidths=0.3)
    axes.add_collection(tiles)
    if panel.scale is None:
        palette = colours(classes)
        tiles.set_facecolor(
            [
                (palette[at], 1.0 if hits else 0.35)
                for at, hits in zip(panel.values.tolist(), chart.hits, strict=True)
            ]
        )
        tiles.set_edgecolor("white")
    else:
        # A few outlying units would leave the rest of a U-matrix blank, so its scale is bent.
        tiles.set(array=panel.values, cmap=panel.scale, norm=PowerNorm(0.5 if panel.scale == "Greys" else 1))
        bar = axes.figure.colorbar(
            tiles, cax=axes.inset_axes((0.2, -0.09, 0.6, 0.045)), orientation="horizontal"
        )
        bar.set_ticks([float(panel.values.min()), float(panel.values.max())], labels=panel.ends)
        bar.ax.tick_params(length=0, labelsize=8)
        bar.ax.spines[:].set_visible(False)
    axes.autoscale(tight=True)
    axes.invert_yaxis()
    axes.set_aspect("equal")
    axes.set_axis_off()
    axes.set_title(panel.title, size=9, weight="bold")


def _borders(grid: Grid, classes: Ints) -> list[Floats]:
    """The side between each two units of different classes."""
    one, other = grid.neighbours()
    places = grid.places()
    step = places[other] - places[one]
    parted = (one < other) & (classes[one] != classes[other]) & ((step**2).sum(axis=1) < 1.5)
    middle, along = (
        (places[one] + step / 2)[parted],
        step[parted, ::-1] * [1, -1] * (12**-0.5 if grid.hexagonal else 0.5),
    )
    return list(np.stack([middle - along, middle + along], axis=1))


def _key(figure: Figure | SubFigure, classes: tuple[str, ...]) -> None:
    patches = [Patch(color=colour) for colour in colours(len(classes))]
    labels = [shortened(level, 12 if len(classes) > 4 else 24) for level in classes]
    figure.legend(patches, labels, loc="outside upper center", ncols=8, handlelength=1, columnspacing=1)

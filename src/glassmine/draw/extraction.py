"""Pictures of an extraction: fidelity against size, and a section through the polyhedra and the boxes."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, MaxNLocator

from glassmine.base.arrays import Array, Floats
from glassmine.base.errors import GlassmineError, unknown
from glassmine.base.words import quoted, rounded, shortened
from glassmine.data.column import Column
from glassmine.data.dataset import Dataset
from glassmine.data.options import Reading
from glassmine.data.read import read_as
from glassmine.data.schema import Field, value_text
from glassmine.draw.charts import chart
from glassmine.draw.picture import ACCENT, INK, MUTED, Picture, colours
from glassmine.learners.extract.boxes import Boxes
from glassmine.learners.extract.piecewise import PiecewiseNetwork
from glassmine.learners.extract.subject import coded

STEPS = 200  # along each side of a section
MOST_LEVELS = 30  # along an axis
TINT = 0.3


def curve(points: Sequence[tuple[int, int, float]]) -> Picture:
    """``points`` are (rules, conditions, fidelity)."""

    def paint(axes: Axes) -> None:
        axes.plot([p[0] for p in points], [p[2] for p in points], "o-", color=ACCENT)
        for rules, conditions, fidelity in points[:: -(-len(points) // 20)]:
            axes.annotate(str(conditions), (rules, fidelity), (0, 7), textcoords="offset points", ha="center")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{100 * value:.4g}%"))
        axes.set(xlabel="rules (the conditions stand above each point)", ylabel="fidelity on held-out rows")
        axes.margins(y=0.12)
        axes.set_yticks(
            [
                tick
                for tick in axes.get_yticks()
                if axes.get_ylim()[0] <= tick <= min(axes.get_ylim()[1], 1.0001)
            ]
        )
        axes.grid(axis="y")

    return chart("Fidelity against size", (6, 3.2), paint)


def section(
    net: PiecewiseNetwork,
    boxes: Boxes,
    ranked: Sequence[str],
    x: str | None = None,
    y: str | None = None,
    at: Mapping[str, Any] | None = None,
) -> Picture:
    """The plane of two inputs, by default the first numeric ones of ``ranked``. The others stand ``at`` values."""
    subject = net.subject
    across, up = _inputs(subject.rows, ranked, x, y)
    fixed = _fixed(subject.near_border(), (across.name, up.name), at or {})
    xs, ys = _steps(across), _steps(up)
    plane = [_along(across.field, np.tile(xs, STEPS)), _along(up.field, np.repeat(ys, STEPS))]
    plane += [Column(column.field, np.repeat(column.cells, STEPS**2)) for column in fixed]
    points = Dataset(columns=tuple(plane), n_rows=STEPS**2)
    *hidden, scores = net.potentials(coded(subject.network, points))
    outcome = subject.outcomes.of_scores(scores).reshape(STEPS, STEPS)
    rule, palette = boxes.deciding(points).reshape(STEPS, STEPS), colours(len(subject.outcomes))

    def paint(axes: Axes) -> None:
        tints = np.array([to_rgba(colour, TINT) for colour in palette])
        ends = (xs[0], xs[-1], ys[0], ys[-1])
        axes.imshow(tints[outcome], origin="lower", extent=ends, aspect="auto", interpolation="nearest")
        for potential in (unit.reshape(STEPS, STEPS) for layer in hidden for unit in layer.T):
            if len(knots := net.pieces.corners(potential.min(), potential.max())[1:-1]):
                axes.contour(xs, ys, potential, knots, colors=MUTED, linewidths=0.4, linestyles="solid")
        for number in np.unique(rule).tolist():
            _outline(axes, xs, ys, rule == number, number, palette[boxes.outcomes[number]])
        _label(axes.xaxis, across.field)
        _label(axes.yaxis, up.field)
        shown = np.union1d(outcome, boxes.outcomes[rule])
        keys = [Line2D([], [], color=MUTED, linewidth=0.6), Line2D([], [], color=INK, linewidth=1.6)]
        names = [shortened(str(subject.outcomes.conclusion(k)), 30) for k in shown.tolist()]
        axes.legend(
            [*(Patch(color=palette[k], alpha=TINT) for k in shown), *keys],
            [*names, "border of a region", "border of a rule"],
            title="The network gives",
            alignment="left",
            loc="upper left",
            bbox_to_anchor=(1, 1),
        )
        if fixed:
            where = ", ".join(f"{column.name} = {_text(column.field, column.cells[0])}" for column in fixed)
            lines = textwrap.fill(f"At {where}", 110, max_lines=3, placeholder=" …")
            axes.set_title(lines, loc="left", size=8, color=MUTED)

    return chart(f"Section across {quoted(across.name)} and {quoted(up.name)}", (8, 5.2), paint)


def _inputs(rows: Dataset, ranked: Sequence[str], x: str | None, y: str | None) -> tuple[Column, Column]:
    able = [
        c.name
        for c in rows.columns
        if len(np.unique(c.cells[~c.missing])) > 1 and len(c.field.levels) <= MOST_LEVELS
    ]
    for name in (x, y):
        if name is not None and name not in able:
            raise unknown("input to draw called", name, able)
    spare = sorted(
        (name for name in dict.fromkeys([*ranked, *able]) if name in able and name not in (x, y)),
        key=lambda name: (name not in ranked, rows[name].field.categorical),
    )
    if len(able) < 2 or (x is not None and x == y):
        raise GlassmineError(
            f"A section needs two different inputs that vary, of at most {MOST_LEVELS} levels."
        )
    return rows[x or spare.pop(0)], rows[y or spare.pop(0)]


def _fixed(rows: Dataset, drawn: tuple[str, str], at: Mapping[str, Any]) -> list[Column]:
    """Each other input at its given value, or else at its median or commonest level among ``rows``."""
    others = {column.name: column for column in rows.columns if column.name not in drawn}
    for name in at.keys() - others.keys():
        raise unknown("other input", name, others)
    found = []
    for name, column in others.items():
        if name in at:
            found.append(read_as({name: [at[name]]}, [column.field], Reading())[name])
            continue
        known = np.sort(column.cells[~column.missing]) if not column.missing.all() else column.cells
        typical = known[len(known) // 2]
        if column.field.categorical:
            typical = np.bincount(known + 1).argmax() - 1
        found.append(Column(column.field, np.array([typical], dtype=known.dtype)))
    return found


def _steps(column: Column) -> Floats:
    if column.field.categorical:
        return np.linspace(-0.499, len(column.field.levels) - 0.501, STEPS)
    return np.linspace(np.nanmin(column.cells), np.nanmax(column.cells), STEPS)


def _along(field: Field, places: Floats) -> Column:
    return Column(field, np.rint(places).astype(np.int32) if field.categorical else places)


def _text(field: Field, cell: Any) -> str:
    if field.categorical:
        return (*field.levels, "missing")[cell]
    return (
        "missing"
        if np.isnan(cell)
        else rounded(cell)
        if field.kind == "numeric"
        else value_text(cell, field.kind)
    )


def _label(axis: Axis, field: Field) -> None:
    axis.set_label_text(shortened(field.name, 60))
    if field.categorical:
        slant: dict[str, Any] = (
            {"rotation": 30, "ha": "right"} if axis is axis.axes.xaxis and len(field.levels) > 3 else {}
        )
        axis.set_ticks(range(len(field.levels)), [shortened(level, 20) for level in field.levels], **slant)
    else:
        axis.set_major_formatter(FuncFormatter(lambda value, _: _text(field, value)))
        axis.set_major_locator(MaxNLocator("auto" if field.kind == "numeric" else 4, steps=[1, 2, 5, 10]))


def _outline(axes: Axes, xs: Floats, ys: Floats, taken: Array, number: int, colour: str) -> None:
    """Draw round what a rule takes, and put its number, in the colour of its conclusion, deep inside."""
    from scipy.ndimage import distance_transform_edt

    if not taken.all():
        axes.contour(xs, ys, taken, [0.5], colors=INK, linewidths=1.6)
    depth = distance_transform_edt(np.pad(taken, 1))[1:-1, 1:-1]
    deepest = np.argwhere(depth == depth.max())
    row, column = deepest[len(deepest) // 2]
    badge = {"boxstyle": "circle", "facecolor": colour, "edgecolor": "white"}
    axes.text(
        xs[column],
        ys[row],
        str(number + 1),
        ha="center",
        va="center",
        color="white",
        weight="bold",
        bbox=badge,
    )

"""Pictures of findings: one rule's table, and all rules by support and confidence."""

import textwrap
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import PercentFormatter

from glassmine.base.arrays import Array
from glassmine.base.errors import GlassmineError
from glassmine.base.words import amount, counted
from glassmine.draw.picture import ACCENT, FAINT, INK, MUTED, Picture
from glassmine.learners.guha.found import Found

MOST_POINTS = 3000
MOST_CELLS = 200
_NUMBERED = 10


def rule_picture(found: Found, i: int) -> Picture:
    """A four-fold table with its shares as bars; for the other procedures, their own tables."""
    if len(found.cell_names) > MOST_CELLS:
        raise GlassmineError(f"A table of over {MOST_CELLS} cells is too large to draw. See to_frame().")
    texts = {role: cedents.text(i) for role, cedents in found.cedents.items()}
    cells, sentence = found.cells[:, i].astype(float), found.sentence(i)
    if found.axes:
        target = found.axes["target"]
        columns, heading = [str(literal) for literal in target.literals], target.columns[0]
        table = cells.reshape(-1, len(columns))
        if versus := found.axes.get("versus"):
            rows = [str(literal.formula) for literal in versus.literals]
        else:
            rows = [texts.get("antecedent") or texts["condition"], "all rows"]
    else:
        columns, heading, table = ["yes", "no"], texts["succedent"], cells.reshape(-1, 2)
        rows = [texts["antecedent"], "otherwise"]
        if "first_set" in texts:
            sets = texts["first_set"], texts.get("second_set", "elsewhere")
            rows = [f"{name}: {row}" for name in sets for row in rows]
    size = (3.2 + 1.15 * len(columns), 1.5 + 0.55 * len(rows))
    return Picture(sentence, size, partial(_paint_table, sentence, heading, rows, columns, table))


def _paint_table(
    title: str, heading: str, rows: Sequence[str], columns: Sequence[str], table: Array, figure: Figure
) -> None:
    figure.set_layout_engine("constrained")
    figure.suptitle(textwrap.fill(title, int(figure.get_figwidth() * 12)), x=0.01, ha="left", fontsize=9.5)
    axes = figure.subplots()
    shares = table / np.maximum(table.sum(axis=1, keepdims=True), 1e-300)
    for (row, column), share in np.ndenumerate(shares):
        corner = (column - 0.48, row - 0.44)
        axes.add_patch(Rectangle(corner, 0.96, 0.88, color=FAINT, alpha=0.35, linewidth=0))
        axes.add_patch(Rectangle(corner, 0.96 * share, 0.88, color=ACCENT, alpha=0.3, linewidth=0))
        axes.text(
            column,
            row - 0.1,
            amount(float(table[row, column])),
            ha="center",
            va="center",
            size=11,
            weight="bold",
        )
        axes.text(
            column, row + 0.24, f"{share:.0%} of the row", ha="center", va="center", size=7.5, color=MUTED
        )
    axes.set(xlim=(-0.5, len(columns) - 0.5), ylim=(len(rows) - 0.5, -0.5))
    axes.set_xticks(range(len(columns)), [textwrap.fill(name, 18) for name in columns])
    axes.set_yticks(range(len(rows)), [textwrap.fill(name, 30, max_lines=4) for name in rows])
    axes.set_xlabel(textwrap.fill(heading, 60), color=INK)
    axes.xaxis.set_label_position("top")
    axes.tick_params(length=0, labeltop=True, labelbottom=False, labelcolor=INK)
    axes.spines[:].set_visible(False)


def overview(found: Found) -> Picture:
    """Support against confidence, coloured by lift. Of many rules, an even sample is drawn."""
    first = np.arange(min(_NUMBERED, len(found)))
    some = found.take(
        np.union1d(first, np.linspace(0, len(found) - 1, min(len(found), MOST_POINTS)).astype(int))
    )
    title = counted(len(found), "rule") + (
        f", of which {len(some):,} are drawn" if len(some) < len(found) else ""
    )
    support, confidence, lift = map(some.column, ("support", "confidence", "lift"))
    return Picture(
        f"Support against confidence: {title}",
        (7.2, 4.0),
        partial(_paint_overview, title, support, confidence, lift),
    )


def _paint_overview(title: str, support: Array, confidence: Array, lift: Array, figure: Figure) -> None:
    figure.set_layout_engine("constrained")
    axes: Any = figure.subplots()
    order = np.argsort(lift)
    size = 30 if len(order) < 300 else 9
    dots = axes.scatter(support[order], confidence[order], size, lift[order], cmap="viridis_r", linewidths=0)
    for i, place in enumerate(zip(support[:_NUMBERED], confidence[:_NUMBERED], strict=True)):
        if len(order) < 300 and np.isfinite(place).all():
            axes.annotate(str(i + 1), place, xytext=(4, 3), textcoords="offset points", size=8)
    axes.set(xlabel="Support: the share of all rows that bear the rule out", ylabel="Confidence")
    axes.set_title(title, loc="left", size=9, color=MUTED)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    axes.grid()
    figure.colorbar(dots, label="Lift").outline.set_visible(False)

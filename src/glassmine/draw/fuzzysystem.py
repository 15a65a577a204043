"""A fuzzy system as the membership functions of its inputs, under its first rules."""

import itertools
import textwrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from glassmine.base.words import counted, rounded, shortened
from glassmine.data.schema import Field, value_text
from glassmine.draw.charts import DASHES
from glassmine.draw.picture import MUTED, Picture, colours
from glassmine.forms.fuzzy import FuzzySystem
from glassmine.forms.fuzzy_sets import Triangle, Variable

WIDTH, PANEL_HEIGHT, LINE = 9.0, 2.1, 0.19  # inches
ACROSS = 3
MOST_LEVELS = 12

Used = dict[int, list[int]]  # for each set that rules name, the numbers of those rules


def picture(model: FuzzySystem, max_rules: int = 8) -> Picture:
    """The rules that cover most rows are written out."""
    lines = _rule_lines(model, max_rules)
    down = -(-len(model.variables) // ACROSS)
    top = LINE * (len(lines) + 1)
    named: dict[tuple[int, int], list[int]] = {}
    for number, rule in enumerate(model.antecedents, 1):
        for term in rule.terms:
            named.setdefault(term, []).append(number)

    def paint(figure: Figure) -> None:
        height = figure.get_figheight()
        figure.set_layout_engine(
            "constrained" if down else None, **({"rect": (0, 0, 1, 1 - top / height)} if down else {})
        )
        for at, line in enumerate(lines, 1):
            figure.text(0.01, 1 - LINE * at / height, line)
        for at, variable in enumerate(model.variables):
            field, axes = model.schema.inputs[variable.input], figure.add_subplot(down, ACROSS, at + 1)
            used = {own: named[at, own] for own in range(len(variable.sets)) if (at, own) in named}
            (_levels if field.categorical else _curves)(axes, variable, field, used)
            axes.set_title(shortened(field.name, 32), loc="left", size=9, weight="bold")

    return Picture("Fuzzy rules and their membership functions", (WIDTH, top + down * PANEL_HEIGHT), paint)


def _rule_lines(model: FuzzySystem, most: int) -> list[str]:
    sentences, lines = model.sentences(), []
    largest = sorted(range(model.size), key=lambda at: -model.antecedents[at].cover)[: max(0, most)]
    for at in sorted(largest):
        first, linear, _ = sentences[at].partition("\n")
        text = f"{at + 1}. {first}{'a linear function of the inputs' * bool(linear)}"
        lines += textwrap.wrap(text, 125, subsequent_indent="     ")
    if rest := model.size - len(largest):
        lines.append(f"… and {counted(rest, 'more rule')}, in the printed model")
    return lines


def _curves(axes: Axes, variable: Variable, field: Field, used: Used) -> None:
    """Sets that no rule names are faint. A long tail, on which no degree changes, is cut short."""
    low, high = variable.low, variable.high
    triangles = [fuzzy for fuzzy in variable.sets if isinstance(fuzzy, Triangle)]
    if points := [x for t in triangles for x in (t.left, t.peak, t.right) if x is not None]:
        margin = (max(points) - min(points)) / 2
        low, high = max(low, min(points) - margin), min(high, max(points) + margin)
    values = np.linspace(low, high, 201)
    curves, lines = variable.degrees(values), []
    for at, (colour, dash) in enumerate(zip(colours(len(curves)), itertools.cycle(DASHES))):
        if at in used:
            lines += axes.plot(values, curves[at], dash, color=colour, linewidth=1.6)
        else:
            axes.plot(values, curves[at], color=MUTED, linewidth=0.6, alpha=0.4)
    labels = [variable.sets[at].label for at in used]
    axes.legend(
        lines,
        labels,
        loc="upper center",
        bbox_to_anchor=(0.5, -0.18),
        ncols=3,
        fontsize=7,
        columnspacing=0.8,
        handlelength=1.6,
    )
    numeric = field.kind == "numeric"
    axes.xaxis.set_major_locator(MaxNLocator(4 if numeric else 2))
    axes.xaxis.set_major_formatter(
        FuncFormatter(
            lambda x, _: (
                rounded(x, 5)
                if numeric
                else value_text(min(max(x, low), high), "date" if field.kind == "date" else "datetime")[:10]
            )
        )
    )
    axes.set(xlim=(low, high), ylim=(0, 1.05), yticks=[0, 0.5, 1])


def _levels(axes: Axes, variable: Variable, field: Field, used: Used) -> None:
    """A row of dots for each set, as large as the degree of each level."""
    levels = field.levels[:MOST_LEVELS]
    degrees, palette = variable.degrees(np.arange(len(levels))), colours(len(variable.sets))
    for row, at in enumerate(used):
        axes.scatter(
            [row] * len(levels), range(len(levels)), s=45 * degrees[at], color=palette[at], linewidths=0
        )
    axes.set_yticks(range(len(levels)), [shortened(level, 18) for level in levels], size=7)
    alone = all(len(rules) == 1 for rules in used.values())
    axes.set_xticks(range(len(used) * alone), [str(rules[0]) for rules in used.values() if alone], size=7)
    axes.set(xlim=(-0.5, len(used) - 0.5), ylim=(len(levels) - 0.5, -0.5))
    more = f"; {len(levels)} of {len(field.levels):,} levels" if len(levels) < len(field.levels) else ""
    axes.set_xlabel(f"{'the degrees in each rule' if alone else 'a column for each set'}{more}", size=7)
    axes.tick_params(length=0)
    axes.grid(axis="y")

"""A rule set as a bar of training rows for each rule, and the course of a genetic search."""

import textwrap
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from glassmine.base.errors import GlassmineError, unknown
from glassmine.base.words import quoted, shortened
from glassmine.draw.charts import chart
from glassmine.draw.picture import Picture, colours
from glassmine.forms.ruleset import RuleSet

_LINE, _LINES = 70, 3  # characters and lines of a rule's label


def picture(form: RuleSet, kind: Literal["rules", "fitness"] = "rules", max_rules: int = 20) -> Picture:
    if kind not in ("rules", "fitness"):
        raise unknown("kind of picture", kind, ("rules", "fitness"))
    return fitness(form) if kind == "fitness" else covers(form, max_rules)


def covers(form: RuleSet, max_rules: int) -> Picture:
    """The rules with the largest covers, in their own order."""
    shown = np.sort(np.argsort(-form.counts.sum(axis=1), kind="stable")[: max(max_rules, 1)])
    rules, classes = form.rules(), form.schema.classes
    labels = [
        textwrap.wrap(f"{i + 1}. {rules[i].statement}", _LINE, max_lines=_LINES, placeholder=" …")
        for i in shown
    ]
    heights = np.array([len(label) + 0.7 for label in labels])
    places = np.cumsum(heights) - heights / 2
    palette = colours(len(classes) or 1)

    def paint(axes: Axes) -> None:
        counts = form.counts[shown]
        for widths, ends, colour in zip(counts.T, counts.cumsum(axis=1).T, palette, strict=True):
            some = widths > 0
            axes.barh(places[some], widths[some], 1.1, (ends - widths)[some], color=colour)
        axes.set_yticks(places, ["\n".join(label) for label in labels], size=8)
        axes.set_ylim(heights.sum(), 0)
        axes.tick_params(axis="y", length=0, labelcolor="black")
        axes.grid(axis="x")
        part = f" (the {len(shown)} largest of {form.size:,} rules)" * (len(shown) < form.size)
        axes.set_xlabel(f"training rows{part}")
        if classes:
            keys = [Patch(color=colour) for colour in palette]
            names = [shortened(level, 22) for level in classes]
            axes.figure.legend(keys, names, loc="outside upper right", ncols=min(len(classes), 5))

    height = 0.9 + 0.14 * heights.sum() + 0.2 * -(-len(classes) // 5)
    return chart(f"Rules for {quoted(form.schema.target.name)}", (8.5, height), paint)


def fitness(form: RuleSet) -> Picture:
    """The first curve of the history is the horizontal axis."""
    if not form.history:
        raise GlassmineError("Only pittsburgh and michigan have a fitness by generation to plot.")
    (axis, steps), *curves = form.history.items()

    def paint(axes: Axes) -> None:
        for i, ((label, curve), colour) in enumerate(zip(curves, colours(len(curves)), strict=True)):
            axes.plot(steps, curve, "--" if i else "-", color=colour, linewidth=1.6, label=label)
        axes.set(xlabel=axis, ylabel="fitness")
        axes.grid()
        axes.legend(loc="lower right")

    return chart(f"Fitness by {axis}", (6, 3.2), paint)

"""Charts of scores and curves. Lines differ in dash as well as colour, and bars carry their own labels."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter, PercentFormatter

from glassmine.base.arrays import Floats
from glassmine.base.words import rounded, shortened
from glassmine.draw.picture import ACCENT, FAINT, MUTED, Picture, colours

PANEL = (3.45, 3.2)  # inches; three stand side by side in a report
MOST_POINTS = 300  # of a curve; more cannot be seen
DASHES = ("-", "--", "-.", ":")
_MARKERS = "osD^v"


class Span(NamedTuple):
    """A labelled value with its interval."""

    label: str
    value: float
    low: float
    high: float
    strong: bool = True


def chart(title: str, size: tuple[float, float], paint: Callable[[Axes], None]) -> Picture:
    """A picture with one pair of axes."""

    def on_figure(figure: Figure) -> None:
        figure.set_layout_engine("constrained")
        paint(figure.add_subplot())

    return Picture(title, size, on_figure)


def _rows(axes: Axes, labels: Sequence[str]) -> None:
    axes.set_yticks(range(len(labels)), [shortened(label) for label in labels])
    axes.set_ylim(max(1, len(labels)) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0, labelcolor="black")
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x")


def forest(title: str, spans: Sequence[Span], axis: str, neutral: float, ratios: bool = False) -> Picture:
    """Values with their intervals against a neutral line. Strong ones are filled."""

    def paint(axes: Axes) -> None:
        axes.axvline(neutral, color=MUTED, linewidth=1, linestyle="--")
        for row, span in enumerate(spans):
            colour = ACCENT if span.strong else MUTED
            axes.plot([span.low, span.high], [row, row], color=colour, linewidth=1.6)
            axes.plot(span.value, row, "o", color=colour, markerfacecolor=colour if span.strong else "white")
        if ratios:
            axes.set_xscale("log")
            axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
            axes.xaxis.set_minor_formatter(NullFormatter())
            low, high = axes.get_xlim()
            if high / low < 100:
                axes.set_xticks([t for t in (0.1, 0.2, 0.5, 1, 1.5, 2, 3, 5, 10, 20, 50) if low <= t <= high])
        _rows(axes, [span.label for span in spans])
        axes.set_xlabel(axis)

    return chart(title, (7, 0.7 + 0.25 * max(len(spans), 2)), paint)


def bars(title: str, shares: Mapping[str, float], axis: str) -> Picture:
    def paint(axes: Axes) -> None:
        axes.barh(range(len(shares)), list(shares.values()), height=0.6, color=ACCENT)
        _rows(axes, list(shares))
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.set_xlabel(axis)

    return chart(title, (7, 0.7 + 0.25 * max(len(shares), 2)), paint)


def score_against_size(
    points: Sequence[tuple[Span, int | None]], axis: str, text: Callable[[float], str]
) -> Picture:
    """Models that have no size to read stand in a band on the right."""

    def paint(axes: Axes) -> None:
        sizes = [math.log10(size) for _, size in points if size]
        beyond = max(sizes, default=0) + 0.7
        unsized = itertools.count(beyond, 0.12)
        styles = zip(colours(len(points)), itertools.cycle(_MARKERS))
        for (span, size), (colour, marker) in zip(points, styles, strict=True):
            x = math.log10(size) if size else next(unsized)
            axes.plot([x, x], [span.low, span.high], color=colour, linewidth=1, alpha=0.6)
            axes.plot(
                x, span.value, marker, color=colour, markersize=9 if span.strong else 6, label=span.label
            )
        left, end = min(sizes, default=0) - 0.3, next(unsized)
        steps = (1, 2, 5) if beyond - left < 3 else (1,)
        ticks = [s * 10**p for p in range(7) for s in steps if left <= math.log10(s * 10**p) < beyond - 0.4]
        axes.set_xticks(np.log10(ticks), [f"{tick:,}" for tick in ticks])
        if end > beyond:
            axes.axvspan(beyond - 0.25, end + 0.13, color=FAINT, alpha=0.4, linewidth=0)
            axes.text(
                (beyond + end - 0.12) / 2,
                -0.03,
                "no size",
                transform=axes.get_xaxis_transform(),
                ha="center",
                va="top",
                color=MUTED,
            )
        axes.set_xlim(left, end + 0.13 if end > beyond else beyond - 0.4)
        axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: text(value)))
        axes.set(xlabel="leaves, rules or coefficients", ylabel=axis)
        axes.grid(axis="y")
        _key(axes, loc="center left", bbox_to_anchor=(1, 0.5))

    return chart(f"{axis} against size", (7, max(2.8, 0.2 * len(points))), paint)


def curves(title: str, lines: Mapping[str, tuple[Floats, Floats]], x_axis: str, y_axis: str) -> Picture:
    """Shares against shares, with the diagonal of chance: ROC and gains."""

    def paint(axes: Axes) -> None:
        styles = zip(colours(len(lines)), itertools.cycle(DASHES))
        for (label, (x, y)), (colour, dash) in zip(lines.items(), styles, strict=True):
            # Evenly spaced along the curve, which only ever moves up and right.
            kept = np.unique(np.searchsorted(x + y, np.linspace(0, 2, MOST_POINTS)).clip(max=len(x) - 1))
            axes.plot(x[kept], y[kept], dash, color=colour, linewidth=1.6, label=label)
        _unit_square(axes, title, x_axis, y_axis)
        _key(axes, loc="lower right")

    return chart(title, PANEL, paint)


def calibration(predicted: Floats, observed: Floats, low: Floats, high: Floats) -> Picture:
    def paint(axes: Axes) -> None:
        axes.vlines(predicted, low, high, color=ACCENT, linewidth=1)
        axes.plot(predicted, observed, "o", color=ACCENT, markersize=4)
        _unit_square(axes, "Calibration", "predicted probability", "observed share")

    return chart("Calibration", PANEL, paint)


def predicted_against_actual(predicted: Floats, actual: Floats, name: str) -> Picture:
    """For each tenth of the rows by prediction, the mean and the middle 80 % of the truth. No row is shown."""

    def paint(axes: Axes) -> None:
        groups = np.array_split(np.argsort(predicted, kind="stable"), max(1, min(10, len(actual) // 10)))
        x = [predicted[rows].mean() for rows in groups]
        axes.vlines(x, *np.array([np.quantile(actual[rows], [0.1, 0.9]) for rows in groups]).T, color=ACCENT)
        axes.plot(x, [actual[rows].mean() for rows in groups], "o", color=ACCENT)
        axes.axline((x[0], x[0]), slope=1, color=MUTED, linewidth=0.8, linestyle=":")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(FuncFormatter(lambda value, _: rounded(value)))
        axes.set(xlabel=f"predicted {shortened(name)}", ylabel="actual")
        axes.grid()

    return chart("Predicted against actual", (5.2, 3.4), paint)


def _unit_square(axes: Axes, title: str, x_axis: str, y_axis: str) -> None:
    axes.plot([0, 1], [0, 1], ":", color=MUTED, linewidth=0.8)
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), xlabel=x_axis, ylabel=y_axis)
    axes.set_title(title, loc="left", size=10, weight="bold")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks([0, 0.25, 0.5, 0.75, 1], ["0", "25%", "50%", "75%", "100%"])
    axes.grid()


def _key(axes: Axes, **place: Any) -> None:
    """Labels are passed by hand, because matplotlib hides those that start with an underscore."""
    lines = [line for line in axes.get_lines() if not str(line.get_label()).startswith("_child")]
    axes.legend(lines, [shortened(str(line.get_label()), 24) for line in lines], **place)

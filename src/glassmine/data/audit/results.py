"""An audit as plain data, ready to be saved as JSON."""

import math
from itertools import accumulate
from typing import Literal

import msgspec

from glassmine.base.words import rounded
from glassmine.data.schema import Kind, value_text
from glassmine.data.spread import FAR, OutlierRule

Role = Literal["input", "target", "weights", "excluded", "identifier", "constant"]
Measure = Literal["r", "eta", "V"]
ConcernKind = Literal[
    "leak",
    "target",
    "identifier",
    "repeated_identifier",
    "duplicate_rows",
    "sentinel",
    "near_copy",
    "rare_class",
    "letter_case",
    "numbers_as_text",
    "missing",
    "constant",
]


class Concern(msgspec.Struct, frozen=True):
    """A reason to doubt the data, with what to do about it."""

    kind: ConcernKind
    columns: tuple[str, ...]
    text: str


class Statistics(msgspec.Struct, frozen=True):
    """Of a column's known values, in its own units. ``outliers`` does not count the ``extremes``."""

    minimum: float
    lower_quartile: float
    median: float
    upper_quartile: float
    maximum: float
    mean: float
    sd: float | None
    skewness: float | None
    outliers: int
    extremes: int


class Graph(msgspec.Struct, frozen=True):
    """Bars by level (``labels``) or by range (``edges``). ``counts`` is by [group of the target][bar]."""

    counts: tuple[tuple[float, ...], ...]
    labels: tuple[str, ...] = ()
    edges: tuple[float, ...] = ()

    @property
    def totals(self) -> list[float]:
        return [sum(bar) for bar in zip(*self.counts, strict=True)]

    def stacked(self, height: int) -> list[list[tuple[int, int]]]:
        """For each group, its bars and their tops when it stands on the groups before it.

        A bar too low to draw is one unit of its largest group.
        """
        scale = height / (max(self.totals) or 1)
        layers: list[list[tuple[int, int]]] = [[] for _ in self.counts]
        for bar, counts in enumerate(zip(*self.counts, strict=True)):
            if 0 < sum(counts) * scale < 1.5:
                layers[counts.index(max(counts))].append((bar, 1))
                continue
            for layer, count, top in zip(layers, counts, accumulate(counts), strict=True):
                layer += [(bar, round(top * scale))] * (count > 0)
        return layers


class Summary(msgspec.Struct, frozen=True, omit_defaults=True):
    """One line of the data dictionary. ``levels`` are the commonest that may be named, with their rows."""

    name: str
    kind: Kind
    role: Role
    missing: int
    distinct: int
    reading: str = ""
    statistics: Statistics | None = None
    levels: tuple[tuple[str, int], ...] = ()
    graph: Graph | None = None

    def shown(self, value: float) -> str:
        """A statistic of this column as a reader expects it: a date as a date, a year with no comma."""
        if self.kind != "numeric":
            return value_text(value, self.kind)
        return f"{value:.0f}" if 1000 <= abs(value) < 10_000 else rounded(value + 0.0)

    def ends(self) -> tuple[str, str]:
        """What the two ends of a number's graph stand for. An end bar may hold a long tail."""
        assert self.graph is not None and self.statistics is not None
        least, most = self.statistics.minimum, self.statistics.maximum
        low, high = self.graph.edges[0], self.graph.edges[-1]
        return "≤ " * (least < low) + self.shown(low), "≥ " * (most > high) + self.shown(min(high, most))


class Association(msgspec.Struct, frozen=True):
    """Pearson's r (signed) of two numbers, Cramér's V of two categories, or eta of one of each."""

    left: str
    right: str
    measure: Measure
    value: float


class Relevance(msgspec.Struct, frozen=True):
    """One input against the target. The p-values are natural logarithms; the second is Holm's."""

    column: str
    measure: Measure
    value: float
    log_p: float
    adjusted_log_p: float

    @property
    def significant(self) -> bool:
        return self.adjusted_log_p < math.log(0.05)


class DataAudit(msgspec.Struct, frozen=True, kw_only=True):
    """``groups`` name the classes, or ranges, of the target that colour the graphs.

    Associations were measured on ``association_rows`` rows of ``association_columns`` inputs.
    """

    name: str
    n_rows: int
    complete_rows: int
    duplicate_rows: int
    target: str | None
    weights: str | None
    groups: tuple[str, ...]
    outlier_rule: OutlierRule
    columns: tuple[Summary, ...]
    warnings: tuple[Concern, ...]
    relevance: tuple[Relevance, ...]
    associations: tuple[Association, ...]
    association_rows: int
    association_columns: int

    @property
    def missing_cells(self) -> int:
        return sum(column.missing for column in self.columns)

    def doubts(self) -> dict[str, list[str]]:
        """By column, the kinds of warning that its role and counts do not already show."""
        found: dict[str, list[str]] = {}
        for concern in self.warnings:
            if concern.kind not in ("target", "identifier", "missing", "constant"):
                for name in concern.columns:
                    found[name] = list(dict.fromkeys([*found.get(name, ()), concern.kind]))
        return found

    @property
    def outlier_note(self) -> str:
        far, extreme = FAR[self.outlier_rule]
        unit = (
            "SD from the mean" if self.outlier_rule == "sd" else "interquartile ranges beyond the quartiles"
        )
        return f"Outliers lie more than {far:g} {unit}, and extremes more than {extreme:g}."

    @property
    def association_note(self) -> str:
        inputs = sum(column.role == "input" for column in self.columns)
        lead = "These are the strongest pairs" if self.associations else "There is no pair of inputs"
        parts = [f"{lead} with a link that chance does not explain."]
        if self.association_rows < self.n_rows:
            parts.append(f"Pairs were measured on {self.association_rows:,} of the rows.")
        if self.association_columns < inputs:
            which = "most relevant" if self.relevance else "first"
            parts.append(f"Only the {which} {self.association_columns:,} inputs were searched.")
        return " ".join(parts)

"""Everything that can be said of one model from its outcomes on rows that it has not seen."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import msgspec
import numpy as np
import polars as pl

from glassmine.base.arrays import Flags, Floats
from glassmine.base.errors import GlassmineError
from glassmine.base.words import quoted, rounded
from glassmine.data.parts import Parts
from glassmine.evaluation import significance
from glassmine.evaluation.curves import Calibration, Curve, Scored, calibration_line, wilson
from glassmine.evaluation.outcomes import Outcomes
from glassmine.evaluation.scores import ACCURACY, AUC, BRIER, COST, LOG_LOSS, MAE, RMSE, Metric
from glassmine.forms.diagnostics import HosmerLemeshow
from glassmine.logic.fourfold import ratio


class Measure(msgspec.Struct, frozen=True):
    """A statistic with its 95 % interval. NaN is undefined, or no interval."""

    name: str
    label: str
    meaning: str
    value: float
    low: float = math.nan
    high: float = math.nan
    share: bool = False

    def text(self, value: float) -> str:
        if math.isnan(value):
            return "undefined"
        return ACCURACY.text(value) if self.share else rounded(value, 3)

    @property
    def interval(self) -> str:
        return "" if math.isnan(self.low) else f"{self.text(self.low)} to {self.text(self.high)}"


@dataclass(frozen=True, eq=False)
class Assessment:
    """Intervals take the rows as independent; weights count as sampling weights."""

    outcomes: Outcomes

    @property
    def parts(self) -> Parts[Outcomes]:
        return Parts([self.outcomes])

    @cached_property
    def weight(self) -> float:
        return float(self.parts.total(lambda part: part.weights.sum()))

    def mean(self, per_row: Callable[[Outcomes], Floats]) -> float:
        return float(self.parts.total(lambda part: (per_row(part) * part.weights).sum())) / self.weight

    def estimate(self, metric: Metric) -> significance.Estimate:
        return significance.delong(metric(self.outcomes), metric.influence(self.outcomes))

    @cached_property
    def scored(self) -> Scored:
        """The class of interest against the rest."""
        o = self._classified
        return Scored(*o.against_rest(o.positive), o.weights, o.weights**2, np.ones(len(o.weights)))

    @cached_property
    def _cells(self) -> Floats:
        """Weights, then their squares, by [actual, predicted] class."""
        classes = len(self._classified.schema.classes)

        def sums(o: Outcomes) -> Floats:
            cell = o.actual * classes + o.predicted
            return np.array([np.bincount(cell, w, classes**2) for w in (o.weights, o.weights**2)], np.float64)

        return self.parts.total(sums).reshape(2, classes, classes)

    @property
    def confusion(self) -> Floats:
        return self._cells[0]

    @cached_property
    def curve(self) -> Curve | None:
        """For the class of interest; None for a number, or unless both it and another class occur."""
        if self.outcomes.schema.regression:
            return None
        hit, score, weights, _, _ = self.scored
        return Curve.of(hit, score, weights) if 0 < hit.sum() < len(hit) else None

    @cached_property
    def calibration(self) -> Calibration:
        return Calibration.of(self.scored)

    @cached_property
    def measures(self) -> dict[str, Measure]:
        listed = self._of_number() if self.outcomes.schema.regression else self._of_classes()
        return {measure.name: measure for measure in listed}

    def by_class(self) -> pl.DataFrame:
        """Each class against the rest."""
        right, actual, predicted = np.diag(self.confusion), self.confusion.sum(1), self.confusion.sum(0)
        total = actual.sum()
        ratios = {
            "sensitivity": (right, actual),
            "specificity": (total - actual - predicted + right, total - actual),
            "precision": (right, predicted),
            "f1": (2 * right, actual + predicted),
        }
        columns = {name: pl.Series(part) / pl.Series(whole) for name, (part, whole) in ratios.items()}
        return pl.DataFrame({"class": self.outcomes.schema.classes, "rows": actual, **columns}).fill_nan(None)

    def gains(self, revenue: float | None = None, cost: float = 0) -> pl.DataFrame:
        """By tenths of the rows, likeliest first. Profit is ``revenue`` per hit less ``cost`` per row taken."""
        if self.curve is None:
            raise GlassmineError("Gains need rows both of the class of interest and of another class.")
        depth = np.arange(1, 11) / 10
        gain, hits, total = self.curve.gain(depth), self.curve.hits[-1], self.weight
        table = {
            "depth": depth,
            "gain": gain,
            "lift": gain / depth,
            "response": gain * hits / (depth * total),
        }
        table["lift_of_tenth"] = 10 * np.diff(gain, prepend=0)
        if revenue is not None:
            table["profit"] = revenue * gain * hits - cost * depth * total
        return pl.DataFrame(table)

    @property
    def _classified(self) -> Outcomes:
        if self.outcomes.schema.regression:
            raise GlassmineError(f"{quoted(self.outcomes.schema.target.name)} is a number, not a class.")
        return self.outcomes

    def _of_number(self) -> list[Measure]:
        centre, rmse = self.mean(lambda o: o.actual), self._metric(RMSE)
        spread = self.mean(lambda o: (o.actual - centre) ** 2)
        r2, bias = ratio(spread - rmse.value**2, spread), self.mean(lambda o: o.predicted - o.actual)
        return [
            rmse,
            self._metric(MAE),
            Measure(
                "r2", "R²", "The share of the target's variance explained: 0 is the mean's, 1 is all.", r2
            ),
            Measure(
                "bias", "bias", "The mean of prediction less truth; above 0, predictions run high.", bias
            ),
        ]

    def _of_classes(self) -> list[Measure]:
        o, table = self.outcomes, self.confusion
        actual, predicted, total = table.sum(1), table.sum(0), float(table.sum())
        beyond_chance = float(np.trace(table) * total - actual @ predicted)
        kappa = ratio(beyond_chance, total**2 - float(actual @ predicted))
        margins = float((total**2 - actual @ actual) * (total**2 - predicted @ predicted))
        mcc = ratio(beyond_chance, math.sqrt(max(margins, 0)))
        balanced = float(np.mean(np.diag(table)[actual > 0] / actual[actual > 0]))
        (truth, answer), everyone = np.indices(table.shape), np.ones(table.shape, dtype=np.bool_)
        majority = "The accuracy of always answering the commonest class."
        return [
            self._share("accuracy", "accuracy", ACCURACY.meaning, truth == answer, everyone),
            self._share("majority", "majority accuracy", majority, truth == actual.argmax(), everyone),
            *self._of_positive(),
            Measure(
                "balanced_accuracy",
                "balanced accuracy",
                "The mean of each class's sensitivity.",
                balanced,
                share=True,
            ),
            Measure("kappa", "kappa", "Agreement with the truth beyond chance: 0 is none, 1 is full.", kappa),
            Measure("mcc", "MCC", "The correlation of predicted and actual class, from -1 to 1.", mcc),
            *map(self._metric, [AUC, BRIER, LOG_LOSS, *[COST] * bool(o.schema.costs)]),
            *self._of_probability(),
        ]

    def _of_positive(self) -> list[Measure]:
        o, name = self.outcomes, quoted(self.outcomes.schema.positive)
        (hit, flagged), table = np.indices(self.confusion.shape) == o.positive, self.confusion
        found, both = float(table[hit & flagged].sum()), float(table[hit].sum() + table[flagged].sum())
        return [
            self._share("sensitivity", "sensitivity", f"Of the {name} rows, the share found.", flagged, hit),
            self._share(
                "specificity",
                "specificity",
                f"Of the other rows, the share not called {name}.",
                ~flagged,
                ~hit,
            ),
            self._share(
                "ppv",
                "positive predictive value",
                f"Of the rows called {name}, the share that are.",
                hit,
                flagged,
            ),
            self._share(
                "npv",
                "negative predictive value",
                f"Of the rows not called {name}, the share that are not.",
                ~hit,
                ~flagged,
            ),
            Measure(
                "f1",
                "F1",
                "The harmonic mean of sensitivity and positive predictive value.",
                ratio(2 * found, both),
            ),
        ]

    def _of_probability(self) -> list[Measure]:
        if self.curve is None:
            return []
        o, name = self.outcomes, quoted(self.outcomes.schema.positive)
        slope, intercept = calibration_line(*self.scored[:3])
        listed = [
            (
                "average_precision",
                "average precision",
                f"The mean precision at which {name} rows are found.",
                self.curve.average_precision(),
            ),
            (
                "ks",
                "KS",
                "The widest gap between sensitivity and false alarms at any cut-off.",
                self.curve.kolmogorov_smirnov(),
            ),
            (
                "calibration_error",
                "calibration error",
                "The mean gap between probability and observed share.",
                self.calibration.error(),
            ),
            (
                "calibration_slope",
                "calibration slope",
                "1 is ideal; below 1 the probabilities are too sure.",
                slope,
            ),
            (
                "calibration_intercept",
                "calibration intercept",
                "0 is ideal; above 0 the probabilities run low.",
                intercept,
            ),
        ]
        hit, score, weights, squares, rows = self.scored
        if (weights == rows).all() and (squares == rows).all():  # the test counts cases, not sampling weights
            log_p = HosmerLemeshow.between(self.scored.deciles(), hit, score, weights).test(held_out=True)[2]
            meaning = "Below 0.05, observed shares differ from the probabilities by more than chance."
            listed.append(
                ("hosmer_lemeshow_p", "Hosmer–Lemeshow p", meaning, float(np.exp(max(log_p, -690))))
            )
        if o.schema.costs and len(o.schema.classes) == 2:
            costs = o.schema.cost_matrix()
            alarm, miss = costs[1 - o.positive, o.positive], costs[o.positive, 1 - o.positive]
            meaning = f"Above this probability, calling a row {name} costs least."
            listed.append(("cutoff", "cut-off from costs", meaning, ratio(alarm, alarm + miss)))
        return [Measure(*entry) for entry in listed]

    def _share(self, name: str, label: str, meaning: str, event: Flags, among: Flags) -> Measure:
        """``event`` and ``among`` mark cells of the confusion matrix."""
        weight, squares = self._cells[:, among].sum(axis=1)
        if not weight:
            return Measure(name, label, meaning, math.nan, share=True)
        share = np.array(min(1.0, self.confusion[event & among].sum() / weight))
        low, high = wilson(share, np.array(weight**2 / squares))
        return Measure(name, label, meaning, float(share), float(low), float(high), share=True)

    def _metric(self, metric: Metric) -> Measure:
        estimate = self.estimate(metric)
        # A perfect score has no spread, which says nothing of how sure it is.
        ends = map(metric.bounded, estimate.interval()) if estimate.error > 0 else (math.nan, math.nan)
        low, high = ends
        return Measure(metric.name, metric.label, metric.meaning, estimate.value, low, high)

"""The scores by which models are compared."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from glassmine.base.arrays import Flags, Floats, Ints
from glassmine.base.errors import unknown
from glassmine.base.words import rounded
from glassmine.data.dataset import TrainingSet
from glassmine.evaluation.outcomes import Outcomes

RARE = 0.1  # below this share of the rarer of two classes, accuracy hardly tells models apart

type Scorer = Callable[[Floats], float]


@dataclass(frozen=True)
class Metric:
    """``sign`` is 1 where more is better and -1 where less is."""

    name: str
    label: str
    sign: int
    meaning: str

    def scorer(self, outcomes: Outcomes) -> Scorer:
        """The score as a function of the rows' weights, for resampling. It is NaN where undefined."""
        raise NotImplementedError

    def influence(self, outcomes: Outcomes) -> Floats:
        """What each row adds to the score's error. For independent rows, the squares sum to its variance."""
        raise NotImplementedError

    def __call__(self, outcomes: Outcomes) -> float:
        return self.scorer(outcomes)(outcomes.weights)

    def bounded(self, score: float) -> float:
        """An interval's end, kept among the values that the score can take."""
        return float(np.clip(score, 0, 1 if self.sign > 0 else None))

    def text(self, score: float) -> str:
        if np.isnan(score):
            return "undefined"
        if self.name == "accuracy":
            # Only a model with no mistake reads 100.0%.
            return f"{min(score, 0.999) if score < 1 else score:.1%}"
        return rounded(score) if self.name in ("rmse", "mae") else f"{score:.3f}"

    def difference_text(self, difference: float) -> str:
        return f"{100 * difference:.1f} points" if self.name == "accuracy" else rounded(difference, 2)


@dataclass(frozen=True)
class Mean(Metric):
    """The weighted mean of a value per row, raised to ``power``."""

    per_row: Callable[[Outcomes], Floats]
    power: float = 1

    def scorer(self, outcomes: Outcomes) -> Scorer:
        values = self.per_row(outcomes)
        return lambda w: float((np.sum(values * w) / w.sum()) ** self.power) if w.any() else np.nan

    def influence(self, outcomes: Outcomes) -> Floats:
        total = outcomes.weights.sum()
        mean = np.sum(self.per_row(outcomes) * (outcomes.weights / total))
        return self.influence_among(mean, total, len(outcomes.actual), outcomes)

    def influence_among(self, mean: float, weight: float, rows: int, some: Outcomes) -> Floats:
        """That of some of so many rows, which have this mean and weight."""
        slope = self.power * mean ** (self.power - 1) if mean else 1.0
        return slope * (some.weights / weight) * (self.per_row(some) - mean) * _bessel(rows)


@dataclass(frozen=True)
class AreaUnderCurve(Metric):
    """With more than two classes, the mean over each class against the rest."""

    def scorer(self, outcomes: Outcomes) -> Scorer:
        rankings = self._rankings(outcomes)

        def score(weights: Floats) -> float:
            areas = [ranking.area(weights) for ranking in rankings]
            defined = [area for area in areas if not np.isnan(area)]
            return sum(defined) / len(defined) if defined else np.nan

        return score

    def influence(self, outcomes: Outcomes) -> Floats:
        parts = [ranking.influence(outcomes.weights) for ranking in self._rankings(outcomes)]
        return np.mean(parts, axis=0) if parts else np.zeros(len(outcomes.actual))

    def _rankings(self, outcomes: Outcomes) -> list[Ranked]:
        classes = ranked_classes(np.unique(outcomes.actual), len(outcomes.schema.classes))
        return [Ranked(*outcomes.against_rest(c)) for c in classes]


def ranked_classes(present: Ints, classes: int) -> Ints:
    """The classes whose areas are averaged. Of two, one says it all."""
    return present[int(classes == 2) :] if len(present) > 1 else present[:0]


class Ranked:
    """Rows in the order of a score, with tied scores kept together."""

    def __init__(self, hit: Flags, score: Floats) -> None:
        self.hit = hit
        self.scores, self.rank = np.unique(score, return_inverse=True)
        self._cell = 2 * self.rank + hit

    def totals(self, weights: Floats) -> tuple[Floats, Floats]:
        """The weight of hits and of other rows at each distinct score, lowest first."""
        both = np.bincount(self._cell, weights, 2 * len(self.scores)).astype(np.float64, copy=False)
        return both[1::2], both[::2]

    def area(self, weights: Floats) -> float:
        return area_of(*self.totals(weights))

    def influence(self, weights: Floats) -> Floats:
        of_hit, of_other = placements(*self.totals(weights), int(self.hit.sum()), len(weights))
        return weights * np.where(self.hit, of_hit[self.rank], of_other[self.rank])


def area_of(hits: Floats, others: Floats) -> float:
    pairs = hits.sum() * others.sum()
    return float(np.sum(hits * (np.cumsum(others) - others / 2)) / pairs) if pairs else np.nan


def placements(hits: Floats, others: Floats, n_hits: int, n_rows: int) -> tuple[Floats, Floats]:
    """DeLong's placement values of a hit and of another row at each score, centred and scaled."""
    area = area_of(hits, others)
    outranks = (np.cumsum(others) - others / 2) / others.sum()
    outranked = 1 - (np.cumsum(hits) - hits / 2) / hits.sum()
    of_hit = (outranks - area) / hits.sum() * _bessel(n_hits)
    return of_hit, (outranked - area) / others.sum() * _bessel(n_rows - n_hits)


def _bessel(count: int) -> float:
    return (count / max(count - 1, 1)) ** 0.5


def _of_actual(outcomes: Outcomes) -> Floats:
    return outcomes.probabilities[np.arange(len(outcomes.actual)), outcomes.actual]


def _brier(outcomes: Outcomes) -> Floats:
    summed = np.square(outcomes.probabilities).sum(axis=1) - 2 * _of_actual(outcomes) + 1
    return summed / 2 if len(outcomes.schema.classes) == 2 else summed


ACCURACY = Mean(
    "accuracy",
    "accuracy",
    1,
    "The share of rows given the right class.",
    lambda o: 1.0 * (o.actual == o.predicted),
)
AUC = AreaUnderCurve(
    "auc",
    "AUC",
    1,
    "How often a row of a class is ranked above a row of another: 0.5 is chance and 1 is perfect.",
)
COST = Mean(
    "cost",
    "cost per row",
    -1,
    "The mean cost of the model's decisions; lower is better.",
    lambda o: o.schema.cost_matrix()[o.actual, o.predicted],
)
LOG_LOSS = Mean(
    "log_loss",
    "log loss",
    -1,
    "The error of the probabilities, hardest on confident mistakes; lower is better.",
    lambda o: -np.log(np.clip(_of_actual(o), 1e-15, 1 - 1e-15)),
)
BRIER = Mean(
    "brier", "Brier score", -1, "The mean squared error of the probabilities; lower is better.", _brier
)
RMSE = Mean(
    "rmse",
    "RMSE",
    -1,
    "The root of the mean squared error, in the target's units; lower is better.",
    lambda o: np.square(o.actual - o.predicted),
    power=0.5,
)
MAE = Mean(
    "mae",
    "MAE",
    -1,
    "The mean size of the error, in the target's units.",
    lambda o: np.abs(o.actual - o.predicted),
)


def choose_metric(data: TrainingSet, name: str | None) -> Metric:
    """The named score, or the one that suits the target."""
    offered = (RMSE, MAE) if data.schema.regression else (ACCURACY, AUC, COST, LOG_LOSS, BRIER)
    by_name: dict[str, Metric] = {metric.name: metric for metric in offered}
    if name is not None:
        if name not in by_name:
            raise unknown("metric for this target called", name, by_name)
        return by_name[name]
    if data.schema.regression or data.costs:
        return COST if data.costs else RMSE
    totals = data.class_weights()
    enough = data.target.tally()[1].min() >= 10  # one for each fold
    return AUC if len(totals) == 2 and totals.min() < RARE * totals.sum() and enough else ACCURACY

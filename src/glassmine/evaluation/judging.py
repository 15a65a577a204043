"""The validation scheme decides the test. This module applies the one that is valid and refuses the rest."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from glassmine.base.arrays import Floats, Ints
from glassmine.base.errors import GlassmineError, unknown
from glassmine.evaluation import significance
from glassmine.evaluation.outcomes import Outcomes
from glassmine.evaluation.scores import ACCURACY, AUC, Metric
from glassmine.evaluation.significance import Estimate, Omnibus
from glassmine.evaluation.validation import Plan

Verdict = Literal["better", "worse", "equivalent", "cannot tell"]

ALPHA = 0.05
TESTS = {
    "corrected-t": "the corrected resampled t test",
    "mcnemar": "McNemar's exact test",
    "delong": "DeLong's test",
    "paired-t": "the paired t test over test rows",
    "diebold-mariano": "the Diebold–Mariano test",
}
_NEVER_VALID = ("t", "wilcoxon", "friedman")  # over folds, whose training rows overlap


class Judge:
    """Estimates scores and differences from each contestant's outcomes, one per split."""

    def __init__(self, plan: Plan, metric: Metric, wanted: str | None = None) -> None:
        self.plan, self.metric = plan, metric
        self.test = self._valid_test()
        if wanted is not None and wanted not in (*TESTS, *_NEVER_VALID):
            raise unknown("test", wanted, TESTS)
        if wanted not in (None, self.test):
            raise GlassmineError(
                f"The test '{wanted}' is not valid for {metric.label} on {plan.description}. "
                f"Use '{self.test}', {TESTS[self.test]}."
            )

    def _valid_test(self) -> str:
        if self.plan.scheme != "test set":
            return "corrected-t" if self.plan.scheme == "folds" else "diebold-mariano"
        if self.plan.grouped or self.plan.tested.weights is not None:
            return "paired-t"
        return "mcnemar" if self.metric is ACCURACY else "delong" if self.metric is AUC else "paired-t"

    def score(self, outcomes: Sequence[Outcomes]) -> Estimate:
        if self.test == "corrected-t":
            return significance.corrected_t(
                np.array([self.metric(o) for o in outcomes]), self.plan.test_to_train
            )
        rows = self.each_row_once(outcomes)
        return self._over_rows(self.metric(rows), self.metric.influence(rows))

    def difference(self, first: Sequence[Outcomes], second: Sequence[Outcomes]) -> Estimate:
        """The first contestant's score less the second's."""
        if self.test == "corrected-t":
            gaps = np.array([self.metric(a) - self.metric(b) for a, b in zip(first, second, strict=True)])
            estimate = significance.corrected_t(gaps, self.plan.test_to_train)
            # The same gap in every fold leaves t undefined; the rows of one repeat then have the say.
            if not math.isnan(estimate.log_p):
                return estimate
        a, b = self.each_row_once(first), self.each_row_once(second)
        if self.metric is ACCURACY and self.test in ("mcnemar", "corrected-t") and (a.weights == 1).all():
            return significance.mcnemar(a.actual == a.predicted, b.actual == b.predicted)
        influence = self.metric.influence(a) - self.metric.influence(b)
        return self._over_rows(self.metric(a) - self.metric(b), influence)

    def omnibus(self, contestants: Sequence[Sequence[Outcomes]]) -> Omnibus | None:
        """Cochran's Q, where it applies: three or more accuracies on one test set."""
        if self.test != "mcnemar" or len(contestants) < 3:
            return None
        return significance.cochran_q(np.column_stack([o.actual == o.predicted for (o,) in contestants]))

    def each_row_once(self, outcomes: Sequence[Outcomes]) -> Outcomes:
        """The outcomes of the first repeat."""
        return Outcomes.pooled([o for o, s in zip(outcomes, self.plan.splits, strict=True) if s.repeat == 0])

    def _over_rows(self, value: float, influence: Floats) -> Estimate:
        if self.test == "diebold-mariano":
            return significance.diebold_mariano(value, influence)
        if self.test == "delong":
            return significance.delong(value, influence)
        rows: Ints = np.concatenate([split.test for split in self.plan.splits if split.repeat == 0])
        return significance.paired_t(value, influence, self.plan.units[rows])


def verdict(gain: Estimate, adjusted_log_p: float, margin: float | None) -> Verdict:
    """``gain`` is positive where the first model is the better. No margin, no claim of equivalence."""
    low, high = gain.interval(1 - 2 * ALPHA)
    if margin is not None and -margin < low and high < margin:
        return "equivalent"
    if adjusted_log_p < math.log(ALPHA):
        return "better" if gain.value > 0 else "worse"
    return "cannot tell"

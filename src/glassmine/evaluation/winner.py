"""The best of many scores is too good, because it was picked for being best. This takes the luck out.

Tsamardinos, Greasidou and Borboudakis's bootstrap: draw rows, pick the winner on them, score it on the rest.
"""

from collections.abc import Sequence

import numpy as np

from glassmine.evaluation.outcomes import Outcomes
from glassmine.evaluation.scores import Metric
from glassmine.evaluation.validation import Plan

MOST_DRAWS, FEWEST_DRAWS = 1000, 100
ROWS_DRAWN = 5_000_000  # in all; a large table needs few draws, since luck plays less part in it


def corrected_score(
    contestants: Sequence[Sequence[Outcomes]], plan: Plan, metric: Metric, random_state: int
) -> tuple[float, float, float]:
    """What to expect from whichever contestant wins, with a 95 % interval."""
    pooled = [Outcomes.pooled(outcomes) for outcomes in contestants]
    scorers, weights = [metric.scorer(outcomes) for outcomes in pooled], pooled[0].weights
    # A row is drawn in all its repeats at once, and with the rest of its group.
    tested = plan.units[np.concatenate([split.test for split in plan.splits])]
    distinct, unit = np.unique(tested, return_inverse=True)
    rng = np.random.default_rng(random_state)
    scores = []
    for _ in range(min(MOST_DRAWS, max(FEWEST_DRAWS, ROWS_DRAWN // len(unit)))):
        times = np.bincount(rng.integers(len(distinct), size=len(distinct)), minlength=len(distinct))[unit]
        drawn = weights * times
        merits = np.nan_to_num([metric.sign * scorer(drawn) for scorer in scorers], nan=-np.inf)
        scores.append(scorers[int(np.argmax(merits))](weights * (times == 0)))
    defined = [score for score in scores if not np.isnan(score)]
    if not defined:
        return np.nan, np.nan, np.nan
    low, high = np.percentile(defined, [2.5, 97.5])
    return float(np.mean(defined)), float(low), float(high)

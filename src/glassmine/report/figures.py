"""The charts of comparisons and assessments."""

from collections.abc import Mapping

from glassmine.draw import charts
from glassmine.draw.picture import Picture
from glassmine.evaluation.assessment import Assessment
from glassmine.evaluation.comparison import Contest


def score_against_size(contest: Contest) -> Picture:
    metric = contest.judge.metric
    points = [
        (charts.Span(s.name, s.score, s.low, s.high, strong=s is contest.recommended), s.size)
        for s in contest.standings
    ]
    return charts.score_against_size(points, metric.label, metric.text)


def of_assessments(assessments: Mapping[str, Assessment]) -> dict[str, Picture]:
    """ROC and gains of every model, and the calibration or the fit of the first."""
    first = next(iter(assessments.values()))
    outcomes = first.outcomes
    if outcomes.schema.regression:
        name = outcomes.schema.target.name
        return {"fit": charts.predicted_against_actual(outcomes.predicted, outcomes.actual, name)}
    curves = {name: assessment.curve for name, assessment in assessments.items() if assessment.curve}
    if not curves:
        return {}
    roc = {name: (curve.false_alarms, curve.sensitivity) for name, curve in curves.items()}
    gains = {name: (curve.depth, curve.sensitivity) for name, curve in curves.items()}
    return {
        "roc": charts.curves("ROC", roc, "false alarms", "found"),
        "gains": charts.curves("Gains", gains, "rows taken, likeliest first", "found"),
        "calibration": charts.calibration(*first.calibration[:4]),
    }

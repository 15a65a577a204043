"""A comparison as tables: for people, for polars and for the results file."""

import math
from typing import Any

import polars as pl

from glassmine.base.words import p_value, paragraph, text_table
from glassmine.evaluation.comparison import BASELINE, Contest, Difference, Standing
from glassmine.evaluation.judging import TESTS
from glassmine.evaluation.reduction import Reduction
from glassmine.evaluation.scores import ACCURACY, AUC, MAE, RMSE
from glassmine.study.answer import baseline_text, reduction_text, size_text, verdict

_ALSO = {metric.name: (metric.label, metric.text) for metric in (ACCURACY, AUC, RMSE, MAE)}
_ALSO["r2"] = ("R²", lambda score: f"{score:.3f}")


def also(standing: Standing) -> dict[str, str]:
    """The secondary scores as printed, by label."""
    return {_ALSO[name][0]: _ALSO[name][1](value) for name, value in standing.also.items()}


def seconds_text(seconds: float) -> str:
    return f"{max(1, seconds * 1000):.0f} ms" if seconds < 0.9995 else f"{seconds:,.1f} s"


def how_tested(contest: Contest) -> str:
    text = (
        f"Scores come from {contest.judge.plan.description}. Differences are judged by "
        f"{TESTS[contest.judge.test]}, with Holm's correction."
    )
    if (omnibus := contest.omnibus) is not None:
        text += f" Cochran's Q over all methods is {omnibus.statistic:.1f} (p = {p_value(omnibus.log_p)})."
    return text


def luck_of_the_winner(contest: Contest) -> str:
    """The winner's score, corrected for its having been chosen; empty where there was no choice."""
    metric, (mean, low, high) = contest.judge.metric, contest.expected
    if len(contest.standings) < 2 or math.isnan(mean):
        return ""
    return (
        f"The best of {len(contest.standings)} scores owes a little to luck. Corrected for that, expect "
        f"{metric.label} {metric.text(mean)} from the winner (95% interval {metric.text(low)} to {metric.text(high)})."
    )


def difference_cells(contest: Contest, difference: Difference) -> tuple[str, str, str]:
    """The difference, its interval and its adjusted p-value, as printed."""
    scale, form = (100, "{:+.1f}") if contest.judge.metric is ACCURACY else (1, "{:+.3g}")
    value, low, high = (
        form.format(scale * x) for x in (difference.difference, difference.low, difference.high)
    )
    return value, f"{low} to {high}", p_value(difference.adjusted_log_p)


def in_full(contest: Contest, reduction: Reduction | None) -> str:
    """Everything about a comparison, for a terminal."""
    parts = [paragraph(verdict(contest)), as_text(contest)]
    parts += [differences_text(contest)] * bool(contest.between)
    parts.append(paragraph([how_tested(contest), luck_of_the_winner(contest)]))
    if reduction is not None:
        kept = text_table(
            ("input", "kept in"), [(name, f"{share:.0%}") for name, share in reduction.kept.items()]
        )
        parts += [paragraph([reduction_text(reduction, contest)]), kept, as_text(reduction.contest)]
    return "\n\n".join(parts)


def as_text(contest: Contest) -> str:
    metric = contest.judge.metric
    rows = [
        (
            standing.name + " *" * (standing is contest.recommended),
            metric.text(standing.score),
            f"{metric.text(standing.low)} to {metric.text(standing.high)}",
            *also(standing).values(),
            metric.text(standing.blanked),
            size_text(contest, standing.name),
            *_only_for_methods(contest, standing.name),
        )
        for standing in (*contest.standings, contest.baseline)
    ]
    header = (
        "method",
        metric.label,
        "95% interval",
        *also(contest.best),
        "10% blank",
        "size",
        "fit",
        "vs baseline",
    )
    legend = (
        "* Recommended. " * (contest.recommended is not None) + f"The baseline is {baseline_text(contest)}."
    )
    return f"{text_table(header, rows)}\n{legend}"


def differences_text(contest: Contest) -> str:
    rows = [(d.first, d.second, *difference_cells(contest, d), d.verdict) for d in contest.between]
    return text_table(
        ("first", "second", "difference", "95% interval", "adjusted p", "the first is"), rows, "<<>>><"
    )


def as_frame(contest: Contest) -> pl.DataFrame:
    rows = [
        {
            "method": s.name,
            contest.judge.metric.name: s.score,
            "low": s.low,
            "high": s.high,
            **s.also,
            "blanked": s.blanked,
            "size": s.size,
            "readable": s.readable,
            "fit_seconds": contest.seconds(s.name),
            "against_baseline": None if s.name == BASELINE else contest.against_baseline[s.name].verdict,
        }
        for s in (*contest.standings, contest.baseline)
    ]
    return pl.DataFrame(rows, schema_overrides={"size": pl.Int64})


def differences_frame(contest: Contest) -> pl.DataFrame:
    rows = [
        (
            d.first,
            d.second,
            d.difference,
            d.low,
            d.high,
            math.exp(d.log_p),
            math.exp(d.adjusted_log_p),
            d.verdict,
        )
        for d in (*contest.between, *contest.against_baseline.values())
    ]
    names = ["first", "second", "difference", "low", "high", "p_value", "adjusted_p", "verdict"]
    return pl.DataFrame(rows, schema=names, orient="row")


def as_record(contest: Contest) -> dict[str, Any]:
    """For the results file. It leaves out timings, so that a repeated study writes the same file."""
    return {
        "metric": contest.judge.metric.name,
        "validation": contest.judge.plan.description,
        "test": contest.judge.test,
        "learnt": contest.learnt,
        "recommended": None if contest.recommended is None else contest.recommended.name,
        "best": contest.best.name,
        "corrected_best": dict(zip(("score", "low", "high"), contest.expected, strict=True)),
        "standings": contest.standings,
        "baseline": contest.baseline,
        "against_baseline": list(contest.against_baseline.values()),
        "between_methods": contest.between,
        "failures": contest.failures,
    }


def _only_for_methods(contest: Contest, name: str) -> tuple[str, str]:
    if name == BASELINE:
        return "", ""
    return seconds_text(contest.seconds(name)), contest.against_baseline[name].verdict

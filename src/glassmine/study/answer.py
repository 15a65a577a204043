"""What a comparison means, in sentences that a manager can read."""

import numpy as np

from glassmine.base.words import counted, joined, listing, quoted, rounded
from glassmine.evaluation.assessment import Assessment
from glassmine.evaluation.comparison import BASELINE, Contest, Standing
from glassmine.evaluation.reduction import Reduction
from glassmine.evaluation.scores import ACCURACY, AUC, COST, RMSE
from glassmine.forms.tree import Tree

DRIVERS = 3
LONG = 40  # leaves, rules or coefficients; past this, a shorter model is worth a mention


def title(contest: Contest, name: str) -> str:
    """What a contestant is called in a sentence."""
    fitted = contest.fitted(name)
    if fitted is None:
        return baseline_text(contest) if name == BASELINE else f"model {quoted(name)}"
    return fitted.title if name == fitted.method else f"{fitted.title} {quoted(name)}"


def size_text(contest: Contest, name: str) -> str:
    fitted = contest.fitted(name)
    return (
        ""
        if fitted is None or fitted.form.size is None
        else counted(fitted.form.size, *fitted.form.size_unit)
    )


def baseline_text(contest: Contest) -> str:
    schema = contest.data.schema
    value = contest.baseline_answer
    if schema.regression:
        return f"always answering the mean, {rounded(value)}"
    return f"always answering {quoted(schema.classes[value])}"


def verdict(contest: Contest) -> list[str]:
    """Which model, how good against the baseline, what drives it, and what readability costs."""
    chosen = contest.chosen
    if not contest.learnt:
        return _nothing_learnt(contest)
    return [
        f"The {'recommended' if chosen.readable else 'best'} model is the {_described(contest, chosen)}.",
        _performance(contest, chosen),
        *_class_of_interest(contest, chosen),
        *_drivers(contest, chosen),
        _price_of_reading(contest, chosen),
        *_shorter(contest, chosen),
    ]


def reduction_text(reduction: Reduction, full: Contest) -> str:
    chosen, metric = reduction.contest.chosen, full.judge.metric
    before = next(standing for standing in full.standings if standing.name == chosen.name)
    loss = {"worse": "a real loss", "better": "a real gain", "equivalent": "the same within your margin"}
    return (
        f"{len(reduction.inputs)} of the {counted(len(full.data.inputs), 'input')} can stand for all: "
        f"{listing(reduction.inputs)}. With inputs chosen this way, the {title(full, chosen.name)} has "
        f"{metric.label} {metric.text(chosen.score)} against {metric.text(before.score)} with all of them, "
        f"{loss.get(reduction.changes[chosen.name].verdict, 'a difference that could be chance')}."
    )


def _described(contest: Contest, standing: Standing) -> str:
    size = size_text(contest, standing.name)
    return title(contest, standing.name) + (f", with {size}" if size else "")


def _nothing_learnt(contest: Contest) -> list[str]:
    metric, best = contest.judge.metric, contest.best
    return [
        f"Nothing was learnt: no method predicts {quoted(contest.data.target.name)} reliably better than "
        f"{baseline_text(contest)}.",
        f"That baseline has {metric.label} {metric.text(contest.baseline.score)}. The best method, the "
        f"{title(contest, best.name)}, has {metric.text(best.score)}, and chance could explain any lead.",
        "Do not base decisions on these models. More rows, or inputs closer to the target, may change that.",
    ]


def _performance(contest: Contest, chosen: Standing) -> str:
    metric, name = contest.judge.metric, quoted(contest.data.target.name)
    score, base = metric.text(chosen.score), metric.text(contest.baseline.score)
    if metric is ACCURACY:
        claim = f"it gets {name} right {score} of the time"
    elif metric is COST:
        claim = f"its mistakes cost {score} per row"
    elif metric is RMSE:
        claim = f"it explains {chosen.also['r2']:.0%} of the variance of {name}, with an RMSE of {score}"
    else:
        claim = f"its {metric.label} is {score}"
    text = (
        f"On rows it has not seen, {claim} (95% interval {metric.text(chosen.low)} to {metric.text(chosen.high)}), "
        f"against {base} for {baseline_text(contest)}."
    )
    if contest.against_baseline[chosen.name].verdict != "better":
        text += " That lead is not proven: it could be chance."
    if metric is AUC:
        ours, theirs = (ACCURACY.text(standing.also["accuracy"]) for standing in (chosen, contest.baseline))
        text += f" Its accuracy is {ours}, and the baseline's {theirs}."
    return text


def _class_of_interest(contest: Contest, chosen: Standing) -> list[str]:
    schema = contest.data.schema
    if len(schema.classes) != 2:
        return []
    measures, name = Assessment(contest.outcomes(chosen.name)).measures, quoted(schema.positive)
    found, right = measures["sensitivity"].value, measures["ppv"].value
    if np.isnan(found):
        return []
    if np.isnan(right):
        return [
            f"It never answers {name}: rank rows by its probability, or give `costs` for a missed {name}."
        ]
    return [f"It finds {found:.0%} of the {name} rows, and is right {right:.0%} of the times it says {name}."]


def _drivers(contest: Contest, chosen: Standing) -> list[str]:
    fitted = contest.fitted(chosen.name)
    names = [] if fitted is None else list(fitted.form.importance())
    if fitted is not None and isinstance(fitted.form, Tree):  # its importance also credits stand-ins
        split_on = {node.column for node in fitted.form.nodes()}
        names = [name for name in names if name in split_on]
    if not names:
        return []
    leading = joined([quoted(name) for name in names[:DRIVERS]])
    return [f"It relies {'most ' * (len(names) > DRIVERS)}on {leading}."]


def _price_of_reading(contest: Contest, chosen: Standing) -> str:
    metric, best = contest.judge.metric, contest.best
    if not chosen.readable:
        return "None of the compared models can be read; add a tree or a regression to get one."
    if best is chosen:
        others = len(contest.standings) > 1
        return (
            "Readability costs nothing here: no other model scored better."
            if others
            else "No other method was compared."
        )
    difference = contest.difference(best.name, chosen.name)
    sureness = {"better": "The gap is real", "equivalent": "The gap is within your margin"}
    return (
        f"Readability costs {metric.difference_text(abs(difference.difference))} in {metric.label}: the best model "
        f"of any kind, the {_described(contest, best)}, reaches {metric.text(best.score)}. "
        f"{sureness.get(difference.verdict, 'A gap that small could be chance')}."
    )


def _shorter(contest: Contest, chosen: Standing) -> list[str]:
    size, metric = chosen.size or 0, contest.judge.metric
    shorter = [s for s in contest.standings if s.readable and (s.size or 0) <= size / 3]
    if size <= LONG or not shorter or contest.against_baseline[shorter[0].name].verdict != "better":
        return []
    return [
        f"For a shorter read, the {_described(contest, shorter[0])}, reaches {metric.text(shorter[0].score)}."
    ]

"""The pages of a study, a comparison, a model and an evaluation."""

from typing import Any, NamedTuple

from glassmine.base.errors import GlassmineError
from glassmine.evaluation.assessment import Assessment
from glassmine.evaluation.comparison import Contest
from glassmine.evaluation.reduction import Reduction
from glassmine.export.sql import to_sql
from glassmine.learners.pipeline import Fitted
from glassmine.report import figures
from glassmine.report.models import ModelView
from glassmine.report.pages import render
from glassmine.study import answer, leaderboard
from glassmine.study.results import Results, versions

CURVES = 4  # models in one chart
LISTED_NUGGETS = 100
LONGEST_SQL = 400_000  # characters


class Query(NamedTuple):
    text: str
    why_absent: str = ""


def study_page(results: Results, recipe: str) -> str:
    contest, chosen = results.contest, results.chosen.name
    others = [standing.name for standing in contest.standings if standing.name != chosen]
    assessed = {chosen: results.assessment} | {
        name: Assessment(contest.outcomes(name)) for name in others[: CURVES - 1]
    }
    views = {
        name: ModelView(fitted) for name in (chosen, *others) if (fitted := contest.fitted(name)) is not None
    }
    # Open the chosen model, and the best tree and regression, which readers look for first.
    firsts = {view.kind: name for name, view in reversed(views.items()) if view.kind in ("tree", "linear")}
    return _page(
        "study.html",
        results=results,
        contest=contest,
        views=views,
        featured={chosen, *firsts.values()},
        charts=figures.of_assessments(assessed),
        nuggets=range(min(LISTED_NUGGETS, len(results.nuggets))),
        nugget_log_p=results.nuggets.to_frame()["log_p_corrected"].to_list(),
        sql=_sql(contest.fitted(chosen)),
        recipe=recipe,
        versions=versions(),
    )


def _sql(fitted: Fitted | None) -> Query | None:
    if fitted is None:
        return None
    too_long = Query("", "The model's SQL is too long for a page.")
    if (fitted.form.size or 0) > LONGEST_SQL // 20:  # no leaf, rule or term takes fewer characters
        return too_long
    try:
        text = to_sql(fitted, "data", "postgresql", ())
    except GlassmineError as refusal:
        return Query("", str(refusal))
    return Query(text) if len(text) <= LONGEST_SQL else too_long


def comparison_page(contest: Contest, reduction: Reduction | None) -> str:
    return _page("comparison.html", contest=contest, reduction=reduction)


def model_page(fitted: Fitted, headline: str) -> str:
    return _page("model.html", view=ModelView(fitted), headline=headline)


def evaluation_page(assessment: Assessment, method: str, headline: str) -> str:
    charts = figures.of_assessments({method: assessment})
    return _page("evaluation.html", assessment=assessment, charts=charts, headline=headline)


def _page(template: str, **context: Any) -> str:
    return render(template, answer=answer, leaderboard=leaderboard, figures=figures, **context)

"""The page of a tree that was built by hand."""

from collections.abc import Mapping

import polars as pl

from glassmine.evaluation.assessment import Assessment
from glassmine.learners.pipeline import Fitted
from glassmine.report import figures
from glassmine.report.models import ModelView
from glassmine.report.pages import render


def builder_page(
    fitted: Fitted,
    headline: str,
    rows: str,
    assessed: Mapping[str, Assessment],
    scores: pl.DataFrame,
    text: str,
) -> str:
    """``assessed`` has this tree and then its rival, on the ``rows`` named. ``text`` is the directives."""
    return render(
        "builder.html",
        view=ModelView(fitted),
        headline=headline,
        rows=rows,
        assessment=next(iter(assessed.values())),
        charts=figures.of_assessments(assessed),
        scores=scores.to_dicts(),
        directives=text,
    )

"""Testing a saved model on new rows."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from msgspec.structs import replace

from glassmine.api.calls import reading_of, running, tables_on_workers
from glassmine.api.model import Model, load
from glassmine.base.errors import GlassmineError, unknown
from glassmine.base.files import PathLike, page_wanted, write_files
from glassmine.base.words import amount, counted, quoted, text_table
from glassmine.data.read import Source
from glassmine.data.roles import weights_field
from glassmine.evaluation.assessment import Assessment
from glassmine.evaluation.labelled import check_answers, labelled_part
from glassmine.evaluation.outcomes import Outcomes
from glassmine.evaluation.summed import summed_assessment

if TYPE_CHECKING:
    from glassmine.draw.picture import Picture

PRINTED_CLASSES = 12


@dataclass(frozen=True, repr=False)
class Evaluation:
    """How one model did on one table. ``evaluation["auc"]`` is a measure's value."""

    assessment: Assessment
    method: str
    headline: str

    def __getitem__(self, name: str) -> float:
        if name not in self.assessment.measures:
            raise unknown("measure", name, self.assessment.measures)
        return self.assessment.measures[name].value

    def to_frame(self) -> pl.DataFrame:
        """Every measure with its 95 % interval. What is undefined is null."""
        rows = [(m.name, m.value, m.low, m.high, m.meaning) for m in self.assessment.measures.values()]
        return pl.DataFrame(
            rows, schema=["measure", "value", "low", "high", "meaning"], orient="row"
        ).fill_nan(None)

    def confusion(self) -> pl.DataFrame:
        """A row for each actual class and a column for each predicted one."""
        classes = self.assessment.outcomes.schema.classes
        cells = {
            f"predicted_{level}": c for level, c in zip(classes, self.assessment.confusion.T, strict=True)
        }
        return pl.DataFrame({"actual": classes, **cells})

    def by_class(self) -> pl.DataFrame:
        """Sensitivity, specificity, precision and F1 of each class against the rest."""
        return self.assessment.by_class()

    def gains(self, revenue: float | None = None, cost: float = 0) -> pl.DataFrame:
        """Gain and lift by tenths of the rows; with ``revenue`` per hit and ``cost`` per row, profit too."""
        return self.assessment.gains(revenue, cost)

    def plot(self, chart: str | None = None) -> Picture:
        """``"roc"``, ``"gains"`` or ``"calibration"``; for a number, ``"fit"``. The default is the first."""
        from glassmine.report.figures import of_assessments

        charts = of_assessments({self.method: self.assessment})
        if not charts:
            raise GlassmineError(
                "These rows give no chart: it takes rows of the positive class and of another."
            )
        name = chart or next(iter(charts))
        if name not in charts:
            raise unknown("chart for these rows called", name, charts)
        return charts[name]

    def save(self, path: PathLike) -> None:
        """Write a page, or for a ``.csv`` path the table of measures."""
        page = page_wanted(path, "An evaluation", ".csv")
        write_files({path: self._page() if page else self.to_frame().write_csv()})

    def _page(self) -> str:
        from glassmine.report.study import evaluation_page

        return evaluation_page(self.assessment, self.method, self.headline)

    def _repr_html_(self) -> str:
        from glassmine.report.pages import in_notebook

        return in_notebook(self._page())

    def __repr__(self) -> str:
        rows = [(m.label, m.text(m.value), m.interval, m.meaning) for m in self.assessment.measures.values()]
        parts = [self.headline, text_table(("measure", "value", "95% interval", ""), rows, "<>><")]
        classes = self.assessment.outcomes.schema.classes
        if 0 < len(classes) <= PRINTED_CLASSES:
            counts = [(level, *map(amount, row)) for level, *row in self.confusion().rows()]
            parts.insert(1, text_table(("actual \\ predicted", *classes), counts))
        return "\n\n".join(parts)


def evaluate(
    model: Model | PathLike,
    data: Source,
    *,
    weights: str | None = None,
    n_jobs: int | None = None,
    cluster: Any = None,
    **options: Any,
) -> Evaluation:
    """Score ``data``, which holds the true answers and should not be the rows that the model was fitted on.

    >>> import glassmine as gm
    >>> iris = gm.datasets.iris()
    >>> gm.evaluate(gm.fit(iris, target="class"), iris)["accuracy"]
    0.96
    """
    if options.keys() & {"positive", "costs"}:
        raise GlassmineError(
            "An evaluation uses the model's own `positive` and `costs`. Set them when fitting."
        )
    held = model if isinstance(model, Model) else load(model)
    fitted, reading = held.fitted, reading_of(options, ["weights", "n_jobs", "cluster"])
    schema, population = held.schema, fitted.preparation.population
    field = weights_field(weights, fitted.preparation.weights)
    label = partial(labelled_part, fitted.needed(), schema.target, field, reading, population)
    with running(n_jobs, cluster):
        tables = tables_on_workers(data, reading)
        if tables is None:
            parts = label(data).parts
        else:
            from glassmine.cluster.notices import heard

            parts = heard(tables, label)
        widened, sizes = replace(schema, target=check_answers(parts, schema.target)), parts.each(len)
        outcomes = parts.only(np.flatnonzero(sizes).tolist()).map(
            lambda rows: Outcomes.of(widened, rows, fitted.predict(rows), schema.classes)
        )
        assessment = Assessment(outcomes.first()) if tables is None else summed_assessment(outcomes.kept())
    headline = f"The {fitted.title} for {quoted(schema.target.name)}, on {counted(sum(sizes), 'row')}"
    return Evaluation(assessment, fitted.method, headline)

"""The model that a user holds."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import polars as pl

from glassmine.api.calls import refuse_leftovers
from glassmine.base.arrays import Array
from glassmine.base.errors import GlassmineError
from glassmine.base.files import PathLike, write_files
from glassmine.base.notices import Notice
from glassmine.base.words import counted, quoted
from glassmine.data.dataset import Dataset
from glassmine.data.options import Reading, pop_group
from glassmine.data.read import Source, read_as
from glassmine.data.schema import Schema
from glassmine.forms.form import Form, Prediction
from glassmine.learners.pipeline import Fitted
from glassmine.logic.rule import Rules
from glassmine.store.models import encode_model, load_model

if TYPE_CHECKING:
    from glassmine.draw.picture import Picture


@dataclass(frozen=True, repr=False)
class Model:
    """A fitted model. It reads new tables the way it read its training table.

    The scoring methods take a path, a table or a ``Dataset``, and the reading settings of ``gm.read``.
    """

    fitted: Fitted

    @property
    def form(self) -> Form:
        return self.fitted.form

    @property
    def method(self) -> str:
        return self.fitted.method

    @property
    def settings(self) -> dict[str, Any]:
        return dict(self.fitted.settings)

    @property
    def schema(self) -> Schema:
        return self.form.schema

    @property
    def classes(self) -> Array:
        """The class labels, in the order of the columns of ``predict_proba``; empty for regression."""
        return self.schema.target.labels()

    @property
    def size(self) -> int | None:
        """Leaves, rules or coefficients; None for a network."""
        return self.form.size

    @property
    def notices(self) -> tuple[Notice, ...]:
        return self.fitted.notices

    def prediction(self, new: Source, **reading: Any) -> Prediction:
        """Plain arrays: each row's position in ``classes`` (or its number), and its probabilities."""
        return self.fitted.predict(self._read(new, reading))

    def predict(self, new: Source, **reading: Any) -> Array:
        """A label or a number for each row, in order."""
        values = self.prediction(new, **reading).values
        return values if self.schema.regression else self.classes[values]

    def predict_proba(self, new: Source, **reading: Any) -> pl.DataFrame:
        """The probability of each class, in a column named after it."""
        probabilities = self.prediction(new, **reading).probabilities
        if probabilities is None:
            raise GlassmineError(
                f"{quoted(self.schema.target.name)} is a number, so it has no probabilities."
            )
        return pl.DataFrame(dict(zip(self.schema.classes, probabilities.T, strict=True)))

    def explain(self, new: Source, **reading: Any) -> list[str]:
        """The reason for each row's prediction."""
        return self.fitted.explain(self._read(new, reading))

    def score(self, new: Source, *, explain: bool = False, **reading: Any) -> pl.DataFrame:
        """The columns ``prediction``, ``probability_<class>`` for each class and, if asked, ``reason``."""
        data = self._read(new, reading)
        values, probabilities = self.fitted.predict(data)
        if probabilities is None:
            columns = [pl.Series("prediction", values)]
        else:
            columns = [pl.Series("prediction", self.classes.tolist()).gather(values)]
            named = zip(self.schema.classes, probabilities.T, strict=True)
            columns += [pl.Series(f"probability_{level}", cells) for level, cells in named]
        if explain:
            columns.append(pl.Series("reason", self.fitted.explain(data), pl.String))
        return pl.DataFrame(columns)

    def rules(self) -> Rules:
        return self.form.rules()

    @property
    def fidelity(self) -> float | None:
        """For rules extracted from a network, how often they agree with it on rows that did not shape them."""
        return getattr(self.form, "fidelity", None)

    def nodes(self, new: Source = None, *, weights: str | None = None, **reading: Any) -> pl.DataFrame:
        """A tree's nodes with their rules, gains and lift; with ``new``, also on that table's rows."""
        from glassmine.evaluation.nodes import node_table, on_other_rows
        from glassmine.forms.tree import Tree

        if not isinstance(self.form, Tree):
            raise GlassmineError(f"Only a single tree has nodes, and this is a {self.fitted.title}.")
        if new is None:
            return node_table(self.form)
        rows = self.labelled(new, weights, reading)
        return node_table(self.form).hstack(on_other_rows(self.form, self.fitted.prepared(rows), rows))

    def labelled(self, new: Source, weights: str | None, options: dict[str, Any]) -> Dataset:
        """The rows of ``new`` that have a true answer, read as the model reads them."""
        from glassmine.evaluation.labelled import labelled

        needed, population = self.fitted.needed(), self.fitted.preparation.population
        return labelled(new, needed, self.schema.target, weights, _reading(options), population)

    def importance(self) -> pl.DataFrame:
        """Each input's share of what the model knows, largest first."""
        columns = {"input": pl.String, "importance": pl.Float64}
        return pl.DataFrame(list(self.form.importance().items()), schema=columns, orient="row")

    def plot(self, **options: Any) -> "Picture":
        """The model's picture. A tree takes ``max_leaves`` and ``max_depth``."""
        from glassmine.draw.forms import picture_of

        return picture_of(self.form, **options)

    def save(self, path: PathLike) -> None:
        write_files({path: encode_model(self.fitted)})

    def _read(self, new: Source, options: dict[str, Any]) -> Dataset:
        return read_as(new, self.fitted.needed(), _reading(options))

    @property
    def headline(self) -> str:
        title = self.fitted.title
        size = "" if self.size is None else f"{counted(self.size, *self.form.size_unit)}, "
        return (
            f"{title[0].upper()}{title[1:]} for {quoted(self.schema.target.name)}: "
            f"{size}fitted on {counted(self.fitted.n_rows, 'row')}"
        )

    def _repr_html_(self) -> str:
        from glassmine.report.pages import in_notebook
        from glassmine.report.study import model_page

        return in_notebook(model_page(self.fitted, self.headline))

    def __repr__(self) -> str:
        return "\n".join(
            [self.headline, *map(str, self.schema.costs), *self.fitted.preparation.record, "", str(self.form)]
        )


def _reading(options: dict[str, Any]) -> Reading:
    reading = pop_group(Reading, options)
    refuse_leftovers(options)
    return reading


def load(path: PathLike) -> Model:
    """Open a saved model."""
    return Model(load_model(path))

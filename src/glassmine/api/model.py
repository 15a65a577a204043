"""The model that a user holds."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import polars as pl

from glassmine.api.calls import reading_of
from glassmine.base.arrays import Array
from glassmine.base.errors import GlassmineError
from glassmine.base.files import PathLike, write_files
from glassmine.base.notices import Notice, note
from glassmine.base.threads import threads
from glassmine.base.words import counted, quoted
from glassmine.data.dataset import Dataset
from glassmine.data.read import Source, read_as
from glassmine.data.roles import weights_field
from glassmine.data.schema import Schema
from glassmine.data.write import write_table
from glassmine.forms.form import Form, Prediction
from glassmine.learners.pipeline import Fitted
from glassmine.logic.rule import Rules
from glassmine.store.models import encode_model, load_model

if TYPE_CHECKING:
    from glassmine.draw.picture import Picture


@dataclass(frozen=True, repr=False)
class Model:
    """A fitted model. It reads new tables the way it read its training table.

    The scoring methods take a path, a table or a ``Dataset``, and the settings of ``gm.read``.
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
        with self._read(new, reading) as data:
            return self.fitted.predict(data)

    def predict(self, new: Source, **reading: Any) -> Array:
        """A label or a number for each row, in order."""
        values = self.prediction(new, **reading).values
        return values if self.schema.regression else self.classes.take(values)

    def predict_proba(self, new: Source, **reading: Any) -> pl.DataFrame:
        """The probability of each class, in a column named after it."""
        probabilities = self.prediction(new, **reading).probabilities
        if probabilities is None:
            raise GlassmineError(
                f"{quoted(self.schema.target.name)} is a number, so it has no probabilities."
            )
        return pl.DataFrame(dict(zip(self.schema.classes, probabilities.T, strict=True)))

    def degrees(self, new: Source, **reading: Any) -> pl.DataFrame:
        """A fuzzy classifier's degree for each class, from 0 to 1, in a column named after it."""
        from glassmine.forms.fuzzy import FuzzySystem

        if not isinstance(self.form, FuzzySystem):
            raise GlassmineError(
                f"Only a fuzzy model has degrees, and this is a {self.fitted.title}. Use `predict_proba`."
            )
        with self._read(new, reading) as data:
            found = self.form.degrees(self.fitted.prepared(data))
        return pl.DataFrame(dict(zip(self.schema.classes, found.T, strict=True)))

    def explain(self, new: Source, **reading: Any) -> list[str]:
        """The reason for each row's prediction."""
        with self._read(new, reading) as data:
            return self.fitted.explain(data)

    def score(self, new: Source, *, explain: bool = False, **reading: Any) -> pl.DataFrame:
        """The columns ``prediction``, ``probability_<class>`` for each class and, if asked, ``reason``."""
        with self._read(new, reading) as data:
            values, probabilities = self.fitted.predict(data)
            reasons = [pl.Series("reason", self.fitted.explain(data), pl.String)] if explain else []
        if probabilities is None:
            columns = [pl.Series("prediction", values)]
        else:
            columns = [pl.Series("prediction", self.classes.tolist()).gather(values)]
            named = zip(self.schema.classes, probabilities.T, strict=True)
            columns += [pl.Series(f"probability_{level}", cells) for level, cells in named]
        return pl.DataFrame(columns + reasons)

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
        from glassmine.forms.tree_gates import GatedTree

        form = self.form
        tree = form.skeleton() if isinstance(form, GatedTree) else form
        if not isinstance(tree, Tree):
            raise GlassmineError(f"Only a single tree has nodes, and this is a {self.fitted.title}.")
        if new is None:
            return node_table(tree)
        rows = self.labelled(new, weights, reading)
        inputs = self.fitted.prepared(rows)
        inputs = form.gate_sums(inputs) if isinstance(form, GatedTree) else inputs
        return node_table(tree).hstack(on_other_rows(tree, inputs, rows))

    def labelled(self, new: Source, weights: str | None, options: dict[str, Any]) -> Dataset:
        """The rows of ``new`` that have a true answer, read as the model reads them."""
        from glassmine.evaluation.labelled import labelled

        needed, kept = self.fitted.needed(), self.fitted.preparation
        field = weights_field(weights, kept.weights)
        return labelled(new, needed, self.schema.target, field, reading_of(options), kept.population)

    def importance(self) -> pl.DataFrame:
        """Each input's share of what the model knows, largest first."""
        columns = {"input": pl.String, "importance": pl.Float64}
        return pl.DataFrame(list(self.form.importance().items()), schema=columns, orient="row")

    def plot(self, **options: Any) -> Picture:
        """The model's picture. A tree takes ``max_leaves`` and ``max_depth``."""
        from glassmine.draw.forms import picture_of

        return picture_of(self.form, **options)

    def save(self, path: PathLike) -> None:
        write_files({path: encode_model(self.fitted)})

    def to_sql(
        self, table: str | Sequence[str] = "data", dialect: str = "sqlite", *, keep: str | Sequence[str] = ()
    ) -> str:
        """One SELECT that gives the columns of ``score`` for each row of ``table``, after those in ``keep``."""
        from glassmine.export.sql import to_sql

        return to_sql(self.fitted, table, dialect, (keep,) if isinstance(keep, str) else keep)

    def to_pmml(self) -> str:
        """A PMML 4.4 document, to be saved as UTF-8."""
        from glassmine.export.pmml import to_pmml

        return to_pmml(self.fitted)

    def to_python(self) -> str:
        """The source of a module with ``predict(row)`` and ``score(row)``. It needs only the standard library."""
        from glassmine.export.python import to_python

        return to_python(self.fitted)

    def where(self, rule: int | None = None, *, node: int | None = None, dialect: str = "sqlite") -> str:
        """The SQL condition that selects the rows of a rule, numbered from 1 as printed, or of a tree's node."""
        from glassmine.export.parts import node_where, rule_where

        if rule is not None and node is None:
            return rule_where(self.fitted, rule, dialect)
        if node is not None and rule is None:
            return node_where(self.fitted, node, dialect)
        raise GlassmineError("Give the number of either a rule or a node.")

    def save_rules(self, path: PathLike | None) -> None:
        """Write the rules as a .csv, .xlsx or .parquet table; None is CSV on standard output."""
        rules = self.rules()
        table, weights = rules.to_frame(), pl.Series("weight", [rule.weight for rule in rules], pl.Float64)
        write_table(table if weights.is_null().all() else table.with_columns(weights), path)
        if rules.remarks:
            note(
                "The table leaves out how the rules combine and treat missing values. Print the rules for that."
            )

    @contextmanager
    def _read(self, new: Source, options: dict[str, Any]) -> Iterator[Dataset]:
        with threads(options.pop("n_jobs", None)):
            yield read_as(new, self.fitted.needed(), reading_of(options, ["n_jobs"]))

    @property
    def headline(self) -> str:
        title = self.fitted.title
        size = "" if self.size is None else f"{counted(self.size, *self.form.size_unit)}, "
        return (
            f"{title[:1].upper()}{title[1:]} for {quoted(self.schema.target.name)}: "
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


def load(path: PathLike) -> Model:
    """Open a saved model."""
    return Model(load_model(path))

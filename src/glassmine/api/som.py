"""A self-organising map of a table with no target, and its segments."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
import polars as pl

from glassmine.api.calls import reading_of
from glassmine.api.model import Model
from glassmine.base.arrays import Array, Floats
from glassmine.base.errors import GlassmineError
from glassmine.base.files import PathLike, page_wanted, write_files
from glassmine.base.notices import collected
from glassmine.base.threads import threads
from glassmine.base.words import amount, counted, paragraphs, quoted, text_table
from glassmine.data.options import Reading, Roles, pop_group
from glassmine.data.read import Source, read, read_as
from glassmine.data.roles import usable
from glassmine.forms.prototypes import Chart, Prototypes
from glassmine.learners.method import Method
from glassmine.learners.networks.segments import Segmented, SegmentSettings, segment
from glassmine.learners.pipeline import Fitted
from glassmine.logic.rule import Rules

if TYPE_CHECKING:
    from glassmine.draw.picture import Picture

_SEGMENTING = Method(
    "som", "map of segments", "", SegmentSettings, lambda data, settings: segment(data, settings).form
)
_READING = (
    "A row's segment is that of its nearest unit; the rule only describes it. Precision is the share of the "
    "rule's rows that are in the segment, and recall the share of the segment that meets the rule."
)


@dataclass(frozen=True, repr=False)
class Map:
    """A trained map. Its arrays have a row and a column for each of the grid's.

    ``model`` is an ordinary model whose classes are the segments, to save, export or score with.
    """

    model: Model
    segmented: Segmented
    name: str

    @property
    def _form(self) -> Prototypes:
        return self.segmented.form

    @property
    def chart(self) -> Chart:
        """The grid, and the map's ``quantisation_error`` and ``topographic_error``."""
        assert self._form.chart is not None
        return self._form.chart

    def _on_grid(self, values: Array) -> Array:
        return values.reshape(self.chart.grid.rows, self.chart.grid.columns).copy()

    def hits(self) -> Floats:
        """How many training rows are nearest each unit."""
        return self._on_grid(self.chart.hits)

    def u_matrix(self) -> Floats:
        """Each unit's mean distance to its neighbours. Ridges of high values part clusters."""
        return self._on_grid(self._form.u_matrix(self.chart.grid))

    def planes(self) -> dict[str, Floats]:
        """The component planes: each number in its own units, and the share of each level."""
        return {term: self._on_grid(values) for term, values in self._form.planes().items()}

    def unit_segments(self) -> Array:
        """The segment of each unit."""
        return self._on_grid(self._form.outputs.argmax(axis=1) + 1)

    def rules(self) -> Rules:
        """The rule that describes each segment, counted on the training rows."""
        return Rules(
            self.segmented.rules,
            ("A row's segment is that of its nearest unit; these rules only describe it.",),
        )

    def segments(self) -> pl.DataFrame:
        """The columns are ``segment``, ``rows``, ``share``, ``rule``, ``precision`` and ``recall``."""
        rows = [
            (number, t.a + t.c, t.prevalence, str(rule.antecedent), t.confidence, t.a / (t.a + t.c))
            for number, rule in enumerate(self.segmented.rules, 1)
            if (t := rule.table)
        ]
        return pl.DataFrame(rows, ["segment", "rows", "share", "rule", "precision", "recall"], orient="row")

    def assign(self, new: Source, *, n_jobs: int | None = None, **reading: Any) -> pl.DataFrame:
        """For each row its ``segment``, its unit's ``map_row`` and ``map_column`` from 0, and its ``distance`` to it.

        A distance far above the quantisation error marks a row unlike any in training.
        """
        with threads(n_jobs):
            units, distances = self._form.locate(read_as(new, self._form.used(), reading_of(reading)))
        row, column = np.divmod(units, self.chart.grid.columns)
        segments = self.unit_segments().ravel()[units]
        return pl.DataFrame(
            {"segment": segments, "map_row": row, "map_column": column, "distance": distances}
        )

    def plot(self, view: str = "all", **options: Any) -> Picture:
        """``view`` is "segments", "u-matrix", "hits", "planes" or "all". Planes take ``max_planes``."""
        return self.model.plot(view=view, **options)

    def to_html(self) -> str:
        from glassmine.report.pages import render

        return render("map.html", map=self, reading=_READING)

    def save(self, path: PathLike) -> None:
        """Write the page to a ``.html`` file, or ``model`` to a ``.json`` file."""
        if page_wanted(path, "A map", ".json"):
            write_files({path: self.to_html()})
        else:
            self.model.save(path)

    @property
    def headline(self) -> str:
        return (
            f"Self-organising map of {quoted(self.name)}: {counted(self.model.fitted.n_rows, 'row')}, "
            f"{counted(len(self._form.used()), 'input')}, {counted(len(self.segmented.rules), 'segment')}"
        )

    def __repr__(self) -> str:
        rows = [
            (str(number), amount(size), f"{share:.0%}", f"{precision:.0%}", f"{recall:.0%}", rule)
            for number, size, share, rule, precision, recall in self.segments().rows()
        ]
        table = text_table(("segment", "rows", "share", "precision", "recall", "rule"), rows, ">>>>><")
        return f"{self.headline}\n\n{table}\n\n{paragraphs([_READING, str(self.chart)])}"

    def _repr_html_(self) -> str:
        from glassmine.report.pages import in_notebook

        return in_notebook(self.to_html())


def som(data: Source, *, n_jobs: int | None = None, **settings: Any) -> Map:
    """Map a table and cut the map into segments. Every column is used; leave a known class out with ``exclude``.

    ``settings`` are ``segments``, ``max_conditions``, those of the method ``som``, ``weights``, ``exclude`` and
    those of ``gm.read``.

    >>> import glassmine as gm
    >>> som(gm.datasets.iris(), exclude="class", segments=2).segments()["rows"].to_list()
    [100.0, 50.0]
    """
    reading, roles = pop_group(Reading, settings), pop_group(Roles, settings)
    if roles.costs or roles.positive is not None or "target" in settings or "prepare" in settings:
        raise GlassmineError(
            "This map takes no `target`, `positive`, `costs` or `prepare`. For a map that predicts a class, "
            "fit the method 'som'."
        )
    chosen = _SEGMENTING.configure(settings)
    with threads(n_jobs):
        table = read(data, reading)
        with collected() as notices:
            rows = usable(table, roles)
            if not rows.columns or not rows.n_rows:
                raise GlassmineError(
                    f"No column of {quoted(table.name)} is left that varies, so there is nothing to map."
                )
            found = segment(rows, chosen)
    fitted = Fitted(
        found.form,
        "som",
        _SEGMENTING.title,
        msgspec.to_builtins(chosen),
        rows.n_rows,
        (*rows.notices, *notices),
    ).profiled(rows)
    return Map(Model(fitted), found, table.name)

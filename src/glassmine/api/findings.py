"""The findings that a user holds."""

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np
import polars as pl

from glassmine.api.calls import reading_of
from glassmine.api.finding_rows import as_baskets, as_mined, as_shown, to_count, whole
from glassmine.base.arrays import Flags
from glassmine.base.errors import GlassmineError, unknown
from glassmine.base.files import PathLike, write_files
from glassmine.base.notices import Notice, collected
from glassmine.base.threads import threads
from glassmine.base.words import counted, unused
from glassmine.data.baskets import Baskets
from glassmine.data.options import Reading
from glassmine.data.read import Source
from glassmine.data.write import check_destination, write_table
from glassmine.learners.guha.found import Found
from glassmine.learners.guha.retest import retest, retest_baskets, with_verdict
from glassmine.logic.rule import Rule
from glassmine.report.findings import PRINTED, findings_page, findings_text
from glassmine.search.quantifiers import number
from glassmine.store.findings import encode_findings, load_findings

if TYPE_CHECKING:
    from glassmine.draw.picture import Picture

_DOCUMENTS = (".json", ".html", ".htm", ".pmml")


@dataclass(frozen=True, repr=False, eq=False)
class Findings:
    """Rules found by ``gm.guha`` or ``gm.associations``. Methods count rules from 0 and return new findings.

    ``source`` is the data that was mined or tested, to be read by ``reading``. It is never saved.
    """

    found: Found
    source: Source = None
    reading: Reading = field(default_factory=Reading)

    def __len__(self) -> int:
        return len(self.found)

    def __iter__(self) -> Iterator[Rule]:
        return map(self.found.rule, range(len(self)))

    @overload
    def __getitem__(self, which: int) -> Rule: ...
    @overload
    def __getitem__(self, which: slice) -> Findings: ...
    def __getitem__(self, which: int | slice) -> Rule | Findings:
        if isinstance(which, slice):
            return replace(self, found=self.found.take(np.arange(*which.indices(len(self)))))
        return self.rule(which)

    @property
    def cut_short(self) -> str | None:
        """Why the search stopped early and what to change; None if it is complete."""
        return self.found.account.cut_short

    @property
    def notices(self) -> tuple[Notice, ...]:
        return self.found.notices

    def rule(self, i: int) -> Rule:
        return self.found.rule(self._position(i))

    def sentence(self, i: int) -> str:
        return self.found.sentence(self._position(i))

    def summary(self) -> str:
        """How many rules were tested, with which correction, and how many were hidden and why."""
        return self.found.summary()

    def to_frame(self) -> pl.DataFrame:
        """A row for each rule: its parts, its cells and its measures. ``log_p`` is a natural logarithm."""
        return self.found.to_frame()

    def sort(self, by: str, descending: bool | None = None) -> Findings:
        """By a column of ``to_frame()``. The best come first: the largest measure, or the smallest p."""
        if descending is None:
            descending = not by.startswith("log_p") and by not in self.found.cedents
        keys = self._columns([by]).with_row_index("#").fill_nan(None)
        order = keys.sort(by, descending=descending, nulls_last=True, maintain_order=True)["#"]
        return replace(self, found=self.found.take(order.to_numpy()))

    def filter(self, *conditions: pl.Expr, mentions: str | None = None, **least: float) -> Findings:
        """The rules that meet polars conditions on ``to_frame()``, use a column or item, and reach some measures.

        >>> import glassmine as gm
        >>> found = gm.guha(gm.datasets.iris(), target="class")
        >>> found.filter(pl.col("succedent") == "class = setosa", mentions="petal_length", lift=3).sentence(0)
        'When petal_length <= 2, class = setosa in 50 of 50 rows (100%), against 33% overall.'
        """
        kept = np.ones(len(self), dtype=np.bool_) if mentions is None else self._mentioning(mentions)
        for name, value in least.items():
            reaches = operator.le if name.startswith("log_p") else operator.ge
            kept &= reaches(self.found.column(name), number(name, value, -np.inf))
        for condition in conditions:
            if not isinstance(condition, pl.Expr):
                raise GlassmineError(
                    "A filter is a polars expression, such as pl.col('lift') > 2, or lift=2."
                )
            frame = self._columns(condition.meta.root_names()).fill_nan(None)
            kept &= frame.select(condition.fill_null(False)).to_series().to_numpy()
        return replace(self, found=self.found.without(~kept, "filtered"))

    def retest(
        self, data: Source, *, weights: str | None = None, n_jobs: int | None = None, **reading: Any
    ) -> Findings:
        """The same rules counted on other data. ``confirmed`` marks those that are significant there.

        ``weights`` is by default the column that weighed the mined rows, if ``data`` has it.
        """
        with threads(n_jobs), collected() as notices:
            how = Reading()
            if self.found.of_baskets:
                if weights:
                    raise GlassmineError("Association rules take no `weights`.")
                data = as_baskets(self.found, data, reading)
                found = retest_baskets(self.found, data)
            else:
                how = reading_of(reading, ["weights", "n_jobs"])
                data = whole(data, how)
                rows, weighing = to_count(self.found, data, weights, how)
                found = replace(retest(self.found, rows), weights=weighing)
        return Findings(replace(with_verdict(found), notices=tuple(notices)), data, how)

    def rows(
        self,
        i: int,
        data: Source = None,
        *,
        which: Literal["covered", "right", "wrong"] = "covered",
        **reading: Any,
    ) -> pl.DataFrame:
        """The rows or baskets that rule ``i`` covers, or only those on which it is right or wrong.

        ``data`` is by default what was mined. The first column numbers its rows from 0.
        """
        i, data = self._position(i), self.source if data is None else data
        if data is None:
            raise GlassmineError("These findings hold no rows. Name the data, as in rows(0, 'table.csv').")
        if which not in (choices := ["covered", *["right", "wrong"] * ("succedent" in self.found.cedents)]):
            raise unknown("choice of rows", which, choices)
        if self.found.of_baskets:
            return self._baskets_of(i, as_baskets(self.found, data, reading), which)
        how = reading_of(reading) if reading or data is not self.source else self.reading
        data = whole(data, how)
        typed, inside = as_mined(self.found, data, self.found.fields, how)
        truth = {role: cedents.formula(i).truth(typed) for role, cedents in self.found.cedents.items()}
        kept = np.logical_and.reduce(
            [inside, *(truth[role].true for role in ("antecedent", "condition") if role in truth)]
        )
        if "second_set" in truth:
            kept &= truth["first_set"].true | truth["second_set"].true
        if which != "covered":
            kept &= truth["succedent"][which == "wrong"]
        frame = as_shown(data, typed, how)
        return frame.with_row_index(unused("row", frame.columns)).filter(kept)

    def plot(self, i: int | None = None) -> Picture:
        """Rule ``i``'s table; without ``i``, every rule by support and confidence."""
        from glassmine.draw.findings import overview, rule_picture

        if self.found.procedure == "itemsets" or not len(self):
            raise GlassmineError("There is no rule to draw.")
        if i is None and self.found.four_fold:
            return overview(self.found)
        return rule_picture(self.found, self._position(i or 0))

    def to_html(self) -> str:
        return findings_page(self.found)

    def where(self, i: int, dialect: str = "sqlite") -> str:
        """The SQL condition that selects the rows which rule ``i`` covers."""
        from glassmine.export.findings import finding_where

        return finding_where(self.found, self._position(i), dialect)

    def to_pmml(self) -> str:
        """Association rules as a PMML 4.4 document."""
        from glassmine.export.findings import findings_pmml

        return findings_pmml(self.found)

    def to_text(self, most: int = PRINTED) -> str:
        return findings_text(self.found, most)

    def save(self, path: PathLike) -> None:
        """Write .json, which ``Findings.load`` opens again, a .html page, .pmml, or a .csv, .parquet or .xlsx table."""
        self.check_destination(path)
        if (suffix := Path(path).suffix.lower()) in _DOCUMENTS:
            writers: dict[str, Callable[[], str | bytes]]
            writers = {".json": lambda: encode_findings(self.found), ".pmml": self.to_pmml}
            write_files({path: writers.get(suffix, self.to_html)()})
        else:
            write_table(self.to_frame(), path)

    @staticmethod
    def check_destination(path: PathLike) -> None:
        """Refuse a path that ``save`` cannot serve."""
        if (suffix := Path(path).suffix.lower()) not in (
            *_DOCUMENTS,
            ".csv",
            ".tsv",
            ".gz",
            ".parquet",
            ".xlsx",
        ):
            raise GlassmineError(
                f"Findings are saved as .json, .html, .pmml, .csv, .parquet or .xlsx, which {path} is not."
            )
        if suffix not in _DOCUMENTS:
            check_destination(path)

    @classmethod
    def load(cls, path: PathLike) -> Findings:
        return cls(load_findings(path))

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        from glassmine.report.pages import in_notebook

        return in_notebook(self.to_html())

    def _position(self, i: int) -> int:
        if not -len(self) <= i < len(self):
            raise IndexError(f"There is no rule {i} among {counted(len(self), 'rule')}, numbered from 0.")
        return i % len(self)

    def _columns(self, names: list[str]) -> pl.DataFrame:
        known = self.found.take(np.arange(0)).to_frame().columns
        for name in names:
            if name not in known:
                raise unknown("column of the findings", name, known)
        return self.found.to_frame(names)

    def _mentioning(self, name: str) -> Flags:
        sides = list(self.found.cedents.values())
        items = {x.name for side in sides for x in side.vocabulary.literals if x.name is not None}
        if name not in (known := items.union(*(side.vocabulary.columns for side in sides))):
            raise unknown("item" if self.found.of_baskets else "mined column", name, sorted(known))
        mentioned = np.zeros(len(self), dtype=np.bool_)
        for side in sides:
            marked = np.array([*(name in (x.column, x.name) for x in side.vocabulary.literals), False])
            mentioned |= np.logical_or.reduce(marked[side.members], axis=1)[side.index]
        return mentioned

    def _baskets_of(self, i: int, baskets: Baskets, which: str) -> pl.DataFrame:
        names = pl.Series(baskets.items, dtype=pl.String).gather(baskets.item)
        frame = pl.DataFrame({"row": baskets.basket, "items": names}).group_by("row").agg("items").sort("row")
        for role, cedents in self.found.cedents.items():
            holds = pl.all_horizontal(
                pl.col("items").list.contains(str(item)) for (item,) in cedents.clauses(i)
            )
            if role != "succedent" or which != "covered":
                frame = frame.filter(~holds if (role, which) == ("succedent", "wrong") else holds)
        return frame

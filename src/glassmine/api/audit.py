"""The audit that a user holds."""

from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np
import polars as pl

from glassmine.api.calls import opened, refuse_leftovers, running
from glassmine.base.errors import GlassmineError
from glassmine.base.files import PathLike, page_wanted, write_files
from glassmine.base.notices import Notice, collected
from glassmine.data import audit as auditing
from glassmine.data.audit.results import Concern, DataAudit, Statistics
from glassmine.data.options import Reading, Roles, option_names, pop_group
from glassmine.data.read import Source
from glassmine.data.spread import OutlierRule
from glassmine.report.audit import audit_page, audit_text
from glassmine.store import documents

VERSION = 1


@dataclass(frozen=True, repr=False)
class Audit:
    """What a table holds and what to check before mining it. It holds aggregates, never rows."""

    result: DataAudit
    notices: tuple[Notice, ...] = ()

    @property
    def warnings(self) -> tuple[Concern, ...]:
        """Likely leaks first. Each has a ``kind``, its ``columns`` and a plain ``text``."""
        return self.result.warnings

    def to_frame(self) -> pl.DataFrame:
        """The data dictionary, a row per column. The statistics of a date count days since 1970."""
        described = {"column": pl.String, "type": pl.String, "role": pl.String, "reading": pl.String}
        counts = {"missing": pl.Int64, "distinct": pl.Int64, "mode": pl.String}
        measured = {
            name: pl.Int64 if name in ("outliers", "extremes") else pl.Float64
            for name in Statistics.__struct_fields__
        }
        rows = [
            (c.name, c.kind, c.role, c.reading, c.missing, c.distinct, c.levels[0][0] if c.levels else None)
            + (msgspec.structs.astuple(c.statistics) if c.statistics else (None,) * len(measured))
            for c in self.result.columns
        ]
        return pl.DataFrame(rows, schema={**described, **counts, **measured}, orient="row")

    def relevance(self) -> pl.DataFrame:
        """The inputs, most significant first. ``log10_p`` still ranks them where ``p`` underflows."""
        if self.result.target is None:
            raise GlassmineError("Relevance is relevance to a target: give the audit one.")
        rows = [
            (e.column, e.measure, e.value, np.exp(e.log_p), np.exp(e.adjusted_log_p), e.log_p / np.log(10))
            for e in self.result.relevance
        ]
        numbers = dict.fromkeys(("strength", "p", "p_holm", "log10_p"), pl.Float64)
        return pl.DataFrame(rows, schema={"input": pl.String, "measure": pl.String, **numbers}, orient="row")

    def associations(self) -> pl.DataFrame:
        """The strongest pairs of inputs that chance does not explain, up to 100."""
        schema = {"left": pl.String, "right": pl.String, "measure": pl.String, "strength": pl.Float64}
        rows = list(map(msgspec.structs.astuple, self.result.associations))
        return pl.DataFrame(rows, schema=schema, orient="row")

    def to_html(self) -> str:
        return audit_page(self.result, self.notices)

    def save(self, path: PathLike) -> None:
        """Write the page to a ``.html`` file, or the figures to a ``.json`` file."""
        as_json = not page_wanted(path, "An audit", ".json")
        write_files({path: documents.encode("audit", VERSION, self.result) if as_json else self.to_html()})

    def __repr__(self) -> str:
        return audit_text(self.result)

    def _repr_html_(self) -> str:
        from glassmine.report.pages import in_notebook

        return in_notebook(self.to_html())


def audit(
    data: Source,
    target: str | None = None,
    *,
    outliers: OutlierRule = "sd",
    n_jobs: int | None = None,
    cluster: Any = None,
    sample: int | None = None,
    random_state: int = 0,
    **options: Any,
) -> Audit:
    """Describe a table and warn of what could mislead a model.

    ``options`` are ``weights``, ``exclude`` and those of ``gm.read``. Outliers are counted by standard
    deviations ("sd") or by interquartile ranges ("iqr").

    >>> import glassmine as gm
    >>> [warning.kind for warning in gm.audit(gm.datasets.wisconsin(), target="class").warnings]
    ['identifier', 'repeated_identifier', 'duplicate_rows', 'missing']
    """
    reading, roles = pop_group(Reading, options), pop_group(Roles, options)
    refuse_leftovers(
        options, [*option_names(Roles), "target", "outliers", "n_jobs", "cluster", "sample", "random_state"]
    )
    with running(n_jobs, cluster), collected() as notices:
        table = opened(data, reading, roles, sample, random_state)
        result = auditing.audit(table, target, roles, outliers)
    return Audit(result, tuple(dict.fromkeys((*table.notices, *notices))))

"""An audit as a page and as text for a terminal."""

import textwrap
from collections.abc import Sequence

from glassmine.base.notices import Notice, not_about
from glassmine.base.words import counted, p_value, quoted, rounded, text_table
from glassmine.data.audit.results import DataAudit, Summary

WIDTH = 100
MOST_LINES = 60  # of columns or warnings in a terminal; the page has them all
MOST_RANKED = 10
_BLOCKS = " ▁▂▃▄▅▆▇█"


def audit_page(audit: DataAudit, notices: Sequence[Notice]) -> str:
    from glassmine.report.pages import render

    return render("audit.html", audit=audit, notices=shareable(audit, notices))


def shareable(audit: DataAudit, notices: Sequence[Notice]) -> tuple[Notice, ...]:
    """Without the notices that open on a column whose values are withheld, as they may name its levels."""
    return not_about(
        (c.name for c in audit.columns if c.distinct and not (c.levels or c.statistics)), notices
    )


def audit_text(audit: DataAudit) -> str:
    sections = [
        f"Audit of {audit.name}: {counted(audit.n_rows, 'row')} ({audit.complete_rows:,} complete), "
        f"{counted(len(audit.columns), 'column')}",
        _warnings(audit),
        _dictionary(audit),
    ]
    if read := [
        f"{column.name}: {column.reading}" for column in audit.columns[:MOST_LINES] if column.reading
    ]:
        sections.append("\n".join(["How columns were read", *map(_item, read)]))
    if audit.relevance:
        rows = [
            (entry.column, entry.measure, f"{entry.value:.3f}", p_value(entry.adjusted_log_p))
            for entry in audit.relevance[:MOST_RANKED]
        ]
        table = text_table(("input", "measure", "strength", "p (Holm)"), rows, "<<")
        title = f"Relevance to {quoted(audit.target)}, one input at a time"
        sections.append(f"{title}\n{table}{_more(len(audit.relevance) - MOST_RANKED, 'input')}")
    if audit.associations:
        pairs = [(p.left, p.right, p.measure, f"{p.value:.3f}") for p in audit.associations[:MOST_RANKED]]
        table = text_table(("input", "input", "measure", "strength"), pairs, "<<<")
        sections.append(f"Associations\n{table}\n{textwrap.fill(audit.association_note, WIDTH)}")
    return "\n\n".join(sections)


def _warnings(audit: DataAudit) -> str:
    if not audit.warnings:
        return "No warnings."
    lines = ["Warnings", *(_item(concern.text) for concern in audit.warnings[:MOST_LINES])]
    return "\n".join(lines) + _more(len(audit.warnings) - MOST_LINES, "warning")


def _dictionary(audit: DataAudit) -> str:
    rows = [
        (
            column.name,
            column.kind if column.role == "input" else f"{column.kind}, {column.role}",
            f"{column.missing:,}",
            f"{column.distinct:,}",
            "" if (s := column.statistics) is None else f"{s.outliers + s.extremes:,}",
            _spark(column),
            _values(column),
        )
        for column in audit.columns[:MOST_LINES]
    ]
    header = ("column", "type", "missing", "distinct", "outliers", "distribution", "values")
    return text_table(header, rows, "<<>>><<") + _more(len(audit.columns) - MOST_LINES, "column")


def _spark(column: Summary) -> str:
    totals = [] if column.graph is None else column.graph.totals
    return "".join(_BLOCKS[max(1, round(8 * total / max(totals))) if total else 0] for total in totals)


def _values(column: Summary) -> str:
    if (s := column.statistics) is not None:
        spread = f", mean {column.shown(s.mean)}, SD {rounded(s.sd, 3)}" if s.sd else ""
        return f"{column.shown(s.minimum)} to {column.shown(s.maximum)}{spread * (column.kind == 'numeric')}"
    levels = ", ".join(f"{level} ({count:,})" for level, count in column.levels)
    return textwrap.shorten(levels, 44, placeholder=" ...")


def _item(text: str) -> str:
    return textwrap.fill(text, WIDTH, initial_indent="- ", subsequent_indent="  ", break_on_hyphens=False)


def _more(count: int, noun: str) -> str:
    return f"\n... and {counted(count, f'more {noun}')}" if count > 0 else ""

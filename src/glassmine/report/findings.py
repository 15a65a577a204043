"""Findings as text for a terminal, and as a page."""

from typing import NamedTuple

import numpy as np

from glassmine.base.words import amount, counted, p_value, rounded
from glassmine.learners.guha.found import Found

PRINTED = 20
LISTED = 500
PICTURED = 4

_NOUNS = {"itemsets": "itemset", "cf": "histogram", "kl": "table"}
_LEFT_OUT = {
    "a",
    "b",
    "c",
    "d",
    "leverage",
    "conviction",
    "phi",
    "count",
}  # the sentence or to_frame() has them


class Heading(NamedTuple):
    label: str
    texts: list[str]
    keys: list[float]


def headline(found: Found) -> str:
    rows = counted(found.n_rows, "basket" if found.of_baskets else "row")
    cut = ", cut short" if found.account.cut_short else ""
    return f"{counted(len(found), _NOUNS.get(found.procedure, 'rule'))} in {found.name} ({rows}){cut}"


def findings_text(found: Found, most: int = PRINTED) -> str:
    first = found.take(np.arange(min(most, len(found))))
    notes = [h for h in _headings(first) if h.label in ("Lift", "Corrected p", "Confirmed", "Score")]
    lines = []
    for i in range(len(first)):
        note = ", ".join(f"{heading.label.lower()} {heading.texts[i]}" for heading in notes)
        lines.append(f"{i + 1:>{len(str(len(first)))}}. {first.sentence(i)}" + f"  [{note}]" * bool(note))
    if len(found) > len(first):
        lines.append(f"... and {len(found) - len(first):,} more.")
    return "\n\n".join(filter(None, [headline(found), "\n".join(lines), found.summary()]))


def _headings(found: Found) -> list[Heading]:
    names = [name for name in found.column_names() if name not in _LEFT_OUT and name not in found.cell_names]
    if "log_p_corrected" in names:
        names.remove("log_p")
    labels = {"log_p": "p", "log_p_corrected": "Corrected p"}
    columns = {name: found.column(name).astype(float).tolist() for name in names}
    return [
        Heading(
            labels.get(name, name.replace("_", " ").capitalize()), [_text(name, x) for x in values], values
        )
        for name, values in columns.items()
    ]


def _text(name: str, value: float) -> str:
    if np.isnan(value):
        return "none"
    if name.startswith("log_p"):
        return p_value(value)
    if name in ("support", "confidence"):
        return f"{value:.{1 + (value < 0.01)}%}"
    if name == "confirmed":
        return "yes" if value else "no"
    return amount(value) if name == "base" else rounded(value, 3)


def findings_page(found: Found) -> str:
    from glassmine.draw.findings import MOST_CELLS, overview, rule_picture
    from glassmine.report.pages import render

    first = found.take(np.arange(min(LISTED, len(found))))
    pictured = range(min(PICTURED, len(found)) if 1 < len(found.cell_names) <= MOST_CELLS else 0)
    return render(
        "findings.html",
        found=found,
        headline=headline(found),
        sentences=[first.sentence(i) for i in range(len(first))],
        headings=_headings(first),
        overview=overview(found) if found.four_fold and len(found) > 1 else None,
        pictures=[rule_picture(first, i) for i in pictured],
    )

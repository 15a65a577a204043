"""SPSS, Stata and SAS files, with their value labels, declared missing values and measurement levels."""

import io
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl
from msgspec.structs import replace

from glassmine.base.apart import apart
from glassmine.base.errors import GlassmineError, optional
from glassmine.base.notices import note
from glassmine.base.words import listing
from glassmine.data import cells, text
from glassmine.data.options import Reading
from glassmine.data.schema import Field, level_text
from glassmine.data.sources import Wanted, frames
from glassmine.data.table import Table

MOST_CODES = 30  # SPSS calls any new variable nominal, so one with more values and no labels is a number

_READERS = {
    ".sav": "sav",
    ".zsav": "sav",
    ".por": "por",
    ".dta": "dta",
    ".sas7bdat": "sas7bdat",
    ".xpt": "xport",
}


def load(path: Path, reading: Reading, wanted: Wanted = None) -> Table:
    pyreadstat = optional("pyreadstat", "stats")
    kind = _READERS[Path(path.name.lower().removesuffix(".gz")).suffix]
    options: dict[str, Any] = {"user_missing": True} if kind == "sav" else {}
    if reading.encoding and kind != "por":
        options["encoding"] = reading.encoding
    catalog = path.with_suffix(".sas7bcat")
    content = io.BytesIO(text.unpacked(path))
    if kind == "xport" and len(content.getbuffer()) % 80:  # the format has no count of rows to check
        raise GlassmineError(f"{path.name} is cut short: a transport file is made of 80-byte records.")
    try:
        columns, about = apart(getattr(pyreadstat, f"read_{kind}"), content, output_format="dict", **options)
        labels = about.variable_value_labels
        if kind == "sas7bdat" and catalog.is_file():
            formats = apart(pyreadstat.read_sas7bcat, catalog, output_format="dict")[1].value_labels
            labels = {name: formats.get(used, {}) for name, used in about.variable_to_label.items()}
    except Exception as error:  # damage shows as almost any error, or as a crash
        raise GlassmineError(
            f"{path.name} is cut short, damaged or not a {path.suffix} file: {error}."
        ) from error
    table = frames.load(columns, reading, wanted)
    declared = {}
    for name, series in table.columns.items():
        field = _field(
            name,
            series,
            labels.get(name, {}),
            about.missing_ranges.get(name, []),
            about.variable_measure.get(name),
        )
        if field is not None:
            declared[name] = field
    if wanted is None and (
        blanked := [name for name, f in declared.items() if f.missing or f.missing_ranges]
    ):
        note(f"Values that the file declares missing are read so in {listing(blanked)}.")
    return Table(table.frame, path.name, declared=declared)


def _field(
    name: str,
    series: pl.Series,
    labels: Mapping[Any, str],
    missing: Sequence[Mapping[str, Any]],
    measure: str | None,
) -> Field | None:
    if not (series.dtype.is_numeric() or series.dtype == pl.String):
        return None
    numeric = series.dtype.is_numeric()
    labels = {
        code: label for code, label in labels.items() if isinstance(code, str) != numeric and label.strip()
    }
    spans = [(span["lo"], span["hi"]) for span in missing]
    absent = {
        code: label for code, label in labels.items() if any(low <= code <= high for low, high in spans)
    }
    labels = {code: label for code, label in labels.items() if code not in absent}
    most = sys.float_info.max  # JSON has no infinity
    field = Field(
        name,
        "numeric" if numeric else "nominal",
        missing=(
            *(level_text(low) for low, high in spans if low == high),
            *dict.fromkeys(label for label in absent.values() if label not in labels.values()),
        ),
        missing_ranges=tuple((max(low, -most), min(high, most)) for low, high in spans if low != high),
    )
    values = {
        value for value in cells.blanked(series, (), field).unique().drop_nulls().drop_nans() if value != ""
    }
    labelled = len(values & labels.keys())
    stated = measure in ("nominal", "ordinal") and (len(values) <= MOST_CODES or 2 * labelled > len(values))
    if numeric and not (stated or (labelled and 3 * labelled > 2 * len(values))):
        return replace(field, codes=_codes(labels, set()))
    if not labels:
        return (
            replace(field, kind="ordinal" if measure == "ordinal" else "nominal")
            if numeric or spans
            else None
        )
    codes = _codes(labels, {level_text(value) for value in values - labels.keys()})
    names = dict(codes)
    ordered = [level_text(value) for value in sorted(values | labels.keys())]
    kind = "ordinal" if measure == "ordinal" else "nominal"
    return replace(field, kind=kind, levels=tuple(names.get(code, code) for code in ordered), codes=codes)


def _codes(labels: Mapping[Any, str], bare: set[str]) -> tuple[tuple[str, str], ...]:
    """Codes that share a label stay apart: each has its code added."""
    uses = Counter([*labels.values(), *bare])
    pairs = ((level_text(code), labels[code]) for code in sorted(labels))
    return tuple((code, label if uses[label] == 1 else f"{label} ({code})") for code, label in pairs)

"""Sources of tables. Each module turns one format into a ``Table``, and is imported only when it is met."""

import importlib
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType

from glassmine.base.errors import GlassmineError
from glassmine.data.options import Reading
from glassmine.data.table import Table

type Wanted = Callable[[str], bool] | None

_MODULES = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "workbooks"),
    **dict.fromkeys((".sav", ".zsav", ".por", ".dta", ".sas7bdat", ".xpt"), "statistical"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    ".arff": "arff",
}
_SETTINGS = {
    "sheet": ("workbooks", "a workbook"),
    "table": ("databases", "a database"),
    "query": ("databases", "a database"),
}
FOREIGN = (".json", ".jsonl", ".ndjson", ".xml", ".html", ".htm")  # text that might pass for a table
_URL = re.compile(r"[A-Za-z][\w+]+://|env:")


def open_source(source: object, reading: Reading, wanted: Wanted = None) -> Table:
    reader, source = _reader(source, reading)
    return reader.load(source, reading, wanted)


def open_in_parts(source: object, reading: Reading, wanted: Wanted) -> Iterator[Table]:
    """Consecutive runs of rows, at least one. A format that has no ``parts`` comes whole."""
    reader, source = _reader(source, reading)
    if hasattr(reader, "parts"):
        return reader.parts(source, reading, wanted)
    return iter([reader.load(source, reading, wanted)])


def _reader(source: object, reading: Reading) -> tuple[ModuleType, object]:
    module = format_of(source)
    for setting, (owner, what) in _SETTINGS.items():
        if getattr(reading, setting) is not None and module != owner:
            raise GlassmineError(f"`{setting}` is for {what}, which this source is not.")
    if module not in ("delimited", "workbooks") and any(reading.skipped):
        raise GlassmineError("`skip` is for the lines of a text file or a sheet, which this source is not.")
    if module not in ("frames", "databases"):
        source = Path(source).expanduser()  # type: ignore[arg-type]
        if source.suffix.lower() in FOREIGN:
            raise GlassmineError(f"{source.name} is not in a format for tables. Save it as CSV or Parquet.")
    return importlib.import_module(f"{__name__}.{module}"), source


def format_of(source: object) -> str:
    """The name of the module that reads ``source``."""
    if not isinstance(source, str | os.PathLike):
        return "databases" if type(source).__module__.startswith("sqlalchemy.") else "frames"
    text = str(os.fspath(source))
    suffix = Path(text.lower().removesuffix(".gz")).suffix
    if _URL.match(text) or suffix in (".db", ".sqlite", ".sqlite3"):
        return "databases"
    if re.match(r"[\w+]{2,}:/[^/]*:.*@", text):  # a URL that went through Path, and may hold a password
        raise GlassmineError("Give a database's URL as text, in the form postgresql://user@host/name.")
    return "parquet" if os.path.isdir(os.path.expanduser(text)) else _MODULES.get(suffix, "delimited")  # noqa: PTH111, PTH112

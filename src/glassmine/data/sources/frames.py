"""Tables in memory: polars, pandas, Arrow, anything narwhals knows, and plain dicts, records and arrays."""

import datetime as dt
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np
import polars as pl

from glassmine.base.errors import GlassmineError
from glassmine.base.notices import note
from glassmine.base.words import listing, quoted
from glassmine.data import dates, levels
from glassmine.data.options import Reading
from glassmine.data.schema import Field, level_text
from glassmine.data.sources import Wanted
from glassmine.data.table import Table, check_width, distinct_names

Found = tuple[pl.Series, Field | None]  # a column's cells, and what its storage says of them


def load(source: Any, reading: Reading, wanted: Wanted = None) -> Table:
    if isinstance(source, pl.LazyFrame):
        source = source.collect()
    if isinstance(source, pl.DataFrame):
        if pl.Object not in source.dtypes:
            return Table(source)
        return _assembled(source.columns, source.get_columns(), wanted)
    library = {base.__module__.partition(".")[0] for base in type(source).__mro__}
    if "pandas" in library and source.ndim == 2:
        if wanted is None and (index := [name for name in source.index.names if name is not None]):
            note(f"The index {listing(index)} is not read as a column. To use it, call reset_index() first.")
        return _assembled(source.columns, [series for _, series in source.items()], wanted)
    if "pyarrow" in library and hasattr(source, "column_names"):
        return _assembled(source.column_names, source.columns, wanted)
    if isinstance(source, Mapping):
        return _assembled(source, list(source.values()), wanted)
    if isinstance(source, np.ndarray) and source.dtype.names:
        return _assembled(source.dtype.names, [source[name] for name in source.dtype.names], wanted)
    if isinstance(source, np.ndarray) and source.ndim == 2:
        return _assembled(range(source.shape[1]), list(np.asarray(source).T), wanted)
    if isinstance(source, list | tuple) and source and all(isinstance(row, Mapping) for row in source):
        names = dict.fromkeys(name for row in source for name in row)
        return _assembled(names, [[row.get(name) for row in source] for name in names], wanted)
    return load(_through_narwhals(source), reading, wanted)


def _through_narwhals(source: Any) -> pl.DataFrame:
    import narwhals as nw

    frame = nw.from_native(source, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    if isinstance(frame, nw.DataFrame):
        return frame.to_polars()
    raise GlassmineError(
        f"A {type(source).__name__} is not a table. Give a path, a database URL, a dict of columns, "
        "or a pandas, polars or Arrow table."
    )


def _assembled(header: Iterable[object], columns: Sequence[Any], wanted: Wanted) -> Table:
    check_width(len(columns), "The table")
    names = distinct_names([_name(name) for name in header])
    for name, cells in zip(names, columns, strict=True):
        if isinstance(cells, str | bytes | Mapping) or not hasattr(cells, "__len__"):
            raise GlassmineError(f"{quoted(name)} should be a list of cells, not a {type(cells).__name__}.")
        if len(cells) != len(columns[0]):
            raise GlassmineError(
                f"Columns differ in length: {quoted(names[0])} has {len(columns[0]):,} cells "
                f"and {quoted(name)} has {len(cells):,}."
            )
    kept = [i for i, name in enumerate(names) if wanted is None or wanted(name)] or range(len(names))[:1]
    found = {names[i]: column(names[i], columns[i]) for i in kept}
    frame = pl.DataFrame([series.alias(name) for name, (series, _) in found.items()])
    return Table(frame, declared={name: field for name, (_, field) in found.items() if field})


def _name(name: object) -> str:
    if isinstance(name, tuple):
        return " ".join(filter(None, map(_name, name)))
    return "" if name is None else str(name)


def column(name: str, cells: Any) -> Found:
    """One column of any library."""
    if isinstance(cells, pl.Series):
        return (from_values(cells.to_list()) if cells.dtype == pl.Object else cells), None
    library = type(cells).__module__.partition(".")[0]
    if library == "pandas":
        return _from_pandas(name, getattr(cells, "array", cells))
    if library == "pyarrow":
        return _from_arrow(name, cells)
    return (_from_numpy(cells) if isinstance(cells, np.ndarray) else from_values(list(cells))), None


def _from_pandas(name: str, array: Any) -> Found:
    dtype = array.dtype
    if hasattr(dtype, "categories"):
        categories, _ = column(name, dtype.categories)
        codes = pl.Series(array.codes)
        cells = categories.gather(codes.set(codes < 0, None))
        return cells, _categories(name, categories, dtype.ordered)
    if getattr(dtype, "storage", None) == "pyarrow":
        return _from_arrow(name, array.__arrow_array__())
    if getattr(dtype, "tz", None) is not None:
        moments = pl.Series(np.asarray(array.tz_convert(None))).dt.replace_time_zone("UTC")
        local = pl.Series(np.asarray(array.tz_localize(None)))
        return (local if dates.only_days(local) else moments), None
    if dtype.kind in "iufb" and type(array).__name__ in ("IntegerArray", "FloatingArray", "BooleanArray"):
        cells = pl.Series(array.to_numpy(dtype=dtype.numpy_dtype, na_value=0))
        return cells.scatter(np.flatnonzero(array.isna()), None), None
    values = np.asarray(array)
    if values.dtype == object:
        return from_values(np.where(array.isna(), None, values).tolist()), None  # type: ignore[call-overload]
    return _from_numpy(values), None


def _from_arrow(name: str, array: Any) -> Found:
    if not hasattr(array.type, "ordered"):
        return pl.Series(array), None
    chunks = getattr(array, "chunks", [array])
    plain = [pl.Series(chunk.dictionary_decode()) for chunk in chunks]
    if not plain:
        return pl.Series(dtype=pl.String), None
    categories = pl.concat([pl.Series(chunk.dictionary) for chunk in chunks]).unique(maintain_order=True)
    return pl.concat(plain), _categories(name, categories.drop_nulls(), array.type.ordered)


def _categories(name: str, categories: pl.Series, ordered: bool) -> Field:
    if not ordered or categories.dtype == pl.Object:
        return Field(name, "nominal")
    found = levels.distinct(categories)
    names = tuple(
        dict.fromkeys(found.texts[code] for code in found.codes if code >= 0 and found.texts[code].strip())
    )
    return Field(name, "ordinal", names, levels.label_type(categories, names, written=False))


def _from_numpy(values: np.ndarray[Any, Any]) -> pl.Series:
    if isinstance(values, np.ma.MaskedArray) or values.ndim > 1 or values.dtype.kind not in "iufbMm":
        return from_values(values.tolist())
    if values.dtype.kind in "Mm" and np.datetime_data(values.dtype)[0] not in ("ms", "us", "ns"):
        values = values.astype(f"{values.dtype.kind}8[ms]")
    elif values.dtype.kind == "f" and values.dtype.itemsize not in (4, 8):
        values = values.astype(np.float64)
    return pl.Series(values.astype(values.dtype.newbyteorder("="), copy=False))


def from_values(values: list[Any]) -> pl.Series:
    """Python values as a column. Where they are of several sorts, each becomes its text and none is lost."""
    sorts = set(map(type, values)) - {type(None)}
    if sorts <= {str}:
        return pl.Series(values, dtype=pl.String)
    if any(issubclass(sort, list | tuple | set | dict | np.ndarray) for sort in sorts):
        return pl.Series(values, dtype=pl.Object)
    values = [_python(value) for value in values]
    sorts = set(map(type, values)) - {type(None)}
    if sorts == {int} and all(abs(value) < 2**63 for value in values if value is not None):
        return pl.Series(values, dtype=pl.Int64)
    if sorts <= {int, float} and sorts != {int}:
        return pl.Series([None if value is None else float(value) for value in values], dtype=pl.Float64)
    if all(issubclass(sort, dt.date) for sort in sorts):
        return pl.Series([_moment(value) for value in values], dtype=pl.Datetime("us"))
    if sorts in ({bool}, {dt.timedelta}, {bytes}):
        return pl.Series(values)
    return pl.Series([None if value is None else level_text(value) for value in values], dtype=pl.String)


def _python(value: Any) -> Any:
    if value is None or type(value) in (str, int, bool):
        return value
    if isinstance(value, np.datetime64):
        return value.astype("datetime64[us]").item()
    if isinstance(value, np.generic):
        value = value.item()
    if type(value).__name__ in ("NAType", "NaTType") or value != value:
        return None
    if isinstance(value, Real | Decimal) and not isinstance(value, bool):
        whole = isinstance(value, Integral) or (isinstance(value, Decimal) and value.as_tuple().exponent == 0)
        return int(value) if whole else float(value)  # type: ignore[arg-type]
    return value


def _moment(value: dt.date | None) -> dt.datetime | None:
    if value is None:
        return None
    if not isinstance(value, dt.datetime):
        return dt.datetime.combine(value, dt.time())
    return value.astimezone(dt.UTC).replace(tzinfo=None) if value.tzinfo else value

"""Databases, through SQLAlchemy. No password leaves this module: not in a name, a message or a traceback."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import quote, quote_plus

import polars as pl

from glassmine.base.errors import GlassmineError, missing_package, optional, unknown
from glassmine.base.words import cause, listing, quoted
from glassmine.data.options import Reading
from glassmine.data.sources import Wanted, frames
from glassmine.data.table import Table, distinct_names

BATCH = 20_000  # rows
PATIENCE = 10  # seconds, for a server to answer

_DRIVERS = {"psycopg": "glassmine[databases]", "psycopg2": "psycopg2-binary", "MySQLdb": "mysqlclient"}
_SECRET = re.compile("pass|pwd|secret|token|key|odbc_connect", re.IGNORECASE)


def load(source: object, reading: Reading, wanted: Wanted = None) -> Table:
    if reading.table is not None and reading.query is not None:
        raise GlassmineError("Give either `table` or `query`, not both.")
    return _connected(source, lambda connection: _select(connection, reading, wanted), writing=False)


def table_names(source: object) -> list[str]:
    """The tables and views of the default schema."""
    return _connected(source, lambda connection: _names(_sqlalchemy().inspect(connection)), writing=False)


def store(frame: pl.DataFrame, destination: object, name: str) -> None:
    """Create a table and fill it, in one transaction. A table that exists is never touched."""
    _connected(destination, lambda connection: _create(connection, frame, name), writing=True)


def _sqlalchemy() -> Any:
    return optional("sqlalchemy", "databases")


def _select(connection: Any, reading: Reading, wanted: Wanted) -> Table:
    sa = _sqlalchemy()
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql("SET TRANSACTION READ ONLY")
    stated: dict[str, Any] = {}
    if reading.query is not None:
        title = "the query"
        result = connection.execution_options(no_parameters=True).exec_driver_sql(reading.query)
        if not result.returns_rows:
            raise GlassmineError("`query` must be a SELECT: this one returns no rows.")
    else:
        schema, title = _located(connection, reading.table)
        stated = {c["name"]: c["type"] for c in sa.inspect(connection).get_columns(title, schema)}
        kept = [name for name in stated if wanted is None or wanted(name)] or list(stated)[:1]
        key = sa.inspect(connection).get_pk_constraint(title, schema).get("constrained_columns") or []
        select = sa.select(*map(sa.column, kept)).select_from(sa.table(title, schema=schema))
        result = connection.execute(select.order_by(*map(sa.column, key)))
    names = distinct_names(list(result.keys()))
    rows = result.fetchall()
    columns = []
    for name, cells in zip(names, zip(*rows, strict=True) if rows else [()] * len(names), strict=True):
        series = frames.from_values(list(cells))
        if isinstance(stated.get(name), sa.Enum) and series.dtype == pl.String:
            series = series.cast(pl.Enum(stated[name].enums))
        elif isinstance(stated.get(name), sa.Boolean) and series.dtype.is_integer():
            series = series.cast(pl.Boolean)
        columns.append(series.alias(name))
    # SQLite keeps whatever it is given: an imported CSV is all text.
    return Table(pl.DataFrame(columns), title, written=connection.dialect.name == "sqlite")


def _names(inspector: Any) -> list[str]:
    return [*inspector.get_table_names(), *inspector.get_view_names()]


def _located(connection: Any, name: str | None) -> tuple[str | None, str]:
    """The schema and the name of an existing table or view."""
    inspector = _sqlalchemy().inspect(connection)
    known = _names(inspector)
    if name is None:
        if len(known) == 1:
            return None, known[0]
        raise GlassmineError(
            f"Set `table` or `query`. The database has {listing(known, most=30) or 'no tables'}."
        )
    schema, short = (None, name) if name in known else _split(inspector, name)
    if not inspector.has_table(short, schema):
        raise unknown("table", name, known)
    return schema, short


def _split(inspector: Any, name: str) -> tuple[str | None, str]:
    schema, dot, short = name.partition(".")
    return (schema, short) if dot and schema in inspector.get_schema_names() else (None, name)


def _create(connection: Any, frame: pl.DataFrame, name: str) -> None:
    sa = _sqlalchemy()
    schema, short = _split(sa.inspect(connection), name)
    if sa.inspect(connection).has_table(short, schema):
        raise GlassmineError(f"The table {quoted(name)} exists already. Choose a new name.")
    limit = connection.dialect.max_identifier_length
    if long := [text for text in (short, *frame.columns) if len(text.encode()) > limit]:
        raise GlassmineError(
            f"This database would cut {listing(long)} to {limit} characters. Write a file instead."
        )
    # Keys of our own keep users' names out of the statement's parameters.
    keys = [f"c{i}" for i in range(frame.width)]
    columns = [sa.Column(s.name, _sql_type(s.dtype), key=key) for s, key in zip(frame, keys, strict=True)]
    table = sa.Table(short, sa.MetaData(), *columns, schema=schema)
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("BEGIN")  # or the driver would commit CREATE TABLE at once
    table.create(connection)
    for part in frame.fill_nan(None).iter_slices(BATCH):
        connection.execute(table.insert(), [dict(zip(keys, row, strict=True)) for row in part.iter_rows()])
    connection.commit()


def _sql_type(dtype: pl.DataType) -> Any:
    sa = _sqlalchemy()
    if dtype.is_numeric():
        return sa.BigInteger if dtype.is_integer() else sa.Double
    others = {pl.Boolean: sa.Boolean, pl.Date: sa.Date, pl.Datetime: sa.DateTime}
    return others.get(dtype.base_type(), sa.UnicodeText)


def _connected[T](source: Any, work: Callable[[Any], T], writing: bool) -> T:
    """Do ``work`` on a connection. What is not committed there is rolled back."""
    sa = _sqlalchemy()
    given = isinstance(source, sa.Engine)
    url = source.url if given else _url(source)
    place = Path(url.database or "").name if url.get_backend_name() == "sqlite" else _place(url)
    engine, failure = source if given else None, f"Cannot reach the database {place}"
    try:
        engine = engine or _engine(url, writing)
        with engine.connect() as connection:
            failure = f"Cannot {'write to' if writing else 'read from'} the database {place}"
            return work(connection)
    except GlassmineError:
        raise
    except ImportError as error:
        driver = str(error.name or url.get_driver_name()).partition(".")[0]
        raise missing_package(driver, _DRIVERS.get(driver, driver)) from None
    except (sa.exc.SQLAlchemyError, ValueError, TypeError, OSError) as error:
        cause = _cause(getattr(error, "orig", None) or error, url)
    finally:
        if engine is not None and not given:
            engine.dispose()
    raise GlassmineError(
        f"{failure}: {cause}."
    )  # outside the handler, so that the driver's error is not attached


def _url(source: Any) -> Any:
    sa = _sqlalchemy()
    if isinstance(source, sa.URL):
        return source
    if not isinstance(source, str | os.PathLike):
        raise GlassmineError(f"Give a database's URL or engine, not a {type(source).__name__}.")
    text = str(os.fspath(source))
    if text.startswith("env:") and re.fullmatch(r"\w+", variable := text.removeprefix("env:")):
        if not os.environ.get(variable):
            raise GlassmineError(
                f"The environment variable {variable} is not set. It should hold a database's URL."
            )
        text = os.environ[variable]
    elif "://" not in text and not text.startswith("env:"):
        return sa.URL.create("sqlite", database=str(Path(text).expanduser()))
    if re.match(r"(https?|ftp|s3|gs|file)://", text, re.IGNORECASE):
        raise GlassmineError("glassmine does not download. Save the file, and give its path.")
    try:
        url = sa.make_url(re.sub("^postgres://", "postgresql://", text))
    except sa.exc.ArgumentError, ValueError:
        url = None
    # An unescaped @ in a password would leave the rest of it in the host's or the database's name.
    if (
        url is None
        or (url.password is not None and text.count("@") > 1 + (url.username or "").count("@"))
        or ("@" in text and url.password is None and url.port and not url.username)
    ):
        raise GlassmineError(
            "The database's URL cannot be read. Its form is postgresql://user:password@host:port/name, "
            "with any @ in the password written as %40."
        )
    return url.set(drivername="postgresql+psycopg") if url.drivername == "postgresql" else url


def _engine(url: Any, writing: bool) -> Any:
    sa = _sqlalchemy()
    if url.get_backend_name() == "sqlite" and not writing and "uri" not in url.query:
        file = Path(url.database or "").expanduser()
        if not file.is_file():
            raise GlassmineError(f"Cannot read {file}: No such file or directory.")
        url = url.set(database=file.resolve().as_uri(), query={"mode": "ro", "uri": "true"})
    if url.get_driver_name().startswith("psycopg") and "connect_timeout" not in url.query:
        url = url.update_query_dict({"connect_timeout": str(PATIENCE)})
    return sa.create_engine(url, hide_parameters=True)


def _place(url: Any) -> str:
    server = "".join(filter(None, (url.host, url.port and f":{url.port}")))
    return " on ".join(filter(None, (url.database and quoted(url.database), server)))


def _cause(error: BaseException, url: Any) -> str:
    text = cause(error)
    secrets = [
        url.password,
        *(v for key, values in url.normalized_query.items() if _SECRET.search(key) for v in values),
    ]
    for secret in map(str, filter(None, secrets)):
        for spelling in (secret, quote(secret, safe=""), quote_plus(secret)):
            text = text.replace(spelling, "***")
    return text

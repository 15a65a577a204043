"""What differs between databases. sqlglot quotes names and text, and translates the plain functions."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache, lru_cache

import sqlglot
from sqlglot import exp

from glassmine.base.errors import GlassmineError, unknown
from glassmine.base.words import exact

# Functions in DuckDB's SQL, of the operands a, b and c, for sqlglot to translate.
_PORTABLE = {
    "exp": "EXP(a)",
    "ln": "LN(a)",
    "sqrt": "SQRT(a)",
    "abs": "ABS(a)",
    "floor": "FLOOR(a)",
    "power": "POWER(a, b)",
    "coalesce": "COALESCE(a, b)",
    "lower": "LOWER(a)",
    "upper": "UPPER(a)",
    "trim": "TRIM(a, ' ')",
    "length": "CAST(LENGTH(a) AS DOUBLE)",
    "substring": "SUBSTRING(a, b, c)",
    "right": "RIGHT(a, b)",
    "join": "(a || b)",
    "digits": "CAST(CAST(a AS BIGINT) AS TEXT)",
    "as text": "CAST(a AS TEXT)",
    "as number": "CAST(a AS DOUBLE)",
    "read number": "CAST(a AS DOUBLE)",
    "unicode lower": "LOWER(a)",
    "unicode upper": "UPPER(a)",
}
# As most databases write them.
_STANDARD = {
    "least": "LEAST({0})",
    "greatest": "GREATEST({0})",
    "date": "{0}",
    "datetime": "{0}",
    "date literal": "DATE {0}",
    "datetime literal": "TIMESTAMP {0}",
    "log10": "LOG10({0})",
    "ordered text": "{0}",
    "read boolean": "{0}",
    "read text": "{0}",
}
_FINITE = "CASE WHEN ABS(CAST({0} AS DOUBLE)) < CAST('Infinity' AS DOUBLE) THEN CAST({0} AS DOUBLE) END"


@dataclass(frozen=True, eq=False)
class Dialect:
    """``key`` is sqlglot's name. ``templates`` replace or add to the portable functions.

    ``double`` marks a literal as floating point, and ``fence`` stops the planner from copying a subquery's
    expressions into each place that uses them. ``widest`` is the most columns in a SELECT.
    """

    title: str
    key: str
    templates: Mapping[str, str | None] = field(default_factory=dict)
    double: str = "{}e0"
    fence: str = ""
    widest: int = 4000
    folds_names: bool = True
    truths: tuple[str, str] = ("FALSE", "TRUE")

    def name(self, name: str) -> str:
        """A column's or table's name, quoted."""
        return _quoted(name, self.key, as_name=True)

    def text(self, text: str) -> str:
        """Text as a literal."""
        return "N" * (self.key == "tsql") + _quoted(text, self.key, as_name=False)

    def table(self, table: str | Sequence[str]) -> str:
        """Dots separate a schema from its table; in a sequence, each part is taken as it stands."""
        parts = table.split(".") if isinstance(table, str) else table
        if not parts or not all(parts):
            raise GlassmineError(f"{table!r} is not the name of a table. Write 'table' or 'schema.table'.")
        return ".".join(map(self.name, parts))

    def number(self, value: float) -> str:
        """A literal for arithmetic in floating point."""
        digits = repr(value + 0.0)
        if self.double == "{}e0":
            return digits if "e" in digits else f"{exact(value)}e0"
        return self.double.format(digits) if self.key == "oracle" else digits

    def threshold(self, value: float) -> str:
        """A literal to compare with, which the database reads as exactly this float."""
        digits = exact(value)
        if self.key == "sqlite":
            return f"{value:.18g}" if _near_middle(value) else digits
        return digits if len(digits) <= 15 and "e" not in digits else self.number(value)

    def template(self, function: str) -> str | None:
        """A format string for the function's operands; None if this database has no exact equal."""
        if function in self.templates:
            return self.templates[function]
        return _translated(function, self.key) if function in _PORTABLE else _STANDARD.get(function)


@lru_cache(maxsize=1 << 16)
def _quoted(text: str, key: str, as_name: bool) -> str:
    if "\0" in text:
        raise GlassmineError(f"SQL cannot hold the NUL character in {text!r}. Remove it and fit again.")
    return (exp.to_identifier(text, quoted=True) if as_name else exp.Literal.string(text)).sql(dialect=key)


@cache
def _translated(function: str, key: str) -> str:
    (text,) = sqlglot.transpile(_PORTABLE[function], read="duckdb", write=key)
    return re.sub(r"\b[abc]\b", lambda operand: f"{{{'abc'.index(operand[0])}}}", text)


_DIALECTS = {
    "sqlite": Dialect(
        "SQLite",
        "sqlite",
        {
            # A column may hold numbers as text, with '' or NA for none.
            "read number": "CASE WHEN {0} = CAST({0} AS NUMERIC) AND ABS({0}) < 9e999 THEN CAST({0} AS REAL) END",
            "date": "DATE({0})",
            "datetime": "DATETIME({0})",
            "date literal": "{0}",
            "datetime literal": "{0}",
            "days": "(JULIANDAY(DATE({0})) - 2440587.5)",
            "seconds": "CAST(STRFTIME('%s', {0}) AS REAL)",
            "least": "MIN({0})",
            "greatest": "MAX({0})",
            "read boolean": "CASE WHEN LOWER({0}) IN ('1', '1.0', 'true') THEN 1 "
            "WHEN LOWER({0}) IN ('0', '0.0', 'false') THEN 0 END",
            "right": "SUBSTR({0}, -{1})",
            "unicode lower": None,
            "unicode upper": None,
        },
        double="{}",
        fence="LIMIT -1 OFFSET 0",
        widest=2000,
    ),
    "duckdb": Dialect(
        "DuckDB",
        "duckdb",
        {
            "read number": "CASE WHEN ISFINITE(CAST({0} AS DOUBLE)) THEN CAST({0} AS DOUBLE) END",
            "days": "CAST(CAST({0} AS DATE) - DATE '1970-01-01' AS DOUBLE)",
            "seconds": "FLOOR(EPOCH(CAST({0} AS TIMESTAMP)))",
        },
        widest=100_000,
    ),
    "postgresql": Dialect(
        "PostgreSQL",
        "postgres",
        {
            "read number": "CASE WHEN ABS({0}::float8) < 'Infinity' THEN {0}::float8 END",
            "days": "({0}::date - DATE '1970-01-01')::float8",
            "seconds": "FLOOR(EXTRACT(EPOCH FROM {0}::timestamp))::float8",
            "log10": "LOG({0})",
            "unicode lower": 'LOWER({0} COLLATE "und-x-icu")',
            "unicode upper": 'UPPER({0} COLLATE "und-x-icu")',
            "ordered text": '{0} COLLATE "C"',
        },
        double="{}::float8",
        fence="OFFSET 0",
        widest=1664,
        folds_names=False,
    ),
    "mysql": Dialect(
        "MySQL",
        "mysql",
        {
            "read text": "CONVERT({0} USING utf8mb4) COLLATE utf8mb4_0900_bin",
            "days": "CAST(DATEDIFF({0}, '1970-01-01') AS DOUBLE)",
            "seconds": "CAST(TIMESTAMPDIFF(SECOND, '1970-01-01', {0}) AS DOUBLE)",
        },
        fence="LIMIT 18446744073709551615",
    ),
    "sqlserver": Dialect(
        "SQL Server",
        "tsql",
        {
            "read text": "{0} COLLATE Latin1_General_100_BIN2",
            "date literal": "CAST({0} AS DATE)",
            "datetime literal": "CAST({0} AS DATETIME2)",
            "days": "CAST(DATEDIFF(DAY, '19700101', {0}) AS FLOAT)",
            "seconds": "CAST(DATEDIFF_BIG(SECOND, '19700101', {0}) AS FLOAT)",
            "length": "CAST(LEN({0} + N'.') - 1 AS FLOAT)",  # LEN leaves out final spaces
        },
        truths=("0", "1"),
    ),
    "oracle": Dialect(
        "Oracle",
        "oracle",
        {
            "read number": "CAST({0} AS BINARY_DOUBLE)",
            "as number": "CAST({0} AS BINARY_DOUBLE)",
            "as text": "TO_CHAR({0})",
            "digits": "TO_CHAR(CAST({0} AS NUMBER(19)))",
            "days": "(TRUNC({0}) - DATE '1970-01-01')",
            "seconds": "ROUND((CAST({0} AS DATE) - DATE '1970-01-01') * 86400)",
            "log10": "LOG(10, {0})",
            "right": "SUBSTR({0}, -LEAST({1}, LENGTH({0})))",
            "join": "CASE WHEN {0} IS NOT NULL AND {1} IS NOT NULL THEN {0} || {1} END",
        },
        double="{}d",
        widest=1000,
        folds_names=False,
        truths=("0", "1"),
    ),
    "snowflake": Dialect(
        "Snowflake",
        "snowflake",
        {
            "read number": "NULLIF(CAST({0} AS DOUBLE), CAST('NaN' AS DOUBLE))",
            "days": "DATEDIFF(DAY, DATE '1970-01-01', {0})::DOUBLE",
            "seconds": "DATE_PART(EPOCH_SECOND, {0})::DOUBLE",
            "log10": "LOG(10, {0})",
        },
        double="{}::DOUBLE",
        folds_names=False,
    ),
    "bigquery": Dialect(
        "BigQuery",
        "bigquery",
        {
            "read number": _FINITE.replace("DOUBLE", "FLOAT64"),
            "date literal": "{0}",  # it takes the type of the column
            "datetime literal": "{0}",
            "days": "CAST(UNIX_DATE(CAST({0} AS DATE)) AS FLOAT64)",
            "seconds": "CAST(UNIX_SECONDS(CAST({0} AS TIMESTAMP)) AS FLOAT64)",
        },
        double="{}",
        widest=10_000,
    ),
    "spark": Dialect(
        "Spark",
        "spark",
        {
            "read number": _FINITE,
            "days": "CAST(DATEDIFF({0}, DATE '1970-01-01') AS DOUBLE)",
            "seconds": "CAST(TIMESTAMPDIFF(SECOND, TIMESTAMP_NTZ '1970-01-01 00:00:00', {0}) AS DOUBLE)",
        },
    ),
}
_ALIASES = {"postgres": "postgresql", "tsql": "sqlserver", "mssql": "sqlserver", "databricks": "spark"}

DIALECTS = tuple(_DIALECTS)


def find_dialect(name: str) -> Dialect:
    key = re.sub(r"[ _-]", "", str(name).lower())
    if (found := _DIALECTS.get(_ALIASES.get(key, key))) is None:
        raise unknown("dialect", name, DIALECTS)
    return found


@lru_cache(maxsize=4096)
def _near_middle(value: float) -> bool:
    """SQLite rounds twice when it reads a number, which goes wrong only near the middle of two floats."""
    return abs(Fraction(exact(value)) - Fraction(value)) > 0.495 * math.ulp(value)

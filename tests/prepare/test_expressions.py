import datetime as dt
import sqlite3

import polars as pl
import pytest

import glassmine as gm
from glassmine.api.steps import Derive, Filter, apply

ROWS = pl.DataFrame(
    {
        "a": [7.0, -7.0, 2.5, 0.0, None],
        "b": [2.0, 2.0, 0.0, None, 1.0],
        "t": ["Ann", "it's", " a.c ", "abc", None],
        "^the b*$": [1.0, 2.0, 3.0, 4.0, 5.0],
        "day": [dt.date(2024, 2, 29), dt.date(1969, 12, 31), None, None, None],
        "flag": [True, False, None, True, False],
    }
)


def computed(sql, rows=ROWS):
    return apply(rows, [Derive("new", sql)])["new"].to_list()


@pytest.mark.parametrize(
    "sql",
    [
        "a / b",
        "-a * (b + 1) - 3",
        'a + "^the b*$"',
        "A + B",
        "abs(a) + round(a) + round(a / 3, 2)",
        "cast(a as integer) % 2",
        "a > 0 and b > 0",
        "a > 0 or b > 0",
        "not (a >= b)",
        "a / b > 1",
        "a between 0 and b + 5",
        "a not between 0 and 3",
        "a in (7, 0)",
        "a not in (7, null)",
        "t in ('Ann', 'it''s')",
        "t < 'b' and t <> 'abc'",
        "a is null",
        "t is not null",
        "flag is not true",
        "flag and a > 0",
        "case when a > 3 then 'high' when a > 0 then 'low' end",
        "case b when 2 then a when 1 then 10 else -1 end",
        "iif(a > b, a, null)",
        "coalesce(a, b, 0)",
        "coalesce(t, 'none')",
        "nullif(b, 2)",
        "upper(t) || '-' || lower(trim(t))",
        "length(t)",
        "substr(t, 2, 2)",
        "substr(t, 2)",
        "t like 'a_c'",
        "t not like '%.%'",
        "1 + 1",
    ],
)
def test_agrees_with_sqlite(sql):
    database = sqlite3.connect(":memory:")
    database.execute('create table rows (a, b, t, "^the b*$", flag)')
    database.executemany("insert into rows values (?, ?, ?, ?, ?)", ROWS.drop("day").rows())
    expected = [cell for (cell,) in database.execute(f"select {sql} from rows")]
    database.close()
    assert computed(sql) == expected


@pytest.mark.parametrize(
    ("sql", "first_two"),
    [
        ("7 / 2", [3.5, 3.5]),
        ("sqrt(a + 2)", [3, None]),
        ("ln(exp(b)) + log10(1000) + log(2, 8)", [8, 8]),
        ("power(a, b) * sign(a)", [49, -49]),
        ("floor(a / 2) + ceil(a / 2)", [7, -7]),
        ("round(a * 11, -1)", [80, -80]),
        ("least(a, b) + greatest(a, 0, null)", [9, -7]),
        ("concat(left(t, 1), right(t, 2), a)", ["Ann7", "i's-7"]),
        ("t ilike 'a%'", [True, False]),
        ("cast(flag as integer)", [1, 0]),
        ("cast(t as double)", [None, None]),
        ("day - date '1970-01-01'", [19782, -1]),
        ("day + 1", [dt.date(2024, 3, 1), dt.date(1970, 1, 1)]),
        ("day + 1e7", [None, None]),
        ("day >= '2024-02-29'", [True, False]),
        ("year(day) * 100 + month(day)", [202402, 196912]),
        ("extract(isodow from day)", [4, 3]),
        ("hour(cast(day as timestamp) + 0.5)", [12, 12]),
        ("cast(day as text)", ["2024-02-29", "1969-12-31"]),
    ],
)
def test_other_functions(sql, first_two):
    assert computed(sql)[:2] == first_two
    assert computed(sql, ROWS.head(1)) == first_two[:1]


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("a +", "not a valid SQL expression"),
        ("(a + 1", "not a valid SQL expression"),
        ("the b", "double quotes"),
        ("t = 'x", "not closed"),
        ("", "one expression|not a valid"),
        ("flg", "no column 'flg'. Did you mean 'flag'"),
        ('t = "Ann"', "single quotes"),
        ("t + 1", "text where a number is needed"),
        ("a = 'x'", "text where a number is needed"),
        ("a and b", "a number where a condition is needed"),
        ("day > 'soon'", "2024-12-31"),
        ("day * 2", "a date where a number is needed"),
        ("a ^ 2", "POWER"),
        ("log(a)", "LN"),
        ("abs()", "not a valid SQL expression|wrong arguments"),
        ("left(t, a)", "whole number"),
        ("cast(a as blob)", "cannot CAST"),
        ("1e999", "not a usable number"),
        ("x.a", "double quotes"),
        ("(" * 500 + "a" + ")" * 500, "nested too deeply"),
        ("a" + " + a" * 3000, "longer than"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_expression_gets_one_plain_message(sql, message):
    with pytest.raises(gm.GlassmineError, match=message) as refusal:
        computed(sql)
    assert str(refusal.value).startswith("Cannot use the expression") and "\n" not in str(refusal.value)


@pytest.mark.parametrize(
    "sql",
    [
        "read_csv('{file}')",
        "(select max(secret) from read_csv('{file}'))",
        "a in (select secret from '{file}')",
        "exists (select 1 from read_parquet('{file}'))",
        "a; copy rows to '{file}'",
        "select a from rows",
        "__import__('pathlib').Path('{file}').unlink()",
        "eval('1')",
        "*",
        # These would let a row's value depend on other rows, or on the run.
        "avg(a)",
        "lag(a) over ()",
        "random()",
        "current_date",
    ],
)
def test_an_expression_reaches_nothing_but_its_row(sql, tmp_path):
    file = tmp_path / "own.csv"
    file.write_text("secret\n7\n")
    for step in (Derive("new", sql.format(file=file)), Filter(sql.format(file=file))):
        with pytest.raises(gm.GlassmineError, match=r"not allowed|not a valid SQL|one expression"):
            apply(ROWS, [step])
    assert file.read_text() == "secret\n7\n"

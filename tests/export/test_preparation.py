"""Steps and derived columns run inside the export, on the raw table."""

import datetime as dt
from dataclasses import replace as changed
from functools import cache

import numpy as np
import polars as pl
import pytest
from msgspec.structs import replace
from samples import mixed

import glassmine as gm
from glassmine.api.steps import Bin, Blank, Derive, Impute, Normalise, Outliers, Regroup
from glassmine.data.prepare import functions
from glassmine.data.prepare.chain import Chain
from glassmine.data.prepare.expressions import columns_in
from glassmine.data.prepare.learning import Preparation
from glassmine.data.prepare.transforms import Computed
from glassmine.export import derived
from glassmine.forms.coding import Coding, Indicator, Number

TRAIN = (
    mixed(300, 0, 0.1)
    .drop("two", "three")
    .with_columns(grade=pl.int_range(300) % 4, dose=pl.int_range(300) % 5 / 2)
)
NEW = pl.concat(
    [mixed(60, 1, 0.3), mixed(3, 2, 0).with_columns(pl.Series("the colour", ["mauve", "", "RED"]))]
)
NEW = NEW.with_columns(pl.col("x") * 2, grade=pl.int_range(63) % 6, dose=pl.int_range(63) % 9 / 4)

STEPS = {
    "numbers": [
        Blank("dose", 0.5),
        Outliers("x", limit=1),
        Outliers("noise", action="blank", limit=1),
        Impute(),
        Normalise(),
    ],
    "bins": [Bin(("x", "day"), bins=3), Impute("x"), Regroup("size", {"small": ("S", "M")})],
    "levels": [
        Blank("the colour", "Red"),
        Impute("the colour", value="none"),
        Impute("flag", value="unknown"),
        Impute("grade", value=2),
    ],
    "groups": [
        Regroup("the colour", {"reds": ("red", "Red")}, other="rest"),
        Regroup("grade", {"low": (0, 1)}),
        Regroup("dose", {"small": (0, 0.5)}),
        Regroup("flag", {"on": True}),
    ],
    "derived": [
        Derive("ratio", "x / noise"),
        Derive("warm", "lower(\"the colour\") = 'red' and flag"),
        Derive("season", "'Q' || quarter(day)"),
        Derive("x", "x + grade"),
        Bin("ratio"),
    ],
}


@cache
def fitted(name, method):
    return gm.fit(TRAIN, target="amount", method=method, prepare=STEPS[name], types={"grade": "nominal"})


@pytest.mark.parametrize("method", ["linear", "cart"])
@pytest.mark.parametrize("name", STEPS)
def test_steps(name, method, engine):
    engine.check(fitted(name, method), NEW)


@pytest.mark.parametrize("name", STEPS)
def test_a_rule_selects_raw_rows(name, database):
    model, rows = fitted(name, "cart"), NEW.with_row_index("id")
    numbers = range(1, model.size + 1, 3)
    queries = [
        f"SELECT id FROM data WHERE {model.where(number, dialect=database.name)}" for number in numbers
    ]
    predicted = model.predict(NEW)
    for number, found in zip(numbers, database.query(rows, *queries), strict=True):
        assert (
            sorted(found["id"])
            == np.flatnonzero(predicted == model.rules()[number - 1].succedent.value).tolist()
        )


CELLS = {
    "a": [7.0, -7.0, 2.5, 0.0, None, -0.5, 1000.0, 0.49999999999999994, -800.0, 3e9 + 0.5, 1.005],
    "b": [2.0, 2.0, 0.0, None, 1.0, -3.0, 10.0, 0.5, 1.0, 7.0, None],
    "t": ["Ann", "it's", " a.c ", "abc", None, "a*c", "a\\c", "a!c[", "a\nc", "😀bc", "12"],
    "day": [
        dt.date(*day) if day else None
        for day in [
            (2024, 2, 29),
            (1969, 12, 31),
            None,
            (2000, 3, 1),
            (1900, 2, 28),
            (2023, 1, 1),
            (2023, 12, 31),
            None,
            (2100, 3, 1),
            (1600, 2, 29),
            (2024, 6, 9),
        ]
    ],
    "flag": [True, False, None, True, False, None, True, False, True, False, None],
}
CELLS["at"] = [
    day and dt.datetime.combine(day, dt.time(2 * i, 59 - i, i)) for i, day in enumerate(CELLS["day"][::-1])
]
ROWS = pl.DataFrame(CELLS)

EXPRESSIONS = {
    "arithmetic": [
        *(
            "a / b",
            "-a * (b + 1) - 3",
            "0 * a",
            "a % b",
            "power(a / 100, b)",
            "sqrt(a)",
            "ln(a)",
            "log10(a)",
            "log(b, a)",
        ),
        *(
            "exp(least(a, 3))",
            "sign(a)",
            "abs(a)",
            "floor(a)",
            "ceil(a)",
            "round(a)",
            "round(a, 2)",
            "round(a, -1)",
        ),
        *("cast(a as integer)", "cast(flag as integer)", "a + null", "a / 0", "1 / 2 + b"),
    ],
    "logic": [
        *(
            "a > 0 and b > 0",
            "a > 0 or b > 0",
            "not (a >= b)",
            "a <> b",
            "a not between 0 and b + 5",
            "a in (7, 0)",
        ),
        *(
            "a not in (7, null)",
            "a not in (7, 0)",
            "t <> 'abc'",
            "t is not null",
            "flag is not true",
            "(a > b) is null",
            "flag = (a > 0)",
        ),
        *(
            "case when a > 3 then 'high' when a > 0 then 'low' end",
            "case b when 2 then a when 1 then 10 else -1 end",
        ),
        *(
            "iif(flag, a > 0, null)",
            "coalesce(a, b, 0)",
            "coalesce(t, 'none')",
            "nullif(b, 2)",
            "greatest(a, b, 1)",
            "least(a, b)",
        ),
    ],
    "text": [
        *(
            "upper(t) || '-' || lower(trim(t))",
            "length(t)",
            "substr(t, 2, 2)",
            "substr(t, 4)",
            "left(t, 1)",
            "right(t, 2)",
        ),
        *(
            "t like 'a_c'",
            "t not like '%.%'",
            "t like 'a*%'",
            "t like '%\\%'",
            "t like 'a!c['",
            "t like 'ann'",
            "t ilike 'aNN'",
        ),
        *("concat(t, flag, 1.5)", "cast(round(a) as text)", "cast(day as text)", "cast(at as text)"),
    ],
    "dates": [
        *(
            f"extract({part} from at)"
            for part in ("year", "quarter", "month", "day", "isodow", "hour", "minute")
        ),
        *(
            "day - date '2000-01-01'",
            "at - day",
            "day + b > '2023-01-01'",
            "at - b / 7 - day",
            "day < at",
            "day = '2024-02-29'",
        ),
        *("cast(at as date) - day", "month(day + 1)"),
    ],
}


def of_derived(expressions):
    """A linear model in which each derived column, and each of its levels, has a weight of its own."""
    data = gm.read(ROWS, types={"t": "nominal"})
    transforms = tuple(
        Computed(f"new {i}", sql, columns_in(sql, data.names)) for i, sql in enumerate(expressions)
    )
    chain = Chain(tuple(column.field for column in data.columns), transforms=transforms).leading_to(
        t.column for t in transforms
    )
    columns = chain.run(data)
    fields = tuple(columns[transform.column].field for transform in transforms)
    numbers = [
        Number(i, f.name, 0, 17, -1e12, 1e12, 0, 1 + np.nanmedian(np.abs([*columns[f.name].cells, 0])))
        for i, f in enumerate(fields)
        if not f.categorical
    ]
    flags = [Indicator(i, level, 0, (at,)) for i, f in enumerate(fields) for at, level in enumerate(f.levels)]
    coding, model = Coding(tuple(numbers), tuple(flags)), fitted("numbers", "linear")
    weights = np.random.default_rng(0).uniform(1, 2, (coding.width, 1))
    form = replace(model.form, schema=replace(model.schema, inputs=fields), coding=coding, estimates=weights)
    return changed(
        model, fitted=changed(model.fitted, form=form, preparation=Preparation(chain), profiles=())
    )


@pytest.mark.parametrize("family", EXPRESSIONS)
def test_derived_columns(family, engine):
    engine.check(of_derived(EXPRESSIONS[family]), ROWS)


@pytest.mark.parametrize(
    ("sql", "refusing"),
    [
        ("cast(a / 1e5 as text)", {"sqlite", "duckdb", "postgresql", "pmml"}),
        ("cast(t as double)", {"sqlite", "duckdb", "postgresql", "pmml"}),
        ("year(cast(cast(day as text) as date))", {"sqlite", "duckdb", "postgresql", "pmml"}),
        ("t < 'a'", {"pmml"}),
        ("lower(t || 'Ž') = 'annž'", {"sqlite"}),
    ],
)
def test_what_a_target_cannot_compute_is_refused(sql, refusing, engine):
    if engine.name in refusing:
        with pytest.raises(gm.GlassmineError, match="no exact equal"):
            engine.score(of_derived([sql]), ROWS)
    else:
        engine.check(of_derived([sql]), ROWS)


def test_every_allowed_function_is_lowered():
    assert derived._RULES.keys() == functions.ALLOWED.keys()

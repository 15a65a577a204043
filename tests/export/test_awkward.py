"""Awkward names, levels and tables."""

import csv
import datetime as dt
import math
import sqlite3
import subprocess
import sys
from functools import cache

import numpy as np
import polars as pl
import pytest
import sqlglot
from engines import Engine, parsed
from samples import INPUTS

import glassmine as gm
from glassmine.export.dialects import DIALECTS, find_dialect

TEXTS = [
    *(
        "it's",
        'say "hi"',
        "back\\slash\\",
        "50% {0} %s",
        "<b>&amp;</b>]]>",
        "two\nlines",
        "carriage\r\nreturn",
        "tab\there",
    ),
    *(
        "žluťoučký",
        "select",
        "a",
        "A",
        "*/ 1; --",
        '"""',
        "`x` [y]",
        "$$ :name ?",
        "😀",
        "None",
        "two  spaces",
    ),
]
NAMES = [
    *(text for text in TEXTS if text != "A"),
    "row",
    "score",
    "nan",
    "node",
    "prediction",
    "stage_0",
    "t",
    "1st",
]


@cache
def awkward_levels(method):
    frame = pl.DataFrame({"from": TEXTS * 20, "to": [*TEXTS[1:], TEXTS[0]] * 20})
    return gm.fit(frame, target="to", method=method, types={"from": "nominal"}), frame.head(len(TEXTS))


@pytest.mark.parametrize("method", ["c45", "cart", "cn2", "logistic"])
def test_levels_and_classes_stay_text(method, engine):
    model, frame = awkward_levels(method)
    assert engine.check(model, frame.drop("to"))["prediction"] == frame["to"].to_list()


@pytest.mark.parametrize("dialect", DIALECTS)
def test_levels_read_back_in_every_dialect(dialect):
    query = parsed(awkward_levels("c45")[0].to_sql(dialect=dialect), dialect)
    literals = {
        node.name for node in query.find_all(sqlglot.exp.Literal, sqlglot.exp.National) if not node.is_number
    }
    assert literals == set(TEXTS)


@cache
def awkward_names():
    cells = np.random.default_rng(0).normal(size=(len(NAMES), 100))
    frame = pl.DataFrame(dict(zip(NAMES, cells, strict=True)) | {"y": cells.sum(axis=0)})
    return gm.fit(frame, target="y", method="linear"), frame.head(5).drop("y")


def test_names_stay_text(engine):
    model, frame = awkward_names()
    assert len(model.form.used()) == len(NAMES)
    engine.check(model, frame)


def test_names_that_differ_only_in_case(engine):
    cells = np.random.default_rng(0).normal(size=(2, 50))
    frame = pl.DataFrame({"a": cells[0], "A": cells[1], "y": cells[0] - 2 * cells[1]})
    model = gm.fit(frame, target="y", method="linear")
    if engine.name in ("sqlite", "duckdb"):
        with pytest.raises(gm.GlassmineError, match="cannot tell the columns 'A' and 'a' apart"):
            model.to_sql(dialect=engine.name)
    else:
        engine.check(model, frame)


def test_characters_that_a_target_cannot_hold():
    frame = pl.DataFrame({"x": ["a\0b", "c"] * 20, "y": ["p", "q"] * 20})
    model = gm.fit(frame, target="y", method="c50")
    for export in (model.to_sql, model.to_pmml):
        with pytest.raises(gm.GlassmineError, match=r"cannot hold .* 'a\\x00b'"):
            export()
    Engine("python").check(model, frame)


FILES = {
    "punctuation": "order",
    "decimal_comma": "třída",
    "dates_and_flags": "renewed",
    "numeric_labels": "grade",
    "tiny_values": "reading",
    "threshold_edge": "fit",
    "unseen_level": "speed",
    "missing_at_scoring": "action",
}


@cache
def from_file(name, method):
    return gm.fit(INPUTS / f"{name}.csv", target=FILES[name], method=method)


@pytest.mark.parametrize(
    ("name", "method"),
    [
        *((name, "cart") for name in FILES),
        *(("missing_at_scoring", m) for m in ("c50", "cn2", "c50-rules", "c50-boost")),
    ],
)
def test_awkward_inputs(name, method, engine):
    model, path = from_file(name, method), INPUTS / f"{name}_score.csv"
    text = {field.name: "nominal" for field in model.form.used() if field.categorical}
    blank_row = name == "missing_at_scoring"  # which only scoring keeps
    found = engine.check(model, pl.read_csv(path) if blank_row else gm.read(path, types=text).to_frame())
    assert found["prediction"] == model.predict(path).tolist()
    assert not any(cell is None for cells in found.values() for cell in cells)
    if name == "numeric_labels":
        assert list(map(repr, found["prediction"])) == ["10", "2", "-1"]


@pytest.mark.parametrize("name", FILES)
def test_cells_that_arrive_as_text(name):
    """As from csv.DictReader, and as SQLite's own import leaves them."""
    model, path, module = from_file(name, "cart"), INPUTS / f"{name}_score.csv", {}
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter=";" if name == "decimal_comma" else ","))
    exec(model.to_python(), module)
    assert [module["predict"](row) for row in rows] == model.predict(path).tolist()
    if name != "decimal_comma":
        assert Engine("sqlite").score(model, pl.DataFrame(rows))["prediction"] == model.predict(path).tolist()


@pytest.mark.parametrize(
    "cells", [[1.0, 2.0, 3.0, 4.0, 9.0, None], ["poor", "fair", "3", "great", "9", None]]
)
def test_codes_and_labels_of_a_survey(cells, engine):
    pytest.importorskip("pyreadstat")
    model = gm.fit(INPUTS / "survey.sav", target="returns", method="c50")
    assert len(set(engine.check(model, pl.DataFrame({"rating": cells}))["probability_yes"])) == 3


def test_declared_missing_numbers_flags_and_times(engine):
    rng = np.random.default_rng(0)
    at = [dt.datetime(1969, 12, 31, 20) + dt.timedelta(seconds=int(s)) for s in rng.integers(0, 30_000, 200)]
    frame = pl.DataFrame({"n": rng.choice([-99.0, 1, 2, 3, 4.5], 200), "at": at})
    frame = frame.with_columns(y=(pl.col("n") > 2) ^ (pl.col("at") > dt.datetime(1970, 1, 1)))
    for method in ("c50", "cart", "logistic"):
        model = gm.fit(frame, target="y", method=method, missing=["-99"])
        engine.check(model, pl.concat([frame.head(40), frame.head(1).with_columns(n=math.nan)]))


def test_sqlite_reads_each_threshold_exactly():
    database, dialect = sqlite3.connect(":memory:"), find_dialect("sqlite")
    values = np.random.default_rng(0).normal(size=20_000).round(7) * 10.0 ** np.tile(np.arange(-10, 10), 1000)
    assert all(database.execute(f"SELECT {dialect.threshold(x)}").fetchone()[0] == x for x in values.tolist())
    database.close()


def test_an_absent_column_is_an_error_in_sqlite_too():
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        Engine("sqlite").score(from_file("unseen_level", "cart"), pl.DataFrame({"other": [1]}))


def test_python_needs_only_the_standard_library(tmp_path):
    source = from_file("dates_and_flags", "cart").to_python()
    row = {"joined": "2025-01-01", "autopay": "TRUE"}
    check = f"{source}\nprint(predict(dict.fromkeys(COLUMNS) | {row!r}))"
    result = subprocess.run(
        [sys.executable, "-I", "-S", "-c", check], capture_output=True, text=True, check=True
    )
    assert result.stdout.strip() in ("TRUE", "FALSE")


def test_python_does_not_take_an_unreadable_number_for_a_missing_one():
    module = {}
    exec(from_file("tiny_values", "cart").to_python(), module)
    with pytest.raises(ValueError, match="12kg"):
        module["predict"](dict.fromkeys(module["COLUMNS"], "12 kg"))

"""Tables in memory, and reading a table in one form with the types learnt from another."""

import datetime as dt
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import glassmine as gm
from glassmine.base.notices import collected
from glassmine.base.threads import threads
from glassmine.data import levels
from glassmine.data.options import Reading
from glassmine.data.read import read_as
from glassmine.data.schema import Field

COLUMNS = {
    "real": [1.5, None, -2.0],
    "count": [3, 1, None],
    "word": ["b", None, "NA"],
    "flag": [True, None, False],
    "day": [dt.date(2024, 1, 31), None, dt.date(1950, 6, 1)],
    "moment": [dt.datetime(2024, 1, 31, 9, 30), dt.datetime(1960, 1, 1, 0, 0, 1), None],
}
POLARS = pl.DataFrame(COLUMNS)
SOURCES = {
    "dict": lambda: COLUMNS,
    "records": POLARS.to_dicts,
    "lazy": POLARS.lazy,
    "arrow": lambda: pa.table(COLUMNS),
    "batch": lambda: pa.record_batch(COLUMNS),
    "pandas": lambda: pd.DataFrame(COLUMNS),
    "objects": lambda: pd.DataFrame(COLUMNS, dtype=object),
    "nullable": lambda: pd.DataFrame(COLUMNS).convert_dtypes(),
    "arrow-backed": lambda: POLARS.to_pandas(use_pyarrow_extension_array=True),
    "midnights": lambda: POLARS.with_columns(pl.col("day").cast(pl.Datetime)),
    "categories": lambda: POLARS.to_pandas().astype({"word": pd.CategoricalDtype(["z", "b", "NA"])}),
    "dataset": lambda: gm.read(POLARS).take(np.arange(3)),
}


@pytest.mark.parametrize("source", SOURCES)
def test_the_same_dataset_from_each_library(source):
    data = gm.read(SOURCES[source]())
    assert [column.field for column in data.columns] == [
        Field("real", "numeric"),
        Field("count", "numeric"),
        Field("word", "nominal", ("NA", "b")),
        Field("flag", "nominal", ("false", "true"), "boolean"),
        Field("day", "date"),
        Field("moment", "datetime"),
    ]
    assert data.to_frame().to_dict(as_series=False) == COLUMNS


def test_pandas_without_pyarrow():
    script = """
import sys; sys.modules["pyarrow"] = None
import pandas as pd, glassmine as gm
frame = pd.DataFrame({"a": ["x", None], "b": pd.array([1, None]), "c": pd.Categorical(["p", "q"], ordered=True)})
print(gm.read(frame).to_frame().rows())"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert result.stdout == "[('x', 1.0, 'p'), (None, None, 'q')]\n"


def test_ordered_categories_are_ordinal(tmp_path):
    frame = pd.DataFrame({"size": pd.Categorical(["L", None, "S"], ["S", "M", "L"], ordered=True)})
    frame.to_parquet(tmp_path / "t.parquet")
    enum = pl.DataFrame({"size": ["L", None, "S"]}, {"size": pl.Enum(["S", "M", "L"])})
    for source in (frame, pa.table(frame), enum, tmp_path / "t.parquet"):
        size = gm.read(source)["size"]
        assert (size.field, size.cells.tolist()) == (Field("size", "ordinal", ("S", "M", "L")), [2, -1, 0])


def test_odd_names_and_mixed_values():
    frame = pd.DataFrame([[1, "?", [1]], ["x", 2.5, [2]], [2.0, 3, [3]]], columns=[0, 0, ("a", "b")])
    data = gm.read(frame, types={0: "nominal"})
    assert data.to_frame().to_dict(as_series=False) == {"0": ["1", "x", "2"], "0_2": [None, 2.5, 3]}
    assert any("'a b'" in notice.text for notice in data.notices)


def test_digits_stored_as_text_stay_text():
    assert gm.read({"y": ["10", "2", "2"]})["y"].field.labels().tolist() == ["2", "10"]


def test_inputs_are_not_changed():
    frame = pd.DataFrame({"x": [1.0, np.inf, -999.0], "n": pd.array([1, None, 3])})
    before = frame.copy()
    assert gm.read(frame, missing=-999).to_frame().rows() == [(1, 1), (None, None), (None, 3)]
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize(
    ("source", "message"),
    [(5, "not a table"), ({"a": [1], "b": [1, 2]}, "differ in length"), ({"a": 1}, "list of cells")],
)
def test_what_is_no_table_is_refused(source, message):
    with pytest.raises(gm.GlassmineError, match=message):
        gm.read(source)


def test_levels_by_hash_are_exact():
    cells = [
        None if n % 11 == 0 else f"level {n}" for n in np.random.default_rng(0).integers(0, 3000, 60_000)
    ]
    found = levels.distinct(pl.Series(cells))
    assert len(set(found.texts)) == len(found.texts)
    assert [None if code < 0 else found.texts[code] for code in found.codes] == cells


def test_notices_keep_their_order_with_threads():
    frame = pl.DataFrame({f"x{i}": np.r_[np.inf, np.zeros(30_000)] for i in range(12)})
    with threads(4):
        assert [notice.text.split("'")[1] for notice in gm.read(frame).notices] == frame.columns


def scored(training, new, file, **settings):
    def source(cells, name):
        return file(cells, name) if isinstance(cells, str) else {"x": cells}

    field = gm.read(source(training, "train.csv"))["x"].field
    return read_as(source(new, "new.csv"), [field], Reading(**settings)).to_frame()["x"].to_list()


@pytest.mark.parametrize(
    ("training", "new", "expected"),
    [
        ("x;y\n1,5;a\n2,25;b\n", [1.5], [1.5]),
        ("x;y\n1,5;a\n2,25;b\n", "x,y\n1.250,a\n", [1.25]),
        ("x;y\n1,5;a\n2,25;b\n", "x;y\n1.250;a\n", [1250]),
        ("x;y\n1,5;a\n2,25;b\n", "x\ty\n1,250\ta\n", [1.25]),
        ([1.5, 2.5], "x;y\n1,5;a\n", [1.5]),
        ("x,y\n1/31/2024,a\n", "x,y\n2/3/2024,a\n", [dt.date(2024, 2, 3)]),
        ("x,y\n1/31/2024,a\n", [dt.datetime(2024, 2, 3, 23)], [dt.date(2024, 2, 3)]),
        ("x,y\nTRUE,a\nFALSE,b\n", [True, False], ["TRUE", "FALSE"]),
        ([True, False], "x,y\nFALSE,a\n1,a\n", [False, True]),
        ([0, 1], "x,y\nTRUE,a\n", [1]),
        (["2", "x"], [2.0], ["2"]),
        (["2", "x"], "x,y\n2.0,a\n", ["2"]),
        ("x,y\n007,a\n120,b\n", [7, 120], ["007", "120"]),
        ("x,y\n007,a\n120,b\n", "x,y\n0120,a\n", [None]),
        (["é", "a b"], ["e\u0301", " a\xa0b ", "É"], ["é", "a b", None]),
        ([1.5, 2.5], "X ,y\n3,a\n,\n?,b\n", [3, None, None]),
        ([1.5, 2.5], "x\n3\n\n4\n", [3, None, 4]),
        ([1.5, 2.5], "x,y\n", []),
        (["a", "b"], [None, None], [None, None]),
    ],
)
def test_a_scoring_table_is_read_as_in_training(training, new, expected, file):
    assert scored(training, new, file) == expected


def test_percentages_with_and_without_their_sign(file):
    training = "x,y\n45%,a\n7%,b\n"
    assert scored(training, [45, 7], file) == [45, 7]
    with pytest.raises(gm.GlassmineError, match="`percent`"):
        scored(training, [0.45, 0.07], file)
    assert scored(training, [0.45, 0.07], file, percent="fractions") == [45, 7]
    assert scored([0.45, 0.07], training, file, percent="fractions") == [0.45, 0.07]


@pytest.mark.parametrize("new", [["low", "high"], [dt.date(2024, 1, 1)], [[1], [2]]])
def test_a_column_of_another_type_is_refused(new, file):
    with pytest.raises(gm.GlassmineError, match="'x' should hold"):
        scored([1.5, 2.5], new, file)


def test_a_name_that_matches_two_columns_is_refused():
    with pytest.raises(gm.GlassmineError, match="any of 'AGE' and 'Age'"):
        read_as({"AGE": [1], "Age": [2]}, [Field("age", "numeric")], Reading())


def test_a_field_without_levels_takes_those_it_finds():
    with collected() as notices:
        data = read_as({"x": ["b", "a"]}, [Field("x", "nominal")], Reading())
    assert (data["x"].field.levels, notices) == (("a", "b"), [])


@pytest.mark.parametrize("name", ["^a.*$", "*"])
def test_a_name_is_never_a_pattern(name, file):
    for source in (
        file(f"{name},b\n1,x\n?,y\n2,x\n-9,y\n"),
        {name: ["1", "?", "2", "-9"], "b": list("xyxy")},
    ):
        assert gm.read(source, missing=-9).to_frame()[name].to_list() == [1, None, 2, None]


def test_decimals_and_very_long_integers():
    frame = pl.DataFrame({"price": [Decimal("1.50"), None], "key": [2**70, 2**70 + 1]})
    assert gm.read(frame).to_frame().rows() == [(1.5, str(2**70)), (None, str(2**70 + 1))]

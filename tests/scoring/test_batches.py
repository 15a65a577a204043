"""A file that is scored in parts gives what the whole file gives."""

import gzip
import logging

import numpy as np
import polars as pl
import pytest
import samples
from polars.testing import assert_frame_equal

import glassmine as gm
from glassmine.base.notices import collected
from glassmine.data.options import Reading
from glassmine.data.sources import delimited, parquet

CREDIT = samples.table("credit")


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(delimited, "PART", 20_000)
    monkeypatch.setattr(parquet, "PART", 3000)


@pytest.fixture(scope="module")
def model():
    return gm.fit(CREDIT, "class", "logistic")


@pytest.fixture
def said(caplog):
    caplog.set_level(logging.WARNING, "glassmine")
    return lambda: [record.getMessage() for record in caplog.records]


def remarks(text):
    return CREDIT.with_columns(remark=pl.Series([text] * CREDIT.height))


SAVED = {
    "plain": lambda: CREDIT.write_csv().encode(),
    "gzip": lambda: gzip.compress(CREDIT.write_csv().encode()),
    "utf-16": lambda: CREDIT.write_csv(separator="\t").encode("utf-16"),
    "windows": lambda: (
        remarks("Žluťoučký kůň").write_csv(separator=";", line_terminator="\r\n").encode("cp1250")
    ),
    "old mac": lambda: CREDIT.write_csv(line_terminator="\r").encode(),
    "title and footer": lambda: f"\ufeffLoans\n\n{CREDIT.write_csv()}\nSource: the bank\n".encode(),
    "line breaks in cells": lambda: remarks('a\n"b"\n' * 30).write_csv().encode(),
    "stray quotes": lambda: remarks('a 5" pipe').write_csv(quote_style="never").encode(),
}


@pytest.mark.parametrize("saved", SAVED)
def test_text_in_parts_equals_the_table(model, tmp_path, saved):
    (tmp_path / "new.csv").write_bytes(SAVED[saved]())
    assert len(list(delimited.parts(tmp_path / "new.csv", Reading(), None))) > 3
    gm.score(model, tmp_path / "new.csv", tmp_path / "out.parquet")
    assert_frame_equal(pl.read_parquet(tmp_path / "out.parquet"), model.score(CREDIT))


@pytest.mark.parametrize("name", ["out.csv", "out.csv.gz", "out.parquet"])
def test_parquet_in_parts_keeps_columns_and_gives_reasons(model, tmp_path, name):
    new = CREDIT.with_row_index("id").with_columns(pl.col("job").cast(pl.Categorical))
    new.write_parquet(tmp_path / "new.parquet", row_group_size=300)
    gm.score(model, tmp_path / "new.parquet", tmp_path / name, keep=["id", "job"], explain=True)
    written = (pl.read_parquet if name.endswith("parquet") else pl.read_csv)(tmp_path / name)
    expected = new.select("id", "job").hstack(model.score(CREDIT, explain=True))
    assert_frame_equal(written, expected, check_dtypes=False)


def test_notices_count_the_whole_file_once(model, tmp_path, said):
    row = pl.int_range(pl.len())
    new = CREDIT.with_columns(
        job=pl.when(row % 100 == 0).then(pl.lit("pilot")).otherwise("job"),
        age=pl.when(row % 200 == 0).then(200).when(row % 250 == 1).then(None).otherwise("age"),
    )
    new.write_csv(tmp_path / "new.csv")
    gm.score(model, tmp_path / "new.csv", tmp_path / "out.csv")
    assert said() == [
        "Note: 'job' has 10 cells with a level not seen in training ('pilot'), read as missing.",
        "Note: 14 cells had no usable value: 'job' (10) and 'age' (4).",
        "Note: 5 values lay outside the training range: 'age' (5).",
    ]


def test_a_column_that_moved_is_named_after_saving(model, tmp_path, said):
    model.save(tmp_path / "m.json")
    new = CREDIT.with_columns(age=(pl.col("age") + 12).clip(19, 75), housing=pl.lit("rent"))
    gm.score(gm.load(tmp_path / "m.json"), new, tmp_path / "out.csv")
    (notice,) = said()
    assert [name for name in CREDIT.columns if f"'{name}'" in notice] == ["age", "housing"]


@pytest.mark.parametrize("size", [1, 5, 30, 200])
def test_a_few_ordinary_rows_have_not_moved(model, tmp_path, said, size):
    for seed in range(10):
        gm.score(model, CREDIT.sample(size, seed=seed), tmp_path / "out.csv")
    assert said() == []


def test_a_late_fault_names_its_line_and_leaves_the_old_result(model, tmp_path):
    lines = CREDIT.write_csv().splitlines()
    lines[700] += ",1"
    (tmp_path / "new.csv").write_text("\n".join(lines))
    (tmp_path / "out.csv").write_text("old")
    with pytest.raises(gm.GlassmineError, match=r"Line 701 of new\.csv has 22 cells"):
        gm.score(model, tmp_path / "new.csv", tmp_path / "out.csv")
    assert {path.name: len(path.read_text()) for path in tmp_path.glob("*o*.csv")} == {"out.csv": 3}
    assert len(list(tmp_path.iterdir())) == 2
    gm.score(model, tmp_path / "new.csv", tmp_path / "out.csv", skip=[701, -1])
    assert_frame_equal(pl.read_csv(tmp_path / "out.csv"), model.score(CREDIT[np.r_[:699, 700:999]]))


def test_dates_are_read_in_one_order_throughout(tmp_path):
    days = [f"{day:02}/{month:02}/2024" for month in range(1, 13) for day in range(1, 29)]
    half = ["first" if int(day[3:5]) <= 6 else "second" for day in days]
    pl.DataFrame({"day": days, "half": half}).write_csv(tmp_path / "old.csv")
    model = gm.fit(tmp_path / "old.csv", "half", "cart")
    clear, doubtful = "01/13/2024,x\n" * 4000, "02/11/2024,x\n" * 4000
    (tmp_path / "new.csv").write_text(f"day,note\n{clear}{doubtful}")
    gm.score(model, tmp_path / "new.csv", tmp_path / "out.csv")
    assert set(pl.read_csv(tmp_path / "out.csv")["prediction"]) == {"first"}
    (tmp_path / "new.csv").write_text(f"day,note\n{doubtful}{clear}")
    with pytest.raises(gm.GlassmineError, match="Set `dates`"):
        gm.score(model, tmp_path / "new.csv", tmp_path / "out.csv")


def test_a_blank_column_does_not_rename_the_unnamed_ones_after_it(tmp_path):
    rows = [(i % 7, i % 10, "ab"[i % 10 > 4]) for i in range(100)]
    (tmp_path / "old.csv").write_text("".join(f"{a},{b},{c}\n" for a, b, c in rows))
    (tmp_path / "new.csv").write_text(",9,0\n,0,9\n")
    model = gm.fit(tmp_path / "old.csv", "column_3", "cart", header=0)
    assert model.predict(tmp_path / "new.csv", header=0).tolist() == ["b", "a"]


def test_the_result_may_not_replace_or_join_its_input(model, tmp_path):
    CREDIT.write_parquet(tmp_path / "a.parquet")
    for data, output in ((tmp_path / "a.parquet",) * 2, (tmp_path, tmp_path / "b.parquet")):
        with pytest.raises(gm.GlassmineError, match="Choose another"):
            gm.score(model, data, output)


def test_maps_and_extracted_rules_remember_their_training_ranges(tmp_path):
    iris = gm.datasets.iris().to_frame()
    longer = iris.with_columns(pl.selectors.numeric() + 100)
    extracted = gm.extract_rules(gm.fit(iris, "class", "mlp"), iris)
    for model in (extracted, gm.som(iris.drop("class")).model):
        with collected() as said:
            gm.score(model, longer, tmp_path / "scores.csv")
        assert any("outside the training range" in notice.text for notice in said)

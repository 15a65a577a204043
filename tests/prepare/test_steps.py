"""Each step on a table, through ``gm.steps.apply`` and ``gm.steps.split``."""

import datetime as dt

import polars as pl
import pytest
from samples import INPUTS, table

import glassmine as gm
from glassmine.api import steps as s

ROWS = pl.DataFrame(
    {
        "x": [1.0, 2.0, 2.0, 5.0, 10.0, None],
        "colour": ["red", "red", "blue", "teal", None, "red"],
        "day": [dt.date(2024, 1, d) for d in (1, 2, 3, 4, 5)] + [None],
        "y": ["a", "a", "a", "a", "b", "b"],
    }
)


@pytest.mark.parametrize(
    ("step", "column", "cells"),
    [
        (s.Impute(), "x", [1, 2, 2, 5, 10, 2]),
        (s.Impute(), "day", [dt.date(2024, 1, d) for d in (1, 2, 3, 4, 5, 3)]),
        (s.Impute(using="mean"), "x", [1, 2, 2, 5, 10, 4]),
        (s.Impute(), "colour", ["red", "red", "blue", "teal", "red", "red"]),
        (s.Impute(value="none"), "colour", ["red", "red", "blue", "teal", "none", "red"]),
        (s.Impute(value=0), "x", [1, 2, 2, 5, 10, 0]),
        (s.Impute(value=0), "colour", ROWS["colour"].to_list()),
        (s.Blank(values=[2, "red"]), "x", [1, None, None, 5, 10, None]),
        (s.Blank(values=[2, "red"]), "colour", [None, None, "blue", "teal", None, None]),
        (
            s.Regroup("colour", {"cold": ["blue", "teal"]}),
            "colour",
            ["red", "red", "cold", "cold", None, "red"],
        ),
        (s.Regroup("colour", min_rows=2), "colour", ["red", "red", "other", "other", None, "red"]),
        (s.Regroup("x", {"low": [1, 2]}, other="high"), "x", ["low", "low", "low", "high", "high", None]),
        (s.Outliers(rule="iqr"), "x", [1, 2, 2, 5, 9.5, None]),
        (s.Outliers(rule="iqr", action="blank"), "x", [1, 2, 2, 5, None, None]),
        (s.Outliers(limit=1, action="drop"), "x", [1, 2, 2, 5, None]),
        (s.Normalise(using="range"), "x", [0, 1 / 9, 1 / 9, 4 / 9, 1, None]),
        (s.Normalise(), "x", pytest.approx([(x - 4) / 13.5**0.5 for x in (1, 2, 2, 5, 10)] + [None])),
        (s.Bin("x", cuts=[5, 2]), "x", ["up to 2", "up to 2", "up to 2", "over 2 to 5", "over 5", None]),
        (s.Bin("x", "width", 2), "x", ["up to 5.5"] * 4 + ["over 5.5", None]),
        (s.Bin("x", bins=2), "x", ["up to 3.5"] * 3 + ["over 3.5"] * 2 + [None]),
        (
            s.Bin("day", cuts=[dt.date(2024, 1, 2)]),
            "day",
            ["up to 2024-01-02"] * 2 + ["over 2024-01-02"] * 3 + [None],
        ),
        (s.Filter("x > 1 and coalesce(colour, '') <> 'blue'"), "x", [2, 5, 10]),
    ],
)
@pytest.mark.parametrize("target", [None, "y"])
def test_step(step, column, cells, target):
    assert s.apply(ROWS, [step], target)[column].to_list() == cells


def test_statistics_follow_the_weights():
    weighted = ROWS.with_columns(w=pl.Series([1, 1, 1, 1, 9, 1]))
    assert s.apply(weighted, [s.Impute("x")], "y", weights="w")["x"][-1] == 10


def test_binning_keeps_zero_apart():
    claims = s.apply(INPUTS / "mostly_zero.csv", [s.Bin("claims")])["claims"]
    assert isinstance(claims.dtype, pl.Enum) and claims.null_count() == 12
    assert (claims == claims.dtype.categories[0]).sum() == 540
    assert claims.drop_nulls().n_unique() == len(claims.dtype.categories)


def test_screening_gives_its_reasons(caplog):
    rows = pl.DataFrame(
        {
            "holed": [1, 2] + [None] * 48,
            "flat": ["a"] * 49 + ["b"],
            "fine": [1.5, 2.5] * 25,
            "y": ["p", "q"] * 25,
        }
    )
    assert s.apply(rows, [s.Screen()], "y").columns == ["fine", "y"]
    assert "'holed' (96% missing) and 'flat' (98% in one level)" in caplog.text


def test_selection_ranks_p_values_below_the_smallest_float():
    assert s.apply(INPUTS / "p_underflow.csv", [s.Select(top=2)], "bought").columns == ["b", "c", "bought"]
    assert "shift" not in s.apply(INPUTS / "mostly_zero.csv", [s.Select()], "audited")


def test_identifiers_pass_through_untouched():
    rows = table("wisconsin")
    for target in (None, "class"):
        result = s.apply(rows, [s.Normalise(), s.Drop("mitoses")], target)
        assert result.columns == rows.drop("mitoses").columns and (result["id"] == rows["id"]).all()


def test_sampling_and_balancing():
    def classes(step, **options):
        return (
            s.apply(table("credit"), [step], "class", **options)
            .group_by("class")
            .len()
            .sort("class")["len"]
            .to_list()
        )

    assert classes(s.Sample(share=0.1)) == [30, 70]
    assert classes(s.Sample(rows=5000)) == [300, 700]
    assert classes(s.Balance("sampling")) == [300, 300]
    weights = (
        s.apply(table("credit"), [s.Balance()], "class").group_by("class").agg(pl.sum("weight"))["weight"]
    )
    assert weights.to_list() == pytest.approx([420, 420])
    one, same, other = (s.apply(table("credit"), [s.Sample(9)], random_state=seed) for seed in (1, 1, 2))
    assert one.equals(same) and not one.equals(other)


def test_split_keeps_class_shares_and_every_row():
    rows = table("credit").with_row_index()
    train, test = s.split(rows, test=0.2, target="class")
    assert (test["class"] == "bad").sum() == 60 and len(test) == 200
    assert pl.concat([train, test]).sort("index").equals(rows)


def test_split_keeps_groups_together():
    train, test = s.split(gm.datasets.wisconsin(), groups="id")
    assert len(train) + len(test) == 699 and not set(train["id"]) & set(test["id"])
    with pytest.raises(gm.GlassmineError, match="share between 0 and 1"):
        s.split(ROWS, test=30)


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([{"step": "imput"}], "Did you mean 'impute'"),
        ([{"step": "impute", "colums": "x"}], "Did you mean 'columns'"),
        ([s.Impute(using="avg")], r"Step 1 .*'avg'.*median"),
        ([s.Impute(), s.Bin(bins=1)], r"Step 2 .*bins"),
        ([{"step": "derive", "name": "z"}], "missing required field `sql`"),
        ([s.Impute], "Step 1 of `prepare`"),
        (["impute"], "must come from gm.steps"),
        (7, "list of steps"),
        ("absent.toml", "Cannot read absent.toml"),
        ([s.Impute("colur")], "Did you mean 'colour'"),
        ([s.Impute("x", value="none")], "'x' is numeric"),
        ([s.Normalise("colour")], "'colour' is nominal"),
        ([s.Bin("day", cuts=[3])], "cannot be cut at 3"),
        ([s.Regroup("colour", {"a": "red", "b": "red"})], "in two groups"),
        ([s.Regroup("y", min_rows=3)], "same in every fold"),
        ([s.Impute(), s.Derive("y", "x > 2")], "same in every fold"),
        ([s.Filter("x")], "needs a condition"),
        ([s.Filter("x > 99")], "true for no row"),
        ([s.Sample()], "either `rows` or `share`"),
    ],
)
def test_refusals(steps, message):
    with pytest.raises(gm.GlassmineError, match=message):
        s.apply(ROWS, steps, "y")


@pytest.mark.parametrize("step", [s.Balance(), s.Select(), s.Bin(using="mdl")])
def test_supervised_steps_need_a_target(step):
    with pytest.raises(gm.GlassmineError, match="needs a target"):
        s.apply(ROWS, [step])

"""Findings mean on another table, and in SQL, what they meant on the one that was mined."""

import datetime as dt
import sqlite3
from contextlib import closing

import polars as pl
import pytest
from samples import table

import glassmine as gm
from glassmine import steps

DIABETES = table("diabetes")
COUNTS = pl.DataFrame({"n": [90, 10, 20, 80], "x": list("aabb"), "y": list("pqpq")})


def selected(frame, clause):
    with closing(sqlite3.connect(":memory:")) as database:
        frame.to_pandas().to_sql("t", database)
        return database.execute(f"SELECT count(*) FROM t WHERE {clause}").fetchone()[0]


def test_association_rules_keep_their_ranges(tmp_path):
    first, other = DIABETES.head(384), DIABETES.tail(384)
    mined = gm.associations(first, 0.1, 0.6, max_length=2, consequent="class=tested_positive")
    mined.filter(mentions="plas>142.5").save(tmp_path / "rules.json")
    found = gm.Findings.load(tmp_path / "rules.json")
    high = other.filter(pl.col("plas") > 142.5)
    assert (len(high), (high["class"] == "tested_positive").sum()) == (85, 63)
    assert found.retest(other).to_frame()["a", "b", "confirmed"].rows() == [(63, 22, True)]
    assert len(found.rows(0, other)) == selected(other, found.where(0)) == 85
    assert len(found.filter(mentions="plas")) == 1


@pytest.mark.parametrize("find", ["rules", "frequent"])
def test_every_kind_of_item_is_counted_again_alike(find):
    frame = table("credit").select("age", "housing", "existing_credits", "class")
    frame = frame.with_columns(
        pl.when(pl.int_range(1000) % 7 > 0).then(pl.col("age", "housing")),
        day=pl.lit(dt.date(2020, 1, 1)) + pl.duration(days=pl.int_range(1000) % 90),
    )
    found = gm.associations(frame, 0.02, 0.3, find=find)
    cells = list(found.found.cell_names)
    assert len(found) > 100 and found.retest(frame).to_frame()[cells].equals(found.to_frame()[cells])


def test_baskets_with_none_of_the_items_are_refused():
    found = gm.associations([["tea", "lemon"], ["tea"]])
    with pytest.raises(gm.GlassmineError, match="none of the rules' items"):
        found.retest({"drink": ["tea", "milk"]})


def test_a_clause_leaves_out_the_values_that_are_declared_missing():
    frame = table("credit").with_columns(
        duration=pl.when(pl.int_range(1000) % 3 == 0).then(-999).otherwise("duration")
    )
    found = gm.guha(frame, target="class", missing=-999, max_length=1, antecedent=["duration"])
    counts = [selected(frame, found.where(i)) for i in range(len(found))]
    assert counts and counts == [len(found.rows(i)) for i in range(len(found))]


def test_a_retest_keeps_the_weights(tmp_path, caplog):
    gm.guha(COUNTS, target="y", weights="n", weighting="frequency").save(tmp_path / "rules.json")
    found = gm.Findings.load(tmp_path / "rules.json")
    assert sorted(found.retest(COUNTS).to_frame()["a", "confirmed"].rows()) == [(80, True), (90, True)]
    assert found.retest(COUNTS.drop("n")).to_frame()["a"].to_list() == [1, 1]
    assert "lacks the weights 'n'" in caplog.text


def test_a_least_cover_only_narrows():
    every, fewer = (
        gm.guha(table("credit"), target="class", keep="all", max_length=2, **least).to_frame()
        for least in ({}, {"min_leaf": 50})
    )
    assert 0 < len(fewer) < len(every)
    assert set(fewer["antecedent"]) == set(every.filter(pl.col("a") + pl.col("b") >= 50)["antecedent"])


def test_a_missing_value_is_no_item():
    found = gm.associations([["a", "b", "NA"], ["a", "NA", "b"]], missing="NA")
    assert set(found.to_frame()["antecedent"]) == {"a", "b"}


def test_the_command_refuses_a_rule_that_is_not_there(cli):
    gm.guha(COUNTS, target="y", weights="n", weighting="frequency").save("rules.json")
    done = cli("export", "rules.json", "--to", "where", "--rule", 3)
    assert done.status == 2 and "no rule 3: the file holds 2 rules" in done.err


def counts(found):
    return found.to_frame()["antecedent", "succedent", "a", "b"].rows()


@pytest.mark.parametrize(
    "prepare",
    [
        [steps.Derive("class", "class = 'bad'")],
        [steps.Derive("duration", "duration * 30"), steps.Derive("monthly", "credit_amount / duration")],
        [steps.Filter("age > 25")],
        [steps.Regroup("checking_status", {"little": ["<0", "0<=X<200"]})],
    ],
)
def test_nuggets_repeat_their_steps(prepare, tmp_path):
    frame = table("credit").select("checking_status", "duration", "credit_amount", "age", "class")
    study = gm.mine(frame, "class", methods=["cart"], prepare=prepare, folds=2, repeats=1)
    study.nuggets.save(tmp_path / "rules.json")
    found = gm.Findings.load(tmp_path / "rules.json")
    assert len(found) and counts(found.retest(frame)) == counts(found)
    assert [len(found.rows(i, frame)) for i in range(len(found))] == [a + b for *_, a, b in counts(found)]


def test_a_filtered_nugget_has_no_plain_clause():
    study = gm.mine(
        DIABETES, "class", methods=["cart"], prepare=[steps.Filter("age > 25")], folds=2, repeats=1
    )
    with pytest.raises(gm.GlassmineError, match="`prepare` made"):
        study.nuggets.where(0)


def test_weights_are_read_as_they_were(tmp_path):
    frame = DIABETES.with_columns(w=pl.when(pl.int_range(768) % 9 == 0).then(999).otherwise(1))
    found = gm.guha(frame, target="class", weights="w", missing=999, max_length=1)
    assert len(found) and counts(found.retest(frame)) == counts(found)
    assert counts(found.retest(frame.rename({"w": "W"}), weights="W")) == counts(found)
    gm.fit(frame, "class", weights="w", missing=999).save(tmp_path / "m.json")
    weighed, plain = (
        gm.evaluate(tmp_path / "m.json", rows, weights="w")
        for rows in (frame, frame.filter(pl.col("w") == 1))
    )
    assert weighed["accuracy"] == plain["accuracy"]


def test_flags_are_read_as_they_were():
    frame = pl.DataFrame({"tea": [1, 1, 9, 0, 1] * 4, "lemon": ["y", "y", "y", "n", "n"] * 4})
    found = gm.associations(frame, missing=9)
    assert counts(found.retest(frame.rename({"tea": "Tea"}))) == counts(found) != []
    assert found.retest([["tea", "lemon"], ["tea"]]).to_frame()["a"].to_list() == [1, 1]


def test_rules_keep_and_need_only_what_they_use(tmp_path):
    frame = pl.DataFrame({"job": ["clerk"] * 30 + ["lion tamer"], "y": ["a"] * 31, "z": [*"bc" * 15, "b"]})
    found = gm.associations(frame, 0.2)
    found.save(tmp_path / "rules.json")
    assert "lion tamer" not in (tmp_path / "rules.json").read_text()
    few = found.filter(pl.col("antecedent") == "job=clerk", pl.col("succedent") == "y=a")
    again = few.retest(frame.drop("z"))
    assert (counts(again), again.notices) == ([("job=clerk", "y=a", 30, 0)], ())


def test_days_keep_their_order_and_their_missing_value(tmp_path):
    days = [dt.date(1900, 1, 1) if i % 5 == 0 else dt.date(2020, 1 + i % 12, 1 + i % 28) for i in range(200)]
    frame = pl.DataFrame({"id": range(200), "day": days}).with_columns(y=pl.col("day").dt.month() < 5)
    frame.write_csv(tmp_path / "all.csv", date_format="%d/%m/%Y")
    found = gm.guha(tmp_path / "all.csv", target="y", missing="01/01/1900")
    assert len(found) and counts(found.retest(frame)) == counts(found)
    early = frame.filter(pl.col("day").dt.day() <= 12)
    early.write_csv(tmp_path / "early.csv", date_format="%d/%m/%Y")
    ids = found.rows(0, early)["id"].to_list()
    assert ids and found.rows(0, tmp_path / "early.csv")["id"].to_list() == ids
    assert found.retest(tmp_path / "early.csv").rows(0)["id"].to_list() == ids


def test_a_program_reads_later_tables_alike(tmp_path):
    loans = pl.DataFrame(
        {"who": [f"c{i}" for i in range(60)], "sum": [10 * i if i % 10 else -999 for i in range(60)]}
    )
    tables = {"loan": loans, "ok": loans.filter(pl.col("sum").is_between(0, 300)).select("who")}
    gm.induce(tables, "ok", missing=-999).save(tmp_path / "p.json")
    assert gm.Program.load(tmp_path / "p.json").derive(tables) == set(tables["ok"].rows())


@pytest.mark.parametrize("spelling", [["Yes", "No"], [True, False], [1, 0], [2.0, 0.0], ["t", None]])
def test_flags_may_be_spelt_otherwise(spelling):
    found = gm.associations({"tea": ["yes", "no"] * 20, "lemon": ["yes", "no"] * 20})
    again = found.retest({"tea": spelling * 20, "lemon": spelling * 20})
    assert again.to_frame()["a", "b", "c", "d"].rows() == [(20, 0, 0, 20)] * 2
    pairs = pl.DataFrame({"order": [1, 1, 2], "item": ["tea", "lemon", "tea"]})
    assert found.retest(pairs).to_frame()["a"].to_list() == [1, 1]


def test_a_column_with_none_of_its_items_is_named():
    frame = pl.DataFrame({"job": ["clerk", "cook"] * 20, "y": ["a", "b"] * 20})
    again = gm.associations(frame).retest(frame.with_columns(pl.col("job").str.to_uppercase()))
    assert "'job'" in str(again.notices[0])


def test_a_missing_moment_spares_its_day():
    frame = {"d": ["2020-01-01", "2020-01-02"] * 30 + ["2020-01-01 23:59:59"], "y": [*"ab" * 30, "a"]}
    found = gm.guha(frame, target="y", missing="2020-01-01 23:59:59")
    assert counts(found.retest(frame)) == counts(found) != []


def test_nuggets_filter_before_they_weigh():
    frame = DIABETES.with_columns(w=pl.when(pl.int_range(768) % 9 == 0).then(-1).otherwise(1))
    prepare = [steps.Derive("twice", "2 * w"), steps.Filter("age > 21 AND twice > 0")]
    found = gm.mine(
        frame, "class", methods=["cart"], weights="twice", prepare=prepare, folds=2, repeats=1
    ).nuggets
    assert counts(found.retest(frame)) == counts(found) != []

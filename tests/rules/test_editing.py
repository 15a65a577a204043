"""Printed rules read back as the same model, and hand-written ones mean what they say."""

import datetime as dt

import numpy as np
import polars as pl
import pytest
from rules.models import fit
from samples import INPUTS, mixed, path, table

import glassmine as gm
from glassmine.data.schema import Field, Schema
from glassmine.forms.ruleset_parsing import parse
from glassmine.learners.rules import METHODS
from glassmine.logic.condition import AllOf, Interval, OneOf
from glassmine.logic.rule import Rule

TRAIN, HOLED, TARGETS = mixed(600, 0, 0.03), mixed(300, 2, 0.3), ["two", "three", "amount"]
COSTS = {("yes", "no"): 5}
PEOPLE = pl.DataFrame(
    {
        "age": [20.5, 30, 40, None],
        "sex": ["male", "female", None, "male"],
        "size": pl.Series(["S", "M", "L", "M"], dtype=pl.Enum(["S", "M", "L"])),
        "seen": [dt.date(2024, 1, day) for day in (1, 2, 3, 4)],
        "risk": ["low", "high", "low", "high"],
    }
)


def read(text, **settings):
    return gm.read_rules(text, PEOPLE, "risk", **settings)


def assert_same(copy, model, new):
    assert list(map(str, copy.rules())) == list(map(str, model.rules()))
    assert copy.score(new, explain=True).equals(model.score(new, explain=True))


@pytest.mark.parametrize(
    ("method", "target", "settings"),
    [
        *((method, "three", {}) for method in (*METHODS, "c45-rules", "c50-rules")),
        *((method, "two", {"costs": COSTS}) for method in ("aq", "cn2", "esod")),
        ("aq", "two", {"flexible": True, "trim": "specific"}),
        ("cn2", "three", {"ordered": False}),
        ("cn4", "three", {"unknown": "fraction"}),
        ("cn4", "two", {"unknown": "fraction", "ordered": False}),
        ("cn4", "two", {"unknown": "any"}),
        ("cn2", "two", {"max_rules": 1}),
    ],
)
def test_a_printed_model_reads_back(method, target, settings):
    shared = {"exclude": [name for name in TARGETS if name != target]}
    model = gm.fit(TRAIN, target=target, method=method, **shared, **settings)
    for text in (str(model), str(model.rules()), str(model).replace("\n", "\r\n")):
        assert_same(gm.read_rules(text, TRAIN, target, costs=settings.get("costs"), **shared), model, HOLED)


@pytest.mark.parametrize("target", ["two", "amount"])
def test_rules_from_a_network_read_back(target):
    frame = TRAIN.drop(name for name in TARGETS if name != target)
    model = gm.extract_rules(gm.fit(frame, target=target, method="mlp"), frame, max_rules=4)
    assert (gm.read_rules(str(model), frame, target).predict(HOLED) == model.predict(HOLED)).all()


@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("punctuation", "order"),
        ("tiny_values", "reading"),
        ("threshold_edge", "fit"),
        ("decimal_comma", "třída"),
    ],
)
def test_awkward_inputs_read_back(name, target):
    model = gm.fit(INPUTS / f"{name}.csv", target=target, method="cn2")
    assert_same(
        gm.read_rules(str(model), INPUTS / f"{name}.csv", target), model, INPUTS / f"{name}_score.csv"
    )


WORDS = [
    "a and b",
    "or",
    "then",
    "x > 1",
    "(1, 2]",
    "a)",
    "(a",
    "it's",
    "'q'",
    "\"'",
    "# 1",
    "a  [b]",
    "a\nb",
]
WORDS += [
    "{a, b}",
    "missing",
    "always",
    "1",
    "2024-01-01",
    "If so.",
    "a or missing",
    "is known",
    "=",
    "a => b",
]
WORDS += ["a AND b", "Then", "otherwise", "a [1]", "a (b)", "a #1", "Always", "not", "a in", "x<1", "1 < x"]


@pytest.mark.parametrize("word", WORDS)
def test_any_name_and_level_reads_back(word):
    levels = (*WORDS, "a", "x")
    inputs = (Field(word, "nominal", levels), Field("x", "numeric"), Field(f"n{word}", "numeric"))
    schema = Schema(inputs, Field(f"{word}2", "nominal", levels))
    parts = (
        OneOf(word, (word,)),
        OneOf(word, ("a", word), inverted=True, missing=True),
        Interval(f"n{word}", -1.5, 2e-9),
        Interval("x", high=1.0),
        OneOf(word, (word,), inverted=True),
    )
    rule = Rule(AllOf(parts), OneOf(f"{word}2", (word,)))
    assert parse(f"1. {rule}  [3 of 4]\n2. {rule}", schema).rules == (rule, rule)


def test_a_tree_can_be_edited_as_rules():
    tree = fit("iris", "cart")
    model = gm.read_rules(str(tree.rules()), table("iris"), "class")
    assert (model.predict(table("iris")) == tree.predict(table("iris"))).all()
    assert any("are not read" in notice.text for notice in model.notices)


@pytest.mark.parametrize(
    ("test", "rows"),
    [
        ("age > 30", [2]),
        ("age>=30", [1, 2]),
        ("20.5 <= age < 40", [0, 1]),
        ("age = 30", [1]),
        ("age != 30", [0, 2]),
        ("age < 25 or missing", [0, 3]),
        ("age is missing or sex is missing", [2, 3]),
        ("sex != male", [1]),
        ("size >= M", [1, 2, 3]),
        ("size not in {S, L}", [1, 3]),
        ("seen > 2024-01-02", [2, 3]),
        ("size = L or sex = male AND age < 25", [0, 2]),
        ("(size = L or sex = male)\n   and age > 25", [2]),
    ],
)
def test_conditions_by_hand(test, rows):
    model = read(f"# by hand\nIf {test} then risk = high  # a comment\n\nelse risk = low")
    assert np.flatnonzero(model.predict(PEOPLE) == "high").tolist() == rows


def test_rules_stay_as_written_and_are_counted():
    model = read("if sex = female then risk = low\nif age > 100 then risk = high")
    assert list(map(str, model.rules())) == [
        "if sex = female then risk = low  [0 of 1, 0.0%, lift 0.00]",
        "if age > 100 then risk = high  [0 rows]",
        "otherwise risk = low  [2 of 3, 66.7%, lift 1.33]",
    ]


def test_written_weights_vote():
    text = "The rules that hold vote with their weights.\nif sex = male then risk = low (weight 2)\n"
    assert read(f"{text}if size = M then risk = high (weight 3)").predict(PEOPLE)[3] == "high"
    assert read(f"{text}if size = M then risk = high").predict(PEOPLE)[3] == "low"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("if agee > 30 then risk = high", "Did you mean 'age'"),
        ("If age > 30 then rsk = high.", "Did you mean 'risk'"),
        ("if sex = mal then risk = high", "column 'sex'.*Did you mean 'male'"),
        ("if age > 30 then risk = hgh", "column 'risk'.*Did you mean 'high'"),
        ("if age > old then risk = high", "a number for 'age'"),
        ("if age > 30,5 then risk = high", "a number for 'age'"),
        ("if age > 1e999 then risk = high", "too large"),
        ("if 40 < age < 30 then risk = high", "lower bound of 'age'"),
        ("if age in {1, 2} then risk = high", "'age' holds"),
        ("if sex > male then risk = high", "levels of 'sex' have no order"),
        ("if seen > 2024-02-30 then risk = high", "not a date that 'seen'"),
        ("if risk = low then risk = high", "'risk' is the target"),
        ("if age > 30 then sex = male", "target 'risk', not 'sex'"),
        ("if (age > 30 then risk = high", r"or '\)'"),
        (f"if {'(' * 99}age > 30", "nest more than"),
        ("if age > 30 then risk = high (weight 2)", "A weight has no effect"),
        ("Old people are a high risk.", "a rule that begins with 'if'"),
        ("Age > 30 => high.", "a rule that begins with 'if'"),
    ],
)
def test_a_mistake_is_reported_with_its_line(line, message):
    with pytest.raises(gm.GlassmineError, match=f"Line 3 of the rules: .*{message}"):
        read(f"if size = S then risk = low\n\n{line}\notherwise risk = low")


def test_a_rule_after_the_default_is_refused():
    for end in ("if age > 30 then risk = high", "Some remark.\nIf age > 30 then risk = high."):
        with pytest.raises(gm.GlassmineError, match="No rule can follow"):
            read(f"otherwise risk = low\n{end}")


def test_texts_without_one_meaning_are_refused():
    with pytest.raises(gm.GlassmineError, match="holds no rule"):
        read("# nothing\n")
    both = "The first rule that holds decides.\nThe rules that hold vote with their weights."
    with pytest.raises(gm.GlassmineError, match="says both"):
        read(f"otherwise risk = low\n{both}")


def test_printed_costs_are_not_lost():
    text = str(fit("credit", "aq", costs={("bad", "good"): 5}))
    with pytest.raises(gm.GlassmineError, match=r"costs 5\. Give the same `costs`"):
        gm.read_rules(text, table("credit"), "class")


def test_a_printed_preparation_is_asked_for():
    steps = [gm.steps.Derive("area", "petal_length * petal_width")]
    model = fit("iris", "cn2", prepare=steps)
    assert_same(gm.read_rules(str(model), table("iris"), "class", prepare=steps), model, table("iris"))
    with pytest.raises(gm.GlassmineError, match="'area'"):
        gm.read_rules(str(model), table("iris"), "class")


def test_written_rules_stand_in_a_comparison():
    rare = table("vote").with_columns(crime=pl.Series(["rare", *table("vote")["crime"][1:]]))
    text = "if crime = rare or physician_fee_freeze = y then class = republican\notherwise class = democrat"
    result = gm.compare(rare, target="class", methods={"mine": {"rules": text}}, metric="accuracy")
    (mine,) = (standing for standing in result.contest.standings if standing.name == "mine")
    assert mine.score == pytest.approx(416 / 435, abs=1e-3)


def test_the_command_line_shows_reads_and_scores(cli, tmp_path):
    assert cli("fit", path("iris"), "-t", "class", "-m", "cn2", "-o", "learnt.json").status == 0
    text = cli("show", "learnt.json").out.replace("class = setosa", "class = virginica")
    (tmp_path / "rules.txt").write_text(text, encoding="utf-8-sig")
    assert cli("rules", "rules.txt", path("iris"), "-t", "class", "-o", "edited.json").status == 0
    assert gm.load("edited.json").predict(table("iris"))[0] == "virginica"
    (tmp_path / "rules.txt").write_text("if petal > 1 then class = setosa", encoding="utf-8")
    refused = cli("rules", "rules.txt", path("iris"), "-t", "class")
    assert refused.status == 2
    assert "Line 1 of the rules" in refused.err


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_file_may_have_any_line_ends(tmp_path, end):
    lines = ["# mine", "if petal_length < 2.5 then class = setosa", "otherwise class = virginica"]
    (tmp_path / "rules.txt").write_bytes(end.join(lines).encode())
    model = gm.read_rules(tmp_path / "rules.txt", table("iris"), "class")
    assert model.predict({"petal_length": [1.4, 6.0]}).tolist() == ["setosa", "virginica"]

"""Trees as a user meets them: awkward inputs, the shared settings, and what they say."""

import datetime as dt
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from samples import INPUTS, path, table

import glassmine as gm
from glassmine.logic.condition import conditions

every_tree = pytest.mark.parametrize("method", ["cart", "c45", "c50"])


@every_tree
@pytest.mark.parametrize(
    ("name", "target", "settings", "right"),
    [
        ("duplicate_headers.csv", "exam", {}, 580),
        ("quoted.arff", "result", {}, 580),
        ("ordered_levels.parquet", "post", {}, 696),
        ("empty_and_constant.csv", "state", {}, 580),
        ("blank_target.csv", "state", {}, 580),
        ("single_member_class.csv", "state", {}, 580),
        ("id_and_leak.csv", "state", {"exclude": "replaced"}, 580),
        ("many_levels.csv", "zone", {}, 1740),
        ("tied_predictors.csv", "state", {}, 580),
    ],
)
def test_finds_the_one_pattern(method, name, target, settings, right):
    model, actual = gm.fit(INPUTS / name, target, method, **settings), gm.read(INPUTS / name)[target]
    labels = np.array([*actual.field.levels, None])[actual.cells]
    assert np.count_nonzero(model.predict(INPUTS / name) == labels) == right


@every_tree
@pytest.mark.parametrize(
    ("name", "target", "expected"),
    [
        ("punctuation", "order", "keep keep return return keep return keep return"),
        ("decimal_comma", "třída", "nízká vysoká nízká vysoká"),
        ("dates_and_flags", "renewed", "FALSE TRUE FALSE TRUE"),
        ("numeric_labels", "grade", "10 2 -1"),
        ("tiny_values", "reading", "clean tainted clean tainted"),
        ("threshold_edge", "fit", "tight loose"),
        ("reordered_columns", "ground", "dry wet dry wet"),
        ("missing_at_scoring", "action", "review accept accept accept"),
    ],
)
def test_scores_new_rows(method, name, target, expected):
    predicted = gm.fit(INPUTS / f"{name}.csv", target, method).predict(INPUTS / f"{name}_score.csv")
    assert [str(label) for label in predicted[: len(expected.split())]] == expected.split()


@every_tree
def test_rules_place_values_on_and_beside_a_cut_as_predict_does(method):
    model = gm.fit(INPUTS / "threshold_edge.csv", "fit", method)
    (test,) = conditions(model.rules()[0].antecedent)
    rows = {test.column: [np.nextafter(test.high, -np.inf), test.high, np.nextafter(test.high, np.inf)]}
    fires = test.truth(gm.read(rows)).true
    assert fires.tolist() == [True, method != "cart", False]
    assert (model.predict(rows) == "tight").tolist() == fires.tolist()


@every_tree
def test_cuts_print_in_the_units_of_their_column(method):
    def first_cut(name, target, **settings):
        return str(gm.fit(INPUTS / name, target, method, **settings).form.nodes()[1].condition)

    assert 2e-9 <= float(first_cut("tiny_values.csv", "reading").split()[-1]) <= 6.1e-9
    day = dt.date.fromisoformat(first_cut("dates_and_flags.csv", "renewed", first_split="joined").split()[-1])
    assert dt.date(2023, 5, 10) <= day <= dt.date(2024, 7, 10)
    assert "in {XS, S, M}" in first_cut("ordered_levels.parquet", "post")


@every_tree
def test_blanks_in_a_mostly_zero_column_and_a_survey(method):
    for name, target, column, right in (
        ("mostly_zero.csv", "audited", "claims", 582),
        ("survey.sav", "returns", "rating", 580),
    ):
        data, predicted = gm.read(INPUTS / name), gm.fit(INPUTS / name, target, method).predict(INPUTS / name)
        labels = np.array([*data[target].field.levels, None])[data[target].cells]
        assert np.count_nonzero((predicted == labels) & ~data[column].missing) == right


@every_tree
def test_weights_reverse_a_majority(method):
    model = gm.fit(INPUTS / "weights.csv", "decision", method, weights="weight")
    assert model.predict(INPUTS / "weights_score.csv").tolist() == ["leave", "stay"]
    leaves = sorted(node.counts for node in model.form.nodes() if not node.children)
    np.testing.assert_allclose(leaves, [(50, 300), (320, 120)])


@every_tree
def test_ties_go_to_the_first_input_in_any_row_order(method):
    frame = pl.read_csv(INPUTS / "tied_predictors.csv")
    assert str(gm.fit(frame.reverse(), "state", method)) == str(gm.fit(frame, "state", method))
    twins = frame.select(pl.all().exclude("state", "shift").name.suffix(" again"), pl.all())
    assert gm.fit(twins, "state", method).form.nodes()[0].column == twins.columns[0]


@every_tree
def test_a_single_leaf_says_why(method):
    model = gm.fit(INPUTS / "rare_class.csv", "result", method)
    assert model.size == 1
    assert "single leaf, because" in str(model) and "`costs`" in str(model.rules())
    assert model.predict({"line": ["A", "D"]}).tolist() == ["fine", "fine"]
    assert "`max_depth` is 0" in str(gm.fit(table("iris"), "class", method, max_depth=0))


@pytest.mark.parametrize(
    ("method", "settings"),
    [
        ("cart", {"priors": "equal"}),
        ("cart", {"priors": {"fault": 0.5, "fine": 0.5}}),
        ("cart", {"costs": {("fault", "fine"): 32.5}}),
        ("c50", {"costs": {("fault", "fine"): 32.5}}),
    ],
)
def test_balancing_finds_the_rare_class(method, settings):
    model = gm.fit(INPUTS / "rare_class.csv", "result", method, **settings)
    frame = pl.read_csv(INPUTS / "rare_class.csv")
    assert ((model.predict(frame) == "fault") == (frame["line"] == "D").to_numpy()).all()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"priors": {"bad": 1}}, "lacks 'good'"),
        ({"priors": {"bda": 1, "good": 1}}, "Did you mean 'bad'"),
        ({"priors": {"bad": 0, "good": 1}}, "positive numbers"),
        ({"first_split": "agee"}, "Did you mean 'age'"),
        ({"first_split": "age", "min_leaf": 600}, "No split on 'age'"),
    ],
)
def test_refusals(settings, message):
    with pytest.raises(gm.GlassmineError, match=message):
        gm.fit(table("credit"), "class", "cart", **settings)


def test_costs_give_a_small_cheap_and_honest_tree():
    frame, costs, bad = table("credit"), {("bad", "good"): 5}, []
    assert gm.fit(frame, "class", costs=costs).size <= 10
    total = 0
    for fold in range(10):
        held = np.arange(frame.height) % 10 == fold
        scores = gm.fit(frame.filter(~held), "class", costs=costs).score(frame.filter(held))
        actual = frame.filter(held)["class"]
        total += np.where(actual == "bad", 5, 1) @ (scores["prediction"] != actual).to_numpy()
        bad.append(scores["probability_bad"].mean())
    assert total / frame.height < 0.70
    assert np.mean(bad) == pytest.approx(0.30, abs=0.02)


@every_tree
def test_limits_and_a_forced_first_split(method):
    nodes = gm.fit(
        table("credit"), "class", method, first_split="age", max_depth=3, min_split=200
    ).form.nodes()
    assert nodes[0].column == "age"
    assert max(node.depth for node in nodes) <= 3
    assert min(node.weight for node in nodes if node.children) >= 200
    assert (
        gm.fit(table("credit"), "class", method, first_split="housing", max_rules=3).form.nodes()[0].column
        == "housing"
    )


def test_rules_and_reasons_name_the_surrogates():
    model = gm.fit(table("iris"), "class")
    assert str(model.rules()[1].antecedent) == "petal_length >= 2.45 and petal_width < 1.75"
    assert "petal_length < 2.45 is judged by petal_width < 0.8, else by sepal_length < 5.45" in str(
        model.rules()
    )
    rows = table("iris").head(2).with_columns(petal_length=pl.Series([1.4, None]))
    whole, holed = model.explain(rows)
    assert whole == "Rule 1: petal_length < 2.45 → setosa (50 of 50)"
    assert "petal_width < 0.8 stood in for petal_length < 2.45" in holed
    assert "petal_length is missing" in gm.fit(table("iris"), "class", "c50").explain(rows)[1]


def test_a_tree_thousands_of_levels_deep(tmp_path):
    frame = pl.DataFrame({"x": np.arange(1200) / 2, "y": ["a", "b"] * 600})
    model = gm.fit(frame, "y", prune=None, cp=0, min_split=2, min_leaf=1, max_depth=None)
    model.save(tmp_path / "deep.json")
    assert max(node.depth for node in model.form.nodes()) > sys.getrecursionlimit()
    assert gm.load(tmp_path / "deep.json").predict(frame).tolist() == frame["y"].to_list()
    assert len(model.rules()) == 1200 and "a (1 of 1)" in str(model)


@pytest.mark.parametrize("method", ["cart", "c50"])  # the trees that group levels
def test_ten_thousand_levels(method):
    level = np.random.default_rng(0).integers(0, 10_000, 50_000)
    frame = pl.DataFrame({"place": level.astype(str), "y": np.array([*"abc"])[level % 3]})
    model = gm.fit(frame, "y", method, types={"place": "nominal"})
    assert model.size == 3
    assert (model.predict(frame) == frame["y"].to_numpy()).all()


def test_scoring_a_small_file_does_not_load_numba(tmp_path):
    gm.fit(table("vote"), table("vote").columns[-1], "c50").save(tmp_path / "model.json")
    script = "import sys, glassmine as gm; gm.load(sys.argv[1]).explain(sys.argv[2]); sys.exit('numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", script, tmp_path / "model.json", path("vote")], check=True)


@pytest.mark.parametrize(
    ("method", "name", "target"),
    [("id3", "iris", "class"), ("c45", "mushroom", "class"), ("sdr-tree", "iris", "petal_width")],
)
def test_a_split_too_wide_for_max_rules_gives_way_to_a_narrower_one(method, name, target):
    assert [gm.fit(table(name), target, method, max_rules=most).size for most in (2, 3)] == [2, 3]

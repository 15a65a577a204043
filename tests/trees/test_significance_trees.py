"""CHAID, QUEST and the standard-deviation tree as a user meets them."""

import sys

import numpy as np
import polars as pl
import pytest
from samples import INPUTS, table

import glassmine as gm
from glassmine.draw.tree import WIDTH

TESTING = ["chaid", "exhaustive-chaid", "quest"]
every_testing = pytest.mark.parametrize("method", TESTING)
CASES = [*((method, "credit", "age") for method in TESTING), ("sdr-tree", "concrete", "water")]


@every_testing
def test_a_shuffled_target_leaves_the_root_alone_and_says_why(method):
    churn = table("churn")
    target = churn.columns[-1]
    models = [gm.fit(churn.with_columns(pl.col(target).shuffle(seed)), target, method) for seed in range(10)]
    bare = [model for model in models if model.size == 1]
    assert len(bare) >= 8
    assert all("single leaf, because" in str(model) for model in bare)
    assert sum("significant at `alpha_split` = 0.05" in str(model.rules()) for model in bare) > 5
    assert gm.fit(churn, target, method).size > 5


@every_testing
def test_each_split_shows_its_test_in_text_and_picture(method, tmp_path):
    model = gm.fit(table("credit"), "class", method, first_split="checking_status", max_depth=1)
    shown = model.form.nodes()[0].statistics
    assert list(shown) == ["chi-square", "df", "adjusted p"]
    model.plot().save(tmp_path / "tree.svg")
    for name, text in shown.items():
        assert f"{name} {text}" in str(model)
        assert f"{name} {text}" in (tmp_path / "tree.svg").read_text(encoding="utf-8")


def test_a_p_value_far_below_the_smallest_float_is_shown():
    frame = pl.DataFrame({"x": ["a", "b"] * 1000, "y": ["u", "v"] * 1000})
    # R's pchisq(2000, 1, lower.tail = FALSE, log.p = TRUE) is -1004.026742.
    assert "chi-square 2,000, df 1, adjusted p 9.1e-437" in str(gm.fit(frame, "y", "chaid"))


@pytest.mark.parametrize(("method", "name", "first"), CASES)
def test_shared_settings(method, name, first):
    frame = table(name)
    target = frame.columns[-1]
    model = gm.fit(frame, target, method, first_split=first, max_depth=3, min_leaf=30, max_rules=5)
    nodes = model.nodes(frame)
    assert model.form.nodes()[0].column == first
    assert 2 <= model.size <= 5 and nodes["depth"].max() <= 3 and nodes["rows"].min() >= 30
    np.testing.assert_allclose(nodes["new_lift"], nodes["lift"])
    assert first in model.importance()["input"]
    fires = np.array([rule.antecedent.truth(gm.read(frame)).true for rule in model.rules()])
    assert (fires.sum(axis=0) == 1).all()
    assert [reason.split(":")[0] for reason in model.explain(frame)] == [
        f"Rule {n + 1}" for n in fires.argmax(axis=0)
    ]


@every_testing
def test_weights_reverse_a_majority(method):
    model = gm.fit(INPUTS / "weights.csv", "decision", method, weights="weight")
    assert model.predict(INPUTS / "weights_score.csv").tolist() == ["leave", "stay"]


@every_testing
def test_costs_move_the_decision_and_leave_the_probabilities_honest(method):
    scores = gm.fit(table("credit"), "class", method, costs={("bad", "good"): 5}).score(table("credit"))
    assert scores["probability_bad"].mean() == pytest.approx(0.3)
    assert ((scores["prediction"] == "bad") == (scores["probability_bad"] >= 1 / 6)).all()


@pytest.mark.parametrize(
    ("method", "name", "able"), [("quest", "concrete", "sdr-tree"), ("sdr-tree", "iris", "quest")]
)
def test_a_target_of_the_wrong_kind_is_refused_with_the_methods_that_take_it(method, name, able):
    with pytest.raises(gm.GlassmineError, match=f"cannot predict.*{able}"):
        gm.fit(table(name), table(name).columns[-1], method)


@pytest.mark.parametrize("method", [*TESTING, "sdr-tree"])
def test_ten_thousand_levels(method):
    level = np.arange(60_000) % 10_000
    y = level % 3 * 1.5 if method == "sdr-tree" else np.array([*"abc"])[level % 3]
    frame = pl.DataFrame({"place": level.astype(str), "y": y})
    settings = {"prune": None} if method == "sdr-tree" else {}
    model = gm.fit(frame, "y", method, types={"place": "nominal"}, **settings)
    assert model.size == (10_000 if method == "sdr-tree" else 3)
    assert (model.predict(frame) == y).all()


def test_a_tree_over_a_thousand_levels_deep(tmp_path):
    frame = pl.DataFrame({"x": np.arange(1200) / 2, "y": [0.5, 1.5] * 600})
    sizes = {"min_split": 2, "min_leaf": 1, "max_depth": None}
    model = gm.fit(frame, "y", "sdr-tree", prune=None, cp=0, softness=0.001, **sizes)
    model.save(tmp_path / "deep.json")
    assert model.nodes()["depth"].max() > sys.getrecursionlimit()
    np.testing.assert_allclose(gm.load(tmp_path / "deep.json").predict(frame), frame["y"], atol=0.45)


@every_testing
def test_depth_is_limited_only_by_the_data(method):
    """Each input sets one group of rows apart, so the tree is a chain."""
    group = np.repeat(np.arange(90), 4)
    frame = pl.DataFrame({f"is {g}": np.where(group == g, "yes", "no") for g in range(80)})
    frame = frame.with_columns(y=np.where(group < 80, "apart", "rest"))
    loose = (
        {"alpha_split": 1, "across_inputs": False}
        if "chaid" in method
        else {"alpha_split": 1, "prune": None, "cp": 0}
    )
    model = gm.fit(
        frame.with_columns(w=pl.lit(100)),
        "y",
        method,
        weights="w",
        max_depth=None,
        min_split=2,
        min_leaf=1,
        **loose,
    )
    assert model.nodes()["depth"].max() == 80


def test_a_picture_shortens_long_names_and_many_levels_but_keeps_the_cut():
    level, name = np.arange(2000) % 200, "A VERY LONG NAME " * 12
    frame = pl.DataFrame(
        {name + "1": [f"town {n}" for n in level], name + "2": np.arange(2000) // 1000 * 2.5}
    )
    frame = frame.with_columns(y=(level % 2 * 2 + np.arange(2000) // 1000).astype(str))
    figure = gm.fit(frame, "y", "chaid", types={"y": "nominal"}).plot().figure()
    (axes,) = figure.axes
    words = " ".join(text.get_text() for text in axes.texts)
    assert "<= 1.25" in words and "more}" in words
    assert max(text.get_window_extent().width for text in axes.texts) / figure.dpi < WIDTH

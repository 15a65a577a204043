"""ID3, and the rules and boosting of C4.5 and C5.0, as a user meets them; and their counting against slow twins."""

import re

import numpy as np
import polars as pl
import pytest
from samples import INPUTS, table

import glassmine as gm
from glassmine.learners.trees.ballot import NO_DEFAULT, Ballot
from glassmine.learners.trees.c45_rules import error_limit
from glassmine.logic.condition import conditions

FAMILY = ["id3", "c45", "c45-rules", "c50", "c50-rules", "c50-boost"]
every_method = pytest.mark.parametrize("method", FAMILY)


def share_right(model, frame):
    return np.mean(model.predict(frame) == frame[:, -1].to_numpy())


@every_method
def test_weights_reverse_a_majority(method):
    model = gm.fit(INPUTS / "weights.csv", "decision", method, weights="weight")
    assert model.predict(INPUTS / "weights_score.csv").tolist() == ["leave", "stay"]


@every_method
def test_the_unit_of_the_weights_changes_nothing(method):
    frame = table("diabetes").with_columns(w=1 + pl.int_range(pl.len()) % 3)
    one, other = (
        gm.fit(frame.with_columns(pl.col("w") * k), "class", method, weights="w") for k in (1, 1024)
    )
    assert one.size == other.size
    assert (one.predict(frame) == other.predict(frame)).all()


@pytest.mark.parametrize("method", FAMILY[1:])
def test_costs_beat_rejecting_everyone_and_leave_probabilities_honest(method):
    frame, cost, bad = table("credit"), 0, []
    for fold in range(5):
        held = np.arange(frame.height) % 5 == fold
        model = gm.fit(frame.filter(~held), "class", method, costs={("bad", "good"): 5})
        scores, actual = model.score(frame.filter(held)), frame.filter(held)["class"]
        cost += np.where(actual == "bad", 5, 1) @ (scores["prediction"] != actual).to_numpy()
        bad.append(scores["probability_bad"].mean())
    assert cost / frame.height < (0.75 if method in ("c45", "c50") else 0.70)
    assert np.mean(bad) == pytest.approx(0.30, abs=0.06)


@every_method
def test_costs_find_the_rare_class(method):
    frame = pl.read_csv(INPUTS / "rare_class.csv")
    model = gm.fit(frame, "result", method, costs={("fault", "fine"): 32.5})
    assert np.mean((model.predict(frame) == "fault") == (frame["line"] == "D").to_numpy()) > 0.9


@every_method
@pytest.mark.parametrize("most", [1, 2, 6, 30])
def test_max_rules_is_kept(method, most):
    frame = table("wisconsin").drop("id")
    model = gm.fit(frame, "class", method, max_rules=most)
    assert model.size <= most
    assert share_right(model, frame) > (0.65 if most == 1 or (method == "id3" and most < 6) else 0.88)


@pytest.mark.parametrize("method", ["id3", "c45", "c50-boost"])
def test_a_forced_first_split(method):
    form = gm.fit(table("credit"), "class", method, first_split="housing").form
    assert {tree.nodes()[0].column for tree in getattr(form, "members", [form])} == {"housing"}


@every_method
@pytest.mark.parametrize("rows", [2, 3, 9])
def test_a_handful_of_rows(method, rows):
    frame = pl.DataFrame(
        {"x": np.arange(rows) / 2, "z": [None] * (rows - 1) + ["q"], "y": [*"ab" * rows][:rows]}
    )
    options = {"winnow": True} if method.startswith("c50") else {}
    assert set(gm.fit(frame, "y", method, **options).predict(frame)) <= {"a", "b"}


@every_method
def test_ten_thousand_levels(method):
    level = np.random.default_rng(0).integers(0, 10_000, 50_000)
    frame = pl.DataFrame({"place": level.astype(str), "y": np.array([*"abc"])[level % 3]})
    assert share_right(gm.fit(frame, "y", method, types={"place": "nominal"}), frame) == 1


def test_id3_bins_numbers_and_branches_on_missing_cells():
    x = [*np.arange(40) / 4, *[None] * 10]
    frame = pl.DataFrame({"x": x, "y": ["low"] * 10 + ["high"] * 30 + ["blank"] * 10})
    model = gm.fit(frame, "y", "id3", bins=4)
    assert (model.size, share_right(model, frame)) == (5, 1)
    assert str(model.form.nodes()[1].condition) == "x <= 2.375"


def test_id3_reports_the_textbook_gain():
    assert gm.fit(table("weather"), "play", "id3").form.statistics["gain"][0] == pytest.approx(
        0.24675, abs=1e-5
    )


def test_c45_cuts_values_that_lie_densely():
    x = np.arange(5000) * 1e-6
    frame = pl.DataFrame({"x": x, "y": np.where(x < 0.002, "a", "b")})
    assert share_right(gm.fit(frame, "y", "c45"), frame) == 1


def test_c45_rules_shorten_the_paths_of_a_disjunction():
    """Quinlan's own example of what a tree must repeat and rules need not."""
    bits = np.random.default_rng(0).integers(0, 2, (4, 400))
    frame = pl.DataFrame(dict(zip("fgjk", np.array(["off", "on"])[bits], strict=True)))
    frame = frame.with_columns(y=np.where(bits[0] & bits[1] | bits[2] & bits[3], "yes", "no"))
    model = gm.fit(frame, "y", "c45-rules")
    tested = [{c.column for c in conditions(rule)} for rule in model.form.antecedents[:-1]]
    assert {"f", "g"} in tested and {"j", "k"} in tested and max(map(len, tested)) == 2
    assert share_right(model, frame) == 1


def test_the_limit_of_error_is_quinlans():
    limits = error_limit(np.array([6.0, 9.0, 1.0]), np.array([6.0, 9.0, 1.0]), 0.25)
    assert limits == pytest.approx([0.206, 0.143, 0.750], abs=1e-3)


@pytest.mark.parametrize("default", [NO_DEFAULT, 1])
def test_a_ballot_foresees_what_each_rule_changes(default):
    rng = np.random.default_rng(0)
    label, weight, covers = (
        rng.integers(0, 3, 200).astype(np.int32),
        rng.random(200),
        rng.random((12, 200)) < 0.3,
    )
    conclusions, votes = rng.integers(0, 3, 12), rng.integers(1, 5, 12)

    def errors(chosen):
        sums = covers[chosen].T @ (np.eye(3)[conclusions] * votes[:, None])[chosen]
        return weight @ (np.where(sums.any(axis=1), sums.argmax(axis=1), default) != label)

    ballot = Ballot(
        label, weight, [np.flatnonzero(own).astype(np.int32) for own in covers], conclusions, votes
    )
    ballot.start(rng.random(12) < 0.5, default)
    for rule in rng.integers(0, 12, 10):
        ballot.toggle(rule)
        assert ballot.errors == pytest.approx(errors(ballot.chosen))
        assert ballot.errors + ballot.changes == pytest.approx(
            [*map(errors, ballot.chosen ^ np.eye(12, dtype=bool))]
        )


def test_boosted_probabilities_beat_the_single_tree_and_are_never_certain():
    frame, held = table("churn"), np.arange(5000) % 4 == 0
    actual, losses = (frame.filter(held)[:, -1] == "yes").to_numpy(), []
    for method in ("c50", "c50-boost"):
        yes = (
            gm.fit(frame.filter(~held), frame.columns[-1], method)
            .predict_proba(frame.filter(held))["yes"]
            .to_numpy()
        )
        losses.append(-np.log(np.where(actual, yes, 1 - yes)).mean())
    assert losses[1] < losses[0]
    assert yes.mean() == pytest.approx(actual.mean(), abs=0.015) and 0 < yes.min() < yes.max() < 1


def test_boosting_says_why_it_stopped():
    assert "stopped at 4 trees of 10, because" in str(gm.fit(table("diabetes"), "class", "c50-boost"))
    single = gm.fit(table("diabetes"), "class", "c50-boost", trials=2)
    assert single.size == gm.fit(table("diabetes"), "class", "c50").size
    assert any("a vote needs 3 trees" in notice.text for notice in single.notices)


def test_an_ensemble_draws_its_inputs_or_one_tree():
    model = gm.fit(table("iris"), "class", "c50-boost")
    assert "range over 10 trees" in model.plot().svg()
    assert "setosa" in model.plot(tree=10).svg()
    with pytest.raises(gm.GlassmineError, match="from 1 to 10"):
        model.plot(tree=0)


def test_soft_thresholds_blend_only_near_a_cut():
    model = gm.fit(table("iris"), "class", "c50", soft_thresholds=True)
    rows = {"petal_length": [1.5, 1.9, 2.45, 3.3], "petal_width": [0.2] * 4}
    assert model.predict_proba(rows)["setosa"].to_list() == pytest.approx(
        [0.987, 0.987, 0.5, 0.007], abs=0.01
    )
    with pytest.raises(gm.GlassmineError, match="only one"):
        gm.fit(table("iris"), "class", "c50", soft_thresholds=True, softness=0.1)


def test_winnowing_keeps_the_forced_input():
    model = gm.fit(table("diabetes"), "class", "c50", winnow=True, first_split="age")
    assert model.form.nodes()[0].column == "age" and "pres" not in model.importance()


@pytest.mark.parametrize("method", ["c45-rules", "c50-rules"])
def test_a_tree_too_large_for_rules_gives_them_from_its_heaviest_splits(method, monkeypatch):
    churn = table("churn")
    whole = gm.fit(churn, "churn", method)
    monkeypatch.setattr("glassmine.learners.trees.drafts.MOST_BITS", 25 * len(churn))
    monkeypatch.setattr("glassmine.learners.trees.drafts.FEWEST_NODES", 1)
    model = gm.fit(churn, "churn", method)
    said = [re.search(r"from its (\d+) uppermost", notice.text) for notice in model.notices]
    assert 20 < int(next(filter(None, said))[1]) <= 25
    assert 2 < model.size < whole.size
    assert share_right(model, churn) > 0.89


def test_a_wide_split_neither_wastes_the_room_for_rules_nor_passes_the_limit(monkeypatch):
    rng = np.random.default_rng(0)
    side, x, level = rng.random(6000) < 0.6, rng.random(6000), rng.integers(40, size=6000)
    y = np.where(side, np.array(["a", "b"])[level % 2], np.array(["c", "d"])[(x > 0.5) * 1])
    frame = pl.DataFrame({"side": side, "x": x, "level": level.astype(str), "y": y})
    monkeypatch.setattr("glassmine.learners.trees.drafts.MOST_BITS", 9 * len(frame))
    monkeypatch.setattr("glassmine.learners.trees.drafts.FEWEST_NODES", 1)
    assert share_right(gm.fit(frame, "y", "c45-rules"), frame.filter(~side)) == 1
    with pytest.raises(gm.GlassmineError, match="on 'level', has 40 branches"):
        gm.fit(frame, "y", "c45-rules", first_split="level")

"""Learnt gates, and the softening of grown trees."""

import numpy as np
import polars as pl
import pytest
from msgspec.structs import replace
from samples import table
from scipy import optimize, sparse, special

import glassmine as gm
from glassmine.learners.trees.soft_gates import Rows, Shape, smooth_loss


def slanted(rows, seed):
    """The class follows one slanted line, and the number bends at it."""
    rng = np.random.default_rng(seed)
    a, b, noise = rng.normal(size=(3, rows))
    frame = pl.DataFrame({"a": 10 * a + 50, "b": b, "noise": noise, "kind": rng.choice(["p", "q"], rows)})
    return frame, a + b


@pytest.mark.parametrize("classes", [1, 3])
def test_the_gradient_is_that_of_the_loss(classes):
    rng = np.random.default_rng(classes)
    target = rng.normal(size=40) if classes == 1 else rng.integers(0, 3, 40)
    coded = sparse.csr_array(rng.normal(size=(40, 4)))
    outside = rng.normal(size=(2, classes)), rng.random((2, 40))
    rows = Rows(coded, target, classes, rng.random(40), classes == 1, rng.random(40), outside)

    def loss(point):
        shape = Shape(np.array([-1, 0, 1, 1, 0, 4, 4]), point[:12].reshape(3, 4), point[12:].reshape(4, -1))
        return smooth_loss(shape, rows)

    point = rng.normal(size=12 + 4 * classes)
    numerical = optimize.approx_fprime(point, lambda x: loss(x)[0])
    np.testing.assert_allclose(np.concatenate(loss(point)[1:], axis=None), numerical, atol=1e-4)


def test_one_gate_finds_a_slanted_border_that_a_hard_tree_only_nears():
    (frame, side), (new, truth) = slanted(600, 0), slanted(2000, 1)
    frame = frame.with_columns(y=np.where(side > 0, "up", "down"))
    soft, hard = (gm.fit(frame, "y", method) for method in ("soft-tree", "cart"))
    right = [np.mean((model.predict(new) == "up") == (truth > 0)) for model in (soft, hard)]
    assert soft.size == 2 and right[0] > 0.98 > right[1]
    assert set(soft.importance()["input"][:2]) == {"a", "b"}
    assert all("to leaf" in reason for reason in soft.explain(new.head(5)))


def test_the_printed_equations_are_the_model():
    frame, side = slanted(600, 0)
    model = gm.fit(
        frame.with_columns(y=np.tanh(side + (frame["kind"] == "p").to_numpy())), "y", "soft-tree", max_rules=2
    )
    outline, equation = str(model.form).split("\n\n")[:2]
    low, high = (float(line.split(", ")[1].split()[0]) for line in outline.splitlines())
    constant, *terms = equation.split("\n    ")
    columns = frame.to_dict() | {f"[kind = {level}]": frame["kind"] == level for level in "pq"}
    gate = float(constant.split(" = ")[1])
    for weight, name in (term.split(" × ") for term in terms):
        gate = gate + float(weight.replace(" ", "")) * columns[name].to_numpy()
    np.testing.assert_allclose(low + special.expit(gate) * (high - low), model.predict(frame), atol=1e-3)


def test_gates_solve_exclusive_or():
    (frame, _), (new, _) = slanted(900, 0), slanted(900, 1)
    label = (pl.col("a") > 50) ^ (pl.col("b") > 0)
    model = gm.fit(frame.with_columns(y=label), "y", "soft-tree")
    assert np.mean(model.predict(new) == new.select(label).to_series().to_numpy()) > 0.9


def test_limits_a_forced_gate_and_the_table_of_nodes():
    frame = table("concrete")
    model = gm.fit(frame, frame.columns[-1], "soft-tree", first_split="age", max_rules=3)
    nodes = model.nodes(frame)
    assert model.size == 3 and list(model.form.nodes()[0].statistics) == ["age"]
    np.testing.assert_allclose(nodes["new_rows"], nodes["rows"])
    np.testing.assert_allclose(nodes["new_mean"], nodes["mean"])


def test_noise_gives_a_single_leaf_that_says_why():
    frame = table("credit").with_columns(pl.col("class").shuffle(0))
    model = gm.fit(frame, "class", "soft-tree")
    assert "single leaf, because" in str(model) and len(model.rules()) == 1
    assert model.predict_proba(frame)["bad"].to_numpy() == pytest.approx(0.3)


def test_a_column_of_ten_thousand_levels_is_pooled():
    frame, side = slanted(12_000, 0)
    frame = frame.with_columns(place=(np.arange(12_000) % 10_000).astype(str), y=side > 0)
    model = gm.fit(frame, "y", "soft-tree", types={"place": "nominal"}, max_rules=2)
    assert any("pooled" in notice.text for notice in model.notices)
    assert np.mean(model.predict(frame) == (side > 0)) > 0.99


def test_check_refuses_a_damaged_shape():
    form = gm.fit(table("iris"), "class", "soft-tree").form
    for damage in (
        {"parent": np.array([-1, 0, 0, 0, 0])},
        {"gates": form.gates[1:]},
        {"parent": form.parent + 9},
    ):
        with pytest.raises(ValueError):
            replace(form, **damage).check()


def test_a_soft_cut_is_a_sigmoid_about_the_middle_of_its_gap():
    x = np.append(np.arange(20.0), np.arange(30.0, 50))
    model = gm.fit({"x": x, "y": np.where(x < 25, "low", "high")}, "y", "cart", softness=0.2)
    new = np.array([-1e300, 10, 24.5, 26, 1e300])
    expected = special.expit((24.5 - new) / (0.2 * x.std()))
    np.testing.assert_allclose(model.predict_proba({"x": new})["low"], expected)
    assert "x has a soft cut" in model.explain({"x": [24.0]})[0]


@pytest.mark.parametrize("method", ["cart", "chaid", "exhaustive-chaid", "quest"])
def test_softening_keeps_the_tree_and_a_narrow_one_keeps_its_predictions(method, tmp_path):
    frame = table("diabetes")
    hard, narrow, wide = (gm.fit(frame, "class", method, softness=width) for width in (0, 1e-9, 0.4))
    assert hard.rules().fidelity is None and wide.rules().rules == hard.rules().rules
    np.testing.assert_allclose(narrow.predict_proba(frame), hard.predict_proba(frame))
    assert wide.rules().fidelity == np.mean(wide.predict(frame) == hard.predict(frame))
    wide.save(tmp_path / "soft.json")
    assert gm.load(tmp_path / "soft.json").score(frame).equals(wide.score(frame))
    assert not wide.score(frame).equals(hard.score(frame))


def test_cross_validation_softens_a_slope_and_leaves_a_step_hard():
    x = np.linspace(0, 1, 400)
    slope = gm.fit({"x": x, "y": x}, "y", "sdr-tree", softness="cv", max_rules=4)
    step = gm.fit({"x": x + (x > 0.5), "y": (x > 0.5) * 2.5}, "y", "sdr-tree", softness="cv")
    assert slope.form.softness is not None and step.form.softness is None


def test_the_last_fit_of_a_long_table_takes_a_sample_and_the_counts_take_every_row(monkeypatch):
    monkeypatch.setattr("glassmine.learners.trees.soft_tree.MOST_POLISHING", 500)
    frame, line = slanted(3000, 0)
    model = gm.fit(frame.with_columns(y=line > 0), "y", "soft-tree")
    assert model.form.counts[0].sum() == pytest.approx(3000)
    assert np.mean(model.predict(frame) == (line > 0)) > 0.98

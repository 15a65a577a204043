"""Least squares, and what it shares with logistic regression."""

import json
import re

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from samples import table
from scipy import stats

import glassmine as gm

STRENGTH = "compressive_strength"


def linear(data, target="y", **settings):
    return gm.fit(data, target=target, method="linear", **settings)


def test_least_squares_agrees_with_the_textbook():
    frame = table("concrete")
    x, y = np.column_stack([np.ones(len(frame)), frame.drop(STRENGTH)]), frame[STRENGTH].to_numpy()
    estimates, (squares,), *_ = np.linalg.lstsq(x, y)
    df = len(x) - x.shape[1]
    errors = np.linalg.norm(np.linalg.pinv(x), axis=1) * np.sqrt(squares / df)
    model = linear(frame, STRENGTH)
    found = model.form.coefficients()
    assert_allclose(found["estimate"], estimates, rtol=1e-9)
    assert_allclose(found["std_error"], errors, rtol=1e-9)
    assert_allclose(found["p_value"], 2 * stats.t.sf(np.abs(estimates / errors), df), rtol=1e-7)
    assert_allclose(found["low"], estimates - stats.t.ppf(0.975, df) * errors, rtol=1e-8)
    assert f"R² {1 - squares / len(y) / y.var():.4f}" in str(model)
    spreads = np.abs(estimates * x.std(axis=0))[1:]
    assert_allclose(model.importance()["importance"], np.sort(spreads / spreads.sum())[::-1])


@pytest.mark.parametrize(("method", "name"), [("linear", "concrete"), ("logistic", "credit")])
def test_whole_weights_are_repeated_rows_and_small_ones_are_shares(method, name):
    frame = table(name)
    counts = np.random.default_rng(0).integers(1, 4, len(frame))

    def found(data, **settings):
        model = gm.fit(data, target=frame.columns[-1], method=method, **settings)
        return model.form.coefficients().select("estimate", "std_error", "log_p").to_numpy()

    repeated = found(frame[np.repeat(np.arange(len(frame)), counts)])
    assert_allclose(found(frame.with_columns(w=counts), weights="w"), repeated, rtol=1e-6)
    assert_allclose(found(frame.with_columns(w=1e-3), weights="w"), found(frame), rtol=1e-6)


def holed(share, rows=800):
    rng = np.random.default_rng(1)
    x, colour = rng.normal(size=rows), rng.choice(["blue", "green", "red"], rows, p=[0.2, 0.2, 0.6])
    y = x + 2 * (colour == "red") + rng.normal(size=rows)
    inputs = pl.Series("x", x), pl.Series("colour", colour)
    return pl.DataFrame(
        [*(s.scatter(np.flatnonzero(rng.random(rows) < share), None) for s in inputs)]
    ).with_columns(y=y)


@pytest.mark.parametrize(
    ("share", "policy", "drops"),
    [(0.01, "auto", True), (0.33, "auto", False), (0.01, "impute", False), (0.33, "drop", True)],
)
def test_incomplete_rows_are_counted_and_the_printed_terms_predict(share, policy, drops):
    frame = holed(share)
    model, complete = linear(frame, incomplete=policy), len(frame.drop_nulls())
    assert model.form.goodness.cases == (complete if drops else len(frame))
    assert any(f" {len(frame) - complete} rows with missing" in notice.text for notice in model.notices)

    terms = dict(model.form.coefficients().select("term", "estimate").rows())
    fill = float(re.search(r"x = (-?[\d.]+)", model.form.missing_rule()).group(1))
    assert ("colour = red" if drops else "'colour is missing'") in model.form.missing_rule()
    blank_colour = terms["colour = red" if drops else "colour is missing"]
    by_hand = [
        terms["(intercept)"]
        + (terms["x"] * fill + terms.get("x is missing", 0) if x is None else terms["x"] * x)
        + (blank_colour if colour is None else terms.get(f"colour = {colour}", 0))
        for x, colour, _ in frame.rows()
    ]
    assert_allclose(model.predict(frame), by_hand, atol=1e-12)


def test_a_few_incomplete_rows_are_kept_if_their_target_is_unusual():
    frame = holed(0).with_columns(x=pl.when(pl.col("y").rank() > 16).then("x"))
    assert "x is missing" in linear(frame).form.coefficients()["term"]


def test_dropping_every_row_is_refused():
    frame = holed(0).with_columns(x=pl.when(pl.col("y") > 1).then("x"), z=pl.when(pl.col("y") <= 1).then("x"))
    with pytest.raises(gm.GlassmineError, match="incomplete='impute'"):
        linear(frame, incomplete="drop")


def test_a_level_found_only_in_dropped_rows_counts_as_missing():
    frame = pl.concat([holed(0), pl.DataFrame({"x": [None], "colour": ["amber"], "y": [1.0]})])
    amber, blank = linear(frame).predict({"x": [0.0, 0.0], "colour": ["amber", None]})
    assert amber == blank


def test_an_explanation_gives_each_effect_against_the_average():
    frame = holed(0)
    model = linear(frame)
    (reason,) = model.explain({"x": [4.0], "colour": ["blue"]})
    assert reason.startswith("prediction moved most by x = 4 (+")
    effects = [float(effect) for effect in re.findall(r"\(([-+][\d.]+)\)", reason)]
    moved = model.predict({"x": [4.0], "colour": ["blue"]})[0] - frame["y"].mean()
    assert sum(effects) == pytest.approx(moved, abs=0.01)


def test_more_columns_than_rows_get_a_ridge_that_still_predicts():
    rng = np.random.default_rng(0)
    common = rng.normal(size=260)
    frame = pl.DataFrame(common[:, None] + rng.normal(size=(260, 100))).with_columns(y=common)
    model = linear(frame[:60])
    assert model.form.estimator == "ridge"
    assert model.form.coefficients()["p_value"].is_null().all()
    assert np.mean((model.predict(frame[60:]) - common[60:]) ** 2) < 0.1


def test_an_exact_fit_has_no_p_values():
    x = np.linspace(0, 1, 30)
    found = linear({"x": x, "y": 2 * x + 1}).form.coefficients()
    assert_allclose(found["estimate"], [1, 2])
    assert found["p_value"].is_null().all()


@pytest.mark.parametrize(("scale", "shift"), [(1e-200, 0), (1e200, 0), (1, 1e9)])
def test_units_do_not_change_the_inference(scale, shift):
    frame = holed(0)
    moved = frame.with_columns(pl.col("x") * scale + shift, pl.col("y") * scale)
    assert_allclose(*(linear(f).form.coefficients()["log_p"][1:] for f in (frame, moved)), rtol=1e-5)


@pytest.mark.parametrize(
    "damage",
    [
        lambda form: form["coding"]["numbers"].pop(),
        lambda form: form["coding"]["numbers"][0].update(input=1),
        lambda form: form["coding"]["indicators"][0].update(input=9),
        lambda form: form["coding"]["indicators"][0].update(levels=[7]),
        lambda form: form.update(baseline=0),
    ],
)
def test_a_damaged_file_is_refused(damage, tmp_path):
    path = tmp_path / "model.json"
    linear(holed(0)).save(path)
    saved = json.loads(path.read_text())
    damage(saved["content"]["form"])
    path.write_text(json.dumps(saved))
    with pytest.raises(gm.GlassmineError, match="damaged"):
        gm.load(path)

"""What every rule learner does with tables that offer little, and with the shared settings."""

import numpy as np
import polars as pl
import pytest
from rules.models import fit
from samples import INPUTS, table

import glassmine as gm
from glassmine.learners.rules import METHODS

EVERY = pytest.mark.parametrize("method", METHODS)
VARIANTS = pytest.mark.parametrize(
    ("method", "settings"),
    [
        *((method, {}) for method in METHODS),
        ("aq", {"noise": False}),
        ("cn2", {"ordered": False, "alpha": 1, "min_leaf": 1}),
        ("cn4", {"unknown": "fraction", "alpha": 1, "min_leaf": 1}),
    ],
)


@VARIANTS
def test_contradictory_rows_give_the_default_and_a_reason(method, settings):
    frame = pl.DataFrame({"x": list("aabb") * 20, "z": [1.5, 1.5, None, None] * 20, "y": list("uvuv") * 20})
    model = fit(frame, method, **settings)
    assert (model.predict_proba(frame).to_numpy() == 0.5).all()
    assert model.size > 1 or model.form.remarks[0].startswith("No ")


@VARIANTS
def test_two_rows_give_a_model(method, settings):
    frame = pl.DataFrame({"x": [0.5, 1.5], "y": ["u", "v"]})
    assert set(fit(frame, method, **settings).predict(frame)) <= {"u", "v"}


@EVERY
def test_noise_gives_few_rules(method):
    rng = np.random.default_rng(0)
    frame = pl.DataFrame(rng.normal(size=(500, 4))).with_columns(y=rng.random(500) < 0.5)
    assert fit(frame, method).size <= 10


@EVERY
@pytest.mark.parametrize(
    ("name", "target", "right"),
    [
        ("single_member_class.csv", "state", 580),
        ("empty_and_constant.csv", "state", 580),
        ("tied_predictors.csv", "state", 580),
        ("quoted.arff", "result", 580),
        ("ordered_levels.parquet", "post", 696),
        ("many_levels.csv", "zone", 1740),
    ],
)
def test_awkward_inputs(method, name, target, right):
    model = gm.fit(INPUTS / name, target=target, method=method)
    actual = gm.read(INPUTS / name).to_frame()[target].to_numpy()
    assert np.sum(model.predict(INPUTS / name) == actual) == right


@EVERY
@pytest.mark.parametrize("most", [1, 2, 5])
def test_max_rules_counts_the_default(method, most):
    assert fit("glass", method, max_rules=most).size in range(min(most, 2), most + 1)


@EVERY
def test_min_leaf_is_a_rules_least_cover(method):
    *rules, _ = fit("diabetes", method, min_leaf=60).rules()
    assert min(rule.cover for rule in rules) >= 60


@EVERY
def test_weights_that_are_shares_are_scaled_to_rows(method):
    def weighted(weight):
        return fit(table("vote").select(pl.lit(weight).alias("w"), pl.all()), method, weights="w")

    shares = weighted(2.0**-10)
    assert str(shares) == str(weighted(1.0))
    assert any("scaled to a mean of 1" in notice.text for notice in shares.notices)

"""Weights and steps together with the settings of a method or an estimator."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from samples import table

import glassmine as gm
from glassmine import steps

CREDIT, DIABETES = table("credit"), table("diabetes")


@pytest.mark.parametrize(
    ("method", "prepare"),
    [("cn2", []), ("itrule", []), ("esod", []), ("cart", [steps.Bin("plas", using="mdl")])],
)
def test_light_weights_cut_numbers_as_none_do(method, prepare):
    one, light = (
        gm.fit(DIABETES.with_columns(w=w), "class", method, weights="w", prepare=prepare).predict(DIABETES)
        for w in (1.0, 1 / 64)
    )
    assert one.tolist() == light.tolist()


def test_priors_hold_after_balancing():
    model = gm.fit(CREDIT, "class", max_depth=0, priors={"good": 0.9, "bad": 0.1}, prepare=[steps.Balance()])
    assert model.predict_proba(CREDIT)["bad"][0] == pytest.approx(0.1)


@pytest.mark.parametrize("kind", [int, bool])
def test_priors_name_classes_as_the_table_does(kind, tmp_path):
    frame = CREDIT.with_columns((pl.col("class") == "bad").cast(kind))
    gm.fit(frame, "class", max_depth=0, priors={kind(0): 0.9, kind(1): 0.1}).save(tmp_path / "m.json")
    assert gm.load(tmp_path / "m.json").predict_proba(frame).row(0) == pytest.approx((0.9, 0.1))


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_an_estimator_keeps_the_order_of_classes(library):
    order = ["low", "middle", "high"]
    y = pl.Series("y", order, pl.Enum(order)).gather(np.digitize(DIABETES["plas"], [100, 140]))
    X = DIABETES.drop("plas")
    given = (
        y if library == "polars" else pd.Series(pd.Categorical(y.to_list(), order, ordered=True), name="y")
    )
    estimator, model = gm.CHAIDClassifier().fit(X, given), gm.fit(X.with_columns(y), "y", "chaid")
    assert estimator.model_.schema.classes == tuple(order)
    assert estimator.predict(X).tolist() == model.predict(X).tolist()
    np.testing.assert_allclose(
        estimator.predict_proba(X), model.predict_proba(X)[estimator.classes_.tolist()]
    )


def test_an_estimator_refuses_to_predict_another_target():
    with pytest.raises(gm.GlassmineError, match="cannot change the target"):
        gm.CARTRegressor(prepare=[steps.Bin("age", cuts=[30])]).fit(DIABETES.drop("age"), DIABETES["age"])


def test_rules_to_start_from_need_their_preparation():
    start = gm.fit(DIABETES, "class", "cn2", prepare=[steps.Normalise()])
    with pytest.raises(gm.GlassmineError, match="the same `prepare`"):
        gm.fit(DIABETES, "class", "pittsburgh", start=start)


def test_a_default_rule_alone_is_a_start():
    start = gm.read_rules("otherwise class = good\n", CREDIT, "class")
    assert gm.fit(CREDIT, "class", "pittsburgh", start=start, generations=1).size >= 1


def test_a_fuzzy_reason_says_when_costs_decide():
    model = gm.fit(DIABETES, "class", "nefclass", costs={("tested_positive", "tested_negative"): 5})
    degrees = model.degrees(DIABETES).to_numpy()
    moved = (model.classes[degrees.argmax(axis=1)] != model.predict(DIABETES)) & degrees.any(axis=1)
    assert moved.any() and ["the costs favour" in line for line in model.explain(DIABETES)] == moved.tolist()

"""Tests per term, profile intervals, goodness of fit and stepwise selection, against R."""

import math

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from samples import INPUTS, reference, table
from scipy.optimize import minimize_scalar

import glassmine as gm

pytestmark = pytest.mark.filterwarnings("error")
TABLES = ["wisconsin", "credit"]


def logistic(data, target="class", **settings):
    return gm.fit(data, target, "logistic", **settings).form


@pytest.mark.parametrize("name", TABLES)
def test_fit_statistics_and_hosmer_lemeshow(name):
    expected, form = reference(f"statistics/glm_{name}")["full"], logistic(table(name))
    names = ("aic", "bic", "mcfadden", "cox_snell", "nagelkerke")
    assert_allclose([form.fit_statistics()[n] for n in names], [expected[n] for n in names], rtol=1e-6)
    statistic, df, log_p = form.diagnostics.calibration.test()
    theirs = expected["hosmer_lemeshow"]
    assert_allclose(
        [statistic, df, math.exp(log_p)], [theirs[n] for n in ("statistic", "df", "p")], rtol=1e-6
    )


def test_profile_intervals():
    expected = reference("statistics/glm_wisconsin")["full"]
    found = logistic(table("wisconsin"), inference="profile").coefficients()
    assert_allclose(found["low"][1:], expected["profile_lo"][1:], rtol=1e-2)
    assert_allclose(found["high"][1:], expected["profile_hi"][1:], rtol=1e-2)


@pytest.mark.parametrize("name", TABLES)
def test_likelihood_ratio_tests(name):
    expected, form = reference(f"statistics/glm_{name}")["full"], logistic(table(name), inference="profile")
    tests = form.diagnostics.term_tests()
    assert tests.select("input", "df").rows() == list(
        zip(expected["drop1"]["term"], expected["drop1"]["df"], strict=True)
    )
    assert_allclose(tests["p_value"], expected["drop1"]["p"], rtol=1e-5)


def test_wald_tests_and_variance_inflation():
    expected, tests = (
        reference("statistics/glm_wisconsin")["full"],
        logistic(table("wisconsin")).diagnostics.term_tests(),
    )
    assert_allclose(tests["wald"], np.square(expected["z"][1:]), rtol=1e-5)
    inputs = table("wisconsin").drop("id", "class").drop_nulls().to_numpy()
    assert_allclose(tests["vif"], np.diag(np.linalg.inv(np.corrcoef(inputs.T))))
    assert any(
        "VIF" in text and "total_day_charge" in text for text in logistic(table("churn"), "churn").remarks
    )


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize(
    ("key", "settings"),
    [
        ("step_aic", {"stepwise": "aic"}),
        ("step_bic", {"stepwise": "bic"}),
        ("step_from_null", {"stepwise": "aic", "direction": "forward"}),
    ],
)
def test_stepwise_takes_rs_path(name, key, settings):
    expected, form = reference(f"statistics/glm_{name}")[key], logistic(table(name), **settings)
    assert [f"{step.move} {step.input}" for step in form.diagnostics.path[1:]] == expected["path"]["step"][1:]
    assert_allclose([step.criterion for step in form.diagnostics.path], expected["path"]["aic"], rtol=1e-6)
    assert {field.name for field in form.used()} == set(expected["terms"])
    assert form.fit_statistics()["deviance"] == pytest.approx(expected["deviance"])


def test_stepwise_by_p_leaves_only_inputs_that_pass_and_may_leave_none():
    form = logistic(table("wisconsin"), stepwise="p", direction="backward", inference="profile")
    assert 3 < len(form.used()) < 9
    assert form.diagnostics.term_tests()["p_value"].max() <= 0.1
    noise = logistic(table("wisconsin").with_columns(pl.col("class").shuffle(1)), stepwise="bic")
    assert noise.used() == ()
    assert "stepwise" in str(noise)


def test_firths_profile_limits_lie_where_the_penalised_likelihood_has_fallen_enough():
    x, y = np.repeat([1.0, 0.0], 10), np.array([1] * 13 + [0] * 7)
    form = logistic(pl.DataFrame({"x": x, "class": y}), positive=1, inference="profile")
    design = np.column_stack([np.ones(20), x])

    def best(slope):
        def loss(intercept):
            p = 1 / (1 + np.exp(-intercept - slope * x))
            penalty = np.linalg.slogdet(design.T * (p * (1 - p)) @ design)[1] / 2
            return -np.log(np.where(y, p, 1 - p)).sum() - penalty

        return -minimize_scalar(loss, bounds=(-9, 9)).fun

    row = form.coefficients().row(1, named=True)
    assert (form.estimator, row["estimate"]) == ("firth", pytest.approx(math.log(45), rel=1e-5))
    assert_allclose(
        [2 * (best(row["estimate"]) - best(row[end])) for end in ("low", "high")], 3.841459, rtol=1e-4
    )


@pytest.mark.parametrize(
    ("data", "target"),
    [(INPUTS / "separation.csv", "responded"), (table("glass").select("na", "al", "type"), "type")],
)
def test_profile_and_stepwise_with_separation_and_with_many_classes(data, target, tmp_path):
    model = gm.fit(data, target, "logistic", stepwise="aic", inference="profile")
    slopes = model.form.coefficients().drop_nulls("input")
    assert ((slopes["low"] < slopes["estimate"]) & (slopes["estimate"] < slopes["high"])).all(
        ignore_nulls=False
    )
    model.save(tmp_path / "m.json")
    assert str(gm.load(tmp_path / "m.json")) == str(model)

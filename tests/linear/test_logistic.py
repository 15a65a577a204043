import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from samples import INPUTS, reference, table
from scipy.optimize import linprog
from sklearn.linear_model import LogisticRegression

import glassmine as gm
from glassmine.learners.linear import likelihood


def logistic(data, target="class", **settings):
    return gm.fit(data, target=target, method="logistic", **settings)


def warnings_of(model):
    return " ".join(notice.text for notice in model.notices if notice.level == "warning")


@pytest.mark.parametrize(("name", "event"), [("wisconsin", "malignant"), ("credit", "bad")])
def test_defaults_agree_with_r(name, event):
    expected, model = reference(f"statistics/glm_{name}")["full"], logistic(table(name))
    found = model.form.coefficients()
    assert [term.replace(" = ", "") for term in found["term"][1:]] == expected["names"][1:]
    assert set(found["class"]) == {event}
    for ours, theirs in {"estimate": "coef", "std_error": "se", "low": "wald_lo", "high": "wald_hi"}.items():
        assert_allclose(found[ours], expected[theirs], rtol=1e-6)
    assert_allclose(found["log_p"], np.log(expected["p"]), rtol=1e-5)
    assert_allclose(found["odds_ratio_high"], np.exp(expected["wald_hi"]), rtol=1e-6)
    assert_allclose(model.predict_proba(table(name))[event][:5], expected["fitted_first5"], rtol=1e-6)
    goodness = model.form.goodness
    assert goodness.cases == expected["n"]
    assert -2 * goodness.log_likelihood == pytest.approx(expected["deviance"])
    assert -2 * goodness.null_log_likelihood == pytest.approx(expected["null_deviance"])
    assert f"AIC {expected['aic']:.2f}" in str(model)


def test_multinomial_agrees_with_statsmodels():
    expected = reference("statistics/multinomial_glass")
    model = logistic(table("glass").select("na", "al", "type"), "type")
    found = model.form.coefficients()
    assert list(model.form.outcomes) == expected["classes"]
    assert_allclose(found["estimate"], np.ravel(expected["newton"]["coef"]), rtol=1e-6)
    assert_allclose(found["std_error"], np.ravel(expected["newton"]["se"]), rtol=1e-6)
    assert_allclose(model.predict_proba(table("glass").head(3)), expected["proba_first3"], rtol=1e-4)


def test_positive_and_reference_change_the_reading_but_not_the_fit():
    plain = logistic(table("credit"))
    turned = logistic(table("credit"), positive="good", reference={"housing": "own"})
    before, after = (
        {row["term"]: row for row in model.form.coefficients().to_dicts()} for model in (plain, turned)
    )
    assert after["age"]["class"] == "good"
    assert after["housing = for free"]["reference"] == "own"
    assert after["housing = for free"]["estimate"] == pytest.approx(before["housing = own"]["estimate"])
    assert_allclose(turned.predict_proba(table("credit")), plain.predict_proba(table("credit")), atol=1e-8)
    with pytest.raises(gm.GlassmineError, match="Did you mean 'own'"):
        logistic(table("credit"), reference={"housing": "onw"})
    with pytest.raises(gm.GlassmineError, match="'age' holds numbers"):
        logistic(table("credit"), reference={"age": 30})


def test_costs_leave_the_probabilities_alone():
    wary, plain = logistic(table("credit"), costs={("bad", "good"): 5}), logistic(table("credit"))
    risk = plain.predict_proba(table("credit"))
    assert wary.predict_proba(table("credit")).equals(risk)
    assert ((wary.predict(table("credit")) == "bad") == (risk["bad"].to_numpy() > 1 / 6)).all()


def test_redundant_terms_are_dropped_and_named():
    model = logistic(INPUTS / "collinear.csv", "sold")
    slope = model.form.coefficients().row(1, named=True)
    assert any("'length_mm' and 'weekend'" in notice.text for notice in model.notices)
    assert [field.name for field in model.form.used()] == ["length_cm", "day"]
    assert model.form.goodness.log_likelihood == pytest.approx(-380.8619, abs=1e-4)
    assert slope["estimate"] == pytest.approx(0.21779, abs=1e-5)
    assert slope["std_error"] == pytest.approx(0.031, abs=5e-4)


def test_complete_separation_is_named_and_withholds_wald():
    frame = pl.read_csv(INPUTS / "separation.csv")
    model = logistic(frame, "responded")
    assert (model.predict(frame) == frame["responded"].to_numpy()).all()
    assert "Separation: 'dose'" in warnings_of(model)
    assert model.form.coefficients()["p_value"].is_null().all()


def test_firth_gives_the_known_answers():
    cells = pl.DataFrame({"x": [1.0] * 10 + [0.0] * 10, "class": ["y"] * 13 + ["n"] * 7})
    assert_allclose(logistic(cells, positive="y").form.estimates[:, 0], [-0.762140, np.log(45)], atol=1e-6)
    setosa = table("iris").select("petal_length", pl.col("class").str.contains("setosa"))
    assert_allclose(logistic(setosa).form.estimates[:, 0], [10.548124, -3.979708], atol=1e-5)


def test_firth_converges_on_a_large_separated_table():
    x = np.random.default_rng(0).normal(size=20_000)
    model = logistic({"x": x, "class": x > 0})
    assert model.form.estimator == "firth"
    assert "converge" not in warnings_of(model)


def test_one_separated_level_withholds_only_its_own_inference():
    marked = pl.when((pl.int_range(pl.len()) < 12) & (pl.col("class") == "good")).then(pl.lit("yacht"))
    model = logistic(table("credit").with_columns(housing=marked.otherwise("housing")))
    withheld = model.form.coefficients().filter(pl.col("p_value").is_null())
    assert withheld["term"].to_list() == ["housing = yacht"]
    assert "'housing = yacht'" in warnings_of(model)


def separated_by_linear_program(x, y, classes):
    design, unit = np.column_stack([np.ones(len(x)), x]), np.eye(classes)[:, 1:]
    rows = np.array(
        [
            np.kron(unit[own] - unit[c], row)
            for row, own in zip(design, y, strict=True)
            for c in range(classes)
        ]
    )
    return -linprog(-rows.sum(axis=0), -rows, np.zeros(len(rows)), bounds=(-1, 1)).fun > 1e-6


@pytest.mark.parametrize("classes", [2, 3])
def test_separation_is_found_exactly_when_a_linear_program_finds_it(classes):
    rng, verdicts = np.random.default_rng(classes), []
    for _ in range(60):
        x = rng.integers(0, 4, (10 * classes, 3)).astype(float)  # ties make quasi-complete separation common
        y = np.argsort(np.argsort(x @ [1, 1, 0] + rng.normal(scale=0.8, size=len(x)))) // 10
        model = logistic({**dict(zip("abc", x.T, strict=True)), "class": y})
        verdicts.append(separated_by_linear_program(x, y, classes))
        assert (model.form.estimator != "maximum likelihood") == verdicts[-1]
    assert 5 < sum(verdicts) < 55


def test_a_far_outlier_is_not_separation():
    rng = np.random.default_rng(0)
    x = rng.normal(size=300)
    y = x + rng.normal(size=300) > 0
    plain = logistic({"x": x, "class": y}, positive=True)
    stretched = logistic({"x": np.append(x, 99_999_999), "class": np.append(y, True)}, positive=True)
    assert stretched.form.estimator == "maximum likelihood"
    assert_allclose(stretched.form.estimates, plain.form.estimates, rtol=1e-4)


def test_separated_classes_get_the_stated_ridge():
    model, x = logistic(table("iris")), table("iris").drop("class").to_numpy()
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    peer = LogisticRegression(alpha=likelihood.RIDGE, tol=1e-10).fit(x, table("iris")["class"])
    assert_allclose(model.predict_proba(table("iris")), peer.predict_proba(x), atol=1e-4)
    assert "'petal_length'" in warnings_of(model)
    assert model.form.coefficients()["std_error"].is_null().all()
    assert logistic(table("soybean")).form.estimator == "ridge"


def test_running_out_of_steps_is_a_warning(monkeypatch):
    monkeypatch.setattr(likelihood, "MOST_STEPS", 2)
    model = logistic(table("credit"))
    assert "did not converge" in warnings_of(model)
    assert model.form.coefficients()["p_value"].is_null().all()


@pytest.mark.parametrize(("incomplete", "rows"), [("auto", 683), ("impute", 699)])
def test_the_headline_counts_the_rows_that_were_fitted(incomplete, rows):
    model = gm.fit(gm.datasets.wisconsin(), "class", "logistic", incomplete=incomplete)
    assert model.headline.endswith(f"fitted on {rows} rows")

import itertools

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from samples import table

import glassmine as gm
from glassmine.learners.linear import unit_kernels as kernels


def gate(rule):
    a, b = np.array(list(itertools.product([-1.0, 1.0], repeat=2)) * 5).T
    return pl.DataFrame({"a": a, "b": b, "class": rule(a > 0, b > 0)})


def unit(method, frame, **settings):
    return gm.fit(frame, target="class", method=method, **settings)


def log_odds(model, frame):
    probabilities = model.predict_proba(frame).to_numpy()
    return np.log(probabilities[:, 1] / probabilities[:, 0])


def assert_proportional(found, expected, tolerance):
    assert_allclose(found / np.linalg.norm(found), expected / np.linalg.norm(expected), atol=tolerance)


def said(model):
    return " ".join(notice.text for notice in model.notices)


def cloud(rows=300):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, 3)) @ [[1, 0.6, 0.3], [0, 0.8, 0.2], [0, 0, 0.7]] * [1, 50, 0.01] + 7
    classes = x[:, 0] - 7 + rng.normal(size=rows) > 0.3
    return pl.DataFrame(x, ["a", "b", "c"]).with_columns(pl.Series("class", classes)), x, 2.0 * classes - 1


@pytest.mark.parametrize("method", ["perceptron", "adaline", "hebb"])
@pytest.mark.parametrize("rule", [np.logical_and, np.logical_or])
def test_a_unit_learns_and_and_or(method, rule):
    model = unit(method, gate(rule))
    assert (model.predict(gate(rule)) == gate(rule)["class"].to_numpy()).all()
    assert "converge" not in said(model)


def test_the_perceptron_says_that_it_cannot_learn_xor():
    model = unit("perceptron", gate(np.logical_xor))
    assert "did not converge in 1,000 epochs" in said(model)
    assert np.mean(model.predict(gate(np.logical_xor)) == gate(np.logical_xor)["class"].to_numpy()) <= 0.75


def test_only_the_classes_that_no_plane_parts_are_named():
    assert "parts 'versicolor' and 'virginica' from" in said(unit("perceptron", table("iris")))


def test_the_kernels_equal_the_textbook_rules():
    rng = np.random.default_rng(0)
    numbers, slots = rng.normal(size=(40, 2)), rng.choice([-1, 2, 3], (40, 1)).astype(np.int32)
    dense = np.hstack([numbers, slots == [2, 3]])
    signs, rates, order = rng.choice([-1.0, 1.0], 40), rng.uniform(0, 0.1, 40), rng.permutation(40)
    means, history = dense.mean(axis=0), []
    perceptron, adaline, oja = slow = np.array([np.zeros(4), np.zeros(4), np.full(4, 0.5)])
    fast, lag = slow.copy(), np.zeros(4)
    for x, y, rate in zip(dense[order], signs[order], rates[order], strict=True):
        perceptron += rate * y * x * (y * perceptron @ x <= 0)
        adaline += rate * (y - adaline @ x) * x
        output = oja @ (x - means)
        oja += rate * output * (x - means - output * oja)
        history.append(perceptron.copy())
    kernels.perceptron(numbers, slots, signs, rates, order[None], fast[0], lag, 0)
    kernels.adaline(numbers, slots, signs, rates, order, fast[1])
    kernels.oja(numbers, slots, means, rates, order, fast[2])
    assert_allclose(fast, slow)
    assert_allclose(fast[0] - lag / 40, np.mean(history, axis=0))


def test_adaline_approaches_least_squares():
    frame, x, signs = cloud()
    design = np.column_stack([np.ones(len(x)), x])
    expected = design @ np.linalg.lstsq(design, signs)[0]
    assert_proportional(log_odds(unit("adaline", frame), frame), expected, 1e-3)


def test_adaline_says_when_it_stops_short():
    assert "had not converged" in said(unit("adaline", table("glass").rename({"type": "class"}), epochs=1))


def test_hebbs_weights_are_sums_of_target_times_input():
    frame, x, signs = cloud()
    design = np.column_stack([np.ones(len(x)), (x - x.mean(axis=0)) / x.std(axis=0)])
    assert_proportional(log_odds(unit("hebb", frame), frame), design @ (signs @ design), 1e-9)


def test_ojas_unit_finds_the_first_principal_component():
    frame, x, _ = cloud()
    standard = (x - x.mean(axis=0)) / x.std(axis=0)
    component = standard @ np.abs(np.linalg.svd(standard)[2][0])
    found = log_odds(unit("hebb", frame, rule="oja"), frame)
    assert_proportional(found - found.mean(), component, 1e-3)


def test_probabilities_are_about_as_good_as_those_of_logistic_regression():
    frame, _, signs = cloud()
    own, best = (
        np.logaddexp(0, -signs * log_odds(unit(m, frame), frame)).mean() for m in ("adaline", "logistic")
    )
    assert best <= own < best + 0.01

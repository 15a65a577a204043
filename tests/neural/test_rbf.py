import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import glassmine as gm
from glassmine.learners.kmeans import kmeans
from glassmine.learners.ridge import CAUTION, PENALTIES, ridge


def plane(rows, seed):
    a, b = np.random.default_rng(seed).uniform(-2, 2, (2, rows))
    return pl.DataFrame(
        {"a": a, "b": b, "ring": np.abs(np.hypot(a, b) - 1.2) < 0.45, "wave": 9 + np.sin(2 * a) * b}
    )


def rbf(frame, target, **settings):
    return gm.fit(frame.select("a", "b", target), target=target, method="rbf", **settings)


def test_learns_a_ring_and_a_wave():
    train, test = plane(800, 0), plane(500, 1)
    assert np.mean(rbf(train, "ring").predict(test) == test["ring"].to_numpy()) > 0.93
    assert np.std(rbf(train, "wave").predict(test) - test["wave"].to_numpy()) < 0.15 * test["wave"].std()


def test_a_prediction_is_the_normalised_sum_of_gaussians():
    train = plane(200, 0)
    model = rbf(train, "wave", centres=7, spread=1.5)
    form, x = model.form, train.select("a", "b").to_numpy()
    apart = np.sort(np.linalg.norm(form.centres[:, None] - form.centres, axis=2), axis=1)
    assert_allclose(form.widths, 1.5 * np.sqrt((apart[:, 1:3] ** 2).mean(axis=1)))
    distances = np.linalg.norm(((x - x.mean(axis=0)) / x.std(axis=0))[:, None] - form.centres, axis=2)
    units = np.exp(-(distances**2) / (2 * form.widths**2))
    assert units.shape[1] == 7
    assert_allclose(model.predict(train), units @ form.outputs[:, 0] / units.sum(axis=1))


def test_a_rare_class_gets_a_centre():
    frame = plane(600, 0).with_columns(rare=(pl.col("a") > 1.5) & (pl.col("b") > 1.5))
    assert frame["rare"].sum() < 15
    assert rbf(frame, "rare").predict({"a": [1.9, 0], "b": [1.9, 0]}).tolist() == [True, False]


def test_no_centre_is_a_copy_of_a_row():
    train = plane(40, 0)
    x, centres = train.select("a", "b").to_numpy(), rbf(train, "wave", centres=40).form.centres
    assert np.linalg.norm(((x - x.mean(axis=0)) / x.std(axis=0))[:, None] - centres, axis=2).min() > 1e-3


def test_k_means_ends_at_the_weighted_means_of_the_nearest_points():
    rng = np.random.default_rng(0)
    points, weights = rng.normal(size=(90, 2)) + 8 * (np.arange(90) % 3)[:, None], rng.uniform(1, 5, 90)
    centres, clusters = kmeans(points, weights, 3, rng)
    assert (clusters == np.linalg.norm(points[:, None] - centres, axis=2).argmin(axis=1)).all()
    assert_allclose(centres, [np.average(points[clusters == k], 0, weights[clusters == k]) for k in range(3)])
    assert len(kmeans(points[[0, 0, 1, 1]], np.ones(4), 3, rng)[0]) == 2


def test_ridge_takes_the_penalty_of_least_generalised_cross_validation_error():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(60, 12))
    y = x[:, :1] + rng.normal(size=(60, 1))

    def solved(penalty):
        inverse = np.linalg.solve(x.T @ x + penalty * np.eye(12), x.T)
        return np.mean((x @ inverse @ y - y) ** 2) / (
            1 - CAUTION * np.trace(x @ inverse) / 60
        ) ** 2, inverse @ y

    error, coefficients = min(map(solved, PENALTIES), key=lambda found: found[0])
    found = ridge((x[rows], y[rows], np.ones(30)) for rows in (slice(30), slice(30, 60)))
    assert found.error == pytest.approx(error)
    assert_allclose(found.coefficients, coefficients)

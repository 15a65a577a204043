from typing import get_args

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from samples import table

import glassmine as gm
from glassmine.api.calls import task
from glassmine.forms.network import Network, Transfer
from glassmine.forms.scores import log_softmax
from glassmine.learners.coding import learn_coding
from glassmine.learners.networks import training, training_kernels
from glassmine.learners.networks.training import Trainer, coded_table


def mlp(data, target="class", **settings):
    return gm.fit(data, target=target, method="mlp", **settings)


def warnings_of(model):
    return " ".join(notice.text for notice in model.notices if notice.level == "warning")


def checkers(rows, seed):
    rng = np.random.default_rng(seed)
    a, b, noise = rng.uniform(-1, 1, (3, rows))
    return pl.DataFrame({"a": a, "b": b, "noise": noise, "class": a * b > 0})


def accuracy(model, frame):
    return np.mean(model.predict(frame) == frame["class"].to_numpy())


class Twin:
    """A small weighted problem, with its loss worked out in float64 by the saved form."""

    def __init__(self, transfer, target, solver="lbfgs"):
        frame = table("credit").head(37).select("duration", "age", "job", "housing", "existing_credits")
        frame = frame.with_columns(pl.col("age") / 40)
        self.data = data = task(frame, target, {"weights": "existing_credits"}).training
        self.coding, regression = learn_coding(data, 100), data.schema.regression
        sizes = (self.coding.width - 1, 4, 3, len(data.schema.classes) or 1)
        coded = coded_table(self.coding, data, data.target.cells)
        self.trainer = Trainer(coded, sizes, transfer, regression, solver, 64, 0.01)
        self.rows = np.arange(data.n_rows)

    def loss(self, point, decay=0.0):
        layers, data = self.trainer.layers(point), self.data
        scores = Network(data.schema, self.coding, tuple(layers), self.trainer.transfer, np.zeros(0)).scores(
            data
        )
        if data.schema.regression:
            losses = (scores[:, 0] - data.target.cells) ** 2 / 2
        else:
            losses = -log_softmax(scores)[self.rows, data.target.cells]
        return losses @ data.weights / data.weights.mean() + decay * sum((w[1:] ** 2).sum() for w in layers)

    def gradient(self, point, decay=0.0):
        steps = 1e-6 * np.eye(len(point))
        return (
            np.array([self.loss(point + step, decay) - self.loss(point - step, decay) for step in steps])
            / 2e-6
        )


@pytest.mark.parametrize("target", ["housing", "age"])
@pytest.mark.parametrize("transfer", get_args(Transfer))
def test_gradients_equal_central_differences(transfer, target):
    twin = Twin(transfer, target)
    trainer = twin.trainer
    point = 2 * trainer.start(np.random.default_rng(0))
    (batch,), (labels,) = trainer.batches(twin.rows)
    gradient = np.empty_like(point)
    loss = training_kernels.backpropagate(
        trainer.shape, point, batch, *labels, trainer.work(batch.shape[1]), gradient
    )
    expected = twin.gradient(point)
    assert loss == pytest.approx(twin.loss(point.astype(float)), rel=1e-5)
    assert_allclose(gradient, expected, atol=1e-5 * np.abs(expected).max())


@pytest.mark.parametrize("solver", ["adam", "momentum"])
def test_descent_takes_the_published_steps(solver):
    twin = Twin("tanh", "housing", solver)
    point = twin.trainer.start(np.random.default_rng(3)).astype(float)
    first = second = 0
    for step, rate in enumerate([0.01, 0.01, 0.01, 0.005], start=1):
        slope = twin.gradient(point, 0.5) / len(twin.rows)
        if solver == "adam":
            first, second = 0.9 * first + 0.1 * slope, 0.999 * second + 0.001 * slope**2
            point -= rate * first / (1 - 0.9**step) / np.sqrt(second / (1 - 0.999**step))
        else:
            first = 0.9 * first + slope
            point -= rate * first
    assert_allclose(twin.trainer.train(twin.rows, 0.5, 4, 0.0, seed=3).point, point, atol=1e-5)


def test_lbfgs_ends_where_the_penalised_gradient_vanishes():
    twin = Twin("tanh", "housing")
    run = twin.trainer.train(twin.rows, 0.5, 500, 1e-7, seed=0)
    assert run.converged
    assert (np.diff(run.losses) < 0).all()
    assert run.losses[-1] * len(twin.rows) == pytest.approx(twin.loss(run.point.astype(float), 0.5), rel=1e-5)
    assert np.abs(twin.gradient(run.point, 0.5)).max() < 0.02


@pytest.mark.parametrize("solver", ["lbfgs", "adam"])
def test_pausing_for_interrupts_changes_nothing(solver, monkeypatch):
    settings = {"solver": solver, "decay": 0.1, "max_iter": 25}
    whole = mlp(checkers(400, 0), **settings)
    monkeypatch.setattr(training, "STRIDE", 1)
    assert (mlp(checkers(400, 0), **settings).form.layers[0] == whole.form.layers[0]).all()


@pytest.mark.parametrize(
    "settings",
    [{}, {"solver": "adam"}, {"solver": "momentum"}, {"hidden": "12,6"}]
    + [{"transfer": name} for name in ("logistic", "tanh", "gaussian", "piecewise")],
    ids=str,
)
def test_learns_what_no_line_can(settings):
    model = mlp(checkers(500, 0), **settings)
    assert accuracy(model, checkers(1000, 1)) > 0.93
    assert model.importance().head(2)["importance"].sum() > 0.95
    assert not warnings_of(model)
    reasons = model.explain({"a": [0.8], "b": [0.8], "noise": [0.8]})
    assert reasons[0].split("; ")[-1].startswith("noise = 0.8")


def test_noise_gets_more_decay_than_signal():
    signal = mlp(checkers(300, 0)).form.training
    noise = mlp(checkers(300, 0).with_columns(checkers(300, 5)["class"]))
    assert noise.form.training.decay > signal.decay
    assert signal.decay in [trial.decay for trial in signal.trials]
    assert np.ptp(noise.predict_proba(checkers(300, 1))[:, 0].to_numpy()) < 0.3


def test_the_default_size_follows_the_table():
    small, large = (mlp(table(n), table(n).columns[-1], decay=1, max_iter=1) for n in ("iris", "letter"))
    assert (small.form.layers[0].shape[1], small.form.training.solver) == (32, "lbfgs")
    assert (large.form.layers[0].shape[1] > 128, large.form.training.solver) == (True, "adam")


def test_a_number_comes_back_in_its_own_units():
    frame = table("concrete").sample(fraction=1, shuffle=True, seed=0)
    model, test = mlp(frame[:800], "compressive_strength"), frame[800:]
    assert np.sqrt(np.mean((model.predict(test) - test["compressive_strength"].to_numpy()) ** 2)) < 6.5


@pytest.mark.parametrize(
    "settings", [{"max_iter": 3}, {"solver": "momentum", "learning_rate": 1e-7}], ids=str
)
def test_no_convergence_is_said(settings):
    model = mlp(checkers(300, 0), decay=0.1, **settings)
    assert "had not converged" in warnings_of(model)
    assert "without converging" in str(model).replace("\n", " ")


def test_divergence_is_said_and_survived():
    model = mlp(table("concrete"), "compressive_strength", solver="momentum", learning_rate=100, decay=0.1)
    assert "diverged" in warnings_of(model)
    assert np.isfinite(model.predict(table("concrete"))).all()


def test_impossible_networks_are_refused():
    with pytest.raises(gm.GlassmineError, match="fewer `hidden` units"):
        mlp(table("iris"), hidden=(5000, 5000))
    with pytest.raises(gm.GlassmineError, match="'transfer' cannot be 'step'"):
        mlp(table("iris"), transfer="step")


def test_a_truth_table_is_too_small_to_validate_on_and_is_learnt():
    xor = pl.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "class": [0, 1, 1, 0]})
    model = mlp(xor)
    assert accuracy(model, xor) == 1
    assert any("too few rows to choose the weight decay" in notice.text for notice in model.notices)

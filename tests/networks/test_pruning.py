import numpy as np
import polars as pl
import pytest

import glassmine as gm


def checkers(rows, seed):
    rng = np.random.default_rng(seed)
    a, noise = rng.uniform(-1, 1, (2, rows))
    side, colour = rng.choice(["left", "right"], rows), rng.choice(["red", "green", "blue"], rows)
    inputs = {"noise": noise, "a": a, "colour": colour, "side": side}
    return pl.DataFrame(inputs | {"class": (a > 0) == (side == "left")})


@pytest.mark.parametrize("solver", ["lbfgs", "adam"])
def test_useless_inputs_are_pruned_and_no_longer_needed(solver):
    model = gm.fit(checkers(400, 0), target="class", method="mlp", sparsity=5, solver=solver, decay=0.1)
    test = checkers(500, 1)
    assert np.mean(model.predict(test.select("a", "side")) == test["class"].to_numpy()) > 0.97
    assert "Pruned from the network, as `sparsity` is 5: 'noise' and 'colour'." in [
        n.text for n in model.notices
    ]


def test_the_strongest_input_outlasts_any_penalty():
    assert len(gm.fit(checkers(100, 0), target="class", method="mlp", sparsity=1e6).form.used()) == 1


def test_pruning_nothing_is_said():
    model = gm.fit(checkers(100, 0).drop("noise", "colour"), target="class", method="mlp", sparsity=0.1)
    assert any("No input is pruned" in notice.text for notice in model.notices)

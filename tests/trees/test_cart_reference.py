"""CART against the stored output of R's rpart."""

from functools import cache
from pathlib import Path

import numpy as np
import pytest
from samples import reference, table

from glassmine.api.calls import task
from glassmine.learners.trees import cart

FITS = reference("trees/rpart")["fits"]
OPTIONS = {
    "weather-full": {"min_split": 2, "min_leaf": 1, "cp": 0},
    "wisconsin-information": {"criterion": "entropy"},
    "credit-loss": {"costs": {("bad", "good"): 5}},
    "diabetes-prior": {"priors": "equal"},
    "vote-deep": {"cp": 0.001, "min_split": 10, "min_leaf": 3},
    "soybean": {"cp": 0.04},
}
pytestmark = pytest.mark.parametrize("name", FITS)


@cache
def fitted(name):
    frame = table(Path(FITS[name]["data"]).stem).drop("id", strict=False)
    options = {"cp": 0.01, "prune": "cp"} | OPTIONS.get(name, {})
    data = task(frame, frame.columns[-1], options).training
    return data, cart.fit(data, cart.METHOD.configure(options), fold=np.arange(data.n_rows) % 10)


def test_same_tree_and_surrogates(name):
    _, tree = fitted(name)
    nodes, splits = tree.nodes(), tree.splits
    pairs = [(nodes[0], FITS[name]["tree"])]
    for node, expected in pairs:
        if tree.schema.regression:
            assert (node.weight, node.prediction) == pytest.approx((expected["n"], expected["mean"]))
        else:
            assert list(node.counts) == expected["n"]
            tied = np.ptp(tree.values[node.id]) < 1e-12  # under equal priors, rounding decides rpart's root
            label = expected.get("class", tree.schema.classes[np.argmax(expected["n"])])
            assert node.prediction == (tree.schema.classes[0] if tied else label)
        assert node.column == expected.get("attr")
        if not node.children:
            continue
        children, tests = [nodes[child] for child in node.children], splits.tests(node.id)
        if "sets" in expected:
            sets = [[level.lower() for level in levels] for levels in expected["sets"]]
            children.sort(key=lambda child: sets.index([level.lower() for level in child.condition.levels]))
        else:
            assert children[0].condition.high == pytest.approx(expected["lt"])
        unit = expected["risk"] if tree.schema.regression else 1
        assert tree.statistics["improvement"][node.id] / unit == pytest.approx(expected["improve"], rel=1e-5)
        surrogates = expected.get("surrogates", [])
        assert [tree.field(test).name for test in tests[1:]] == [s["attr"] for s in surrogates]
        for test, surrogate in zip(tests[1:], surrogates, strict=True):
            assert splits.agreement[test] == pytest.approx(surrogate["agree"], abs=1e-6)
            if "lt" in surrogate:
                assert splits.key[splits.keys(test)][0] == pytest.approx(surrogate["lt"])
                assert children[surrogate["to"]].id == node.children[splits.branch[splits.keys(test)][0]]
        pairs += zip(children, expected["kids"], strict=True)


def test_same_complexity_table(name):
    ours, theirs = fitted(name)[1].complexity_table().to_numpy(), np.array(FITS[name]["cptable"])
    # rpart's cross-validation is no reference under priors or losses, nor among the ties of 14 rows.
    columns = 3 if name in ("credit-loss", "diabetes-prior", "weather", "weather-full") else 5
    np.testing.assert_allclose(ours[:, :columns], theirs[:, :columns], rtol=1e-5, atol=1e-12)


def test_same_importance(name):
    tree = fitted(name)[1]
    ours = {field.name: merit for field, merit in zip(tree.schema.inputs, tree.merit, strict=True) if merit}
    assert ours == pytest.approx(FITS[name]["importance"], rel=1e-5)


def test_same_training_loss(name):
    data, tree = fitted(name)
    predicted, actual = tree.predict(data).values, data.target.cells
    if tree.schema.regression:
        assert np.sum((predicted - actual) ** 2) == pytest.approx(FITS[name]["train_sse"])
    else:
        assert np.count_nonzero(predicted != actual) == FITS[name]["train_errors"]

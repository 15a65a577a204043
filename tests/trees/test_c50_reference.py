"""The C5.0 tree against the stored output of R's C50."""

from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from samples import reference, table

import glassmine as gm

FITS = {
    name: fit
    for name, fit in reference("trees/c50-trees")["fits"].items()
    if not name.endswith(("-winnow", "-fuzzy"))
}
OPTIONS = {
    "diabetes-noglobal": {"global_pruning": False},
    "credit-nosubset": {"subsets": False},
    "diabetes-costs": {"costs": {("tested_positive", "tested_negative"): 3}},
    "iris-costs": {"costs": {("virginica", "versicolor"): 20}},
    "diabetes-weights": {"weights": "weight"},
}


@cache
def fitted(name):
    frame = table(Path(FITS[name]["data"]).stem).drop("id", strict=False)
    target = frame.columns[-1]
    if name == "diabetes-weights":
        frame = frame.with_columns(weight=(1 + pl.int_range(pl.len()) % 3) / 2)
    return frame, target, gm.fit(frame, target, "c50", **OPTIONS.get(name, {}))


def compare(name, levels=np.inf):
    frame, _, model = fitted(name)
    nodes = model.form.nodes()
    pairs = [(nodes[0], FITS[name]["tree"])]
    for node, expected in pairs:
        assert node.counts == pytest.approx(expected["n"], abs=0.02)
        if node.depth == levels:
            continue
        assert node.column == expected.get("attr")
        if not node.children:
            assert node.prediction == expected.get("class", model.schema.classes[np.argmax(expected["n"])])
            continue
        children = [nodes[child] for child in node.children]
        if "sets" in expected:
            kids = {
                frozenset(map(str.lower, own)): kid
                for own, kid in zip(expected["sets"], expected["kids"], strict=True)
                if sum(kid["n"])
            }
            ours = {frozenset(map(str.lower, child.condition.levels)): child for child in children}
            assert ours.keys() == kids.keys()
            pairs += [(ours[own], kids[own]) for own in kids]
        else:
            # In single precision, C5.0 now and then snaps a cut to the value before ours.
            values = frame[node.column].drop_nulls().unique().sort().to_numpy()
            at = np.searchsorted(values, children[0].condition.high)
            assert np.isclose(values[max(at - 1, 0) : at + 1], expected["le"], rtol=1e-6).any()
            pairs += zip(children, expected["kids"], strict=True)


@pytest.mark.parametrize("name", [name for name in FITS if name != "soybean"])
def test_same_tree_and_predictions(name):
    frame, target, model = fitted(name)
    compare(name)
    assert model.size == FITS[name]["size"]
    assert np.count_nonzero(model.predict(frame) != frame[target].to_numpy()) == FITS[name]["train_errors"]
    probabilities = model.predict_proba(frame).to_numpy()
    for row, expected in FITS[name].get("proba", {}).items():
        assert probabilities[int(row)] == pytest.approx(expected, abs=1e-4)


def test_soybean_has_the_same_top_and_size():
    compare("soybean", levels=3)
    assert fitted("soybean")[2].size == pytest.approx(FITS["soybean"]["size"], rel=0.05)

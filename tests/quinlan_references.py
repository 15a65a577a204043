"""Fitting the table of a stored reference, and comparing a tree with a stored one."""

from pathlib import Path

import numpy as np
import pytest
from samples import table

import glassmine as gm


def frame_of(fit):
    return table(Path(fit["data"]).stem).drop("id", strict=False)


def refit(fit, method, frame=None, **settings):
    frame = frame_of(fit) if frame is None else frame
    return gm.fit(frame, frame_of(fit).columns[-1], method, **settings)


def training_errors(model, fit):
    frame = frame_of(fit)
    return np.count_nonzero(model.predict(frame) != frame[:, -1].to_numpy())


def compare(tree, stored, frame, levels=np.inf, slack=0):
    """Assert that ``tree`` is the ``stored`` one, less its empty leaves, and return their nodes in pairs.

    A stored cut may lie ``slack`` values of the data below ours.
    """
    nodes = tree.nodes()
    pairs = [(nodes[0], stored)]
    for node, expected in pairs:
        assert node.counts == pytest.approx(expected["n"], abs=0.02)
        if node.depth == levels:
            continue
        assert node.column == expected.get("attr")
        if not node.children:
            assert node.prediction == expected.get("class", tree.schema.classes[np.argmax(expected["n"])])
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
            values = frame[node.column].drop_nulls().unique().sort().to_numpy()
            at = np.searchsorted(values, children[0].condition.high)
            assert np.isclose(values[max(at - slack, 0) : at + 1], expected["le"], rtol=1e-6).any()
            pairs += zip(children, expected["kids"], strict=True)
    return pairs

"""C5.0's trees, rules and boosting against the stored output of R's C50."""

import re
from collections import Counter
from functools import cache

import numpy as np
import polars as pl
import pytest
from quinlan_references import compare, frame_of, refit, training_errors
from samples import reference

from glassmine.base.notices import collected
from glassmine.logic.condition import Interval, conditions

FITS, RULES, BOOSTS = (reference(f"trees/c50-{name}")["fits"] for name in ("trees", "rules", "boosting"))
OPTIONS = {
    "diabetes-noglobal": {"global_pruning": False},
    "credit-nosubset": {"subsets": False},
    "diabetes-costs": {"costs": {("tested_positive", "tested_negative"): 3}},
    "iris-costs": {"costs": {("virginica", "versicolor"): 20}},
    "diabetes-weights": {"weights": "weight"},
    **{name: {"winnow": True} for name in FITS if name.endswith("-winnow")},
    **{name: {"soft_thresholds": True} for name in FITS if name.endswith("-fuzzy")},
}
SLACK = 1  # in single precision, C5.0 now and then snaps a cut to the value before ours


@cache
def fitted(name):
    frame = frame_of(FITS[name])
    if name == "diabetes-weights":
        frame = frame.with_columns(weight=(1 + pl.int_range(pl.len()) % 3) / 2)
    return frame, refit(FITS[name], "c50", frame, **OPTIONS.get(name, {}))


@pytest.mark.parametrize("name", [n for n in FITS if n != "soybean" and "fuzzy" not in n])
def test_same_tree_and_predictions(name):
    (frame, model), fit = fitted(name), FITS[name]
    compare(model.form, fit["tree"], frame, slack=SLACK)
    assert (model.size, training_errors(model, fit)) == (fit["size"], fit["train_errors"])
    probabilities = model.predict_proba(frame).to_numpy()
    for row, expected in fit.get("proba", {}).items():
        assert probabilities[int(row)] == pytest.approx(expected, abs=1e-4)


def test_soybean_has_the_same_top_and_size():
    frame, model = fitted("soybean")
    compare(model.form, FITS["soybean"]["tree"], frame, levels=3, slack=SLACK)
    assert model.size == pytest.approx(FITS["soybean"]["size"], rel=0.05)


@pytest.mark.parametrize("name", [name for name in FITS if name.endswith("-winnow")])
def test_winnowing_drops_the_same_inputs(name):
    with collected() as notices:
        refit(FITS[name], "c50", winnow=True)
    (text,) = (notice.text for notice in notices if "Winnowing" in notice.text)
    kept = {line.split()[1] for line in FITS[name]["winnow_report"][2:]}
    theirs, ours = set(frame_of(FITS[name]).columns[:-1]) - kept, set(re.findall(r"'(\w+)'", text))
    assert ours == theirs


@pytest.mark.parametrize("name", ["iris-fuzzy", "diabetes-fuzzy"])
def test_same_soft_thresholds(name):
    frame, model = fitted(name)
    soft, splits = model.form.softness, model.form.splits
    for node, expected in compare(model.form, FITS[name]["tree"], frame, slack=SLACK):
        if node.children:
            key = splits.first_key[splits.first_test[node.id]]
            bounds = soft.mid[key] + np.array([-soft.below[key], 0, soft.above[key]])
            assert bounds == pytest.approx(expected["soft"], rel=1e-5)


def outline(tests):
    """What a rule tests. Two cuts on the same side of one input are one test."""
    return frozenset((column, "in" if kind in ("in", "=") else kind) for column, kind, _ in tests)


def sides_of(antecedent):
    for c in conditions(antecedent):
        sides = [(">", c.low), ("<=", c.high)] if isinstance(c, Interval) else [("in", 0)]
        yield from ((c.column, kind, cut) for kind, cut in sides if cut is not None and np.isfinite(cut))


@pytest.mark.parametrize("name", RULES)
def test_same_rules(name):
    fit, form = RULES[name], refit(RULES[name], "c50-rules").form
    conclusions = form.conclusions.astype(int)
    ours = Counter(
        (form.schema.classes[c], counts.sum(), counts[c], outline(sides_of(antecedent)))
        for antecedent, c, counts in zip(form.antecedents[:-1], conclusions, form.counts, strict=False)
    )
    theirs = Counter((rule["class"], rule["cover"], rule["ok"], outline(rule["if"])) for rule in fit["rules"])
    if name == "soybean":  # its tree differs below the third level
        ours, theirs = (
            Counter((*rule[:3], len(rule[3])) for rule in own.elements()) for own in (ours, theirs)
        )
    assert max((ours - theirs).total(), (theirs - ours).total()) <= (name == "soybean")
    assert form.schema.classes[conclusions[-1]] == fit["default"]


@pytest.mark.parametrize("name", BOOSTS)
def test_same_boosted_trees(name):
    fit, model = BOOSTS[name], refit(BOOSTS[name], "c50-boost")
    members = model.form.members
    compare(members[0], fit["trees"][0], frame_of(fit), slack=SLACK)
    if name == "credit":
        assert np.mean([tree.size for tree in members]) == pytest.approx(np.mean(fit["size"]), rel=0.15)
    else:
        assert [tree.size for tree in members] == fit["size"]
        np.testing.assert_allclose([tree.counts[0] for tree in members], fit["root_n"], rtol=0.01)

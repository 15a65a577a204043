"""What every registered method promises, on a table with every kind of column."""

from functools import cache

import numpy as np
import polars as pl
import pytest
from engines import on_thresholds
from polars.testing import assert_frame_equal
from samples import mixed

import glassmine as gm
from glassmine.forms.tree_softness import NEAR
from glassmine.learners.registry import find_method, method_names
from glassmine.logic.rule import Estimate

CASES = [
    (name, target)
    for name in method_names()
    for problem in find_method(name).problems
    for target in {"classification": ("two", "three"), "regression": ("amount",)}[problem]
]
TARGETS = ["two", "three", "amount"]
pytestmark = pytest.mark.parametrize(("method", "target"), CASES)


TRAIN, COMPLETE, HOLED = mixed(600, 0, 0.03), mixed(300, 1, 0), mixed(300, 2, 0.3)


def fit(method, target, data=TRAIN, **settings):
    return gm.fit(data, target=target, method=method, exclude=[t for t in TARGETS if t != target], **settings)


@cache
def fitted(method, target):
    return fit(method, target)


def saved(model, path):
    model.save(path)
    return path.read_bytes()


def test_learns_a_clear_pattern(method, target):
    predicted, actual = fitted(method, target).predict(COMPLETE), COMPLETE[target].to_numpy()
    if target == "amount":
        assert np.mean((predicted - actual) ** 2) < 0.5 * actual.var()
    else:
        assert np.mean(predicted == actual) > COMPLETE[target].unique_counts().max() / len(actual) + 0.15


def test_same_model_from_any_source_and_thread_count(method, target, tmp_path):
    expected = saved(fitted(method, target), tmp_path / "frame.json")
    assert saved(fit(method, target, gm.read(TRAIN), n_jobs=1), tmp_path / "one.json") == expected
    assert saved(fit(method, target, n_jobs=3), tmp_path / "three.json") == expected


def test_survives_save_and_load(method, target, tmp_path):
    model = fitted(method, target)
    first = saved(model, tmp_path / "first.json")
    loaded = gm.load(tmp_path / "first.json")
    assert loaded.score(HOLED, explain=True).equals(model.score(HOLED, explain=True))
    assert str(loaded) == str(model)
    assert saved(loaded, tmp_path / "second.json") == first


def test_scores_every_row(method, target):
    model = fitted(method, target)
    rows = pl.concat(
        [HOLED, HOLED.clear(1), HOLED.head(4).with_columns(x=pl.Series([1e300, -1e300, 0, 1e9]))]
    )
    scores = model.score(rows, explain=True)
    assert scores.height == rows.height
    assert (scores["reason"].str.len_chars() > 0).all()
    assert model.score(rows.clear(), explain=True).height == 0
    if target == "amount":
        assert np.isfinite(model.predict(rows)).all()
    else:
        assert set(model.predict(rows)) <= set(TRAIN[target])
        probabilities = model.predict_proba(rows).to_numpy()
        assert (probabilities >= 0).all()
        np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-9)


def test_a_row_scores_the_same_alone(method, target):
    model = fitted(method, target)
    alone = pl.concat([model.score(HOLED.slice(row, 1)) for row in range(8)])
    assert_frame_equal(alone, model.score(HOLED).head(8), rel_tol=1e-9)


def test_an_unseen_level_is_a_missing_value(method, target):
    model = fitted(method, target)
    unseen, blank = (COMPLETE.with_columns(pl.lit(v, pl.String).alias("the colour")) for v in ("mauve", None))
    assert model.score(unseen).equals(model.score(blank))


def test_needs_only_the_columns_it_uses_in_any_order(method, target):
    model = fitted(method, target)
    used = [field.name for field in model.form.used()]
    assert model.score(HOLED.select(used[::-1])).equals(model.score(HOLED))
    importance = model.importance()
    assert importance["importance"].sum() == pytest.approx(1)
    assert "x" in importance["input"].head(2)


def test_exact_rules_agree_with_predictions(method, target):
    model = fitted(method, target)
    try:
        rules = model.rules()
    except gm.GlassmineError as refusal:
        assert "not made of rules" in str(refusal)
        return
    data, predicted = gm.read(COMPLETE), model.predict(COMPLETE)
    imitated = rules.fidelity is not None and target == "amount"
    near = NEAR * TRAIN[target].std(ddof=0) if imitated else 1e-8
    fires = np.array([rule.antecedent.truth(data).true for rule in rules])
    agrees = np.array(
        [
            np.isclose(predicted, rule.succedent.value, atol=near)
            if isinstance(rule.succedent, Estimate)
            else predicted.astype(str) == rule.succedent.levels[0]
            for rule in rules
        ]
    )
    # Rules may overlap, but a prediction is always the conclusion of one that holds.
    backed = (fires & agrees).any(axis=0)[fires.any(axis=0)]
    assert len(backed) > len(predicted) / 2
    assert backed.all() if rules.fidelity is None else backed.mean() > rules.fidelity - 0.1


def test_exports_equal_the_model(method, target, engine):
    model, head = fitted(method, target), COMPLETE.head(6)
    unseen = head.with_columns(pl.Series("the colour", ["mauve", "RED", "", "it's", "green", "%"]))
    extreme = head.with_columns(x=pl.Series([1e300, -1e300, 0, 1e9, 1e-300, float("inf")]))
    parts = [HOLED.head(100), COMPLETE.head(50), HOLED.clear(1), unseen, extreme, on_thresholds(model, HOLED)]
    engine.check(model, pl.concat(parts).drop(TARGETS))


def test_weights_and_costs_move_the_result(method, target):
    high = (pl.col("amount") > 2.5).cast(pl.Float64)
    weighted = fit(method, target, TRAIN.with_columns(w=0.2 + 4 * high), weights="w")
    plain = fitted(method, target)
    assert "w" not in [field.name for field in weighted.schema.inputs]
    assert not weighted.score(HOLED).equals(plain.score(HOLED))
    if target == "two":
        wary = fit(method, target, costs={("yes", "no"): 20})
        assert np.sum(wary.predict(HOLED) == "yes") > np.sum(plain.predict(HOLED) == "yes")


def test_settings_are_described_and_checked(method, target):
    assert all(setting.description for setting in find_method(method).declared())
    with pytest.raises(gm.GlassmineError, match="Did you mean 'random_state'"):
        fit(method, target, random_stat=1)

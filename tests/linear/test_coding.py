"""The coding, and the sparse products against plain matrix algebra."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from samples import table

import glassmine as gm
from glassmine.api.calls import task
from glassmine.forms.coding import Coder
from glassmine.learners.coding import learn_coding
from glassmine.learners.linear import likelihood
from glassmine.learners.linear.design import Design, mirrored
from glassmine.learners.pipeline import Pipeline
from glassmine.learners.registry import find_method


def by_formula(coding, data):
    """Each coded column as its docstring states it."""
    columns = [np.ones(data.n_rows)]
    for n in coding.numbers:
        cells = data.inputs[n.input].cells
        columns.append((np.where(np.isnan(cells), n.fill, cells.clip(n.low, n.high)) - n.centre) / n.scale)
    for i in coding.indicators:
        column = data.inputs[i.input]
        columns.append(np.isin(column.cells, i.levels) | (column.missing & i.missing))
    return np.column_stack(columns)


def adult(*columns):
    frame = table("adult").head(5000).with_columns(age=pl.when(pl.col("hours_per_week") != 45).then("age"))
    data = task(frame.select(columns), columns[-1], {}).training
    coding = learn_coding(data, 6, {})
    return data, coding, by_formula(coding, data)


def test_sparse_products_equal_dense_ones():
    data, coding, x = adult("workclass", "age", "occupation", "hours_per_week", "sex")
    rng = np.random.default_rng(0)
    weights, matrix = rng.normal(size=(3, coding.width)), mirrored(rng.normal(size=(coding.width,) * 2))
    assert_allclose(x.mean(axis=0)[1:], [column.mean for column in coding.columns], atol=1e-12)
    for part in Design(coding, data, data.target.cells).parts:
        rows = x[part.block.rows]
        values = rng.random((3, len(rows)))
        assert_allclose(part.block.dense(coding.width), rows)
        assert_allclose(part.block.times(weights.T), rows @ weights.T)
        assert_allclose(part.scores(weights), weights @ rows.T)
        assert_allclose(part.totals(values), values @ rows)
        assert_allclose(mirrored(part.gram(values[0])), rows.T * values[0] @ rows)
        assert_allclose(part.quadratic(matrix), (rows @ matrix * rows).sum(axis=1))
        assert_allclose(sum(coding.effects(part.block, weights.T)), (rows - x.mean(0)) @ weights.T, atol=1e-9)


@pytest.mark.parametrize("target", ["sex", "race", "education"])
def test_information_equals_its_definition(target):
    data, coding, x = adult("workclass", "age", "relationship", target)
    coefficients = np.random.default_rng(0).normal(size=(len(data.schema.classes) - 1, coding.width))
    odds = np.exp(x @ coefficients.T)
    p = (odds / (1 + odds.sum(axis=1, keepdims=True))).T
    expected = np.block([[x.T * (a * ((c == m) - b)) @ x for m, b in enumerate(p)] for c, a in enumerate(p)])
    *_, found = likelihood.expansion(Design(coding, data, data.target.cells), coefficients)
    assert_allclose(mirrored(found), expected, atol=1e-9)


@pytest.mark.parametrize("method", ["logistic", "mlp"])
def test_many_blocks_give_the_same_model_on_any_threads(method, tmp_path):
    frame, settings = table("adult").head(13_000), {"max_iter": 3} if method == "mlp" else {}
    for n_jobs in (1, 3):
        gm.fit(frame, frame.columns[-1], method, n_jobs=n_jobs, **settings).save(tmp_path / f"{n_jobs}.json")
    assert (tmp_path / "1.json").read_bytes() == (tmp_path / "3.json").read_bytes()


def test_rare_levels_are_pooled_with_a_notice():
    rng = np.random.default_rng(0)
    shop = np.where(rng.random(30_000) < 0.3, 0, rng.integers(1, 10_000, 30_000))
    frame = pl.DataFrame({"shop": shop.astype(str), "y": (shop == 0) + rng.normal(size=len(shop))})
    model = gm.fit(frame, target="y", method="linear")
    assert model.size == 100
    assert "rarer levels" in model.form.coefficients()["term"][-1]
    assert any("'shop' are pooled" in notice.text for notice in model.notices)
    with pytest.raises(gm.GlassmineError, match="lower `max_levels`"):
        gm.fit(frame, target="y", method="linear", max_levels=10_000)


@pytest.mark.parametrize(
    ("method", "target"), [("logistic", "c"), ("mlp", "c"), ("linear", "y"), ("mlp", "y")]
)
def test_a_fold_may_hold_nothing_that_varies(method, target):
    columns = {"x": [2.5, 1.5], "blank": [None, 1.5], "t": ["a", "b"], "none": [None, "b"]}
    columns[target] = ["no", "yes"] if target == "c" else [0.5, 1.5]
    data = task(pl.DataFrame(columns)[[0, 1] * 6], target, {}).training
    chosen = find_method(method)
    form = Pipeline(chosen, chosen.settings()).fit(data.take(np.arange(0, 12, 2))).form
    form.check()
    assert form.used() == ()
    assert_allclose(form.predict(data).values, 0 if target == "c" else 0.5, atol=1e-3)
    assert len(form.explain(data)) == 12
    assert "nan" not in str(form)
    assert all(block.numbers.shape == (12, 1) for block in Coder(form.coding, form.schema, data))

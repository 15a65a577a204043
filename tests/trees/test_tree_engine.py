"""The kernels of the tree engine against slow, obvious twins."""

import itertools

import numpy as np
import polars as pl
import pytest
import samples
from msgspec.structs import replace
from threadpoolctl import threadpool_info, threadpool_limits

import glassmine as gm
from glassmine.api.calls import task
from glassmine.data.column import Column
from glassmine.data.schema import Field
from glassmine.forms import tree, tree_routing
from glassmine.forms.tree_splits import SHARE, STOP
from glassmine.learners.trees import c50_boost, complexity, growth, pessimistic
from glassmine.learners.trees.frontier import CRITERIA, Frontier, Search
from glassmine.learners.trees.inputs import Inputs


def sample(rows, classes, seed=0, blanks=0.1):
    """A ranked input, a binned one and a nominal one. No classes means a numeric target."""
    rng = np.random.default_rng(seed)
    real, count, level = rng.normal(size=rows).round(2), rng.poisson(3, rows), rng.integers(0, 6, rows)
    y = real + 0.4 * count + level % 3 + rng.normal(size=rows)
    if classes:
        y = np.digitize(y, np.quantile(y, np.arange(1, classes) / classes)).astype(str)
        y = np.char.add("c", y)
    inputs = [
        pl.Series("real", real),
        pl.Series("count", count),
        pl.Series("level", np.array([*"abcdef"])[level]),
    ]
    holed = [series.scatter(np.flatnonzero(rng.random(rows) < blanks), None) for series in inputs]
    return pl.DataFrame([*holed, pl.Series("y", y), pl.Series("w", rng.uniform(0.2, 3, rows))])


def root(frame):
    data = task(frame, "y", {"weights": "w"}).training
    rows = np.arange(data.n_rows)
    return data, Frontier.of(Inputs.of(data), np.array([data.n_rows]), rows, data.weights)


def gain(y, w, left, criterion):
    def shares(part):
        return np.bincount(y[part], w[part], y.max() + 1) / w[part].sum()

    def impurity(part):
        if criterion == "variance":
            return np.sum(w[part] * (y[part] - np.average(y[part], weights=w[part])) ** 2)
        p = shares(part)[shares(part) > 0]
        return w[part].sum() * (1 - p @ p if criterion == "gini" else -p @ np.log(p))

    if criterion == "twoing":
        return w[left].sum() * w[~left].sum() / w.sum() / 4 * np.abs(shares(left) - shares(~left)).sum() ** 2
    return impurity(left | ~left) - impurity(left) - impurity(~left)


@pytest.mark.parametrize(("classes", "criterion"), [(0, "variance"), *itertools.product((2, 4), CRITERIA)])
def test_search_finds_the_best_of_all_binary_splits(classes, criterion):
    data, frontier = root(sample(400, classes))
    assert len(frontier.inputs.ranked) == 1
    found = frontier.search(
        Search(CRITERIA.get(criterion, 0), np.ones(classes), 9.0, True, np.zeros(3), True)
    )
    for j, column in enumerate(data.inputs):
        x, y, w = (cells[~column.missing] for cells in (column.cells, data.target.cells, data.weights))
        if column.field.categorical:
            sides = [np.isin(x, own) for n in (1, 2, 3) for own in itertools.combinations(range(6), n)]
        else:
            sides = [x <= value for value in np.unique(x)]
        gains = [gain(y, w, left, criterion) for left in sides if 9 <= left.sum() <= len(x) - 9]
        assert found.gain[0, j] == pytest.approx(max(gains))
        if not column.field.categorical:
            assert gain(y, w, x <= found.low[0, j], criterion) == pytest.approx(max(gains))
            assert (found.high[0, j], found.cuts[0, j]) == (x[x > found.low[0, j]].min(), len(gains))


@pytest.mark.parametrize("classes", [0, 3])
def test_tables_count_every_binned_input(classes):
    data, frontier = root(sample(400, classes))
    y, w = data.target.cells, data.weights
    if classes:
        amounts = w[:, None] * (y[:, None] == np.arange(classes))
    else:
        amounts = w[:, None] * (y - np.average(y, weights=w))[:, None] ** np.arange(3)
    ranks = [data.inputs[j].ranking for j in frontier.inputs.binned]
    expected = [
        amounts[codes == code].sum(axis=0) for codes, values in ranks for code in range(-1, len(values))
    ]
    np.testing.assert_allclose(frontier.tables(np.ones(classes))[0], expected, atol=1e-9)


@pytest.mark.parametrize("missing", [SHARE, STOP, 1])
def test_children_get_their_cases_in_sorted_order(missing):
    data, frontier = root(sample(400, 2))
    found = frontier.search(Search(0, np.ones(2), 1.0, True, np.zeros(3), True))
    splits = frontier.splits(found, np.array([[1]]), np.int32([missing]), np.int32([STOP]))
    children = frontier.divide(splits, np.array([2]), None).frontier(np.array([True, True]))
    count, cases = data["count"], children.cases
    sides = [count.cells <= found.low[0, 1], count.cells > found.low[0, 1]]
    for way, side in enumerate(sides):
        part = (
            data.weights[side].sum() / data.weights[~count.missing].sum()
            if missing == SHARE
            else way == missing
        )
        own = slice(cases.first[way], cases.end[way])
        weights = np.bincount(cases.row[own], cases.weight[own], data.n_rows)
        np.testing.assert_allclose(weights, data.weights * (side + part * count.missing))
        listed = data["real"].cells[cases.row[own][cases.order[own] & 0xFFFFFFFF]]
        np.testing.assert_array_equal(listed, np.sort(data["real"].cells[cases.row[own]]))


@pytest.mark.parametrize("method", ["cart", "c50", "quest", "sdr-tree"])
def test_the_tree_is_the_same_however_the_work_is_divided(method, monkeypatch, tmp_path):
    def saved(n_jobs):
        frame = sample(3000, 0 if method == "sdr-tree" else 3)
        frame = frame.with_columns(near=pl.col("real") + pl.col("w"), far=pl.col("w") * pl.col("count"))
        gm.fit(frame, "y", method, weights="w", n_jobs=n_jobs).save(tmp_path / "model.json")
        return (tmp_path / "model.json").read_bytes()

    monkeypatch.setattr(pessimistic, "SHARED_FROM", 100)
    whole = saved(1)
    monkeypatch.setattr(growth, "SHARED_FROM", 100)
    monkeypatch.setattr(growth, "PART", 300)
    monkeypatch.setattr("glassmine.learners.trees.quest.SHARED_FROM", 100)
    monkeypatch.setattr("glassmine.data.dataset.SHARED_FROM", 100)
    monkeypatch.setattr("glassmine.learners.trees.inputs.TURNED", 700)
    monkeypatch.setattr("glassmine.learners.trees.frontier.SHARED_FROM", 100)
    monkeypatch.setattr("glassmine.learners.trees.frontier.MOST_CELLS", 600)
    monkeypatch.setattr(complexity, "GROWN_TOGETHER", 7000)
    assert saved(3) == whole
    monkeypatch.setattr(complexity, "GROWN_IN_PAIRS", 0)
    assert saved(6) == whole


@pytest.mark.parametrize("method", ["c45", "c50", "c50-boost"])
@pytest.mark.parametrize(("table", "parts"), [("soybean", 2), ("credit", 4), ("vote", 4), ("churn", 40)])
def test_subtrees_that_are_pruned_apart_make_the_same_tree(method, table, parts, monkeypatch):
    data = samples.table(table)
    whole = gm.fit(data, data.columns[-1], method)
    monkeypatch.setattr(pessimistic, "SHARED_FROM", 0)
    monkeypatch.setattr(pessimistic, "PARTS", parts)
    monkeypatch.setattr(pessimistic, "MOST_HANDED", 12)
    apart = gm.fit(data, data.columns[-1], method, n_jobs=3)
    assert apart.size == whole.size
    np.testing.assert_allclose(apart.predict_proba(data), whole.predict_proba(data), atol=1e-9)


def test_a_fit_keeps_matrix_products_to_one_thread(monkeypatch):
    seen = []

    def watching(*arguments):
        seen.extend(own["num_threads"] for own in threadpool_info() if own["user_api"] == "blas")
        return boosted(*arguments)

    boosted = c50_boost._boosted
    monkeypatch.setattr(c50_boost, "_boosted", watching)
    with threadpool_limits(2, "blas"):
        gm.fit(sample(200, 2), "y", "c50-boost")
    assert set(seen) == {1}


@pytest.mark.parametrize(
    ("method", "settings"), [("cart", {"prune": None}), ("c50", {}), ("c50", {"subsets": False})]
)
def test_every_way_of_routing_agrees_and_finds_the_training_counts(method, settings, monkeypatch):
    frame = sample(2000, 3)
    form, data = gm.fit(frame, "y", method, weights="w", **settings).form, gm.read(frame)
    compiled = form.reach(data)
    informative = ~np.all([data[field.name].missing for field in form.schema.inputs], axis=0) | (
        method == "c50"
    )
    weight = np.bincount(compiled.node, compiled.share * (data["w"].cells * informative)[compiled.row])
    leaves = form.splits.n_tests == 0
    np.testing.assert_allclose(weight[leaves], form.counts.sum(axis=1)[leaves], rtol=1e-9)

    expected = form.predict(data)
    monkeypatch.setattr(tree_routing, "_compiled", lambda: tree_routing.descend)
    np.testing.assert_equal(form.reach(data), compiled)
    monkeypatch.setattr(tree, "FEW_ROWS", 0)
    monkeypatch.setattr(tree, "BLOCK", 700)
    np.testing.assert_equal(form.reach(data), compiled)
    np.testing.assert_equal(form.predict(data), expected)


@pytest.mark.parametrize(
    ("method", "settings"), [("cart", {"prune": None, "max_depth": 4}), ("c50", {"max_depth": 3})]
)
def test_max_rules_gives_the_best_of_all_pruned_trees(method, settings):
    frame = sample(600, 3, blanks=0).drop("w")
    nodes = gm.fit(frame, "y", method, **settings).form.nodes()

    def prunings(node):
        """Every (leaves, errors) that the subtree can be pruned to."""
        below = itertools.product(*(prunings(nodes[child]) for child in node.children))
        return {(1, node.weight - max(node.counts))} | {
            tuple(np.sum(parts, axis=0)) for parts in below if parts
        }

    for most in (1, 2, 3, 5, 6):
        model = gm.fit(frame, "y", method, max_rules=most, **settings)
        errors = np.count_nonzero(model.predict(frame) != frame["y"].to_numpy())
        assert (errors, model.size) == min((e, leaves) for leaves, e in prunings(nodes[0]) if leaves <= most)


@pytest.mark.parametrize(
    "cells",
    [[3, -2, 3, np.nan, 0, 1, 1], [0.5, -0.0, 0.0, np.nan, -1e308, 1e308, 5e-324], [np.nan] * 3, [1, 2, 2.5] * 9,
     1 + np.spacing(1) * np.arange(40)[::-1], [1] * 16 + [1.5], [1e15, 1e15 + 1, 1e15], []],
)  # fmt: skip
@pytest.mark.parametrize("short", [0, 100])
def test_ranking_is_that_of_unique(cells, short, monkeypatch):
    monkeypatch.setattr("glassmine.data.column.SHORT", short)
    cells = np.array(cells, dtype=np.float64)
    codes, distinct = Column(Field("x", "numeric"), cells).ranking
    np.testing.assert_array_equal(distinct, np.unique(cells[~np.isnan(cells)]))
    np.testing.assert_array_equal(np.append(distinct, np.nan)[codes], cells)


def test_check_refuses_links_that_a_kernel_would_follow_blindly():
    form = gm.fit(sample(600, 2), "y", "c50", weights="w").form
    form.check()
    for name in ("first_test", "column", "first_key", "branch", "unlisted", "missing", "key"):
        damaged = replace(form.splits, **{name: getattr(form.splits, name) - 50})
        with pytest.raises(ValueError, match="fault in the tree"):
            replace(form, splits=damaged).check()
    with pytest.raises(ValueError, match="fault in the tree"):
        replace(form, parent=form.parent[::-1].copy()).check()

"""QUEST against trees worked out from its formulas, and the splitters of QUEST and SDR against slow twins."""

import math
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from samples import reference, table
from scipy import stats

import glassmine as gm
from glassmine.api.calls import task
from glassmine.learners.trees import quest, sdr_tree
from glassmine.learners.trees.frontier import Frontier
from glassmine.learners.trees.inputs import Inputs
from glassmine.learners.trees.pruned import Ground

FITS = reference("trees/quest-worked")["fits"]
NAMES = {"F": "F", "chi2": "chi-square", "levene": "Levene's F"}


@pytest.mark.parametrize("name", FITS)
def test_same_tree_as_worked_by_hand(name):
    call = dict(part.split("=") for part in FITS[name]["call"].split(", ")[:4])
    sizes = {"max_depth": 5, "min_split": call["min_parent"], "min_leaf": call["min_child"]}
    sizes |= {"sizes_first": False, "score_levels": "once"}
    frame = table(Path(FITS[name]["data"]).stem).drop("id", strict=False).drop_nulls()
    tree = gm.fit(frame, frame.columns[-1], "quest", prune=None, cp=0, **sizes).form
    nodes, fields = tree.nodes(), tree.schema.inputs
    pairs = [(nodes[0], FITS[name]["tree"])]
    for node, expected in pairs:
        assert (list(node.counts), node.column) == (expected["n"], expected.get("attr"))
        if not node.children:
            continue
        children = [nodes[child] for child in node.children]
        if "sets" in expected:
            children.sort(key=lambda child: expected["sets"].index(list(child.condition.levels)))
        else:
            assert children[0].condition.high == pytest.approx(expected["le"], rel=1e-5)
        assert tree.statistics[NAMES[expected["test"]]][node.id] == pytest.approx(expected["stat"])
        tests = len(fields) + sum(not field.categorical for field in fields) * (expected["test"] == "levene")
        assert tree.statistics["log adjusted p"][node.id] == pytest.approx(
            math.log(expected["p"] * tests), abs=1e-4
        )
        pairs += zip(children, expected["kids"], strict=True)


def at_the_root(frame, method, splitter, **settings):
    data, chosen = task(frame, frame.columns[-1], {}).training, method.METHOD.configure(settings)
    rows = np.arange(data.n_rows)
    root = Frontier.of(Inputs.of(data), np.array([data.n_rows]), rows, data.row_weights())
    return splitter(chosen, Ground.of(data, chosen, rows), np.zeros(1), np.array([-1])), root


def holed(seed):
    rng = np.random.default_rng(seed)
    real, count, level = rng.normal(size=400), rng.poisson(4, 400), rng.integers(0, 5, 400)
    inputs = [pl.Series("real", real), pl.Series("count", count), pl.Series("level", level.astype(str)) + "x"]
    frame = pl.DataFrame([column.scatter(rng.choice(400, 30, replace=False), None) for column in inputs])
    return frame.with_columns(y=real + count / 2 + level % 2 + rng.normal(size=400))


@pytest.mark.parametrize("seed", range(3))
def test_every_input_is_tested_as_scipy_tests_it_and_cut(seed):
    frame = holed(seed).with_columns((pl.col("y").rank() % 401 // 134).cast(pl.String) + "c")
    splitter, root = at_the_root(frame, quest, quest.QuestSplitter)
    tests = splitter.tests(root)
    for i, name in enumerate(("real", "count")):
        groups = [part[name].drop_nulls().cast(pl.Float64) for part in frame.partition_by("y")]
        expected = [stats.f_oneway(*groups), stats.levene(*groups, center="mean")]
        assert tests.statistic[:, 0, i] == pytest.approx([test.statistic for test in expected])
        assert np.exp(tests.log_p[:, 0, i]) / [3, 5] == pytest.approx([test.pvalue for test in expected])
    counts = stats.contingency.crosstab(*frame.select("level", "y").drop_nulls().to_numpy().T).count
    assert tests.statistic[0, 0, 2] == pytest.approx(stats.chi2_contingency(counts).statistic)
    assert (splitter.candidates(root).gain > 0).all()


@pytest.mark.parametrize("seed", range(3))
def test_reductions_are_those_of_a_slow_twin(seed):
    frame = holed(seed)
    splitter, root = at_the_root(frame, sdr_tree, sdr_tree.SdrSplitter)
    for name, gain in zip(frame.columns, splitter.candidates(root).gain[0], strict=False):
        x, y = (column.to_numpy() for column in frame.select(name, "y").drop_nulls())
        cuts = [x] if name == "level" else [x > cut for cut in x if 5 <= np.sum(x > cut) <= len(x) - 5]
        after = min(sum(np.sum(side == v) * y[side == v].std() for v in set(side)) for side in cuts)
        assert gain == pytest.approx(len(y) * y.std() - after)


def test_the_reductions_of_the_textbook():
    hours = pl.Series("hours", [25.0, 30, 46, 45, 52, 23, 43, 35, 38, 46, 48, 52, 44, 30])
    frame = table("weather")[:, :-1].with_columns(hours + 0.5)
    splitter, root = at_the_root(frame, sdr_tree, sdr_tree.SdrSplitter, min_leaf=1)
    assert splitter.candidates(root).gain[0] / 14 == pytest.approx([1.6622, 0.4797, 0.2723, 0.2821], abs=1e-4)
    textbook = {"min_leaf": 1, "min_split": 4, "min_variation": 0.1, "prune": None}
    nodes = gm.fit(frame, "hours", "sdr-tree", **textbook).form.nodes()
    assert [nodes[child].column for child in nodes[0].children] == [None, "windy", "temperature"]

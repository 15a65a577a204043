"""CHAID against the stored output of R's chaidr and of Python's CHAID, and its kernels against slow twins."""

import math
from functools import cache
from itertools import combinations
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from samples import reference, table
from scipy import optimize, special, stats

import glassmine as gm
from glassmine.api.calls import task
from glassmine.base.tails import log_chi_square_tail, log_f_tail
from glassmine.learners.trees import chaid, chaid_kernels, exhaustive_chaid
from glassmine.learners.trees.binned import binned_inputs
from glassmine.learners.trees.chaid_splits import log_groupings
from glassmine.learners.trees.frontier import Frontier

FITS = reference("trees/chaid-chaidr")["fits"]
CLASSIC = {
    "max_depth": 3,
    "min_split": 100,
    "min_leaf": 50,
    "across_inputs": False,
    "bonferroni": "tests",
    "binning": "below",
    "sizes_first": False,
}
VARIANTS = {
    "weather": {"min_split": 2, "min_leaf": 1, "alpha_split": 0.5, "alpha_merge": 0.5},
    "small": {"min_split": 10, "min_leaf": 5},
    "lr": {"statistic": "likelihood"},
}


def grown(frame, method=chaid, **settings):
    data = task(frame, frame.columns[-1], {}).training
    return data, chaid.fit(data, method.METHOD.configure(settings))


@cache
def informative(path):
    frame = table(Path(path).stem).drop("id", strict=False)
    return frame.filter(pl.any_horizontal(pl.exclude(frame.columns[-1]).is_not_null()))


@pytest.mark.parametrize("name", FITS)
def test_same_tree_as_chaidr(name):
    fit, variant = FITS[name], name.split("-")[-1]
    method = exhaustive_chaid if variant == "exhaustive" else chaid
    data, tree = grown(informative(fit["data"]), method, **CLASSIC | VARIANTS.get(variant, {}))
    nodes, regression = tree.nodes(), tree.schema.regression
    pairs = [(nodes[0], fit["tree"], np.ones(data.n_rows, bool))]
    for node, expected, rows in pairs:
        assert (node.weight if regression else list(node.counts)) == expected["n"]
        assert node.column == expected.get("attr")
        if not node.children:
            continue
        ours = {key: cells[node.id] for key, cells in tree.statistics.items()}
        assert ours["F" if regression else "chi-square"] == pytest.approx(expected["stat"], rel=1e-7)
        assert ([ours["df"], ours["error df"]] if regression else ours["df"]) == expected["df"]
        assert min(ours["log adjusted p"], 0) == pytest.approx(math.log(expected["p_adj"]), abs=1e-4)
        children = {
            (rows & nodes[child].condition.truth(data).true).tobytes(): nodes[child]
            for child in node.children
        }
        assert len(children) == len(expected["kids"])
        for kid, inside in zip(expected["kids"], branches(data, fit, expected), strict=True):
            pairs.append((children[(rows & inside).tobytes()], kid, rows & inside))


def branches(data, fit, split):
    """Which rows belong to each kid of a stored split."""
    column = data[split["attr"]]
    if "sets" in split:
        cells = [*(level.lower() for level in column.field.levels), None]
        groups = [[level and level.lower() for level in group] for group in split["sets"]]
        return [np.array([cell in group for cell in cells])[column.cells] for group in groups]
    bins = np.where(column.missing, -1, np.searchsorted(fit["bin_upper"][column.name], column.cells))
    return [np.isin(bins, [-1 if b is None else b for b in group]) for group in split["bins"]]


def unmerged(frame, **settings):
    """What the splitter finds at the root for the only input, with no merging and no adjustment."""
    data = task(frame, frame.columns[-1], {}).training
    chosen = chaid.METHOD.configure({"alpha_merge": 1, "min_leaf": 1, "bonferroni": None} | settings)
    inputs, n = binned_inputs(data, chosen.bins, chosen.binning)[0], data.n_rows
    root = Frontier.of(inputs, np.array([n]), np.arange(n), np.ones(n))
    return chaid.chaid_splitter(data, chosen).candidates(root)


@pytest.mark.parametrize("name", reference("trees/chaid-python")["fits"])
def test_same_chi_square_as_the_python_package_for_its_groupings(name):
    nodes = [reference("trees/chaid-python")["fits"][name]["tree"]]
    for node in nodes:
        if kids := node.get("kids"):
            rows = [
                (f"g{g}", f"c{c}")
                for g, kid in enumerate(kids)
                for c, n in enumerate(kid["n"])
                for _ in range(n)
            ]
            found = unmerged(pl.DataFrame(rows, ["group", "class"], orient="row"))
            assert (found.statistic[0, 0], found.df[0, 0]) == pytest.approx((node["stat"], node["df"]))
            nodes += kids


def test_tails_are_those_of_scipy_and_go_past_underflow():
    for statistic in (1e-9, 0.3, 1, 4, 30, 180, 1300, 5000, 1e7):
        for df in (1.0, 2.0, 3.0, 8.0, 175.0):
            ours = chaid_kernels.log_tail(float(statistic), df, 0.0)
            assert ours == pytest.approx(log_chi_square_tail(statistic, df), rel=1e-9, abs=1e-12)
            for error_df in (0.5, 3.0, 40.0, 1e4, 1e6):
                ours = chaid_kernels.log_tail(float(statistic), df, error_df)
                assert ours == pytest.approx(log_f_tail(statistic, df, error_df), rel=1e-6, abs=1e-6)
    assert chaid_kernels.log_tail(5000.0, 3.0, 0.0) == pytest.approx(-2495.966995)  # from R
    assert chaid_kernels.log_tail(3000.0, 2.0, 1e4) == pytest.approx(-2350.018146)


def test_multipliers_count_the_groupings():
    for i in range(2, 30):
        r = np.arange(2, i + 1)
        counts = {
            (True, False): special.stirling2(i, r),
            (False, False): special.comb(i - 1, r - 1),
            (False, True): special.comb(i - 2, r - 2) + r * special.comb(i - 2, r - 1),
        }
        for (nominal, floating), expected in counts.items():
            ours = log_groupings(np.full_like(r, i), r, np.array(nominal), np.array(floating))
            np.testing.assert_allclose(ours, np.log(expected), atol=1e-9)


def graded(counts):
    rows = [(f"g{g:02}", "lmhx"[c]) for (g, c), n in np.ndenumerate(counts) for _ in range(n)]
    return pl.DataFrame(rows, {"group": pl.String, "grade": pl.Enum([*"lmhx"])}, orient="row")


@pytest.mark.parametrize("seed", range(4))
def test_an_ordered_target_is_tested_by_the_row_effects_model(seed):
    rng, scores = np.random.default_rng(seed), np.arange(4)
    counts = 1 + rng.poisson(20 * np.exp(np.outer(rng.normal(size=3) * 0.3 * (1 + seed), scores - 1.5)))

    def deviance(effects):
        return -2 * (counts * special.log_softmax(effects[:4] + np.outer(effects[4:], scores), axis=1)).sum()

    independent = deviance(np.append(np.log(counts.sum(axis=0)), np.zeros(3)))
    found = unmerged(graded(counts))
    assert found.statistic[0, 0] == pytest.approx(
        independent - optimize.minimize(deviance, np.zeros(7)).fun, 1e-5
    )
    assert found.df[0, 0] == 2


@pytest.mark.parametrize("seed", range(4))
def test_merging_is_that_of_a_slow_twin(seed):
    counts = 1 + np.random.default_rng(seed).poisson(np.tile([[9, 9, 9, 9], [3, 20, 9, 2]], (6, 1)))
    groups = [[level] for level in range(12)]
    while len(groups) > 2:
        p, one, other = max(
            (stats.chi2_contingency([counts[a].sum(axis=0), counts[b].sum(axis=0)]).pvalue, a, b)
            for a, b in combinations(groups, 2)
        )
        if p <= 0.3:
            break
        one += other
        groups.remove(other)
    ways = unmerged(graded(counts).cast(pl.String), alpha_merge=0.3).ways[0, 1:]
    assert [np.flatnonzero(ways == way).tolist() for way in range(len(groups))] == list(map(sorted, groups))


@pytest.mark.parametrize("method", ["chaid", "quest"])
def test_heavy_weights_are_said_to_count_as_cases(method):
    iris = gm.datasets.iris().to_frame()
    for weight, said in ((1000, True), (1, False)):
        model = gm.fit(iris.with_columns(w=weight), "class", method, weights="w")
        assert any("a number of cases, 1,000 a row" in notice.text for notice in model.notices) == said

"""The audit's numbers, against SciPy's."""

import numpy as np
import polars as pl
import pytest
from samples import INPUTS, table
from scipy import stats

import glassmine as gm

RNG = np.random.default_rng(0)


def strength(one, other):
    rows = pl.DataFrame({"a": one, "b": other}).drop_nulls().sort("a")
    if one.dtype.is_numeric() and other.dtype.is_numeric():
        return stats.pearsonr(rows["a"], rows["b"])
    if one.dtype.is_numeric():
        return strength(other, one)
    if other.dtype.is_numeric():
        groups = [part["b"].to_numpy() for part in rows.partition_by("a")]
        between = sum(len(group) * (group.mean() - rows["b"].mean()) ** 2 for group in groups)
        return np.sqrt(between / rows["b"].var() / (len(rows) - 1)), stats.f_oneway(*groups).pvalue
    counts = stats.contingency.crosstab(rows["a"].to_list(), rows["b"].to_list()).count
    return stats.contingency.association(counts), stats.chi2_contingency(counts, correction=False).pvalue


@pytest.mark.parametrize("rule", ["sd", "iqr"])
def test_statistics(rule):
    rows = table("diabetes").drop("class")
    for line in gm.audit(rows, outliers=rule).to_frame().iter_rows(named=True):
        x = rows[line["column"]].to_numpy()
        low, median, high = np.quantile(x, [0.25, 0.5, 0.75])
        names = [
            "minimum",
            "lower_quartile",
            "median",
            "upper_quartile",
            "maximum",
            "mean",
            "sd",
            "skewness",
            "distinct",
        ]
        expected = x.min(), low, median, high, x.max(), x.mean(), x.std(ddof=1), stats.skew(x, bias=False)
        assert [line[name] for name in names] == pytest.approx([*expected, len(set(x))])
        far = abs(stats.zscore(x, ddof=1)) if rule == "sd" else np.maximum(low - x, x - high) / (high - low)
        outlying, extreme = ((far > limit).sum() for limit in {"sd": (3, 5), "iqr": (1.5, 3)}[rule])
        assert (line["outliers"], line["extremes"]) == (outlying - extreme, extreme)


@pytest.mark.parametrize("target", ["class", "credit_amount"])
def test_relevance(target):
    rows = table("credit")
    ranking = gm.audit(rows, target).relevance()
    assert ranking.height == 20 and ranking["p"].is_sorted()
    assert ranking["p_holm"][0] == pytest.approx(20 * ranking["p"][0])
    for name, value, p in ranking.select("input", "strength", "p").rows():
        assert (value, p) == pytest.approx(tuple(strength(rows[name], rows[target])), rel=1e-6, abs=0)


def test_relevance_ranks_where_p_underflows():
    ranking = gm.audit(INPUTS / "p_underflow.csv", "bought").relevance()
    assert ranking["input"].to_list() == ["b", "c", "a"]
    assert ranking["log10_p"].to_list() == pytest.approx([-1057.28, -535.45, -470.80], abs=0.01)


def test_associations_use_the_rows_that_have_both_cells():
    rows = pl.DataFrame([s.clone().scatter(RNG.choice(1000, 100), None) for s in table("credit")])
    pairs = gm.audit(rows).associations()
    assert set(pairs["measure"]) == {"r", "eta", "V"} and pairs["strength"].abs().is_sorted(descending=True)
    for left, right, _, value in pairs.rows():
        assert value == pytest.approx(strength(rows[left], rows[right])[0], abs=2e-4)


def test_noise_has_no_associations():
    numbers, levels = RNG.normal(size=(300, 30)), RNG.integers(0, 25, (300, 30)).astype(str)
    rows = pl.DataFrame({f"x{i}": cells for i, cells in enumerate([*numbers.T, *levels.T])})
    assert gm.audit(rows).associations().is_empty()


def test_weights_count_as_repeated_rows():
    weights = RNG.integers(0, 4, 1000)
    weighted = gm.audit(table("credit").with_columns(w=weights), "class", weights="w")
    repeated = gm.audit(table("credit")[np.repeat(np.arange(1000), weights)], "class")
    np.testing.assert_allclose(weighted.relevance()["log10_p"], repeated.relevance()["log10_p"])
    assert weighted.associations()[:5].equals(repeated.associations()[:5])
    assert weighted.result.columns[4].graph == repeated.result.columns[4].graph


def test_graphs_hold_every_known_cell_by_class():
    rows = pl.read_csv(INPUTS / "blank_target.csv")
    result = gm.audit(rows, "state").result
    assert result.groups[-1] == "(missing)"
    expected = [*((rows["state"] == level).sum() for level in result.groups[:-1]), 45]
    for column in result.columns[:-1]:
        assert [sum(counts) for counts in column.graph.counts] == expected


def test_same_for_any_thread_count():
    one, three = (gm.audit(table("churn"), "churn", n_jobs=n_jobs).result for n_jobs in (1, 3))
    assert one == three

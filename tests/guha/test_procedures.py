"""Sibling procedures, fuzzy GUHA, prime rules, limits and refusals."""

import os
import signal
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
import samples
from scipy import stats

import glassmine as gm
from glassmine.logic.condition import Interval
from glassmine.search import cover_kernels, walk
from glassmine.search.covers import Covers
from glassmine.search.divisions import categorise

IRIS, CREDIT = samples.table("iris"), samples.table("credit")


def test_kl_statistics_equal_scipy():
    names = "installment_commitment", "residence_since"
    found = gm.guha(
        CREDIT,
        procedure="kl",
        target=names[0],
        versus=names[1],
        condition={"literals": "housing", "length": [0, 1]},
        keep="all",
    )
    assert len(found) == 4
    for i, row in enumerate(found.to_frame().iter_rows(named=True)):
        x, y = (found.rows(i)[name].to_numpy() for name in names)
        table = stats.contingency.crosstab(y, x).count
        within = sum(line.sum() * stats.entropy(line) for line in table) / table.sum()
        assert row["base"] == len(x)
        assert row["kendall"] == pytest.approx(stats.kendalltau(x, y).statistic)
        assert row["chi_square"] == pytest.approx(stats.chi2_contingency(table).statistic)
        assert row["uncertainty"] == pytest.approx(1 - within / stats.entropy(table.sum(axis=0)))


@pytest.mark.parametrize(
    ("quantifiers", "groups"),
    [
        ({"steps_up": 2}, "ab"),
        ({"steps_up": 3}, "a"),
        ({"any_steps_up": 2, "any_steps_down": 1}, "bc"),
        ({"steps_up": 1, "step": 4}, "c"),
        ({"smallest": 2}, "b"),
        ({"largest_share": [0, 0.4]}, "ab"),
    ],
)
def test_cf_quantifiers(quantifiers, groups):
    histograms = {"a": [1, 2, 3, 4], "b": [2, 3, 4, 2], "c": [0, 5, 1, 2], "d": [4, 1, 1, 2]}
    rows = [(name, k) for name, counts in histograms.items() for k, n in enumerate(counts) for _ in range(n)]
    data = pl.DataFrame(rows, schema=["g", "t"], orient="row")
    found = gm.guha(data, procedure="cf", target="t", keep="all", quantifiers=quantifiers)
    assert sorted(found.to_frame()["condition"]) == [f"g = {name}" for name in groups]


def test_sd4ft_against_the_rest_with_another_measure():
    own = {"attribute": "housing", "value": "own"}
    task = {"procedure": "sd4ft", "first_set": [own], "antecedent": "job", "target": "class", "keep": "all"}
    frame = gm.guha(CREDIT, task, quantifiers={"measure": "lift", "absolute_difference": 0.1}).to_frame()
    assert frame.height
    for row in frame.iter_rows(named=True):
        rest = CREDIT.filter(pl.col("housing") != "own")
        left, right = (
            ("job = " + rest["job"] == row["antecedent"]),
            ("class = " + rest["class"] == row["succedent"]),
        )
        assert row["second"] == pytest.approx(right.filter(left).mean() / right.mean())
        assert abs(row["first"] - row["second"]) >= 0.1


@pytest.mark.parametrize("procedure", ["sd4ft", "uic", "kl"])
def test_siblings_find_a_planted_group_and_hide_idle_literals(procedure):
    rng = np.random.default_rng(0)
    g, h, idle, s = rng.choice(list("pq"), (4, 4000))
    y = rng.random(4000) < np.where((g == "p") & (h == "p") & (s == "p"), 0.9, 0.2)
    data, groups = {"g": g, "h": h, "idle": idle, "s": s, "y": y}, {"literals": ["g", "h", "idle"]}
    task = {
        "sd4ft": {"antecedent": groups, "first_set": [{"attribute": "s", "value": "p"}]},
        "uic": {"antecedent": groups},
        "kl": {"condition": groups, "versus": "s"},
    }[procedure]
    texts = gm.guha(data, task, target="y", procedure=procedure).to_frame().to_series()
    assert texts[0] == "g = p and h = p"
    assert procedure == "kl" or not texts.str.contains("idle").any()


@pytest.mark.parametrize("shape", ["triangle", "cosine"])
@pytest.mark.parametrize(
    ("t_norm", "both"),
    [
        ("product", np.multiply),
        ("minimum", np.minimum),
        ("lukasiewicz", lambda x, y: np.maximum(x + y - 1, 0)),
    ],
)
def test_fuzzy_tables_follow_the_t_norm(t_norm, both, shape):
    peaks = {"sepal_length": [5, 7], "sepal_width": [2, 4], "petal_length": [1, 6]}
    literals = [
        {"attribute": n, "coefficient": "right_cut", "fuzzy": p, "shape": shape} for n, p in peaks.items()
    ]
    x, y, z = (np.interp(IRIS[name], points, [0, 1]) for name, points in peaks.items())
    if shape == "cosine":
        x, y, z = (np.sin(np.pi * degree / 2) ** 2 for degree in (x, y, z))
    for connective, left in (("and", both(x, y)), ("or", 1 - both(1 - x, 1 - y))):
        antecedent = {"literals": literals[:2], "length": [2, 2], "connective": connective}
        found = gm.guha(
            IRIS, antecedent=antecedent, succedent=literals[2:], t_norm=t_norm, keep="all", base=0
        )
        table = found[0].table
        assert (table.a, table.cover, table.a + table.c, table.total) == pytest.approx(
            (both(left, z).sum(), left.sum(), z.sum(), 150)
        )
        assert "roughly sepal_length > 6" in found.sentence(0)


def test_fuzzy_hypotheses_have_degrees_and_a_sharp_one_is_lower_critical():
    def mine(**quantifiers):
        return gm.guha(IRIS, target="class", max_length=1, keep="all", **quantifiers).to_frame()

    sharp = mine(fuzzy_implication={"p": 0.8, "alpha": 0.05})
    assert sharp.drop("degree").equals(mine(lower_critical_implication=[0.8, 0.05]))
    vague = mine(fuzzy_implication={"p": [0.7, 0.9], "alpha": [0.01, 0.1], "degree": 0.01})
    grid = np.linspace(0.7, 0.9, 1001)
    for a, b, degree in vague["a", "b", "degree"].rows():
        significance = np.interp(stats.binom.sf(a - 1, a + b, grid), [0.01, 0.1], [1, 0])
        assert degree == pytest.approx(np.minimum(1, (grid - 0.7) / 0.2 + significance).min())
    assert vague["degree"].is_between(0.05, 0.95).any()


def prime(data, task, **quantifiers):
    everything, kept = (gm.guha(data, task, keep="all", hide=hide, **quantifiers) for hide in ([], "implied"))
    assert len(everything) - len(kept) == kept.found.account.hidden.get("implied", 0)
    return set(kept.to_frame()["antecedent", "succedent"].rows())


def test_prime_rules():
    data = {"x": list("aaaabbbb"), "n": [1, 1, 1, 1, 2, 3, 2, 3], "z": list("uuuuuvuv")}
    n, z = {"attribute": "n", "coefficient": "left_cut"}, {"attribute": "z", "value": "u"}
    task = {"antecedent": [{"attribute": "x", "value": "a"}], "succedent": {"literals": [n, z], "length": 2}}
    assert prime(data, task, founded_implication=1) == {("x = a", "n = 1 and z = u")}
    task["succedent"]["connective"] = "or"
    assert prime(data, task, founded_implication=1) == {("x = a", "n = 1"), ("x = a", "z = u")}
    moved = {
        "antecedent": [{"attribute": "x", "value": "b"}, {"attribute": "z", "value": "v"}],
        "succedent": {"literals": [{"attribute": "n", "value": 3}, z], "length": 2, "connective": "or"},
    }
    assert prime(data, moved, founded_implication=1) == {("z = v", "n = 3"), ("x = b and z = v", "n = 3")}
    both = {"antecedent": ["x", "z"], "succedent": ["x", "z"]}
    assert len(prime(data, both, founded_equivalence=0.75)) == 1
    assert len(prime(data, both, above_average=0.3)) == 2


@pytest.mark.parametrize("weighted", [False, True])
def test_covers_over_several_blocks_equal_row_by_row_counts(weighted):
    rng = np.random.default_rng(0)
    rows = 150_000
    data = gm.read({name: np.where(rng.random(rows) < 0.1, np.nan, rng.random(rows)) for name in "xy"})
    edges = [None, 0.2, 0.4, 0.7, None]
    literals = [
        Interval(name, low, high) for name in "xy" for i, low in enumerate(edges) for high in edges[i + 1 :]
    ]
    strata, weights = rng.choice(3, rows, p=[0.1, 0.001, 0.899]), rng.random(rows) if weighted else None
    covers = Covers(list(categorise(data, literals).values()), np.arange(20), strata, weights)
    cedents = np.array([(i, j) for i in (1, 5) for j in (-1, *range(10, 20))], dtype=np.int32)
    truths = [*(literal.truth(data) for literal in literals), (np.ones(rows, bool), np.zeros(rows, bool))]
    for possible in (False, True):
        masks = [~false if possible else true for true, false in truths]
        expected = [
            np.bincount(strata, masks[i] * masks[j] * (1 if weights is None else weights)) for i, j in cedents
        ]
        assert covers.count(cedents, possible=possible) == pytest.approx(np.array(expected), rel=1e-12)


def test_counting_the_base_first_loses_nothing_on_many_rows():
    small = CREDIT.select("job", "housing", "purpose", "class")
    target = {"attribute": "class", "value": "bad"}
    task = {"antecedent": small.columns[:-1], "target": target, "keep": "all"}
    task["quantifiers"] = {"founded_implication": 0.4}
    few, many = (gm.guha(pl.concat([small] * n), task, base=5 * n).to_frame() for n in (1, 100))
    assert few.height > 10
    assert set(many["antecedent", "a", "d"].rows()) == {
        (t, 100 * a, 100 * d) for t, a, d in few["antecedent", "a", "d"].rows()
    }


def test_limits_cut_a_search_short_and_name_the_setting(monkeypatch):
    task = {"target": "class", "keep": "all", "quantifiers": {"base": 1}}
    found = gm.guha(CREDIT, task, limit=5000)
    assert (len(found), "`limit`" in found.cut_short, "cut short" in found.to_html()) == (5000, True, True)
    assert "`max_seconds`" in gm.guha(CREDIT, task, max_seconds=1e-9).cut_short
    monkeypatch.setattr(walk, "MOST_PENDING", 10)
    assert "memory" in gm.guha(CREDIT, task).cut_short


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
def test_the_size_is_stated_first_and_ctrl_c_ends_a_long_search():
    arguments = [
        samples.path("letter"),
        "-t",
        "letter",
        "--max-length",
        "6",
        "--confidence",
        "1",
        "--base",
        "30",
    ]
    command = [sys.executable, "-m", "glassmine", "guha", *arguments]
    restore = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=restore) as process:
        try:
            assert any("possible rules" in line for line in process.stderr)
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.7)
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 130
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("task", "message"),
    [
        ({"quantifiers": {"founded_implicaton": 0.9}}, "Did you mean 'founded_implication'"),
        ({"quantifiers": {"fisher": {"alfa": 0.1}}}, "Did you mean 'alpha'"),
        ({"quantifiers": {"founded_implication": 90}}, "from 0 to 1, not 90"),
        ({"antecedant": {}}, "Did you mean 'antecedent'"),
        ({"antecedent": {"lenght": 2}}, "Did you mean 'length'"),
        ({"antecedent": {"length": [3, 1]}}, "least, most"),
        ({"antecedent": ["hosing"]}, "Did you mean 'housing'"),
        ({"antecedent": [{"attribute": "age", "coeficient": "cut"}]}, "Did you mean 'coefficient'"),
        ({"antecedent": [{"attribute": "age", "coefficient": "intervall"}]}, "Did you mean 'interval'"),
        ({"antecedent": [{"attribute": "housing", "value": "onw"}]}, "Did you mean 'own'"),
        ({"antecedent": [{"attribute": "housing", "coefficient": "interval"}]}, "needs an order"),
        ({"antecedent": [{"attribute": "housing", "bins": 3}]}, "takes no `bins`"),
        ({"antecedent": [{"attribute": "age", "cuts": ["old"]}]}, "holds numbers"),
        (
            {"antecedent": [{"attribute": "age", "coefficient": "subset", "bins": 40, "length": 20}]},
            "limit is",
        ),
        ({"antecedent": ["class"]}, "no rule at all"),
        ({"antecedent": [{"attribute": "age", "fuzzy": 3}]}, "keep = 'all'"),
        ({"succedent": ["job"]}, "not in the task's succedent"),
        ({"keep": "signifcant"}, "Did you mean 'significant'"),
        ({"hide": ["implid"]}, "Did you mean 'implied'"),
        ({"rank_by": "lyft"}, "Did you mean 'lift'"),
        ({"procedure": "cf", "quantifiers": {"step_up": 1}}, "Did you mean 'steps_up'"),
        ({"procedure": "cf", "antecedent": ["job"]}, "has no `antecedent`"),
        ({"procedure": "kl"}, "needs a `versus`"),
    ],
)
def test_refusals(task, message):
    with pytest.raises(gm.GlassmineError, match=message):
        gm.guha(CREDIT, task, target="class")


def test_padding_is_a_clause_of_its_own_beside_spare_strings():
    strings, stack = (
        np.array([[0b0011], [0b0110], [0], [0], [0b1111]], np.uint64),
        np.zeros((3, 1), np.uint64),
    )
    stack[0], clause = strings[-1], np.array([0, 1, -1], np.int32)
    for depth in range(2):  # interpreted, so that every index is checked
        cover_kernels._add_literal.py_func(strings, clause, np.array([[0, -1]]), 0, depth, stack, 0, 1)
    assert stack[2, 0] == 0b0011


def test_a_misspelt_mode_for_missing_values_is_not_taken_for_a_marker():
    with pytest.raises(gm.GlassmineError, match="secured"):
        gm.guha(gm.datasets.iris(), target="class", missing="secure")

"""The default task: silent on noise, and plain about what is there."""

import numpy as np
import polars as pl
import pytest
import samples

import glassmine as gm
from glassmine.data.options import Roles
from glassmine.data.roles import for_training
from glassmine.learners.guha.nuggets import find_nuggets
from glassmine.logic.condition import conditions


def noise(seed, rows=400):
    rng = np.random.default_rng(seed)
    columns = {name: rng.choice(list("pqr"), rows) for name in "abcd"}
    return pl.DataFrame(
        {**columns, "x": rng.normal(size=rows), "y": np.where(rng.random(rows) < 0.2, "yes", "no")}
    )


def nuggets(name, target, **roles):
    return gm.Findings(find_nuggets(for_training(gm.read(name), target, Roles(**roles))))


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"weights": "w"},
        {"missing": "optimistic"},
        {"correction": "holdout"},
        {"procedure": "uic"},
        {"procedure": "kl", "versus": "a"},
    ],
    ids=str,
)
def test_noise_seldom_gives_any_rule(settings):
    def table(seed):
        rng = np.random.default_rng(seed + 1000)
        data = noise(seed).with_columns(pl.when(rng.random(400) < 0.9).then("b"))
        return data.with_columns(w=rng.lognormal(5, 1.5, 400)) if "weights" in settings else data

    runs = [len(gm.guha(table(seed), target="y", max_length=2, **settings)) > 0 for seed in range(40)]
    assert sum(runs) <= 2


@pytest.mark.parametrize("correction", ["layered", "bonferroni", "holdout", "tarone", "lamp", "fdr"])
def test_a_planted_rule_comes_first(correction):
    planted = (pl.col("a") == "p") & (pl.col("c") == "r")
    data = noise(0, 1500).with_columns(y=pl.when(planted).then(pl.lit("yes")).otherwise("y"))
    found = gm.guha(data, target="y", correction=correction)
    assert (str(found[0].antecedent), str(found[0].succedent)) == ("a = p and c = r", "y = yes")
    assert (found.to_frame()["log_p_corrected"] <= np.log(0.05)).all()
    assert found[0].table.total == (750 if correction == "holdout" else 1500)


def test_nuggets_are_varied_true_to_their_tables_and_alike_on_any_threads():
    data = gm.read(samples.table("adult"))
    found = nuggets(data, "income")
    assert len({c.column for rule in found[:10] for c in conditions(rule.antecedent)}) >= 8
    assert str(found[0].succedent) == "income = large"
    assert all(rule.count(data) == rule.table for rule in found)
    assert "layered Bonferroni" in found.summary()
    for n_jobs in (1, 3):
        assert gm.guha(data, target="income", n_jobs=n_jobs).to_frame().equals(found.to_frame())


def test_a_number_gets_rules_about_its_ends():
    succedents = nuggets(samples.table("concrete"), "compressive_strength").to_frame()["succedent"]
    assert set(succedents) == {"compressive_strength <= 24", "compressive_strength > 46"}


def test_a_wide_table_gets_shorter_rules():
    rng = np.random.default_rng(0)
    data = pl.DataFrame(rng.normal(size=(300, 150))).with_columns(y=pl.col("column_7") > 0)
    found = gm.guha(data, target="y")
    assert found.found.account.longest == 2
    assert "column_7" in found.sentence(0)


def test_a_rare_class_needs_no_majority():
    rule = nuggets(samples.INPUTS / "rare_class.csv", "result")[0]
    assert (str(rule.antecedent), str(rule.succedent)) == ("line = D", "result = fault")
    assert rule.table.confidence == pytest.approx(0.2)


def test_zero_is_kept_apart():
    found = gm.guha(samples.INPUTS / "mostly_zero.csv", target="audited")
    rule = found.filter(pl.col("succedent") == "audited = no")[0]
    assert (str(rule.antecedent), rule.table.a, rule.table.cover) in [
        (f"claims {s} 0", 522, 540) for s in ("=", "<=")
    ]


def test_empty_and_constant_columns_are_named_and_unused():
    found = gm.guha(samples.INPUTS / "empty_and_constant.csv", target="state")
    for name in ("never_filled", "plant", "version"):
        assert name in " ".join(map(str, found.notices))
        assert not found.to_frame()["antecedent"].str.contains(name).any()
    assert len(found)


def test_weights_count_and_their_scale_proves_nothing():
    data = pl.read_csv(samples.INPUTS / "weights.csv")
    everything = gm.guha(data, target="decision", weights="weight", keep="all", base=1, max_length=1)
    assert {(320, 120), (300, 50)} <= set(everything.to_frame()["a", "b"].rows())
    small, large = (
        gm.guha(data.with_columns(pl.col("weight") * factor), target="decision", weights="weight").to_frame()
        for factor in (0.001, 1000)
    )
    assert small["antecedent"].to_list() == large["antecedent"].to_list() != []
    assert small["log_p"].to_list() == pytest.approx(large["log_p"].to_list())


def test_a_tiny_p_is_never_printed_as_zero():
    assert "e-1" in str(gm.guha(samples.INPUTS / "p_underflow.csv", target="bought")).splitlines()[2]


@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("dates_and_flags.csv", "renewed"),
        ("tiny_values.csv", "reading"),
        ("punctuation.csv", "order"),
        ("numeric_labels.csv", "grade"),
        ("blank_target.csv", "state"),
        ("single_member_class.csv", "state"),
        ("ordered_levels.parquet", "post"),
        ("many_levels.csv", "zone"),
        ("decimal_comma.csv", "třída"),
    ],
)
def test_awkward_inputs_give_rules_that_select_their_rows(name, target):
    found = gm.guha(samples.INPUTS / name, target=target)
    assert found[0].table.confidence > 0.9
    assert found.rows(0, which="right").height == found[0].table.a

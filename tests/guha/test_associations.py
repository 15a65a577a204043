"""Association rules and itemsets: against arules' stored output, enumeration and awkward baskets."""

from fractions import Fraction
from functools import cache
from itertools import combinations

import numpy as np
import polars as pl
import pytest
import samples

import glassmine as gm

ARULES = samples.reference("rules/arules_groceries")
GROCERIES = samples.path("groceries")


def sides(frame, *columns):
    return [tuple(frozenset(text.split(" and ")) for text in row) for row in frame[columns].rows()]


@pytest.mark.parametrize("case", ARULES["itemsets"], ids=lambda case: str(case["support"]))
def test_itemsets_of_groceries(case):
    found = {
        kind: gm.associations(GROCERIES, case["support"], find=kind)
        for kind in ("frequent", "closed", "maximal")
    }
    assert {kind: len(itemsets) for kind, itemsets in found.items()} == {kind: case[kind] for kind in found}
    assert np.bincount(found["frequent"].found.cedents["items"].lengths())[1:].tolist() == case["by_size"]


@pytest.mark.parametrize("case", ARULES["rules"], ids=lambda case: f"{case['support']}-{case['confidence']}")
def test_rule_counts_of_groceries(case):
    def count(**settings):
        return len(gm.associations(GROCERIES, case["support"], case["confidence"], **settings))

    assert {"n_rules": count(), "non_redundant": count(hide="no_better")} == case["exact_recount"]
    assert count(max_consequent="any") == case["any_consequent_size_exact"]


def test_tables_and_measures_of_groceries():
    for found, expected in (
        (gm.associations(GROCERIES, 0.01, 0.5), ARULES["all_rules_0.01_0.5"]),
        (gm.associations(GROCERIES, 0.001, 0.5, max_rules=10), ARULES["top10_lift_0.001_0.5"]),
    ):
        frame = found.to_frame()
        numbers = frame["a", "b", "c", "d", "confidence", "lift"].rows()
        assert dict(zip(sides(frame, "antecedent", "succedent"), numbers, strict=True)) == {
            (frozenset(left), frozenset([right])): pytest.approx((*cells, *measures))
            for left, right, cells, *measures in expected
        }


@cache
def random_baskets(seed):
    """The second kind is long and sparse, so that covers are kept as lists of words."""
    rng = np.random.default_rng(seed)
    rows, chance = (40, 0.55) if seed % 2 else (6000, np.array([0.002, 0.004, 0.01, 0.3, 0.5, 0.8, 0.9]))
    flags = rng.random((rows, 7)) < chance
    flags[:, 6] |= flags[:, 0]
    counts = {
        frozenset("abcdefg"[i] for i in items): int(flags[:, items].all(axis=1).sum())
        for size in range(1, 8)
        for items in combinations(range(7), size)
    }
    return [["abcdefg"[i] for i in np.flatnonzero(row)] for row in flags], counts


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("settings", "wanted"),
    [
        ({}, lambda left, right: len(right) == 1),
        ({"max_consequent": "any"}, lambda left, right: True),
        (
            {"max_consequent": 2, "min_length": 3, "max_length": 4},
            lambda left, right: len(right) < 3 <= len(left | right) < 5,
        ),
        (
            {"consequent": ["f", "g"], "max_consequent": 3, "without": "d"},
            lambda left, right: right <= {"f", "g"} and "d" not in left,
        ),
        (
            {"antecedent": ["a", "b", "e"], "consequent": "g"},
            lambda left, right: left <= set("abe") and right == {"g"},
        ),
        ({"containing": ["a", "g"]}, lambda left, right: len(right) == 1 and {"a", "g"} <= left | right),
    ],
)
def test_rules_equal_enumeration(seed, settings, wanted):
    baskets, counts = random_baskets(seed)
    expected = {
        (left, whole - left): (a, counts[left] - a, counts[whole - left] - a)
        for whole, a in counts.items()
        for left in counts
        if a >= 2 and left < whole and a >= Fraction(2, 5) * counts[left] and wanted(left, whole - left)
    }
    frame = gm.associations(baskets, base=2, confidence=0.4, **settings).to_frame()
    assert (
        dict(zip(sides(frame, "antecedent", "succedent"), frame["a", "b", "c"].rows(), strict=True))
        == expected
    )
    assert frame.height == len(expected) > 0


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("longest", [2, 7])
def test_closed_and_maximal_look_past_the_length_limit(seed, longest):
    baskets, counts = random_baskets(seed)
    frequent = {items: count for items, count in counts.items() if count >= 3}
    for kind, beaten in (
        ("closed", lambda one, other: counts[one] == counts[other]),
        ("maximal", lambda *_: True),
    ):
        frame = gm.associations(baskets, base=3, find=kind, max_length=longest).to_frame()
        assert {items for (items,) in sides(frame, "items")} == {
            one
            for one in frequent
            if len(one) <= longest and not any(one < o and beaten(one, o) for o in frequent)
        }


def test_bars_on_measures_equal_filters():
    everything = gm.associations(GROCERIES, 0.01, 0.2).to_frame()
    for name, bar in {"lift": 2, "leverage": 0.01, "conviction": 1.4}.items():
        expected = everything.filter(pl.col(name) >= bar)
        assert gm.associations(GROCERIES, 0.01, 0.2, **{name: bar}).to_frame().equals(expected)
        assert 0 < expected.height < everything.height
    assert (
        len(gm.associations(GROCERIES, 0.01, 0.2, fisher=1e-20))
        == (everything["log_p"] <= np.log(1e-20)).sum()
    )


def test_dense_baskets_are_cut_short_and_say_what_to_change():
    dense = samples.INPUTS / "dense.basket"
    found = gm.associations(dense, 0.1, 0.5, limit=200_000)
    assert found.to_frame().equals(gm.associations(dense, 0.1, 0.5, max_length=3).to_frame())
    assert "`max_length`" in found.cut_short
    assert "cut short" in str(found)
    assert "memory" in gm.associations(dense, 0.1, 1, limit=200_000, find="maximal").cut_short
    assert "`max_seconds`" in gm.associations(dense, 0.1, 0.5, max_seconds=1e-9).cut_short
    assert len(gm.associations(dense, 0.1, 0.5, max_length=2)) == 1560
    assert len(gm.associations(dense, 0.1, max_length=2, find="frequent")) == 820


def test_support_and_confidence_exactly_at_the_minimum():
    frame = gm.associations(samples.INPUTS / "support_boundary.basket", 0.55, 0.88).to_frame()
    assert set(frame["antecedent", "succedent", "a", "b"].rows()) == {
        ("tea", "lemon", 110, 15),
        ("lemon", "tea", 110, 0),
    }


def test_a_repeated_item_counts_once():
    path = samples.INPUTS / "repeated_items.basket"
    items = gm.associations(path, find="frequent", max_length=1)
    assert dict(items.to_frame()["items", "count"].rows()) == {
        "glue": 30,
        "nails": 20,
        "painter's tape": 10,
        "saw": 10,
    }
    rule = (
        gm.associations(path).filter(pl.col("antecedent") == "nails", pl.col("succedent") == "glue").rule(0)
    )
    assert (rule.table.total, rule.table.confidence, rule.table.lift) == pytest.approx((40, 1, 4 / 3))


def test_retest_and_rows_on_other_baskets():
    found = gm.associations([["tea", "lemon"]] * 3 + [["milk"]] * 3, confidence=1).filter(
        pl.col("antecedent") == "tea"
    )
    other = [["tea", "lemon", "jam"], ["tea"], ["lemon"], [], ["lemon"]]
    assert found.retest(other).to_frame()["a", "b", "c", "d", "confirmed"].rows() == [(1, 1, 2, 1, False)]
    assert found.retest([["tea"], ["jam"]]).to_frame()["a", "b", "c", "d"].rows() == [(0, 1, 0, 1)]
    assert found.rows(0)["row"].to_list() == [0, 1, 2]
    assert found.rows(0, other, which="wrong").rows() == [(1, ["tea"])]


def test_nothing_frequent_is_an_empty_result():
    found = gm.associations(GROCERIES, 0.9)
    assert (len(found), found.to_frame().height) == (0, 0)
    assert "0 items of 169" in str(found)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"suport": 0.1}, "Did you mean 'support'"),
        ({"consequent": "whole mlk"}, "Did you mean 'whole milk'"),
        ({"find": "closd"}, "Did you mean 'closed'"),
        ({"support": 5}, "'support' cannot be 5"),
        ({"weights": "n"}, "take no `weights`"),
    ],
)
def test_refusals(settings, message):
    with pytest.raises(gm.GlassmineError, match=message):
        gm.associations(GROCERIES, **settings)

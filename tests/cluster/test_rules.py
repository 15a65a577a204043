"""GUHA and association rules on a cluster equal those of one machine."""

import gzip

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from samples import TESTS, table

import glassmine as gm
from glassmine.api import calls
from glassmine.learners.guha.sieve import Sieve

TASKS = TESTS.parent / "examples" / "guha"


@pytest.fixture
def in_partitions(monkeypatch):
    monkeypatch.setattr(calls, "SMALL_ROWS", 0)


def same(found, expected):
    assert len(expected)
    assert_frame_equal(found.to_frame(), expected.to_frame(), rel_tol=1e-9)
    assert found.summary() == expected.summary()


@pytest.fixture(scope="module")
def credit():
    """Sorted, so that only some partitions hold a level, and with blanks."""
    frame = table("credit").sort("purpose")
    return frame.with_columns(pl.when(pl.int_range(1000) % 9 > 0).then(pl.col("age", "housing")))


@pytest.mark.parametrize("count", [1, 2, 7])
def test_any_partitions_give_the_same_nuggets(client, folder, credit, in_partitions, count):
    found = gm.guha(folder(credit, count), target="class", max_length=2, cluster=client)
    same(found, gm.guha(credit, target="class", max_length=2))
    with pytest.raises(gm.GlassmineError, match="hold no rows"):
        found.rows(0)
    assert len(found.rows(0, credit)) == found.to_frame().select(pl.col("a") + pl.col("b"))[0].item()


@pytest.mark.parametrize(
    "settings",
    [
        {"correction": "holdout"},
        {"correction": "lamp"},
        {"weights": "num_dependents"},
        {"missing": "secured", "condition": ["housing"], "antecedent": ["age", "checking_status"]},
        {"keep": "all", "founded_implication": 0.85, "base": 80, "hide": ["implied"]},
    ],
    ids=lambda settings: str(next(iter(settings.values()))),
)
def test_settings_hold_over_partitions(client, folder, credit, in_partitions, settings):
    settings = settings | {"target": "class", "max_length": 2}
    same(gm.guha(folder(credit), cluster=client, **settings), gm.guha(credit, **settings))


@pytest.mark.parametrize("task", ["credit_kl", "credit_parts", "credit_uic", "iris_fuzzy"])
def test_other_procedures_run_over_partitions(client, folder, in_partitions, task):
    frame, file = table(task.partition("_")[0]), TASKS / f"{task}.toml"
    same(gm.guha(folder(frame), file, cluster=client), gm.guha(frame, file))


def test_a_number_of_many_values_is_cut_at_quantiles_and_counted_exactly(client, folder, in_partitions):
    x = np.random.default_rng(0).normal(size=(2, 60_000))
    frame = pl.DataFrame({"x": x[0], "y": np.where(x.sum(axis=0) > 1, "high", "low")})
    found = gm.guha(folder(frame), target="y", cluster=client)
    assert any("cut at quantiles" in notice.text and "'x'" in notice.text for notice in found.notices)
    assert found.retest(frame).to_frame()[list("abcd")].equals(found.to_frame()[list("abcd")])
    assert len(found) > 1


def test_the_workers_share_the_search_of_a_small_table(client, credit, monkeypatch):
    expected, visit = gm.guha(credit, target="class"), Sieve.visit

    def idle(sieve, cedents):  # here, but not on the workers
        assert not len(cedents)
        return visit(sieve, cedents)

    monkeypatch.setattr(Sieve, "visit", idle)
    same(gm.guha(credit, target="class", cluster=client), expected)


@pytest.fixture(scope="module")
def groceries():
    lines = gzip.decompress((TESTS / "data" / "groceries.basket.gz").read_bytes()).decode().splitlines()
    return [[item.strip() for item in line.split(",")] for line in lines[:2000]]


@pytest.mark.parametrize(
    ("layout", "ending"), [("lists", "parquet"), ("pairs", "parquet"), ("pairs", "csv"), ("flags", "csv")]
)
def test_baskets_in_any_layout_give_the_same_rules(client, folder, groceries, layout, ending):
    frame = lists = pl.DataFrame({"order": range(len(groceries)), "item": groceries})
    if layout == "pairs":  # a basket's rows lie in several partitions
        frame = lists.explode("item").sample(fraction=1, shuffle=True, seed=0)
    elif layout == "flags":
        items = sorted({item for basket in groceries for item in basket})
        frame = lists.select(pl.col("item").list.contains(item).cast(int).alias(item) for item in items)
    found = gm.associations(folder(frame, 7, ending), 0.005, 0.4, cluster=client)
    same(found, gm.associations(frame, 0.005, 0.4))


def test_files_of_lines_are_partitions_and_skipped_lines_are_counted(client, groceries, tmp_path):
    for at, start in enumerate((0, 10, 700)):
        lines = map(",".join, groceries[start : (10, 700, None)[at]])
        (tmp_path / f"{at}.basket").write_text("\n" + "\n".join(lines), encoding="utf-8")
    found = gm.associations(tmp_path, 0.01, find="closed", cluster=client)
    same(found, gm.associations(groceries, 0.01, find="closed"))
    assert [notice.text for notice in found.notices] == ["Skipped 3 lines with no items."]


@pytest.mark.parametrize("count", [1, 2, 7])
def test_an_ordinary_table_gives_the_same_association_rules(client, folder, credit, count):
    same(gm.associations(folder(credit, count), 0.3, 0.9, cluster=client), gm.associations(credit, 0.3, 0.9))

"""Comparisons and studies on a cluster equal those of one machine."""

import time

import numpy as np
import polars as pl
import pytest
from samples import table

import glassmine as gm
from glassmine.learners.pipeline import Pipeline


def scores(comparison):
    return comparison.to_frame().drop("fit_seconds")


def test_the_workers_make_every_fit_of_a_small_table(client, folder, monkeypatch):
    from sklearn.naive_bayes import GaussianNB

    options = {"target": "class", "methods": ["cart", "cn2", GaussianNB()], "folds": 3}
    expected = gm.compare(table("credit"), **options)
    monkeypatch.setattr(Pipeline, "fit", None)  # here, but not on the workers
    found = gm.compare(folder(table("credit")), cluster=client, **options)
    assert scores(found).equals(scores(expected))
    assert str(found.model) == str(expected.model)


@pytest.fixture(scope="module")
def long():
    """Just too long to be gathered."""
    rng, n_rows = np.random.default_rng(0), 100_100
    x = rng.integers(20, size=(3, n_rows))
    y = np.where(rng.random(n_rows) < 0.1 + 0.7 * ((x[0] > 12) | (x[1] == 3)), "yes", "no")
    return pl.DataFrame({"row": np.arange(n_rows), "a": x[0], "b": x[1].astype(str), "c": x[2], "y": y})


def test_a_study_over_partitions_is_that_of_one_machine(site, folder, long, tmp_path):
    home, options = (
        folder(long),
        {"methods": {"cart": {"prune_folds": 2}, "c50": {}, "cn2": {}}, "max_depth": 3},
    )
    study = gm.mine(home, "y", cluster=site.address, **options)
    del options["methods"]["cn2"]
    expected = gm.mine(home, "y", **options)
    assert scores(study.comparison).equals(scores(expected.comparison))
    assert str(study.model) == str(expected.model)
    assert "Set `sample`" in study.comparison.contest.failures["cn2"]
    assert len(study.nuggets) and study.nuggets.to_frame().equals(expected.nuggets.to_frame())
    assert "100,100 rows" in study.save(tmp_path).read_text()  # with the connection closed


def test_a_result_holds_nothing_on_the_workers(client, folder, long):
    comparison = gm.compare(folder(long, 2), "y", ["chaid"], cluster=client, max_depth=1)
    due = time.monotonic() + 30
    while any(client.has_what().values()):
        assert time.monotonic() < due
        time.sleep(0.02)
    assert comparison.learnt


def test_rows_of_one_subject_are_held_out_together(client, folder, long):
    frame = long.drop("row").head(100_080).with_columns(patient_id=pl.int_range(100_080) % 10_008)
    plan = gm.compare(folder(frame, 2), "y", ["chaid"], cluster=client, max_depth=1).contest.judge.plan
    assert "same 'patient_id' together" in plan.description
    assert set(plan.tested.identifiers[0].tally()[1]) == {10}
    assert plan.tested.n_rows + plan.trained.n_rows == len(frame)


def test_cross_validation_of_a_long_table_names_sample(client, folder, long):
    with pytest.raises(gm.GlassmineError, match=r"`folds` .* Set `sample`"):
        gm.compare(folder(long, 1), "y", cluster=client, folds=5)

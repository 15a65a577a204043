"""Comparisons and studies on a cluster equal those of one machine."""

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

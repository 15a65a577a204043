"""Trees over partitions are the trees of one machine."""

import numpy as np
import polars as pl
import pytest
from samples import table

import glassmine as gm
from glassmine.cluster.workers import Workers
from glassmine.data.census import MOST_VALUES
from glassmine.learners.trees.summed import SummedFrontier


def holed(name, rows=None):
    """With blanks and weights, and sorted so that some partitions lack some levels."""
    frame, rng = table(name).head(rows or 10**6), np.random.default_rng(0)
    blanked = (
        frame[c].clone().scatter(np.flatnonzero(rng.random(len(frame)) < 0.08), None)
        for c in frame.columns[:3]
    )
    frame = frame.with_columns(*blanked, weight=rng.integers(1, 9, len(frame)) / 3).sort(frame.columns[3])
    return frame, table(name).columns[-1]


def assert_same_tree(ours, expected):
    for name in ("first_test", "column", "key", "branch", "unlisted", "missing"):
        np.testing.assert_array_equal(getattr(ours.form.splits, name), getattr(expected.form.splits, name))
    for name in ("parent", "counts", "values", "merit"):
        np.testing.assert_allclose(
            getattr(ours.form, name), getattr(expected.form, name), rtol=1e-9, atol=1e-9
        )
    assert ours.size > 1
    assert ours.fitted.profiles == expected.fitted.profiles


@pytest.mark.parametrize("count", [1, 2, 7])
@pytest.mark.parametrize("method", ["cart", "c50"])
def test_any_partitions_give_the_same_tree(client, folder, method, count):
    frame, target = holed("credit")
    options = {"exclude": "weight", "max_depth": 6} | (
        {"costs": {("bad", "good"): 2}, "prune_folds": 4} if method == "cart" else {}
    )
    ours, expected = (
        gm.fit(folder(frame, count), target, method, cluster=c, **options) for c in (client, None)
    )
    assert_same_tree(ours, expected)
    assert (str(ours), str(ours.rules())) == (str(expected), str(expected.rules()))
    for name, column in (expected.form.complexity or {}).items():
        np.testing.assert_allclose(ours.form.complexity[name], column, rtol=1e-9)


@pytest.mark.parametrize(
    ("method", "name", "settings"),
    [
        ("cart", "concrete", {"max_depth": 5}),
        ("cart", "soybean", {"criterion": "twoing", "prune": "cp"}),
        ("c50", "credit", {"min_leaf": 5}),
        ("c45", "diabetes", {}),
        ("id3", "credit", {"max_depth": 3}),
        ("chaid", "concrete", {}),
        ("exhaustive-chaid", "credit", {}),
        ("quest", "credit", {"prune": None, "max_depth": 4}),
        ("sdr-tree", "concrete", {"max_depth": 4}),
    ],
)
def test_every_tree_is_the_same_with_weights_and_blanks(client, folder, method, name, settings):
    frame, target = holed(name)
    home = folder(frame, 2)
    assert_same_tree(
        *(gm.fit(home, target, method, cluster=c, weights="weight", **settings) for c in (client, None))
    )


@pytest.mark.parametrize(
    ("method", "settings"),
    [
        ("c50-boost", {}),
        ("c50", {"winnow": True}),
        ("c50", {"soft_thresholds": True}),
        ("cart", {"softness": 0.1, "prune": None}),
    ],
)
def test_trees_that_need_their_rows_say_so(client, folder, method, settings):
    with pytest.raises(gm.GlassmineError, match=r"cannot run over partitions\. Set `sample`"):
        gm.fit(folder(table("diabetes"), 1), "class", method, cluster=client, max_depth=2, **settings)


def test_short_partitions_are_joined(client, tmp_path):
    frame, target = holed("diabetes")
    for i, part in enumerate(frame.iter_slices(45)):
        part.write_parquet(tmp_path / f"{i}.parquet")
    options = {"weights": "weight", "max_depth": 3, "prune_folds": 3}
    ours, expected = (gm.fit(tmp_path, target, cluster=c, **options) for c in (client, None))
    assert_same_tree(ours, expected)
    np.testing.assert_allclose(ours.form.complexity["cv_risk"], expected.form.complexity["cv_risk"])


def steps(n_rows):
    x = np.random.default_rng(1).normal(size=(2, n_rows))
    return pl.DataFrame(
        {"a": x[0], "b": x[1], "y": (x[0] > 0.3) ^ (x[1] > -1) ^ (np.arange(n_rows) % 10 == 0)}
    )


@pytest.mark.parametrize("method", ["cart", "c50"])
def test_many_values_are_cut_at_quantiles_and_the_model_says_so(client, folder, method, tmp_path):
    frame = steps(4 * MOST_VALUES)
    ours, other = (gm.fit(folder(frame, count), "y", method, cluster=client, max_depth=3) for count in (2, 7))
    assert_same_tree(ours, other)
    assert np.mean(ours.predict(frame) == gm.fit(frame, "y", method, max_depth=3).predict(frame)) > 0.99
    leaves = ours.nodes(frame).filter("leaf")  # the printed cuts part the rows as the bins did
    assert leaves["rows"].equals(leaves["new_rows"])
    ours.save(tmp_path / "m.json")
    assert "256 quantiles" in " ".join(map(str, gm.load(tmp_path / "m.json").notices))


def test_what_is_sent_does_not_grow_with_the_rows(client, folder, monkeypatch):
    import pickle

    gather, received = Workers.gather, []
    monkeypatch.setattr(Workers, "gather", lambda *given: received.append(gather(*given)) or received[-1])

    def bytes_of_a_level(n_rows):
        sizes, home = [], folder(steps(n_rows), 2)
        for depth in (1, 2):
            received.clear()
            gm.fit(home, "y", cluster=client, max_depth=depth, prune=None, cp=0)
            sizes.append(len(pickle.dumps(received)))
        return sizes[1] - sizes[0]

    assert bytes_of_a_level(60_000) == pytest.approx(bytes_of_a_level(6_000), rel=0.02)


def test_a_killed_worker_changes_nothing(site, folder, monkeypatch):
    frame, target = holed("credit")
    home, worker = folder(frame), site.worker("doomed")
    site.await_workers(3)
    divide, lost = SummedFrontier.divide, []

    def killing(frontier, *choice):
        if not lost and frontier.depth[0] == 2:
            (address,) = (
                a for a, w in site.client.scheduler_info()["workers"].items() if w["name"] == "doomed"
            )
            lost.append(len(site.client.has_what()[address]))
            worker.kill()
        return divide(frontier, *choice)

    monkeypatch.setattr(SummedFrontier, "divide", killing)
    options = {"exclude": "weight", "prune": None, "max_depth": 5}
    try:
        ours = gm.fit(home, target, cluster=site.client, **options)
    finally:
        worker.kill()
        site.await_workers(2)
    assert lost[0] > 0
    assert_same_tree(ours, gm.fit(home, target, **options))

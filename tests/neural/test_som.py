import io

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from samples import path, table

import glassmine as gm
from glassmine.forms.prototypes import Grid
from glassmine.learners.networks import kohonen


def blobs(count, rows=600):
    rng, blob = np.random.default_rng(0), np.arange(rows) % count
    centres = np.array([[0, 0], [10, 10], [0, 10], [10, 0], [20, 5]])[blob]
    return pl.DataFrame(centres + rng.normal(size=(rows, 2)), ["x", "y"]), blob


@pytest.mark.parametrize(("hexagonal", "around"), [(True, 6), (False, 8)])
def test_an_inner_unit_has_its_neighbours(hexagonal, around):
    touching = np.bincount(Grid(5, 5, hexagonal).neighbours()[0]).reshape(5, 5)
    assert (touching[1:-1, 1:-1] == around).all()
    assert touching[0].max() < around


def test_an_epoch_is_kohonens_batch_rule():
    rng, grid = np.random.default_rng(0), Grid(3, 4, True)
    x, weights, start = rng.normal(size=(300, 2)), rng.uniform(0.5, 2, 300), rng.normal(size=(12, 2))
    pull = np.exp(-grid.gaps() / (2 * 0.9**2))[np.linalg.norm(x[:, None] - start, axis=2).argmin(axis=1)].T
    points, units = (np.insert(rows, 0, 1, axis=1).astype(np.float32) for rows in (x, start))
    settings = kohonen.MapSettings(epochs=1, radius=0.9)
    found = kohonen._epochs(points, weights, grid, kohonen._with_norms(units), settings)
    assert_allclose(found[:, 1:], pull * weights @ x / (pull @ weights)[:, None], atol=1e-5)


@pytest.mark.parametrize("most_rows", [kohonen.MOST_ROWS, 100])
@pytest.mark.parametrize("topology", ["hexagonal", "square"])
def test_the_maps_measures_are_those_of_all_its_rows(topology, most_rows, monkeypatch):
    monkeypatch.setattr(kohonen, "MOST_ROWS", most_rows)
    frame = blobs(3, 240)[0]
    found, x = gm.som(frame, rows=4, columns=6, topology=topology), frame.to_numpy()
    units = np.column_stack([plane.ravel() for plane in found.planes().values()])
    distances = np.linalg.norm((x[:, None] - units) / x.std(axis=0), axis=2)
    first, second = distances.argsort(axis=1)[:, :2].T
    touching = (found.chart.grid.gaps() > 0.5) & (found.chart.grid.gaps() < 2.5)
    between = np.linalg.norm((units[:, None] - units) / x.std(axis=0), axis=2)
    assert found.chart.quantisation_error == pytest.approx(distances.min(axis=1).mean(), rel=1e-4)
    assert found.chart.topographic_error == pytest.approx(np.mean(~touching[first, second]))
    assert (found.hits().ravel() == np.bincount(first, minlength=24)).all()
    assert_allclose(found.u_matrix().ravel(), (between * touching).sum(axis=1) / touching.sum(axis=1))
    assigned = found.assign(frame)
    assert (6 * assigned["map_row"] + assigned["map_column"] == first).all()
    assert_allclose(assigned["distance"], distances.min(axis=1))


@pytest.mark.parametrize("count", [2, 3, 4, 5])
def test_clusters_become_segments_with_true_rules(count):
    frame, blob = blobs(count)
    found = gm.som(frame)
    segment = found.assign(frame)["segment"].to_numpy()
    assert found.segments().height == count
    assert sum(np.bincount(segment[blob == k]).max() for k in range(count)) > 0.99 * len(blob)
    assert (found.model.predict(frame) == segment).all()
    for number, rule in enumerate(found.rules(), 1):
        assert np.mean(rule.antecedent.truth(gm.read(frame)).true == (segment == number)) > 0.98


def test_precision_and_recall_are_counted_on_the_rows():
    found, data = gm.som(table("credit"), segments=4, max_conditions=2), gm.read(table("credit"))
    segment = found.assign(data)["segment"].to_numpy()
    assert found.segments()["rows"].is_sorted(descending=True)
    for rule, row in zip(found.rules(), found.segments().iter_rows(named=True), strict=True):
        meets, inside = rule.antecedent.truth(data).true, segment == row["segment"]
        assert (row["precision"], row["recall"]) == pytest.approx(
            (inside[meets].mean(), meets[inside].mean())
        )


def test_a_segment_of_blank_answers_is_described_as_such():
    rng = np.random.default_rng(0)
    answers = np.where(np.arange(300)[:, None] < 100, None, rng.choice(["yes", "no"], (300, 6), p=[0.9, 0.1]))
    rules = gm.som({f"q{at}": list(own) for at, own in enumerate(answers.T)}, segments=2).segments()
    assert rules.select("rule", "precision", "recall").row(1) == ("q0 is missing", 1, 1)


def test_weights_count_as_rows():
    frame, blob = blobs(2)
    found = gm.som(frame.with_columns(w=1.0 + 2 * blob), weights="w", segments=2)
    assert found.segments()["rows"].to_list() == [900, 300]
    assert list(found.planes()) == ["x", "y"]


def test_a_map_classifies_without_having_seen_the_classes():
    frame = table("wisconsin")
    model = gm.fit(frame[::2], target="class", method="som")
    shuffled = gm.fit(frame[::2].with_columns(pl.col("class").shuffle(0)), target="class", method="som")
    assert np.mean(model.predict(frame[1::2]) == frame[1::2, "class"].to_numpy()) > 0.94
    assert (model.form.centres == shuffled.form.centres).all()


def test_the_command_writes_a_page_and_a_model_that_assigns_segments(cli, tmp_path):
    done = cli("som", path("iris"), "--exclude", "class", "--segments", 2, "-o", "m.html", "-o", "m.json")
    assert done.status == 0
    assert "150 rows, 4 inputs, 2 segments" in done.out
    assert "U-matrix" in (tmp_path / "m.html").read_text()
    scored = pl.read_csv(io.StringIO(cli("predict", "m.json", path("iris")).out))
    assert scored["prediction"].to_list() == [2] * 50 + [1] * 100


def test_names_stay_text_on_the_page():
    page = gm.som(blobs(2, 60)[0].rename({"x": "<b>x</b> $a$"})).to_html()
    assert "&lt;b&gt;x&lt;/b&gt; $a$" in page
    assert "<b>x" not in page


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"target": "class"}, "fit the method 'som'"),
        ({"rows": 100, "columns": 100}, "from 2 to 2,500 units"),
        ({"segment": 3}, "Did you mean 'segments'"),
        ({"exclude": table("iris").columns}, "nothing to map"),
    ],
)
def test_refusals(settings, message):
    with pytest.raises(gm.GlassmineError, match=message):
        gm.som(table("iris"), **settings)

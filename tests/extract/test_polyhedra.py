import itertools

import numpy as np
import polars as pl
import pytest
from samples import table

import glassmine as gm
from glassmine.api.extraction import extract_rules
from glassmine.forms.network import TRANSFERS
from glassmine.learners.extract.boxes import Boxes
from glassmine.learners.extract.certificate import certify
from glassmine.learners.extract.piecewise import choices
from glassmine.learners.extract.regions import Domain, affine_maps, every_pattern, faces_of, most_regions
from glassmine.logic.condition import Interval

SMALL = [
    {"hidden": 3, "transfer": "logistic", "decay": 0.1},
    {"hidden": (3, 3), "transfer": "relu", "decay": 0.1},
    {"hidden": 2, "transfer": "gaussian", "decay": 0.3},
    {"hidden": 2, "transfer": "linear", "decay": 1},
]


def scattered(data, rows=2000):
    """Points all over the ranges of a table's numbers."""
    rng = np.random.default_rng(0)
    return pl.DataFrame({c.name: rng.uniform(c.min(), c.max(), rows) for c in data[:, :-1]})


def test_the_pieces_have_their_published_errors():
    errors = [pieces.error for pieces in choices("logistic")]
    np.testing.assert_allclose(errors, [0.0563, 0.0176, 0.0091, 0.0059], atol=2e-4)
    z = np.random.default_rng(0).normal(scale=4, size=100_000)
    for transfer, function in TRANSFERS.items():
        for pieces in choices(transfer):
            assert 0.95 * pieces.error <= np.abs(pieces(z) - function(z)).max() <= pieces.error + 1e-12


@pytest.mark.parametrize("transfer", ["logistic", "tanh", "gaussian"])
@pytest.mark.parametrize("hidden", [3, (3, 2)])
def test_the_error_bound_holds_and_is_not_idle(extracted, transfer, hidden):
    data, network, rules = extracted("iris", hidden=hidden, transfer=transfer, decay=0.1)
    points, net = scattered(data), rules.piecewise(5)
    moved = net.scores(points) - network.form.scores(gm.read(points))
    assert net.bound / 20 < np.ptp(moved, axis=1).max() <= net.bound


@pytest.mark.parametrize("settings", SMALL, ids=lambda settings: settings["transfer"])
def test_each_point_lies_in_one_region_whose_affine_map_is_the_network(extracted, settings):
    data, _, rules = extracted("iris", **settings)
    net, points, domain = rules.piecewise(), scattered(data), Domain(rules.subject)
    coded, scores, times = rules.subject.code(points), net.scores(points), 0
    patterns = every_pattern(net, domain, 10_000)
    for pattern in patterns:
        maps = affine_maps(net, pattern)
        inside = faces_of(net.pieces, np.hstack(maps), pattern, pattern).hold(coded)
        np.testing.assert_allclose(coded[inside] @ maps[-1], scores[inside], atol=1e-9)
        times += inside
    assert (times == 1).all()
    assert len(patterns) <= most_regions(net, domain)


@pytest.mark.parametrize("settings", SMALL, ids=lambda settings: settings["transfer"])
def test_exact_polyhedra_divide_the_space_by_class(extracted, settings):
    data, _, rules = extracted("iris", **settings)
    polyhedra, points = rules.polyhedra(exact=True), gm.read(scattered(data))
    inside = np.array([polyhedron.contains(points) for polyhedron in polyhedra])
    assert (inside.sum(axis=0) == 1).all()
    outcomes = np.array([polyhedron.outcome for polyhedron in polyhedra])[inside.argmax(axis=0)]
    assert (outcomes == polyhedra.net.scores(points).argmax(axis=1)).all()
    assert any(polyhedron.merged for polyhedron in polyhedra) == (settings["transfer"] != "linear")


def test_inequalities_in_the_table_s_units_hold_just_their_rows(extracted):
    data, _, rules = extracted("concrete", hidden=2, transfer="piecewise", decay=1)
    polyhedra = rules.polyhedra()
    frame, output = polyhedra.to_frame(), polyhedra.net.scores(data)[:, 0]
    assert sum(polyhedron.cover for polyhedron in polyhedra) == data.height
    for (number,), own in frame.group_by("polyhedron"):
        inside = np.ones(data.height, dtype=bool)
        for _, face in own.group_by("inequality"):
            inside &= data[face["term"].to_list()].to_numpy() @ face["weight"].to_numpy() >= face["bound"][0]
        polyhedron = polyhedra[number - 1]
        assert np.flatnonzero(inside).tolist() == sorted(polyhedron.members)
        assert (
            polyhedron.conclusion.truth(
                gm.read({data.columns[-1]: output}, types={data.columns[-1]: "numeric"})
            )
            .true[inside]
            .all()
        )


def test_costs_move_the_polyhedra_of_nominal_inputs():
    data = table("vote")
    first, second = sorted(data[:, -1].unique())
    network = gm.fit(data, data.columns[-1], "mlp", hidden=2, costs={(first, second): 30})
    polyhedra, answers, rows = (
        extract_rules(network, data).polyhedra(),
        network.prediction(data).values,
        gm.read(data),
    )
    for polyhedron in polyhedra:
        assert np.flatnonzero(polyhedron.contains(rows)).tolist() == sorted(polyhedron.members)
        assert (answers[polyhedron.members] == polyhedron.outcome).all()


def test_too_many_regions_are_refused_before_any_is_sought(extracted, monkeypatch):
    *_, rules = extracted("credit")
    monkeypatch.delattr(Domain, "_optimum")
    with pytest.raises(gm.GlassmineError, match=r"may have up to .* regions"):
        rules.polyhedra(exact=True)
    with pytest.raises(gm.GlassmineError, match="more regions than `max_regions`, 20"):
        rules.polyhedra(max_regions=20)


@pytest.mark.parametrize("seed", range(3))
def test_a_certificate_equals_trying_every_row(seed):
    rng = np.random.default_rng(seed)
    every = itertools.product(range(8), [*range(6), None], ["p", "q", "r", None])
    space = pl.DataFrame(list(every), ["a", "b", "c"], orient="row")
    data = pl.concat([space] * 2)
    signal = data["a"] + data["b"].fill_null(6) - 3 * (data["c"] == "q").fill_null(False).cast(pl.Int64)
    data = data.with_columns(
        y=pl.Series(np.array(list("lmh"))[np.digitize(signal + rng.normal(size=len(data)), [4, 9])])
    )
    network = gm.fit(data, "y", "mlp", hidden=(4, 3), decay=0.3, random_state=seed)
    rules = extract_rules(network, data, 12)
    wrong, deciding = (
        rules.predict(space) != network.predict(space),
        rules.path[-1].deciding(rules.subject.read(space)),
    )
    certificate = rules.certify()
    assert [v.verdict for v in certificate] == [
        "refuted" if wrong[deciding == rule].any() else "proved" for rule in range(rules.size)
    ]
    assert set(certificate.to_frame()["verdict"]) == {"proved", "refuted"}
    for verdict in (v for v in certificate if v.example):
        row = {name: [value] for name, value in verdict.example.items()}
        assert rules.explain(row)[0].count(f"rule {verdict.rule}:") == 1
        assert verdict.instead == f"y = {network.predict(row)[0]}" != f"y = {rules.predict(row)[0]}"


def test_a_smooth_network_is_proved_only_beyond_its_error_bound():
    x = np.linspace(0, 1, 400)
    data = pl.DataFrame({"x": x, "y": np.where(x > 0.5, "high", "low")})
    network = gm.fit(data, "y", "mlp", hidden=2, transfer="logistic", decay=1)
    subject = extract_rules(network, data).subject
    fine = np.linspace(0.4, 0.6, 20_001)
    border = fine[np.argmax(network.predict({"x": fine}) == "high")]
    verdicts = [
        certify(subject, Boxes((Interval("x", low),), np.array([0, 1])), 10)[0].verdict
        for low in (border + 0.1, border + 1e-5, border - 0.1)
    ]
    assert verdicts == ["proved", "undecided", "refuted"]

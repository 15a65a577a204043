"""Regressions and the network over partitions, against one machine."""

import msgspec
import numpy as np
import polars as pl
import pytest
from samples import table

import glassmine as gm
from glassmine.data.parts import Parts
from glassmine.data.selection import selected
from glassmine.learners.networks import summed


def holed(name, share):
    frame, rng = table(name), np.random.default_rng(0)
    blanked = (
        frame[c].clone().scatter(np.flatnonzero(rng.random(len(frame)) < share), None)
        for c in frame.columns[:2]
    )
    frame = frame.with_columns(*blanked, weight=rng.integers(1, 9, len(frame)) / 7).sort(frame.columns[3])
    return frame, table(name).columns[-1]


def numbers(record):
    plain = msgspec.to_builtins(record, enc_hook=lambda array: array.tolist())
    if isinstance(plain, dict | list | tuple):
        return [x for part in (plain.values() if isinstance(plain, dict) else plain) for x in numbers(part)]
    return [plain] if isinstance(plain, float) else []


@pytest.mark.parametrize(
    ("method", "name", "share", "count", "options"),
    [
        *[("logistic", "credit", 0.1, count, {"exclude": "weight"}) for count in (1, 2, 7)],
        *[("linear", "concrete", 0.1, count, {"weights": "weight"}) for count in (1, 2, 7)],
        ("linear", "concrete", 0.01, 2, {"exclude": "weight"}),
        ("logistic", "diabetes", 0.01, 2, {"weights": "weight"}),
        ("logistic", "wisconsin", 0, 2, {"exclude": "weight"}),
    ],
)
def test_coefficients_and_their_tests_are_the_same(client, folder, method, name, share, count, options):
    frame, target = holed(name, share)
    home = folder(frame, count)
    ours, expected = (gm.fit(home, target, method, cluster=c, **options) for c in (client, None))
    np.testing.assert_allclose(numbers(ours.form), numbers(expected.form), rtol=1e-8, atol=1e-10)
    assert (str(ours), ours.notices) == (str(expected), expected.notices)


def test_separation_is_found_over_partitions(client, folder):
    frame = pl.DataFrame({"x": np.arange(100) / 3, "z": np.arange(100) % 7, "y": np.arange(100) > 40})
    ours = gm.fit(folder(frame, 2), "y", "logistic", cluster=client)
    assert "'x' can tell classes apart" in str(ours.notices)
    np.testing.assert_allclose(ours.form.estimates, gm.fit(frame, "y", "logistic").form.estimates, rtol=1e-6)


def test_quantiles_of_parts_are_exact():
    rng = np.random.default_rng(0)
    values = np.concatenate(
        [rng.normal(size=3000) * 10.0 ** rng.integers(-9, 9, 3000), [0.0, -0.0, np.nan, 1e308]]
    )
    ranks = [1, 2, 700, 1502, 3003]
    found = selected(
        Parts([(part, None)] for part in np.split(values, [10, 10, 900])), [(0, rank) for rank in ranks]
    )
    assert found == np.sort(values)[np.array(ranks) - 1].tolist()


def test_summed_gradients_train_a_network_as_well_as_one_machine(client, folder, monkeypatch):
    """It starts from so few rows that only the summed gradients can close the gap."""
    monkeypatch.setattr(summed, "STARTED_ON", 300)
    x = np.random.default_rng(0).normal(size=(3, 30_000))
    frame = pl.DataFrame({"a": x[0], "b": x[1], "y": x[0] * x[1] + 0.3 * x[2] > 0})
    train, test = frame[:10_000].sort("y"), frame[10_000:]
    ours, expected = (gm.fit(folder(train, 2), "y", "mlp", cluster=c, decay=0.1) for c in (client, None))
    assert gm.evaluate(ours, test)["accuracy"] == pytest.approx(
        gm.evaluate(expected, test)["accuracy"], abs=0.005
    )
    assert gm.evaluate(ours, test)["log_loss"] < gm.evaluate(expected, test)["log_loss"] + 0.005
    assert "summed gradients" in str(ours.notices)

"""Audits, evaluations and scores over partitions equal those of one machine."""

import msgspec
import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from samples import INPUTS, table

import glassmine as gm
from glassmine.base.notices import collected
from glassmine.cluster import reading
from glassmine.evaluation import summed


def assert_alike(found, expected):
    if isinstance(expected, dict):
        assert found.keys() == expected.keys()
        found, expected = list(found.values()), list(expected.values())
    if isinstance(expected, list | tuple):
        for pair in zip(found, expected, strict=True):
            assert_alike(*pair)
    else:
        assert found == (
            pytest.approx(expected, rel=1e-8, abs=1e-12) if isinstance(expected, float) else expected
        )


def figures(audit):
    return msgspec.to_builtins(msgspec.structs.replace(audit.result, name=""))


@pytest.mark.parametrize(
    ("name", "count", "options"),
    [
        ("wisconsin", 1, {"target": "class"}),
        ("diabetes", 2, {"target": "class", "outliers": "iqr"}),
        ("credit", 7, {"target": "installment_commitment", "weights": "num_dependents", "exclude": "job"}),
        ("churn", 7, {"target": "total_day_minutes"}),
        ("wisconsin", 7, {}),
        ("adult", 7, {"target": "sex"}),
    ],
)
def test_an_audit_is_that_of_one_machine(client, folder, name, count, options):
    frame = table(name)
    frame = frame.sort(frame.columns[3])  # so that only some partitions hold a level
    frame = frame.drop("fnlwgt", strict=False)  # it has too many values to be exact
    assert_alike(
        figures(gm.audit(folder(frame, count), cluster=client, **options)),
        figures(gm.audit(frame, **options)),
    )


def test_a_leak_is_found_over_partitions(client, folder):
    frame = pl.read_csv(INPUTS / "id_and_leak.csv")
    target = frame.columns[-1]
    found = gm.audit(folder(frame), target, cluster=client).warnings
    assert found == gm.audit(frame, target).warnings and found[0].kind == "leak"


@pytest.mark.parametrize("repeated", [0, 500])
def test_many_values_are_estimated_and_repeats_are_not_invented(client, folder, repeated):
    rng, n_rows = np.random.default_rng(0), 3 * reading.MOST_LEVELS
    x = np.where(np.arange(n_rows) % 1000, rng.normal(50, 10, n_rows).round(3), -999)
    frame = pl.DataFrame({"id": np.char.add("p", rng.permutation(n_rows).astype(str)), "x": x})
    frame = pl.concat([frame, frame[:repeated]])
    found, expected = gm.audit(folder(frame), cluster=client), gm.audit(frame)
    assert [w.kind for w in found.warnings] == [w.kind for w in expected.warnings]
    assert found.result.duplicate_rows == repeated
    ours, theirs = (audit.to_frame().row(1, named=True) for audit in (found, expected))
    assert_alike(
        *([row[key] for key in ("mean", "sd", "skewness", "minimum", "extremes")] for row in (ours, theirs))
    )
    assert ours["median"] == pytest.approx(theirs["median"], abs=0.02)
    assert ours["distinct"] == pytest.approx(theirs["distinct"], rel=0.06)
    assert any("are estimated: 'x'" in notice.text for notice in found.notices)


@pytest.mark.parametrize(
    ("name", "target", "method", "weights", "count"),
    [
        ("credit", "class", "logistic", None, 7),
        ("credit", "class", "cart", "num_dependents", 2),
        ("iris", "class", "cart", None, 7),
        ("concrete", "compressive_strength", "cart", None, 1),
        ("concrete", "compressive_strength", "linear", "age", 7),
    ],
)
def test_an_evaluation_is_that_of_one_machine(site, folder, name, target, method, weights, count, tmp_path):
    frame = table(name)
    model = gm.fit(frame[::2], target, method)
    if name == "iris":  # a new class and a blank, in one partition each
        frame = frame.with_columns(frame[target].clone().scatter([3, 140], ["other", None]))
    with collected() as said:
        found = gm.evaluate(model, folder(frame, count), weights=weights, cluster=site.address)
    with collected() as expected_to_say:
        expected = gm.evaluate(model, frame, weights=weights)
    assert_frame_equal(found.to_frame(), expected.to_frame(), rel_tol=1e-8, abs_tol=1e-10)
    assert (str(found), said) == (str(expected), expected_to_say)
    found.save(tmp_path / "page.html")  # with the connection closed
    assert "<svg" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_many_probabilities_are_ranked_in_quantiles(client, folder, monkeypatch):
    monkeypatch.setattr(summed, "MOST_SCORES", 200)
    model = gm.fit(table("credit"), "class", "logistic")
    with collected() as said:
        found = gm.evaluate(model, folder(table("credit")), cluster=client)
    expected = gm.evaluate(model, table("credit"))
    assert found["auc"] == pytest.approx(expected["auc"], abs=0.002)
    assert found["log_loss"] == pytest.approx(expected["log_loss"], rel=1e-12)
    assert "200 quantiles" in said[0].text


@pytest.mark.parametrize("ending", ["parquet", "csv"])
def test_scores_are_those_of_one_machine(client, folder, tmp_path, ending):
    model = gm.fit(table("credit")[:500].filter(pl.col("purpose") != "business"), "class", "logistic")
    codes = pl.Series("code", ["7"] * 500 + ["007"] * 500)
    frame = table("credit").with_columns(codes)
    options = {"keep": "code", "explain": True}
    with collected() as said:
        gm.score(model, folder(frame, 7, ending), tmp_path / "scores", cluster=client, **options)
    with collected() as expected:
        gm.score(model, frame, tmp_path / "one.parquet", **options)
    assert pl.read_parquet(tmp_path / "scores").equals(pl.read_parquet(tmp_path / "one.parquet"))
    assert said == expected and any("business" in notice.text for notice in said)


def test_a_failed_run_leaves_no_scores_and_none_are_replaced(client, folder, tmp_path):
    model, home = gm.fit(table("iris"), "class"), folder(table("iris"), 2)
    for output, message in [
        (home / "scores", "a part of the table"),
        (tmp_path / "s.csv", "folder of Parquet"),
    ]:
        with pytest.raises(gm.GlassmineError, match=message):
            gm.score(model, home, output, cluster=client)
    with pytest.raises(gm.GlassmineError, match="absent"):
        gm.score(model, home, tmp_path / "scores", keep="absent", cluster=client)
    assert not list(tmp_path.iterdir())
    gm.score(model, home, tmp_path / "scores", cluster=client)
    with pytest.raises(gm.GlassmineError, match="exists"):
        gm.score(model, home, tmp_path / "scores", cluster=client)
    assert len(pl.read_parquet(tmp_path / "scores")) == 150

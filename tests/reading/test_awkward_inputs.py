"""The awkward tables of ``tests/inputs``, read, fitted and scored as a user would."""

import numpy as np
import polars as pl
import pytest
from samples import INPUTS

import glassmine as gm
from glassmine.base.notices import collected

every_tree = pytest.mark.parametrize("method", ["cart", "c50"])


def fit(name, target, method, **settings):
    """The model, what was said while fitting, and how many of its own rows it gets right."""
    with collected() as notices:
        model = gm.fit(INPUTS / name, target, method, **settings)
    data = gm.read(INPUTS / name)
    right = np.array(data.to_frame()[target].to_list(), dtype=object) == model.predict(data)
    return model, " ".join(notice.text for notice in notices), right


@every_tree
@pytest.mark.parametrize(
    ("name", "target", "expected"),
    [
        ("punctuation", "order", "keep keep return return keep return keep return"),
        ("decimal_comma", "třída", "nízká vysoká nízká vysoká"),
        ("dates_and_flags", "renewed", "FALSE TRUE FALSE TRUE"),
        ("numeric_labels", "grade", "10 2 -1"),
        ("weights", "decision", "leave stay"),
        ("tiny_values", "reading", "clean tainted clean tainted"),
        ("threshold_edge", "fit", "tight loose * * * * *"),
        ("unseen_level", "speed", "fast * slow fast"),
        ("reordered_columns", "ground", "dry wet dry wet"),
        ("missing_at_scoring", "action", "review accept accept accept * * *"),
    ],
)
def test_predictions_from_a_saved_model(name, target, expected, method, cli):
    weights = ("--weights", "weight") if name == "weights" else ()
    assert (
        cli("fit", INPUTS / f"{name}.csv", "-t", target, "-m", method, "-o", "m.json", *weights).status == 0
    )
    scores = cli("predict", "m.json", INPUTS / f"{name}_score.csv").out
    predictions = pl.read_csv(scores.encode(), infer_schema=False)["prediction"].to_list()
    assert None not in predictions
    assert [
        b if b == "*" else a for a, b in zip(predictions, expected.split(), strict=True)
    ] == expected.split()


@every_tree
@pytest.mark.parametrize(
    ("name", "target", "expected", "said"),
    [
        ("duplicate_headers.csv", "exam", 580, ["'score'", "'score_2'"]),
        ("quoted.arff", "result", 580, []),
        ("ordered_levels.parquet", "post", 696, []),
        ("empty_and_constant.csv", "state", 580, ["'never_filled'", "'plant'", "'version'"]),
        ("blank_target.csv", "state", 580, ["45 rows"]),
        ("single_member_class.csv", "state", 580, ["'cracked'"]),
        ("many_levels.csv", "zone", 1740, []),
        ("tied_predictors.csv", "state", 580, []),
    ],
)
def test_own_rows_predicted(name, target, expected, said, method):
    _, notices, right = fit(name, target, method)
    assert right.sum() == expected
    assert all(words in notices for words in said)


def test_punctuation_is_verbatim():
    data = gm.read(INPUTS / "punctuation.csv")
    assert data.names == ["part: type, size #1", "group", "order"]
    assert set(data.columns[0].field.levels) == {
        *("bolts, small", "ratio 3:1", '12" pipe', "maker's own", "a|b", "end.", "back\\slash", "two  spaces")
    }


def test_decimal_comma():
    height = gm.read(INPUTS / "decimal_comma.csv")["výška"].cells
    assert (height.min(), height.max()) == (1.11, 1.7)


def test_no_repeated_name_loses_a_column():
    assert gm.read(INPUTS / "duplicate_headers.csv").names == ["score", "score_2", "score_1", "exam"]


def test_quoted_arff():
    data = gm.read(INPUTS / "quoted.arff")
    assert data["soil type"].field.levels == ("clay, heavy", "sandy loam", "potter's mix", "peat")
    assert (len(data), data["depth"].missing.sum()) == (600, 12)


@every_tree
def test_survey(method):
    model, notices, right = fit("survey.sav", "returns", method)
    rating = gm.read(INPUTS / "survey.sav")["rating"]
    assert (rating.field.kind, rating.field.levels) == ("ordinal", ("poor", "fair", "3", "great"))
    assert (model.classes.tolist(), model.fitted.n_rows, rating.missing.sum()) == (["no", "yes"], 630, 30)
    assert "20 rows" in notices
    assert right[~rating.missing].sum() == 580


@every_tree
def test_ordered_levels(method):
    model, _, _ = fit("ordered_levels.parquet", "post", method)
    assert model.schema.inputs[0].levels == ("XS", "S", "M", "L", "XL", "XXL")
    predicted = model.predict({"size": ["XS", "S", "M", "L", "XL", "XXL"], "shift": ["late"] * 6})
    assert predicted.tolist() == ["letter"] * 3 + ["parcel"] * 3
    assert np.isfinite(model.predict_proba({"size": ["3XL"], "shift": ["late"]}).to_numpy()).all()


@every_tree
def test_a_date_cut_prints_as_a_date(method):
    model, _, _ = fit("dates_and_flags.csv", "renewed", method)
    cuts = pl.Series([str(model)]).str.extract_all(r"\d{4}-\d\d-\d\d")[0]
    assert len(cuts) and all("2023-05-10" <= cut <= "2024-07-10" for cut in cuts)


@every_tree
def test_blank_targets_are_scored(method):
    model, _, _ = fit("blank_target.csv", "state", method)
    assert (len(model.classes), len(model.predict(INPUTS / "blank_target.csv"))) == (2, 645)


@every_tree
def test_identifiers_are_left_out(method):
    _, notices, right = fit("id_and_leak.csv", "state", method, exclude="replaced")
    assert "identifiers: 'row_id' and 'ticket'" in notices
    assert right.sum() == 580


@every_tree
def test_mostly_zero(method):
    _, _, right = fit("mostly_zero.csv", "audited", method)
    assert right[~gm.read(INPUTS / "mostly_zero.csv")["claims"].missing].sum() == 582


@every_tree
def test_an_unseen_level_is_a_blank(method):
    model, _, _ = fit("unseen_level.csv", "speed", method)
    new = pl.read_csv(INPUTS / "unseen_level_score.csv")
    with collected() as notices:
        probabilities = model.predict_proba(new)
    assert probabilities.equals(
        model.predict_proba(new.with_columns(pl.col("carrier").replace("drone", None)))
    )
    assert "'carrier'" in notices[0].text and "'drone'" in notices[0].text


@every_tree
def test_an_absent_column_is_refused(method, cli, tmp_path):
    cli("fit", INPUTS / "needed_column_absent.csv", "-t", "ground", "-m", method, "-o", "m.json")
    outcome = cli("predict", "m.json", INPUTS / "needed_column_absent_score.csv", "-o", "scores.csv")
    assert outcome.status == 2 and "'humidity'" in outcome.err
    assert not (tmp_path / "scores.csv").exists()


def test_predict_does_not_replace_its_input(cli, file):
    cli("fit", INPUTS / "reordered_columns.csv", "-t", "ground", "-o", "m.json")
    path = file(before := (INPUTS / "reordered_columns_score.csv").read_bytes())
    assert cli("predict", "m.json", path, "-o", path.name).status == 2
    assert path.read_bytes() == before

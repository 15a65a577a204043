"""Steps inside a model: learnt per fold, saved, and repeated on raw rows."""

import json

import numpy as np
import polars as pl
import pytest
from samples import INPUTS, path, table

import glassmine as gm
from glassmine.api import steps as s
from glassmine.api.calls import task
from glassmine.data.audit import audit
from glassmine.data.audit.relevance import rank_inputs
from glassmine.data.prepare.learning import learn
from glassmine.learners.pipeline import Pipeline
from glassmine.learners.registry import find_method

RNG = np.random.default_rng(0)
PEOPLE = pl.DataFrame(
    {
        "code": [f"{'AB'[i % 2]}-{i:04}-private" for i in range(400)],
        "height": RNG.normal(1.7, 0.1, 400).round(2),
        "mass": RNG.normal(75, 12, 400).round(1),
        "town": RNG.choice(["Brno", "Zlin", "Olomouc"], 400, p=[0.6, 0.3, 0.1]),
        "noise": RNG.normal(size=400),
    }
).with_columns(
    risk=pl.when((pl.col("mass") / pl.col("height") ** 2 > 26) ^ pl.Series(RNG.random(400) < 0.05))
    .then(pl.lit("high"))
    .otherwise(pl.lit("low"))
)
BMI = s.Derive("bmi", "mass / power(height, 2)")
EVERYTHING = [
    s.Filter("mass > 50"),
    s.Blank("mass", 75.0),
    s.Impute(),
    BMI,
    s.Derive("series", "left(code, 1)"),
    s.Regroup("town", min_rows=50),
    s.Outliers("noise", "drop", limit=2),
    s.Outliers(limit=2),
    s.Bin("height", "width", 3),
    s.Normalise(),
    s.Screen(),
    s.Sample(share=0.9),
    s.Balance(),
]


def fit(steps, data=PEOPLE, target="risk", method="logistic", **options):
    return gm.fit(data, target, method, prepare=steps, **options)


def inputs(model):
    return [field.name for field in model.schema.inputs]


def pipeline(steps, data=PEOPLE, target="risk", **options):
    defined, method = task(data, target, {"prepare": steps, **options}), find_method("logistic")
    return Pipeline(method, method.configure({}), defined.steps), defined.training


def test_a_saved_model_scores_every_raw_row_and_says_what_was_done(tmp_path):
    model = fit(EVERYTHING)
    model.save(tmp_path / "m.json")
    loaded = gm.load(tmp_path / "m.json")
    rows = pl.concat([PEOPLE, PEOPLE.clear(1)]).drop("risk")
    rows.write_csv(tmp_path / "new.csv")
    scores = model.score(rows, explain=True)
    assert scores.height == 401 and scores.equals(loaded.score(rows, explain=True))
    assert (loaded.predict(tmp_path / "new.csv")[:400] == model.predict(PEOPLE)).all()
    assert model.score(rows.clear()).height == 0
    assert model.predict_proba(rows[7]).row(0) == pytest.approx(model.predict_proba(rows).row(7))
    assert np.mean(model.predict(PEOPLE) == PEOPLE["risk"].to_numpy()) > 0.85
    assert len(model.fitted.preparation.record) == len(EVERYTHING)
    assert all(sentence in str(loaded) for sentence in model.fitted.preparation.record)
    assert "private" not in (tmp_path / "m.json").read_text()


def test_a_fold_equals_a_fit_on_its_rows_alone():
    steps = EVERYTHING[1:]
    whole, training = pipeline(steps, exclude="mass")
    fitted = whole.fit(training.take(np.arange(250)))
    alone = fit(steps, PEOPLE[:250], exclude="mass")
    assert fitted.preparation == alone.fitted.preparation
    on_fold = fitted.predict(training.take(np.arange(250, 400))).probabilities
    np.testing.assert_allclose(on_fold, alone.predict_proba(PEOPLE[250:]).to_numpy())


def test_selection_among_noise_is_at_chance_on_held_out_rows():
    rows = pl.DataFrame(RNG.normal(size=(200, 300))).with_columns(y=pl.Series(["a", "b"] * 100))
    selecting, training = pipeline([s.Select(top=15)], rows, "y")
    seen, held = training.take(np.arange(100)), training.take(np.arange(100, 200))
    fitted = selecting.fit(seen)
    assert np.mean(fitted.predict(seen).values == seen.target.cells) > 0.75
    assert np.mean(fitted.predict(held).values == held.target.cells) < 0.62


def test_needs_only_the_raw_columns_it_uses():
    model = fit([s.Impute(), BMI, s.Select(top=1)])
    assert [field.name for field in model.fitted.needed()] == ["height", "mass"]
    assert (model.predict(PEOPLE.select("mass", "height")) == model.predict(PEOPLE)).all()
    with pytest.raises(gm.GlassmineError, match="needs 'height'"):
        model.predict(PEOPLE.select("mass"))


def test_every_raw_column_may_be_excluded():
    model = fit([BMI], exclude=["height", "mass", "town", "noise"])
    assert inputs(model) == ["bmi"] and len(model.predict(PEOPLE)) == 400
    assert "half" not in inputs(fit([s.Impute(), s.Derive("half", "mass / 2"), BMI], exclude="half"))


def test_an_expression_sees_text_that_training_never_saw():
    rows = PEOPLE.with_columns(y=pl.Series(["a", "b"] * 200))
    model = fit([s.Derive("series", "left(code, 1)"), s.Select(top=1)], rows, "y")
    assert model.predict({"code": ["B-new", "A-new"]}).tolist() == ["b", "a"]


def test_a_column_that_is_replaced_is_changed_once():
    model = fit([s.Derive("mass", "ln(mass)")])
    logged = PEOPLE.with_columns(pl.col("mass").log())
    np.testing.assert_allclose(model.predict_proba(PEOPLE), fit(None, logged).predict_proba(logged))


def test_an_unseen_level_is_imputed_like_a_blank():
    model = fit([s.Impute()])
    new, blank, usual = (PEOPLE.with_columns(town=pl.lit(v, pl.String)) for v in ("Praha", None, "Brno"))
    assert model.score(new).equals(model.score(blank)) and model.score(new).equals(model.score(usual))


def test_a_derived_target_leaves_out_what_it_is_made_of(caplog):
    steps = [BMI, s.Derive("heavy", "bmi > 26"), s.Derive("echo", "not heavy")]
    model = fit(steps, target="heavy")
    assert inputs(model) == ["town", "noise", "risk"]
    assert "'height', 'mass', 'bmi' and 'echo'" in caplog.text
    assert set(model.predict(PEOPLE.select("town", "noise", "risk"))) == {True, False}


def test_the_type_of_a_derived_target_can_be_set():
    steps = [s.Derive("tens", "round(mass / 20)")]
    assert not task(PEOPLE, "tens", {"prepare": steps}).training.schema.regression
    assert task(PEOPLE, "tens", {"prepare": steps, "types": {"tens": "numeric"}}).training.schema.regression


def test_the_target_can_be_regrouped_or_binned_and_the_weights_derived():
    merged = fit(
        [s.Regroup("town", {"Brno": "Brno"}, other="elsewhere")], target="town", positive="elsewhere"
    )
    assert merged.classes.tolist() == ["Brno", "elsewhere"]
    assert fit([s.Bin(["mass", "height"], cuts=[1.7, 70])], target="mass").classes.tolist() == [
        "over 1.7 to 70",
        "over 70",
    ]
    _, training = pipeline([s.Derive("w", "if(town = 'Brno', 2, 1)")], weights="w")
    assert training.weights.sum() == 400 + (PEOPLE["town"] == "Brno").sum() and "w" not in training


def test_a_filter_defines_the_population_unless_it_needs_what_is_learnt():
    rows = PEOPLE.with_columns(line=pl.int_range(400))
    _, training = pipeline([s.Filter("mass > 70")], rows)
    assert training.n_rows == (PEOPLE["mass"] > 70).sum() and "line" not in training
    late, training = pipeline([s.Normalise(), s.Filter("mass > 0")])
    assert training.n_rows == 400
    assert late.fit(training).n_rows == (PEOPLE["mass"] > PEOPLE["mass"].mean()).sum()


@pytest.mark.parametrize("method", ["cart", "logistic"])
def test_balancing_finds_the_rare_class_and_keeps_probabilities_real(method):
    rows = pl.read_csv(INPUTS / "rare_class.csv")
    assert set(fit(None, rows, "result", method).predict(rows)) == {"fine"}
    scores = fit([s.Balance()], rows, "result", method).score(rows)
    on_d = rows["line"] == "D"
    assert (on_d == (scores["prediction"] == "fault")).all()
    assert scores["probability_fault"].filter(on_d).mean() == pytest.approx(0.2, abs=0.02)
    assert scores["probability_fault"].filter(~on_d).mean() == pytest.approx(0.01, abs=0.003)


def test_tests_keep_their_level_after_balancing():
    rows = pl.DataFrame(RNG.normal(size=(2000, 200))).with_columns(y=pl.int_range(2000) < 60)
    balancing, training = pipeline([s.Balance()], rows, "y")
    p = np.exp([entry.log_p for entry in rank_inputs(learn(balancing.steps, training, 0).training)])
    assert 0.01 < np.mean(p < 0.05) < 0.1


def test_a_model_file_cannot_smuggle_in_an_expression(tmp_path):
    fit([BMI]).save(tmp_path / "m.json")
    saved = json.loads((tmp_path / "m.json").read_text())
    saved["content"]["preparation"]["inputs"]["transforms"][0]["sql"] = "read_csv('m.json')"
    (tmp_path / "m.json").write_text(json.dumps(saved))
    with pytest.raises(gm.GlassmineError, match="not allowed"):
        gm.load(tmp_path / "m.json").predict(PEOPLE)


def test_command_line(cli, tmp_path):
    (tmp_path / "steps.toml").write_text(
        '[[prepare]]\nstep = "blank"\ncolumns = ["pres", "mass"]\nvalues = [0]\n\n'
        '[[prepare]]\nstep = "bin"\nusing = "mdl"\n'
    )
    fitted = cli(
        "fit", path("diabetes"), "-t", "class", "-m", "logistic", "--prepare", "steps.toml", "-o", "m.json"
    )
    assert fitted.status == 0 and "'pres' (35 cells)" in fitted.out and "99.5, 127.5 and 154.5" in fitted.out
    assert len(cli("predict", "m.json", path("diabetes")).out.splitlines()) == 1 + len(table("diabetes"))
    (tmp_path / "steps.toml").write_text('[[prepare]]\nstep = "filter"\nsql = "age >"\n')
    refused = cli("fit", path("diabetes"), "-t", "class", "-m", "logistic", "--prepare", "steps.toml")
    assert refused.status == 2 and refused.err.count("\n") == 1 and "`age >`" in refused.err


def test_an_expression_reads_levels_as_training_spelt_them(tmp_path):
    rows = PEOPLE.select("risk", flag=pl.Series(["TRUE", "FALSE"] * 200), y=pl.Series(["a", "b"] * 200))
    rows.write_csv(tmp_path / "t.csv")
    model = fit([s.Derive("on", "flag = 'TRUE'"), s.Drop(["flag", "risk"])], tmp_path / "t.csv", "y")
    assert model.predict({"flag": [False, True]}).tolist() == ["b", "a"]


ADULTS = [s.Filter("mass > 70"), BMI, s.Derive("band", "if(bmi > 26, 2, 1)"), s.Derive("w", "height * 2")]


def test_a_raw_table_is_tested_on_the_derived_target_within_the_filters(tmp_path):
    fit([*ADULTS, s.Impute()], target="band", weights="w").save(tmp_path / "m.json")
    model, rows = gm.load(tmp_path / "m.json"), PEOPLE.filter(pl.col("mass") > 70)
    right = model.predict(rows) == np.where(rows["mass"] / rows["height"] ** 2 > 26, 2, 1)
    assert gm.evaluate(model, PEOPLE)["accuracy"] == pytest.approx(right.mean())
    weighted = np.average(right, weights=rows["height"])
    assert gm.evaluate(model, PEOPLE, weights="w")["accuracy"] == pytest.approx(weighted)


def test_comparing_with_steps_that_read_columns_that_are_left_out():
    options = {
        "prepare": [BMI, s.Derive("series", "left(code, 1)"), s.Impute()],
        "exclude": ["mass", "height"],
    }
    for more in ({"reduce": True, "repeats": 1, "folds": 3}, {"test_data": PEOPLE[300:]}):
        standings = gm.compare(PEOPLE[:300], "risk", ["logistic"], **options, **more).to_frame()
        assert standings.filter(method="logistic")["accuracy"][0] > 0.85


def test_comparing_on_a_test_table_with_a_derived_target():
    compared = gm.compare(PEOPLE[:300], "band", ["logistic"], test_data=PEOPLE[300:], prepare=ADULTS[:3])
    expected = gm.evaluate(fit(ADULTS[:3], PEOPLE[:300], "band"), PEOPLE[300:])["accuracy"]
    assert compared.to_frame().filter(method="logistic")["accuracy"][0] == pytest.approx(expected)


def test_the_audit_of_a_study_sees_the_cleaned_table():
    steps = [s.Blank(["plas", "pres", "skin", "mass"], 0), s.Drop("insu"), s.Impute()]
    defined = task(path("diabetes"), "class", {"prepare": steps})
    assert [w.kind for w in audit(defined.data, "class", defined.roles).warnings] == ["missing"]
    assert (defined.training["pres"].cells == 0).sum() == 35

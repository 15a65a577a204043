import json
import shutil
import sqlite3
import tomllib
from contextlib import closing

import numpy as np
import polars as pl
import pytest
from samples import INPUTS, path, table

import glassmine as gm
from glassmine.evaluation import trials

QUICK = {"methods": ["cart", "logistic"], "folds": 4}
FILES = ["best.json", "model.json", "recipe.toml", "report.html", "results.json"]


def contents(folder):
    """Everything but the report, which holds timings."""
    return {name: (folder / name).read_text(encoding="utf-8") for name in FILES if name != "report.html"}


def test_the_demo_writes_a_report_and_models_that_score(cli, tmp_path):
    done = cli("demo")
    assert done.status == 0
    assert sorted(file.name for file in (tmp_path / "out").iterdir()) == FILES
    assert "The recommended model is" in done.out
    assert "always answering 'benign'" in done.out
    assert "identifiers: 'id'" in done.err
    results = json.loads((tmp_path / "out" / "results.json").read_text(encoding="utf-8"))["content"]
    assert results["comparison"]["baseline"]["score"] == pytest.approx(458 / 699, abs=0.002)
    assert results["nuggets"]["rules"]
    for name in ("model.json", "best.json"):
        assert gm.evaluate(tmp_path / "out" / name, path("wisconsin"))["accuracy"] > 0.94
    assert gm.load(tmp_path / "out" / "model.json").form.readable
    assert tomllib.loads((tmp_path / "out" / "recipe.toml").read_text())["bundled"] == "wisconsin"


def test_a_shuffled_target_teaches_nothing():
    study = gm.mine(table("credit").with_columns(pl.col("class").shuffle(0)), "class", **QUICK)
    assert not study.learnt
    assert len(study.nuggets) == 0
    assert str(study).startswith("Nothing was learnt")
    assert "Nothing was learnt" in study.report()


def test_a_numeric_target():
    study = gm.mine(path("concrete"), "compressive_strength", ["cart", "linear"], folds=4)
    assert study.model.method == "cart"
    assert "% of the variance of 'compressive_strength'" in study.report().replace("&#39;", "'")
    assert len(study.nuggets) > 0


def test_a_leak_is_kept_and_flagged_first_and_no_identifier_is_shown(tmp_path):
    study = gm.mine(INPUTS / "id_and_leak.csv", "state", **QUICK)
    report = study.save(tmp_path).read_text(encoding="utf-8")
    assert report.index("Check this first") < report.index("The recommended model is")
    assert "replaced" in study.model.importance()["input"]
    written = report + "".join(contents(tmp_path).values())
    assert not any(ticket in written for ticket in pl.read_csv(INPUTS / "id_and_leak.csv")["ticket"])
    assert str(INPUTS) not in report


def test_the_written_recipe_repeats_the_study_from_any_folder(cli, tmp_path):
    (tmp_path / "project").mkdir()
    shutil.copy(path("credit"), tmp_path / "project")
    gm.mine(
        tmp_path / "project" / "credit.csv",
        "class",
        {"cart": {"prune": None, "cp": 0.02}, "plain": {"method": "logistic"}},
        folds=3,
        random_state=7,
        costs={("bad", "good"): 5},
        exclude="age",
        types={"num_dependents": "nominal"},
        prepare=[gm.steps.Derive("monthly", "credit_amount / duration")],
    ).save(tmp_path / "project" / "first")
    moved = (tmp_path / "project").rename(tmp_path / "moved")
    assert cli("run", moved / "first" / "recipe.toml", "-o", moved / "second").status == 0
    assert contents(moved / "second") == contents(moved / "first")


def test_written_rules_and_a_hand_built_tree_repeat_from_a_recipe(tmp_path):
    builder = gm.TreeBuilder(gm.datasets.iris(), target="class")
    builder.grow()
    builder.save_directives(tmp_path / "tree.toml")
    (tmp_path / "rules.txt").write_text(str(gm.fit(gm.datasets.iris(), "class", "cn2")))
    methods = '[methods]\ntree = { directives = "tree.toml" }\nexpert = { rules = "rules.txt" }\n'
    (tmp_path / "r.toml").write_text(f'bundled = "iris"\ntarget = "class"\nfolds = 3\n{methods}')
    first = gm.run(tmp_path / "r.toml")["class"]
    first.save(tmp_path / "out")
    (tmp_path / "tree.toml").unlink()
    second = gm.run(tmp_path / "out" / "recipe.toml")["class"]
    assert second.results.contest.standings == first.results.contest.standings
    assert {standing.name for standing in first.results.contest.standings} == {"tree", "expert"}


def test_a_recipe_with_several_studies(cli, tmp_path):
    recipe = 'bundled = "iris"\nfolds = 3\nmethods = ["cart"]\n[[study]]\ntarget = "class"\n'
    (tmp_path / "r.toml").write_text(recipe + '[[study]]\ntarget = "petal_width"\nname = "../width"\n')
    assert cli("run", "r.toml").status == 0
    assert gm.load(tmp_path / "out" / "class" / "model.json").size == 3
    assert gm.load(tmp_path / "out" / "_width" / "model.json").schema.regression


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        ('bundled = "iris"\ntraget = "class"', "'traget'. Did you mean 'target'"),
        ('bundled = "iris"\n[[study]]\ntarget = "class"\n[[study]]\ntarget = "x"\nfold = 2', "'fold'"),
        ('target = "class"', "'data'"),
        ('bundled = "iris"\ntarget = "class"\ncosts = 5', "actual.predicted"),
        ('bundled = "iris"\ntarget = "class"\nmethods = 5', "methods"),
        ('bundled = "iris"\ntarget = ["class"]', "target"),
        ("version = 2", "Upgrade"),
        ("target = ", "not a TOML file"),
    ],
)
def test_a_faulty_recipe_is_refused(tmp_path, recipe, message):
    (tmp_path / "r.toml").write_text(recipe)
    with pytest.raises(gm.GlassmineError, match=message):
        gm.run(tmp_path / "r.toml")


def test_a_recipe_names_a_variable_in_place_of_a_database(tmp_path, monkeypatch):
    import sqlalchemy

    with closing(sqlite3.connect(tmp_path / "secret.db")) as connection:
        table("iris").to_pandas().to_sql("flowers", connection, index=False)
    url = f"sqlite:///{tmp_path / 'secret.db'}"
    gm.mine(
        sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool), "class", table="flowers", **QUICK
    ).save(tmp_path / "out")
    assert tomllib.loads(contents(tmp_path / "out")["recipe.toml"])["data"] == "env:GLASSMINE_DATABASE"
    monkeypatch.setenv("GLASSMINE_DATABASE", url)
    assert gm.run(tmp_path / "out" / "recipe.toml")["class"].learnt


@pytest.mark.parametrize("rows", [6, 14])
def test_a_tiny_table_gives_a_report(rows):
    study = gm.mine(table("weather").head(rows), "play")
    assert not study.learnt
    assert np.isfinite(study.comparison.to_frame()["accuracy"].to_numpy()).all()
    assert "nan" not in study.report().split("</style>")[1].lower()


def test_nothing_of_an_excluded_column_is_written(tmp_path):
    frame = table("iris").with_columns(doctor=pl.Series(["Novak", "NOVAK", "Dvorak"] * 50))
    gm.mine(frame, "class", exclude="doctor", **QUICK).save(tmp_path)
    assert not any("novak" in (tmp_path / name).read_text(encoding="utf-8").lower() for name in FILES)


def test_repeated_visits_do_not_make_nuggets_of_noise():
    people = (
        table("diabetes").head(100).with_columns(pl.col("class").shuffle(0), patient_id=pl.arange(0, 700, 7))
    )
    study = gm.mine(pl.concat([people] * 10), "class", **QUICK)
    assert not study.learnt
    assert len(study.nuggets) == 0


def test_nuggets_follow_the_preparation():
    study = gm.mine(table("diabetes"), "class", prepare=[gm.steps.Drop("plas")], **QUICK)
    assert len(study.nuggets) > 0
    assert "plas" not in str(study.nuggets)


def test_a_recipe_never_swaps_its_test_table_for_something_else(tmp_path):
    import sqlalchemy

    train, test = gm.steps.split(table("iris"), target="class")
    gm.mine(train, "class", ["cart"], test_data=test).save(tmp_path / "frames")
    with pytest.raises(gm.GlassmineError, match="tested on a table in memory"):
        gm.run(tmp_path / "frames" / "recipe.toml", data=train)
    assert gm.run(tmp_path / "frames" / "recipe.toml", data=train, test_data=test)["class"].learnt

    urls = [f"sqlite:///{tmp_path / name}" for name in ("train.db", "test.db")]
    engines = [sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool) for url in urls]
    for part, engine in zip((train, test), engines, strict=True):
        part.to_pandas().to_sql("flowers", engine, index=False)
    for sources, expected in (
        (engines, ("env:GLASSMINE_DATABASE", "env:GLASSMINE_TEST_DATABASE")),
        (urls, ("sqlite:///../train.db", "sqlite:///../test.db")),
    ):
        gm.mine(sources[0], "class", ["cart"], test_data=sources[1], table="flowers").save(tmp_path / "out")
        recipe = tomllib.loads(contents(tmp_path / "out")["recipe.toml"])
        assert (recipe["data"], recipe["test_data"]) == expected
    assert str(tmp_path) not in (tmp_path / "out" / "report.html").read_text()
    assert gm.run(tmp_path / "out" / "recipe.toml")["class"].learnt


def test_on_a_huge_table_the_tested_model_is_the_final_one(monkeypatch, caplog):
    frame = table("credit")
    assert gm.compare(frame, "class", ["cart"], holdout=0.02).model.fitted.n_rows == 1000
    monkeypatch.setattr(trials, "HUGE_ROWS", 1000)
    assert gm.compare(frame, "class", ["cart"], holdout=0.1).model.fitted.n_rows == 1000
    study = gm.mine(frame, "class", ["cart"], holdout=0.02)
    assert study.model.fitted.n_rows == 980 and "not fitted again with the 20 held-out rows" in study.report()

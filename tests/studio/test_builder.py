import datetime as dt
import sqlite3
from contextlib import closing

import numpy as np
import polars as pl
import pytest
from samples import INPUTS, table

import glassmine as gm
from glassmine.api.calls import task
from glassmine.base.errors import GlassmineError
from glassmine.learners.pipeline import Fitted
from glassmine.learners.registry import find_method
from glassmine.learners.trees.c50_growth import C50Grower
from glassmine.learners.trees.growth import grow

METHODS = ("cart", "chaid", "quest", "c50")
SAVINGS = ["<100", "100<=X<500", "500<=X<1000", ">=1000", "no known savings"]


def holed(frame, share=0.08):
    """The same table with some of each input missing."""
    rng = np.random.default_rng(0)
    holes = (
        frame[name].clone().scatter(np.flatnonzero(rng.random(len(frame)) < share), None)
        for name in frame.columns[:-1]
    )
    return frame.with_columns(holes)


def awkward():
    """Credit with holes, dates and weights. `AWKWARD` adds ordered levels and costs."""
    rng, credit = np.random.default_rng(1), table("credit")
    opened = pl.Series("opened", 18_000 + 9 * credit["duration"].to_numpy() + rng.integers(0, 90, 1000)).cast(
        pl.Date
    )
    frame = holed(credit.drop("duration").insert_column(0, opened))
    return frame.insert_column(0, pl.Series("w", rng.uniform(0.2, 1.2, 1000)))


AWKWARD = {"weights": "w", "types": {"savings_status": SAVINGS}, "costs": {("bad", "good"): 3}}


def queried(frame, query):
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"create table data ({', '.join(frame.columns)})")
        database.executemany(f"insert into data values ({', '.join('?' * frame.width)})", frame.rows())
        return [row[0] for row in database.execute(query)]


def leaves(model):
    return sorted((str(rule.antecedent), str(rule.succedent), round(rule.cover, 6)) for rule in model.rules())


def assert_same(one, other, frame):
    assert leaves(one) == leaves(other)
    assert_same_predictions(one, other, frame)


def assert_same_predictions(one, other, frame):
    for rows in (frame, holed(frame, 0.3)):
        for own, theirs in zip(one.prediction(rows), other.prediction(rows), strict=True):
            if own is not None:
                np.testing.assert_allclose(own, theirs, rtol=1e-9, atol=1e-12)


def unpruned(frame, method, **settings):
    target = frame.columns[-1]
    if method == "chaid":
        return gm.fit(frame, target, method, **settings)
    if method != "c50":
        return gm.fit(frame, target, method, prune=None, **settings)
    # C5.0 has no setting that turns pruning off.
    chosen, data = find_method(method), task(frame, target, settings).training
    grower = C50Grower(data, chosen.configure(settings), np.zeros(len(data.inputs), bool))
    forest = grow(grower.root(np.arange(data.n_rows), grower.weight), grower.splitter)
    tree = grower.tree(forest, grower.splitter.limits, True, grower.unit)
    return gm.Model(Fitted(tree, method, chosen.title, {}, data.n_rows, ()))


CASES = [
    *((method, awkward, AWKWARD | {"max_depth": 3}) for method in METHODS),
    *((method, lambda: table("vote"), {}) for method in METHODS),
    *((method, lambda: table("soybean"), {"max_depth": 3}) for method in METHODS),
    *((method, lambda: holed(table("concrete")), {"max_depth": 3}) for method in ("cart", "chaid")),
    ("cart", lambda: table("churn"), {"priors": "equal", "max_depth": 3}),
]


@pytest.mark.parametrize(("method", "make", "settings"), CASES)
def test_the_best_candidate_at_every_node_gives_the_automatic_tree_before_pruning(method, make, settings):
    frame = make()
    builder, waiting = gm.TreeBuilder(frame, frame.columns[-1], method, holdout=0, **settings), ["root"]
    while waiting:
        found = builder.candidates(node := waiting.pop())
        if found["advised"].any():
            assert found["advised"][0]
            builder.take(node)
            waiting += [f"{node}.{n + 1}".removeprefix("root.") for n in range(len(found["branches"][0]))]
    by_hand, text = builder.model, builder.directives()
    assert by_hand.size > 3
    assert_same(by_hand, unpruned(frame, method, **settings), frame)
    assert builder.prune().grow().directives() == text

    shared = {name: settings[name] for name in ("weights", "types") if name in settings}
    replayed = gm.TreeBuilder(frame, start=text, holdout=0, **shared)
    assert str(replayed.model.form) == str(by_hand.form)
    assert_same_predictions(replayed.model, by_hand, frame)


@pytest.mark.parametrize("method", [*METHODS, "exhaustive-chaid", "c45", "id3"])
def test_starting_from_a_fitted_tree_keeps_it(method):
    frame = awkward()
    fitted = gm.fit(frame, "class", method, max_depth=4, **AWKWARD)
    builder = gm.TreeBuilder(frame, start=fitted, holdout=0, weights="w", types=AWKWARD["types"])
    assert builder.model.size == fitted.size > 1
    assert builder.model.predict(frame).tolist() == fitted.predict(frame).tolist()
    assert builder.undo().model.size == 1


def test_candidates_are_ranked_with_their_own_statistics():
    found = gm.TreeBuilder(
        table("weather"), table("weather").columns[-1], "c50", holdout=0, subsets=False
    ).candidates()
    # Quinlan's worked example.
    assert found.row(0, named=True)["column"] == "outlook"
    assert found.row(0)[3:] == pytest.approx((0.156, 0.247), abs=1e-3)
    found = gm.TreeBuilder(table("credit"), "class", "chaid").candidates()
    assert found["log adjusted p"].is_sorted() and found["advised"].sum() == 1


@pytest.fixture
def credit():
    return gm.TreeBuilder(table("credit"), "class", holdout=0)


def test_custom_splits_hold_the_rows_that_they_say(credit, tmp_path):
    credit.split("root", "age", cuts=[25, 40]).split("2", "housing", groups=[["own"]])
    frame = table("credit")
    wanted = frame.filter(pl.col("age").is_between(25, 40, "left"), pl.col("housing") != "own")
    assert credit.rows("2.2")["credit_amount"].to_list() == wanted["credit_amount"].to_list()
    assert credit.nodes().filter(node="2.2").select("parent", "rows").row(0) == ("2", len(wanted))
    assert queried(frame, f"select count(*) from data where {credit.sql('2.2')}") == [len(wanted)]
    credit.model.save(tmp_path / "m.json")
    assert_same(gm.load(tmp_path / "m.json"), credit.model, frame)


def test_missing_values_go_where_they_are_sent():
    frame = awkward()
    builder, day = gm.TreeBuilder(frame, "class", holdout=0, exclude="w"), dt.date(2020, 1, 1)
    early, late, blank = (
        (frame["opened"] < day).sum(),
        (frame["opened"] >= day).sum(),
        frame["opened"].null_count(),
    )
    part = blank / (early + late)
    expected = {
        1: [early + blank, late],
        "apart": [early, late, blank],
        "stop": [early, late],
        "share": [early * (1 + part), late * (1 + part)],
    }
    for missing, rows in expected.items():
        assert builder.split("root", "opened", cuts=day, missing=missing).nodes()["rows"][
            1:
        ].to_list() == pytest.approx(rows)
    builder.split("root", "opened", cuts=day, missing="apart").take("1")
    assert [str(builder.rule(node)) for node in "13"] == ["opened < 2020-01-01", "opened is missing"]


def test_a_tree_that_mixes_every_policy_scores_alike_in_sql():
    frame = holed(table("credit"), 0.2)
    builder = gm.TreeBuilder(frame, "class", types=AWKWARD["types"])
    builder.split("root", "age", cuts=[30, 45], missing="apart").grow("1", levels=2)
    builder.split("2", "savings_status", groups=[SAVINGS[::2]], missing="share")
    builder.split("3", "purpose", groups=[["new car"], ["radio/tv"]], others=2, missing=1)
    builder.split("4", "housing", groups=[["own"], ["rent"]], others="stop", missing="stop")
    scored = queried(frame, f"select probability_bad from ({builder.model.to_sql()})")
    assert scored == pytest.approx(builder.model.predict_proba(frame)["bad"].to_list())


def test_ordered_levels_can_be_grouped_out_of_order():
    frame = table("credit")
    builder = gm.TreeBuilder(frame, "class", holdout=0, types=AWKWARD["types"])
    builder.split("root", "savings_status", groups=[SAVINGS[::2]])
    assert builder.nodes()["rows"][1] == frame["savings_status"].is_in(SAVINGS[::2]).sum()
    assert set(builder.rows("2")["savings_status"]) == set(SAVINGS[1::2])


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda b: b.split("1", "age", cuts=[200]), "Branch 2 would have no training rows"),
        (lambda b: b.split("1", "age", cuts=[30, 30]), "must all differ"),
        (lambda b: b.split("1", "age", cuts=["old"]), "is a number, not 'old'"),
        (lambda b: b.split("1", "age", cuts=[float("nan")]), "is a number"),
        (lambda b: b.split("1", "age"), "at least two branches"),
        (lambda b: b.split("1", "age", cuts=[30], missing=3), "names branch 3"),
        (lambda b: b.split("1", "age", cuts=[30], missing="apart"), "No row here lacks 'age'"),
        (lambda b: b.split("1", "age", cuts=[30, 40], missing="surrogates"), "two branches"),
        (lambda b: b.split("1", "age", groups=[["a"]]), "takes `cuts`"),
        (lambda b: b.split("1", "housing", groups=[["own"], ["own", "rent"]]), "overlap in 'own'"),
        (lambda b: b.split("1", "housing", groups=[["own"], []]), "Branch 2 is empty"),
        (lambda b: b.split("1", "housing", groups=[["owned"]]), "Did you mean 'own'"),
        (lambda b: b.split("1", "class", groups=[["bad"]]), "no input 'class'"),
        (lambda b: b.take("1.1"), "no node 1.1"),
        (lambda b: b.take(1.1), "named by text"),
        (lambda b: b.prune("1"), "leaf already"),
        (lambda b: b.grow("1", levels=0), "at least 1"),
        (lambda b: b.redo(), "nothing to redo"),
    ],
)
def test_an_invalid_edit_is_refused_and_changes_nothing(credit, edit, message):
    before = credit.take().directives()
    with pytest.raises(GlassmineError, match=message):
        edit(credit)
    assert credit.directives() == before
    assert credit.undo().model.size == 1


def test_grow_prune_undo_and_redo(credit):
    assert [credit.grow(levels=1).model.size for _ in range(2)] == [2, 4]
    assert credit.prune("2").names == ["root", "1", "1.1", "1.2", "2"]
    assert [credit.undo().model.size, credit.undo().model.size, credit.redo().model.size] == [4, 2, 4]
    assert credit.take("root", "age").names == ["root", "1", "2"]
    with pytest.raises(GlassmineError, match="nothing to redo"):
        credit.redo()


def test_directives_name_what_new_data_lacks(credit):
    credit.split("root", "housing", groups=[["own"], ["rent"], ["for free"]]).split("3", "age", cuts=40)
    text, frame = credit.directives(), table("credit")
    assert '  "3" = { column = "age", cuts = [40.0], missing = "surrogates" }' in text
    with pytest.raises(GlassmineError, match="split on 'age', which the data's inputs lack"):
        gm.TreeBuilder(frame.drop("age"), start=text)
    builder = gm.TreeBuilder(frame.filter(pl.col("housing") != "rent"), start=text, holdout=0)
    said = " ".join(notice.text for notice in builder.notices if notice.level == "warning")
    assert "'rent' in 'housing'" in said and "2 (of the split on 'housing')" in said
    assert builder.names == ["root", "1", "2", "2.1", "2.2"]
    assert str(builder.rule("2.1")).endswith("age < 40")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version = 1", "version = 2", "Upgrade"),
        ("column =", "colum =", "unknown field `colum`"),
        ('"root"', '"2"', "no split of root makes it"),
        ("[splits]", "[splits", "not a TOML file"),
        ('"cart"', '"mlp"', "no method for building"),
    ],
)
def test_faulty_directives_are_refused(credit, old, new, message):
    with pytest.raises(GlassmineError, match=message):
        gm.TreeBuilder(table("credit"), start=credit.take().directives().replace(old, new))


def test_names_and_levels_survive_directives(tmp_path):
    levels = ['a "b"\\', "c\n#\x7f", "ž😀'''"]
    frame = pl.DataFrame({'x = "{": ': levels * 20, "y\n": ["p", "q", "q"] * 20})
    builder = gm.TreeBuilder(frame, "y\n", holdout=0, prune=None).take()
    builder.save_directives(tmp_path / "d.toml")
    assert_same(gm.TreeBuilder(frame, start=tmp_path / "d.toml", holdout=0).model, builder.model, frame)


def test_directives_replay_in_a_recipe(credit, tmp_path):
    credit.grow(levels=2).save_directives(tmp_path / "tree.toml")
    table("credit").write_csv(tmp_path / "credit.csv")
    recipe = 'data = "credit.csv"\ntarget = "class"\nfolds = 3\nmethods.mine.directives = "tree.toml"\n'
    (tmp_path / "recipe.toml").write_text(recipe)
    assert_same(gm.run(tmp_path / "recipe.toml")["class"].model, credit.model, table("credit"))


def test_scores_are_those_of_the_models_on_the_held_out_rows():
    builder = gm.TreeBuilder(table("credit"), "class", costs={("bad", "good"): 5}).grow(levels=2)
    held = builder.held_out.to_frame()
    assert (len(held), builder.nodes()["rows"][0], builder.nodes()["new_rows"][0]) == (250, 750, 250)
    for name, model in (("by hand", builder.model), ("automatic", builder.automatic)):
        line, tested = (
            builder.scores().filter(tree=name, rows="held-out").row(0, named=True),
            gm.evaluate(model, held),
        )
        assert (line["risk"], line["cost"]) == pytest.approx((1 - tested["accuracy"], tested["cost"]))
    assert builder.start_from(builder.automatic).scores()["cost"].n_unique() == 2


def test_a_class_of_one_row_stays_in_training():
    for seed in range(4):
        builder = gm.TreeBuilder(
            INPUTS / "single_member_class.csv", "state", random_state=seed, holdout=0.5
        ).take()
        assert "cracked" in builder.model.schema.classes
        assert builder.nodes()["rows"][0] + builder.nodes()["new_rows"][0] == 601


def test_a_derived_column_can_be_split_and_scored_from_raw_rows():
    frame, steps = table("credit"), [gm.steps.Derive("monthly", "credit_amount / duration")]
    builder = gm.TreeBuilder(frame, "class", prepare=steps).split("root", "monthly", cuts=100)
    low = (frame["credit_amount"] / frame["duration"] < 100).to_list()
    assert ["monthly < 100" in reason for reason in builder.model.explain(frame)] == low


def test_nuggets_are_about_the_rows_of_the_node(credit):
    credit.split("root", "housing", groups=[["own"]])
    table_of_first = credit.nuggets("1")[0].table
    assert table_of_first.a + table_of_first.b + table_of_first.c + table_of_first.d == len(credit.rows("1"))


def test_rows_of_one_customer_are_held_out_together_and_count_once_in_nuggets():
    frame = pl.concat([table("credit").with_row_index("customer_id")] * 2)
    builder = gm.TreeBuilder(frame, "class")
    training, held = (set(rows.identifiers[0].cells) for rows in (builder.training, builder.held_out))
    assert not training & held
    assert builder.nuggets().found.n_rows == len(training) == builder.training.n_rows / 2

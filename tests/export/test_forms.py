"""Each way that a form can score, beyond the methods' defaults that the contract test runs."""

from dataclasses import replace as changed
from functools import cache
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from engines import Engine, on_thresholds, parsed
from msgspec.structs import replace
from samples import mixed

import glassmine as gm
from glassmine.export.dialects import DIALECTS
from glassmine.logic.condition import conjuncts

TARGETS = ["two", "three", "amount"]
TRAIN, HOLED = mixed(300, 0, 0.05), mixed(80, 2, 0.3)
COSTS = {"costs": {(10, 2): 7, (-1, 10): 3}}
BALANCED = {"prepare": [{"step": "balance"}]}

SETTINGS = {
    "ramps": ("c50", "two", {"soft_thresholds": True}),
    "sigmoids with surrogates": ("cart", "three", {"softness": 0.2, "max_depth": 3}),
    "sigmoids on many branches": ("chaid", "amount", {"softness": 0.3, "max_depth": 2}),
    "tree with costs": ("c50", "three", COSTS),
    "balanced tree": ("cart", "three", BALANCED),
    "ensemble with costs": ("c50-boost", "three", COSTS | {"trials": 3}),
    "balanced rule list": ("cn2", "three", BALANCED),
    "votes with costs": ("c50-rules", "three", COSTS),
    "regression with costs": ("logistic", "three", COSTS),
    "balanced regression": ("logistic", "two", BALANCED),
    **{
        name: ("mlp", "three", {"transfer": name, "hidden": (3, 2), "decay": 1})
        for name in ("relu", "logistic", "tanh", "gaussian", "linear")
    },
}


@cache
def fitted(name):
    method, target, settings = SETTINGS[name]
    return fit(method, target, **settings)


def fit(method, target, data=TRAIN, **settings):
    return gm.fit(data, target=target, method=method, exclude=[t for t in TARGETS if t != target], **settings)


def altered(model, **fields):
    return changed(model, fitted=changed(model.fitted, form=replace(model.form, **fields)))


def rows_for(model):
    return pl.concat([HOLED, HOLED.clear(1), on_thresholds(model, HOLED)]).drop(TARGETS)


@pytest.mark.parametrize("name", SETTINGS)
def test_settings_that_change_how_a_model_scores(name, engine):
    engine.check(fitted(name), rows_for(fitted(name)))


def test_piecewise_units(engine):
    engine.check(altered(fitted("tanh"), transfer="piecewise"), HOLED)


@pytest.mark.parametrize("combine", ["first", "vote", "pool", "odds"])
@pytest.mark.parametrize("loose", [False, True])
def test_each_way_of_combining_rules(combine, loose, engine):
    model = fitted("votes with costs")
    lengths = [len(conjuncts(antecedent)) for antecedent in model.form.antecedents]
    fractions = tuple((0.25, 0.0, 1.0, 0.6, 0.5, 0.5, 0.5)[:length] for length in lengths) * loose
    schema = replace(model.schema, costs=())
    # Equal weights make ties.
    model = altered(
        model,
        schema=schema,
        combine=combine,
        nearest=loose,
        fractions=fractions,
        weights=np.ones(len(lengths)),
    )
    assert len(set(engine.check(model, rows_for(model))["rule"])) > 2


@pytest.mark.parametrize("method", ["c50", "cart", "cn2", "logistic"])
def test_a_model_that_knows_nothing_breaks_its_tie_alike(method, engine):
    frame = pl.DataFrame({"x": [0.0, 0.0, 1.0, 1.0] * 10, "y": ["b", "a"] * 20})
    found = engine.check(gm.fit(frame, target="y", method=method), frame.head(4).drop("y"))
    assert found["probability_a"] == [0.5] * 4


@cache
def staircase():
    frame = pl.DataFrame({"x": np.arange(300) / 4, "y": ["a", "b"] * 150})
    return gm.fit(
        frame, target="y", method="cart", prune=None, cp=0, min_split=2, min_leaf=1, max_depth=400
    ), frame


@pytest.mark.parametrize("shared", [False, True])
def test_a_tree_deeper_than_any_parser_allows(shared, engine):
    model, frame = staircase()
    assert model.nodes()["depth"].max() > 250
    if shared:
        splits = model.form.splits
        model = altered(
            model, splits=replace(splits, missing=np.where(splits.n_tests > 0, -2, -1).astype(np.int32))
        )
    engine.check(model, pl.concat([frame.gather_every(31), frame.clear(1)]))


def test_the_node_is_where_a_row_ends(engine):
    model = fitted("balanced tree")
    expected = model.form.reach(model.fitted.prepared(gm.read(HOLED))).node
    assert engine.score(model, HOLED.drop(TARGETS))["node"] == expected.tolist()


def test_the_rule_is_the_one_that_explain_names(engine):
    model = fitted("balanced rule list")
    for number, reason in zip(
        engine.score(model, HOLED.drop(TARGETS))["rule"], model.explain(HOLED), strict=True
    ):
        assert f"rule {number}" in reason.lower() or (number == model.size and "no rule" in reason.lower())


@pytest.mark.parametrize(
    ("method", "element"),
    [
        ("cart", "TreeModel"),
        ("cn2", "RuleSetModel"),
        ("logistic", "RegressionModel"),
        ("mlp", "NeuralNetwork"),
    ],
)
def test_pmml_uses_the_model_s_own_element(method, element):
    model = fitted("tanh") if method == "mlp" else fit(method, "three")
    root = ElementTree.fromstring(model.to_pmml())
    assert root[2].tag == f"{{http://www.dmg.org/PMML-4_4}}{element}"
    assert not [
        field for field in root.findall(".//{*}DerivedField") if field.get("name", "").startswith("final")
    ]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_parses_as_one_select(dialect):
    for name in ("sigmoids with surrogates", "regression with costs"):
        query = parsed(fitted(name).to_sql("shop.people", dialect), dialect)
        assert query.named_selects[:4] == ["prediction", "probability_-1", "probability_2", "probability_10"]


def test_the_comparison_notices_a_wrong_export():
    model = fitted("ramps")

    class Hard(Engine):
        def score(self, _, frame):
            return super().score(altered(model, softness=None), frame)

    with pytest.raises(AssertionError):
        Hard("python").check(model, rows_for(model))

import numpy as np
import polars as pl
import pytest
from samples import path, table
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, PolynomialFeatures, StandardScaler

import glassmine as gm
from glassmine.api.extraction import extract_rules
from glassmine.cli.commands.extract import extract

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.mark.parametrize(("name", "least"), [("wisconsin", 0.96), ("diabetes", 0.9), ("credit", 0.83)])
def test_fidelity_is_the_agreement_on_the_held_out_rows(extracted, name, least):
    data, network, rules = extracted(name)
    held = data[rules.subject.held]
    assert rules.fidelity == pytest.approx(np.mean(rules.predict(held) == network.predict(held)))
    assert rules.fidelity > least
    assert rules.curve().row(-1)[::2] == (rules.size, rules.fidelity)
    for parts in (rules.fidelity_by_rule(), rules.fidelity_by_class()):
        assert (parts["held_out"] * parts["fidelity"]).sum() == pytest.approx(rules.fidelity * held.height)
    assert sum(rule.cover for rule in rules.rules()) == data.height
    assert all(rule.cover > 0 for rule in rules.rules())


def test_held_out_rows_do_not_shape_the_rules(extracted, monkeypatch):
    data, network, _ = extracted("diabetes")
    held = np.arange(0, data.height, 5)
    monkeypatch.setattr("glassmine.learners.extract.subject._held_out", lambda scores, rng: held)
    spoilt = data.with_columns(data[name].clone().scatter(held, 1) for name in data.columns[:4])
    one, other = extract_rules(network, data), extract_rules(network, spoilt)
    assert one.form.antecedents == other.form.antecedents
    assert one.fidelity != other.fidelity


def test_each_point_of_the_curve_is_a_smaller_max_rules(extracted):
    data, network, rules = extracted("diabetes")
    for size, _, fidelity in rules.curve().rows()[:4]:
        smaller = extract_rules(network, data, max_rules=size)
        assert (smaller.size, smaller.fidelity) == (size, fidelity)


def test_classes_that_get_no_rule_are_named(extracted):
    data, network, _ = extracted("iris")
    assert "No rule concludes" in str(extract_rules(network, data, max_rules=2))


def test_steps_and_fidelity_survive_a_file(tmp_path):
    data = table("diabetes")
    first, second = data.columns[1], data.columns[5]
    steps = [
        gm.steps.Derive("load", f"{first} * {second}"),
        gm.steps.Drop([first, second]),
        gm.steps.Balance(),
    ]
    network = gm.fit(data, "class", "mlp", prepare=steps)
    network.save(tmp_path / "network.json")
    rules = extract_rules(tmp_path / "network.json", data)
    rules.save(tmp_path / "rules.json")
    loaded = gm.load(tmp_path / "rules.json")
    assert "load" in str(loaded.rules()[0]) + str(loaded.rules()[1])
    assert loaded.fidelity == rules.fidelity
    assert np.mean(loaded.predict(data) == network.predict(data)) > 0.9
    share = loaded.predict_proba(data)[:, 0].mean()
    assert share == pytest.approx((data["class"] == loaded.classes[0]).mean(), abs=0.01)


def test_the_target_is_optional_and_a_class_may_be_absent(extracted, tmp_path):
    data, network, rules = extracted("iris")
    blind = extract_rules(network, data.drop("class"))
    assert blind.form.antecedents == rules.form.antecedents
    assert "counts are of the network's answers" in str(blind)
    two = data.head(100)
    extract_rules(network, two).save(tmp_path / "two.json")
    assert np.mean(gm.load(tmp_path / "two.json").predict(two) == network.predict(two)) > 0.95


def test_weights_move_the_rules_and_the_fidelity(extracted):
    data, network, _ = extracted("diabetes")
    weights = np.where(data["age"] > 40, 20.0, 1.0)
    rules = extract_rules(network, data.with_columns(w=weights), weights="w")
    agrees, held = rules.predict(data) == network.predict(data), rules.subject.held
    assert rules.fidelity == pytest.approx(np.average(agrees[held], weights=weights[held]))
    assert rules.form.antecedents != extracted("diabetes")[2].form.antecedents


def test_a_number_is_told_by_intervals(extracted):
    data, network, _ = extracted("concrete", hidden=4, transfer="tanh")
    rules = extract_rules(network, data, intervals=[35])
    held = data[rules.subject.held]
    assert rules.fidelity == pytest.approx(
        np.mean((rules.predict(held) > 35) == (network.predict(held) > 35))
    )
    assert rules.fidelity > 0.85
    assert "R² against the network" in str(rules)


def test_a_constant_network_is_one_faithful_rule(extracted):
    data, network, _ = extracted("concrete", hidden=4, transfer="tanh")
    rules = extract_rules(network, data[[0] * 20])
    assert (rules.size, rules.fidelity) == (1, 1)
    assert rules.predict(data[0]) == pytest.approx(network.predict(data[0]))


def test_a_box_replaces_a_polyhedron_only_within_the_tolerance(extracted):
    data, network, _ = extracted("iris")
    rules = extract_rules(network, data, None, boxes="each", tolerance=0.1)
    shaping, rows = rules.subject.shaping, rules.subject.rows
    for polyhedron, box, cost, accepted in rules.replaced:
        inside = polyhedron.contains(data)[shaping]
        if inside.any():
            assert cost == pytest.approx((box.truth(rows).true[shaping] != inside).sum() / inside.sum())
        assert accepted == (inside.any() and cost <= 0.1)
    listed = rules.replacements()
    assert 0 < listed["accepted"].sum() == rules.size - 1 < listed.height


@pytest.mark.parametrize("activation", ["relu", "tanh", "logistic", "identity"])
@pytest.mark.parametrize("name", ["iris", "diabetes"])
def test_a_scikit_learn_classifier_is_read_exactly(name, activation):
    data = table(name).to_pandas()
    x, y = data.iloc[:, :-1], data["class"]
    mlp = MLPClassifier((6, 4), activation, solver="lbfgs", alpha=1, max_iter=30, random_state=0)
    fitted = make_pipeline(MinMaxScaler(), StandardScaler(), mlp).fit(x, y)
    rules = extract_rules(fitted, data.iloc[:, ::-1], target="class")
    converted = rules.subject.network.predict(rules.subject.rows).probabilities
    np.testing.assert_allclose(converted, fitted.predict_proba(x), atol=1e-9)
    assert np.mean(rules.predict(data) == fitted.predict(x)) > 0.85


def test_a_scikit_learn_regressor_on_an_array():
    x = np.random.default_rng(0).random((400, 3))
    x[:, 2] = 7
    fitted = MLPRegressor(hidden_layer_sizes=5, solver="lbfgs", max_iter=50, random_state=0).fit(
        x, 3 * x[:, 0]
    )
    rules = extract_rules(fitted, x)
    np.testing.assert_allclose(rules.piecewise().scores(x)[:, 0], fitted.predict(x), atol=1e-9)
    assert np.corrcoef(rules.predict(x), fitted.predict(x))[0, 1] > 0.9


def test_refusals(extracted):
    data, network, rules = extracted("iris")
    x, y = data.drop("class").to_numpy(), data["class"].to_numpy()
    quick = MLPClassifier(3, max_iter=2)
    cases = {
        "not from a NoneType": lambda: extract_rules(None, data),
        "this is a logistic": lambda: extract_rules(gm.fit(data, "class", "logistic"), data),
        "not fitted": lambda: extract_rules(MLPClassifier(), data),
        "4 inputs with no names": lambda: extract_rules(quick.fit(x, y), data),
        "not a plain scaler": lambda: extract_rules(make_pipeline(PolynomialFeatures(), quick).fit(x, y), x),
        "one target": lambda: extract_rules(quick.fit(x, x[:, :2] > 3), x),
        "'max_rules' cannot be 0": lambda: extract_rules(network, data, 0),
        "Did you mean 'max_rules'": lambda: extract_rules(network, data, max_rule=3),
        "has 1 row": lambda: extract_rules(network, data.head(1)),
        "needs 'petal_width'": lambda: extract_rules(network, data.drop("petal_width")),
        "none of the network's classes": lambda: extract_rules(
            network, data.with_columns(pl.lit("?!").alias("class"))
        ),
        "`pieces` is 2": lambda: rules.piecewise(5),
        "boxes='each'": rules.replacements,
        "two different inputs": lambda: rules.plot("section", x="petal_width", y="petal_width"),
        "Did you mean 'petal_width'": lambda: rules.plot("section", x="petal_widt"),
    }
    for message, call in cases.items():
        with pytest.raises(gm.GlassmineError, match=message):
            call()


def test_a_section_names_its_inputs_and_where_the_others_stand(extracted):
    *_, rules = extracted("credit")
    drawing = rules.plot("section", x="checking_status", y="duration", at={"credit_amount": 4321}).svg()
    assert all(
        text in drawing for text in ("no checking", "duration", "credit_amount = 4,321", "class = bad")
    )


def test_the_command_prints_draws_and_saves(extracted, tmp_path, capsys):
    _, network, rules = extracted("iris")
    network.save(source := tmp_path / "network.json")
    views = ("curve", "piecewise", "polyhedra", "certificate", "formula")
    extract(source, str(path("iris")), output=tmp_path / "rules.json", show=views, curve=tmp_path / "c.svg")
    printed = capsys.readouterr().out
    assert all(text in printed for text in (str(rules), "is exact", "polyhedra for", "Rule 1 is", "⇔"))
    assert "fidelity on held-out rows" in (tmp_path / "c.svg").read_text(encoding="utf-8")
    assert gm.load(tmp_path / "rules.json").fidelity == rules.fidelity

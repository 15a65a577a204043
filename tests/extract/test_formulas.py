import itertools
import re

import numpy as np
import polars as pl
import pytest
from sklearn.neural_network import MLPRegressor

import glassmine as gm
from glassmine.api.extraction import extract_rules
from glassmine.learners.extract import translation
from glassmine.learners.extract.formulas import Formulas, Scale
from glassmine.learners.extract.translation import RoundedNetwork, clip_layers, translated

NETWORKS = [
    ("wisconsin", {"hidden": 5, "transfer": "logistic"}),
    ("iris", {"hidden": (3, 3), "transfer": "relu", "decay": 0.1}),
    ("iris", {"hidden": 2, "transfer": "gaussian", "decay": 0.3}),
    ("iris", {"hidden": 2, "transfer": "linear", "decay": 1}),
    ("vote", {"hidden": 3, "transfer": "tanh", "decay": 3}),
    ("concrete", {"hidden": 2, "transfer": "piecewise", "decay": 1}),
]


def read_back(lines, values):
    """The slow twin: evaluate the printed lines, given the degree of each name in brackets."""
    values, results = dict(values), []

    def atom(tokens):
        token = next(tokens)
        if token == "(":
            return chain(tokens)
        if token[0] in "¬δ":
            return 1 - atom(tokens) if token == "¬" else atom(tokens) / int(token[1:])
        return float(token) if token in "01" else values[token]

    def chain(tokens):
        value = atom(tokens)
        while (sign := next(tokens, ")")) != ")":
            value = np.clip(value + atom(tokens) - (sign == "⊙"), 0, 1)
        return value

    for line in lines:
        name, body = line.split(" ⇔ ") if "⇔" in line else line.split(" = ", 1)
        values[name] = chain(iter(re.findall(r"\[[^]]*\]|[fδ]\d+|\S", body)))
        results += [values[name]] * ("⇔" in line)
    return np.column_stack(np.broadcast_arrays(*results))


@pytest.mark.parametrize("seed", range(20))
def test_any_rounded_network_equals_its_formula(seed):
    rng = np.random.default_rng(seed)
    layers = tuple(rng.integers(-4, 5, shape).astype(float) for shape in ((4, 3), (4, 6)))
    network = RoundedNetwork(layers, tuple(rng.choice([1, 2, 4], 2).tolist()))
    points = np.vstack([rng.random((200, 3)), list(itertools.product([0, 1], repeat=3))])
    nodes, roots = translated(network)
    np.testing.assert_allclose(
        Formulas(None, nodes, roots, "").degrees(points), network.degrees(points), atol=1e-12
    )


@pytest.mark.parametrize(("name", "settings"), NETWORKS)
def test_clip_units_equal_the_piecewise_network(extracted, name, settings):
    *_, rules = extracted(name, **settings)
    net, scale, coded = rules.piecewise(), Scale(rules.subject), rules.subject.coded[rules.subject.shaping]
    layers = clip_layers(net, scale)
    expected = np.clip(net.potentials(coded)[-1] @ scale.outputs[1:] + scale.outputs[0], 0, 1)
    found = RoundedNetwork(layers, (1,) * len(layers)).degrees(scale.variables(coded))
    np.testing.assert_allclose(found, expected, atol=1e-9)


@pytest.mark.parametrize(("name", "settings"), NETWORKS)
def test_the_exact_formula_equals_its_rounded_network(extracted, name, settings):
    data, _, rules = extracted(name, **settings)
    formula, rows = rules.formula(exact=True), data[::7]
    np.testing.assert_allclose(formula.truth(rows), formula.of_rounded_network(rows), atol=1e-12)
    assert formula.fidelity > 0.9


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize(("name", "settings"), NETWORKS[:2])
def test_the_printed_text_is_the_formula(extracted, name, settings, exact):
    data, network, rules = extracted(name, **settings)
    formula, complete = rules.formula(exact=exact), data.drop_nulls()
    legend = re.findall(r"\[(\w+)\] rises from 0 at (\S+) to 1 at (\S+)\.", formula.text())
    values = {
        f"[{n}]": np.clip((complete[n].to_numpy() - float(a)) / (float(b) - float(a)), 0, 1)
        for n, a, b in legend
    }
    found = read_back(formula.lines(), values | {"[bare_nuclei is missing]": 0})
    np.testing.assert_allclose(found, formula.truth(complete), atol=1e-9)
    held = data[rules.subject.held]
    assert formula.fidelity == pytest.approx(np.mean(formula.predict(held) == network.predict(held)))
    assert formula.fidelity > 0.85


def test_a_short_formula_is_recovered_from_its_truth_table():
    table = pl.DataFrame(list(itertools.product(np.linspace(0, 1, 6), repeat=4)), list("xyzw"), orient="row")
    x, y, z, _ = table.to_numpy().T
    truth = np.minimum(1, np.maximum(0, x + y - 1) + 1 - z)
    network = MLPRegressor(hidden_layer_sizes=12, solver="lbfgs", max_iter=1000, random_state=0)
    network.fit(table, truth)
    assert extract_rules(network, table).formula().lines() == ["target ⇔ ¬[z] ⊕ ([x] ⊙ [y])"]


def test_too_long_a_formula_is_refused(extracted, monkeypatch):
    *_, rules = extracted("credit")
    monkeypatch.setattr(translation, "MOST_CELLS", 2)
    with pytest.raises(gm.GlassmineError, match="ask for the short formula"):
        rules.formula(exact=True)

from functools import cache
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from neural import mackey_glass
from numpy.testing import assert_allclose
from samples import table

import glassmine as gm
from glassmine.api.calls import task
from glassmine.data.schema import Field
from glassmine.forms.fuzzy_sets import Bell, Triangle
from glassmine.learners.fuzzy import anfis
from glassmine.learners.fuzzy.partitions import graded, partitions
from glassmine.learners.fuzzy.premises import Premises
from glassmine.learners.targets import Targets

METHODS = ["anfis", "nefclass", "fam"]


@cache
def fitted(method, name, **settings):
    return gm.fit(table(name), target=table(name).columns[-1], method=method, **settings)


def degree(fuzzy, field, variable, value):
    """The textbook definitions, on one cell."""
    if field.categorical:
        return fuzzy.missing if value is None else fuzzy.degrees[field.levels.index(value)]
    if value is None:
        return 1
    x = min(max(value, variable.low), variable.high)
    if isinstance(fuzzy, Bell):
        return 1 / (1 + abs((x - fuzzy.centre) / fuzzy.width) ** (2 * fuzzy.slope))
    points = [(fuzzy.left, 0), (fuzzy.peak, 1), (fuzzy.right, 0)]
    return np.interp(x, *zip(*(point for point in points if point[0] is not None), strict=True))


def outputs(form, row):
    terms = [
        [
            degree(fuzzy, field, form.variables[at], row[field.name])
            for (field, fuzzy), (at, _) in zip(form.sets(rule), rule.terms, strict=True)
        ]
        for rule in form.antecedents
    ]
    if form.inference == "min-max":
        return np.max([min(own) * then[0] for own, then in zip(terms, form.conclusions, strict=True)], axis=0)
    cells = [(row[form.schema.inputs[number.input].name], number.fill) for number in form.coding.numbers]
    line = [1, *(fill if cell is None else cell for cell, fill in cells)]
    strengths = np.array([np.prod(own) for own in terms])
    return strengths @ (line @ form.conclusions) / (strengths.sum() or 1)


@pytest.mark.parametrize(
    ("method", "name"),
    [("anfis", "iris"), *((method, name) for method in METHODS[1:] for name in ("wisconsin", "vote"))],
)
def test_degrees_follow_from_the_rules_one_row_at_a_time(method, name):
    model, rows = fitted(method, name), table(name)[::8]
    expected = np.clip([outputs(model.form, row) for row in rows.iter_rows(named=True)], 0, 1)
    found = model.degrees(rows)
    assert found.columns == list(model.schema.classes)
    assert_allclose(found.to_numpy(), expected, atol=1e-9)


def test_only_fuzzy_classifiers_have_degrees():
    for model in (fitted("fam", "concrete"), fitted("rbf", "iris")):
        with pytest.raises(gm.GlassmineError, match="degrees"):
            model.degrees(table("concrete"))


def test_anfis_predicts_mackey_glass():
    model, error = mackey_glass.anfis()
    assert model.size == 16
    assert error <= 0.012


def test_the_gradient_of_the_premises_equals_central_differences():
    frame = table("iris")[::3].with_columns(pl.when(pl.col("sepal_length") > 4.7).then("sepal_length"))
    targets, rng = Targets.of(task(frame, "class", {}).training), np.random.default_rng(0)
    variables = partitions(targets, 2, rng)[:2]
    premises = Premises.grid(variables).moved(rng.uniform(-0.05, 0.05, (3, 4)))
    problem = anfis._Problem.of(anfis._coding(targets.data, variables), targets).on(targets)
    rows, coefficients = premises.rows(targets), rng.normal(size=(4 * problem.coding.width, 3))

    def misses(step):
        return problem.columns(premises.moved(step).shares(rows)) @ coefficients - problem.left

    steps = 1e-6 * np.eye(12).reshape(12, 3, 4)
    expected = [np.sum(misses(step) ** 2 - misses(-step) ** 2) / 4e-6 for step in steps]
    found = premises.gradient(rows, anfis._pulls(problem, premises.shares(rows), coefficients, misses(0)))
    assert_allclose(found.ravel(), expected, rtol=1e-5, atol=1e-6)


def test_anfis_prints_a_line_in_the_tables_units_and_says_that_it_is_one():
    rng = np.random.default_rng(0)
    x = rng.uniform(1000, 3000, 200)
    noisy = gm.fit({"x": x, "y": 5 + 0.25 * x + rng.normal(size=200)}, target="y", method="anfis")
    assert "hardly better than one linear function" in str(noisy)
    assert "hardly better" not in str(fitted("anfis", "concrete"))
    clean = gm.fit({"x": x, "y": 5 + 0.25 * x}, target="y", method="anfis")
    assert clean.form.sentences()[0] == "if x is low then \ny = 5 + 0.25 × x"


def test_nefclass_tells_wisconsin_apart_with_two_rules():
    frame, fold = table("wisconsin"), np.arange(699) % 5
    right = 0
    for k in range(5):
        model = gm.fit(frame.filter(fold != k), target="class", method="nefclass", max_rules=2)
        assert model.size == 2
        right += np.sum(model.predict(frame.filter(fold == k)) == frame.filter(fold == k)["class"].to_numpy())
    assert right / 699 > 0.95


@pytest.mark.parametrize("sum_to_one", [False, True])
@pytest.mark.parametrize("name", ["wisconsin", "diabetes"])
def test_tuned_sets_keep_their_order_and_overlap(name, sum_to_one):
    for variable in fitted("nefclass", name, sum_to_one=sum_to_one).form.variables:
        assert [fuzzy.label for fuzzy in variable.sets] == ["low", "medium", "high"]
        assert all(a.peak < b.peak and b.left < a.right for a, b in pairwise(variable.sets))
        totals = variable.degrees(np.linspace(variable.low, variable.high, 50)).sum(axis=0)
        assert np.allclose(totals, 1) if sum_to_one else totals.min() > 0


@pytest.mark.parametrize("method", ["nefclass", "fam"])
def test_the_crisp_reading_has_the_fidelity_that_it_states(method):
    model, data = fitted(method, "wisconsin"), gm.read(table("wisconsin"))
    rules = model.rules()
    answers = np.full(data.n_rows, str(rules).split("under none gets '")[1].split("'")[0], object)
    for rule in list(rules)[::-1]:
        answers[rule.antecedent.truth(data).true] = rule.succedent.levels[0]
    assert rules.fidelity == pytest.approx(np.mean(answers == model.predict(data)))
    assert rules.fidelity > 0.94


def test_fam_learns_wang_and_mendels_table():
    a, b = np.mgrid[0:9, 0:9].reshape(2, -1) * 1.25
    model = gm.fit(
        {"a": a, "b": b, "y": (a + b) / 2}, target="y", method="fam", sets=3, conclusion="strongest"
    )
    assert model.size == 9
    assert model.form.variables[0].sets[1] == Triangle("medium", 0, 5, 10)
    sentences = model.form.sentences()
    assert "if b is high and a is low then y is medium, about 5" in sentences
    assert "if b is high and a is high then y is high, about 10" in sentences


def test_a_row_that_meets_no_rule_is_flagged_and_gets_the_mean():
    x = np.r_[np.linspace(0, 1, 50), np.linspace(9, 10, 50)]
    model = gm.fit({"x": x, "y": 2 * x}, target="y", method="fam")
    assert model.explain({"x": [5.0]}) == ["no rule holds, so it gets the training mean"]
    assert model.predict({"x": [5.0]}) == pytest.approx([10])


@pytest.mark.parametrize("method", METHODS)
def test_a_hundred_columns_give_a_few_rules_on_the_right_inputs(method):
    x = np.random.default_rng(0).normal(size=(900, 100))
    frame = pl.DataFrame(x).with_columns(y=x[:, 17] + x[:, 62] > 0)
    model = gm.fit(frame[:600], target="y", method=method)
    assert model.size <= 30
    assert set(model.importance()["input"][:2]) == {"column_17", "column_62"}
    assert np.mean(model.predict(frame[600:]) == frame[600:, "y"].to_numpy()) > 0.87


@pytest.mark.parametrize("method", METHODS)
def test_max_rules_is_kept(method):
    assert fitted(method, "glass", max_rules=3).size <= 3


@pytest.mark.parametrize(("named", "blank"), [([1], None), ([0, 1], None), ([1, -1], True), ([0, -1], True)])
def test_a_level_called_missing_is_not_a_missing_cell(named, blank):
    field, degrees = Field("state", "nominal", ("found", "missing")), np.zeros(3)
    degrees[named] = 1
    assert graded(field, degrees, np.array(named)).core(field).missing is blank

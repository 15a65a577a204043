"""AQ, CN2 and CN4: against slow twins, Orange's stored results and their own promises."""

from itertools import combinations, product

import numpy as np
import polars as pl
import pytest
from rules.models import accuracy, fit
from rules.problems import ORANGE_TABLES, on_oranges_folds, oranges
from samples import reference, table

import glassmine as gm
from glassmine.logic.condition import conditions, conjuncts

HISTORICAL = {"alpha": 1, "min_leaf": 1, "simplify": False}


def first_columns(model):
    return {condition.column for condition in conditions(model.rules()[0].antecedent)}


def random_table(seed, rows=120, classes=2):
    rng = np.random.default_rng(seed)
    cells = {name: rng.choice(["p", "q", "r"], rows) for name in "abc"}
    shift = (cells["a"] == "p") & (cells["b"] != "q")
    labels = np.where(rng.random(rows) < 0.6, shift, rng.integers(classes, size=rows))
    return pl.DataFrame(cells).with_columns(y=pl.Series(np.array(["u", "v", "w"])[labels]))


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("quality", ["laplace", "m-estimate"])
@pytest.mark.parametrize("seed", range(3))
def test_a_wide_beam_finds_the_best_pair_of_selectors(seed, quality, classes):
    frame = random_table(seed, classes=classes)
    frame = frame.with_columns(
        pl.col("a", "b", "c").replace("r", "q"), d=frame["a"] == "r", e=frame["b"] == "r"
    )
    frame = frame.select(pl.exclude("y"), "y")
    labels = np.unique(frame["y"], return_inverse=True)[1]

    def merit(covered):
        counts = np.bincount(labels[covered], minlength=classes)
        if quality == "laplace":
            return (counts.max() + 1) / (counts.sum() + classes)
        return (counts.max() + 5 * np.mean(labels == counts.argmax())) / (counts.sum() + 5)

    selectors = [(cells == level).to_numpy() for cells in frame[:, :-1] for level in cells.unique()]
    covers = [*selectors, *(one & other for one, other in combinations(selectors, 2))]
    first = fit(frame, "cn2", quality=quality, m=5, beam=100, max_length=2, **HISTORICAL).rules()[0]
    found = first.antecedent.truth(gm.read(frame)).true
    assert merit(found) == pytest.approx(max(merit(cover) for cover in covers if cover.any()))


def test_the_historical_settings_give_oranges_list_on_weather():
    model = fit("weather", "cn2", quality="laplace", **HISTORICAL)
    assert [rule.cover for rule in model.rules()][:2] == [5, 4]
    assert str(model.rules()[0].antecedent) == "outlook != sunny and windy = false"
    assert accuracy(model, table("weather")) == 1


def test_entropy_prefers_pure_rules():
    *rules, _ = fit("iris", "cn2", quality="entropy", **HISTORICAL).rules()
    assert {rule.table.confidence for rule in rules} == {1}


@pytest.mark.parametrize("kind", ["ordered", "unordered"])
def test_cn2_is_as_accurate_as_orange_with_fewer_rules(kind):
    ours = np.array([on_oranges_folds(table(name), ordered=kind == "ordered") for name in ORANGE_TABLES])
    theirs = np.array(
        [oranges(reference("rules/orange_cn2"), name, f"{kind}_laplace") for name in ORANGE_TABLES]
    )
    assert (ours[:, 0] >= theirs[:, 0]).all()
    assert (ours[:, 1] <= theirs[:, 1]).all()


def test_the_significance_test_turns_at_the_chi_square_quantile():
    # Either level has 14 of 20 in one class: 2(14 ln 1.4 + 6 ln 0.6) = 3.291, so p = 0.0697.
    frame = pl.DataFrame({"x": ["a"] * 20 + ["b"] * 20, "y": ["u"] * 14 + ["v"] * 20 + ["u"] * 6})
    assert fit(frame, "cn2", alpha=0.070).size == 2
    silent = fit(frame, "cn2", alpha=0.069)
    assert silent.size == 1
    assert "No rule was found that is significant" in str(silent)


def test_unordered_rules_pool_their_counts():
    model, data = fit("vote", "cn2", ordered=False), gm.read(table("vote"))
    holds = np.array([rule.antecedent.truth(data).true for rule in model.rules()][:-1])
    classes = (table("vote")["class"].to_numpy()[:, None] == ["democrat", "republican"]).astype(int)
    pooled, some = holds.T @ (holds @ classes), holds.any(axis=0)
    assert (
        model.predict(data)[some] == np.array(["democrat", "republican"])[pooled.argmax(axis=1)][some]
    ).all()


def test_dropping_misleading_unordered_rules_helps():
    simple, whole = (fit("soybean", "cn2", ordered=False, simplify=choice) for choice in (True, False))
    assert simple.size < whole.size
    assert accuracy(simple, table("soybean")) > 0.9


def test_cn4_finds_an_interval_in_one_step():
    frame = pl.DataFrame({"x": np.arange(300) % 30 + 0.5}).with_columns(y=pl.col("x").is_between(5, 22))
    assert str(fit(frame, "cn4", max_length=1).rules()[0].antecedent) == "5 < x <= 22"
    assert "5 < x" not in str(fit(frame, "cn2", max_length=1).rules()[0].antecedent)


# Of the known cells, a quarter are `a`. The blanks are in a's class.
HOLED = pl.DataFrame({"x": ["a"] * 20 + ["b"] * 60 + [None] * 12, "y": ["u"] * 20 + ["v"] * 60 + ["u"] * 12})


@pytest.mark.parametrize(
    ("treatment", "test", "cover"),
    [
        ("value", "x = b", 60),
        ("ignore", "x = b", 60),
        ("common", "x = b or missing", 72),
        ("fraction", "x = b", 69),
        ("any", "x = b or missing", 72),
    ],
)
def test_treatments_of_unknown_values(treatment, test, cover):
    model = fit(HOLED, "cn4", unknown=treatment, ordered=False, simplify=False)
    found = {str(rule.antecedent): rule.cover for rule in model.rules()}
    assert found[test] == pytest.approx(cover)
    other = {"value": ("x = a or missing", 32), "any": ("x = a or missing", 32), "fraction": ("x = a", 23)}
    test, cover = other.get(treatment, ("x = a", 20))
    assert found[test] == pytest.approx(cover)


def test_a_fraction_of_a_row_goes_on_to_later_rules():
    model = fit(HOLED, "cn4", unknown="fraction")
    a, b, blank = model.predict_proba({"x": ["a", "b", None]}).to_numpy()
    np.testing.assert_allclose(blank, a / 4 + 3 * b / 4)


def test_ignoring_says_how_many_rows_and_refuses_to_ignore_all():
    assert any("ignores 12 rows" in n.text for n in fit(HOLED, "cn4", unknown="ignore").notices)
    everywhere = HOLED.select(pl.when(pl.col("x").is_null()).then(pl.int_range(92) % 3).alias("z"), pl.all())
    with pytest.raises(gm.GlassmineError, match="Every row has a missing cell"):
        fit(everywhere, "cn4", unknown="ignore")


def test_costs_of_inputs():
    costs = {"petal_length": 1000, "sepal_length": 1000, "sepal_width": 1000}
    assert first_columns(fit("iris", "cn4")) == {"petal_length"}
    assert first_columns(fit("iris", "cn4", input_costs=costs, cost_weight=1)) == {"petal_width"}
    assert str(fit("iris", "cn4", input_costs=costs, cost_weight=0)) == str(fit("iris", "cn4"))
    with pytest.raises(gm.GlassmineError, match="Did you mean 'petal_width'"):
        fit("iris", "cn4", input_costs={"petal_widht": 1})


@pytest.mark.parametrize("trim", ["general", "minimal", "specific"])
@pytest.mark.parametrize("name", ["weather", "iris", "glass", "vote", "wisconsin"])
def test_aq_without_noise_handling_makes_no_training_error(name, trim):
    model = fit(name, "aq", noise=False, trim=trim)
    assert accuracy(model, table(name)) == 1
    assert {rule.table.confidence for rule in list(model.rules())[:-1]} == {1}


def test_aq_separates_neighbouring_values_of_random_classes():
    rng = np.random.default_rng(0)
    frame = pl.DataFrame({"x": rng.normal(size=300), "y": rng.choice(["u", "v", "w"], 300)})
    assert accuracy(fit(frame, "aq", noise=False), frame) == 1


def test_aq_gives_equal_rows_to_their_majority():
    frame = pl.DataFrame({"x": list("aaabbb"), "y": list("uuvvvu")})
    assert fit(frame, "aq", noise=False).predict({"x": ["a", "b"]}).tolist() == ["u", "v"]


def test_trimming_narrows_a_rule_and_keeps_its_rows():
    general, minimal, specific = (
        fit("iris", "aq", noise=False, trim=trim).rules()[0] for trim in ("general", "minimal", "specific")
    )
    assert general.cover == minimal.cover == specific.cover == 50
    assert len(conjuncts(general.antecedent)) == len(conjuncts(minimal.antecedent)) == 1
    assert minimal.antecedent.high <= general.antecedent.high
    assert len({condition.column for condition in conditions(specific.antecedent)}) == 4


def test_noise_handling_gives_far_fewer_rules():
    assert 3 * fit("diabetes", "aq").size < fit("diabetes", "aq", noise=False).size


def test_the_lexicographic_evaluation_follows_its_criteria():
    def sizes(**settings):
        return fit(table("glass")[::3], "aq", noise=False, **settings).size

    assert sizes(criteria=["new", "selectors"]) == sizes() < sizes(criteria=["negatives"])
    assert sizes(tolerances=[1]) == sizes(criteria=["selectors"]) != sizes()
    with pytest.raises(gm.GlassmineError, match="more `tolerances` than the criteria"):
        sizes(tolerances=[0, 0, 0])


def test_flexible_matching_gives_an_uncovered_row_to_the_nearest_rule():
    rows = [
        row for row in product("pq", repeat=3) if len(set(row)) == 1 for _ in range(9 if "p" in row else 5)
    ]
    frame = pl.DataFrame(rows, schema=list("abc"), orient="row").with_columns(y=pl.col("a") + "!")
    new = {"a": ["q"], "b": ["q"], "c": ["p"]}
    strict, flexible = (fit(frame, "aq", noise=False, trim="specific", flexible=f) for f in (False, True))
    assert (strict.predict(new)[0], flexible.predict(new)[0]) == ("p!", "q!")
    assert "the nearest is" in flexible.score(new, explain=True)["reason"][0]

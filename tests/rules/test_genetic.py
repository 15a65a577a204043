"""The Pittsburgh and the Michigan learner."""

import numpy as np
import pytest
from rules.models import accuracy, fit
from rules.problems import multiplexer
from samples import INPUTS, table

import glassmine as gm
from glassmine.logic.condition import conditions

BOTH = pytest.mark.parametrize("method", ["pittsburgh", "michigan"])
BRIEF = {"pittsburgh": {"generations": 0}, "michigan": {"presentations": 1}}


@pytest.mark.parametrize("seed", range(3))
def test_michigan_learns_the_multiplexer_exactly(seed):
    bits = multiplexer()
    model = fit(bits, "michigan", random_state=seed)
    assert accuracy(model, bits) == 1
    assert model.size <= 20
    assert "Compacted from a population of" in str(model)


def test_pittsburgh_learns_the_small_multiplexer():
    assert accuracy(fit(multiplexer(2), "pittsburgh"), multiplexer(2)) == 1


def test_the_best_fitness_never_falls_and_is_that_of_the_printed_list():
    model = fit("vote", "pittsburgh", parsimony=2, min_leaf=1)
    best = model.form.history["best list"]
    assert (np.diff(best) >= 0).all()
    tests = sum(len(list(conditions(rule.antecedent))) for rule in model.rules())
    assert best[-1] == pytest.approx(accuracy(model, table("vote")) - 2 * tests / 435, abs=1e-6)


@BOTH
def test_the_seed_alone_decides(method):
    first, again, other = (
        str(fit("glass", method, random_state=seed, n_jobs=threads))
        for seed, threads in ((0, 1), (0, 4), (1, 1))
    )
    assert first == again != other


def found_and_precision(model):
    flagged = model.predict(table("diabetes")) == "tested_positive"
    ill = (table("diabetes")["class"] == "tested_positive").to_numpy()
    return flagged[ill].mean(), ill[flagged].mean()


def test_pittsburgh_follows_its_fitness():
    measures = ("precision", "accuracy", {"accuracy": 1, "completeness": 1}, "completeness")
    found, precision = np.array(
        [found_and_precision(fit("diabetes", "pittsburgh", fitness=f)) for f in measures]
    ).T
    assert (np.diff(found) > 0).all()
    assert (np.diff(precision) < 0).all()


def test_an_interesting_rule_may_conclude_a_minority():
    model = gm.fit(INPUTS / "rare_class.csv", target="result", method="pittsburgh", fitness="interestingness")
    assert "line = D" in model.rules()[0].statement
    assert model.rules()[0].succedent.levels == ("fault",)


@pytest.mark.parametrize("fitness", ["accuracy", "interestingness", {"precision": 2, "completeness": 1}])
def test_michigan_follows_its_fitness(fitness):
    precise, broad = (
        fit("diabetes", "michigan").rules()[0],
        fit("diabetes", "michigan", fitness=fitness).rules()[0],
    )
    assert broad.cover > precise.cover
    assert broad.table.confidence < precise.table.confidence


@BOTH
def test_a_first_generation_from_another_model(method):
    bits = multiplexer(2)
    teacher = fit(bits, "aq", noise=False)
    settings = BRIEF[method] | ({"alpha": 1} if method == "michigan" else {})
    assert accuracy(fit(bits, method, start=str(teacher), **settings), bits) == 1
    assert accuracy(fit(bits, method, **settings), bits) < 0.9


@BOTH
@pytest.mark.parametrize("start", ["random", "cn2", "cart"])
def test_every_start_leads_to_a_good_list(method, start):
    assert accuracy(fit("iris", method, start=start), table("iris")) >= 0.95


@BOTH
def test_mistaken_settings_are_refused(method):
    with pytest.raises(gm.GlassmineError, match="`start` is 'rows', 'random'"):
        fit("iris", method, start="row")
    with pytest.raises(gm.GlassmineError, match="needs a positive weight"):
        fit("iris", method, fitness={"accuracy": 0})


@BOTH
def test_fitness_is_plotted_by_generation(method, tmp_path):
    model = fit("iris", method)
    model.save(tmp_path / "model.json")
    gm.load(tmp_path / "model.json").plot(kind="fitness").save(tmp_path / "fitness.svg")
    drawn = (tmp_path / "fitness.svg").read_text(encoding="utf-8")
    assert all(label in drawn for label in model.form.history)


def test_other_rule_sets_have_no_fitness_to_plot():
    with pytest.raises(gm.GlassmineError, match="Only pittsburgh and michigan"):
        fit("iris", "cn2").plot(kind="fitness")


def test_the_first_generation_may_come_from_a_model():
    iris = gm.datasets.iris()
    for source in (gm.fit(iris, "class", "cn2"), gm.fit(iris, "class", "cart")):
        given = (source, str(source if source.method == "cn2" else source.rules()))
        one, other = (str(gm.fit(iris, "class", "pittsburgh", start=start)) for start in given)
        assert one == other


def test_a_long_table_is_bred_on_a_sample_and_counted_on_every_row(monkeypatch):
    monkeypatch.setattr("glassmine.learners.rules.pittsburgh.MOST_ROWS", 100)
    vote = table("vote")
    model = fit(vote, "pittsburgh")
    assert any("bred on 100 of the rows" in notice.text for notice in model.notices)
    assert model.form.counts.sum() == len(vote)
    assert accuracy(model, vote) > 0.93
    assert fit(vote, "pittsburgh", min_leaf=120).size > 1

import dataclasses

import numpy as np
import polars as pl
import pytest
from samples import INPUTS, table
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.neighbors import KNeighborsClassifier

import glassmine as gm
from glassmine.api.calls import task
from glassmine.evaluation.comparison import run_contest
from glassmine.evaluation.trials import Arena
from glassmine.evaluation.validation import Validation, make_plan, settled
from glassmine.forms.form import Prediction
from glassmine.learners.networks import mlp


def training(frame, target="y"):
    return task(frame, target, {}).training


def noise(rows, seed=0, columns=3):
    rng = np.random.default_rng(seed)
    inputs = {f"x{i}": rng.normal(size=rows) for i in range(columns)}
    return pl.DataFrame(inputs | {"y": rng.permutation(np.resize(["no", "yes"], rows))})


@dataclasses.dataclass
class NearestMean:
    """Learns from one column, and is quick enough to be fitted thousands of times."""

    column: str
    means: tuple = ()

    def fit(self, data):
        x = data[self.column].cells
        return NearestMean(self.column, tuple(x[data.target.cells == c].mean() for c in (0, 1)))

    def predict(self, data):
        nearest = np.abs(data[self.column].cells[:, None] - self.means).argmin(axis=1)
        return Prediction(nearest, np.eye(2)[nearest])


def contest(frame, seed, **wishes):
    data, wishes = training(frame), Validation(**wishes)
    arena = Arena(data, make_plan(data, wishes, seed), seed)
    return run_contest(arena, {column.name: NearestMean(column.name) for column in data.inputs}, wishes)


def test_equally_good_methods_are_rarely_called_different(monkeypatch):
    monkeypatch.setattr("glassmine.evaluation.winner.MOST_DRAWS", 1)
    equal = pl.col("x0", "x1") + (pl.col("y") == "yes")
    runs = [
        contest(noise(200, seed, 2).with_columns(equal), seed, folds=10, repeats=1) for seed in range(100)
    ]
    assert sum(run.between[0].verdict != "cannot tell" for run in runs) <= 8
    assert np.mean([run.learnt for run in runs]) > 0.9


def test_the_winner_among_fifty_on_random_labels_is_corrected_to_chance(monkeypatch):
    monkeypatch.setattr("glassmine.evaluation.comparison.differences", lambda *arguments: ())
    monkeypatch.setattr("glassmine.evaluation.winner.MOST_DRAWS", 100)
    runs = [contest(noise(200, seed, 50), seed, folds=5) for seed in range(6)]
    assert np.mean([run.best.score for run in runs]) > 0.57
    assert np.mean([run.expected[0] for run in runs]) == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize(
    ("rows", "expected"),
    [(20, (10, 3, None)), (2000, (10, 2, None)), (30_000, (5, 1, None)), (120_000, (None, None, 0.25))],
)
def test_the_scheme_suits_the_size(rows, expected):
    chosen = settled(training(noise(rows)), Validation())
    assert (chosen.folds, chosen.repeats, chosen.holdout) == expected


def test_folds_are_stratified_and_repeated_identifiers_stay_together():
    data = training(gm.datasets.wisconsin(), "class")
    plan, ids = make_plan(data, Validation(), 0), gm.datasets.wisconsin()["id"].cells
    assert "same 'id' together" in plan.description
    for split in plan.splits:
        assert not set(ids[split.train]) & set(ids[split.test])
        assert len(split.train) + len(split.test) == 699
        assert abs(data.target.cells[split.test].sum() - 24.1) < 3


def test_time_order_trains_only_on_the_past():
    frame = noise(200).with_columns(day=pl.Series(np.random.default_rng(1).integers(0, 40, 200)))
    plan, days = make_plan(training(frame), Validation(order="day"), 0), frame["day"].to_numpy()
    assert len(plan.splits) == 5
    assert all(days[split.train].max() < days[split.test].min() for split in plan.splits)


@pytest.mark.parametrize(
    ("options", "test"),
    [
        ({"folds": 3}, "corrected-t"),
        ({"holdout": 0.3}, "mcnemar"),
        ({"holdout": 0.3, "metric": "auc"}, "delong"),
        ({"holdout": 0.3, "groups": "age"}, "paired-t"),
        ({"test_data": table("diabetes")[500:]}, "mcnemar"),
        ({"order": "age"}, "diebold-mariano"),
    ],
)
def test_each_scheme_has_its_test_and_refuses_others(options, test):
    result = gm.compare(table("diabetes")[:500], "class", ["cart", "logistic"], **options)
    assert result.contest.judge.test == test
    assert result.contest.best.low < result.contest.best.score < result.contest.best.high
    assert result.contest.best.score > result.contest.baseline.score
    with pytest.raises(gm.GlassmineError, match=f"'wilcoxon' is not valid.*Use '{test}'"):
        gm.compare(table("diabetes"), "class", ["cart"], test="wilcoxon", **options)


def test_selection_inside_the_folds_cannot_learn_from_noise():
    steps = [{"step": "select", "top": 5}]
    assert not gm.compare(noise(100, columns=400), "y", ["logistic"], prepare=steps, folds=5).learnt


def test_equivalence_needs_a_margin():
    twins = {"one": {"method": "logistic"}, "other": {"method": "logistic"}}
    verdicts = [
        gm.compare(table("diabetes"), "class", twins, folds=5, margin=margin).differences()["verdict"][0]
        for margin in (None, 0.01)
    ]
    assert verdicts == ["cannot tell", "equivalent"]


def test_a_perfect_model_beats_the_baseline_although_no_fold_varies():
    frame = noise(100).with_columns(x0=pl.col("y") == "yes")
    assert gm.compare(frame, "y", ["cart"], folds=5).learnt


def test_the_recommended_model_is_the_smallest_that_is_as_good():
    methods = {
        "stump": {"method": "cart", "max_depth": 1},
        "cart": {},
        "full": {"method": "cart", "prune": None, "cp": 0, "min_split": 2, "min_leaf": 1},
    }
    result = gm.compare(gm.datasets.iris(), "class", methods, folds=5)
    assert {name: model.size for name, model in result.models.items()}["full"] > 5
    assert result.model.size == 3


def test_a_number_is_scored_against_the_mean():
    board = gm.compare(table("concrete"), "compressive_strength", ["linear", "cart"], folds=5).to_frame()
    scores = {row["method"]: row for row in board.to_dicts()}
    assert scores["baseline"]["rmse"] == pytest.approx(16.7, abs=0.05)
    assert scores["baseline"]["r2"] == 0
    assert scores["linear"]["r2"] == pytest.approx(0.60, abs=0.02)
    assert scores["linear"]["blanked"] > scores["linear"]["rmse"]


def test_a_rare_class_is_compared_by_ranking_and_shows_its_baseline():
    result = gm.compare(INPUTS / "rare_class.csv", "result", ["cart", "logistic"], folds=10)
    assert result.learnt
    assert result.contest.judge.metric.name == "auc"
    assert "97.0%" in str(result)


def test_a_class_of_one_row_gives_no_undefined_score():
    board = gm.compare(INPUTS / "single_member_class.csv", "state", ["cart", "logistic"], folds=5).to_frame()
    assert board["accuracy"].to_list()[:2] == pytest.approx([580 / 601] * 2, abs=0.01)


def test_the_same_result_for_any_thread_count():
    one, two = (gm.compare(table("glass"), "type", ["cart", "c50"], folds=4, n_jobs=n) for n in (1, 2))
    assert one.to_frame().drop("fit_seconds").equals(two.to_frame().drop("fit_seconds"))


class Broken(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        raise RuntimeError("out of order")


def test_rivals_join_and_one_that_fails_is_reported():
    result = gm.compare(table("vote"), "class", ["cart", KNeighborsClassifier(), Broken()], folds=3)
    scores = dict(result.to_frame().select("method", "accuracy").rows())
    assert scores["KNeighborsClassifier"] > 0.88
    assert result.contest.failures == {"Broken": "RuntimeError: out of order"}


def test_a_time_limit_keeps_what_has_finished():
    result = gm.compare(gm.datasets.iris(), "class", ["cart", "logistic"], folds=3, time=1e-6)
    assert list(result.models) == ["cart"]
    assert "`time`" in result.contest.failures["logistic"]


def test_reduction_finds_the_inputs_that_matter():
    frame = noise(400, columns=8).with_columns(y=pl.col("x2") + pl.col("x5") > 0)
    result = gm.compare(frame, "y", ["logistic"], folds=4, reduce=True)
    assert result.reduction.inputs == ("x2", "x5")
    assert result.reduction.kept["x2"] == result.reduction.kept["x5"] == 1
    assert [field.name for field in result.reduced.model.schema.inputs] == ["x2", "x5"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": ["crat"]}, "Did you mean 'cart'"),
        ({"methods": ["cart"], "fold": 3}, "Did you mean 'folds'"),
        ({"methods": ["cart"], "folds": 1}, "'folds' cannot be 1"),
        ({"methods": ["cart"], "folds": 5, "holdout": 0.2}, "different validation schemes"),
        ({"methods": ["cart"], "metric": "rmse"}, "no metric"),
        ({"methods": ["cart", "linear"]}, "linear cannot predict classes"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(gm.GlassmineError, match=message):
        gm.compare(gm.datasets.iris(), "class", **options)


def test_evaluate_counts_an_unseen_class_as_a_mistake():
    iris = table("iris")
    result = gm.evaluate(gm.fit(iris.head(100), "class"), iris)
    assert result["accuracy"] == pytest.approx(2 / 3)
    assert result.confusion().drop("actual").to_numpy().sum(axis=1).tolist() == [50, 50, 50]


def test_a_network_is_trained_once_for_both_of_its_methods_and_no_result_changes(monkeypatch):
    def compared(*methods, **variants):
        return gm.compare(
            table("iris"), target="class", methods=list(methods) or variants, folds=3, repeats=1
        )

    alone, trained, train = compared("mlp-rules"), [], mlp._train
    monkeypatch.setattr(mlp, "_train", lambda *given: trained.append(1) or train(*given))
    both = compared("mlp", "mlp-rules")
    assert len(trained) == 4
    assert str(both.models["mlp-rules"]) == str(alone.models["mlp-rules"])
    compared(small={"method": "mlp", "hidden": 2}, large={"method": "mlp", "hidden": 3})
    assert len(trained) == 4 + 8

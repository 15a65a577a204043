"""Scores and tests against R, statsmodels and scikit-learn."""

import math

import numpy as np
import polars as pl
import pytest
from pytest import approx
from samples import reference

import glassmine as gm
from glassmine.base.tails import holm
from glassmine.data.schema import Cost, Field, Schema
from glassmine.evaluation import significance
from glassmine.evaluation.assessment import Assessment
from glassmine.evaluation.outcomes import Outcomes
from glassmine.evaluation.scores import AUC

SCORES = reference("statistics/scores_diabetes")
TESTS = reference("statistics/tests_and_metrics")
CV = reference("statistics/cv_wisconsin")
Y = np.array(SCORES["y"])


def outcomes(model, rows=slice(None), weights=None, costs=()):
    p = np.array(SCORES[model], dtype=float)[rows]
    schema = Schema((), Field("y", "nominal", ("0", "1")), "1", costs)
    weights = np.ones(len(p)) if weights is None else weights
    return Outcomes(schema, Y[rows], (p >= 0.5).astype(int), np.column_stack([1 - p, p]), weights)


def right(model):
    return outcomes(model).predicted == Y


@pytest.mark.parametrize("model", ["a", "b"])
def test_measures(model):
    expected, assessment = dict(TESTS[f"metrics_{model}"]), Assessment(outcomes(model))
    assert assessment.confusion.ravel().tolist() == [expected.pop(cell) for cell in ("tn", "fp", "fn", "tp")]
    assert {name: assessment.measures[name].value for name in expected} == approx(expected, rel=1e-6)
    auc = assessment.measures["auc"]
    assert [auc.low, auc.high] == approx(SCORES[f"roc_{model}"]["ci95"], rel=1e-8)


def test_hosmer_lemeshow_on_held_out_rows():
    found = Assessment(outcomes("a")).measures["hosmer_lemeshow_p"].value
    assert found == approx(SCORES["hosmer_lemeshow_a"]["p_external"], rel=1e-6)


def test_wilson_interval():
    accuracy = Assessment(outcomes("a")).measures["accuracy"]
    assert [accuracy.low, accuracy.high] == approx(SCORES["accuracy_a"]["wilson"], rel=1e-8)


def test_a_whole_weight_scores_as_repeated_rows():
    times = np.arange(len(Y)) % 3 + 1
    weighted = Assessment(outcomes("b", weights=times.astype(float))).measures
    repeated = Assessment(outcomes("b", np.repeat(np.arange(len(Y)), times))).measures
    del repeated["hosmer_lemeshow_p"]  # not given for weighted rows
    assert {n: m.value for n, m in weighted.items()} == approx({n: m.value for n, m in repeated.items()})


def test_an_empty_denominator_is_undefined_not_zero():
    measures = Assessment(outcomes("a", np.flatnonzero(Y == 0))).measures
    assert math.isnan(measures["sensitivity"].value)
    assert measures["auc"].text(measures["auc"].value) == "undefined"


def test_costs_imply_a_cutoff():
    measures = Assessment(outcomes("a", costs=(Cost("1", "0", 5),))).measures
    assert measures["cutoff"].value == approx(1 / 6)
    assert measures["cost"].value == approx((5 * 36 + 14) / 268)


def test_gains_share_out_ties_whatever_the_row_order():
    gains = Assessment(outcomes("c")).gains(revenue=10, cost=1)
    flagged = np.array(SCORES["c"]) == 1
    assert gains["response"][0] == approx(Y[flagged].mean())
    assert gains.row(-1, named=True)["profit"] == approx(10 * Y.sum() - len(Y))
    assert Assessment(outcomes("c", np.argsort(Y))).gains(revenue=10, cost=1).equals(gains)


def test_paired_delong():
    a, b = outcomes("a"), outcomes("b")
    found = significance.delong(AUC(a) - AUC(b), AUC.influence(a) - AUC.influence(b))
    assert math.exp(found.log_p) == approx(SCORES["delong"]["p"], rel=1e-8)
    assert found.interval() == approx(SCORES["delong"]["diff_ci95"], rel=1e-7)


def test_mcnemar_cochran_and_holm():
    log_p = [significance.mcnemar(right(one), right(other)).log_p for one, other in ("ab", "ac", "bc")]
    assert np.exp(log_p) == approx(TESTS["mcnemar_exact"], rel=1e-8)
    assert np.exp(holm(log_p)) == approx(TESTS["mcnemar_holm"], rel=1e-8)
    assert np.exp(holm(np.log(TESTS["holm"]["p"]))) == approx(TESTS["holm"]["adjusted"])
    assert significance.mcnemar(right("a"), right("a")).log_p == 0
    q = significance.cochran_q(np.column_stack([right(model) for model in "abc"]))
    assert {"q": q.statistic, "df": q.df, "p": math.exp(q.log_p)} == approx(TESTS["cochran_q"], rel=1e-8)


def test_friedman_across_data_sets():
    expected = TESTS["friedman"]
    ranked = gm.compare_across(pl.DataFrame(expected["table"], schema=["a", "b", "c"], orient="row"))
    assert (ranked.friedman.statistic, math.exp(ranked.friedman.log_p)) == approx(
        (expected["chi2"], expected["p"])
    )
    assert ranked.ranks["method"].to_list() == ["c", "a", "b"]
    assert "cannot tell" in str(ranked)


@pytest.mark.parametrize("score", ["accuracy", "auc"])
def test_corrected_t(score):
    for expected in CV[f"corrected_t_{score}"]:
        first, second = (np.array(CV[score][name]) for name in expected["pair"])
        found = significance.corrected_t(first - second, 1 / 9)
        assert (found.value / found.error, math.exp(found.log_p)) == approx(
            (expected["t"], expected["p"]), rel=1e-4
        )


def test_diebold_mariano_allows_for_errors_that_follow_one_another():
    gaps = np.convolve(np.random.default_rng(0).normal(0.02, size=1003), np.ones(4), "valid")
    centred = gaps - gaps.mean()
    covariances = [centred[lag:] @ centred[: len(gaps) - lag] / len(gaps) for lag in range(11)]
    variance = covariances[0] + 2 * sum((1 - lag / 11) * covariances[lag] for lag in range(1, 11))
    found = significance.diebold_mariano(gaps.mean(), centred / np.sqrt(1000 * 999))
    assert found.error == approx(np.sqrt(variance / 1000))
    assert found.error > 1.5 * gaps.std() / np.sqrt(1000)

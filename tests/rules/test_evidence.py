"""ITRule and ESOD against direct evaluations of their formulas."""

import math
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from rules.models import accuracy, fit
from samples import reference, table
from scipy.special import expit, logit

import glassmine as gm
from glassmine.learners.rules import evidence
from glassmine.logic.condition import conditions

STORED = reference("rules/itrule_kex_examples")
WHOLE_LIST = {"select": False, "subsumed": True, "min_leaf": 1}


def named(rule):
    """An antecedent as the stored examples write it, in lower case."""
    return "&".join(f"{c.column}({c.levels[0]})" for c in conditions(rule.antecedent)).lower()


def j_measure(right, cover, own, total):
    pairs = ((right, own), (cover - right, total - own))
    return sum(n / total * math.log2(n / cover / (whole / total)) for n, whole in pairs if n)


def j_of(rule):
    a, b, c, d = (getattr(rule.table, cell) for cell in "abcd")
    return j_measure(a, a + b, a + c, a + b + c + d)


@pytest.mark.parametrize("case", STORED["itrule"], ids=lambda case: case["data"])
def test_itrule_equals_the_stored_examples(case):
    name = case["data"].removesuffix(".csv")
    *rules, _ = fit(name, "itrule", top=case["K"], max_length=case["max_length"], **WHOLE_LIST).rules()
    assert {(named(r), r.succedent.levels[0], r.table.a, r.table.b) for r in rules} == {
        (text.lower().replace(" ", ""), head, p, n) for text, head, p, n, _ in case["rules"]
    }
    assert list(map(j_of, rules)) == pytest.approx([row[-1] for row in case["rules"]], abs=1e-8)


@pytest.mark.parametrize("subsumed", [True, False])
@pytest.mark.parametrize(("name", "top"), [("vote", 5), ("vote", 80), ("soybean", 40)])
def test_the_bounded_search_equals_the_exhaustive_one(name, top, subsumed):
    frame = table(name)
    frame = frame.select(*frame.columns[1:8], frame.columns[-1])
    labels = np.unique(frame[:, -1], return_inverse=True)[1]
    totals, measures = np.bincount(labels), {}
    covers = {
        (cells.name, level): cells.eq_missing(level).to_numpy()
        for cells in frame[:, :-1]
        for level in cells.drop_nulls().unique()
    }
    for literals in (chosen for length in (1, 2, 3) for chosen in combinations(covers, length)):
        counts = np.bincount(labels[np.all([covers[k] for k in literals], axis=0)], minlength=len(totals))
        for head in np.flatnonzero(counts * len(labels) > counts.sum() * totals):
            measures[literals, head] = j_measure(counts[head], counts.sum(), totals[head], len(labels))
    every = [
        j
        for (literals, head), j in measures.items()
        if subsumed or all(measures.get((part, head), 0) < j - 1e-12 for part in evidence.parts_of(literals))
    ]
    *rules, _ = fit(frame, "itrule", top=top, max_length=3, **WHOLE_LIST | {"subsumed": subsumed}).rules()
    assert list(map(j_of, rules)) == pytest.approx(sorted(every, reverse=True)[:top], abs=1e-11)


def test_the_bound_cuts_the_search_short(monkeypatch):
    extended, extensions = [], evidence.extensions

    def spy(rows, parents, least):
        extended.append(len(parents))
        return extensions(rows, parents, least)

    monkeypatch.setattr(evidence, "extensions", spy)
    fit("vote", "itrule", top=5, max_length=3)
    assert extended[2] < 120  # of 480 pairs


def test_selection_keeps_few_rules_and_predicts_better():
    selected, listed = fit("vote", "itrule"), fit("vote", "itrule", select=False, top=50)
    assert selected.size < listed.size == 51
    assert accuracy(selected, table("vote")) > accuracy(listed, table("vote"))


@pytest.mark.parametrize("case", STORED["kex"], ids=lambda case: f"{case['data']}-{case['max_length']}")
def test_esod_equals_the_stored_examples(case):
    name, wanted = case["data"].removesuffix(".csv"), case["class"]
    given = {"max_length": case["max_length"], "min_leaf": case["min_frequency"], "alpha": case["alpha"]}
    model = fit(name, "esod", guard=False, **given)
    assert model.size == case["n_rules"]
    assert accuracy(model, table(name)) == pytest.approx(case["training_accuracy"], abs=1e-6)
    if "rules" in case:
        *rules, _ = model.rules()
        found = {named(r): expit(r.weight if wanted in r.succedent.levels else -r.weight) for r in rules}
        found[""] = (table(name)[:, -1] == wanted).mean()
        stored = {text.lower().replace(" ", ""): weight for text, *_, weight in case["rules"]}
        assert found == pytest.approx(stored, abs=1e-6)


def test_the_guard_prevents_the_overshoot():
    assert accuracy(fit("vote", "esod", max_length=2), table("vote")) > 0.95


def test_weights_compose_to_the_validity_of_each_level():
    counts = {"a": (30, 10, 5), "b": (5, 10, 40), "c": (8, 50, 6)}
    rows = [(x, y) for x, own in counts.items() for y, n in zip("uvw", own, strict=True) for _ in range(n)]
    model = fit(pl.DataFrame(rows, schema=["x", "y"], orient="row"), "esod", alpha=1, guard=False)
    shares = np.array(list(counts.values()))
    odds = np.exp(logit(shares / shares.sum(axis=1, keepdims=True)))
    found = model.predict_proba({"x": list(counts)}).to_numpy()
    np.testing.assert_allclose(found, odds / odds.sum(axis=1, keepdims=True), atol=1e-5)
    assert "A negative weight is evidence against" in str(model)


def test_too_many_conjunctions_are_refused(monkeypatch):
    monkeypatch.setattr(evidence, "MOST_CONJUNCTIONS", 100)
    with pytest.raises(gm.GlassmineError, match="Lower `max_length`"):
        fit("vote", "esod", max_length=3)

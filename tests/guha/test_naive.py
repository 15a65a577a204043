"""The pruned search against enumeration, on random small tables and tasks."""

import math
from fractions import Fraction
from functools import cache

import naive_guha as naive
import numpy as np
import pytest

import glassmine as gm
from glassmine.search.quantifiers import BUILDERS

QUANTIFIERS = {
    "base": 4,
    "support": 0.2,
    "cover": 8,
    "founded_implication": 0.7,
    "lower_critical_implication": (0.4, 0.1),
    "upper_critical_implication": (0.8, 0.2),
    "double_founded_implication": 0.4,
    "double_lower_critical_implication": (0.25, 0.2),
    "double_upper_critical_implication": (0.6, 0.2),
    "founded_equivalence": 0.65,
    "lower_critical_equivalence": (0.5, 0.2),
    "upper_critical_equivalence": (0.75, 0.2),
    "above_average": 0.3,
    "below_average": 0.3,
    "simple_deviation": 0.5,
    "fisher": 0.2,
    "chi_square": 0.1,
}
KINDS = ("subset", "interval", "cyclic_interval", "left_cut", "right_cut", "cut")


@cache
def problem(seed, blanks, rows=26):
    """Seeds go round plain conjunctions, disjunctions, partial cedents, compound succedents and conditions."""
    rng = np.random.default_rng(seed)
    hidden = rng.integers(3, size=rows)
    columns = {}
    for name in "abcdef":
        cells = np.where(rng.random(rows) < 0.6, hidden, rng.integers(4 if name in "ab" else 3, size=rows))
        columns[name] = [None if rng.random() < blanks else int(cell) for cell in cells]

    def side(names, length, **more):
        def literal(name):
            sign = str(
                rng.choice(["positive", "positive", "negative", "both"] if name == "a" else ["positive"])
            )
            return {
                "attribute": name,
                "coefficient": str(rng.choice(KINDS)),
                "length": (1, 1 + (name in "ab")),
                "sign": sign,
            }

        return {"literals": [literal(name) for name in names], "length": length, **more}

    task = {"antecedent": side("abc", (1, 3)), "succedent": side("e", (1, 1))}
    if seed % 5 == 1:
        task["antecedent"] = side("acd", (1, 3), connective="or")
    elif seed % 5 == 2:
        parts = [side("f", (0, 1)), side("ac", (1, 2), connective="or"), side("d", (0, 1))]
        parts[1]["literals"][1]["basic"] = False
        parts[0]["literals"][0]["equivalence"] = parts[2]["literals"][0]["equivalence"] = "pair"
        task["antecedent"] = {"parts": parts, "length": (2, 3)}
    elif seed % 5 == 3:
        connective = ("and", "or")[seed // 5 % 2]
        task = {"antecedent": side("acd", (0, 2)), "succedent": side("de", (1, 2), connective=connective)}
    elif seed % 5 == 4:
        task |= {"antecedent": side("bc", (1, 2)), "condition": side("cf", (0, 1))}
    return columns, task, list(naive.space(task, columns))


def test_every_crisp_quantifier_is_covered():
    assert set(QUANTIFIERS) == set(BUILDERS) - {"fuzzy_implication"}


@pytest.mark.parametrize("name", QUANTIFIERS)
@pytest.mark.parametrize("missing", ["complete", "deleting", "secured", "optimistic"])
def test_pruned_search_equals_enumeration(name, missing):
    if name == "cover" and missing in ("secured", "optimistic"):
        with pytest.raises(gm.GlassmineError, match="deleting"):
            gm.guha(problem(0, 0)[0], target="a", cover=3, missing=missing)
        return
    mode, seen = missing.replace("complete", "deleting"), 0
    for seed in range(10 if missing == "complete" else 5):
        columns, task, rules = problem(seed, 0 if missing == "complete" else 0.06)
        quantifiers = {name: QUANTIFIERS[name]}
        if seed % 2 and name != "base" and (name, missing) != ("below_average", "optimistic"):
            quantifiers["base"] = 2
        elif missing == "optimistic" and ("equivalence" in name or "double_upper" in name):
            quantifiers["base"] = 1  # with a = 0 the optimistic table covers nothing, and so is false
        found = gm.guha(columns, task, quantifiers=quantifiers, missing=mode, keep="all")
        ours, expected = naive.as_sets(found, columns), naive.true_rules(rules, quantifiers, mode)
        assert found.found.account.space == len(rules)
        assert ours == expected if mode == "deleting" else ours.keys() == expected.keys()
        seen += len(expected)
    assert seen


@pytest.mark.parametrize("missing", ["deleting", "secured", "optimistic"])
def test_a_conjunction_needs_one_completion_for_all_its_parts(missing):
    quantifiers = {"base": 4, "founded_implication": 0.6, "fisher": 0.2, "above_average": 0.2}
    for seed in range(5):
        columns, task, rules = problem(seed, 0.06)
        found = gm.guha(columns, task, quantifiers=quantifiers, missing=missing, keep="all")
        assert naive.as_sets(found, columns).keys() == naive.true_rules(rules, quantifiers, missing).keys()


def test_own_function_is_a_quantifier_and_a_zero_denominator_is_false():
    columns, task, rules = problem(0, 0.06)
    found = gm.guha(columns, task, quantifiers={"odds": lambda a, b, c, d: a / b > 2 and d > 3}, keep="all")
    tables = naive.true_rules(rules, {"base": 0})
    assert naive.as_sets(found, columns) == {
        r: t for r, t in tables.items() if t[0] > 2 * t[1] > 0 and t[3] > 3
    }


@pytest.mark.parametrize("measure", ["p", "phi", "support", "leverage", "confidence", "lift"])
@pytest.mark.parametrize("blanks", [0, 0.06])
def test_top_rules_are_the_first_of_all(measure, blanks):
    for seed in (0, 3, 4):
        columns, task, _ = problem(seed, blanks, 200)
        settings = {"keep": "all", "base": 1, "rank_by": measure}
        top, everything = (gm.guha(columns, task, **settings, max_rules=most) for most in (7, None))
        assert top.to_frame().equals(everything.to_frame().head(7))


def test_whole_weights_count_as_repeated_rows():
    for seed in range(5):
        columns, task, _ = problem(seed, 0.06)
        weights = np.random.default_rng(seed).integers(1, 4, 26)
        repeated = {
            name: np.repeat(np.array(cells, dtype=object), weights).tolist()
            for name, cells in columns.items()
        }
        settings = {"keep": "all", "fisher": 0.01, "weighting": "frequency"}
        ours = gm.guha(columns | {"w": weights}, task, weights="w", **settings)
        assert (
            naive.as_sets(ours, columns) == naive.as_sets(gm.guha(repeated, task, **settings), repeated) != {}
        )


def significant(seed, correction):
    columns, task, rules = problem(seed, 0, 120)
    found = gm.guha(columns, task, correction=correction, base=1, hide=[])
    tables = {rule: naive.deleting(rows) for rule, rows in rules}
    return set(naive.as_sets(found, columns)), tables, {rule: naive.fisher(*t) for rule, t in tables.items()}


@pytest.mark.parametrize("seed", [0, 1, 4])
def test_bonferroni_layers_and_false_discovery_rate(seed):
    alpha = Fraction(1, 20)
    ours, _, p = significant(seed, "bonferroni")
    assert ours == {rule for rule in p if p[rule] <= alpha / len(p)} != set()
    lengths = [sum(map(len, rule[0])) for rule in p]
    layered = {
        r for r, n in zip(p, lengths, strict=True) if p[r] <= alpha / len(set(lengths)) / lengths.count(n)
    }
    assert significant(seed, "layered")[0] == layered
    step = 0.05 / len(p) / sum(1 / j for j in range(1, len(p) + 1))
    cutoff = max(value for i, value in enumerate(sorted(p.values()), 1) if value <= i * step)
    assert significant(seed, "fdr")[0] == {rule for rule in p if p[rule] <= cutoff}


@pytest.mark.parametrize("correction", ["tarone", "lamp"])
@pytest.mark.parametrize("seed", [0, 1, 5])
def test_corrections_that_count_testable_rules(seed, correction):
    ours, tables, p = significant(seed, correction)
    succedents, expected = {rule[1] for rule in tables}, set()
    alpha = Fraction(1, 20) / len(succedents)
    for succedent in succedents:
        covers = {rule: t[0] + t[1] for rule, t in tables.items() if rule[1] == succedent}
        a, b, c, d = tables[next(iter(covers))]
        m, n = a + c, a + b + c + d
        least = [Fraction(math.comb(max(m, r), min(m, r)), math.comb(n, min(m, r))) for r in range(n + 1)]
        if correction == "tarone":
            tested = next(
                k for k in range(1, 10**6) if sum(least[r] <= alpha / k for r in covers.values()) <= k
            )
        else:
            reaching = [sum(r >= s for r in covers.values()) for s in range(m + 1)]
            tested = reaching[max(s for s in range(1, m + 1) if least[s - 1] * reaching[s] > alpha)]
        expected |= {rule for rule in covers if p[rule] <= alpha / tested}
    assert ours == expected != set()


def shorter(rule):
    clauses = list(rule[0])
    kept = ({c for i, c in enumerate(clauses) if mask >> i & 1} for mask in range(2 ** len(clauses) - 1))
    return [frozenset(part) for part in kept]


def test_filters_against_shorter_rules():
    columns, task, rules = problem(0, 0, 120)

    def table(antecedent, succedent):
        sides = (naive.truth(cedent, columns) for cedent in (antecedent, succedent, ()))
        return naive.deleting(list(zip(*sides, strict=True)))

    def kept(name):
        return set(naive.as_sets(gm.guha(columns, task, keep="all", base=3, hide=name), columns))

    true = naive.true_rules(rules, {"base": 3})
    parts = {rule: {part: table(part, rule[1]) for part in shorter(rule)} for rule in true}
    better = {r for r, t in true.items() if all(t[0] * s[1] > s[0] * t[1] for s in parts[r].values())}
    assert kept("no_better") == better
    assert kept("same_cover") == {rule for rule, t in true.items() if t not in parts[rule].values()}
    level = 0.05 / len({x for rule, _ in rules for clause in rule[0] for x in clause})
    assert kept("unproductive") == {
        rule
        for rule in better
        if all(
            naive.fisher(*true[rule][:2], s[0] - true[rule][0], s[1] - true[rule][1]) <= level
            for part, s in parts[rule].items()
            if len(part) == len(rule[0]) - 1
        )
    }
    assert kept("same_table") == {
        r
        for r, t in true.items()
        if not any(u == t and o[1] == r[1] and len(o[0]) < len(r[0]) for o, u in true.items())
    }


@pytest.mark.parametrize("t_norm", ["product", "minimum", "lukasiewicz"])
def test_fuzzy_sets_on_their_peaks_are_crisp(t_norm):
    for seed in range(5):
        columns, task, rules = problem(seed, 0.06)

        def blurred(side, columns=columns):
            if "parts" in side:
                return side | {"parts": [blurred(part) for part in side["parts"]]}
            return side | {
                "literals": [
                    d | {"fuzzy": sorted(set(columns[d["attribute"]]) - {None})} for d in side["literals"]
                ]
            }

        quantifiers = {"base": 2, "above_average": 0.2}
        fuzzy = {role: blurred(side) for role, side in task.items()}
        found = gm.guha(columns, fuzzy, quantifiers=quantifiers, keep="all", t_norm=t_norm)
        assert naive.as_sets(found, columns) == naive.true_rules(rules, quantifiers)

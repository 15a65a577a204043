"""The same rules and counts as stored outputs of exhaustive enumeration, CleverMiner and SciPy."""

import math
import re
from pathlib import Path

import naive_guha as naive
import numpy as np
import polars as pl
import pytest
import samples

import glassmine as gm
from glassmine.search.quantifiers import holds, quantifier
from glassmine.search.tables import Tables, log_fisher, phi

EXAMPLES = Path(__file__).parents[2] / "examples" / "guha"
EXHAUSTIVE = samples.reference("rules/guha_exhaustive")
CASES = {
    case["id"]: case
    for name in ("cleverminer_tasks", "cleverminer_deviations")
    for case in samples.reference(f"rules/{name}")["tasks"]
} | {"cyclic": EXHAUSTIVE["cyclic_and_negation"] | {"columns": ["antecedent", "succedent", "abcd"]}}
QUANTIFIERS = {
    "subset": {"base": 70, "founded_implication": 0.92},
    "interval_and_cuts": {"base": 100, "above_average": 1.7},
    "disjunction": {"base": 3000, "double_founded_implication": 0.8},
    "condition": {"base": 150, "founded_implication": 0.6, "above_average": 1.5},
    "cf_miner": {"base": 100, "steps_up": 3},
    "sd4ft_miner": {"base1": 100, "base2": 30, "ratio": 2, "difference": 0.2},
    "uic_even_base": {"base": 50, "score": 0.5, "weights": {"bad": 1}},
    "cf_any_steps": {"base": 100, "any_steps_up": 2},
    "missing_values": {"base": 150, "founded_implication": 0.9},
    "empty_condition": {"base": 100, "founded_implication": 0.88},
    "threshold_tie": {"base": 1, "above_average": 0.4},
    "cyclic": {"base": 50, "lower_critical_implication": {"p": 0.9, "alpha": 0.001}},
}
ROLES = ("antecedent", "succedent", "condition", "first_set", "second_set")


def mine(stated, **settings):
    table = samples.table(stated["data"].removesuffix(".csv"))
    task = {key: stated[key] for key in (*ROLES, "procedure", "target") if key in stated}
    return gm.guha(table, task, keep="all", **settings), table


def parsed(text, columns):
    def literal(text):
        sign, name, listed = re.fullmatch(r"(!?)(\w+)\((.*)\)", text).groups()
        cells = set(columns[name]) - {None}
        return name, frozenset(
            cell for cell in cells if (str(cell).lower() in listed.lower().split("|")) != bool(sign)
        )

    return frozenset(frozenset(map(literal, clause.split(" v "))) for clause in text.split(" & ") if clause)


@pytest.mark.parametrize("name", CASES)
def test_same_rules_and_tables(name):
    case = CASES[name]
    found, table = mine(case["task"], quantifiers=QUANTIFIERS[name])
    columns = table.to_dict(as_series=False)
    roles = [column for column in case["columns"] if column in ROLES]
    expected = {
        tuple(parsed(text, columns) for text in rule[: len(roles)]): tuple(np.concatenate(rule[len(roles) :]))
        for rule in case["rules"]
    }
    width = len(next(iter(expected.values())))
    assert {rule: cells[:width] for rule, cells in naive.as_sets(found, columns, roles).items()} == expected
    assert (len(found), found.found.account.space) == (case["n_rules"], case["candidates"])


@pytest.mark.parametrize(("stated", "counts"), EXHAUSTIVE["missing_data"]["n_rules"].items())
def test_counts_under_each_reading_of_missing_values(stated, counts):
    name = re.sub(r"[ -]", "_", re.sub(r" \w+=.*", "", stated).lower())
    given = [float(value) for value in re.findall(r"=(\S+)", stated)]
    for missing, count in counts.items():
        found, _ = mine(EXHAUSTIVE["missing_data"]["task"], base=30, missing=missing, **{name: given})
        assert len(found) == count


@pytest.mark.parametrize("case", EXHAUSTIVE["quantifier_values"])
def test_statistics_of_single_tables(case):
    table = Tables.of(*np.array(case["abcd"])[:, None])
    assert log_fisher(table)[0] == pytest.approx(case["ln_fisher_p"], abs=1e-7)
    assert (table.n * phi(table) ** 2)[0] == pytest.approx(case["chi2"] or math.nan, nan_ok=True)
    for side, turn in (("lower", 1), ("upper", -1)):
        if (p := case[f"{side}_critical_p(0.8)"]) < 0.9999:
            for shift in (1, -1):
                test = quantifier(f"{side}_critical_implication", [0.8, p * (1 + turn * shift * 1e-6)])
                assert holds([test], table)[0] == (shift > 0)


def test_fisher_equals_the_exact_sum_on_both_tails():
    cells = np.random.default_rng(0).integers(0, 40, size=(4, 300))
    exact = [math.log(naive.fisher(*table)) for table in cells.T.tolist()]
    assert log_fisher(Tables.of(*cells)) == pytest.approx(exact, abs=1e-9)


def test_an_example_finds_the_eight_statements_of_holena():
    found = gm.guha(samples.table("iris"), EXAMPLES / "iris_holena.toml")
    for statement in samples.reference("rules/iris_holena_figure2")["statements"]:
        parts = [f"{low} < {name} <= {high}" for name, low, high in statement["antecedent"]]
        row = found.to_frame().filter(
            pl.col("antecedent") == " and ".join(parts),
            pl.col("succedent") == f"class = {statement['class']}",
        )
        assert row["a", "b", "c", "d"].rows() == [tuple(statement["(lo,hi]"]["abcd"])]


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.toml")), ids=lambda path: path.stem)
def test_every_example_runs_as_its_first_lines_say(path, cli):
    command = re.search(r"glassmine (guha .*)", path.read_text())[1].split()
    outcome = cli(*(EXAMPLES.parents[1] / word if "/" in word else word for word in command))
    assert outcome.status == 0
    assert re.search(r"^ *1\. ", outcome.out, re.MULTILINE)

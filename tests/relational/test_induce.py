import numpy as np
import polars as pl
import pytest
from kinship import RELATIONAL, closure, family, stored

import glassmine as gm

FAMILY, OTHERS = RELATIONAL / "family", RELATIONAL / "family_test"
BASICS = ["parent", "female", "male"]
HELD_OUT = family(150, seed=99, generations=7)


def said(program):
    return " ".join(notice.text for notice in program.notices)


def bank(count, seed):
    """Customers with some ages unknown, and their loans. Ids overlap with ages."""
    rng = np.random.default_rng(seed)
    customer = pl.DataFrame(
        {
            "customer": range(count),
            "age": [None if rng.random() < 0.05 else int(age) for age in rng.integers(18, 70, count)],
            "region": rng.choice(["north", "south", "east", "west"], count),
        }
    )
    loan = pl.DataFrame(
        {
            "loan": [f"L{i}" for i in range(3 * count)],
            "holder": rng.integers(count, size=3 * count),
            "amount": rng.integers(20, size=3 * count) * 50 + 0.5,
            "purpose": rng.choice(["car", "house", "study"], 3 * count),
        }
    )
    big = loan.filter(pl.col("amount") > 600, purpose="car")["holder"]
    young = customer.filter(pl.col("age") <= 30, region="north")["customer"]
    return {"customer": customer, "loan": loan}, {(i,) for i in [*big, *young]}


@pytest.mark.parametrize("target", ["mother", "grandparent", "grandmother", "ancestor"])
def test_family_relations_hold_for_other_people(target):
    program = gm.induce(FAMILY, target=target, background=BASICS)
    assert program.derive(OTHERS) == stored("family_test", target)
    assert program.derive(FAMILY) == stored("family", target)
    assert len(program) == (2 if target == "ancestor" else 1)
    assert not program.notices


def test_the_trains():
    program = gm.induce(RELATIONAL / "trains", "eastbound")
    assert program.clauses == ["eastbound(A) :- has_car(A,B), closed(B), short(B)."]
    assert program.types["has_car"] == ["train", "car"]
    assert program.types["in_front"] == ["car", "car"]
    assert "few examples" in said(program)


@pytest.mark.parametrize("target", ["sibling", "uncle", "cousin", "childless"])
def test_long_paths_inequality_and_negation_with_numbers_for_ids(target):
    background, truth = family(100, seed=1, name=int)
    others, expected = family(150, seed=2, name=int)
    assert gm.induce(background | truth, target, list(background)).derive(others) == expected[target]


def test_near_misses_are_found_in_a_world_too_large_to_list():
    background, truth = family(6000, targets=["grandmother"])
    program = gm.induce(background, "grandmother", positives=truth["grandmother"])
    assert program.derive(HELD_OUT[0]) == HELD_OUT[1]["grandmother"]
    assert program.theory.targets[0].negatives == 6000**2 - len(truth["grandmother"])


def test_recursion_over_cycles():
    edge = {(f"n{a}", f"n{b}") for a, b in np.random.default_rng(3).integers(30, size=(36, 2))}
    assert any(a == b for a, b in closure(edge))
    program = gm.induce({"edge": edge, "reaches": closure(edge)}, "reaches", max_literals=3)
    ring = {(f"m{i}", f"m{(i + 1) % 9}") for i in range(9)} | {("in", "m0")}
    assert program.derive({"edge": ring}) == closure(ring)


def test_recursion_from_a_single_base_case():
    def numbers(count):
        return {"zero": [0], "next": [(i, i + 1) for i in range(count)]}

    program = gm.induce(numbers(30), "even", positives=list(range(0, 31, 2)))
    assert program.derive(numbers(60)) == {(i,) for i in range(0, 61, 2)}


def test_recursion_from_scattered_examples():
    background, truth = family(80, seed=4)
    people, rng = sorted(background["person"]), np.random.default_rng(0)
    pairs = {(*people[a], *people[b]) for a, b in rng.integers(len(people), size=(1500, 2))}
    program = gm.induce(
        background,
        "ancestor",
        "parent",
        positives=pairs & truth["ancestor"],
        negatives=pairs - truth["ancestor"],
        backtracks=3,
    )
    assert program.derive(HELD_OUT[0]) == HELD_OUT[1]["ancestor"]


def test_constants_and_thresholds_in_wide_tables():
    (tables, risky), (others, expected) = bank(500, 0), bank(300, 1)
    program = gm.induce(tables, "risky", positives=risky, backtracks=2)
    assert program.clauses == [
        "risky(A) :- loan(_,A,B,car), B > 575.5.",
        "risky(A) :- customer(A,B,north), B =< 30.5.",
    ]
    assert program.derive(others) == expected


def test_numbers_are_compared_with_each_other():
    age = {f"p{i}": int(years) for i, years in enumerate(np.random.default_rng(0).integers(90, size=25))}
    older = {(a, b) for a in age for b in age if age[a] > age[b]}
    program = gm.induce({"age": list(age.items()), "older": older}, "older")
    assert program.derive({"age": [("x", 500), ("y", 200), ("z", 200)]}) == {("x", "y"), ("x", "z")}


def test_a_constant_in_the_head():
    animals = [f"a{i}" for i in range(40)]
    tables = {"feathers": animals[:20], "milk": animals[20:]}
    classes = [(a, "bird" if i < 20 else "mammal") for i, a in enumerate(animals)]
    program = gm.induce(tables | {"class": classes}, "class")
    assert set(program.clauses) == {"class(A,bird) :- feathers(A).", "class(A,mammal) :- milk(A)."}


def test_noise_is_left_unexplained():
    background, truth = family(200, seed=5)
    rng, rows = np.random.default_rng(0), sorted(truth["grandmother"])
    noisy = {row for row in rows if rng.random() > 0.07} | {
        (f"p{a}", f"p{b}") for a, b in rng.integers(200, size=(8, 2))
    }
    program = gm.induce(background, "grandmother", positives=noisy, backtracks=1)
    assert program.derive(HELD_OUT[0]) == HELD_OUT[1]["grandmother"]
    assert "misses 8 positive examples" in said(program)


def test_random_labels_give_no_clause_and_a_reason():
    tables, _ = bank(200, 0)
    program = gm.induce(
        tables, "lucky", positives=np.random.default_rng(7).permutation(200)[:80].tolist(), backtracks=3
    )
    assert not program.clauses
    assert "No clause for 'lucky'" in said(program)
    assert program.derive(tables) == set()
    with pytest.raises(gm.GlassmineError, match="No clause was found"):
        program.to_sql()


def test_contradictory_examples_are_left_out():
    mothers = stored("family", "mother")
    negatives = stored("family", "parent") - mothers | {min(mothers), ("bozena", "adam"), ("dana", "cyril")}
    program = gm.induce(FAMILY, "mother", BASICS, negatives=negatives)
    assert "both positive and negative" in said(program)
    assert program.derive(OTHERS) == stored("family_test", "mother")


def test_definitions_are_used_and_travel_with_the_program():
    program = gm.induce(FAMILY, "grandmother", "parent", definitions="mum(X, Y) :- parent(X, Y), female(X).")
    assert "mum(" in program.clauses[0]
    assert "mum(A,B) :- parent(A,B), female(A)." in str(program)
    assert program.derive(OTHERS) == stored("family_test", "grandmother")
    assert program.derive(OTHERS, "mum") == stored("family_test", "mother")


def test_a_target_waits_for_the_one_that_it_needs():
    program = gm.induce(FAMILY, ["grandmother", "mother"], BASICS, max_literals=2)
    assert program.targets == ["mother", "grandmother"]
    basics = {name: stored("family_test", name) for name in BASICS}
    assert program.derive(basics, "grandmother") == stored("family_test", "grandmother")
    with pytest.raises(gm.GlassmineError, match="several targets"):
        program.derive(OTHERS)


@pytest.mark.parametrize(
    ("target", "setting", "sign"), [("childless", "negation", "\\+"), ("ancestor", "recursion", ":- table")]
)
def test_parts_of_the_language_can_be_switched_off(target, setting, sign):
    background, truth = family(40)
    for allowed in (True, False):
        program = gm.induce(background, target, positives=truth[target], max_literals=2, **{setting: allowed})
        assert (sign in str(program)) == allowed


def test_declared_types_keep_overlapping_numbers_apart():
    tables, risky = bank(100, 0)
    types = {"customer": ["person", "number", "#"], "loan": ["_", "person", "_", "_"]}
    inferred = gm.induce(tables, "risky", positives=risky, max_literals=1).types
    declared = gm.induce(tables, "risky", positives=risky, max_literals=1, types=types).types
    assert inferred["customer"][0] == inferred["customer"][1] == inferred["loan"][1]
    assert declared["customer"] == ["person", "number", "#"]
    assert declared["risky"] == ["person"]


def test_the_same_program_whatever_the_order_of_rows():
    background, truth = family(2000, targets=["uncle"])
    tables = {name: sorted(rows) for name, rows in (background | {"uncle": truth["uncle"]}).items()}
    backwards = {name: rows[::-1] for name, rows in tables.items()}
    assert str(gm.induce(tables, "uncle")) == str(gm.induce(backwards, "uncle"))


def test_a_negative_example_narrows_a_clause():
    mothers, fathers = stored("family", "mother"), stored("family", "parent") - stored("family", "mother")
    tables = {name: stored("family", name) for name in BASICS}
    first = gm.induce(tables, "mother", positives=mothers, negatives=[("bozena", "adam"), ("dana", "cyril")])
    assert first.clauses == ["mother(A,B) :- parent(A,B)."]
    revised = first.revise(tables, negatives=[min(fathers)])
    assert revised.clauses == ["mother(A,B) :- parent(A,B), female(A)."]
    assert revised.theory.targets[0].negatives == 3
    assert first.clauses == ["mother(A,B) :- parent(A,B)."]


def test_new_positive_examples_add_a_clause_to_a_saved_program(tmp_path):
    tables = {"parent": stored("family", "parent")}
    gm.induce(tables, "ancestor", positives=tables["parent"]).save(tmp_path / "p.json")
    loaded = gm.Program.load(tmp_path / "p.json")
    revised = loaded.revise(FAMILY)
    assert revised.clauses[0] == loaded.clauses[0]
    assert revised.derive(OTHERS) == stored("family_test", "ancestor")
    with pytest.raises(gm.GlassmineError, match="needs the table 'ancestor'"):
        loaded.revise(tables, positives=[("adam", "gustav")])


@pytest.mark.parametrize("target", ["mother", "grandmother"])
def test_an_oracle_makes_up_for_missing_examples(target):
    truth, asked = stored("family", target), []

    def oracle(relation, row):
        asked.append((relation, row))
        return row in truth

    program = gm.induce(FAMILY, target, BASICS, positives=sorted(truth)[::4], oracle=oracle, backtracks=5)
    assert program.derive(OTHERS) == stored("family_test", target)
    assert len(asked) == len(set(asked)) <= 30


def test_a_rejected_clause_is_replaced_and_a_pinned_one_stays():
    program = gm.induce(FAMILY, "mother", BASICS, review=lambda text: "reject" if "female" in text else "pin")
    assert program.clauses == ["mother(A,B) :- parent(A,B), \\+ male(A)."]
    revised = program.revise(FAMILY, negatives=[min(stored("family", "mother"))])
    assert revised.clauses == program.clauses
    assert "1 wrong, pinned" in str(revised)


def test_a_given_clause_for_the_target_is_completed():
    program = gm.induce(FAMILY, "ancestor", "parent", definitions=["ancestor(X,Y) :- parent(X,Y)."])
    assert "pinned" in str(program)
    assert program.derive(OTHERS) == stored("family_test", "ancestor")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"target": "mothr"}, "Did you mean 'mother'"),
        ({"background": ["parnet"]}, "Did you mean 'parent'"),
        ({"background": []}, "no table to learn from"),
        ({"data": FAMILY / "parent.csv"}, "is not a folder"),
        ({"max_literal": 3}, "Did you mean 'max_literals'"),
        ({"min_precision": 2}, "min_precision"),
        ({"types": {"parent": ["person"]}}, "has 2 columns"),
        ({"types": {"parent": "nominal"}}, "lists the types"),
        ({"types": {"female": ["number"]}}, "does not hold numbers"),
        ({"negatives": [("adam",)]}, "must have 2 values"),
        ({"positives": pl.DataFrame({"a": [], "b": []})}, "no positive examples"),
        ({"definitions": "p(X) :- parent(X)."}, "takes 2 arguments"),
        ({"definitions": "p(X) :- mother(X, _)."}, "yet to be learnt"),
        ({"definitions": "p(X) :- male(X), \\+ q(X). q(X) :- p(X)."}, "own negation"),
        ({"review": lambda text: True}, "must return"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(gm.GlassmineError, match=message):
        gm.induce(**{"data": FAMILY, "target": "mother", "background": BASICS} | arguments)


def test_an_example_by_hand_does_not_stand_in_for_the_table_of_a_closed_world():
    parents = [("ann", "bob"), ("bob", "cat"), ("cat", "dan"), ("dan", "eve")]
    tables = {"parent": parents, "grandparent": [("ann", "cat"), ("bob", "dan")]}
    revised = gm.induce(tables, "grandparent").revise(tables, positives=[("cat", "eve")])
    with pytest.raises(gm.GlassmineError, match="needs the table 'grandparent'"):
        revised.revise({"parent": parents})

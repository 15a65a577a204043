import datetime as dt
from functools import cache

import numpy as np
import polars as pl
import pytest
from samples import INPUTS, path, table

import glassmine as gm

RNG = np.random.default_rng(0)
N = 1000
Y = RNG.random(N) < 0.4


@cache
def audited(name):
    return gm.audit(path(name), table(name).columns[-1])


def flagged(audit, kind):
    return [warning.columns for warning in audit.warnings if warning.kind == kind]


def text(audit, kind):
    return " ".join(warning.text for warning in audit.warnings if warning.kind == kind)


def of(x, y=Y, **more):
    return gm.audit(pl.DataFrame({"x": x, **more, "y": y}), "y")


def test_wisconsin():
    audit = audited("wisconsin")
    assert flagged(audit, "identifier") == flagged(audit, "repeated_identifier") == [("id",)]
    assert "54 rows" in text(audit, "repeated_identifier")
    assert "16 in 'bare_nuclei'" in text(audit, "missing")
    assert audit.result.duplicate_rows == 699 - table("wisconsin").n_unique() == 8


def test_near_copies():
    pairs = [(f"total_{time}_minutes", f"total_{time}_charge") for time in ("day", "eve", "night", "intl")]
    assert flagged(audited("churn"), "near_copy") == pairs
    assert flagged(audited("adult"), "near_copy") == [("education", "education_num")]
    # A weekend follows from its day, but does not say which day it is.
    assert flagged(gm.audit(INPUTS / "collinear.csv"), "near_copy") == [("length_cm", "length_mm")]
    wild = np.append(RNG.normal(size=(N - 1, 2)), [[1e6, 1e6]], axis=0)
    assert not flagged(of(wild[:, 0], other=wild[:, 1]), "near_copy")


def test_zeros_that_stand_for_missing():
    assert flagged(audited("diabetes"), "sentinel") == [("plas",), ("pres",), ("skin",), ("insu",), ("mass",)]


@pytest.mark.parametrize(
    "name",
    ["iris", "mushroom", "vote", "wisconsin", "churn", "concrete", "credit", "glass", "countries", "letter"],
)
def test_ordinary_tables_raise_no_false_alarm(name):
    assert flagged(audited(name), "leak") == flagged(audited(name), "sentinel") == []


@pytest.mark.parametrize(
    ("values", "code"),
    [
        (RNG.integers(18, 70, N), 999),
        (RNG.integers(1, 6, N), 9),
        (RNG.normal(50, 30, N), -9999),
        (RNG.integers(1, 400, N), -1),
        ([dt.date(2020, 1, 1) + dt.timedelta(i % 300) for i in range(N)], dt.date(1900, 1, 1)),
        (RNG.choice(["a", "b"], N), "N/A"),
    ],
)
def test_codes_for_missing(values, code):
    assert not flagged(of(values), "sentinel")
    assert f"{code}" in text(of(pl.Series(values).scatter(range(30), code)), "sentinel")


@pytest.mark.parametrize(
    "values",
    [
        RNG.poisson(3, N),
        RNG.integers(-1, 2, N),
        RNG.integers(0, 100, N),
        RNG.integers(0, 10, N),
        RNG.lognormal(6, 1, N) * (RNG.random(N) < 0.8),
        RNG.normal(30, 4, N).round() * (RNG.random(N) < 0.3),
    ],
)
def test_honest_zeros_and_nines(values):
    assert not flagged(of(values), "sentinel")


def test_a_leak_comes_first_until_it_is_excluded():
    audit = gm.audit(INPUTS / "id_and_leak.csv", "state")
    assert audit.warnings[0].kind == "leak" and flagged(audit, "leak") == [("replaced",)]
    assert flagged(audit, "identifier") == [("row_id",), ("ticket",)]
    assert not flagged(gm.audit(INPUTS / "id_and_leak.csv", "state", exclude="replaced"), "leak")


def test_kinds_of_leak():
    amount, rare = RNG.lognormal(size=N), np.arange(60_000) % 2000 == 0
    leaky = [
        of(pl.Series(np.where(Y, amount, np.nan))),  # filled in only after the outcome
        of(np.where(Y ^ (np.arange(N) < 5), "closed", "open")),
        of(amount, (amount > 0.5) & (amount < 2)),
        of(np.log(amount), amount),
        of(rare * 5 + RNG.random(len(rare)), rare),
    ]
    assert [flagged(audit, "leak") for audit in leaky] == [[("x",)]] * len(leaky)
    honest = [
        of([f"level {i}" for i in RNG.integers(0, 1500, N)]),
        of([f"level {i}" for i in RNG.integers(0, 1500, N)], amount),
        of(RNG.random(len(rare)), rare),
        of(amount * RNG.lognormal(0, 0.3, N), amount),
    ]
    assert not any(flagged(audit, "leak") for audit in honest)


def test_classes_levels_and_blanks():
    assert "'fault' (60 rows, 3.0%)" in text(gm.audit(INPUTS / "rare_class.csv", "result"), "rare_class")
    assert "'cracked'" in text(gm.audit(INPUTS / "single_member_class.csv", "state"), "rare_class")
    assert "'Red' and 'red'" in text(of(RNG.choice(["red", "Red", "blue"], N)), "letter_case")
    assert flagged(of([str(i % 90) if i % 10 else "low" for i in range(N)]), "numbers_as_text") == [("x",)]
    constants = gm.audit(INPUTS / "empty_and_constant.csv", "state")
    assert flagged(constants, "constant") == [("never_filled", "plant", "version")]
    assert "only one class" in text(of(RNG.random(N), ["same"] * N), "target")


def test_rows_that_are_bound_to_coincide_are_counted_without_a_warning():
    audit = of(RNG.integers(0, 3, N))
    assert audit.result.duplicate_rows == N - 6 and not flagged(audit, "duplicate_rows")

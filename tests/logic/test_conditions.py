import datetime as dt
import itertools

import numpy as np
import polars as pl
import pytest

import glassmine as gm
from glassmine.data.bins import midpoints
from glassmine.logic.condition import AllOf, AnyOf, Interval, OneOf, all_of
from glassmine.logic.fourfold import FourFold
from glassmine.logic.rule import Rule

ROWS = list(itertools.product([1.0, 2.0, 3.0, None], ["a", "b", "c", None]))
DATA = gm.read(pl.DataFrame(ROWS, schema=["x", "c"], orient="row"))
CONDITIONS = [
    condition
    for missing in (None, True, False)
    for condition in (
        Interval("x", high=2, missing=missing),
        Interval("x", high=2, high_closed=False, missing=missing),
        Interval("x", low=2, low_closed=True, missing=missing),
        Interval("x", low=1, high=3, missing=missing),
        OneOf("c", ("a", "b"), missing=missing),
        OneOf("c", ("b",), inverted=True, missing=missing),
        OneOf("c", ("a",), inverted=True, missing=missing),
    )
]


def degrees(formula):
    """1 for true, 0 for false and a half for unknown."""
    true, false = formula.truth(DATA)
    return ((1 + true.astype(int) - false) / 2).tolist()


def test_a_missing_cell_is_unknown_unless_the_condition_says_otherwise():
    assert degrees(Interval("x", high=2))[::4] == [1, 1, 0, 0.5]
    assert degrees(OneOf("c", ("a",), inverted=True))[:4] == [0, 1, 1, 0.5]
    assert degrees(OneOf("c", ("a",), missing=True))[:4] == [1, 0, 0, 1]


def test_connectives_negation_and_merging_follow_three_valued_logic():
    for one, other in itertools.product(CONDITIONS, repeat=2):
        both, either = AllOf((one, other)), AnyOf((one, other))
        assert (
            degrees(both)
            == degrees(all_of([one, other]))
            == list(map(min, degrees(one), degrees(other), strict=True))
        )
        assert degrees(either) == list(map(max, degrees(one), degrees(other), strict=True))
        assert degrees(both.negated()) == [1 - degree for degree in degrees(both)]


def test_conditions_on_one_column_are_merged_for_reading():
    merged = all_of(
        [Interval("x", high=9), OneOf("c", ("a", "b")), Interval("x", low=1), Interval("x", high=4.5)]
    )
    assert str(merged) == "1 < x <= 4.5 and c in {a, b}"


def test_a_cut_between_dates_prints_as_a_date_that_selects_the_same_rows():
    cut = (dt.date(2024, 1, 31) - dt.date(1970, 1, 1)).days + 0.5
    assert str(Interval("day", high=cut, kind="date")) == "day <= 2024-01-31"
    assert str(Interval("day", high=cut, high_closed=False, kind="date")) == "day < 2024-02-01"


def test_a_rule_counts_only_the_rows_that_it_can_decide():
    table = Rule(Interval("x", high=2), OneOf("c", ("a",))).count(DATA)
    assert table == FourFold(2, 4, 1, 2)
    assert (table.confidence, table.lift) == pytest.approx((1 / 3, 1))


@pytest.mark.parametrize(
    ("low", "high", "cut"),
    [(1.9, 3.0, 2.45), (-100.1, 100.2, 0.05), (2.1e-9, 6.1e-9, 4.1e-9), (0.7, np.nextafter(0.7, 1), 0.7)],
)
def test_cuts_are_cleared_of_rounding_noise(low, high, cut):
    assert midpoints(np.array([low]), np.array([high])).tolist() == [cut]

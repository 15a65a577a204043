import numpy as np
import polars as pl
import pytest
from samples import INPUTS

import glassmine as gm
from glassmine.data.options import Roles
from glassmine.data.roles import for_training, is_identifier

RNG = np.random.default_rng(0)


def training(source, target, **roles):
    data = for_training(gm.read(source), target, Roles(**roles))
    return data, " ".join(notice.text for notice in data.notices)


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("n", np.arange(1, 301), True),
        ("ticket", [f"T{i}" for i in RNG.permutation(300)], True),
        ("CustomerID", RNG.permutation(9000)[:300], True),
        ("patient_id", [f"P{i % 100}" for i in range(300)], True),
        ("income", RNG.permutation(9000)[:300], False),
        ("acid", RNG.permutation(9000)[:300], False),
        ("year", np.arange(1990, 2021), False),
        ("region_id", [f"R{i % 8}" for i in range(300)], False),
    ],
)
def test_what_an_identifier_is(name, values, expected):
    assert is_identifier(gm.read(pl.DataFrame({name: values}))[name]) is expected


def test_identifiers_are_left_out_unless_typed():
    data, said = training(INPUTS / "id_and_leak.csv", "state")
    assert [column.name for column in data.inputs] == ["load", "shift", "replaced"]
    assert "'row_id' and 'ticket'" in said
    typed = gm.read(INPUTS / "id_and_leak.csv", types={"row_id": "numeric"})
    assert "row_id" in training(typed, "state")[0]


def test_constants_blank_targets_and_small_classes_are_named():
    assert "'never_filled', 'plant' and 'version'" in training(INPUTS / "empty_and_constant.csv", "state")[1]
    data, said = training(INPUTS / "blank_target.csv", "state")
    assert (data.n_rows, len(data.schema.classes)) == (600, 2)
    assert "45 rows" in said
    assert "'cracked'" in training(INPUTS / "single_member_class.csv", "state")[1]


def test_a_few_whole_numbers_are_classes_and_other_numbers_are_not():
    assert training(INPUTS / "numeric_labels.csv", "grade")[0].schema.classes == ("-1", "2", "10")
    assert training(gm.datasets.iris(), "sepal_width")[0].schema.regression


def test_a_fold_equals_freshly_read_rows():
    frame = pl.DataFrame({"x": [3.0, 1.0, None, 2.0, 3.0], "c": ["b", "a", "c", None, "c"]})
    data, rows = gm.read(frame), np.array([0, 2, 3])
    assert data["x"].ranking.distinct.tolist() == [1, 2, 3]
    for part, fresh in zip(data.take(rows).columns, gm.read(frame[rows]).columns, strict=True):
        assert part.field == fresh.field
        np.testing.assert_equal(part.ranking, fresh.ranking)


def test_costs_are_echoed_and_classes_may_hold_colons():
    frame = pl.DataFrame({"x": [1, 5, 2, 7] * 3, "y": ["a:b", "c"] * 6})
    data, said = training(frame, "y", costs={"a:b:c": 5})
    assert data.schema.cost_matrix().tolist() == [[0, 5], [1, 0]]
    assert "Predicting 'c' for an actual 'a:b' costs 5." in said


@pytest.mark.parametrize(
    ("target", "roles", "message"),
    [
        ("clas", {}, "Did you mean 'class'"),
        ("class", {"exclude": ["petal_widht"]}, "Did you mean 'petal_width'"),
        ("class", {"positive": "setoza"}, "Did you mean 'setosa'"),
        ("class", {"costs": {("setosa", "virginica"): -1}}, "from 0 up"),
        ("petal_width", {"weights": "class"}, "must be numbers"),
        ("petal_width", {"positive": "1"}, "need classes"),
    ],
)
def test_refusals(target, roles, message):
    with pytest.raises(gm.GlassmineError, match=message):
        training(gm.datasets.iris(), target, **roles)

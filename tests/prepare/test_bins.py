import math

import numpy as np
import polars as pl
import pytest
from samples import reference, table

import glassmine as gm
from glassmine.data import bins


@pytest.mark.parametrize("name", ["iris", "diabetes"])
def test_mdl_cuts_equal_the_reference(name):
    data = gm.read(table(name))
    expected = reference("statistics/mdl_cuts")["cuts"][name]
    assert {c.name: bins.mdl(c.cells, data["class"].cells).tolist() for c in data.columns[:-1]} == expected


def plain_mdl(values, classes):
    def entropy(part):
        shares = np.unique(part, return_counts=True)[1] / len(part)
        return -(shares * np.log2(shares)).sum()

    def remaining(cut):
        return sum(len(part) * entropy(part) for part in (classes[values < cut], classes[values > cut]))

    distinct, n = np.unique(values), len(values)
    if len(distinct) < 2:
        return []
    cut = min((distinct[1:] + distinct[:-1]) / 2, key=lambda cut: round(remaining(cut), 9))
    low = values < cut
    k, k1, k2 = (len(set(part)) for part in (classes, classes[low], classes[~low]))
    h, h1, h2 = map(entropy, (classes, classes[low], classes[~low]))
    if n * h - remaining(cut) <= math.log2(n - 1) + math.log2(3**k - 2) - k * h + k1 * h1 + k2 * h2:
        return []
    return [*plain_mdl(values[low], classes[low]), cut, *plain_mdl(values[~low], classes[~low])]


@pytest.mark.parametrize("seed", range(5))
def test_weighted_mdl_equals_the_plain_method_on_repeated_rows(seed):
    rng = np.random.default_rng(seed)
    values, weights = rng.integers(0, 30, 200).astype(float), rng.integers(1, 4, 200)
    classes = ((values + rng.normal(0, 2, 200)) // 6 % 4).astype(np.int32)
    expected = plain_mdl(np.repeat(values, weights), np.repeat(classes, weights))
    holed = np.append(values, np.nan), np.append(classes, 0), np.append(weights, 9.0)
    assert expected and bins.mdl(*holed).tolist() == expected


@pytest.mark.parametrize(
    ("values", "cuts"),
    [
        ([0.1, 0.6, None], [0.2, 0.3, 0.4, 0.5]),
        ([-2e-9, 3e-9], [-1e-9, 0, 1e-9, 2e-9]),
        ([-1e308, 1e308], [-6e307, -2e307, 2e307, 6e307]),
        ([3.0, 3.0], []),
    ],
)
def test_equal_width_cuts_are_clean(values, cuts):
    assert bins.equal_width(gm.read(pl.DataFrame({"x": values}))["x"], 5).tolist() == cuts

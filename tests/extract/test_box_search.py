import itertools

import numpy as np
import polars as pl
import pytest

import glassmine as gm
from glassmine.base.arrays import packed
from glassmine.learners.extract.boxes import grid_of
from glassmine.learners.extract.grid import count
from glassmine.learners.extract.queries import drawn


def points(seed, rows=300):
    rng = np.random.default_rng(seed)
    columns = [
        pl.Series("a", rng.integers(0, 6, rows)),
        pl.Series("b", rng.integers(0, 5, rows) / 4),
        pl.Series("c", rng.choice(list("pqrs"), rows)),
        pl.Series("d", rng.choice(list("SML"), rows), pl.Enum(list("SML"))),
    ]
    return gm.read(pl.DataFrame([c.scatter(np.flatnonzero(rng.random(rows) < 0.1), None) for c in columns]))


def every_condition(axis):
    """The slow twin's moves: each run of an ordered input or subset of a nominal one, with blanks or not."""
    for kept in itertools.product([False, True], repeat=axis.size):
        if not axis.ordered or np.count_nonzero(np.diff([False, *kept[:-1], False])) <= 2:
            yield np.array(kept)


@pytest.mark.parametrize("seed", range(6))
def test_no_change_to_one_input_gives_a_heavier_box(seed):
    data, rng = points(seed), np.random.default_rng(seed)
    weights = np.where((data["a"].cells > 1) & (data["c"].cells != 2), 1, -1) * rng.choice(
        [1, 1, 1, 0, -1], 300
    )
    grid = grid_of(data, data)
    box = grid.search(grid.whole, packed(np.array([weights > 0, weights < 0])), 0.001)
    inside = grid.formula(box).truth(data).true
    assert (packed(inside) == box.inside).all()
    assert weights @ inside > max(0, weights.sum())
    held = [box.kept[span][axis.bins(data.cells(axis.field))] for axis, span in grid.spans()]
    for j, axis in enumerate(grid.axes):
        others, bins = np.all(held[:j] + held[j + 1 :], axis=0), axis.bins(data.cells(axis.field))
        assert max(weights @ (others & kept[bins]) for kept in every_condition(axis)) == weights @ inside


def test_a_planted_box_is_found_in_its_own_words():
    data = points(0, 3000)
    a, c = data["a"].cells, data["c"].cells
    wanted = (a > 1) & (a < 4) & np.isin(c, (0, -1))
    grid = grid_of(data, data)
    box = grid.search(grid.whole, packed(np.array([wanted, ~wanted])), 1, (10, 3))
    assert str(grid.formula(box)) == "1.5 < a <= 3.5 and (c = p or missing)"
    assert count(box.inside) == wanted.sum()


def test_rare_levels_share_a_bin_and_still_print_exactly():
    codes = np.random.default_rng(0).zipf(1.2, 4000) % 150
    data = gm.read({"zip": [f"z{code}" for code in codes]})
    grid, wanted = grid_of(data, data), ~np.isin(codes, (1, 3))
    box = grid.search(grid.whole, packed(np.array([wanted, ~wanted])), 0.1)
    assert str(grid.formula(box)) == "zip not in {z1, z3}"


def test_rows_are_drawn_as_their_weights_ask():
    weights = np.array([1, 2, 3.5, 0.5, 13])
    times = np.bincount(drawn(weights, 1001, np.random.default_rng(0)))
    assert times.sum() == 1001
    assert np.abs(times - 1001 * weights / 20).max() < 1

import gzip

import pandas as pd
import polars as pl
import pytest
from samples import INPUTS, path

import glassmine as gm
from glassmine.data.baskets import read_baskets
from glassmine.data.options import Reading

EXPECTED = [{"milk", "rye bread"}, {"milk"}, {"eggs", "milk", "rye bread"}]
LINES = "milk,rye bread\nmilk\neggs, milk,rye bread,milk,\n"
PAIRS = {
    "order": [1, 3, 1, 2, 3, 3, 3],
    "item": ["milk", "eggs", "rye bread", "milk", "milk", "rye bread", "eggs"],
}
FLAGS = {"milk": [1, 1, 1], "rye bread": [True, False, True], "eggs": ["no", None, "yes"], "tea": [0, 0, 0]}


def contents(source, **settings):
    baskets = read_baskets(source, Reading(**settings))
    assert baskets.basket.dtype == baskets.item.dtype == "int32"
    sets = [set() for _ in range(baskets.n_baskets)]
    for basket, item in zip(baskets.basket, baskets.item, strict=True):
        sets[basket].add(baskets.items[item])
    assert sum(map(len, sets)) == len(baskets.item)
    assert set().union(*sets) == set(baskets.items)
    return sets


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (LINES, "t.basket"),
        (LINES.replace("\n", "\r\n\r\n"), "t.BASKET"),
        (LINES.replace(",", "\t"), "t.basket"),
        (LINES.replace(",", ";").encode("utf-16"), "t.basket"),
        (LINES.replace("rye bread", '"rye bread"'), "t.basket"),
        (gzip.compress(LINES.encode()), "t.basket.gz"),
        (pl.DataFrame(PAIRS).write_csv(), "t.csv"),
        (pl.DataFrame({"name": ["x", "y", "z"]} | FLAGS).write_csv(), "t.csv"),
    ],
    ids=range(8),
)
def test_files(content, name, file):
    assert contents(file(content, name)) == EXPECTED


@pytest.mark.parametrize(
    "source",
    [EXPECTED, pd.Series(EXPECTED), pl.DataFrame({"items": map(list, EXPECTED)}), PAIRS, pd.DataFrame(FLAGS)],
)
def test_tables_and_lists(source):
    assert contents(source) == EXPECTED


def test_lines_in_a_csv_file_need_the_setting(file):
    with pytest.raises(gm.GlassmineError, match="`baskets`"):
        contents(file(LINES))
    assert contents(file(LINES), baskets="lines") == EXPECTED


def test_numbers_between_spaces(file):
    assert contents(file("1 20 3 \n20\n", "t.dat")) == [{"1", "20", "3"}, {"20"}]


def test_an_ordinary_table():
    sets = contents(
        {"id": range(12), "age": range(40, 16, -2), "sex": ["f", "m", None] * 4, "kids": [0, 2] * 6}
    )
    assert sets[0] == {"age>35", "sex=f", "kids=0"}
    assert sets[5] == {"29<age<=35", "kids=2"}


def test_public_files():
    groceries, mushroom = (read_baskets(path(name), Reading()) for name in ("groceries", "mushroom"))
    assert (groceries.n_baskets, len(groceries.items), len(groceries.item)) == (9835, 169, 43367)
    assert mushroom.n_baskets == 8124
    assert "cap_shape=bell" in mushroom.items


def test_repeated_items():
    sets = contents(INPUTS / "repeated_items.basket")
    counts = {item: sum(item in basket for basket in sets) for item in set().union(*sets)}
    assert (len(sets), counts) == (40, {"glue": 30, "nails": 20, "painter's tape": 10, "saw": 10})

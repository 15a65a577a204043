"""What is said on reading a column that is then left out must reach no saved file."""

import polars as pl
import pytest
from samples import table

import glassmine as gm

CALLS = {
    "fit": lambda frame, **given: gm.fit(frame, "class", **given),
    "mine": lambda frame, **given: gm.mine(frame, "class", ["cart"], folds=2, repeats=1, **given),
    "builder": lambda frame, **given: gm.TreeBuilder(frame, "class", **given).take("root").model,
    "som": lambda frame, **given: gm.som(frame, **given),
    "guha": lambda frame, **given: gm.guha(frame, target="class", **given),
    "associations": lambda frame, **given: gm.associations(frame, 0.2, baskets="table", **given),
}


@pytest.mark.parametrize("call", CALLS)
def test_the_levels_of_an_excluded_column_are_not_saved(call, tmp_path, caplog):
    frame = table("iris").with_columns(surname=pl.Series(["Zatloukal", "ZATLOUKAL"] * 75))
    CALLS[call](frame, exclude="surname").save(tmp_path / ("out" if call == "mine" else "out.json"))
    assert "Zatloukal" in caplog.text
    saved = [path.read_text() for path in tmp_path.rglob("*.*")]
    assert saved and not any("zatloukal" in text.lower() for text in saved)

"""A file holds what its name says, and is as private as the one that it replaces."""

import polars as pl
import pytest
from samples import table

import glassmine as gm
from glassmine.base.files import replacing
from glassmine.cli.flags import assigned


def test_an_ending_that_would_belie_the_content_is_refused(tmp_path):
    model = gm.fit(iris := table("iris"), "class")
    with pytest.raises(gm.GlassmineError, match=r"saved as \.html or \.csv"):
        gm.evaluate(model, iris).save(tmp_path / "measures.xlsx")
    with pytest.raises(gm.GlassmineError, match=r"written as \.csv"):
        gm.score(model, iris, tmp_path / "scores.json")
    assert not list(tmp_path.iterdir())


def test_a_private_file_stays_private_while_it_is_rewritten(tmp_path):
    (path := tmp_path / "scores.csv").touch(0o600)
    with replacing(path) as scratch:
        scratch.write_text("private")
        assert scratch.stat().st_mode & 0o077 == 0


def test_a_setting_may_hold_an_equals_sign():
    assert assigned(["start=if a = b then c"]) == {"start": "if a = b then c"}


def test_the_numbers_of_covered_rows_take_no_column_s_name():
    frame = table("iris").with_columns(row_=pl.lit(1))
    assert gm.guha(frame, target="class").rows(0).columns == ["row", *frame.columns]

"""What a release saved opens, whole, in every later one. The files in ``saved`` are never written again.

Each model there has its scores on ``rows.parquet`` beside it. A new format version gets a folder of its own.
"""

import json
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import glassmine as gm
from glassmine.forms.form import Form

SAVED = Path(__file__).parent / "saved"
MODELS = sorted(SAVED.glob("*/*.json"))
FIRST = SAVED / "v1"


def scores_alike(model, name):
    rows, expected = (pl.read_parquet(name.parent / f"{stem}.parquet") for stem in ("rows", name.stem))
    assert_frame_equal(model.score(rows), expected, rel_tol=1e-9, abs_tol=1e-12)


@pytest.mark.parametrize("file", MODELS, ids=lambda file: f"{file.parent.name} {file.stem}")
def test_a_saved_model_scores_as_it_did(file):
    scores_alike(gm.load(file), file)


def test_every_form_is_among_them():
    def leaves(kind):
        return {leaf for sub in kind.__subclasses__() for leaf in (sub, *leaves(sub))}

    saved = {type(gm.load(file).form) for file in MODELS}
    assert saved == leaves(Form)


def test_saved_directives_replay():
    rows = pl.read_parquet(FIRST / "rows.parquet")
    builder = gm.TreeBuilder(rows, start=FIRST / "directives.toml", exclude=["three", "amount"], holdout=0)
    scores_alike(builder.model, FIRST / "directives.toml")


def test_a_saved_recipe_runs():
    (study,) = gm.run(FIRST / "recipe.toml").values()
    scores_alike(study.model, FIRST / "recipe.toml")


def test_a_saved_task_finds_the_same_rules():
    found = gm.guha(FIRST / "rows.parquet", FIRST / "task.toml").to_frame()
    expected = pl.read_parquet(FIRST / "task.parquet")
    assert_frame_equal(found.select(expected.columns), expected)


def test_a_model_whose_classes_belong_to_a_number_is_damaged(tmp_path):
    saved = json.loads((FIRST / "cart.json").read_bytes())
    saved["content"]["form"]["schema"]["target"]["kind"] = "numeric"
    (tmp_path / "m.json").write_text(json.dumps(saved))
    with pytest.raises(gm.GlassmineError, match="a number has levels"):
        gm.load(tmp_path / "m.json")


def test_a_model_with_no_title_still_prints(tmp_path):
    saved = json.loads((FIRST / "cart.json").read_bytes())
    saved["content"]["title"] = ""
    (tmp_path / "m.json").write_text(json.dumps(saved))
    assert "for 'two'" in str(gm.load(tmp_path / "m.json"))


def test_a_list_within_exclude_is_no_column():
    with pytest.raises(gm.GlassmineError, match=r"\[\]"):
        gm.run(FIRST / "recipe.toml", exclude=[[]])


@pytest.mark.parametrize(
    "pick", [lambda schema: schema["inputs"], lambda schema: schema["inputs"][2]["levels"]]
)
def test_a_model_that_lists_a_name_twice_is_damaged(pick, tmp_path):
    saved = json.loads((FIRST / "esod.json").read_bytes())
    listed = pick(saved["content"]["form"]["schema"])
    listed.append(listed[0])
    (tmp_path / "m.json").write_text(json.dumps(saved))
    with pytest.raises(gm.GlassmineError, match="listed twice"):
        gm.load(tmp_path / "m.json")

import json
import subprocess
import sys

import polars as pl
import pytest
from samples import INPUTS, path

import glassmine as gm
from glassmine.learners.registry import method_names


def test_fit_show_predict_and_evaluate(cli):
    assert cli("fit", path("iris"), "-t", "class", "-o", "m.json", "--set", "prune=cp", "cp=0.01").status == 0
    assert gm.load("m.json").settings["prune"] == "cp"
    assert "petal_length < 2.45" in cli("show", "m.json").out
    assert "if petal_length < 2.45 then class = setosa" in cli("show", "m.json", "--rules").out
    scores = pl.read_csv(cli("predict", "m.json", path("iris"), "--explain").out.encode())
    assert scores.height == 150
    assert scores.row(0)[:4] == ("setosa", 1, 0, 0)
    assert "petal_length < 2.45" in scores["reason"][0]
    assert "96.0%" in cli("evaluate", "m.json", path("iris"), "-o", "e.html").out


def test_compare_takes_shared_flags(cli):
    done = cli(
        "compare", path("credit"), "-t", "class", "-m", "cart,logistic", "--folds", 3, "--costs", "bad:good=5"
    )
    assert "always answering 'bad'" in done.out
    assert "Predicting 'good' for an actual 'bad' costs 5." in done.err


def test_methods_lists_every_method_and_its_settings(cli):
    assert [line.split()[0] for line in cli("methods").out.splitlines()[1:]] == method_names()
    assert "0.001" in cli("methods", "cart").out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["fit", "absent.csv", "-t", "y"], "absent.csv"),
        (["mine", path("iris"), "-t", "clas"], "Did you mean 'class'"),
        (["fit", path("iris"), "-t", "class", "-m", "c5"], "Did you mean 'c50'"),
        (["fit", path("iris"), "-t", "class", "--set", "min_leef=3"], "Did you mean 'min_leaf'"),
        (["fit", path("iris"), "-t", "class", "--set", "cp=lots"], "'cp' cannot be 'lots'"),
        (["fit", path("iris"), "-t", "class", "--set", "target=x"], "target"),
        (["fit", INPUTS / "empty_and_constant.csv", "-t", "plant"], "only one class"),
        (["fit", path("iris")], "--target"),
        (["mien"], "mine"),
        (["show", path("iris")], "not a glassmine model"),
    ],
)
def test_a_refusal_is_one_message_and_status_2(cli, tmp_path, arguments, message):
    done = cli(*arguments)
    assert (done.status, done.out) == (2, "")
    assert message in done.err.split("glassmine: ")[-1]
    assert not list(tmp_path.iterdir())


def damage(saved):
    """Copies of a saved model, each with one array cut short or pointing far outside."""

    def arrays(node):
        if isinstance(node, dict) and "cells" in node:
            yield node
        elif isinstance(node, dict | list):
            for inner in node.values() if isinstance(node, dict) else node:
                yield from arrays(inner)

    for position in range(len(list(arrays(json.loads(saved))))):
        for far in (False, True):
            copy = json.loads(saved)
            array = list(arrays(copy))[position]
            if array["cells"]:
                array |= {"cells": [10**6] * len(array["cells"])} if far else {"shape": [0], "cells": []}
                yield json.dumps(copy)


@pytest.mark.parametrize("method", ["cart", "c50", "logistic", "mlp"])
def test_a_damaged_model_is_refused_or_still_scores(tmp_path, method):
    file, vote = tmp_path / "m.json", gm.read(path("vote"))
    gm.fit(vote, "class", method).save(file)
    saved, refusals = file.read_text(), 0
    for text in (saved[: len(saved) // 2], "[]", *damage(saved)):
        file.write_text(text)
        try:
            model = gm.load(file)
        except gm.GlassmineError as refusal:
            refusals += "damaged" in str(refusal)
        else:
            assert len(model.predict(vote)) == 435
    assert refusals > 3


def test_a_newer_model_file_asks_for_an_upgrade(tmp_path):
    (tmp_path / "m.json").write_text('{"format": "glassmine model", "version": 99, "content": {}}')
    with pytest.raises(gm.GlassmineError, match="newer glassmine"):
        gm.load(tmp_path / "m.json")


@pytest.mark.parametrize(
    ("arguments", "heavy"), [(["--help"], "numpy"), (["predict", "m.json", str(path("iris"))], "numba")]
)
def test_quick_commands_import_nothing_heavy(tmp_path, arguments, heavy):
    gm.fit(path("iris"), "class").save(tmp_path / "m.json")
    script = (
        f"import sys; from glassmine.cli.app import run; assert run({arguments}) == 0; print(*sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert not {heavy, "sklearn", "scipy.stats", "matplotlib"} & set(done.stdout.splitlines()[-1].split())

import datetime as dt
import json

import msgspec
import numpy as np
import polars as pl
import pytest
from samples import path

import glassmine as gm
from glassmine.data.audit import DataAudit


def everything(audit):
    frames = audit.to_frame().write_csv() + audit.associations().write_csv()
    return "".join([str(audit), audit.to_html(), msgspec.json.encode(audit.result).decode(), frames])


def test_no_private_cell_is_shown(tmp_path):
    rng = np.random.default_rng(0)
    rows = pl.DataFrame(
        {
            "patient_id": rng.permutation(300) + 7_654_000,
            "name": [f"secret{i}" for i in range(300)],
            "remark": [f"secret words about case {i if i < 100 else i % 9}" for i in range(300)],
            "town": [f"secret{i}" if i < 30 else "SECRET1" if i == 30 else "Brno" for i in range(300)],
            "dose": ["secret note" if i == 5 else str(i % 40) for i in range(300)],
            "diagnosis": rng.choice(["secret a", "Secret a"], 300),
            "y": [f"secret{i}" if i < 15 else "ab"[i % 2] for i in range(300)],
        }
    )
    rows.write_csv(tmp_path / "rows.csv")
    shown = everything(gm.audit(tmp_path / "rows.csv", "y", exclude="diagnosis"))
    assert "Brno" in shown and "secret" not in shown.lower()
    assert "7654" not in shown and "7,654" not in shown


def test_names_and_levels_stay_text():
    rows = pl.DataFrame({"<b>`x": ["<script>", "<SCRIPT>"] * 20, "<i>y": ["<img>", "&"] * 20})
    page = gm.audit(rows, "<i>y").to_html()
    assert "&lt;script&gt;" in page
    assert not any(tag in page for tag in ("<script>", "<SCRIPT>", "<img>", "<b>`", "<i>y"))


@pytest.mark.parametrize(
    "cells",
    [
        [1.0],
        [None, None, None],
        [1.0, None, 2.0],
        [-1e308, 1e308, 0.0] * 9,
        [-1.7e308, 1.7e308] * 9 + [0.0],
        [1e-320, 2e-320, 0.0] * 9,
        [1.0, 1.0 + 2e-16] * 12,
        [0.0] * 999 + [1e12],
        [dt.date(1, 1, 1), dt.date(9999, 12, 31), dt.date(2024, 1, 1)] * 9,
        [dt.datetime(2024, 1, 1, hour) for hour in range(24)],
        [True, None, False] * 9,
    ],
    ids=lambda cells: str(cells[:2]),
)
@pytest.mark.parametrize("target", [None, "x", "y"])
def test_awkward_columns(cells, target):
    rows = pl.DataFrame({"x": cells, "z": cells[::-1], "y": ["ab"[i % 2] for i in range(len(cells))]})
    audit = gm.audit(rows, target)
    assert audit.to_frame()["missing"][0] == cells.count(None)
    assert msgspec.json.decode(msgspec.json.encode(audit.result), type=DataAudit) == audit.result
    assert "nan" not in everything(audit)


def test_a_wide_table_makes_a_small_page():
    rng = np.random.default_rng(0)
    audit = gm.audit(pl.DataFrame(rng.normal(size=(200, 300))).with_columns(y=rng.random(200) < 0.5), "y")
    assert audit.to_html().count('<svg class="spark"') == 301 and len(audit.to_html()) < 301 * 1200
    assert "241 more columns" in str(audit)


def test_command_line(cli, tmp_path):
    result = cli("audit", path("wisconsin"), "-t", "class", "-o", "audit.html")
    assert result.status == 0 and "'id' repeats" in result.out and "Relevance to 'class'" in result.out
    assert "Audit of wisconsin.csv" in (tmp_path / "audit.html").read_text()
    assert cli("audit", path("iris"), "-o", "audit.json").status == 0
    assert json.loads((tmp_path / "audit.json").read_text())["content"]["n_rows"] == 150
    refused = cli("audit", path("iris"), "-t", "clas")
    assert refused.status == 2 and "Did you mean 'class'" in refused.err
    assert cli("audit", path("iris"), "-o", "iris.csv").status == 2


def test_reading_decisions_are_shown(tmp_path):
    (tmp_path / "t.csv").write_text("size;day\n1,5;13.1.2024\n2,25;14.1.2024\n")
    audit = gm.audit(tmp_path / "t.csv")
    assert all(
        words in shown
        for words in ("decimal comma", "day first")
        for shown in (str(audit), audit._repr_html_())
    )

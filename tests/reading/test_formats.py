"""Workbooks, statistical files, ARFF and Parquet; and writing tables."""

import datetime as dt
import os
import threading
import zipfile

import pandas as pd
import polars as pl
import pyreadstat
import pytest
import xlsxwriter
from msgspec.structs import replace
from samples import INPUTS

import glassmine as gm
from glassmine.data.options import Reading
from glassmine.data.read import read_as
from glassmine.data.write import write_table

TABLE = pl.DataFrame(
    {
        "=label": ["=1+1", "007", "http://example.org", "{=A1}", None],
        "number": [0.1, 2.0, None, -4.0, 1e-9],
        "day": [dt.date(2024, 1, day) for day in range(1, 6)],
    }
)


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at, 1, row)
    return path


def test_a_sheet_with_a_title_and_mixed_cells(tmp_path):
    rows = [["Sales"], [], ["n", "day", "flag", 2024], [1, dt.date(2024, 1, 31), True, "a"], []]
    rows += [["2", "2024-02-01", False, 7], ["n/a", None, True, "a"], [], ["Source: us"]]
    data = gm.read(workbook(tmp_path / "t.xlsx", cover=[["About"]], data=rows))
    assert data.to_frame().to_dict(as_series=False) == {
        "n": [1, 2, None],
        "day": [dt.date(2024, 1, 31), dt.date(2024, 2, 1), None],
        "flag": ["TRUE", "FALSE", "TRUE"],
        "2024": ["a", "7", "a"],
    }
    assert "'cover'" in data.notices[0].text


def test_choosing_a_sheet(tmp_path):
    path = workbook(tmp_path / "t.xlsx", old=[["a", "b"], [1, 2]], new=[["a", "b"], [3, 4]])
    with pytest.raises(gm.GlassmineError, match=r"'old' and 'new'.*`sheet`"):
        gm.read(path)
    with pytest.raises(gm.GlassmineError, match="Did you mean 'new'"):
        gm.read(path, sheet="neww")
    assert [gm.read(path, sheet=sheet).to_frame().row(0) for sheet in ("new", 1)] == [(3, 4), (1, 2)]


def test_open_document(tmp_path):
    text = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'.format
    number = '<table:table-cell office:value-type="float" office:value="1.5"/>'
    rows = "".join(
        f"<table:table-row>{r}</table:table-row>" for r in (text("a") + text("b"), number + text("x"))
    )
    with zipfile.ZipFile(tmp_path / "t.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr(
            "content.xml",
            f'<office:spreadsheet><table:table table:name="s">{rows}</table:table></office:spreadsheet>',
        )
    assert gm.read(tmp_path / "t.ods").to_frame().rows() == [(1.5, "x")]


@pytest.mark.parametrize(
    "ratings",
    [[1, 3, 4, 9], [1.0, 3.0, 4.0, None], ["poor", "3", "great", "no answer"], ["1.0", "3", "4", "9"]],
)
def test_labels_learnt_from_spss_read_codes_or_labels(ratings):
    field = gm.read(INPUTS / "survey.sav")["rating"].field
    read = read_as({"rating": ratings}, [field], Reading())
    assert read.to_frame()["rating"].to_list() == ["poor", "3", "great", None]


@pytest.mark.parametrize("training", [["poor", "fair", "3", "great"], [1, 2, 3, 4]])
def test_spss_is_scored_with_types_learnt_elsewhere(training):
    field = gm.read({"rating": training}, types={"rating": training})["rating"].field
    expected = gm.read(INPUTS / "survey.sav")["rating"].cells
    assert read_as(INPUTS / "survey.sav", [field], Reading())["rating"].cells.tolist() == expected.tolist()


def test_spss_scales_ranges_and_labels_that_are_digits(tmp_path):
    frame = pd.DataFrame(
        {"age": [30.0, 41, 52, 998, 999], "rooms": [1.0, 2, 3, 1, 2], "twin": [1.0, 2, 1, 2, 1]}
    )
    labels = {"age": {999: "refused"}, "rooms": {1: "2", 2: "3", 3: "4"}, "twin": {1: "same", 2: "same"}}
    ranges = {"age": [{"lo": 990, "hi": 999}]}
    pyreadstat.write_sav(frame, tmp_path / "t.sav", variable_value_labels=labels, missing_ranges=ranges)
    data = gm.read(tmp_path / "t.sav")
    assert data.to_frame().to_dict(as_series=False) == {
        "age": [30, 41, 52, None, None],
        "rooms": ["2", "3", "4", "2", "3"],
        "twin": ["same (1)", "same (2)"] * 2 + ["same (1)"],
    }
    new = read_as({"age": [995, 20], "rooms": ["2", "4"]}, [c.field for c in data.columns[:2]], Reading())
    assert new.to_frame().rows() == [(None, "2"), (20, "4")]


def test_stata_and_sas(tmp_path):
    frame = pd.DataFrame({"sex": [1, 2, 1], "x": [0.5, None, 2], "town": ["a", "", "b"]})
    pyreadstat.write_dta(frame, tmp_path / "t.dta", variable_value_labels={"sex": {1: "m", 2: "f"}})
    pyreadstat.write_xport(frame, tmp_path / "t.xpt")
    assert gm.read(tmp_path / "t.dta").to_frame().rows() == [
        ("m", 0.5, "a"),
        ("f", None, None),
        ("m", 2, "b"),
    ]
    assert gm.read(tmp_path / "t.xpt").to_frame().rows() == [(1, 0.5, "a"), (2, None, None), (1, 2, "b")]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_damaged_workbook_is_read_from_a_pipe_only_once(tmp_path, monkeypatch):
    os.mkfifo(pipe := tmp_path / "t.xlsx")
    threading.Thread(target=pipe.write_bytes, args=(b"PK half a workbook",), daemon=True).start()
    monkeypatch.delattr("python_calamine.CalamineWorkbook.from_path")
    with pytest.raises(gm.GlassmineError, match="damaged"):
        gm.read(pipe)


def test_a_label_can_be_declared_missing(tmp_path):
    labels = {"answer": {1: "yes", 2: "no", 9: "unsure"}, "age": {9: "unsure"}}
    frame = pl.DataFrame({"answer": [1.0, 2, 9, 1], "age": [30.0, 9, 41, 52]})
    pyreadstat.write_sav(frame, tmp_path / "t.sav", variable_value_labels=labels)
    rows = gm.read(tmp_path / "t.sav", missing="unsure").to_frame().rows()
    assert rows == [("yes", 30), ("no", None), (None, 41), ("yes", 52)]
    by_label = gm.read({"age": ["30", "unsure"]}, missing="unsure", types={"age": "numeric"})["age"].field
    by_code = gm.read(tmp_path / "t.sav", missing=9)["answer"].field
    assert read_as(tmp_path / "t.sav", [by_label], Reading())["age"].n_missing == 1
    assert (
        read_as({"answer": ["unsure", "no"]}, [replace(by_code, levels=())], Reading())["answer"].n_missing
        == 1
    )


@pytest.mark.parametrize(
    ("cells", "labels", "missing", "expected"),
    [
        (["A", "B", "C"], {"A": "B", "B": "C", "C": "D"}, "A", [None, "C", "D"]),
        ([1.0, 2, 3], {1: "2", 2: "1", 3: "3"}, 1, [None, "1", "3"]),
        ([5.0, 999, 7, 8], {999: "?"}, "?", [5, None, 7, 8]),
    ],
)
def test_only_the_named_value_is_missing(cells, labels, missing, expected, tmp_path):
    pyreadstat.write_sav(pl.DataFrame({"x": cells}), tmp_path / "t.sav", variable_value_labels={"x": labels})
    assert gm.read(tmp_path / "t.sav", missing=missing).to_frame()["x"].to_list() == expected


def test_a_missing_label_follows_each_files_own_codes(tmp_path):
    for name, labels in {"a.sav": {3: "maybe", 9: "unsure"}, "b.sav": {3: "unsure", 9: "maybe"}}.items():
        pyreadstat.write_sav(
            pl.DataFrame({"x": [3.0, 9]}), tmp_path / name, variable_value_labels={"x": labels}
        )
    field = gm.read(tmp_path / "a.sav", missing="unsure")["x"].field
    assert read_as(tmp_path / "b.sav", [field], Reading()).to_frame()["x"].to_list() == [None, "maybe"]


def test_portable_and_compressed_spss_files(tmp_path):
    frame = pl.DataFrame({"AGE": [1.5, 2.0, None], "SEX": ["m", "f", "m"]})
    pyreadstat.write_por(frame, tmp_path / "t.por")
    pyreadstat.write_sav(frame, tmp_path / "t.zsav", compress=True)
    assert [gm.read(tmp_path / name).to_frame().rows() for name in ("t.por", "t.zsav")] == [frame.rows()] * 2


def test_a_workbook_with_a_password_is_not_called_damaged(tmp_path):
    entry = '<manifest:file-entry manifest:full-path="content.xml"><manifest:encryption-data/></manifest:file-entry>'
    with zipfile.ZipFile(tmp_path / "t.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", f"<manifest:manifest>{entry}</manifest:manifest>")
    with pytest.raises(gm.GlassmineError, match="protected by a password"):
        gm.read(tmp_path / "t.ods")


ARFF = "@relation r\n@attribute x numeric\n@attribute y {no, 'yes, 5%', '?'}\n@attribute d date \"dd/MM/yyyy\"\n@data\n"


def test_sparse_and_weighted_arff(file):
    data = gm.read(file(ARFF + "{}\n{0 2, 1 'yes, 5%'}, {3} % note\n?,'?',01/02/2024\n", "t.arff"))
    assert data.to_frame().rows() == [
        (0, "no", None, 1),
        (2, "yes, 5%", None, 3),
        (None, "?", dt.date(2024, 2, 1), 1),
    ]


@pytest.mark.parametrize(
    ("row", "message"), [("1,no", "2 cells"), ("1,maybe,?", "'maybe'"), ("{7 1}", "sparse")]
)
def test_a_faulty_arff_row_is_named(row, message, file):
    with pytest.raises(gm.GlassmineError, match=f"ine 6 of t.arff.*{message}"):
        gm.read(file(ARFF + row, "t.arff"))


def test_a_parquet_folder(tmp_path):
    for town, part in (("b", 10), ("b", 2), ("a", 1)):
        (tmp_path / f"town={town}").mkdir(exist_ok=True)
        pl.DataFrame({"n": [part]}).write_parquet(tmp_path / f"town={town}" / f"part.{part}.parquet")
    (tmp_path / "_SUCCESS").touch()
    assert gm.read(tmp_path).to_frame().rows() == [(1, "a"), (2, "b"), (10, "b")]


@pytest.mark.parametrize("name", ["t.csv", "t.tsv", "t.csv.gz", "t.parquet", "t.xlsx"])
def test_a_written_table_reads_back(name, tmp_path):
    write_table(TABLE, tmp_path / name)
    assert gm.read(tmp_path / name).to_frame().equals(TABLE)


def test_text_in_a_workbook_never_becomes_a_formula(tmp_path):
    write_table(TABLE, tmp_path / "t.xlsx")
    with zipfile.ZipFile(tmp_path / "t.xlsx") as book:
        sheet = book.read("xl/worksheets/sheet1.xml").decode()
    assert "<f" not in sheet and "hyperlink" not in sheet
    assert sheet.count('t="s"') == 7


def test_a_failed_write_leaves_the_earlier_file(file):
    path = file("earlier", "t.xlsx")
    with pytest.raises(gm.GlassmineError, match="32,767"):
        write_table(pl.DataFrame({"reason": ["x" * 40_000]}), path)
    assert [entry.read_text() for entry in path.parent.iterdir()] == ["earlier"]

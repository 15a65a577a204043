"""Input past a stated limit is refused, in a process whose memory and time are capped."""

import gzip
import json
import subprocess
import sys
import zipfile

import polars as pl
import pytest
import xlsxwriter
from samples import INPUTS, path

import glassmine as gm
from glassmine.data import text
from glassmine.data.table import MOST_COLUMNS

CAPPED = """
import json, resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (1500 << 20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
from glassmine.cli.app import run
for arguments in json.loads(sys.argv[1]):
    print("status", run(arguments), file=sys.stderr)
"""


def workbook(file, cells):
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        for cell in cells:
            sheet.write(*cell)


def test_what_is_past_a_limit_is_refused_within_a_cap(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names, iris = [f"c{i}" for i in range(MOST_COLUMNS + 1)], str(path("iris"))
    attributes = [f"@attribute {name} numeric\n" for name in names]
    texts = {
        "wide.csv": ",".join(names) + "\n" + ",".join("1" * len(names)) + "\n",
        "wide.arff": "".join(attributes) + "@data\n",
        "sparse.arff": "".join(attributes[:20_000]) + "@data\n" + "{1 1}\n" * 50_000,
        "lists.toml": "a = " + "[" * 100_000 + "]" * 100_000,
        "some.toml": "a = " + "[" * 60 + "]" * 60,
        "dots.toml": "a" + ".a" * 500_000 + " = 1",
        "long.toml": "#" * 20_000_001,
        "deep.json": '{"format": "glassmine model", "version": 1, "content": ' + "[" * 1_000_000,
    }
    for name, content in texts.items():
        (tmp_path / name).write_text(content)
    bomb = gzip.compress(b"a,class\n") + gzip.compress(b"1,2\n" * 2_500_000) * 500  # 5 GB
    (tmp_path / "bomb.csv.gz").write_bytes(bomb)
    (tmp_path / "line.csv.gz").write_bytes(gzip.compress(b"a" * 10_000_000) * 500)
    with (
        zipfile.ZipFile("bomb.xlsx", "w", zipfile.ZIP_DEFLATED) as book,
        book.open("sheet.xml", "w") as sheet,
    ):
        for _ in range(21):
            sheet.write(b" " * 10_000_000)
    workbook("stray.xlsx", [(0, 0, "a"), (1_048_575, 16_383, "x")])
    workbook("far.xlsx", [(1_048_574, 16_383, "a"), (1_048_575, 16_383, 1)])
    codes = (pl.int_range(1_200_000, eager=True) % 1_000_001).cast(pl.String)
    pl.DataFrame({"code": codes, "class": codes.str.len_bytes()}).write_parquet("levels.parquet")
    gm.fit(iris, "class").save("m.json")
    cases = [
        (["audit", "wide.csv"], "more than 100,000 columns"),
        (["audit", "wide.arff"], "more than 100,000 columns"),
        (["audit", "sparse.arff"], "more than 200,000,000 cells"),
        (["audit", "bomb.csv.gz"], "unpacks to over 200 MB"),
        (["predict", "m.json", "line.csv.gz"], "unpacks to over 200 MB"),
        (["audit", "bomb.xlsx"], "unpacks to over 200 MB"),
        (["audit", "stray.xlsx"], "more than 100,000,000 cells"),
        (["audit", "far.xlsx"], "more than 100,000,000 cells"),
        (["fit", "levels.parquet", "-t", "class"], "'code' has 1,000,001 levels"),
        (["run", "lists.toml"], "more than 50 deep"),
        (["run", "some.toml"], "more than 50 deep"),
        (["fit", iris, "-t", "class", "--prepare", "dots.toml"], "more than 50 deep"),
        (["run", "long.toml"], "over 20 MB"),
        (["fit", iris, "-t", "class", "--set", "cp=" + "[" * 5000], "more than 50 deep"),
        (["show", "deep.json"], "damaged"),
    ]
    commands = json.dumps([arguments for arguments, _ in cases])
    done = subprocess.run(
        [sys.executable, "-c", CAPPED, commands], capture_output=True, text=True, check=False
    )
    answers = done.stderr.split("status 2\n")
    assert (done.returncode, len(answers)) == (0, len(cases) + 1), done.stderr[-2000:]
    for (arguments, message), answer in zip(cases, answers, strict=False):
        assert message in answer, arguments[:2]


def test_an_ordinary_file_may_unpack_to_any_size(file, monkeypatch):
    monkeypatch.setattr(text, "ALWAYS_UNPACKED", 100)
    assert gm.read(file(gzip.compress(path("credit").read_bytes()), "credit.csv.gz")).n_rows == 1000


def test_a_sav_file_that_crashes_its_reader_is_refused(file):
    content = bytearray((INPUTS / "survey.sav").read_bytes())
    content[396] = 0  # pyreadstat follows a null pointer
    with pytest.raises(gm.GlassmineError, match=r"survey\.sav is cut short, damaged"):
        gm.read(file(bytes(content), "survey.sav"))


def test_a_sheet_with_nothing_in_it_is_called_empty(tmp_path):
    workbook(tmp_path / "empty.xlsx", [])
    with pytest.raises(gm.GlassmineError, match="is empty"):
        gm.read(tmp_path / "empty.xlsx", sheet=1)

"""Delimited text as people save it gives the same table as a clean file, or a message that says why not."""

import datetime as dt
import gzip
import re

import numpy as np
import polars as pl
import pytest

import glassmine as gm
from glassmine.data import text
from glassmine.data.options import Reading
from glassmine.data.read import read_as
from glassmine.data.sources import delimited, scan

HEADER = "město,amount,visits,result\n"
ROWS = [
    f"{('Plzeň', 'Žďár nad Sázavou', 'Třebíč')[i % 3]},{i * 1.5},{i % 7},{'ab'[i % 2]}\n" for i in range(20)
]
CLEAN = HEADER + "".join(ROWS)
EXPECTED = pl.read_csv(CLEAN.encode()).with_columns(pl.col("visits").cast(pl.Float64))

SAME = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "blank lines": "\n" + HEADER + "\n".join(ROWS) + "\n\n",
    "empty rows": HEADER + "".join(ROWS[:5]) + ",,,\n" + "".join(ROWS[5:]) + ",,,\n",
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "separator after each row": HEADER + "".join(ROWS).replace("\n", ",\n"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "spaces": CLEAN.replace(",", " , ").replace("\n", " \n"),
    "quotes": re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN),
    "spaces before quotes": re.sub(r"[^,\n]+", r' "\g<0>"', CLEAN),
    "sep line": "sep=|\n" + CLEAN.replace(",", "|"),
    "title": "Sales by town\n\n" + CLEAN,
    "padded title": "Sales by town,,,\n,,,\n" + CLEAN,
    "export details": "Exported,2024-01-31\nBy,finance\nFilter,none,all\n" + CLEAN,
    "group names": "Where,Figures,,\n" + CLEAN,
    "remarks below": CLEAN + "\nSource: our own records\n",
    "header again": HEADER + "".join(ROWS[:9]) + HEADER + "".join(ROWS[9:]),
    "gzip": gzip.compress(CLEAN.encode()),
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "cp1250")},
}


def cells(path, **settings):
    return gm.read(path, **settings).to_frame().to_series().to_list()


def column(values, separator=";"):
    return f"x{separator}group\n" + "".join(f'"{value}"{separator}a\n' for value in values)


@pytest.mark.parametrize("change", SAME)
def test_same_table_as_from_a_clean_file(change, file):
    assert gm.read(file(SAME[change])).to_frame().equals(EXPECTED)


@pytest.mark.parametrize("change", ["empty rows", "title", "remarks below", "header again"])
def test_skipped_lines_are_noted(change, file):
    assert "kipped" in gm.read(file(SAME[change])).notices[0].text


def test_details_as_wide_as_a_narrow_table(file):
    data = gm.read(file("Report,Sales\nExported,2024-01-31\n\ntown,amount\n" + "Brno,1\nCheb,2\n" * 5))
    assert (data.names, len(data)) == (["town", "amount"], 10)


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (["1,250.5", "12,000", "-3"], [1250.5, 12000, -3]),
        (["1.250,5", "12.000", "0,25"], [1250.5, 12000, 0.25]),
        (["1 250,5", "12\xa0000", "1'000"], [1250.5, 12000, 1000]),
        (["12,34,567", "1,000"], [1234567, 1000]),
        (["45%", "7.5 %"], [45, 7.5]),
        (["$1,200.50", "-$3", "($4)"], [1200.5, -3, -4]),
        (["−5", "6-", "+7", "1e3", "１２"], [-5, -6, 7, 1000, 12]),
        (["1", "?", "NA", "#DIV/0!", "inf", " ", "2"], [1, None, None, None, None, None, 2]),
        ([*range(30), "oops"], [*range(30), None]),
        ([f"{i} kg" for i in range(20)], list(range(20))),
        (["007", "120", "007"], ["007", "120", "007"]),
        (["9007199254740993", "9007199254740992"], [9007199254740993, 9007199254740992]),
        (["3G", "4G", "5G"], ["3G", "4G", "5G"]),
        (["NA", "None", "null", "EU"], ["NA", "None", "null", "EU"]),
        (["1", "2"] * 100 + ["3+"] * 5, ["1", "2"] * 100 + ["3+"] * 5),
        (["1.2.10", "1.3.11"], ["1.2.10", "1.3.11"]),
        (["a\0b", "c"], ["a\0b", "c"]),
    ],
)
def test_what_a_column_holds(written, expected, file):
    assert cells(file(column(written))) == expected


@pytest.mark.parametrize(
    "written",
    [
        ("2024-01-31", "2024-02-03"),
        ("2024/1/31", "2024/2/3"),
        ("31.01.2024", "3. 2. 2024"),
        ("31/01/2024", "03/02/2024"),
        ("1/31/24", "2/3/24"),
        ("31-Jan-24", "February 3, 2024"),
        ("2024-01-31 00:00:00", "2024-02-03T00:00"),
    ],
)
def test_dates(written, file):
    assert cells(file(column(written))) == [dt.date(2024, 1, 31), dt.date(2024, 2, 3)]


def test_times_are_held_in_utc(file):
    written = ["2024-01-31T23:30:05+01:00", "1/31/2024 10:30:05 PM", "2024-01-31 22:30:05.9Z"]
    assert cells(file(column(written))) == [dt.datetime(2024, 1, 31, 22, 30, 5)] * 3


def test_one_late_cell_decides_a_column(file):
    assert cells(file(column(["12"] * 5001 + ["012"] + ["12"] * 50)))[5000:5002] == ["12", "012"]
    assert cells(file(column(["1.250"] * 5001 + ["1.250,5"])))[0] == 1250
    assert cells(file(column(["01/02/2024"] * 5001 + ["01/13/2024"])))[0] == dt.date(2024, 1, 2)


def test_other_columns_settle_an_ambiguous_one(file):
    data = gm.read(file("a;b;c;d\n1.250;0,5;01/02/2024;13/01/2024\n2.500;1,5;03/04/2024;14/01/2024\n"))
    assert data.to_frame().row(0) == (1250, 0.5, dt.date(2024, 2, 1), dt.date(2024, 1, 13))
    assert data["a"].field.how_read() == "numbers; decimal comma"
    assert data["c"].field.how_read() == "dates; day first"


def test_one_column_of_decimal_commas(file):
    assert cells(file("height\n1,5\n2\n1,25\n")) == [1.5, 2, 1.25]


@pytest.mark.parametrize(
    ("content", "cause", "setting", "first"),
    [
        (column(["1.250", "2.500"]), "'1.250'.*`decimal`", {"decimal": ","}, 1250),
        (column(["1.250", "980"], ","), "'1.250'.*`decimal`", {"decimal": "."}, 1.25),
        (column(["01/02/2024"] * 2), "'01/02/2024'.*`dates`", {"dates": "mdy"}, dt.date(2024, 1, 2)),
        (HEADER + ",CZK,per year,\n" + "".join(ROWS), "Line 2 .* units.*`skip`", {"skip": 2}, "Plzeň"),
        (CLEAN + "Total,285,57,\n", "totals.*`skip`", {"skip": -1}, "Plzeň"),
        (CLEAN + ",285,57,\n", "totals.*`skip`", {"skip": -1}, "Plzeň"),
        ("".join(ROWS), "no header.*`header`", {"header": 0}, "Plzeň"),
    ],
)
def test_ambiguity_names_its_cause_and_the_setting(content, cause, setting, first, file):
    with pytest.raises(gm.GlassmineError, match=cause):
        gm.read(file(content))
    read = cells(file(content), **setting)
    assert read[0] == first
    assert len(read) in (2, len(ROWS))


def test_a_row_that_only_looks_like_totals_can_be_kept(file):
    assert cells(file(CLEAN + "Total,285,57,a\n"), skip=0)[-1] == "Total"


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "t.csv", "t.csv is empty"),
        ("\n \n", "t.csv", "t.csv is empty"),
        (HEADER, "t.csv", "header but no rows"),
        (CLEAN + "Plzeň,3", "t.csv", "Line 22 of t.csv has 2 cells where the header has 4.*cut short"),
        (CLEAN + 'Plzeň,3,4,"a', "t.csv", "Line 22 .* never closed"),
        (CLEAN + "".join(ROWS * 5) + "Plzeň,3\n" + ROWS[0], "t.csv", "Line 122 of t.csv has 2 cells"),
        (CLEAN + "".join(ROWS * 5) + "Plzeň,3,5,4,a\n" + ROWS[0], "t.csv", "Line 122 of t.csv has 5 cells"),
        (bytes(range(256)) * 8, "t.csv", "t.csv is not text"),
        (gzip.compress(CLEAN.encode())[:-30], "t.csv.gz", "cut short"),
        *(
            (content, f"t.{end}", f"t.{end} ")
            for content in ("", CLEAN)
            for end in ("xlsx", "parquet", "sav", "dta", "sas7bdat", "arff")
        ),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_a_broken_file_gets_one_plain_message(content, name, message, file, cli):
    outcome = cli("fit", file(content, name), "-t", "result")
    assert outcome.status == 2
    assert re.search(message.strip(), outcome.err)
    assert outcome.err.count("\n") == 1


def test_settings_on_the_command_line(file, cli):
    path = file(SAME["semicolons and decimal commas"] + "Total;285;57;\n")
    assert cli("audit", path, "--skip", "-1", "--missing", "-999", "--separator", ";").status == 0


def test_notices_quote_no_cell(file):
    data = gm.read(file(column([*range(40), "Jane Roe"])))
    assert [notice.text for notice in data.notices] == ["'x' holds numbers; 1 unusable cell became missing."]


def test_types_and_missing_override(file):
    path = file("zip,size,score\n007,S,5\n120,L,-999\n007,M,7\n")
    data = gm.read(path, types={"zip": "numeric", "size": ["S", "M", "L"]}, missing=-999)
    assert data.to_frame().rows() == [(7, "S", 5), (120, "L", None), (7, "M", 7)]
    assert data["size"].field.levels == ("S", "M", "L")
    with pytest.raises(gm.GlassmineError, match="'size' also holds 'M'"):
        gm.read(path, types={"size": ["S", "L"]})
    with pytest.raises(gm.GlassmineError, match="'size' should hold numbers"):
        gm.read(path, types={"size": "numeric"})


def test_decode():
    assert text.decode(CLEAN.encode("cp1250")) == text.decode(CLEAN.encode("utf-8-sig")) == CLEAN


@pytest.fixture
def as_large(monkeypatch):
    """Take the ways of very large files with small ones. Returns what the compiled reader gave."""
    given, read = [], scan.read

    def start():
        monkeypatch.setattr(text, "EVIDENCE", 2000)
        monkeypatch.setattr(delimited, "VERY_LARGE", 0)
        monkeypatch.setattr(scan, "PART", 40_000)
        monkeypatch.setattr(scan, "read", lambda *arguments: given.append(read(*arguments)) or given[-1])
        return given

    return start


def large_lines():
    rng, n = np.random.default_rng(0), 3000
    columns = {
        "short": [f"{x:.{k}f}" for x, k in zip(rng.normal(size=n) * 30, rng.integers(0, 9, n), strict=True)],
        "word": rng.choice(["a", "", "exactly8", "a much longer level", '"x,y ""z"""', "ž", " a"], n),
        "long": [repr(float(x)) for x in rng.normal(size=n) * 10.0 ** rng.integers(-5, 17, n)],
        "whole": [str(x) for x in rng.integers(-99, 10 ** rng.integers(1, 15, n))],
        "day": [f"2024-{m:02}-{d:02}" for m, d in rng.integers(1, 13, (n, 2))],
        "comma": [f'"{x},5"' for x in rng.integers(0, 99, n)],
        "gappy": rng.choice(["", "NA", "0", "-0.5", ".5", "7.", "10.25"], n, p=[0.1, 0.02, *[0.176] * 5]),
    }
    return [",".join(columns), *map(",".join, zip(*columns.values(), strict=True))]


def same(one, other):
    pairs = zip(one.columns, other.columns, strict=True)
    return all(a.field == b.field and np.array_equal(a.cells, b.cells, equal_nan=True) for a, b in pairs)


@pytest.mark.parametrize(("start", "end", "last"), [("", "\n", ""), ("\ufeffTitle\r\n", "\r\n", "\r\n\r\n")])
def test_the_compiled_reader_agrees_with_the_ordinary_one(start, end, last, file, as_large):
    path = file(start + end.join(large_lines()) + last)
    ordinary = gm.read(path)
    given = as_large()
    compiled = gm.read(path)
    assert given[0] is not None
    assert same(compiled, ordinary)
    assert compiled.notices == ordinary.notices
    assert same(read_as(path, [column.field for column in ordinary.columns], Reading()), ordinary)


@pytest.mark.parametrize(
    "line", ["1.5,a,1.5,007,,,", "1.5,a,1.5,1.250,,,", "oops,a,1.5,7,,,", '1.5,"a\nb",1.5,7,,,', ",,,,,,", ""]
)
def test_the_compiled_reader_leaves_surprises_to_the_ordinary_one(line, file, as_large):
    lines = large_lines()
    path = file("\n".join([*lines[:2000], line, *lines[2000:]]))
    ordinary = gm.read(path, decimal=",")
    as_large()
    assert same(gm.read(path, decimal=","), ordinary)


@pytest.mark.parametrize(
    ("line", "message"),
    [(b"1,2", "2 cells"), (b"1," * 8 + b"1", "9 cells"), (b"1,\xe9,1,1,,,", "`encoding`")],
)
def test_faults_deep_in_a_large_file(line, message, file, as_large):
    lines = [f"{i}.5,a,1.5,7,2024-01-01,1,1".encode() for i in range(3000)]
    path = file(b"\n".join([b"a,b,c,d,e,f,g", *lines, line, *lines]))
    as_large()
    with pytest.raises(gm.GlassmineError, match=f"Line 3,002 .*{message}"):
        gm.read(path)
    with pytest.raises(gm.GlassmineError, match="Line 3,002"):
        read_as(path, [gm.read({"b": ["a"]})["b"].field], Reading())


@pytest.mark.parametrize("ending", ["\n\n", "\r\n\r\n"])
def test_blank_lines_at_the_end_of_a_long_file_are_not_rows(ending, file):
    path = file(CLEAN + "".join(ROWS * 5) + ",,,\n" + ending)
    assert len(read_as(path, [gm.read(path)["visits"].field], Reading())) == 121

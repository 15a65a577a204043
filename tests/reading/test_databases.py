"""Reading from and writing to SQLite and a real PostgreSQL."""

import datetime as dt
import socket
import sqlite3
import traceback
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest
from samples import INPUTS, PASSWORD

import glassmine as gm
from glassmine.data.sources import databases
from glassmine.data.write import write_table

TABLE = pl.DataFrame(
    {
        'x"; DROP TABLE t; --': [0.1, None, 3.0],
        "Label (50%) :a": ["007", "it's", None],
        "flag": [True, False, None],
        "day": [dt.date(2024, 1, 31), None, dt.date(1999, 12, 1)],
    }
)


@pytest.fixture(params=["sqlite", "postgres"])
def url(request, tmp_path):
    return (
        request.getfixturevalue("postgres") if request.param == "postgres" else f"sqlite:///{tmp_path}/a b.db"
    )


def test_a_written_table_reads_back(url):
    write_table(TABLE, url, "My table")
    data = gm.read(url, table="My table")
    assert data.to_frame().equals(TABLE)
    assert data.name == "My table"
    query = """SELECT day FROM "My table" WHERE "Label (50%) :a" LIKE '00%'"""
    assert gm.read(url, query=query).to_frame().rows() == [(dt.date(2024, 1, 31),)]
    with pytest.raises(gm.GlassmineError, match="exists already"):
        write_table(TABLE.head(1), url, "My table")
    with pytest.raises(gm.GlassmineError, match="Did you mean 'My table'"):
        gm.read(url, table="My tabel")
    with pytest.raises(gm.GlassmineError, match=r"Cannot read from .*read.?only"):
        gm.read(url, query='DELETE FROM "My table" RETURNING day')
    assert len(gm.read(url, table="My table")) == 3


def test_an_interrupted_write_leaves_no_table(url, monkeypatch):
    def one_batch(frame, size):
        yield frame
        raise KeyboardInterrupt

    monkeypatch.setattr(pl.DataFrame, "iter_slices", one_batch)
    with pytest.raises(KeyboardInterrupt):
        databases.store(TABLE, url, "half")
    with pytest.raises(gm.GlassmineError, match="no table 'half'"):
        gm.read(url, table="half")


def test_fit_and_predict_into_a_new_table(url, cli, monkeypatch, tmp_path):
    write_table(pl.read_csv(INPUTS / "numeric_labels.csv").with_row_index("id"), url, "grades")
    monkeypatch.setenv("WAREHOUSE", url)
    fitted = cli("fit", url, "--table", "grades", "-t", "grade", "-o", "model.json")
    scored = cli(
        "predict", "model.json", "env:WAREHOUSE", "--table", "grades", "--into", "scores", "--keep", "id"
    )
    assert (fitted.status, scored.status) == (0, 0)
    scores = gm.read(url, table="scores").to_frame()
    assert scores["id"].to_list() == list(range(630))
    assert (
        scores["prediction"].to_list()
        == gm.load("model.json").predict(INPUTS / "numeric_labels.csv").tolist()
    )
    assert PASSWORD not in repr((fitted, scored)) + (tmp_path / "model.json").read_text()


def test_no_message_holds_a_password(postgres):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # ours, and not listening
        nowhere = f"127.0.0.1:{closed.getsockname()[1]}"
        cases = {
            f"postgresql://analyst:{PASSWORD}@{nowhere}/sales": f"Cannot reach the database 'sales' on {nowhere}",
            f"postgresql://{nowhere}/sales?password={PASSWORD}": "Cannot reach",
            postgres.replace(PASSWORD, f"{PASSWORD}-staple"): "authentication failed",
            f"postgresql://analyst:x@{PASSWORD}@{nowhere}/sales": "%40",
            f"postgresql://analyst:{PASSWORD}": "cannot be read",
            f"postgresql+pg8000://analyst:{PASSWORD}@{nowhere}/sales": '-m pip install "pg8000"',
            f"nonesuch://analyst:{PASSWORD}@{nowhere}/sales": "nonesuch",
            Path(postgres): "as text",
        }
        for source, message in cases.items():
            with pytest.raises(gm.GlassmineError, match=message) as refusal:
                gm.read(source, table="t")
            assert PASSWORD not in "".join(traceback.format_exception(refusal.value))


def test_a_sqlite_file_of_text(tmp_path):
    with pytest.raises(gm.GlassmineError, match="No such file"):
        gm.read(tmp_path / "t.db")
    assert not (tmp_path / "t.db").exists()
    with closing(sqlite3.connect(tmp_path / "t.db")) as database:
        database.executescript("CREATE TABLE t (x TEXT); INSERT INTO t VALUES ('1.5'), (''), (2);")
    assert gm.read(tmp_path / "t.db").to_frame()["x"].to_list() == [1.5, None, 2]

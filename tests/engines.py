"""Runs a model's exports on a table, in the real programs, and compares the results with the model's own."""

import datetime as dt
import os
import re
import shutil
import socket
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

DATABASES = ("sqlite", "duckdb", "postgresql")
ENGINES = (*DATABASES, "pmml", "python")

_TYPES = {pl.Float64: "DOUBLE PRECISION", pl.Boolean: "BOOLEAN", pl.Date: "DATE", pl.Datetime: "TIMESTAMP"}


def _name(name):
    return '"' + name.replace('"', '""') + '"'


def _create(frame):
    types = ("BIGINT" if t.is_integer() else _TYPES.get(t.base_type(), "TEXT") for t in frame.dtypes)
    columns = ", ".join(f"{_name(name)} {own}" for name, own in zip(frame.columns, types, strict=True))
    return f"CREATE TEMPORARY TABLE data ({columns})"


def _iso(row, gap):
    return [str(cell).replace(" ", gap) if isinstance(cell, dt.date) else cell for cell in row]


class Engine:
    """``url`` is that of the PostgreSQL server."""

    def __init__(self, name, url=None):
        self.name, self.url = name, url

    def query(self, frame, *queries):
        """The result of each query, as columns by name, with ``frame`` as the table ``data``."""
        with closing(self._loaded(frame)) as database:
            return [self._columns(database.execute(query)) for query in queries]

    def _loaded(self, frame):
        if self.name == "sqlite":
            database = sqlite3.connect(":memory:")
            database.execute(_create(frame))
            database.executemany(
                f"INSERT INTO data VALUES ({', '.join('?' * frame.width)})",
                (_iso(row, " ") for row in frame.rows()),
            )
        elif self.name == "duckdb":
            import duckdb

            database = duckdb.connect(config={"threads": 1})
            database.from_arrow(frame.to_arrow()).create("data")
        else:
            import psycopg

            database = psycopg.connect(self.url)
            database.execute(_create(frame))
            with database.cursor().copy("COPY data FROM STDIN") as copy:
                for row in frame.rows():
                    copy.write_row(row)
        return database

    @staticmethod
    def _columns(cursor):
        rows = cursor.fetchall() if cursor.description else []
        return {column[0]: [row[at] for row in rows] for at, column in enumerate(cursor.description or ())}

    def score(self, model, frame):
        if self.name in DATABASES:
            return self.query(frame, model.to_sql(dialect=self.name))[0]
        if self.name == "python":
            module = {}
            exec(model.to_python(), module)
            rows = [module["score"](row) for row in frame.rows(named=True)]
            return {name: [row[name] for row in rows] for name in rows[0]}
        import pandas as pd

        cells = pd.DataFrame([_iso(row, "T") for row in frame.rows()], columns=frame.columns, dtype=object)
        results = evaluator(model.to_pmml()).evaluateAll(cells, parallelism=1)
        assert "errors" not in results, results["errors"].dropna().iloc[0]
        return {name: results[name].tolist() for name in results}

    def check(self, model, frame):
        """The export gives each row the model's own label, and its numbers to 1e-9. Returns what it gave."""
        expected, found = model.score(frame), self.score(model, frame)
        for name in expected.columns:
            own = found[
                f"{name}_" if self.name == "pmml" and name in frame.columns and f"{name}_" in found else name
            ]
            if name == "prediction" and not model.schema.regression:
                assert own == expected[name].to_list()
            else:
                assert all(isinstance(cell, float) for cell in own)
                np.testing.assert_allclose(
                    own, expected[name], rtol=1e-9 * model.schema.regression, atol=1e-9
                )
        return found


@contextmanager
def postgres_server(program, password):
    """Yields its URL. ``program(name, folders)`` finds an executable."""
    folders = os.pathsep.join([*map(str, Path("/usr/lib/postgresql").glob("*/bin")), os.environ["PATH"]])
    initdb, control = program("initdb", folders), program("pg_ctl", folders)
    user = "postgres" if os.geteuid() == 0 else None  # the server refuses to run as root
    with tempfile.TemporaryDirectory() as home, socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        Path(home, "password").write_text(password)
        if user:
            shutil.chown(home, user)

        def run(*command):
            subprocess.run(
                [*command, "-D", "data"], cwd=home, user=user, check=True, stdout=subprocess.DEVNULL
            )

        run(initdb, "-U", "analyst", "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8", "--no-sync")
        run(control, "start", "-w", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k {home} -F")
        try:
            yield f"postgresql://analyst:{password}@127.0.0.1:{port}/postgres"
        finally:
            run(control, "stop", "-m", "immediate")


def evaluator(pmml):
    """JPMML with this document loaded."""
    from jpmml_evaluator import make_evaluator

    with tempfile.NamedTemporaryFile(suffix=".pmml") as file:
        file.write(pmml.encode())
        file.flush()
        return make_evaluator(file.name, backend=_java())


@cache
def _java():
    """One Java machine, in a process of its own that ends with this one."""
    from jpmml_evaluator import _classpath
    from jpmml_evaluator.py4j import Py4JBackend
    from py4j.java_gateway import JavaGateway

    options = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
    return Py4JBackend(
        JavaGateway.launch_gateway(
            classpath=os.pathsep.join(_classpath([])), javaopts=options, die_on_exit=True
        )
    )


def parsed(sql, dialect):
    """One statement as sqlglot reads it. It does not know the ``d`` that ends a float in Oracle."""
    import sqlglot

    from glassmine.export.dialects import find_dialect

    sql = re.sub(r"(?<=\d)d\b", "", sql) if dialect == "oracle" else sql
    (statement,) = sqlglot.parse(sql, read=find_dialect(dialect).key)
    return statement


def on_thresholds(model, frame):
    """Rows of ``frame`` with a cell put on a cut of the model, or on the value next to it on either side."""
    from glassmine.logic.condition import Interval, conditions

    cuts = set()
    for tree in getattr(model.form, "members", [model.form]):
        if hasattr(tree, "splits"):
            tests = range(len(tree.splits.column))
            cuts |= {
                (tree.field(t).name, key) for t in tests for key in tree.splits.key[tree.splits.keys(t)][:-1]
            }
    if hasattr(model.form, "combine"):
        tests = [
            c
            for antecedent in model.form.antecedents
            for c in conditions(antecedent)
            if isinstance(c, Interval)
        ]
        cuts |= {(c.column, end) for c in tests for end in (c.low, c.high) if end is not None}
    rows = [frame.clear()]
    for at, (name, cut) in enumerate(sorted(cuts)[:: len(cuts) // 40 + 1]):
        if frame.schema.get(name) == pl.Float64:
            cells = pl.Series([np.nextafter(cut, -np.inf), cut, np.nextafter(cut, np.inf)] * 2)
        elif frame.schema.get(name) == pl.Date:
            cells = pl.Series([int(cut) - 1, int(cut), int(cut) + 1] * 2).cast(pl.Date)
        else:
            continue
        rows.append(frame.sample(6, with_replacement=True, seed=at).with_columns(cells.alias(name)))
    return pl.concat(rows)

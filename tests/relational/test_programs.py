"""Prolog text, files, reading, the command line, and queries that must equal `derive`."""

import io
import itertools
import json
import shutil
import sqlite3
from contextlib import closing

import duckdb
import polars as pl
import pytest
import sqlalchemy as sa
import sqlglot
from kinship import RELATIONAL, closure, stored
from samples import TESTS

import glassmine as gm
from glassmine.data.write import write_table
from glassmine.export.dialects import DIALECTS
from glassmine.learners.relational import datalog, facts, prolog

FAMILY, OTHERS = RELATIONAL / "family", RELATIONAL / "family_test"
ODD = 'it\'s "50%"\\ :x\n<b>é; --'
EDGES = [
    ("a", "b"),
    ("b", "c"),
    ("c", "a"),
    ("c", "A"),
    ("A", ODD),
    ("e", "e"),
    ("f", None),
    (None, "a"),
    ("", "e"),
    ("g", ""),
]
KNOWN = {(a, b) for a, b in EDGES if a and b}
TABLES = {
    "edge": pl.DataFrame(EDGES, schema=["from", "to"], orient="row"),
    "Select 'x\"": pl.DataFrame(
        {
            "node": ["a", "b", "c", "A", "e"],
            'size "m" %s': [0.1, 0.30000000000000004, None, 0.3, 2.0],
            "label": [ODD, "red", None, "Red", "red"],
            "flag": [True, False, True, None, False],
        }
    ),
    "step": pl.DataFrame({"low": [1, 2, 3, 4, None], "high": [2, 3, 4, 5, 1]}),
}
NODE = prolog.name_text("Select 'x\"")
CASES = {
    "p(X,Y) :- edge(X,Y). p(X,Y) :- edge(X,Z), p(Z,Y).": closure(KNOWN),
    "p(X,Y) :- edge(X,Y). p(X,Y) :- p(Y,X). p(X,Y) :- p(X,Z), edge(Z,Y), Y = b.": KNOWN
    | {(b, a) for a, b in KNOWN}
    | {("b", "b")},
    "p(X) :- edge(_,X), \\+ edge(X,_).": {(ODD,)},
    "p(X) :- edge(X,X).": {("e",)},
    "p(X) :- edge(X,Y), X \\= Y, \\+ edge(Y,a).": {("a",), ("c",), ("A",)},
    f"p(X) :- {NODE}(X,S,_,_), S =< 0.3.": {("a",), ("A",)},
    f"p(X,S) :- {NODE}(X,S,red,false).": {("b", 0.30000000000000004), ("e", 2.0)},
    f"p(X) :- {NODE}(X,_,L,_), L \\= red.": {("a",), ("A",)},
    f"p(X,big) :- {NODE}(X,S,_,_), {NODE}(_,T,{prolog.name_text(ODD)},_), S > T.": {
        (x, "big") for x in "bAe"
    },
    "p(1). p(X) :- step(Y,X), q(Y). q(X) :- step(Y,X), p(Y).": {(1,), (3,), (5,)},
    "r(X,Y) :- edge(X,Y). r(X,Y) :- edge(X,Z), r(Z,Y). p(X) :- edge(X,_), \\+ r(X,X).": {
        ("A",),
        ("f",),
        ("g",),
    },
    "p(X) :- step(X,_), \\+ edge(a,c).": {(1,), (2,), (3,), (4,)},
    "p(X) :- step(X,Y), p(Y).": set(),
}


def defining(text):
    return gm.induce(TABLES | {"t": ["a"]}, "t", ["edge"], definitions=text + " t(a).")


@pytest.fixture(scope="module")
def programs():
    return {text: defining(text) for text in CASES}


@pytest.fixture(scope="module", params=["sqlite", "duckdb", "postgresql"])
def engine(request, tmp_path_factory):
    """A dialect, and a function that runs a query on the tables above and on the other family."""
    tables = TABLES | {name: pl.read_csv(OTHERS / f"{name}.csv") for name in ("parent", "female", "male")}
    if request.param == "duckdb":
        with duckdb.connect() as connection:
            for name, frame in tables.items():
                connection.register(name, frame.to_arrow())
            yield "duckdb", lambda query: connection.execute(query).fetchall()
        return
    if request.param == "sqlite":
        database = sa.create_engine(f"sqlite:///{tmp_path_factory.mktemp('sql')}/tables.db")
    else:
        url = request.getfixturevalue("postgres").replace("postgresql:", "postgresql+psycopg:")
        database = sa.create_engine(url, connect_args={"options": "-c search_path=relational"})
        with database.begin() as connection:
            connection.exec_driver_sql("CREATE SCHEMA relational")
    for name, frame in tables.items():
        write_table(frame, database, name)
    with database.connect().execution_options(no_parameters=True) as connection:

        def run(query):
            with connection.begin():
                return [tuple(row) for row in connection.exec_driver_sql(query)]

        yield request.param, run
    database.dispose()


@pytest.mark.parametrize("text", CASES)
def test_queries_equal_derive(engine, programs, text):
    dialect, run = engine
    rows = run(programs[text].to_sql("p", dialect))
    assert set(rows) == programs[text].derive(TABLES, "p") == CASES[text]
    assert len(rows) == len(CASES[text])


def test_a_learnt_program_as_a_query(engine):
    dialect, run = engine
    program = gm.Program.load(TESTS / "relational" / "program_v1.json")
    for target in ("ancestor", "grandmother"):
        assert (
            set(run(program.to_sql(target, dialect)))
            == program.derive(OTHERS, target)
            == stored("family_test", target)
        )


def test_what_sql_cannot_say_is_refused(programs):
    doubled = defining("p(X,Y) :- edge(X,Y). p(X,Y) :- p(X,Z), p(Z,Y).")
    assert doubled.derive(TABLES, "p") == closure(KNOWN)
    with pytest.raises(gm.GlassmineError, match="recur only once"):
        doubled.to_sql("p")
    with pytest.raises(gm.GlassmineError, match="would never end"):
        next(iter(programs.values())).to_sql("p", "sqlserver")


@pytest.mark.parametrize("dialect", DIALECTS)
def test_other_dialects_parse(programs, dialect):
    query = programs[f"p(X) :- {NODE}(X,S,_,_), S =< 0.3."].to_sql("p", dialect)
    key = {"sqlserver": "tsql", "postgresql": "postgres"}.get(dialect, dialect)
    assert "Select 'x\"" in {
        table.name for table in sqlglot.parse_one(query, read=key).find_all(sqlglot.exp.Table)
    }


@pytest.mark.parametrize(
    "text", [*CASES, "'not'(X, -1.5e-7, '007', '1.50', 1e22) :- not('A b'(X)), q(X, _)."]
)
def test_prolog_text_reads_back(text):
    clauses = prolog.parse(text)
    assert prolog.parse("\n".join(map(prolog.clause_text, clauses))) == clauses


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("p(X) :- q(X)", "Line 1 .* found the end"),
        ("% note\np(X) :- q(X); r(X).", "Line 2 .* found ';'"),
        ("p(a).\n\np(X, Y) :- q(X).", "Line 3 .* Y gets no value"),
        ("p(X) :- q(X), Z > 1.", "Z gets no value"),
        ("p(X) :- q(X), X > red.", "numbers only"),
        ("p(f(X)) :- q(X).", "found '\\('"),
        (":- shell(ls).", "expected a clause"),
    ],
)
def test_mistakes_in_definitions(text, message):
    with pytest.raises(gm.GlassmineError, match=message):
        prolog.parse(text)


def test_a_join_past_the_limit_is_refused():
    star = facts.frame_of([[1] * 40, range(2, 42)])
    database = datalog.Database(facts.Constants(), {}, limit=1000).having({"e": star})
    with pytest.raises(gm.GlassmineError, match="more than 1,000 rows"):
        database.closed_under(prolog.parse("s(X,Y) :- e(Z,X), e(Z,Y)."))
    assert len(database.closed_under(prolog.parse("s(X) :- e(Z,X), e(Z,_).")).relations["s"].frame) == 40


def test_matches_equal_a_count():
    rows = [row for row in itertools.product(range(1, 9), repeat=3) if sum(row) % 3 and row[0] <= row[1]]
    relation, asked = (
        facts.Relation(facts.frame_of(list(zip(*rows, strict=True)))),
        list(itertools.product(range(11), repeat=2)),
    )
    columns = [facts.codes(column) for column in facts.frame_of(list(zip(*asked, strict=True)))]
    assert relation.matches((0, 1), columns).tolist() == [
        sum(row[:2] == pair for row in rows) for pair in asked
    ]
    assert relation.matches((2,), columns[:1]).tolist() == [
        sum(row[2] == a for row in rows) for a, _ in asked
    ]


def test_a_saved_program_holds_no_example_and_is_checked(tmp_path):
    program, file = gm.induce(FAMILY, "mother", ["parent", "female"]), tmp_path / "p.json"
    program.save(file)
    assert str(gm.Program.load(file)) == str(program)
    assert not any(name in file.read_text() for (name,) in stored("family", "person"))
    saved = json.loads(file.read_text())
    saved["content"]["targets"][0]["clauses"][0]["clause"]["body"].pop(0)
    file.write_text(json.dumps(saved))
    with pytest.raises(gm.GlassmineError, match="damaged"):
        gm.Program.load(file)


def test_a_database_as_the_source(tmp_path):
    file = tmp_path / "family.db"
    for name in ("parent", "grandparent"):
        write_table(pl.read_csv(FAMILY / f"{name}.csv"), file, name)
    program = gm.induce(file, "grandparent")
    assert program.derive(OTHERS) == stored("family_test", "grandparent")
    with closing(sqlite3.connect(file)) as connection:
        assert (
            set(connection.execute(program.to_sql()))
            == program.derive(file)
            == stored("family", "grandparent")
        )


def test_tables_to_derive_from(tmp_path):
    program, file = gm.induce(FAMILY, "grandparent", "parent"), tmp_path / "parent.csv"
    for content, expected in {
        "child;born;parent\nbob;1950;ann\ncat;1980;bob\n": {("ann", "cat")},
        "x,y\nann,bob\nbob,cat\n": {("ann", "cat")},
        "parent,child\n1,2\n2,3\n": {("1", "3")},
        "parent,child\n": set(),
    }.items():
        file.write_text(content)
        assert program.derive(tmp_path) == expected
    file.write_text("child,other\nann,bob\n")
    with pytest.raises(gm.GlassmineError, match="should have the columns 'parent' and 'child'"):
        program.derive(tmp_path)
    shutil.move(file, tmp_path / "grandparent.csv")
    with pytest.raises(gm.GlassmineError, match="needs the table 'parent'"):
        program.derive(tmp_path)


def test_a_code_among_numbers_is_not_lost(tmp_path):
    ids = [*map(str, range(1, 40)), "39b", "40"]
    pl.DataFrame({"first": ids[:-1], "second": ids[1:]}).write_csv(tmp_path / "next.csv")
    pl.DataFrame({"first": ids[:-2], "third": ids[2:]}).write_csv(tmp_path / "skip.csv")
    assert gm.induce(tmp_path, "skip").derive(tmp_path) == set(zip(ids, ids[2:], strict=False))


def test_the_command_line(cli, tmp_path):
    learnt = cli("induce", FAMILY, "-t", "ancestor", "-b", "parent", "-o", "p.json", "--set", "backtracks=2")
    assert (learnt.status, learnt.err) == (0, "")
    assert len(prolog.parse(learnt.out)) == 2
    derived = pl.read_csv(io.StringIO(cli("induce", OTHERS, "--program", "p.json", "--derive").out))
    assert derived.columns == ["ancestor", "descendant"]
    assert derived.rows() == sorted(stored("family_test", "ancestor"))
    assert cli("induce", "--program", "p.json", "--sql", "duckdb").out.startswith("WITH RECURSIVE")
    assert "67 of 67" in cli("induce", OTHERS, "--program", "p.json", "--revise", "-o", "p.pl").out
    assert len(prolog.parse((tmp_path / "p.pl").read_text())) == 2
    assert cli("induce", FAMILY).status == 2


def test_the_command_line_asks(cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("what\nno\ns\npin\n"))
    outcome = cli(
        "induce", FAMILY, "-t", "mother", "-b", "parent", "female", "--interactive", "--set", "questions=2"
    )
    assert outcome.err.count("true? [yes/no/skip]") == 3
    assert "0 of 1 negative" in outcome.out
    assert "pinned" in outcome.out


def test_the_commands_show_and_export_a_saved_program(cli):
    program = gm.Program.load(saved := TESTS / "relational" / "program_v1.json")
    assert cli("show", saved).out == f"{program}\n"
    query = cli("export", saved, "--to", "sql", "--dialect", "duckdb", "--target", "ancestor").out
    assert query.strip() == program.to_sql("ancestor", "duckdb").strip()
    assert "A program goes --to sql" in cli("export", saved, "--to", "pmml").err


def test_the_end_of_the_answers_is_no_consent(cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO(""))
    done = cli("induce", FAMILY, "-t", "mother", "-b", "parent", "--interactive")
    assert done.status == 2 and "answers ended" in done.err

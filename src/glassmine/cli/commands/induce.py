import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

import glassmine as gm
from glassmine.base.errors import GlassmineError
from glassmine.cli import flags
from glassmine.cli.flags import Several

if TYPE_CHECKING:
    from glassmine.api.induction import Program


def induce(
    data: str = "",
    /,
    *,
    target: Annotated[Several, Parameter(name=("--target", "-t"))] = (),
    background: Annotated[Several, Parameter(name=("--background", "-b"))] = (),
    positives: str | None = None,
    negatives: str | None = None,
    definitions: Path | None = None,
    types: Several = (),
    interactive: bool = False,
    program: Path | None = None,
    revise: bool = False,
    derive: bool = False,
    sql: str | None = None,
    output: Annotated[Path | None, Parameter(name=("--output", "-o"))] = None,
    settings: Annotated[Several, Parameter(name="--set")] = (),
) -> None:
    """Learn rules that span several tables, as Prolog clauses, or apply such a program.

    Parameters
    ----------
    data
        A folder with a file for each table, or a database.
    target
        The tables to define.
    background
        The tables that clauses may use. The default is all the others.
    positives
        The table or file of positive examples. The default is the target's table.
    negatives
        The table or file of negative examples. Without it, whatever is not positive is negative.
    definitions
        A Prolog file of clauses that are known already.
    types
        The types of a table's columns, as shape=car,# or age=person,number.
    interactive
        Ask about unlabelled tuples, and about each clause.
    program
        Use this saved program instead of learning one.
    revise
        Make the saved program fit the data, and any further examples.
    derive
        Print the tuples that follow from the data, as CSV.
    sql
        Print the program as a query in this dialect: sqlite, duckdb, postgresql...
    output
        Save the program (.json), or its Prolog text (.pl).
    settings
        Settings of the search or of reading, as max_literals=4 or missing=NA.
    """
    options = flags.assigned(settings)
    for name in sorted(
        options.keys() & {"background", "positives", "negatives", "definitions", "types", "oracle", "review"}
    ):
        raise GlassmineError(f"{name} is not given with --set. See --help.")
    if not data and (program is None or revise or derive):
        raise GlassmineError("Give the data: a folder with a file for each table, or a database.")
    if derive and sql:
        raise GlassmineError("Give either --derive or --sql, not both.")
    teaching: dict[str, Any] = {"positives": positives, "negatives": negatives}
    if interactive:
        teaching |= {"oracle": _oracle, "review": _review}
    if program is None:
        if not target or revise:
            raise GlassmineError("Give --target, the table to define, or --program, a saved program.")
        given = flags.pairs("--types", types, "shape=car,#")
        declared = {name: own.split(",") for name, own in given.items()}
        result = gm.induce(
            data, target, background or None, definitions=definitions, types=declared, **teaching, **options
        )
    elif background or definitions or types or (any(teaching.values()) and not revise):
        raise GlassmineError(
            "A saved program keeps its background, definitions and types, and takes examples only with --revise."
        )
    else:
        result = gm.Program.load(program)
        result = result.revise(data, **teaching, **options) if revise else result
    if output is not None:
        result.save(output)
    if program is None or revise:  # the settings of the search have been used
        options = {
            name: value
            for name, value in options.items()
            if name not in result.theory.search.__struct_fields__
        }
    _show(result, data, target[0] if len(target) == 1 else None, derive, sql, options)


def _show(
    program: Program, data: str, target: str | None, derive: bool, sql: str | None, reading: dict[str, Any]
) -> None:
    if derive:
        sys.stdout.write(program.derive_frame(data, target, **reading).write_csv())
    else:
        print(program.to_sql(target, sql) if sql else program)


def _ask(question: str, answers: dict[str, Any]) -> Any:
    """An answer may be shortened to its first letter. The last one is the default."""
    while True:
        print(f"{question} [{'/'.join(answers)}] ", end="", file=sys.stderr, flush=True)
        if not (line := sys.stdin.readline()):
            raise GlassmineError(
                "The answers ended before the questions did. Answer them, or leave out --interactive."
            )
        reply = line.strip().lower()
        for word, answer in reversed(answers.items()):
            if word.startswith(reply):
                return answer


def _oracle(relation: str, row: tuple[Any, ...]) -> bool | None:
    from glassmine.data.schema import level_text
    from glassmine.learners.relational.prolog import fact_text

    return _ask(
        f"Is {fact_text(relation, tuple(map(level_text, row)))} true?",
        {"yes": True, "no": False, "skip": None},
    )


def _review(clause: str) -> str:
    return _ask(f"{clause}\nKeep this clause?", {verdict: verdict for verdict in ("reject", "pin", "accept")})

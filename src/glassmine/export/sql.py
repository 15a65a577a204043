"""A model as one SELECT. Each stage of its WITH clause adds the steps that need only earlier stages."""

from collections.abc import Mapping, Sequence

from glassmine.base.errors import GlassmineError
from glassmine.base.words import listing, quoted
from glassmine.export import expression as e
from glassmine.export.conditions import Source, value_type
from glassmine.export.dialects import Dialect, find_dialect
from glassmine.export.expression import Expr
from glassmine.export.infix import INDENT
from glassmine.export.lowering import lower
from glassmine.export.program import Input, Program
from glassmine.export.sql_text import SqlText
from glassmine.learners.pipeline import Fitted

MOST_ALIVE = 800  # as a SELECT's columns are limited
WAVE = 400  # steps that may share stages. Later ones wait, so that the columns of earlier ones can be let go.
LONG_QUERY = 50_000  # characters


def to_sql(
    fitted: Fitted, table: str | Sequence[str] = "data", dialect: str = "sqlite", keep: Sequence[str] = ()
) -> str:
    """``keep`` names columns of the table to put before the results."""
    target, program = find_dialect(dialect), Program(most_alive=MOST_ALIVE)
    return query(program, lower(program, fitted), target, target.table(table), keep)


def query(
    program: Program, outputs: Mapping[str, Expr], target: Dialect, source: str = "", keep: Sequence[str] = ()
) -> str:
    """With no ``source``, it is a subquery that reads the row of the query around it."""
    writer = SqlText(target, "t." if source else "")
    inputs, steps = program.needed(outputs.values())
    _refuse_clashes(target, [read.field.name for read in inputs], keep, outputs)
    _refuse_width(len(inputs), target)
    kept = {program.name(name): name for name in keep}
    first = {own: f"t.{target.name(name)}" for own, name in kept.items()}
    first |= {read.name: _read(writer, read) for read in inputs}
    results = [f"{target.name(own)} AS {target.name(name)}" for own, name in kept.items()]
    results += [f"{writer.result(value, INDENT)} AS {target.name(name)}" for name, value in outputs.items()]
    if not first and not steps:
        return _select(results, source, target)

    stem = "stage_" if "stage_" not in source.lower() else f"stage{'_' * len(source)}"
    stage_of, last_use = _schedule(program, steps, outputs)
    stages: list[dict[str, str]] = [
        first or {program.name("one"): "1"},
        *({} for _ in range(max(stage_of.values(), default=0))),
    ]
    for name, value in steps.items():
        stages[stage_of[name]][name] = writer.result(value, INDENT)
    parts, alive, source = [], list[str](), source and f"{source} t"
    for number, stage in enumerate(stages):
        carried = [f"{source}.*"] if number else []
        if len(first) + len(steps) > WAVE:
            alive = [name for name in alive if name in kept or last_use.get(name, 0) > number]
            carried = list(map(target.name, alive))
        alive += stage
        _refuse_width(len(alive), target)
        select = _select(
            [*carried, *(f"{sql} AS {target.name(name)}" for name, sql in stage.items())], source, target
        )
        source = f"{stem}{number}"
        parts.append(f"{source} AS (\n{select}{' ' * bool(target.fence)}{target.fence}\n)")
    if target.key == "postgres" and sum(map(len, parts)) > LONG_QUERY:
        # These limit nothing, but each cuts the planner's estimate to a tenth. It then does not turn to its
        # JIT compiler, which takes minutes on a large model and cannot be interrupted.
        for number in range(len(stages), len(stages) + 9):
            parts.append(f"{stem}{number} AS (SELECT * FROM {source} LIMIT (SELECT NULL::bigint))")
            source = f"{stem}{number}"
    return "WITH " + ", ".join(parts) + "\n" + _select(results, source, target)


def _select(columns: Sequence[str], source: str, dialect: Dialect) -> str:
    _refuse_width(len(columns), dialect)
    return f"SELECT\n{INDENT}" + f",\n{INDENT}".join(columns) + f"\nFROM {source}" * bool(source)


def _read(writer: SqlText, read: Input) -> str:
    """A cell in the type that the steps expect, and NULL if it is unusable or an unseen level."""
    field, cell = read.field, writer.cell(read.field)
    if field.levels:
        labels = Source(Expr("column", value_type(field), detail=field), field).labels(field.levels)
        pairs = [(writer.comparand(label),) * 2 for label in labels]
        return writer.choice(f"CASE {cell}", pairs, e.constant(None, "text"), INDENT)
    if field.categorical:
        return f"NULLIF({writer.apply('as text', cell)}, '')"
    return writer.apply("read number", cell) if field.kind == "numeric" else cell


def _schedule(
    program: Program, steps: Mapping[str, Expr], outputs: Mapping[str, Expr]
) -> tuple[dict[str, int], dict[str, int]]:
    """The stage of each step, and the last stage that reads each name."""
    stage_of: dict[str, int] = {}
    last_use: dict[str, int] = {}
    earliest = 1
    for count, (name, value) in enumerate(steps.items(), 1):
        reads = program.references(value)
        stage = stage_of[name] = max([earliest, *(stage_of.get(read, 0) + 1 for read in reads)])
        last_use |= {read: max(stage, last_use.get(read, 0)) for read in reads}
        if count % WAVE == 0:
            earliest = max(stage_of.values()) + 1
    return stage_of, last_use | {
        name: len(steps) + 1 for value in outputs.values() for name in program.references(value)
    }


def _refuse_width(columns: int, dialect: Dialect) -> None:
    if columns > dialect.widest:
        raise GlassmineError(
            f"This model needs {columns:,} columns at once, and {dialect.title} allows {dialect.widest:,}. "
            "Fit a smaller model, or export it for DuckDB, as PMML or as Python."
        )


def _refuse_clashes(
    dialect: Dialect, inputs: Sequence[str], keep: Sequence[str], outputs: Mapping[str, Expr]
) -> None:
    for name in keep:
        if name in outputs:
            raise GlassmineError(
                f"{quoted(name)} cannot be kept, because the result has a column of that name."
            )
    spellings: dict[bytes, set[str]] = {}
    for name in (*inputs, *keep):
        spellings.setdefault(name.encode().lower() if dialect.folds_names else name.encode(), set()).add(name)
    for names in spellings.values():
        if len(names) > 1:
            raise GlassmineError(
                f"{dialect.title} cannot tell the columns {listing(sorted(names))} apart. Rename one and fit again."
            )

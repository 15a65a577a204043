import sys
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from glassmine.base.errors import GlassmineError
from glassmine.base.files import write_files
from glassmine.base.words import counted
from glassmine.cli.saved import opened

_FOR = {
    "dialect": ("sql", "where"),
    "table": ("sql",),
    "keep": ("sql",),
    "target": ("sql",),
    "rule": ("where",),
    "node": ("where",),
}


def export(
    model: Path,
    /,
    *,
    to: Literal["sql", "pmml", "python", "rules", "where"],
    output: Annotated[Path | None, Parameter(name=("--output", "-o"))] = None,
    dialect: str | None = None,
    table: str | None = None,
    keep: Annotated[tuple[str, ...] | None, Parameter(consume_multiple=True)] = None,
    rule: int | None = None,
    node: int | None = None,
    target: str | None = None,
) -> None:
    """Write a saved model as SQL, PMML or Python, its rules as a table, or one rule as a WHERE clause.

    Parameters
    ----------
    model
        A model file. An induced program goes to sql, and mined findings to pmml or where.
    to
        What to write.
    output
        Write to this file. Rules go to .csv or .xlsx.
    dialect
        sqlite (the default), duckdb, postgresql, mysql, sqlserver, oracle, snowflake, bigquery or spark.
    table
        The table to score, such as sales.customers. The default is data.
    keep
        Columns of the table to copy, such as an id.
    rule
        The rule whose rows to select, as `show --rules` numbers it.
    node
        The tree node whose rows to select.
    target
        The relation to derive, for a program that has several.
    """
    flags = {"dialect": dialect, "table": table, "keep": keep, "rule": rule, "node": node, "target": target}
    given: dict[str, Any] = {name: value for name, value in flags.items() if value is not None}
    for name in given:
        if to not in _FOR[name]:
            raise GlassmineError(f"--{name} goes with --to {' or '.join(_FOR[name])}, not with --to {to}.")
    kind, loaded = opened(model)
    if kind != "model":
        given = _for_others(kind, to, given)
        if rule is not None and rule > len(loaded):
            raise GlassmineError(f"There is no rule {rule:,}: the file holds {counted(len(loaded), 'rule')}.")
    elif target is not None:
        raise GlassmineError("--target goes with a program, and this is a model.")
    if to == "rules":
        loaded.save_rules(output)
        return
    text = getattr(loaded, "where" if to == "where" else f"to_{to}")(**given).removesuffix("\n") + "\n"
    if output is None:
        sys.stdout.buffer.write(
            text.encode()
        )  # PMML and Python source are UTF-8, whatever the terminal's encoding
    else:
        write_files({output: text})


def _for_others(kind: str, to: str, given: dict[str, Any]) -> dict[str, Any]:
    """The arguments that a program or findings take for these flags."""
    if (kind, to) == ("program", "sql") and given.keys() <= {"dialect", "target"}:
        return given
    if (kind, to) == ("findings", "pmml"):
        return given
    if (kind, to) == ("findings", "where") and given.keys() - {"dialect"} == {"rule"} and given["rule"] > 0:
        return {"i": given.pop("rule") - 1, **given}
    raise GlassmineError(
        "A program goes --to sql, with --dialect and --target."
        if kind == "program"
        else "Findings go --to pmml, or --to where with --rule and a number from 1."
    )

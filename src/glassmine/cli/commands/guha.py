from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

import glassmine as gm
from glassmine.cli import flags
from glassmine.cli.findings import OutputFlags
from glassmine.cli.flags import Several
from glassmine.cli.reading import ReadingFlags


def guha(
    data: flags.Data,
    task: Path | None = None,
    *,
    target: Annotated[str | None, Parameter(name=("--target", "-t"))] = None,
    antecedent: Several = (),
    condition: Several = (),
    max_length: int | None = None,
    base: float | None = None,
    support: float | None = None,
    confidence: float | None = None,
    quantifiers: Annotated[Several, Parameter(name=("--quantifiers", "-q"))] = (),
    keep: str | None = None,
    correction: str | None = None,
    alpha: float | None = None,
    max_rules: int | None = None,
    min_leaf: int | None = None,
    positive: str | None = None,
    settings: Annotated[Several, Parameter(name="--set")] = (),
    output: OutputFlags | None = None,
    reading: ReadingFlags | None = None,
    columns: flags.ColumnFlags | None = None,
    running: flags.RunFlags | None = None,
    cluster: flags.ClusterFlags | None = None,
) -> None:
    """Find rules in a table that are unlikely to be chance, or every rule of a GUHA task.

    Here --missing also takes the reading of missing values: deleting (the default), secured or optimistic.

    Parameters
    ----------
    task
        A task file in TOML. Flags override it.
    target
        The column that the rules are about. Without one, and without a task, any column may be.
    antecedent
        The columns that may stand on a rule's left side. The default is all.
    condition
        Columns that mark out groups of rows to search separately.
    max_length
        Most literals on the left side.
    base
        Fewest rows that bear a rule out.
    support
        The same, as a share of the rows.
    confidence
        Least share of its rows on which a rule is right: the founded implication.
    quantifiers
        Other quantifiers, as name=value: above_average=0.5 lower_critical_implication=[0.9,0.05].
    keep
        significant (the default), or all.
    correction
        For the number of rules tested: layered (the default), bonferroni, holdout, tarone, lamp or fdr.
    alpha
        The accepted chance of a false finding. The default is 0.05.
    max_rules
        Keep only so many of the best rules.
    min_leaf
        Fewest rows that a rule covers.
    positive
        The class of most interest. The default is the rarest.
    settings
        Any other key of a task, as name=value: missing=secured.
    """
    own: dict[str, Any] = {
        "antecedent": antecedent or None,
        "condition": condition or None,
        "max_length": max_length,
        "base": base,
        "support": support,
        "confidence": confidence,
        "quantifiers": flags.assigned(quantifiers),
        "keep": keep,
        "correction": correction,
        "alpha": alpha,
        "max_rules": max_rules,
        "min_leaf": min_leaf,
        "positive": positive,
        "target": target,
    }
    options = flags.options(reading, columns, running, cluster) | own | flags.assigned(settings)
    (output or OutputFlags()).deliver(lambda: gm.guha(data, task, **options))

from typing import Annotated, Any

from cyclopts import Parameter

import glassmine as gm
from glassmine.cli import flags
from glassmine.cli.findings import OutputFlags
from glassmine.cli.flags import Several
from glassmine.cli.reading import ReadingFlags


def associations(
    data: Annotated[str, Parameter(help="A file with a basket on each line, or a table.")],
    /,
    *,
    support: float = 0.01,
    confidence: float = 0.5,
    lift: float | None = None,
    max_length: int | None = None,
    max_consequent: int = 1,
    find: str = "rules",
    antecedent: Several = (),
    consequent: Several = (),
    containing: Several = (),
    without: Several = (),
    exclude: Several = (),
    max_rules: int | None = None,
    settings: Annotated[Several, Parameter(name="--set")] = (),
    output: OutputFlags | None = None,
    reading: ReadingFlags | None = None,
    running: flags.RunFlags | None = None,
    cluster: flags.Cluster = None,
) -> None:
    """Find which items go together in baskets.

    Parameters
    ----------
    support
        Least share of the baskets that hold all of a rule's items.
    confidence
        Least share of the baskets with its left side that hold its right side too.
    lift
        Least ratio of that share to the right side's share of all baskets.
    max_length
        Most items in a rule.
    max_consequent
        Most items on the right side.
    find
        rules, or the itemsets that are frequent, closed or maximal.
    antecedent
        The only items that may stand on the left.
    consequent
        The only items that may stand on the right.
    containing
        Items that every rule must have.
    without
        Items to ignore.
    exclude
        Columns of a table to leave out.
    max_rules
        Keep only so many rules, those of highest lift.
    settings
        Any other setting, as name=value: fisher=0.001 hide=no_better.
    """
    own: dict[str, Any] = {
        "support": support,
        "confidence": confidence,
        "lift": lift,
        "max_length": max_length,
        "max_consequent": max_consequent,
        "find": find,
        "antecedent": antecedent,
        "consequent": consequent,
        "containing": containing,
        "without": without,
        "exclude": exclude,
        "max_rules": max_rules,
        "cluster": cluster,
    }
    options = flags.options(reading, running) | own | flags.assigned(settings)
    sort = "lift" if options["find"] == "rules" else "support"
    (output or OutputFlags()).deliver(lambda: gm.associations(data, **options), sort)

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from glassmine.base.words import rounded, text_table
from glassmine.cli import flags
from glassmine.cli.reading import ReadingFlags

View = Literal["curve", "piecewise", "polyhedra", "replacements", "certificate", "formula"]


def extract(
    network: Annotated[Path, Parameter(help="A model file from: glassmine fit -m mlp")],
    data: flags.Data,
    /,
    *,
    output: Annotated[Path | None, Parameter(name=("--output", "-o"))] = None,
    max_rules: int = 8,
    show: Annotated[tuple[View, ...], Parameter(consume_multiple=True)] = (),
    exact: bool = False,
    curve: Path | None = None,
    section: Path | None = None,
    across: tuple[str, str] | None = None,
    boxes: Literal["union", "each"] = "union",
    tolerance: float = 0.25,
    pieces: int | None = None,
    max_regions: int = 10_000,
    seconds: float = 10,
    intervals: int = 4,
    cuts: Annotated[tuple[float, ...], Parameter(consume_multiple=True)] = (),
    weights: str | None = None,
    reading: ReadingFlags | None = None,
    running: flags.RunFlags | None = None,
) -> None:
    """Turn a neural network into a few rules, and measure how well they agree with it.

    Parameters
    ----------
    output
        Save the rules here, as a model.
    max_rules
        Most rules, with the default rule.
    show
        Further views to print.
    exact
        Find all polyhedra, not only those with rows, and the exact formula, not the short one.
    curve
        Draw fidelity against size in this .png, .svg or .pdf file.
    section
        Draw a section through the polyhedra and the boxes in this file.
    across
        The two inputs of the section.
    boxes
        Fit boxes to the union of a class's polyhedra, or replace each polyhedron by one.
    tolerance
        The highest cost at which a box replaces a polyhedron.
    pieces
        Straight pieces for each unit. The default is the fewest that agree on 99% of rows.
    max_regions
        Most regions to list for the polyhedra.
    seconds
        The certificate's time for each rule.
    intervals
        How many intervals of a numeric target to tell apart.
    cuts
        The cuts between those intervals, instead.
    weights
        The column that holds each row's weight.
    """
    from glassmine.api.extraction import extract_rules

    options: dict[str, Any] = {"boxes": boxes, "tolerance": tolerance, "pieces": pieces, "weights": weights}
    options |= flags.options(reading, running)
    rules = extract_rules(network, data, max_rules, intervals=cuts or intervals, **options)
    views: dict[str, Callable[[], object]] = {
        "curve": lambda: _table(rules.curve()),
        "piecewise": lambda: rules.piecewise(pieces),
        "polyhedra": lambda: rules.polyhedra(exact=exact, pieces=pieces, max_regions=max_regions),
        "replacements": lambda: _table(rules.replacements()),
        "certificate": lambda: rules.certify(seconds),
        "formula": lambda: rules.formula(exact=exact, pieces=pieces).text(),
    }
    text = "\n\n".join([str(rules), *(str(views[name]()) for name in show)])
    if curve is not None:
        rules.plot("curve").save(curve)
    if section is not None:
        rules.plot("section", **dict(zip("xy", across or (), strict=False))).save(section)
    if output is not None:
        rules.save(output)
    print(text)


def _table(frame: Any) -> str:
    def cell(value: object) -> str:
        return "" if value is None else rounded(value, 3) if isinstance(value, float) else str(value)

    return text_table(frame.columns, [list(map(cell, row)) for row in frame.rows()], "<" * frame.width)

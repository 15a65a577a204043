"""From raw columns to those that a form reads: what reading does to a cell, then ``data.prepare.transforms``."""

import sys
from collections import defaultdict
from collections.abc import Iterable

from msgspec.structs import replace

from glassmine.data.bins import bin_labels
from glassmine.data.cells import with_codes
from glassmine.data.prepare.transforms import (
    Binned,
    Blanked,
    Computed,
    Filled,
    Limited,
    Regrouped,
    Scaled,
    Transform,
)
from glassmine.data.schema import Field
from glassmine.export import expression as e
from glassmine.export.conditions import Source, label
from glassmine.export.derived import Deriver
from glassmine.export.expression import Expr
from glassmine.export.program import Program
from glassmine.learners.pipeline import Fitted


def prepared(program: Program, fitted: Fitted) -> dict[str, Source]:
    """A source for each column that the form uses."""
    chain, used = fitted.preparation.inputs, fitted.form.used()
    sources = {field.name: read(program, field) for field in fitted.needed()}
    if chain is None:
        return sources
    named: dict[str, list[str]] = defaultdict(list)  # by column, every level that the model knows
    for field in (*chain.raw, *used):
        named[field.name] += field.levels
    for transform in chain.transforms:
        named[transform.column] += getattr(transform, "levels", ())
    texts = [
        *(level for levels in named.values() for level in levels),
        *(getattr(t, "sql", "") for t in chain.transforms),
    ]
    deriver = Deriver(program, sources, all(c.isascii() or c.lower() == c.upper() for c in "".join(texts)))
    for transform in chain.transforms:
        value, field = _applied(transform, deriver, named[transform.column])
        sources[transform.column] = Source(program.let(transform.column, value), field)
    return {field.name: _as_field(program, sources[field.name], field) for field in used}


def read(program: Program, field: Field) -> Source:
    """A column without the values that its source declared missing, and with labels for its codes."""
    if field.categorical and field.codes:
        return _decoded(program, field)
    if field.levels:
        return program.read(field)
    if field.label_type == "boolean":
        return program.read(replace(field, levels=("false", "true")))
    source = program.read(field if field.label_type == "text" else replace(field, kind="numeric"))
    cell = source.value
    absent = [source.among(with_codes(field.missing, field))]
    if cell.type == "number" and field.kind not in ("date", "datetime"):
        absent += [
            e.both([e.compare(cell, ">=", low), e.compare(cell, "<=", high)])
            for low, high in field.missing_ranges
        ]
    return Source(program.let(field.name, e.when(e.either(absent), e.constant(None, cell.type), cell)), field)


def _decoded(program: Program, field: Field) -> Source:
    """The table may hold codes, as numbers or as text, or their labels."""
    cell = program.read(Field(field.name, "nominal")).value
    text = cell if cell.op == "input" else e.call("as text", cell, type="text")
    blank, labels = e.constant(None, "text"), {level: level for level in field.levels} | dict(field.codes)
    branches = [(e.among(text, [s for code in field.missing for s in (code, f"{code}.0")]), blank)]
    for code, level in labels.items():
        if level in field.levels or not field.levels:
            spellings = [code, f"{code}.0"] if label(code, "integer") is not None else [code]
            branches.append((e.among(text, spellings), e.constant(level)))
    return Source(program.let(field.name, e.case(branches, blank if field.levels else text)), field)


def _as_field(program: Program, source: Source, field: Field) -> Source:
    if not field.categorical or source.field == field:
        return source._replace(field=field)
    return Source(program.let(field.name, e.kept_if(source.among(field.levels), source.value)), field)


def _applied(transform: Transform, deriver: Deriver, named: list[str]) -> tuple[Expr, Field]:
    """The new cells, and a field that gives their kind."""
    if isinstance(transform, Computed):
        return deriver.column(transform)
    source = deriver.sources[transform.column]
    if not source.clean:
        source = source._replace(value=e.kept_if(e.fails(source.missing()), source.value))
    cell, field, text = source.value, replace(source.field, levels=()), Field(transform.column, "nominal")
    match transform:
        case Blanked():
            blanked = (
                source.among(transform.levels) if field.categorical else e.among(cell, transform.numbers)
            )
            return e.when(blanked, e.constant(None, cell.type), cell), field
        case Filled(value=str(level), levels=levels):
            if field.categorical and (cell.type == "text" or level in levels):
                own = field if level in levels else text
                return e.when(source.among(levels), cell, e.constant(label(level, cell.type))), own
            return e.case(_spelt(source, levels), e.constant(level)), text
        case Filled():
            return e.first_known(cell, e.number(float(transform.value))), field
        case Regrouped():
            return _regrouped(transform, source, deriver, named), text
        case Limited(low=low, high=high, blank=True):
            return e.kept_if(e.both([e.compare(cell, ">=", low), e.compare(cell, "<=", high)]), cell), field
        case Limited(low=low, high=high):
            return e.case([(e.compare(cell, "<", low), low), (e.compare(cell, ">", high), high)], cell), field
        case Scaled(centre=centre, unit=unit):
            scaled = (cell - centre) / unit
            if unit < 1:  # then it could overflow
                far = sys.float_info.max * unit / 2
                scaled = e.case(
                    [
                        (e.compare(cell, op, sign * far), sign * sys.float_info.max)
                        for op, sign in ((">", 1), ("<", -1))
                    ],
                    scaled,
                )
            return scaled, field
        case Binned(cuts=cuts):
            tests = [*(e.compare(cell, "<=", cut) for cut in cuts), e.known(cell)]
            bins = map(e.constant, bin_labels(cuts, field.kind))
            return e.case(zip(tests, bins, strict=True), e.constant(None, "text")), text


def _spelt(source: Source, levels: Iterable[str]) -> list[tuple[Expr, Expr]]:
    return [(source.among([level]), e.constant(level)) for level in dict.fromkeys(levels)]


def _regrouped(transform: Regrouped, source: Source, deriver: Deriver, named: list[str]) -> Expr:
    groups, cell = defaultdict(list), source.value
    for level, group in transform.levels.items():
        groups[group].append(level)
    branches = [(source.among(levels), e.constant(group)) for group, levels in groups.items()]
    if transform.other:
        return e.case(branches, e.kept_if(e.known(cell), e.constant(transform.other)))
    if cell.type == "text":
        return e.case(branches, cell)
    if (
        cell.type == "number"
        and source.field.label_type != "integer"
        and source.field.kind not in ("date", "datetime")
    ):
        # Databases differ in how they write a fraction, so those that the model knows are spelt out.
        whole = e.both(
            [e.compare(e.call("floor", cell), "=", cell), e.compare(e.call("abs", cell), "<", 1e15)]
        )
        others = [(whole, e.call("digits", cell, type="text")), (e.known(cell), e.constant("another number"))]
        return e.case([*branches, *_spelt(source, named), *others], e.constant(None, "text"))
    return e.case(branches, deriver.text(deriver.value_of(source)))

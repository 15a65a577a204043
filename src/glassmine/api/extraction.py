"""Rules, polyhedra and formulas from a fitted network."""

import os
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
import polars as pl
from msgspec import Meta, structs

from glassmine.api.calls import reading_of
from glassmine.api.model import Model, load
from glassmine.base.blas import serial_blas
from glassmine.base.errors import GlassmineError, unknown
from glassmine.base.notices import collected, silenced
from glassmine.base.threads import threads
from glassmine.base.words import counted, paragraphs, quoted, unused
from glassmine.data.column import Column
from glassmine.data.dataset import Dataset
from glassmine.data.options import Reading
from glassmine.data.read import Source, open_table, read_as
from glassmine.data.roles import case_weights, weights_field
from glassmine.data.schema import Field
from glassmine.data.table import Table
from glassmine.evaluation.curves import wilson
from glassmine.evaluation.labelled import labelled
from glassmine.forms.network import Network
from glassmine.learners.extract import boxes as boxing
from glassmine.learners.extract.foreign import Foreign
from glassmine.learners.extract.mlp_rules import METHOD
from glassmine.learners.extract.piecewise import PiecewiseNetwork, choices, piecewise
from glassmine.learners.extract.subject import Intervals, Subject, examine, linear_fidelity
from glassmine.learners.method import MaxRules, Seed, Settings, converted
from glassmine.learners.pipeline import Fitted
from glassmine.logic.condition import conditions

if TYPE_CHECKING:
    from glassmine.draw.picture import Picture
    from glassmine.learners.extract.certificate import Certificate
    from glassmine.learners.extract.formulas import Formulas
    from glassmine.learners.extract.polyhedra import Polyhedra
    from glassmine.learners.extract.replacement import Replacement

MAX_REGIONS = 10_000
_Count = Annotated[int, Meta(ge=1)]
_Boxes = Annotated[Literal["union", "each"], Meta(description="It is union or each.")]
_Amount = Annotated[float, Meta(ge=0)]


@dataclass(frozen=True, repr=False)
class Extraction(Model):
    """A rule set that stands in for a network, with further views of that network.

    The views need the network and the rows, so they are not saved: a file holds the rules and their fidelity.
    """

    subject: Subject
    path: tuple[boxing.Boxes, ...]
    replaced: tuple[Replacement, ...] = ()

    def curve(self) -> pl.DataFrame:
        """Fidelity against size: the rules that each smaller `max_rules` would give."""
        subject, held = self.subject, self.subject.rows.subset(self.subject.held)
        rows = [
            (
                len(boxes.outcomes),
                sum(1 for antecedent in boxes.antecedents for _ in conditions(antecedent)),
                subject.fidelity(boxes.outcomes[boxes.deciding(held)]),
            )
            for boxes in self.path
        ]
        return pl.DataFrame(rows, schema=["rules", "conditions", "fidelity"], orient="row")

    def fidelity_by_rule(self) -> pl.DataFrame:
        """``rules().to_frame()``, with the held-out rows that each rule takes and its fidelity on them."""
        deciding = self.path[-1].deciding(self.subject.rows.subset(self.subject.held))
        return self.rules().to_frame().hstack(self._fidelity_by(deciding, len(self.path[-1].outcomes)))

    def fidelity_by_class(self) -> pl.DataFrame:
        """The same for each class, or interval, that the network gives."""
        outcomes = self.subject.outcomes
        names = pl.DataFrame({"outcome": [str(outcomes.conclusion(k)) for k in range(len(outcomes))]})
        return names.hstack(self._fidelity_by(self.subject.answers[self.subject.held], len(outcomes)))

    def _fidelity_by(self, group: Any, count: int) -> pl.DataFrame:
        subject, boxes, held = self.subject, self.path[-1], self.subject.rows.subset(self.subject.held)
        agrees = boxes.outcomes[boxes.deciding(held)] == subject.answers[subject.held]
        rows, same = (pl.Series(np.bincount(group, held.row_weights() * w, count)) for w in (1, agrees))
        return pl.DataFrame({"held_out": rows, "fidelity": (same / rows).fill_nan(None)})

    @serial_blas()
    def piecewise(self, pieces: int | None = None) -> PiecewiseNetwork:
        """The piecewise-linear network, with its error ``bound``, its ``agreement`` and its ``scores``."""
        return piecewise(self.subject, converted("pieces", pieces, _Count | None))

    @serial_blas()
    def polyhedra(
        self, *, exact: bool = False, pieces: int | None = None, max_regions: int = MAX_REGIONS
    ) -> Polyhedra:
        """Oblique rules: the polyhedra that hold rows or, if ``exact``, all within the ranges of the data."""
        from glassmine.learners.extract.polyhedra import polyhedra

        return polyhedra(self.piecewise(pieces), exact, converted("max_regions", max_regions, _Count))

    def replacements(self) -> pl.DataFrame:
        """With ``boxes="each"``: every polyhedron, its best box, that box's cost, and whether it was accepted."""
        if not self.replaced:
            raise GlassmineError("These boxes do not replace single polyhedra. Extract with `boxes='each'`.")
        rows = [
            (number, str(polyhedron.conclusion), float(polyhedron.cover), cost, accepted, box and str(box))
            for number, (polyhedron, box, cost, accepted) in enumerate(self.replaced, 1)
        ]
        names = ["polyhedron", "conclusion", "rows", "cost", "accepted", "box"]
        return pl.DataFrame(rows, schema=names, orient="row", infer_schema_length=None)

    @serial_blas()
    def certify(self, seconds: float = 10) -> Certificate:
        """Prove each rule of the network, or find a counter-example, in so many seconds a rule."""
        from glassmine.learners.extract.certificate import certify

        return certify(self.subject, self.path[-1], converted("seconds", seconds, _Amount))

    @serial_blas()
    def formula(self, *, exact: bool = False, pieces: int | None = None) -> Formulas:
        """The network in Łukasiewicz logic: a short formula near it or, if ``exact``, its translation."""
        from glassmine.learners.extract.readable import readable_formulas
        from glassmine.learners.extract.translation import exact_formulas

        if exact:
            options = [len(option.slopes) for option in choices(self.subject.network.transfer)]
            return exact_formulas([self.piecewise(n) for n in (options if pieces is None else [pieces])])
        return readable_formulas(self.subject, np.random.default_rng(self.settings["random_state"]))

    def plot(self, kind: str = "rules", **options: Any) -> Picture:
        """``"rules"``, ``"curve"`` or ``"section"``, which takes the inputs ``x`` and ``y``, and ``at``."""
        from glassmine.draw import extraction

        if kind == "rules":
            return super().plot(**options)
        if kind == "curve":
            return extraction.curve(self.curve().rows(), **options)
        if kind == "section":
            net = self.piecewise(options.pop("pieces", self.settings["pieces"]))
            return extraction.section(net, self.path[-1], list(self.form.importance()), **options)
        raise unknown("kind of picture", kind, ("rules", "curve", "section"))

    @serial_blas()
    def __repr__(self) -> str:
        weights = self.subject.rows.row_weights()[self.subject.held]
        low, high = wilson(np.array([self.fidelity]), np.array([weights.sum() ** 2 / (weights @ weights)]))
        remarks = [
            f"The 95% interval of that fidelity is {low[0]:.1%} to {high[0]:.1%}. The rules have "
            f"{counted(self.curve()['conditions'][-1], 'condition')}.",
            f"A linear model agrees with the network on {linear_fidelity(self.subject):.1%} of the same rows.",
        ]
        return f"{super().__repr__()}\n{paragraphs(remarks)}"


class _Asked(Settings, frozen=True, kw_only=True):
    max_rules: MaxRules
    boxes: _Boxes
    tolerance: _Amount
    pieces: _Count | None
    intervals: Intervals


@serial_blas()
def extract_rules(
    network: Any,
    data: Source,
    max_rules: int | None = 8,
    *,
    boxes: Literal["union", "each"] = "union",
    tolerance: float = 0.25,
    pieces: int | None = None,
    intervals: Intervals = 4,
    target: str | None = None,
    weights: str | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    **reading: Any,
) -> Extraction:
    """At most ``max_rules`` rules, the default among them, that imitate ``network`` on rows like ``data``.

    ``network`` is an ``mlp`` model or its file, or a fitted scikit-learn ``MLPClassifier`` or ``MLPRegressor``,
    for which ``target`` may name the table's target. Boxes are fitted to the ``"union"`` of a class's
    polyhedra, or to ``"each"`` at a cost within ``tolerance``. A number is cut into ``intervals``.

    >>> import glassmine as gm
    >>> iris = gm.datasets.iris()
    >>> rules = gm.extract_rules(gm.fit(iris, target="class", method="mlp"), iris, max_rules=4)
    >>> rules.size, rules.fidelity > 0.9
    (4, True)
    """
    asked = _Asked(
        max_rules=converted("max_rules", max_rules, MaxRules),
        boxes=converted("boxes", boxes, _Boxes),
        tolerance=converted("tolerance", tolerance, _Amount),
        pieces=converted("pieces", pieces, _Count | None),
        intervals=converted("intervals", intervals, Intervals),
        random_state=converted("random_state", random_state, Seed),
    )
    how = reading_of(reading, [*_Asked.__struct_fields__, "n_jobs"])
    rng = np.random.default_rng(asked.random_state)
    with threads(n_jobs), collected() as notices:
        table = open_table(data, how)
        fitted, form = _network(network, table, target, how)
        rows, actual = _rows(fitted, table, weights, how)

        def read(new: Source) -> Dataset:
            return fitted.prepared(read_as(new, fitted.needed(), Reading()))

        subject = examine(form, rows, asked.intervals, rng, read)
        path, replaced, remarks = _boxes(subject, asked, rng)
        rules = boxing.as_rule_set(subject, path[-1], actual, remarks)
    # The rules are counted on real rows, so their probabilities need no correction for balancing.
    chain = fitted.preparation.inputs and fitted.preparation.inputs.leading_to(f.name for f in rules.used())
    kept = structs.replace(
        fitted.preparation, inputs=chain if chain and chain.transforms else None, class_factors={}
    )
    settings = fitted.settings | structs.asdict(asked)
    result = Fitted(
        rules, METHOD.name, METHOD.title, settings, rows.n_rows, (*fitted.notices, *notices), kept
    )
    with silenced():
        result = result.profiled(read_as(table, result.needed(), how))
    return Extraction(result, subject, tuple(path), tuple(replaced))


def _boxes(
    subject: Subject, asked: _Asked, rng: np.random.Generator
) -> tuple[list[boxing.Boxes], list[Replacement], list[str]]:
    if asked.boxes == "union":
        return boxing.fit_boxes(subject, asked.max_rules, rng), [], []
    from glassmine.learners.extract import replacement
    from glassmine.learners.extract.polyhedra import polyhedra

    found = polyhedra(piecewise(subject, asked.pieces), False, MAX_REGIONS)
    replaced = replacement.replacements(found, asked.tolerance, rng)
    most = min(asked.max_rules or boxing.MOST_RULES, 1 + sum(r.accepted for r in replaced))
    path = [replacement.as_boxes(subject, replaced, size) for size in range(1, most + 1)]
    return path, replaced, [replacement.summary(replaced, most - 1, asked.tolerance)]


def _network(network: Any, table: Table, target: str | None, reading: Reading) -> tuple[Fitted, Network]:
    network = load(network) if isinstance(network, str | os.PathLike) else getattr(network, "model_", network)
    fitted = (
        network.fitted if isinstance(network, Model) else _foreign(Foreign(network), table, target, reading)
    )
    if not isinstance(fitted.form, Network):
        raise GlassmineError(
            f"Rules are extracted from a multilayer network, and this is a {fitted.title}. Fit one with the "
            "method 'mlp'."
        )
    if target not in (None, name := fitted.form.schema.target.name):
        raise GlassmineError(
            f"The network predicts {quoted(name)}, not {quoted(target)}. Leave `target` out."
        )
    return fitted, fitted.form


def _foreign(foreign: Foreign, table: Table, target: str | None, reading: Reading) -> Fitted:
    names = foreign.names or [name for name in table.frame.columns if name != target]
    if len(names) != foreign.n_inputs:
        raise GlassmineError(
            f"The network has {counted(foreign.n_inputs, 'input')} with no names, and {table.name} has "
            f"{counted(len(names), 'column')}. Give it just those inputs, in order, and any `target`."
        )
    name = unused(target or "target", names)
    inputs = tuple(Field(name, "numeric") for name in names)
    form = foreign.network(inputs, foreign.target(name), read_as(table, inputs, reading))
    return Fitted(form, "mlp", "neural network", {}, table.frame.height, ())


def _rows(
    fitted: Fitted, table: Table, weights: str | None, reading: Reading
) -> tuple[Dataset, Column | None]:
    """The rows as the network sees them and, if the table has it, their target."""
    target, population = fitted.form.schema.target, fitted.preparation.population
    weighing = weights_field(weights, fitted.preparation.weights)
    sources = population.chain.fields() if population else (target,)
    if not {field.name.casefold() for field in sources} <= {name.casefold() for name in table.frame.columns}:
        rows = fitted.prepared(read_as(table, fitted.needed(), reading))
        if weighing is None:
            return rows, None
        found = case_weights(read_as(table, [weighing], reading)[weighing.name])
        return replace(rows, weights=found).subset(np.flatnonzero(found)), None
    known = labelled(table, fitted.needed(), target, weighing, reading, population)
    actual = Column(target, known.cells(target))
    if actual.missing.all():
        raise GlassmineError(
            f"{quoted(target.name)} in {table.name} holds none of the network's classes. Leave the column out."
        )
    rows, usable = replace(fitted.prepared(known), weights=known.weights), np.flatnonzero(~actual.missing)
    return rows.subset(usable), Column(target, actual.cells[usable])

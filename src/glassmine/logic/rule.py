"""Rules, from any source, and a model's rules as a list."""

from collections.abc import Iterator
from dataclasses import dataclass

import msgspec
import polars as pl

from glassmine.base.errors import GlassmineError
from glassmine.base.words import amount, counted, exact, rounded
from glassmine.data.dataset import Dataset
from glassmine.logic.condition import ALWAYS, Formula, name_in_rule
from glassmine.logic.fourfold import FourFold


def shortened(value: float) -> float:
    """A number of a rule, cut to a length at which it is printed in full."""
    return float(f"{value:.7g}")


class Estimate(msgspec.Struct, frozen=True, tag=str.lower):
    """The conclusion of a regression rule, with the weight of the rows behind it."""

    column: str
    value: float
    cover: float

    def __str__(self) -> str:
        value = exact(self.value) if self.value == shortened(self.value) else rounded(self.value)
        return f"{name_in_rule(self.column)} is about {value}"


class Rule(msgspec.Struct, frozen=True, omit_defaults=True):
    """Among the rows where ``condition`` holds, ``antecedent`` goes with ``succedent``.

    ``table`` holds the counts on the data that the rule came from. In a rule set, a rule may have a
    ``weight``, or ``fractions`` to which its conditions hold on a missing value; the ``default`` rule
    applies only where no other does.
    """

    antecedent: Formula
    succedent: Formula | Estimate
    table: FourFold | None = None
    condition: Formula = ALWAYS
    weight: float | None = None
    fractions: tuple[float, ...] = ()
    default: bool = False

    def count(self, data: Dataset) -> FourFold:
        """The four-fold table on any data. A row on which either side is unknown is in no cell."""
        if isinstance(self.succedent, Estimate):
            raise GlassmineError("A rule that estimates a number has no four-fold table.")
        weights = data.row_weights() * self.condition.truth(data).true
        left, right = self.antecedent.truth(data), self.succedent.truth(data)
        return FourFold(*(float(weights[one & other].sum()) for one in left for other in right))

    @property
    def cover(self) -> float | None:
        if isinstance(self.succedent, Estimate):
            return self.succedent.cover
        return None if self.table is None else self.table.cover

    @property
    def statement(self) -> str:
        """The rule without its numbers."""
        text = (
            f"otherwise {self.succedent}" if self.default else f"if {self.antecedent} then {self.succedent}"
        )
        return text if self.condition == ALWAYS else f"where {self.condition}: {text}"

    def __str__(self) -> str:
        text = self.statement
        if self.weight is not None:
            text += f"  (weight {exact(self.weight)})"
        if self.fractions:
            text += f"  (fractions {' '.join(map(exact, self.fractions))})"
        if self.table is not None and self.table.cover:
            share = f"{amount(self.table.a)} of {amount(self.table.cover)}, {self.table.confidence:.1%}"
            text += f"  [{share}, lift {self.table.lift:.2f}]"
        elif self.cover is not None:
            text += f"  [{counted(self.cover, 'row')}]"
        return text


@dataclass(frozen=True, repr=False)
class Rules:
    """A model as rules. ``remarks`` say how they combine and what happens when a value is missing.

    ``fidelity`` is None when rules and remarks are exactly the model, else their measured agreement with it.
    """

    rules: tuple[Rule, ...]
    remarks: tuple[str, ...] = ()
    fidelity: float | None = None

    def __len__(self) -> int:
        return len(self.rules)

    def __iter__(self) -> Iterator[Rule]:
        return iter(self.rules)

    def __getitem__(self, position: int) -> Rule:
        return self.rules[position]

    def to_frame(self) -> pl.DataFrame:
        rows = [
            (number, "otherwise" if r.default else str(r.antecedent), str(r.succedent), r.cover)
            + ((r.table.confidence, r.table.lift) if r.table else (None, None))
            for number, r in enumerate(self.rules, 1)
        ]
        names = {"rule": pl.Int64, "antecedent": pl.String, "succedent": pl.String}
        measures = dict.fromkeys(("cover", "confidence", "lift"), pl.Float64)
        return pl.DataFrame(rows, schema={**names, **measures}, orient="row")

    def __repr__(self) -> str:
        width = len(str(len(self.rules)))
        lines = [f"{number:>{width}}. {rule}" for number, rule in enumerate(self.rules, 1)]
        remarks = list(self.remarks)
        if self.fidelity is not None:
            remarks.append(f"These rules agree with the model on {self.fidelity:.1%} of rows.")
        return "\n".join([*lines, "", *remarks]).rstrip()

"""The form of trees that vote."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from glassmine.base.arrays import Codes, Floats
from glassmine.base.threads import checkpoint
from glassmine.base.words import counted
from glassmine.data.dataset import Dataset
from glassmine.data.schema import Field
from glassmine.forms.form import Form, Prediction, decide, importance_table, shares
from glassmine.forms.tree import Tree

MOST_INPUTS_SHOWN = 10


class Ensemble(Form, frozen=True, eq=False):
    """Each member votes for the class that it predicts, with the probability that it reports for that class.

    A class's probability is proportional to ``(its share of the votes + doubt) ** 2``, so the leader stays the
    leader and no vote is taken for certainty. ``decide`` picks the prediction from the probabilities.
    Members have the ensemble's inputs and classes, but no costs. ``remarks`` do not affect a prediction.
    """

    members: tuple[Tree, ...]
    remarks: tuple[str, ...] = ()
    doubt: float = 0.0

    readable: ClassVar[bool] = False
    size_unit: ClassVar[tuple[str, str]] = ("leaf", "leaves")

    @property
    def size(self) -> int:
        """The leaves of all members."""
        return sum(member.size for member in self.members)

    def used(self) -> tuple[Field, ...]:
        tested = np.concatenate([member.splits.column for member in self.members])
        return tuple(self.schema.inputs[i] for i in np.unique(tested))

    def importance(self) -> dict[str, float]:
        return shares(self.schema, np.sum([member.merit for member in self.members], axis=0))

    def _ballots(self, data: Dataset) -> Iterator[tuple[Codes, Floats]]:
        """For each member, its class for each row and its vote."""
        seen, rows = data.as_fields(self.used()), np.arange(data.n_rows)
        for member in self.members:
            checkpoint()
            classes, probabilities = member.predict(seen)
            assert probabilities is not None
            yield classes, probabilities[rows, classes]

    def _tally(self, data: Dataset) -> tuple[Floats, Floats]:
        """By [row, class], the share of the votes and the number of members that cast them."""
        k = len(self.schema.classes)
        votes, voters = np.zeros((2, data.n_rows * k))
        first = np.arange(data.n_rows) * k
        for classes, vote in self._ballots(data):
            votes[first + classes] += vote
            voters[first + classes] += 1
        votes = votes.reshape(-1, k)
        return votes / votes.sum(axis=1, keepdims=True), voters.reshape(-1, k)

    def _decided(self, votes: Floats) -> Prediction:
        odds = (votes + self.doubt) ** 2
        probabilities = odds / odds.sum(axis=1, keepdims=True)
        return Prediction(decide(probabilities, self.schema), probabilities)

    def predict(self, data: Dataset) -> Prediction:
        return self._decided(self._tally(data)[0])

    def explain(self, data: Dataset) -> list[str]:
        votes, voters = self._tally(data)
        chosen, rows = self._decided(votes).values, np.arange(data.n_rows)
        won, trees = votes[rows, chosen], counted(len(self.members), "tree")
        outvoted = (won < votes.max(axis=1)) & bool(self.schema.costs)
        return [
            f"{self.schema.classes[c]} has {share:.0%} of the votes, from {n:.0f} of {trees}"
            + "; the costs make it the safest choice" * costly
            for c, share, n, costly in zip(chosen, won, voters[rows, chosen], outvoted.tolist(), strict=True)
        ]

    def __str__(self) -> str:
        sizes = [member.size for member in self.members]
        lines = [
            f"{counted(len(sizes), 'tree')} of {counted(np.mean(sizes).round(), 'leaf', 'leaves')} on average. "
            "Each votes for its class with its confidence."
        ]
        if shares := self.importance():
            lines += ["", importance_table(shares, MOST_INPUTS_SHOWN)]
        missing = "In each tree, a row whose value is missing or new is shared among the branches."
        return "\n".join([*lines, "", missing, *self.remarks])

    def check(self) -> None:
        problem = (self.schema.inputs, self.schema.target, ())
        if self.schema.regression or not self.members:
            raise ValueError("an ensemble needs classes and members")
        if not 0 <= self.doubt < np.inf:
            raise ValueError("the ensemble's doubt is not a share of the votes")
        for member in self.members:
            if (member.schema.inputs, member.schema.target, member.schema.costs) != problem:
                raise ValueError("a member of the ensemble has other columns, or costs of its own")
            member.check()
            if (member.values < 0).any() or not member.values.any(axis=1).all():
                raise ValueError("a member of the ensemble has a node with no vote")

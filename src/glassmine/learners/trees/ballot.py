"""The training errors of a changing set of rules, and what adding or deleting each rule would do to them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from glassmine.base.arrays import Array, Codes, Flags, Floats, Ints
from glassmine.base.threads import checkpoint
from glassmine.forms.tree_splits import offsets
from glassmine.learners.trees import draft_kernels as kernels

NO_DEFAULT = -1  # a row that no rule covers is an error
NO_CEILING = 2**31 - 1
TIE = 1e-9


class Count(NamedTuple):
    """All that the kernel works on. The rules that cover a row are ``rules[first[row]:first[row + 1]]``."""

    label: Codes
    weight: Floats
    first: Ints
    rules: Codes
    conclusions: Ints
    swing: Ints  # by rule: its vote, negative while it is chosen
    largest: int  # of the votes
    ceiling: int
    default: int
    sums: Codes  # by [row, class], the votes of the chosen rules
    errors: Floats  # by actual class
    changes: Floats  # by [actual class, rule]: of the errors, if the rule were added or deleted


class Ballot:
    """The class with most whole ``votes`` wins a row, and the first on ties.

    Votes above ``ceiling`` do not count. With a ceiling of 1, the first class that has a rule for the row wins.
    """

    def __init__(
        self,
        label: Codes,
        weight: Floats,
        rows: Sequence[Codes],
        conclusions: Ints,
        votes: Ints,
        ceiling: int = NO_CEILING,
    ) -> None:
        sizes = np.zeros(len(label), np.int64)
        for own in rows:
            sizes[own] += 1
        first, n_classes = offsets(sizes), int(label.max()) + 1
        rules, end = np.empty(first[-1], np.int32), first[:-1].copy()
        for rule, own in enumerate(rows):
            kernels.list_rules(own, rule, end, rules)
        self.rows, self.votes = rows, votes
        tallies = (
            np.zeros((len(label), n_classes), np.int32),
            np.zeros(n_classes),
            np.zeros((n_classes, len(rows))),
        )
        limits = int(votes.max(initial=0)), ceiling, NO_DEFAULT
        self.count = Count(label, weight, first, rules, conclusions, votes.copy(), *limits, *tallies)

    @property
    def chosen(self) -> Flags:
        return self.count.swing < 0

    @property
    def errors(self) -> float:
        return float(self.count.errors.sum())

    @property
    def changes(self) -> Floats:
        return self.count.changes.sum(axis=0)

    def uncovered(self) -> Floats:
        """The weight of each class that no chosen rule covers."""
        count = self.count
        return np.bincount(count.label, count.weight * ~count.sums.any(axis=1)).astype(np.float64)

    def start(self, chosen: Flags, default: int) -> None:
        """Count afresh."""
        self.count = count = self.count._replace(default=default, swing=np.where(chosen, -1, 1) * self.votes)
        tallies: tuple[Array, ...] = (count.sums, count.errors, count.changes)
        for tally in tallies:
            tally.fill(0)
        for rule in chosen.nonzero()[0].tolist():
            count.sums[:, count.conclusions[rule]][self.rows[rule]] += self.votes[rule]
        kernels.enter(count, np.arange(len(count.label), dtype=np.int32), 1.0)

    def toggle(self, rule: int) -> None:
        """Add a rule, or delete it."""
        checkpoint()
        count, rows = self.count, self.rows[rule]
        kernels.enter(count, rows, -1.0)
        count.sums[:, count.conclusions[rule]][rows] += count.swing[rule]
        count.swing[rule] *= -1
        kernels.enter(count, rows, 1.0)

    def cheapest(self, among: Flags) -> int:
        """Of these rules, the first whose toggling leaves the fewest errors."""
        changes = np.where(among, self.changes, np.inf)
        return int(np.argmax(changes <= changes.min() + TIE))

    def limit(self, most: int) -> None:
        """Cut down to ``most`` rules, and choose the default with them, for as few errors as a greedy search finds.

        The two heaviest classes are tried as the default; the rules then need not cover that class.
        """
        whole, outcomes = self.chosen, []
        for default in np.argsort(-np.bincount(self.count.label, self.count.weight), kind="stable")[:2]:
            self.start(whole, int(default))
            for _ in range(np.count_nonzero(whole) - most):
                self.toggle(self.cheapest(self.chosen))
            before = np.inf
            while most and self.errors < before - TIE:  # exchange one rule for another while that helps
                before = self.errors
                self.toggle(self.cheapest(~self.chosen))
                self.toggle(self.cheapest(self.chosen))
            outcomes.append((round(self.errors, 6), int(default), self.chosen))
        _, default, chosen = min(outcomes, key=lambda outcome: outcome[0])
        self.start(chosen, int(default))

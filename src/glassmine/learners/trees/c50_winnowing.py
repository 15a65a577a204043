"""C5.0's winnowing: a tree is grown on half of the rows, and the inputs that it can spare are dropped.

Departures: the input of ``first_split`` always stays, and if no input would be left, all stay.
"""

from dataclasses import replace

import numpy as np
from msgspec import structs

from glassmine.base.arrays import Codes, Flags, Ints
from glassmine.base.notices import note, silenced
from glassmine.base.words import counted, listing
from glassmine.data.column import MISSING, Column
from glassmine.data.dataset import Dataset, TrainingSet
from glassmine.forms.tree import Tree
from glassmine.learners.trees.c50_growth import C50Grower, C50Settings

TIE = 1e-9


def winnowed(data: TrainingSet, settings: C50Settings) -> Flags:
    """Which inputs to do without. A notice names them."""
    none = np.zeros(len(data.inputs), np.bool_)
    if not settings.winnow:
        return none
    with silenced():
        dropped = _dispensable(data, settings) if data.n_rows > 1 else ~none
    dropped &= np.array([column.name != settings.first_split for column in data.inputs])
    if dropped.all():
        note("Winnowing found no input that helps on half of the rows, so all of them stay.")
        return none
    names = [column.name for column, gone in zip(data.inputs, dropped, strict=True) if gone]
    note(
        f"Winnowing dropped {counted(len(names), 'input')}: {listing(names)}."
        if names
        else "Winnowing kept every input."
    )
    return dropped


def _dispensable(data: TrainingSet, settings: C50Settings) -> Flags:
    """The inputs that the trial tree never splits on, and those without which it tests better."""
    none, (train, test) = np.zeros(len(data.inputs), np.bool_), _halves(data.target.cells)
    trial = structs.replace(
        settings,
        min_leaf=max(settings.min_leaf // 2, 2),
        global_pruning=False,
        max_rules=None,
        first_split=None,
    )
    grower = C50Grower(data, trial, none)
    splitter = replace(grower.splitter, mean_part=0.0, naming_part=0.0)
    held_out = [Column(column.field, column.cells[test]) for column in data.inputs]
    stakes = data.schema.cost_matrix()[data.target.cells[test]] * grower.weight[test, None]

    def grown(dropped: Flags) -> tuple[Tree, Flags]:
        """The pruned tree, and the inputs that it did not split on even before pruning."""
        forest, grew = grower.grown(splitter.without(dropped), train, grower.weight)
        unused = np.bincount(forest.splits_of(forest.preorder()[0]).column, minlength=len(none)) == 0
        return grower.finished(
            grower.pruned(forest, train, grower.weight, splitter.without(dropped)), grew, merge=False
        ), unused

    def loss(tree: Tree, blank: int | None = None) -> float:
        columns = tuple(_blanked(column) if i == blank else column for i, column in enumerate(held_out))
        predicted = tree.predict(Dataset(columns=columns, n_rows=len(test))).values
        return float(stakes[np.arange(len(test)), predicted].sum())

    tree, unused = grown(none)
    base, harmful = loss(tree), none.copy()
    for i in np.unique(tree.splits.column).tolist():
        harmful[i] = loss(tree, blank=i) < base - TIE
    return unused if not harmful.any() or loss(grown(harmful)[0]) > base + TIE else unused | harmful


def _halves(label: Codes) -> tuple[Ints, Ints]:
    """Each class's rows are dealt in turn to the two halves."""
    order, sizes, turn = np.argsort(label, kind="stable"), np.bincount(label), np.empty(len(label), np.int64)
    turn[order] = np.arange(len(label)) - np.repeat(sizes.cumsum() - sizes, sizes)
    dealt = np.concatenate([np.flatnonzero(turn % 2 == 0), np.flatnonzero(turn % 2)[::-1]])
    return dealt[: len(label) // 2], dealt[len(label) // 2 :]


def _blanked(column: Column) -> Column:
    return Column(column.field, np.full_like(column.cells, MISSING if column.field.categorical else np.nan))

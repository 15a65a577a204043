"""Building a tree by hand: the expert decides, and the statistics advise."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec
import numpy as np
import polars as pl

from glassmine.api.calls import task
from glassmine.api.model import Model
from glassmine.base.arrays import Floats, Ints
from glassmine.base.errors import GlassmineError
from glassmine.base.files import PathLike, write_files
from glassmine.base.notices import collected, note, silenced, warn
from glassmine.base.threads import threads
from glassmine.base.words import counted, listing, quoted
from glassmine.data.dataset import Dataset, TrainingSet
from glassmine.data.options import Roles
from glassmine.data.prepare.learning import learn
from glassmine.data.prepare.population import Plan, Task
from glassmine.data.read import Source
from glassmine.data.schema import level_text
from glassmine.evaluation.assessment import Assessment
from glassmine.evaluation.nodes import node_table, on_other_rows
from glassmine.evaluation.outcomes import Outcomes
from glassmine.evaluation.scores import ACCURACY, AUC, COST, MAE, RMSE
from glassmine.evaluation.validation import HOLDOUT, Validation, grouping, make_plan
from glassmine.forms import tree_nodes
from glassmine.forms.tree import Tree
from glassmine.learners.builder import replay
from glassmine.learners.builder.advisers import adviser_for, advising_method, nearest_adviser
from glassmine.learners.builder.directives import (
    Directive,
    Directives,
    Path,
    name_of,
    path_of,
    splits_of_tree,
)
from glassmine.learners.builder.workshop import Nodes, Offer, Workshop, splits_in
from glassmine.learners.method import converted
from glassmine.learners.pipeline import Fitted, Pipeline
from glassmine.learners.registry import require_suitable
from glassmine.learners.trees.frontier import Frontier
from glassmine.logic.condition import Formula
from glassmine.store.directives import directives_text, read_directives

if TYPE_CHECKING:
    from glassmine.api.findings import Findings

BY_HAND, AUTOMATIC = "by hand", "automatic"


@dataclass
class Draft:
    """The tree after the edit ``label``. Its nodes, and then its model, are made when first needed."""

    label: str
    splits: Mapping[Path, Directive]
    nodes: Nodes | None = None
    model: Model | None = None


class History(NamedTuple):
    drafts: tuple[Draft, ...]
    position: int


class TreeBuilder:
    """A tree that grows as you say. ``method`` is ``"cart"``, ``"chaid"``, ``"quest"`` or ``"c50"``.

    Nodes are named by their branches: ``"root"``, ``"2"``, ``"2.1"``. ``start`` is a fitted tree, or
    directives as text or a file; it supplies the target, method, settings and costs that are not given.
    ``holdout`` is the share of rows kept back for testing, by ``groups`` or ``order`` as in ``gm.compare``.
    ``settings`` are those of ``gm.fit``. An edit that is refused changes nothing.

    >>> import glassmine as gm
    >>> builder = gm.TreeBuilder(gm.datasets.iris(), target="class")
    >>> builder.take("root").grow("2", levels=1).model.size
    3
    """

    def __init__(
        self,
        data: Source,
        target: str | None = None,
        method: str | None = None,
        *,
        start: Model | PathLike | None = None,
        holdout: float = HOLDOUT,
        groups: str | None = None,
        order: str | None = None,
        n_jobs: int | None = None,
        **settings: Any,
    ) -> None:
        given = None if start is None else _directives(start)
        if given is not None:
            target, method = target or given.target, method or given.method
            settings = given.settings | settings
            settings["costs"] = settings.get("costs") or {
                (c.actual, c.predicted): c.cost for c in given.costs
            }
        if target is None:
            raise GlassmineError("Name the `target` to predict, or give a tree to `start` from.")
        self.method, self._n_jobs, self._groups = advising_method(method or "cart"), n_jobs, groups
        with threads(n_jobs), collected() as notices:
            job = task(data, target, settings, [self.method])
            require_suitable(self.method, job.training.schema)
            self._pipeline = Pipeline(self.method, self.method.configure(settings), job.steps)
            seed, wishes = self._pipeline.settings.random_state, {"groups": groups, "order": order}
            self.training, self.held_out = _parted(job.training, holdout, wishes, seed)
            self._prepared = learn(job.steps, self.training, seed)
            self.workshop = Workshop(
                adviser_for(self.method, self._prepared.training, self._pipeline.settings)
            )
            self.history = History((Draft("Start", {}, self.workshop.bare()),), 0)
            if given is not None:
                self._adopt(given, "Start from the given tree")
                if self.held_out is not None and isinstance(start, Model):
                    warn("If the starting tree was fitted on all these rows, its held-out scores flatter it.")
        self.notices = tuple(dict.fromkeys([*job.training.notices, *notices]))

    # Looking

    def candidates(self, node: object = "root") -> pl.DataFrame:
        """The method's best split on each input, best first. ``advised`` marks the one that it would take."""
        offers = self.offers(node)
        layout: dict[str, Any] = {"column": pl.String, "branches": pl.List(pl.String), "advised": pl.Boolean}
        rows = [(o.split.column, [str(n.condition) for n in o.stump.nodes()[1:]], o.advised) for o in offers]
        figures = [{name: cells[0] for name, cells in o.stump.statistics.items()} for o in offers]
        table = pl.DataFrame(rows, schema=layout, orient="row")
        return table.hstack(pl.DataFrame(figures, infer_schema_length=None)) if offers else table

    def offers(self, node: object) -> list[Offer]:
        return self.workshop.offers(self.cases(node))

    def cases(self, node: object) -> Frontier:
        """A node as the engine sees it."""
        return self.workshop.at(self._nodes, self._path(node))

    def nodes(self) -> pl.DataFrame:
        """Every node with its rule, gain and lift. The columns ``new_...`` are on the held-out rows."""
        names, table = pl.Series(self.names), node_table(self.tree)
        if self.held_out is not None:
            table = table.hstack(
                on_other_rows(self.tree, self.model.fitted.prepared(self.held_out), self.held_out)
            )
        return table.with_columns(node=names, parent=names.gather(table["parent"]))

    @property
    def names(self) -> list[str]:
        """The names of the nodes, in the order of ``tree.nodes()``."""
        return [name_of(path) for path in self._nodes]

    def rule(self, node: object) -> Formula:
        """The conditions that lead to a node."""
        return tree_nodes.Nodes(self.tree).path(self._number(node))

    def sql(self, node: object, dialect: str = "sqlite") -> str:
        """The node's rule as the condition of a WHERE clause on the raw table, surrogates included."""
        return self.model.where(node=self._number(node), dialect=dialect)

    def members(self, node: object) -> tuple[Ints, Floats]:
        """The positions in ``workshop.data`` of a node's rows, and the weight that each has there."""
        first, end, row, weight, _ = self.cases(node).cases
        own = slice(first[0], end[0])
        return row[own].astype(np.int64), weight[own] * self.workshop.adviser.unit

    def rows(self, node: object) -> pl.DataFrame:
        """The training rows that reach a node, wholly or in part."""
        return self.workshop.data.take(np.sort(self.members(node)[0])).to_frame()

    def nuggets(self, node: object = "root") -> Findings:
        """Strong, short rules about the target among the training rows that mostly belong to a node."""
        from glassmine.api.findings import Findings
        from glassmine.study.nuggets import nuggets_of

        path, raw = self._path(node), self.training
        below = np.array([other[: len(path)] == path for other in self._nodes])
        with silenced():
            row, end, share = self.tree.reach(self.model.fitted.prepared(raw))
            own = raw.take(np.flatnonzero(np.bincount(row, share * below[end]) >= 0.5))
            tie = grouping(own, self._groups)[0]
        if own.target.constant or all(column.constant for column in own.inputs):
            raise GlassmineError("The rows of this node are too much alike to hold any nugget.")
        aside = () if tie is None or tie.name in own else (tie,)
        rows = replace(own, columns=(*aside, *own.columns), chosen=frozenset(own.names))
        positive = own.positive if own.positive in own.schema.classes else None
        part = Task(rows, Roles(exclude=[column.name for column in aside], positive=positive), own, Plan())
        with threads(self._n_jobs):
            return Findings(nuggets_of(part, tie.name if tie else None, self._pipeline.settings.random_state))

    # Editing

    def take(self, node: object = "root", column: str | None = None) -> TreeBuilder:
        """Split a node by its best candidate, or by the candidate on ``column``. What hung below it goes."""
        split = self.workshop.offered(self.cases(node), column)
        if split is None:
            on = "" if column is None else f" on {quoted(column)}"
            raise GlassmineError(
                f"The method finds no split of node {node}{on}. Make a custom split instead."
            )
        return self._split(node, split)

    def split(
        self,
        node: object,
        column: str,
        *,
        cuts: Iterable[object] | float = (),
        groups: Iterable[Iterable[object]] = (),
        missing: int | str | None = None,
        others: int | str = "missing",
    ) -> TreeBuilder:
        """Split a node at your own ``cuts``, or into your own ``groups`` of levels; the rest make one more.

        ``missing`` is a branch's number, ``"apart"``, ``"surrogates"``, ``"share"`` or ``"stop"``.
        ``others``, for levels that no group lists, is a branch's number, ``"missing"`` or ``"stop"``.
        """
        numeric = self.workshop.field(column).kind == "numeric"
        wish = {
            "column": column,
            "cuts": [level_text(cut) if numeric else str(cut) for cut in _listed(cuts)],
            "groups": [[level_text(level) for level in _listed(group)] for group in _listed(groups)],
            "missing": missing,
            "others": others,
        }
        return self._split(
            node, self.workshop.completed(self.cases(node), converted("split", wish, Directive))
        )

    def grow(self, node: object = "root", levels: int | None = None) -> TreeBuilder:
        """Let the method split the leaves from ``node`` down: by ``levels``, or until it stops, unpruned."""
        path = self._path(node)
        if converted("levels", levels, int | None) is not None and int(levels or 0) < 1:
            raise GlassmineError(f"`levels` is at least 1, or None for the whole branch, not {levels!r}.")
        with threads(self._n_jobs):
            added = self.workshop.grown(self._nodes, path, levels)
        if not added:
            raise GlassmineError(
                f"The method advises no further split from node {node} down. Take a candidate, or give your own."
            )
        return self._edit(f"Grow node {name_of(path)}", path, splits_in(self._nodes) | added)

    def prune(self, node: object = "root") -> TreeBuilder:
        """Make a node a leaf."""
        path = self._path(node)
        if self._nodes[path].split is None:
            raise GlassmineError(f"Node {node} is a leaf already.")
        return self._edit(f"Prune node {name_of(path)}", path, {})

    def start_from(self, start: Model | PathLike) -> TreeBuilder:
        """Replace the tree by a fitted one, such as ``automatic``, or by directives."""
        which = AUTOMATIC if start is vars(self).get("automatic") else "given"
        return self._adopt(_directives(start), f"Start from the {which} tree")

    def undo(self) -> TreeBuilder:
        return self._move(-1, "undo")

    def redo(self) -> TreeBuilder:
        return self._move(1, "redo")

    # Results

    @property
    def model(self) -> Model:
        """The tree as it stands: an ordinary model, counted on the training rows."""
        draft = self.history.drafts[self.history.position]
        if draft.model is None:
            tree, prepared = self.workshop.tree(self._nodes), self._prepared
            draft.model = Model(
                Fitted(
                    form=tree,
                    method=replay.NAME,
                    title=replay.title_of(self.method),
                    settings={"method": self.method.name} | msgspec.to_builtins(self._pipeline.settings),
                    n_rows=prepared.training.n_rows,
                    notices=self.notices,
                    preparation=prepared.kept_for(tree.used()),
                ).profiled(self.training)
            )
        return draft.model

    @property
    def tree(self) -> Tree:
        assert isinstance(self.model.form, Tree)
        return self.model.form

    @cached_property
    def automatic(self) -> Model:
        """The tree that the method grows and prunes by itself, on the same training rows."""
        with threads(self._n_jobs), silenced():
            return Model(self._pipeline.fit(self.training))

    def assessments(self, model: Model) -> dict[str, Assessment]:
        """A model on the ``"training"`` rows and, if there are any, the ``"held-out"`` ones."""
        parts: dict[str, Dataset | None] = {"training": self.training, "held-out": self.held_out}
        with threads(self._n_jobs), silenced():
            return {
                name: Assessment(
                    Outcomes.of(self.training.schema, rows, model.fitted.predict(rows), model.schema.classes)
                )
                for name, rows in parts.items()
                if rows is not None
            }

    def scores(self) -> pl.DataFrame:
        """This tree beside the automatic one. ``risk`` is the share of rows given a wrong class."""
        rows = [
            {"tree": tree, "rows": name, "leaves": model.size} | scores_of(assessment.outcomes)
            for tree, model in ((BY_HAND, self.model), (AUTOMATIC, self.automatic))
            for name, assessment in self.assessments(model).items()
        ]
        return pl.DataFrame(rows).fill_nan(None)

    def directives(self) -> str:
        """The tree's splits as text to read, edit and replay."""
        usual, own = (msgspec.to_builtins(s) for s in (self.method.configure({}), self._pipeline.settings))
        settings = {name: value for name, value in own.items() if value != usual[name]}
        splits = {name_of(path): split for path, split in splits_in(self._nodes).items()}
        return directives_text(
            Directives(self.training.target.name, self.method.name, settings, self.training.costs, splits)
        )

    def save_directives(self, path: PathLike) -> None:
        write_files({path: self.directives()})

    def to_html(self) -> str:
        """The report: the tree, its rules, its scores beside the automatic tree's, and its directives."""
        from glassmine.report.builder import builder_page

        models = {BY_HAND: self.model, AUTOMATIC: self.automatic}
        rows, _ = self.assessments(self.model).popitem()
        assessed = {name: self.assessments(model)[rows] for name, model in models.items()}
        return builder_page(
            self.model.fitted, self.model.headline, rows, assessed, self.scores(), self.directives()
        )

    def save_report(self, path: PathLike) -> None:
        write_files({path: self.to_html()})

    def __repr__(self) -> str:
        from glassmine.draw.tree import outcome

        lines = [
            f"{'  ' * node.depth}[{name}] {node.condition if node.id else 'all rows'}: "
            f"{outcome(self.tree, node)} of {counted(node.weight, 'row')}"
            for name, node in zip(self.names, self.tree.nodes(), strict=True)
        ]
        held = "" if self.held_out is None else f", with {self.held_out.n_rows:,} held out"
        return "\n".join([self.model.headline + held, "", *lines])

    @property
    def _nodes(self) -> Nodes:
        draft = self.history.drafts[self.history.position]
        if draft.nodes is None:
            draft.nodes = self.workshop.built(self.workshop.bare(), (), draft.splits)
        return draft.nodes

    def _path(self, node: object) -> Path:
        if (path := path_of(node)) not in self._nodes:
            raise GlassmineError(
                f"The tree has no node {node}. Its nodes are {listing(self.names, most=12)}."
            )
        return path

    def _number(self, node: object) -> int:
        return list(self._nodes).index(self._path(node))

    def _split(self, node: object, split: Directive) -> TreeBuilder:
        return self._edit(f"Split node {node} on {split.column}", self._path(node), {self._path(node): split})

    def _adopt(self, given: Directives, label: str) -> TreeBuilder:
        replay.require_target(given.target, self.training.target.name)
        if given.method != self.method.name:
            raise GlassmineError(
                f"That tree goes with the method {quoted(given.method)}. Build on it with the same."
            )
        return self._edit(label, (), given.by_path())

    def _edit(self, label: str, top: Path, splits: Mapping[Path, Directive]) -> TreeBuilder:
        nodes, (drafts, position) = self.workshop.built(self._nodes, top, splits), self.history
        self.history = History((*drafts[: position + 1], Draft(label, splits_in(nodes), nodes)), position + 1)
        return self

    def _move(self, step: int, verb: str) -> TreeBuilder:
        drafts, position = self.history
        if not 0 <= position + step < len(drafts):
            raise GlassmineError(f"There is nothing to {verb}.")
        self.history = History(drafts, position + step)
        return self


def scores_of(outcomes: Outcomes) -> dict[str, float]:
    if outcomes.schema.regression:
        return {"rmse": RMSE(outcomes), "mae": MAE(outcomes)}
    return {"risk": 1 - ACCURACY(outcomes), "cost": COST(outcomes), "auc": AUC(outcomes)}


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _directives(start: Model | PathLike) -> Directives:
    if not isinstance(start, Model):
        return read_directives(start)
    tree, settings = start.form, start.settings
    if not isinstance(tree, Tree) or tree.softness is not None:
        raise GlassmineError(
            f"A builder starts from a single tree with hard cuts, not a {start.fitted.title}."
        )
    made_by = settings.pop("method", start.method)
    method = nearest_adviser(made_by, tree)
    own = settings if method == made_by else {}
    return Directives(tree.schema.target.name, method, own, tree.schema.costs, splits_of_tree(tree))


def _parted(
    data: TrainingSet, holdout: float, wishes: dict[str, str | None], seed: int
) -> tuple[TrainingSet, TrainingSet | None]:
    """The training rows, which have every class, and the held-out rows."""
    if holdout == 0:
        return data, None
    train, test, _ = make_plan(
        data, converted("holdout", wishes | {"holdout": holdout}, Validation), seed
    ).splits[0]
    if not data.schema.regression:
        unseen = ~np.isin(data.target.cells[test], data.target.cells[train])
        if unseen.any():
            note(f"Moved {counted(unseen.sum(), 'held-out row')} to training, which lacked their class.")
            train, test = np.union1d(train, test[unseen]), test[~unseen]
    return data.take(train), data.take(test) if len(test) else None

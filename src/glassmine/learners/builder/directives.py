"""Directives: a tree's splits in names and real values, and their translation to and from ``Splits``.

A node is named by the branches that lead to it, from 1: ``"2.1"`` is the first branch of the root's second.
"""

import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
from msgspec import Meta
from msgspec.structs import replace

from glassmine.base.errors import GlassmineError
from glassmine.base.words import listing, quoted
from glassmine.data.schema import KIND_WORDS, Cost, Field, value_of, value_text
from glassmine.forms.tree import Tree
from glassmine.forms.tree_splits import SHARE, STOP, UNDECIDED, Splits

type Path = tuple[int, ...]  # sorted, paths are in preorder
Branch = Annotated[int, Meta(ge=1)]
type Missing = Branch | Literal["surrogates", "share", "apart", "stop"]
type Others = Branch | Literal["missing", "stop"]

ROOT = "root"
_FATES = {"share": SHARE, "stop": STOP, "surrogates": STOP, "missing": UNDECIDED}


class Directive(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """One split: ``cuts`` through numbers or dates, or ``groups`` of levels.

    ``missing`` is where a row with no value goes, and None leaves that to the method. ``others`` is where a
    level goes that no group lists.
    """

    column: str
    cuts: tuple[float | str, ...] = ()
    groups: tuple[tuple[str, ...], ...] = ()
    missing: Missing | None = None
    others: Others = "missing"

    @property
    def parts(self) -> int:
        """The branches for known values."""
        return len(self.groups) or len(self.cuts) + 1

    @property
    def arity(self) -> int:
        return self.parts + (self.missing == "apart")

    def without(self, branch: int) -> Directive:
        """The split with one branch fewer. A range of values joins its neighbour."""
        if branch > self.parts:
            return replace(self, missing="stop")

        def renumbered(way: Any) -> Any:
            return way if not isinstance(way, int) else "stop" if way == branch else way - (way > branch)

        cut = min(branch, len(self.cuts)) - 1
        return replace(
            self,
            cuts=self.cuts[:cut] + self.cuts[cut + 1 :],
            groups=self.groups[: branch - 1] + self.groups[branch:],
            missing=renumbered(self.missing),
            others=renumbered(self.others),
        )


class Directives(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A whole tree. ``method`` and its ``settings`` advise, find surrogates and say which side owns a cut."""

    target: str
    method: str
    settings: dict[str, Any] = {}
    costs: tuple[Cost, ...] = ()
    splits: dict[str, Directive] = {}

    def by_path(self) -> dict[Path, Directive]:
        """The splits, each checked to hang from a branch of another."""
        found = {path_of(name): split for name, split in self.splits.items()}
        for path in found:
            if path and (path[:-1] not in found or path[-1] > found[path[:-1]].arity):
                raise GlassmineError(
                    f"The directives split node {name_of(path)}, but no split of {name_of(path[:-1])} makes it."
                )
        return found


def name_of(path: Path) -> str:
    return ".".join(map(str, path)) or ROOT


def path_of(name: object) -> Path:
    if name == ROOT:
        return ()
    if isinstance(name, float) or not re.fullmatch(r"[1-9][0-9]{0,8}(\.[1-9][0-9]{0,8})*", str(name)):
        raise GlassmineError(f"A node is named by text such as 'root', '2' or '2.1', not {name!r}.")
    return tuple(map(int, str(name).split(".")))


def cut_value(cut: float | str, field: Field) -> float:
    """A cut as the column's cells hold it."""
    if (value := value_of(cut, field.kind)) is None:
        wanted = "a number" if field.kind == "numeric" else "a date such as 2024-01-31"
        raise GlassmineError(f"A cut on {quoted(field.name)} is {wanted}, not {cut!r}.")
    return value


def written_cut(value: float, field: Field, strict: bool) -> float | str:
    """Dates are whole numbers, so a cut between two of them is named by the neighbour that means the same."""
    return value if field.kind == "numeric" else value_text(math.ceil(value) if strict else value, field.kind)


def checked(split: Directive, field: Field) -> Directive:
    """Refuse a split that contradicts itself or its column. Cuts come back in their one written form."""
    name = quoted(field.name)
    if split.cuts if field.categorical else split.groups:
        wanted, given = ("groups", "cuts") if field.categorical else ("cuts", "groups")
        raise GlassmineError(
            f"{name} holds {KIND_WORDS[field.kind]}, so it takes `{wanted}`, not `{given}`. "
            "To read it another way, set `types`."
        )
    if field.categorical and not split.groups:
        raise GlassmineError(f"A split on {name} needs groups of its levels.")
    if () in split.groups:
        raise GlassmineError(f"Branch {split.groups.index(()) + 1} is empty. Give it a level, or remove it.")
    if twice := [level for level, n in Counter(x for group in split.groups for x in group).items() if n > 1]:
        raise GlassmineError(f"The groups overlap in {listing(twice)}. Put each level in one branch.")
    values = [cut_value(cut, field) for cut in split.cuts]
    if values != sorted(set(values)):
        raise GlassmineError(f"The cuts on {name} must all differ, and rise.")
    if split.arity < 2:
        remedy = "Move a level to a second branch" if field.categorical else "Add a cut"
        raise GlassmineError(f"A split on {name} needs at least two branches. {remedy}.")
    for key, way in (("missing", split.missing), ("others", split.others)):
        if isinstance(way, int) and way > split.parts:
            raise GlassmineError(f"`{key}` names branch {way}, but the split on {name} has {split.parts}.")
    return replace(split, cuts=tuple(written_cut(value, field, False) for value in values))


def as_splits(split: Directive, column: int, field: Field, strict: bool) -> Splits:
    """The primary test as the engine routes it. With ``strict``, a value on a cut goes to the upper side."""

    def way(fate: int | str | None) -> int:
        return (
            fate - 1 if isinstance(fate, int) else split.parts if fate == "apart" else _FATES[fate or "stop"]
        )

    unlisted = STOP if (split.others, split.missing) == ("missing", "stop") else way(split.others)
    if field.categorical:
        home = {level: i for i, group in enumerate(split.groups) for level in group}
        branch = np.array([home.get(level, UNDECIDED) for level in field.levels])
        if field.kind == "ordinal" and unlisted >= 0:
            branch[branch < 0] = unlisted
        key, branch = np.flatnonzero(branch >= 0).astype(np.float64), branch[branch >= 0]
        if field.kind == "ordinal":  # an unlisted level goes with the next one that is listed
            last = np.diff(branch, append=-1) != 0
            key, branch = key[last] + 0.5, branch[last]
            key[-1:] = np.inf
    else:
        key, branch = np.array([cut_value(cut, field) for cut in split.cuts], float), np.arange(split.parts)
        key = np.append(np.nextafter(key, -np.inf) if strict else key, np.inf)
    return Splits(
        first_test=np.array([0, 1]),
        column=np.array([column], np.int32),
        first_key=np.array([0, len(key)]),
        key=key,
        branch=branch.astype(np.int32),
        unlisted=np.array([unlisted], np.int32),
        missing=np.array([way(split.missing)], np.int32),
        agreement=np.ones(1),
    )


def described(
    splits: Splits, node: int, fields: Sequence[Field], strict: bool
) -> tuple[Directive, list[int]]:
    """The reverse of ``as_splits``, and for each branch of the directive its number in ``splits``."""
    test, missing, unlisted = splits.first_test[node], int(splits.missing[node]), int(splits.unlisted[node])
    field, key, branch = (
        fields[splits.column[test]],
        splits.key[splits.keys(test)],
        splits.branch[splits.keys(test)],
    )
    if field.categorical:
        codes = np.arange(len(field.levels)) if field.kind == "ordinal" else key.astype(np.int64)
        ways = branch[np.searchsorted(key, codes)].tolist()
        members: dict[int, list[str]] = {
            way: [] for way in (ways if field.kind == "ordinal" else sorted(ways))
        }
        for code, way in zip(codes.tolist(), ways, strict=True):
            members[way].append(field.levels[code])
        if unlisted >= 0 and unlisted not in members:
            members[unlisted] = [field.levels[i] for i in np.setdiff1d(np.arange(len(field.levels)), codes)]
        members.pop(STOP, None)
        order, split = list(members), Directive(field.name, groups=tuple(map(tuple, members.values())))
    else:
        values = np.nextafter(key[:-1], np.inf) if strict else key[:-1]
        cuts = tuple(written_cut(value, field, strict) for value in values.tolist())
        order, split = branch.tolist(), Directive(field.name, cuts)
    if field.kind == "nominal" and unlisted not in (UNDECIDED, missing):
        split = replace(split, others="stop" if unlisted == STOP else order.index(unlisted) + 1)
    if len(splits.tests(node)) > 1:
        return replace(split, missing="surrogates"), order
    if missing < 0:
        return replace(split, missing="share" if missing == SHARE else "stop"), order
    if missing in order:
        return replace(split, missing=order.index(missing) + 1), order
    return replace(split, missing="apart"), [*order, missing]


def splits_of_tree(tree: Tree) -> dict[str, Directive]:
    """The directives that rebuild a fitted tree."""
    splits, nodes = tree.splits, tree.nodes()
    if tree.strict:
        splits = replace(splits, key=np.where(tree.cuts(), np.nextafter(splits.key, -np.inf), splits.key))
    paths: dict[int, Path] = {0: ()}
    found = {}
    for node in nodes:
        if node.children:
            found[paths[node.id]], order = described(splits, node.id, tree.schema.inputs, tree.strict)
            paths |= {node.children[way]: (*paths[node.id], n) for n, way in enumerate(order, 1)}
    return {name_of(path): found[path] for path in sorted(found)}

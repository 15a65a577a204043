"""Classic association rules and itemsets (Agrawal and Srikant, 1994), on the bit strings that GUHA uses."""

import math
import time
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Annotated
from typing import Literal as Choice

import msgspec
import numpy as np
from msgspec import Meta

from glassmine.base.arrays import Array, Codes, Flags, Ints
from glassmine.base.errors import unknown
from glassmine.base.progress import progress
from glassmine.base.words import counted
from glassmine.data.baskets import Baskets, PartedBaskets
from glassmine.data.items import Origin
from glassmine.data.schema import Field, level_text
from glassmine.learners.guha import redundancy
from glassmine.learners.guha.found import FOUR_CELLS, Cedents, Found
from glassmine.learners.guha.literals import Literal, Vocabulary
from glassmine.learners.guha.task import LIMIT, MAX_SECONDS, Keys, Positive
from glassmine.learners.guha.wording import Account
from glassmine.logic.condition import Condition, Interval, OneOf
from glassmine.search import itemset_kernels
from glassmine.search.cedents import stacked
from glassmine.search.itemsets import Itemsets, item_strings, longer, single_items
from glassmine.search.quantifiers import at_least, fraction
from glassmine.search.tables import MEASURES, ROUNDING, Tables, log_fisher

Share = Annotated[float, Meta(ge=0, le=1)]
Items = tuple[str | int, ...]

_ITEMS_PER_RULE = 3  # the itemsets may hold this many items in all for each rule of the limit
_SPLITS = 1 << 10  # itemsets whose longer consequents are sought at once


class Request(Keys, frozen=True, kw_only=True):
    """The settings of ``gm.associations``; ``docs/associations.md`` describes them."""

    support: Share = 0.01
    confidence: Share = 0.5
    base: Positive | None = None
    max_length: Positive | None = None
    min_length: Positive = 1
    max_consequent: Positive | Choice["any"] = 1
    find: Choice["rules", "frequent", "closed", "maximal"] = "rules"
    antecedent: Items = ()
    consequent: Items = ()
    containing: Items = ()
    without: Items = ()
    lift: float | None = None
    leverage: float | None = None
    conviction: float | None = None
    fisher: Annotated[float, Meta(gt=0, le=1)] | None = None
    hide: tuple[Choice["no_better"], ...] = ()
    max_rules: Positive | None = None
    limit: Positive = LIMIT
    max_seconds: Annotated[float, Meta(gt=0)] = MAX_SECONDS


class _Lattice:
    """The frequent itemsets found so far. Items are numbered from the rarest; ``levels[0]`` has single ones."""

    def __init__(self, baskets: Baskets | PartedBaskets, request: Request) -> None:
        self.request, self.n, self.names = request, baskets.n_baskets, baskets.items
        self.least = request.base or max(1, math.ceil(fraction(request.support) * self.n))
        counts = baskets.parts.total(lambda part: np.bincount(part.item, minlength=len(part.items)))
        wanted = (counts >= self.least) & ~self._named(request.without)
        if request.antecedent and request.consequent:
            wanted &= self._named(request.antecedent + request.consequent)
        self.chosen = np.flatnonzero(wanted)[np.argsort(counts[wanted], kind="stable")]
        self.strings = baskets.parts.map(partial(item_strings, chosen=self.chosen)).kept()
        self.most_rows = max(baskets.sizes)
        self.levels = [single_items(counts[self.chosen])]
        self.left, self.right, self.needed = (
            self._named(items)[self.chosen]
            for items in (request.antecedent, request.consequent, request.containing)
        )
        self.cut_short: str | None = None

    def _named(self, items: Items) -> Flags:
        names = set(map(level_text, items))
        for name in sorted(names.difference(self.names)):
            raise unknown("item", name, self.names)
        return np.array([name in names for name in self.names])

    def grow(self, longest: float) -> Iterator[Itemsets]:
        """Each batch of longer itemsets. A level is added to ``levels`` only when it is complete."""
        deadline, room = time.monotonic() + self.request.max_seconds, _ITEMS_PER_RULE * self.request.limit
        while len(self.levels) < longest and len(self.levels[-1].counts) > 1:
            batches = []
            with progress(f"Itemsets of {len(self.levels) + 1}", 1) as advance:
                for share, batch in longer(self.strings, self.most_rows, self.levels[-1], self.least):
                    yield batch
                    advance(share)
                    batches.append(batch)
                    if (room := room - batch.items.size) < 0:
                        return self.stop("its itemsets would fill memory", "limit")
                    if time.monotonic() > deadline:
                        return self.stop(f"it ran for {self.request.max_seconds:g} s", "max_seconds")
            self.levels.append(Itemsets(*(np.concatenate(arrays) for arrays in zip(*batches, strict=True))))

    def stop(self, cause: str, setting: str) -> None:
        remedy = f"Raise `support`, set `max_length`, or raise `{setting}`"
        self.cut_short = f"{cause}, at {len(self.levels) + 1} items. {remedy}"

    def eligible(self, items: Codes) -> Flags:
        """Which itemsets are long enough and hold every item of ``containing``."""
        wanted = len(set(self.request.containing))
        enough = self.needed[items].sum(axis=1) == wanted if wanted else np.ones(len(items), dtype=np.bool_)
        return enough & (items.shape[1] >= self.request.min_length)

    def first(self, size: int) -> int:
        """The number of the first itemset of this size, counting through all sizes."""
        return sum(len(level.counts) for level in self.levels[: size - 1])

    def vocabulary(self, origins: Sequence[Origin]) -> Vocabulary:
        meanings = dict(pair for origin in origins for pair in _meanings(origin))
        literals = tuple(
            Literal(meanings.get(i) or OneOf(self.names[i], ("true",)), name=self.names[i])
            for i in self.chosen.tolist()
        )
        return Vocabulary(literals, np.arange(len(literals), dtype=np.int32))


def _meanings(origin: Origin) -> Iterator[tuple[int, Condition]]:
    """The items of one column of a table, each with the condition that it stands for."""
    field, ends = origin.field, [None, *([] if origin.edges is None else origin.edges.tolist()), None]
    places: dict[int, list[int]] = {}  # a flag may have several spellings
    for at in np.flatnonzero(origin.items >= 0).tolist():
        places.setdefault(int(origin.items[at]), []).append(at)
    for item, (at, *others) in places.items():
        if field.categorical:
            yield item, OneOf(field.name, tuple(field.levels[i] for i in (at, *others)))
        elif origin.exact:
            yield item, Interval(field.name, ends[at + 1], ends[at + 1], low_closed=True, kind=field.kind)
        else:
            yield item, Interval(field.name, ends[at], ends[at + 1], kind=field.kind)


def _fields(origins: Sequence[Origin], words: Vocabulary) -> Iterator[Field]:
    """How to read the items' columns. A rare level may be one row's private cell, and is not kept."""
    levels: dict[str, set[str]] = {}
    for item in words.literals:
        levels.setdefault(item.column, set()).update(getattr(item.formula, "levels", ()))
    for field in (origin.field for origin in origins if origin.field.name in levels):
        yield msgspec.structs.replace(field, levels=tuple(x for x in field.levels if x in levels[field.name]))


def associate(baskets: Baskets | PartedBaskets, request: Request) -> Found:
    """Rules or itemsets, the shortest first; with ``max_rules``, those of highest lift or support."""
    lattice = _Lattice(baskets, request)
    rules = request.find == "rules"
    indexes, cells = _rules(lattice) if rules else _itemsets(lattice)
    levels, lattice.levels = [level.items for level in lattice.levels], []
    members, words = stacked(levels), lattice.vocabulary(baskets.origins)
    frequent, least = counted(len(words.literals), "item"), counted(lattice.least, "basket")
    remark = f"{frequent} of {len(baskets.items):,} reached {least}."
    found = Found(
        procedure="associations" if rules else "itemsets",
        cedents={role: Cedents(words, members, index) for role, index in indexes.items()},
        cell_names=FOUR_CELLS if rules else ("count",),
        cells=cells,
        values={} if rules else {"support": cells[0] / lattice.n},
        account=Account(
            cut_short=lattice.cut_short,
            remarks=(remark, *["P-values are not corrected for the number of rules."] * rules),
        ),
        task=msgspec.to_builtins(request),
        axes={},
        fields=tuple(_fields(baskets.origins, words)),
        name=baskets.name,
        n_rows=lattice.n,
    )
    if rules and request.hide:
        found = found.without(redundancy.no_better(found), "no_better")
    if request.max_rules is not None:
        found = found.take(np.argsort(-found.column("lift" if rules else "support"), kind="stable"))
    return found.best(request.max_rules)


def _itemsets(lattice: _Lattice) -> tuple[dict[str, Codes], Array]:
    request = lattice.request
    plain, longest = request.find == "frequent", request.max_length or math.inf
    for _ in lattice.grow(longest + (not plain)):  # whether an itemset is closed shows one item further on
        pass
    levels, numbers, counts = lattice.levels, [np.empty(0, np.int32)], [np.empty(0, np.int32)]
    decided = len(levels) - (lattice.cut_short is not None and not plain)
    for size, level in enumerate(levels[: int(min(longest, decided))], 1):
        kept = lattice.eligible(level.items)
        for above in levels[size : size + (not plain)]:
            for subsets in above.subsets.T:
                kept[
                    subsets[level.counts[subsets] == above.counts] if request.find == "closed" else subsets
                ] = False
        numbers.append((lattice.first(size) + np.flatnonzero(kept)).astype(np.int32))
        counts.append(level.counts[kept])
    return {"items": np.concatenate(numbers)}, np.concatenate(counts)[None]


def _rules(lattice: _Lattice) -> tuple[dict[str, Codes], Array]:
    request, parts, room = lattice.request, [np.empty((3, 0), dtype=np.int32)], lattice.request.limit
    lengths = [0]
    for part in (
        part for batch in lattice.grow(request.max_length or math.inf) for part in _splits(lattice, batch)
    ):
        parts.append(part[:, :room])
        lengths.append(len(lattice.levels) + 1)
        if (room := room - part.shape[1]) < 0:
            lattice.stop(f"it found over {request.limit:,} rules", "limit")
            break
    if lattice.cut_short and len(lattice.levels) > 1:  # keep the lengths that are complete
        del parts[bisect_right(lengths, len(lattice.levels)) :]
    counts = np.concatenate([level.counts for level in lattice.levels])
    end = sum(part.shape[1] for part in parts)
    sides, cells = np.empty((2, end), dtype=np.int32), np.empty((4, end), dtype=np.int32)
    while parts:  # each part is let go as it is copied
        part = parts.pop()
        place, end = slice(end - part.shape[1], end), end - part.shape[1]
        sides[:, place] = part[:2]
        a, b, c, d = cells[:, place]
        a[:] = part[2]
        np.subtract(counts.take(part[0]), a, out=b)
        np.subtract(counts.take(part[1]), a, out=c)
        np.subtract(lattice.n - a - b, c, out=d)
    return {"antecedent": sides[0], "succedent": sides[1]}, cells


def _splits(lattice: _Lattice, batch: Itemsets) -> Iterator[Codes]:
    """The rules of some itemsets, as rows of antecedents, consequents and counts."""
    request, levels, size = lattice.request, lattice.levels, batch.items.shape[1]
    least = fraction(request.confidence)
    most = size - 1 if request.max_consequent == "any" else min(request.max_consequent, size - 1)
    if not (eligible := lattice.eligible(batch.items)).all():
        batch = Itemsets(*(array[eligible] for array in batch))
    step = max(len(batch.counts), 1) if most == 1 else max(1, _SPLITS >> max(size - 10, 0))
    for start in range(0, len(batch.counts), step):
        items, counts, subsets = (array[start : start + step] for array in batch)
        out = np.empty((2, items.size + 1), dtype=np.int32)
        ratio = float(least.numerator), float(least.denominator)
        whole, place = out[
            :, : itemset_kernels.confident(counts, subsets, levels[size - 2].counts, *ratio, out)
        ]
        cell = whole * size + place
        left, right, moved = subsets.take(cell), items.take(cell), [place]
        for length in range(1, most + 1):
            yield _wanted(lattice, (size - length, length), left, right, counts.take(whole))
            if length == most or not len(whole):
                break
            # Move one more item across, from before the last that moved. Confidence can only fall.
            rule = np.repeat(np.arange(len(whole)), moved[-1])
            place = np.arange(len(rule)) - np.repeat(np.cumsum(moved[-1]) - moved[-1], moved[-1])
            left = levels[size - length - 1].subsets[left[rule], place]
            good = at_least(counts[whole[rule]], levels[size - length - 2].counts[left], least)
            whole, left, moved = whole[rule[good]], left[good], [*(m[rule[good]] for m in moved), place[good]]
            right = _subset(levels, subsets, whole, moved)


def _subset(levels: list[Itemsets], subsets: Codes, whole: Ints, kept: list[Array]) -> Codes:
    """The itemsets that have only the ``kept`` places of ``whole``: the others are dropped from the last."""
    size = subsets.shape[1]
    dropped = np.ones((len(whole), size), dtype=np.bool_)
    for places in kept:
        dropped[np.arange(len(whole)), places] = False
    found = whole
    for step, places in enumerate(np.nonzero(dropped)[1].reshape(len(whole), size - len(kept)).T[::-1]):
        found = (levels[size - step - 1].subsets if step else subsets)[found, places]
    return found.astype(np.int32)


def _wanted(lattice: _Lattice, sizes: tuple[int, int], left: Codes, right: Codes, a: Codes) -> Codes:
    """The rules that meet the constraints on items and measures."""
    request, (one, other) = lattice.request, (lattice.levels[size - 1] for size in sizes)
    rules = np.array([left + lattice.first(sizes[0]), right + lattice.first(sizes[1]), a])
    tests = []
    if request.antecedent:
        tests.append(lattice.left[one.items[left]].all(axis=1))
    if request.consequent:
        tests.append(lattice.right[other.items[right]].all(axis=1))
    bars = {
        name: bar
        for name in ("lift", "leverage", "conviction")
        if (bar := getattr(request, name)) is not None
    }
    if bars or request.fisher:
        r, m = one.counts[left], other.counts[right]
        tables = Tables.of(a, r - a, m - a, lattice.n - r - m + a)
        tests += [MEASURES[name](tables) >= bar - 1e-12 * abs(bar) for name, bar in bars.items()]
        if request.fisher:
            tests.append(log_fisher(tables) <= math.log(request.fisher) + ROUNDING)
    return rules[:, np.logical_and.reduce(tests)] if tests else rules

"""One description of splits, binary or multiway, for trees that grow and trees that are saved."""

from collections.abc import Sequence
from functools import cached_property

import msgspec
import numpy as np

from glassmine.base.arrays import Array, Codes, Floats, Ints

# What can become of a row at a node, besides taking the branch 0, 1, 2, ...
STOP = -1  # it gets the node's own prediction
SHARE = -2  # it takes every branch, in proportion to their training weights
UNDECIDED = -3  # the next test is asked

type SplitArrays = tuple[Ints, Codes, Ints, Floats, Codes, Codes, Codes]


class Splits(msgspec.Struct, frozen=True, eq=False, forbid_unknown_fields=True, dict=True):
    """The splits of a list of nodes.

    Node ``n`` has the tests ``first_test[n]:first_test[n + 1]``: none for a leaf, else its primary test and
    then its surrogates. A row obeys the first test that decides it, and failing all, ``missing[n]``.

    Test ``t`` reads the input ``column[t]`` and has the rising keys ``first_key[t]:first_key[t + 1]``, each
    with its ``branch``. A nominal cell looks for the key equal to its code, and gets ``unlisted[n]`` if there
    is none. Any other cell takes the first key that it does not exceed; the last is infinite.
    ``agreement[t]`` is the share of training weight that the test sends the way of the primary.
    """

    first_test: Ints
    column: Codes
    first_key: Ints
    key: Floats
    branch: Codes
    unlisted: Codes
    missing: Codes
    agreement: Floats

    def __len__(self) -> int:
        return len(self.missing)

    @property
    def arrays(self) -> SplitArrays:
        """What a kernel needs to route rows."""
        return (
            self.first_test,
            self.column,
            self.first_key,
            self.key,
            self.branch,
            self.unlisted,
            self.missing,
        )

    @property
    def n_tests(self) -> Ints:
        return self.first_test[1:] - self.first_test[:-1]

    @cached_property
    def has_surrogates(self) -> bool:
        return bool(self.n_tests.max(initial=0) > 1)

    def tests(self, node: int) -> range:
        return range(self.first_test[node], self.first_test[node + 1])

    def keys(self, test: int) -> slice:
        return slice(self.first_key[test], self.first_key[test + 1])

    def keys_of(self, tests: Ints) -> Ints:
        return _gather(self.first_key, tests)[1]

    def signature(self, node: int) -> tuple[bytes | int, ...]:
        """The same for two nodes that route every row alike."""
        first, end = self.first_test[node : node + 2].tolist()
        bounds = self.first_key[first : end + 1]
        keys = slice(bounds[0], bounds[-1])
        parts = self.column[first:end], bounds - bounds[0], self.key[keys], self.branch[keys]
        return int(self.missing[node]), int(self.unlisted[node]), *(part.tobytes() for part in parts)

    def key_nodes(self) -> Ints:
        """The node that each key belongs to."""
        return np.repeat(np.arange(len(self)), np.diff(self.first_key[self.first_test]))

    def take(self, nodes: Ints) -> Splits:
        """The splits of these nodes; -1 stands for a leaf."""
        first_test, tests = _gather(self.first_test, nodes)
        first_key, keys = _gather(self.first_key, tests)
        return Splits(
            first_test=first_test,
            column=self.column[tests],
            first_key=first_key,
            key=self.key[keys],
            branch=self.branch[keys],
            unlisted=np.append(self.unlisted, np.int32(STOP))[nodes],
            missing=np.append(self.missing, np.int32(STOP))[nodes],
            agreement=self.agreement[tests],
        )

    @staticmethod
    def joined(parts: Sequence[Splits]) -> Splits:
        def chain(name: str) -> Array:
            arrays = [getattr(part, name) for part in parts]
            if name.startswith("first_"):
                return offsets(np.concatenate([first[1:] - first[:-1] for first in arrays]))
            return np.concatenate(arrays)

        return Splits(*map(chain, Splits.__struct_fields__))


def offsets(sizes: Array) -> Ints:
    """Where each of some adjoining runs starts, and where the last one ends."""
    first = np.zeros(len(sizes) + 1, dtype=np.int64)
    sizes.cumsum(out=first[1:])
    return first


def _gather(first: Ints, runs: Ints) -> tuple[Ints, Ints]:
    """The offsets of the chosen runs once they adjoin, and the old position of each of their items."""
    sizes = np.maximum(first[runs + 1] - first[runs], 0)
    moved = offsets(sizes)
    return moved, np.arange(moved[-1]) + np.repeat(first[runs] - moved[:-1], sizes)

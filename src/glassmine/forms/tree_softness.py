"""Soft cuts: a row near a threshold is shared between its two sides."""

from typing import Literal

import msgspec
import numpy as np

from glassmine.base.arrays import Flags, Floats
from glassmine.forms.tree_splits import Splits

NEAR = 0.25  # standard deviations of a numeric target
NEAR_REMARK = "Two numbers agree if they differ by at most a quarter of the target's standard deviation."


class Softness(msgspec.Struct, frozen=True, eq=False, forbid_unknown_fields=True):
    """The arrays have a number for each key of a tree's splits. ``mid`` is NaN, but at the cuts of soft tests.

    Only a primary test on an ordered input is soft, and then in all its cuts. For a known cell x, let
    ``z = (mid - x) / below`` if x < mid, and ``(mid - x) / above`` if x > mid. The share of the row that lies
    under the cut is ``1 / 2 + z / 2``, kept between 0 and 1, for a ``ramp``, and ``1 / (1 + exp(-z))`` for a
    ``sigmoid``. It is 1 if x <= mid and ``below`` is 0, else 1 / 2 at mid, and 0 if x > mid and ``above`` is 0.
    A key's branch gets the share under its cut less that under the cut before; the last gets the rest.

    ``fidelity`` is the share of training weight for which the hard tree predicts the same, or ``NEAR`` it.
    """

    shape: Literal["ramp", "sigmoid"]
    mid: Floats
    below: Floats
    above: Floats
    fidelity: float = 1.0

    def sound(self, splits: Splits, cuts: Flags) -> bool:
        """Whether it fits ``splits``, of whose keys only the ``cuts`` may be soft."""
        if not self.mid.shape == self.below.shape == self.above.shape == splits.key.shape:
            return False
        soft, test = ~np.isnan(self.mid), np.repeat(np.arange(len(splits.column)), np.diff(splits.first_key))
        numbers = np.array([self.mid, self.below, self.above])[:, soft]
        keys = np.isin(test, test[soft])  # all those of soft tests
        return bool(
            (soft == (keys & cuts)).all()
            and np.isin(test[soft], splits.first_test).all()
            and (splits.branch[keys] >= 0).all()
            and (np.diff(splits.branch)[soft[:-1]] > 0).all()
            and np.isfinite(numbers).all()
            and (numbers[1:] >= 0).all()
        )

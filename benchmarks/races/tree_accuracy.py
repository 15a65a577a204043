"""Mean accuracy and size over five shared folds of twelve public tables, with everyone's defaults.

R's sizes count empty leaves and not the default rule; ours do the reverse. R's rules and boosting take minutes.
"""

import numpy as np

from benchmarks import accuracy
from benchmarks.harness import Figure

PEERS = {
    "cart": ("rpart", "rpart"),
    "c50": ("tree", "C50's tree"),
    "c50-rules": ("rules", "C50's rules"),
    "c50-boost": ("boost", "C50 with 10 trials"),
}
ALLOWED = 0.005


def run():
    for method, (task, peer) in PEERS.items():
        ours, theirs = (
            accuracy.overall(method),
            accuracy.Tested(*np.mean([*accuracy.of_r(task).values()], axis=0)),
        )
        yield Figure(
            f"`{method}`",
            f"{ours.accuracy:.2%}, size {ours.size:,.1f}",
            f"at most half a point below {peer}: {theirs.accuracy:.2%}, size {theirs.size:,.1f}",
            ours.accuracy >= theirs.accuracy - ALLOWED,
        )

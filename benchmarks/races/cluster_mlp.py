"""The network over partitions against one machine's, on 100,000 rows that neither saw."""

import glassmine as gm
from benchmarks.clusters import folder, two_workers
from benchmarks.harness import Figure
from benchmarks.tables import make_table

ROWS = 2_000_000


def run():
    home, test = folder(ROWS, 4), make_table(100_000, seed=77)
    with two_workers() as client:
        models = [gm.fit(home, "target", "mlp", cluster=cluster) for cluster in (client, None)]
    ours, whole = (gm.evaluate(model, test)["accuracy"] for model in models)
    measured = f"{ours:.2%} against {whole:.2%}"
    yield Figure(
        f"Accuracy of `mlp` on {ROWS:,} × 30", measured, "within half a point", ours >= whole - 0.005
    )

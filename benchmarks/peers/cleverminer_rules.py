"""CleverMiner's 4ft-Miner on the table at ``path``, whose last column is the succedent."""

import contextlib
import io

import pandas as pd
from cleverminer import cleverminer
from clock import answer, arguments, seconds

given = arguments()
table = pd.read_csv(given["path"], dtype=str)
sizes, miners = table.nunique().to_dict(), []


def side(columns, longest):
    attributes = [
        {"name": name, "type": "subset", "minlen": 1, "maxlen": 1}
        | ({"type": "seq", "maxlen": min(3, sizes[name] - 1)} if name in given["ordered"] else {})
        for name in columns
    ]
    return {"attributes": attributes, "minlen": 1, "maxlen": longest, "type": "con"}


def mine(rows, longest):
    with contextlib.redirect_stdout(io.StringIO()):
        miner = cleverminer(
            df=rows.astype(pd.CategoricalDtype(ordered=True)),
            proc="4ftMiner",
            quantifiers={"Base": given["base"], "conf": given["confidence"]},
            ante=side(rows.columns[:-1], longest),
            succ=side(rows.columns[-1:], 1),
            opts={"no_automatic_data_conversions": True, "disable_progressbar": True},
        )
    miners.append(miner)


time = seconds(lambda: mine(table, 3), warm_up=lambda: mine(table.head(2000), 1))
answer(seconds=time, tables=sorted(rule["params"]["fourfold"] for rule in miners[-1].rulelist))

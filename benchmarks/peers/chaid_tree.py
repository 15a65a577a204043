"""The Python package CHAID. It cannot bin, so numbers are put into deciles before its clock starts."""

import time

import pandas as pd
from CHAID import Tree
from clock import answer, arguments

given = arguments()
frame = pd.read_csv(given["path"])
*inputs, target = frame.columns
kinds = {name: "ordinal" if pd.api.types.is_numeric_dtype(frame[name]) else "nominal" for name in inputs}
for name, kind in kinds.items():
    if kind == "nominal":
        frame[name] = frame[name].fillna("(missing)").astype(object)
    elif frame[name].nunique() > 10:
        frame[name] = pd.qcut(frame[name], 10, labels=False, duplicates="drop")
frame[target] = frame[target].astype(object)

start = time.perf_counter()
tree = Tree.from_pandas_df(
    frame,
    kinds,
    target,
    max_depth=given["max_depth"],
    min_parent_node_size=given["min_split"],
    min_child_node_size=given["min_leaf"],
)
tree.build_tree()
answer(seconds=time.perf_counter() - start, leaves=sum(node.is_terminal for node in tree))

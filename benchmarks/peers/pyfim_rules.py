"""PyFIM's Eclat from a file to association rules. Mode "o" applies the support to the whole rule."""

import csv
from pathlib import Path

import fim
from clock import answer, arguments, seconds

given = arguments()
path = Path(given["path"])
counts = []


def mine():
    with path.open(newline="") as file:
        rows = csv.reader(file)
        if path.suffix == ".csv":
            names = next(rows)
            rows = ([f"{name}={cell}" for name, cell in zip(names, row, strict=True) if cell] for row in rows)
        baskets = list(rows)
    rules = fim.eclat(
        baskets, target="r", supp=-given["base"], conf=100 * given["confidence"], zmin=2, mode="o"
    )
    counts.append(len(rules))


answer(seconds=seconds(mine), rules=counts[-1])

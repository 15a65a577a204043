"""What each fuzzer starts from, and what it does with a file."""

import json
import random
import tomllib
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import atheris
import tomli_w

import glassmine as gm
from tests.samples import INPUTS, TESTS, mixed, table

SAVED = TESTS / "reliability" / "saved" / "v1"
ODD = [0, 1, -1, 2, 7, 10**6, 2**31, 2**63, 0.5, -1e308, True, "", "x", "inf", [], [0], [[]], {}]


class Target(NamedTuple):
    file: str
    seeds: Callable
    use: Callable
    mutator: Callable | None = None


def files(folder, pattern):
    return lambda: [path.read_bytes()[:100_000] for path in sorted(folder.glob(pattern))]


def structural(decode, encode, odd):
    """Most byte changes only break the syntax, so also swap, drop and repeat the values themselves."""

    def mutate(content, most, seed):
        rng = random.Random(seed)
        try:
            whole = holder = decode(content.decode())
            while True:
                key = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
                if not (isinstance(holder[key], dict | list) and holder[key]) or rng.random() < 0.1:
                    break
                holder = holder[key]
            match rng.randrange(8):
                case 0:
                    return atheris.Mutate(content, most)
                case 1:
                    del holder[key]
                case 2 if isinstance(holder, list):
                    holder.append(holder[key])
                case 3 | 4 if isinstance(holder[key], int):
                    holder[key] += rng.choice([-1, 1])
                case _:
                    holder[key] = rng.choice(odd)
            return encode(whole).encode()[:most]
        except ValueError, IndexError, TypeError:
            return atheris.Mutate(content, most)

    return mutate


@cache
def rows():
    return gm.read(mixed(60, 1, 0.1))


def use_model(file):
    model = gm.load(file)
    model.score(rows(), explain=True)
    str(model), model.importance(), model.to_sql(), model.to_python(), model.to_pmml()


def use_directives(file):
    str(gm.TreeBuilder(rows(), start=file, exclude=["three", "amount"]).model)


def use_recipe(file):
    gm.run(file, data=mixed(40, 1, 0.1), cluster=None, n_jobs=1, time=5)


def use_task(file):
    str(gm.guha(table("credit").head(60), file, max_seconds=1, limit=1000))


def small_tables():
    return [b"\n".join(content.split(b"\n")[:12]) for content in files(INPUTS, "*.csv")()]


def rule_texts():
    return [str(gm.load(SAVED / f"{name}.json")).encode() for name in ("cn2", "c50-rules", "esod")]


TOML = structural(tomllib.loads, tomli_w.dumps, ODD)
TARGETS = {
    "arff": Target("table.arff", files(INPUTS, "*.arff"), gm.read),
    "table": Target("table.csv", small_tables, gm.read),
    "rules": Target("rules.txt", rule_texts, lambda file: str(gm.read_rules(file, rows(), "two"))),
    "directives": Target("tree.toml", files(SAVED, "directives.toml"), use_directives, TOML),
    "task": Target("task.toml", files(TESTS.parent / "examples" / "guha", "credit*.toml"), use_task, TOML),
    "recipe": Target("study.toml", files(SAVED, "recipe.toml"), use_recipe, TOML),
    "model": Target(
        "model.json", files(SAVED, "*.json"), use_model, structural(json.loads, json.dumps, [*ODD, None])
    ),
}

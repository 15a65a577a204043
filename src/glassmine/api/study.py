"""The main job."""

from collections.abc import Mapping, Sized
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from glassmine.api import datasets
from glassmine.api.audit import Audit
from glassmine.api.calls import running
from glassmine.api.comparison import Compared, Comparison, compared
from glassmine.api.findings import Findings
from glassmine.api.model import Model
from glassmine.base.files import STUDY_FILES, PathLike, write_files
from glassmine.base.notices import collected, warn
from glassmine.base.words import paragraph
from glassmine.data.audit import audit
from glassmine.data.options import option_names
from glassmine.data.prepare.given import checked_steps
from glassmine.data.read import Source
from glassmine.store import documents
from glassmine.store.models import encode_model
from glassmine.store.recipes import Call, recipe_text, reference
from glassmine.study import leaderboard, lineup
from glassmine.study.nuggets import nuggets_of
from glassmine.study.results import Results

RESULTS_VERSION = 1
PRINTED_NUGGETS = 3


@dataclass(frozen=True, repr=False)
class Study:
    """What ``mine`` found. ``call`` holds the arguments that repeat it."""

    results: Results
    call: Call

    @property
    def comparison(self) -> Comparison:
        return Comparison(self.results.contest, self.results.reduction)

    @property
    def model(self) -> Model:
        """The smallest readable model within one standard error of the best readable one."""
        return self.comparison.model

    @property
    def best_model(self) -> Model:
        """The best model of any form."""
        return self.comparison.best_model

    @property
    def learnt(self) -> bool:
        """Whether any method is reliably better than the baseline."""
        return self.results.contest.learnt

    @property
    def nuggets(self) -> Findings:
        return Findings(self.results.nuggets)

    @property
    def audit(self) -> Audit:
        return Audit(self.results.audit)

    def report(self) -> str:
        """The report, as one HTML page that needs no network."""
        from glassmine.report.study import study_page

        return study_page(self.results, recipe_text(self.call, None))

    def save(self, folder: PathLike) -> Path:
        """Write report.html, model.json, best.json, results.json and recipe.toml; return the report's path.

        No file is replaced until all are complete.
        """
        home = Path(folder)
        results = documents.encode("results", RESULTS_VERSION, self.results.record())
        contents: tuple[str | bytes, ...] = (
            self.report(),
            encode_model(self.model.fitted),
            encode_model(self.best_model.fitted),
            msgspec.json.format(results),
            recipe_text(self.call, home),
        )
        write_files({home / name: content for name, content in zip(STUDY_FILES, contents, strict=True)})
        return home / "report.html"

    def _repr_html_(self) -> str:
        from glassmine.report.pages import in_notebook

        return in_notebook(self.report(), height=900)

    def __repr__(self) -> str:
        nuggets = self.results.nuggets
        strongest = [f"{i + 1}. {nuggets.sentence(i)}" for i in range(min(PRINTED_NUGGETS, len(nuggets)))]
        parts = [
            *(paragraph(["Check this first.", leak]) for leak in self.results.leaks),
            paragraph(self.results.answer()),
            leaderboard.as_text(self.results.contest),
            "\n".join([paragraph([f"Nuggets: {nuggets.summary()}"]), *strongest]),
        ]
        return "\n\n".join(parts)


def mine(
    data: Source,
    target: str,
    methods: lineup.Methods = None,
    *,
    test_data: Source = None,
    reduce: bool = False,
    time: float | None = None,
    random_state: int = 0,
    n_jobs: int | None = None,
    cluster: Any = None,
    **settings: Any,
) -> Study:
    """Audit a table, compare methods on it, choose a model and find nuggets. The settings are ``compare``'s.

    >>> import glassmine as gm
    >>> gm.mine(gm.datasets.iris(), target="class", methods=["cart"]).model.size
    3
    """
    with running(n_jobs, cluster), collected() as notices:
        done = compared(data, target, methods, test_data, reduce, time, random_state, settings)
        contest = done.comparison.contest
        findings = audit(done.task.data, target, done.task.roles)
        nuggets = nuggets_of(done.task, done.validation.groups, done.seed)
    later = [notice for notice in notices if notice not in done.task.data.notices]
    everything = tuple(dict.fromkeys([*contest.data.notices, *later]))
    results = Results(findings, contest, done.comparison.reduction, nuggets, everything)
    for leak in results.leaks:
        warn(leak)
    call = _source("data", data) | _source("test_data", test_data)
    call |= {"target": target, "random_state": done.seed, "reduce": reduce or None}
    return Study(results, call | _repeatable(done, settings))


def _source(key: str, source: Source) -> Call:
    if (name := datasets.name_of(source)) is not None and key == "data":
        return {"bundled": name}
    return {key: reference(key, source)}


def _repeatable(done: Compared, settings: Mapping[str, Any]) -> Call:
    """The settings with every automatic choice spelt out. Other libraries' estimators are not data."""
    shared = {name: settings[name] for name in (*option_names(), "sample") if _given(settings.get(name))}
    return {
        "methods": lineup.repeatable(done.entries, done.seed),
        **msgspec.to_builtins(done.validation),
        **shared,
        "costs": {(cost.actual, cost.predicted): cost.cost for cost in done.task.training.costs},
        "prepare": checked_steps(settings.get("prepare")) or None,
    }


def _given(value: object) -> bool:
    return value is not None and not (isinstance(value, Sized) and len(value) == 0)

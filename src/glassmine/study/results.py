"""All that a study found, ready to be reported."""

import platform
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from typing import Any

from glassmine.base.notices import Notice
from glassmine.data.audit import DataAudit
from glassmine.evaluation.assessment import Assessment
from glassmine.evaluation.comparison import Contest, Standing
from glassmine.evaluation.reduction import Reduction
from glassmine.learners.guha.found import Found
from glassmine.study import answer, leaderboard


@dataclass(frozen=True, eq=False)
class Results:
    audit: DataAudit
    contest: Contest
    reduction: Reduction | None
    nuggets: Found
    notices: tuple[Notice, ...]

    @property
    def chosen(self) -> Standing:
        return self.contest.chosen

    @cached_property
    def assessment(self) -> Assessment:
        return Assessment(self.contest.outcomes(self.chosen.name))

    @property
    def leaks(self) -> list[str]:
        return [warning.text for warning in self.audit.warnings if warning.kind == "leak"]

    def answer(self) -> list[str]:
        sentences = answer.verdict(self.contest)
        if self.reduction is not None and self.contest.learnt:
            sentences.append(answer.reduction_text(self.reduction, self.contest))
        return sentences

    def record(self) -> dict[str, Any]:
        """The content of the results file."""
        contest, reduction = self.contest, self.reduction
        fitted = contest.fitted(self.chosen.name)
        return {
            "data": contest.data.name,
            "rows": contest.data.n_rows,
            "target": contest.data.target.name,
            "answer": self.answer(),
            "notices": self.notices,
            "warnings": self.audit.warnings,
            "comparison": leaderboard.as_record(contest),
            "importance": {} if fitted is None else fitted.form.importance(),
            "measures": {
                m.name: {"value": m.value, "low": m.low, "high": m.high}
                for m in self.assessment.measures.values()
            },
            "reduction": reduction
            and {
                "inputs": reduction.inputs,
                "kept": reduction.kept,
                "comparison": leaderboard.as_record(reduction.contest),
            },
            "nuggets": {"summary": self.nuggets.summary(), "rules": self.nuggets.to_frame().to_dicts()},
            "versions": versions(),
        }


def versions() -> dict[str, str]:
    packages = ("glassmine", "numpy", "numba", "polars", "scipy")
    return {package: version(package) for package in packages} | {"Python": platform.python_version()}

"""What the commands that compare methods share: their flags, and saving a study."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from glassmine.cli.app import tell

if TYPE_CHECKING:
    from glassmine.api.study import Study

Folder = Annotated[Path, Parameter(name=("--output", "-o"), help="The folder for the report and the models.")]


@Parameter(name="*", group="Validation")
@dataclass(frozen=True)
class ValidationFlags:
    """How methods are tested. The default suits the table's size.

    Parameters
    ----------
    folds
        Folds of cross-validation.
    repeats
        How often to repeat the folds or the holdout.
    holdout
        Test on this share of the rows instead, such as 0.3.
    test_data
        Test on this separate table instead.
    groups
        Keep rows that share this column's value together.
    order
        Test later rows on earlier ones, by this column.
    metric
        accuracy, auc, cost, log_loss or brier; for a number, rmse or mae.
    test
        The statistical test that you expect. One that is not valid for the scheme is refused.
    margin
        Call methods equivalent when they differ by less than this.
    reduce
        Also find the fewest inputs that do as well as all.
    time
        Give up methods that have not finished within about this many seconds.
    """

    folds: int | None = None
    repeats: int | None = None
    holdout: float | None = None
    test_data: str | None = None
    groups: str | None = None
    order: str | None = None
    metric: str | None = None
    test: str | None = None
    margin: float | None = None
    reduce: bool = False
    time: float | None = None

    def options(self) -> dict[str, Any]:
        return asdict(self)


def deliver(studies: Mapping[str, Study], folder: Path) -> None:
    """Several studies get a folder each. All are saved before any is printed, as a pipe may close."""
    reports = [study.save(folder / name if len(studies) > 1 else folder) for name, study in studies.items()]
    for study, report in zip(studies.values(), reports, strict=True):
        print(study, flush=True)
        tell(f"\nOpen the report: {report}")

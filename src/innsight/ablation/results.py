"""What each trap, and each column, adds to the score."""

from typing import Annotated, Literal

from pydantic import Field

from innsight.base.results import Interval, Number, Result, Value, Verdict
from innsight.study.results import Scores
from innsight.study.settings import Boundary, Dedupe, Split

Kind = Literal["rung", "reference", "reseeded", "put back", "taken out"]


class Intervals(Value):
    """Test scores, or changes in them."""

    roc_auc: Interval
    pr_auc: Interval
    log_loss: Interval
    brier: Interval


class Choices(Value):
    """The settings in which an ablation's studies differ."""

    dedupe: Dedupe
    boundary: Boundary
    split: Split
    seed: int


class Cell(Value):
    """One study of an ablation."""

    name: str
    kind: Kind
    subject: str  # the trap that a rung leaves behind, or a column
    settings: Choices
    test: Intervals
    against: str | None = None  # the cell that `change` starts from
    change: Intervals | None = None
    verdict: Verdict | None = None  # of that change
    scores: Scores


class Copies(Value):
    """The two parts of the change from dropping copies."""

    common_rows: int
    memorised: Annotated[Intervals, Field(alias="memorised twins")]
    population: Annotated[Intervals, Field(alias="changed population")]

    def effects(self) -> dict[str, Intervals]:
        return {"memorised twins": self.memorised, "changed population": self.population}


class Sample(Value):
    table: int
    studied: int


class Ablation(Result):
    model: str
    rows: Sample
    resamples: int
    resampled: str  # the unit, such as days of arrival
    cells: list[Cell]
    copies: Copies | None
    not_applicable: dict[str, str]  # why, by trap or cell

    @property
    def rungs(self) -> list[Cell]:
        return [cell for cell in self.cells if cell.kind == "rung"]

    @property
    def honest(self) -> Cell | None:
        """The first rung that is not shuffled row by row, if it could be studied."""
        return next((rung for rung in self.rungs if rung.settings.split.name != "random"), None)


class ColumnImportance(Value):
    column: str
    shuffled: list[str]  # the inputs that it stands for
    roc_auc_lost: Interval
    log_loss_gained: Interval


class Importance(Result):
    model: str
    rows: int
    repeats: int
    roc_auc: Number
    columns: list[ColumnImportance]  # the most important first


class FoldScores(Value):
    period: list[str] | None  # the first and the last day of arrival
    rows: int
    without: Number  # AUC, as a mean over the seeds
    including: Number


class Help(Result):
    """What some features change, on folds before the test part."""

    features: list[str]
    model: str
    seeds: int
    verdict: Verdict  # with them, against without
    change: Intervals
    folds: list[FoldScores]
    late: list[str]  # columns in use that are written after booking

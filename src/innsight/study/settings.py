"""The typed settings of a study. Importing this module does not import pandas."""

from datetime import date
from typing import Any, Literal

from pydantic import ConfigDict, Field

from innsight.study.parameters import checked_parameters
from innsight.table.description import Strict, Timing

Family = Literal[
    "lightgbm", "forest", "logistic", "linear", "lda", "qda", "mahalanobis", "naive_bayes", "knn",
    "baseline",
]  # fmt: skip


class Dedupe(Strict):
    name: Literal["drop", "keep", "group"] = "drop"


class Boundary(Strict):
    name: str = "booking"
    timings: tuple[Timing, ...] = ("booking",)
    add: tuple[str, ...] = ()  # columns or groupings admitted whatever their timing
    drop: tuple[str, ...] = ()


class Split(Strict):
    name: Literal["chronological", "random", "stratified", "grouped", "as_of", "rolling"] = (
        "chronological"
    )
    cutoff: date | None = None  # else the description's test_from, else by test_share
    test_share: float = Field(0.25, gt=0, lt=1)
    validation_share: float = Field(0.2, gt=0, lt=1)  # of the rows before the test part
    folds: int = Field(1, ge=1, le=50)
    refit: bool = True  # fit the tested model on the validation rows too

    @property
    def in_time(self) -> bool:
        return self.name in ("chronological", "as_of", "rolling")


class Features(Strict):
    derived: bool = True
    calendar: Literal["auto", "always"] = "auto"
    min_count: int = Field(30, ge=1)  # rarer categories are pooled
    fill: Literal["median", "zero"] = "median"


class Model(Strict):
    """A family, with its estimator's own parameters as further keys."""

    model_config = ConfigDict(extra="allow")

    name: Family = "lightgbm"
    max_rows: int | None = Field(None, ge=10)  # fit on a random sample of at most this many

    @property
    def parameters(self) -> dict[str, Any]:
        """Return them checked. Only a fit needs them, so a stored study opens whatever they are."""
        return checked_parameters(self.name, self.model_extra or {})


class Training(Strict):
    half_life: float | None = Field(180, gt=0)  # days; None weighs all rows alike
    calibration: Literal["auto", "none", "sigmoid", "isotonic"] = "auto"
    trials: int = Field(0, ge=0)  # of Optuna

"""The result of a review. Importing this module does not import pandas."""

import math
from os import PathLike
from pathlib import Path
from typing import Literal

from innsight.base.artifacts import Artifact, Results
from innsight.base.results import Interval, Number, Result, Value
from innsight.base.sections import Drawing

Verdict = Literal["refit", "keep", "wait"]
UNKNOWN = Interval(value=math.nan, low=math.nan, high=math.nan)


class Counts(Value):
    """The saved predictions, and those of them that are left out."""

    saved: int
    not_found: int
    undecided: int
    learnt_from: int
    not_open: int = 0  # when they were scored


class BookingReview(Value):
    counts: Counts
    dated: bool = True
    as_of: Literal["booking", "today"] = "booking"  # of the probabilities
    rows: int
    enough: bool  # for a verdict
    roc_auc: Interval = UNKNOWN
    pr_auc: Interval = UNKNOWN
    log_loss: Interval = UNKNOWN
    brier: Interval = UNKNOWN
    expected_roc_auc: Number = math.nan  # in the evaluation
    predicted: Number = math.nan
    observed: Number = math.nan
    error: Interval = UNKNOWN  # predicted less observed
    absent_cancellations: int = 0
    deciles: list[dict[str, int | Number]] = []  # the rows of a table like metrics/deciles.csv
    faults: list[str]
    doubts: list[str] = []  # large misses that prove no fault


class ActionReview(Value):
    """What following one action would have come to, at the costs in force."""

    bookings: int
    cancelled: int
    saving: Interval  # in all, against doing nothing
    enough: bool
    faults: list[str]
    doubts: list[str]


class NightlyReview(Value):
    nights: int
    enough: bool
    actual: Number
    absolute_error: Interval
    bias: Interval
    coverage: Interval
    faults: list[str]
    doubts: list[str] = []


class ModelReview(Value):
    """The predictions of one model, against its own evaluation."""

    model: str  # as its sheets call it
    trained_to: str | None
    in_use: bool
    bookings: BookingReview
    verdict: Verdict


class Review(Result):
    """Saved advice against what happened. Its `faults` are the reasons to refit."""

    later: str
    nights: dict[str, NightlyReview]  # by scope
    bookings: BookingReview | None  # of `probability`
    at_booking: BookingReview | None = None  # beside it, where that was as of today
    actions: dict[str, ActionReview] = {}
    models: list[ModelReview] = []  # where some sheet is not of the model in use
    nights_not_seen: int = 0
    verdict: Verdict
    faults: list[str]
    doubts: list[str] = []
    _notes: list[str] = []

    @property
    def notes(self) -> list[str]:
        """What was odd in the later export."""
        return self._notes

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write metrics/review.json and review.png under `folder`, and return the first."""
        results, folder = Results(), Path(folder).expanduser()
        results[REVIEW], results[REVIEW_FIGURE] = self, Drawing(self.plot)
        results.save(folder)
        return folder / REVIEW


REVIEW = Artifact("metrics/review.json", Review)
REVIEW_FIGURE = Artifact("metrics/review.png", Drawing)

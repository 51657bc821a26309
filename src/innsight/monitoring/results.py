"""The results of a review and an update. Importing this module does not import pandas."""

import math
from os import PathLike
from pathlib import Path
from typing import Literal, Self

from innsight.base.artifacts import Artifact, Results
from innsight.base.results import Interval, Number, Result, Value
from innsight.base.sections import Drawing

Verdict = Literal["refit", "keep", "wait"]
Advice = Literal["promote", "keep"]
UNKNOWN = Interval(value=math.nan, low=math.nan, high=math.nan)


SCORE_NAMES = {
    "roc_auc": "ROC AUC",
    "pr_auc": "PR AUC",
    "log_loss": "Log loss",
    "brier": "Brier score",
}


class Difference(Value):
    """A score of two models on the same bookings."""

    a: Number
    b: Number
    change: Interval  # B less A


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


class Extent(Value):
    """What an export holds. The days are None where it has no such dates."""

    bookings: int
    matured: int
    cancel_rate: Number  # of those
    first_arrival: str | None = None
    last_arrival: str | None = None
    matured_to: str | None = None
    last_booked: str | None = None


class Change(Value):
    code: str  # which `--accept` takes
    finding: str
    stops: bool
    accepted: bool  # or it would have stopped the update
    remedy: str


class Changes(Value):
    """A newer export against the table that the study last read."""

    before: Extent
    after: Extent
    added: int
    gone: int
    newly_matured: int
    outcomes_rewritten: int
    findings: list[Change]  # those that stop an update first


class Contest(Value):
    """The challenger (B) against the model in use (A)."""

    advice: Advice
    reason: str
    rows: int  # that were held out; 0 if nothing was scored
    arrivals: list[str] | None = None  # their first and last day
    scores: dict[str, Difference]

    @classmethod
    def unplayed(cls, advice: Advice, reason: str) -> Self:
        return cls(advice=advice, reason=reason, rows=0, arrivals=None, scores={})


class Update(Result):
    """What `update` found and did. When `stopped`, it has changed nothing."""

    status: Literal["stopped", "checked", "updated"]
    advice: Advice | None
    promoted: bool
    in_use: str  # the label that the sheets of `predict` now bear
    changes: Changes
    review: Review | None
    contest: Contest | None
    notes: list[str]


UPDATE = Artifact("metrics/update.json", Update)
REVIEW = Artifact("metrics/review.json", Review)
REVIEW_FIGURE = Artifact("metrics/review.png", Drawing)

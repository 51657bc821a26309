"""Saved predictions and forecasts against what happened, and whether that calls for a refit."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from innsight.desk.pricing import Stakes
from innsight.monitoring.results import ActionReview, BookingReview, Counts, NightlyReview, Verdict
from innsight.study.bootstrap import Bootstrap
from innsight.study.rates import deciles
from innsight.table import schema

LEAST_BOOKINGS, LEAST_NIGHTS, LEAST_WEEKS = 200, 20, 3  # below these there is no verdict
RATE_TOLERANCE = 0.03  # of the mean probability against the cancel rate
AUC_TOLERANCE = 0.02  # below the evaluation's
LEAST_COVERAGE = 0.85  # of nights, by intervals that promise 90%
LARGE_MISS = 0.05  # of the mean probability, which is never worth a `keep`
LEAST_DAYS = 20  # of arrival, among the bookings acted on
MOST_ABSENT = 0.1  # cancellations that were never scored, as a share of those that were


def absent_cancellations(later: pd.DataFrame, scored: np.ndarray) -> int:
    """Return how many cancellations the scored rows lack, if it is mainly those that they lack.

    An export of open bookings has lost those that cancelled early. What is left cancels less
    often than any booking-time probability says, however good the model.
    """
    peers = later[schema.PROPERTY].isin(later[schema.PROPERTY][scored].unique()) & ~scored
    for day in (schema.ARRIVAL, schema.BOOKED):
        if day in later:
            peers &= later[day].between(later[day][scored].min(), later[day][scored].max())
    lacking, held = later[schema.OUTCOME][peers], later[schema.OUTCOME][scored]
    mainly = lacking.mean() > (1 + held.mean()) / 2
    return int(lacking.sum()) if mainly and lacking.sum() > MOST_ABSENT * held.sum() else 0


def booking_review(
    y: np.ndarray,
    p: np.ndarray,
    cluster: np.ndarray,
    expected_auc: float,
    absent: int,
    counts: Counts,
) -> BookingReview:
    """Return ranking and calibration with their intervals, and the `faults` that they prove."""
    bootstrap = Bootstrap(cluster)
    scores = bootstrap.scores(y, p)
    auc, error = scores["roc_auc"].interval(), bootstrap.mean(p - y).interval()
    enough = len(y) >= LEAST_BOOKINGS and bool(np.isfinite(auc.low))
    checks = {
        "the probabilities run low": error.high < 0 and error.value < -RATE_TOLERANCE,
        "the probabilities run high": (
            error.low > 0 and error.value > RATE_TOLERANCE and not absent
        ),
        "the ranking is worse than in the evaluation": (
            auc.high < expected_auc - AUC_TOLERANCE and not absent
        ),
        "the ranking is worse than chance": auc.high < 0.5,
    }
    cause = "as they were of the day of booking and early cancellers were missing"
    cause = cause if absent and error.value > 0 else "which may be chance"
    missed = f"the probabilities were {abs(error.value) * 100:.0f} points off, {cause}"
    faults = [fault for fault, holds in checks.items() if holds and enough]
    return BookingReview(
        counts=counts,
        rows=len(y),
        enough=enough,
        roc_auc=auc,
        pr_auc=scores["pr_auc"].interval(),
        log_loss=scores["log_loss"].interval(),
        brier=scores["brier"].interval(),
        expected_roc_auc=expected_auc,
        predicted=p.mean(),
        observed=y.mean(),
        error=error,
        absent_cancellations=absent,
        deciles=deciles(y, p, cluster).to_dict("records") if y.any() else [],
        faults=faults,
        doubts=[missed] if abs(error.value) > LARGE_MISS and not faults else [],
    )


def action_review(y: np.ndarray, at_stake: Stakes, cluster: np.ndarray) -> ActionReview:
    """Return what acting on all of these bookings saved."""
    bootstrap = Bootstrap(cluster)
    saving, enough = bootstrap.total(at_stake.gain(y)).interval(), bootstrap.size >= LEAST_DAYS
    dearer, proven = "acting cost more than doing nothing", enough and saving.high < 0
    return ActionReview(
        bookings=len(y),
        cancelled=y.sum(),
        saving=saving,
        enough=enough,
        faults=[dearer] if proven else [],
        doubts=[f"{dearer}, which may be chance"] if saving.value < 0 and not proven else [],
    )


def on_survivors(review: ActionReview) -> ActionReview:
    """Return it with no fault of the model's: no refit makes a chance at booking fit for these."""
    excused = [f"{fault}, as it went by the day of booking" for fault in review.faults]
    return review.model_copy(update={"faults": [], "doubts": [*review.doubts, *excused]})


def nightly_review(nights: pd.DataFrame) -> NightlyReview:
    """Return the error in rooms of one scope's forecasts, and the `faults` that it proves.

    Whole weeks are resampled, because a stay spans neighbouring nights.
    """
    weeks = np.asarray(nights["night"], "datetime64[W]").astype("int64")
    bootstrap, miss = Bootstrap(weeks), (nights["forecast"] - nights["actual"]).to_numpy()
    covered = nights["actual"].between(nights["low"], nights["high"]).to_numpy("float64")
    coverage = bootstrap.mean(covered).interval()
    enough = len(nights) >= LEAST_NIGHTS and bootstrap.size >= LEAST_WEEKS
    astray = enough and coverage.high < LEAST_COVERAGE
    outside = f"{1 - coverage.value:.0%} of nights fell outside their intervals"
    doubtful = coverage.value < LEAST_COVERAGE - LARGE_MISS and not astray
    return NightlyReview(
        nights=len(nights),
        enough=enough,
        actual=nights["actual"].mean(),
        absolute_error=bootstrap.mean(np.abs(miss)).interval(),
        bias=bootstrap.mean(miss).interval(),
        coverage=coverage,
        faults=["too many nights fell outside their intervals"] if astray else [],
        doubts=[f"{outside}, which may be chance"] if doubtful else [],
    )


def verdict(
    reviews: Sequence[BookingReview | NightlyReview | ActionReview],
) -> tuple[Verdict, list[str]]:
    """Return `refit` and the faults, `wait` and any doubts, or else `keep`."""
    faults = list(dict.fromkeys(fault for review in reviews for fault in review.faults))
    doubts = list(dict.fromkeys(doubt for review in reviews for doubt in review.doubts))
    if faults:
        return "refit", faults
    return "keep" if any(r.enough for r in reviews) and not doubts else "wait", doubts

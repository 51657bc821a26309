"""The rooms that will be slept in: the books, less what falls through, plus what is to be booked.

The pickup is a median regression on the free rooms, the usual pickup and the night's own pace,
fitted on past nights at the same horizon. The interval comes from the forecast's own past errors.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.special import ndtri

from innsight.overbooking.books import GRACE, YEAR, Books
from innsight.overbooking.policy import LEVEL, Shortfall
from innsight.overbooking.stays import WEEK, BookingCurves, booking_curves, stays_of

USUAL_WEEKS, BASELINE_WEEKS = 8, 4
PACE_DAYS = (7, 28)  # the pace is counted over the horizon, kept within these
PRIOR, PRIOR_WEIGHT = np.array([1.0, 0, 0, 0, 0]), 100  # untaught, the pickup is the usual one
HALF_LIFE, ROUNDS = 365, 8
PICKUP_ERROR = 0.3  # its usual share, beside chance
ERROR_NIGHTS = 180  # that set an interval
PRIOR_ERRORS = 1.2 * ndtri((np.arange(30) + 0.5) / 30)  # counted among them
LEVELS = np.linspace((1 - LEVEL) / 2, (1 + LEVEL) / 2, 19)  # of the quantiles that are kept


@dataclass(frozen=True)
class Occupancy:
    """Rooms by night and property."""

    expected: np.ndarray
    low: np.ndarray
    high: np.ndarray
    quantiles: np.ndarray  # at LEVELS, on a last axis

    def columns(self) -> dict[str, np.ndarray]:
        rooms = {"occupancy": self.expected, "occupancy_low": self.low, "occupancy_high": self.high}
        return {name: values.ravel() for name, values in rooms.items()}

    def chance_of(self, rooms: np.ndarray) -> np.ndarray:
        """Return the chance of at least so many rooms, in steps of a twentieth."""
        return np.asarray((self.quantiles >= rooms[..., None] - 0.5).mean(axis=-1))


@dataclass(frozen=True)
class Replayed:
    """The forecasts of past nights at one horizon."""

    forecast: Occupancy
    capped_pickup: np.ndarray
    actual: np.ndarray
    misses: np.ndarray  # quantiles of the latest errors, in units of their usual size

    def columns(self) -> dict[str, np.ndarray]:
        others = {"capped_pickup": self.capped_pickup.ravel(), "occupied": self.actual.ravel()}
        return self.forecast.columns() | others


def occupancy_curves(books: Books, busy: np.ndarray, nights: range, farthest: int) -> BookingCurves:
    """Return the curves from which `nights` are forecast, up to `farthest` days ahead."""
    first = max(nights.start - 2 * YEAR, int(books.arrival[0]))
    stays = stays_of(books, busy, first)
    return booking_curves(
        stays, range(first, nights.stop), int(busy.sum()), farthest + PACE_DAYS[1]
    )


def replayed_occupancy(
    curves: BookingCurves, series: pd.DataFrame, refits: Sequence[int]
) -> Replayed:
    """Forecast each night of a `series` of `tallied` rows, as it stood their horizon before."""
    shortfall, horizon = Shortfall.from_columns(series), int(series["horizon"].iloc[0])
    night = series["night"].unique()
    falling, variance = (
        x.reshape(len(night), -1) for x in (shortfall.expected(), shortfall.spread())
    )
    peak = curves.peak()
    at = night - curves.first
    ceiling = peak[at - horizon - GRACE]
    net, actual = curves.held[at, :, horizon] - falling, curves.occupancy()[at]
    weights = np.array([_fitted(curves, peak, horizon, day) for day in refits])
    weights = weights[np.searchsorted(refits, night - horizon, "right") - 1, None]
    pickup = (_terms(curves, night, horizon, net, ceiling) * weights).sum(axis=2)
    expected, scale = _expected(net, variance, pickup, ceiling)

    errors, misses = (actual - expected) / scale, np.zeros((len(night), 1, len(LEVELS)))
    for first, stop in pairwise([*range(0, len(night), WEEK), len(night)]):
        misses[first:stop] = _error_quantiles(errors[: max(first - horizon - GRACE + 1, 0)])
    earlier = curves.same_weekdays(night, horizon + 1, BASELINE_WEEKS)
    change = (curves.occupancy()[earlier] - curves.held[earlier, :, horizon]).mean(axis=0)
    capped = np.minimum(curves.held[at, :, horizon] + change, ceiling)
    most = np.where(curves.sells_out()[at - horizon - GRACE], np.fmax(ceiling, expected), np.inf)
    return Replayed(
        _with_interval(expected, scale, misses, most), capped, actual, _error_quantiles(errors)
    )


def coming_occupancy(
    curves: BookingCurves,
    nights: range,
    learned_until: int,
    net: np.ndarray,
    variance: np.ndarray,
    capacity: np.ndarray,
    misses: dict[int, np.ndarray],
) -> Occupancy:
    """Forecast `nights` on the morning of the first, from arrivals before `learned_until`.

    `net` is the rooms on the books less those forecast to fall through, by night and property.
    `capacity` is NaN where it is not known, and `misses` has those of the replay at each horizon.
    """
    peak, pickups, at = curves.peak(), [], np.array(nights) - curves.first
    latest = learned_until - GRACE - curves.first
    ceiling = np.broadcast_to(np.fmin(peak[latest], capacity), net.shape)
    # A morning's export has no booking of its own day yet, so these too are still to come.
    ahead = np.arange(len(nights))
    unseen = np.array_equal(curves.made[at, :, ahead], curves.made[at, :, ahead + 1])
    for days in range(len(nights)):
        night, horizon = np.array([nights[days]]), days + unseen
        weights = _fitted(curves, peak, horizon, learned_until)
        gap = nights[days] - learned_until + GRACE
        pickups.append(_terms(curves, night, horizon, net[[days]], ceiling[[days]], gap) @ weights)
    expected, scale = _expected(net, variance, np.concatenate(pickups), ceiling)
    horizons, learned = zip(
        *sorted((misses or {0: _error_quantiles(np.zeros(0))}).items()), strict=True
    )
    ends = np.column_stack([np.interp(ahead, horizons, end) for end in np.transpose(learned)])
    most = np.where(curves.sells_out()[latest], np.fmax(ceiling, expected), np.inf)
    most = np.where(np.isnan(capacity), most, capacity)
    return _with_interval(expected, scale, ends[:, None], most)


def _terms(
    curves: BookingCurves,
    nights: np.ndarray,
    horizon: int,
    net: np.ndarray,
    ceiling: np.ndarray,
    gap: int | None = None,
) -> np.ndarray:
    """Return the regression's inputs, in rooms. Each is 0 for a night without a free room.

    `gap` is the days from each night back to the last whose occupancy is known.
    """
    free, at, span = (ceiling - net).clip(1e-9), nights - curves.first, np.clip(horizon, *PACE_DAYS)
    pace = (curves.made[at, :, horizon] - curves.made[at, :, horizon + span]) * horizon / span
    usual = curves.usual_pickup(nights, horizon, USUAL_WEEKS, gap)
    quarter = ceiling.clip(1) / 4
    softly_capped = [
        cap * np.tanh(x / cap) for x, cap in ((usual, free), (pace, free), (free, quarter))
    ]
    return np.stack([*softly_capped, free, free**2 / ceiling.clip(1)], axis=2)


def _fitted(curves: BookingCurves, peak: np.ndarray, horizon: int, day: int) -> np.ndarray:
    """Return the weights with the least absolute error on the nights known by `day`."""
    nights = np.arange(max(curves.first + 3 * WEEK + horizon, day - 2 * YEAR), day - GRACE + 1)
    at = nights - curves.first
    kept = curves.kept[at, :, horizon]
    terms = _terms(curves, nights, horizon, kept, peak[at - horizon - GRACE]).reshape(
        -1, len(PRIOR)
    )
    pickup = (curves.occupancy()[at] - kept).ravel()
    recency = (0.5 ** ((day - nights) / HALF_LIFE)).repeat(kept.shape[1])
    weights, prior = PRIOR, PRIOR_WEIGHT * np.eye(len(PRIOR))
    for _ in range(ROUNDS):  # iteratively reweighted least squares
        weighted = terms.T * (recency / np.abs(pickup - terms @ weights).clip(1))
        weights = np.linalg.solve(weighted @ terms + prior, weighted @ pickup + prior @ PRIOR)
    return weights


def _expected(
    net: np.ndarray, variance: np.ndarray, pickup: np.ndarray, ceiling: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the forecast and the usual size of its error. Only sure guests pass the ceiling."""
    pickup = pickup.clip(0)
    expected = np.minimum(net + pickup, np.maximum(ceiling, net - 2 * np.sqrt(variance)))
    return expected, np.sqrt(0.25 + variance + pickup + (PICKUP_ERROR * pickup) ** 2)


def _error_quantiles(errors: np.ndarray) -> np.ndarray:
    return np.asarray(np.quantile(np.append(errors[-ERROR_NIGHTS:], PRIOR_ERRORS), LEVELS))


def _with_interval(
    expected: np.ndarray, scale: np.ndarray, misses: np.ndarray, most: np.ndarray
) -> Occupancy:
    quantiles = expected[..., None] + misses * scale[..., None]
    low, high = np.fmin(quantiles[..., 0], expected), np.fmax(quantiles[..., -1], expected)
    ends = (expected, low.round().clip(0), high.round())
    expected, low, high = (np.minimum(rooms, np.ceil(most)) for rooms in ends)
    return Occupancy(expected, low, high, quantiles)

"""Which bookings cancelled, which stayed, and which are not decided yet."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from innsight.errors import UserError
from innsight.table import schema
from innsight.table.dates import NEVER
from innsight.table.description import Description, Outcome
from innsight.table.roles import WAITING, saying, stands
from innsight.table.values import NO_VALUE, among, as_categories, distinct, row_number
from innsight.table.vocabulary import says

UNLIKELY = 1e-6
STRAY = 2  # so few records long after the last booking are mistyped
LAST_CANCELLATION = "the day of the last cancellation"
MONTHS = pd.Timedelta(days=90)
LULL = pd.Timedelta(days=7)
MOST_OPEN = 0.05  # share of a day's arrivals that may still be in the house
LONGEST_STAY = 30  # days; a booking that is open for longer was merely never closed


def outcomes(cells: pd.Series, outcome: Outcome) -> np.ndarray:
    """Return 1 for cancelled, 0 for stayed and NaN for open or empty.

    A value that the description does not list counts as stayed only if it is the sole such value.
    """
    if outcome.filled:
        codes, texts = distinct(cells, NO_VALUE)
        return np.asarray((texts.notna() & ~texts.str.fullmatch(NEVER)).to_numpy("float64")[codes])
    if cells.dtype.kind == "b" and {"0", "1"} & set(outcome.cancelled):  # a DataFrame's flag
        cells = cells.astype("Int8")
    values = as_categories(cells)
    cancelled = among(values, outcome.cancelled)
    unknown = among(values, outcome.open) | values.isna().to_numpy()
    stayed = among(values, (*outcome.stayed, *(outcome.departed or ())))
    unknown |= saying(values, outcome.waiting, WAITING) & ~cancelled
    unlisted = ~(cancelled | unknown | stayed)
    counts = values[unlisted].value_counts().loc[lambda n: n > 0]
    if len(counts) > (0 if outcome.stayed else 1):
        row = row_number(cells, (values == counts.index[-1]).to_numpy())
        raise UserError(
            f'column "{outcome.column}" has "{counts.index[-1]}" in row {row}, which the '
            "description does not list. Add it under roles.outcome as cancelled, stayed or open."
        )
    return np.where(unknown, np.nan, cancelled)


@dataclass(frozen=True)
class Exported:
    """The day on which the table was drawn, and how that is known."""

    day: pd.Timestamp
    evidence: str


def export_day(bookings: pd.DataFrame, description: Description) -> Exported | None:
    """Return the day after which no arrival has an outcome yet, or None if all may have one.

    It is the last day on which the table records a booking, a cancellation or a stay.
    """
    outcome = description.roles.outcome
    if schema.ARRIVAL not in bookings:
        return None
    if description.exported:
        return Exported(pd.Timestamp(description.exported), "as the description says")
    # Where stays keep the status that they were booked with, only the date tells them apart.
    unchanged = outcome.filled or any(says(status, "open") for status in outcome.stayed)
    arrival, undecided = bookings[schema.ARRIVAL], unchanged or bool(outcome.open)
    if schema.BOOKED in bookings and (bookings[schema.BOOKED] <= arrival).any():
        last = latest_day(bookings[schema.BOOKED].where(bookings[schema.BOOKED] <= arrival))
        if not (undecided or _bookings_stop(bookings, last)):
            return None
        exported = Exported(last, "the last day on which a booking was made")
    elif unchanged and schema.CANCELLED_ON in bookings:
        return Exported(latest_day(bookings[schema.CANCELLED_ON]), LAST_CANCELLATION)
    elif outcome.open and (bookings[schema.OUTCOME] == 0).any():
        last = latest_day(arrival.where(bookings[schema.OUTCOME] == 0))
        exported = Exported(last, "the last day on which a guest arrived")
    else:
        return None
    for evidence, days in _records(bookings, outcome).items():
        later = days[days > exported.day]
        if len(later) > STRAY or later.max() - exported.day <= LULL:
            exported = Exported(_without_strays(later), evidence)
    return exported


def _records(bookings: pd.DataFrame, outcome: Outcome) -> dict[str, pd.Series]:
    """Return the days of what has surely happened, each under the words for its last."""
    arrival, records = bookings[schema.ARRIVAL], {}
    if schema.CANCELLED_ON in bookings:
        days = bookings[schema.CANCELLED_ON].dropna()
        if (days < arrival[days.index]).mean() > 0.5:  # some systems write the arrival there
            records[LAST_CANCELLATION] = days
    if any(says(status, "settled") for status in outcome.stayed):  # "completed" may be the booking
        left = arrival[stands(bookings, schema.DEPARTED)]
        records["the last arrival of a guest who has checked out"] = left
    return records


def _without_strays(days: pd.Series) -> pd.Timestamp:
    """Return the last day that lies within months of the few before it."""
    last = days.nlargest(STRAY + 1)
    return last[last <= last.min() + MONTHS].max()


def latest_day(days: pd.Series) -> pd.Timestamp:
    """Return the last day, passing over a mistyped one that lies months beyond all others."""
    return days.where(days <= days.quantile(0.99) + MONTHS).max()


def _bookings_stop(bookings: pd.DataFrame, last: pd.Timestamp) -> bool:
    """Return whether the arrivals after `last` lack, beyond chance, the late bookings of others."""
    ahead = (bookings[schema.ARRIVAL] - last).dt.days
    future = bookings.loc[ahead > 0, [schema.ARRIVAL, schema.BOOKED]].drop_duplicates().index
    leads = np.sort(bookings[schema.LEAD][ahead <= 0].dropna())
    booked_by_then = 1 - np.searchsorted(leads, ahead[future]) / (len(leads) + 1)
    return bool(np.log(booked_by_then).sum() < np.log(UNLIKELY))


def still_to_come(bookings: pd.DataFrame, day: pd.Timestamp) -> np.ndarray:
    """Return the arrivals after `day`, and those on it if some of them are still open.

    Of these only the cancellations are known, so none of them may be a label.
    """
    arrival = bookings[schema.ARRIVAL]
    unfinished = bookings[schema.OUTCOME][arrival == day].isna().any()
    return np.asarray(arrival >= day if unfinished else arrival > day)


def labelled(bookings: pd.DataFrame) -> np.ndarray:
    """Return which rows have an outcome, on a day of arrival whose guests have left.

    An export may show the guests in the house as open, or leave them out. Their days then have all
    their cancellations but only some of their stays, so those days give no label at all.
    """
    outcome = bookings[schema.OUTCOME]
    known, stayed = outcome.notna().to_numpy(), (outcome == 0).to_numpy()
    if schema.ARRIVAL not in bookings or not (stays := bookings[schema.ARRIVAL][stayed]).count():
        return np.asarray(known)
    arrival = bookings[schema.ARRIVAL]
    recent = (arrival > max(stays.max() - pd.Timedelta(days=LONGEST_STAY), stays.median())).array
    crowded = np.zeros(len(bookings), bool)
    crowded[recent] = outcome[recent].isna().groupby(arrival[recent]).transform("mean") > MOST_OPEN
    if schema.NIGHTS in bookings:
        crowded[recent] |= arrival[recent] > _whole_until(bookings, stayed)
    return np.asarray(known & ~crowded)


def _whole_until(bookings: pd.DataFrame, stayed: np.ndarray) -> pd.Timestamp:
    """Return the last day with all its stays, if they end too abruptly for chance, or else NaT."""
    stays = bookings.filter([schema.ARRIVAL, schema.NIGHTS, schema.BOOKED])[stayed]
    stays[schema.NIGHTS] = nights = stays[schema.NIGHTS].fillna(0).clip(0, LONGEST_STAY).astype(int)
    latest = stays[schema.ARRIVAL].max()
    ago = (latest - stays[schema.ARRIVAL]).dt.days
    if (ago <= LONGEST_STAY).all():
        return pd.NaT
    usual = np.bincount(nights[ago > LONGEST_STAY], minlength=LONGEST_STAY + 1)
    within = usual.cumsum() / usual.sum()  # the share of stays that last at most so many nights
    last = int((nights - ago).max())  # the last departure, in days after the latest arrival
    parties = stays[ago + last < LONGEST_STAY].drop_duplicates()  # the rooms of one leave together
    at_most = (latest - parties[schema.ARRIVAL]).dt.days + last
    if np.log(within[at_most].clip(0.01)).sum() > np.log(UNLIKELY):
        return pd.NaT
    return latest + pd.Timedelta(days=last - int((within >= 1 - MOST_OPEN).argmax()))

"""Forecast past nights as they could have been forecast, refitting as the days pass."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd
from tqdm import tqdm

from innsight.errors import NotApplicableError
from innsight.overbooking.books import GRACE, NEVER, Ledger, day_date
from innsight.overbooking.model import corrections, fitted
from innsight.overbooking.nights import Window, rates, tallied
from innsight.overbooking.stages import Books

LEAD_IN = 180  # days of practice forecasts, which set drift, shocks and the baselines' margins
LEAST_PRACTICE = 14  # nights whose errors are known before a forecast is scored
LEAST_DAYS, LEAST_CANCELLED = 28, 50  # of history, for a first model
MOST_THREADS = 4  # each holds a period's forecasts in memory


@dataclass(frozen=True)
class Replayed:
    forecasts: (
        pd.DataFrame
    )  # `tallied` and corrected; nights not `tested` were known before any that is
    refits: list[int]
    busy: np.ndarray


def first_fit(ledger: Ledger, by: int) -> int:
    """Return the first day with enough history for a model, which must come `by` that day."""
    failed = ledger.cancelled < NEVER
    known = np.sort(np.maximum(ledger.arrival[failed], ledger.cancelled[failed]))
    if len(known) >= LEAST_CANCELLED:
        day = max(known[LEAST_CANCELLED - 1] + 1, ledger.arrival[0] + LEAST_DAYS)
        if day <= by:
            return int(day)
    raise NotApplicableError(
        f"A forecast needs {LEAST_DAYS} days of past arrivals with {LEAST_CANCELLED} cancellations "
        f"among them. Before {day_date(by)} there are {max(by - ledger.arrival[0], 0):,} days "
        f"with {(known < by).sum():,}."
    )


def busy_properties(ledger: Ledger, day: int, books: Books) -> np.ndarray:
    """Return which properties have enough rooms a night for a forecast. Some must."""
    busy = ledger.busy(day, books.min_rooms)
    if not busy.any():
        raise NotApplicableError(
            f"No property has {books.min_rooms:g} rooms booked ahead on half of its nights in the "
            f"year before {day_date(day)} (books.min_rooms), too few to overbook."
        )
    return busy


def refit_days(ledger: Ledger, anchor: int, end: int, books: Books) -> list[int]:
    """Return the days of the refits before `end`, in step with `anchor` and from well before it."""
    lead_in = max(LEAD_IN, 2 * max(books.horizons) + 4 * LEAST_PRACTICE)
    days = np.arange(
        anchor - -(-lead_in // books.refit_days) * books.refit_days, end, books.refit_days
    )
    return [int(day) for day in np.unique(days.clip(first_fit(ledger, anchor))) if day < end]


def each_series(
    ledger: Ledger,
    refits: list[int],
    end: int,
    busy: np.ndarray,
    books: Books,
    seed: int,
    cores: int,
) -> Iterator[pd.DataFrame]:
    """Yield the uncorrected forecasts of the nights before `end`, for each scope and horizon."""
    farthest = max(books.horizons)

    def period(start: int, stop: int) -> list[pd.DataFrame]:
        model, past = fitted(ledger, start, farthest, seed), rates(ledger, start, farthest)
        return [
            tallied(
                model, Window(start + ahead, np.arange(start, min(stop, end - ahead)), busy), past
            )
            for ahead in sorted(set(books.horizons))
            if start + ahead < end
        ]

    pieces: dict[tuple[str, int], list[pd.DataFrame]] = {}
    with ThreadPoolExecutor(min(cores, MOST_THREADS)) as pool:
        periods = pool.map(period, refits, [*refits[1:], end])
        shown = tqdm(periods, "forecast", len(refits), delay=2, unit=" refits", leave=False)
        for table in chain.from_iterable(shown):
            for series, piece in table.groupby(["scope", "horizon"]):
                pieces.setdefault(series, []).append(piece)
    for series in tqdm(sorted(pieces), "drift and shocks", delay=2, leave=False):
        yield pd.concat(pieces.pop(series), ignore_index=True)


def replayed(ledger: Ledger, start: int, books: Books, seed: int = 0, cores: int = 1) -> Replayed:
    """Return forecasts of each night from `start` on, and of the practice nights before.

    No forecast depends on anything that happened after the day on which it is made.
    """
    end = ledger.ended + 1
    busy, refits = busy_properties(ledger, start, books), refit_days(ledger, start, end, books)
    tables = []
    for series in each_series(ledger, refits, end, busy, books, seed, cores):
        night, wait = series["night"], series["horizon"].iloc[0] + GRACE
        first = max(start, night.iloc[0] + wait + LEAST_PRACTICE)
        if first < end:
            corrected = corrections(series).corrected.columns()
            series = series.assign(tested=night >= first, **corrected)
            tables.append(series[series["tested"] | (night <= first - wait)])
    if not tables:
        raise NotApplicableError(
            f"No night from {day_date(start)} on has both a known outcome and enough history "
            "before it. Set split.cutoff to another day, or export a longer history."
        )
    return Replayed(ledger.labelled(pd.concat(tables, ignore_index=True)), refits, busy)

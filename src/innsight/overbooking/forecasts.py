"""Forecasts of past nights, made as they could have been made then, and of the coming nights."""

import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import pandas as pd
from tqdm import tqdm

from innsight.errors import NotApplicableError
from innsight.overbooking.books import GRACE, NEVER, Books, day_date
from innsight.overbooking.limits import block_chances
from innsight.overbooking.model import (
    SPAN,
    UNTAUGHT_SHOCK,
    BooksModel,
    corrections,
    drifts,
    faded,
    fitted,
)
from innsight.overbooking.nights import Window, rates, tallied
from innsight.overbooking.occupancy import occupancy_curves, replayed_occupancy
from innsight.overbooking.policy import Shortfall, drifted
from innsight.overbooking.selling import Market, requests_of
from innsight.overbooking.stages import FARTHEST, Forecasting

LEAD_IN = 180  # days of practice forecasts, which set drift, shocks and the rule
LEAST_PRACTICE = 14  # nights whose errors are known before a forecast is scored
LEAST_DAYS, LEAST_CANCELLED = 28, 50  # of history, for a first model
MOST_THREADS = 4  # each holds a period's forecasts in memory


def _first_fit(books: Books, by: int) -> int:
    """Return the first day with enough history for a model, which must come `by` that day."""
    failed = books.cancelled < NEVER
    known = np.sort(np.maximum(books.arrival[failed], books.cancelled[failed]))
    if len(known) >= LEAST_CANCELLED:
        day = max(known[LEAST_CANCELLED - 1] + 1, books.arrival[0] + LEAST_DAYS)
        if day <= by:
            return int(day)
    raise NotApplicableError(
        f"A forecast needs {LEAST_DAYS} days of past arrivals with {LEAST_CANCELLED} cancellations "
        f"among them. Before {day_date(by)} there are {max(by - books.arrival[0], 0):,} days "
        f"with {(known < by).sum():,}."
    )


def _busy_properties(books: Books, day: int, settings: Forecasting) -> np.ndarray:
    """Return which properties have enough rooms a night for a forecast. Some must."""
    busy = books.busy(day, settings.min_rooms)
    if not busy.any():
        raise NotApplicableError(
            f"No property has {settings.min_rooms:g} rooms booked ahead on half of its nights in "
            f"the year before {day_date(day)} (books.min_rooms), too few to overbook."
        )
    return busy


def _refit_days(books: Books, anchor: int, end: int, settings: Forecasting) -> list[int]:
    """Return the days of the refits before `end`, in step with `anchor` and from well before it."""
    lead_in = max(LEAD_IN, 2 * max(settings.horizons) + 4 * LEAST_PRACTICE)
    step = settings.refit_days
    days = np.arange(anchor - math.ceil(lead_in / step) * step, end, step)
    return [int(day) for day in np.unique(days.clip(_first_fit(books, anchor))) if day < end]


def _each_series(
    books: Books,
    refits: list[int],
    end: int,
    busy: np.ndarray,
    settings: Forecasting,
    seed: int,
    cores: int,
    market: tuple[pd.DataFrame, dict[int, pd.DataFrame]] | None = None,
    baselines: bool = False,
) -> Iterator[pd.DataFrame]:
    """Yield the uncorrected forecasts of the nights before `end`, for each scope and horizon.

    `market` is requests and a dict. That gains each refit's chances, so no model has to be kept.
    """
    farthest = max(settings.horizons)

    def period(start: int, stop: int) -> list[pd.DataFrame]:
        model = fitted(books, start, farthest, seed)
        past = rates(books, start, FARTHEST) if baselines else None
        if market:
            requests, chances = market
            chances[start] = block_chances(model, requests, range(start, stop), past)
        windows = (
            Window(start + ahead, np.arange(start, min(stop, end - ahead)), busy)
            for ahead in sorted(set(settings.horizons))
        )
        return [tallied(model, window, past) for window in windows if window.first < end]

    pieces: dict[tuple[str, int], list[pd.DataFrame]] = {}
    with ThreadPoolExecutor(min(cores, MOST_THREADS)) as pool:
        periods = pool.map(period, refits, [*refits[1:], end])
        shown = tqdm(periods, "forecast", len(refits), delay=2, unit=" refits", leave=False)
        for table in chain.from_iterable(shown):
            for series, piece in table.groupby(["scope", "horizon"]):
                pieces.setdefault(series, []).append(piece)
    for series in tqdm(sorted(pieces), "drift and shocks", delay=2, leave=False):
        yield pd.concat(pieces.pop(series), ignore_index=True)


def replayed(
    books: Books, start: int, settings: Forecasting, seed: int = 0, cores: int = 1
) -> tuple[pd.DataFrame, Market, list[int]]:
    """Return corrected forecasts of each night from `start` on, their market, and the refits' days.

    No forecast depends on anything that happened after the day on which it is made.
    """
    end = books.ended + 1
    busy = _busy_properties(books, start, settings)
    refits = _refit_days(books, start, end, settings)
    requests, tables = requests_of(books, busy, start), []
    chances: dict[int, pd.DataFrame] = {}
    curves = occupancy_curves(
        books, busy, range(min(refits, default=start), max(start, end)), max(settings.horizons)
    )
    for series in _each_series(
        books, refits, end, busy, settings, seed, cores, (requests, chances), baselines=True
    ):
        night, wait = series["night"], series["horizon"].iloc[0] + GRACE
        first = max(start, night.iloc[0] + wait + LEAST_PRACTICE)
        if first < end:
            series = series.assign(**corrections(series).corrected.columns())
            if series["scope"].iloc[0] == books.scope():
                series = series.assign(**replayed_occupancy(curves, series, refits).columns())
            tables.append(series[night >= first])
    if not tables:
        raise NotApplicableError(
            f"No night from {day_date(start)} on has both a known outcome and enough history "
            "before it. Set split.cutoff to another day, or export a longer history."
        )
    forecasts = books.labelled(pd.concat(tables, ignore_index=True))
    return forecasts, Market.of(requests, chances, seed), refits


@dataclass(frozen=True)
class Outlook:
    forecasts: pd.DataFrame  # `tallied` and corrected
    entries: np.ndarray  # of the books, that are due on those nights
    chance: np.ndarray  # of each failing to arrive
    learned_until: int  # the model knows the arrivals before this day
    skipped: list[str]  # properties with bookings to come, but too few past ones
    model: BooksModel  # before any drift
    refits: list[int]  # of the months before
    practised: list[pd.DataFrame]  # their corrected forecasts of whole nights, for each horizon
    market: Market  # their requests


def learning_day(books: Books, day: int) -> int:
    """Return the day before which a model of `day` learns, if there is enough history for one.

    Past the last cancellation on record, a table holds only the bookings that survived.
    """
    cancelled = books.cancelled[books.cancelled < day]
    until = int(cancelled.max()) + 1 if len(cancelled) else day
    _first_fit(books, until)
    return until


def _due(books: Books, day: int) -> np.ndarray:
    """Return the entries that are on the books on `day`, and still to come."""
    entries = np.arange(books.arrived(day), len(books.arrival))
    return np.asarray(entries[books.on_books(entries, day)])


def _booked_properties(books: Books, day: int) -> np.ndarray:
    return np.bincount(books.property[_due(books, day)], minlength=len(books.properties)) > 0


def coming_model(
    books: Books, until: int, days_left: np.ndarray, settings: Forecasting, seed: int
) -> BooksModel:
    """Return the model of the arrivals before `until`, for bookings with such `days_left`."""
    reach = max(SPAN, *settings.horizons)
    if days_left.min() > reach:
        return fitted(books, until, FARTHEST, seed)
    model = fitted(books, until, max(settings.horizons), seed)
    if days_left.max() <= reach:
        return model
    return replace(model, far=(reach, fitted(books, until, FARTHEST, seed)))


def _coming_drift(lessons: dict[int, np.ndarray], nights: int, stale: int) -> np.ndarray:
    """Return the drift by night and property, from each horizon's of `stale` days ago."""
    ahead, by_property = np.arange(nights), np.transpose(list(lessons.values()))
    drift = np.column_stack([np.interp(ahead, list(lessons), one) for one in by_property])
    return faded(drift, ahead[:, None] + stale)


def arrivals_drift(
    books: Books, day: int, settings: Forecasting, seed: int = 0, cores: int = 1
) -> np.ndarray:
    """Return the drift that `outlook` gives arrivals, by days left and property, for less work.

    It is 0 for what the outlook leaves out. The last row stands for all later days.
    """
    until, drift = learning_day(books, day), np.zeros((FARTHEST + 1, len(books.properties)))
    busy = books.busy(until, settings.min_rooms) & _booked_properties(books, day)
    if busy.any():
        first_nights = replace(books, nights=np.ones_like(books.nights))
        refits, end = _refit_days(books, until, until, settings), until - GRACE + 1
        lessons = {
            series["horizon"].iloc[0]: drifts(series)[-1]
            for series in _each_series(first_nights, refits, end, busy, settings, seed, cores)
            if series["scope"].iloc[0] == "arrivals"
        }
        if lessons:
            drift[:-1, busy] = _coming_drift(lessons, FARTHEST, day - until)
    return drift


def outlook(
    books: Books, day: int, nights: int, settings: Forecasting, seed: int = 0, cores: int = 1
) -> Outlook:
    """Return the forecast of `nights` from `day` on. It reads nothing that happened later.

    The model is fitted on every matured outcome. A replay of the months before tells how far
    such a model has lately been off, and how widely.
    """
    entries, booked = _due(books, day), _booked_properties(books, day)
    if not len(entries):
        raise NotApplicableError(
            f"No booking is on the books on {day_date(day)} and still to come."
        )
    until = learning_day(books, day)
    refits = _refit_days(books, until, until, settings)
    busy = _busy_properties(books, until, settings) & booked
    if not busy.any():
        raise NotApplicableError(
            f'"{books.properties[booked][0]}" has too few past bookings in the history for a '
            "forecast (books.min_rooms), and so has every other property with bookings to come."
        )
    entries = entries[busy[books.property[entries]]]
    nights = min(nights, int((books.arrival + books.nights.clip(1))[entries].max()) - day)
    entries = entries[books.arrival[entries] < day + nights]

    lessons: dict[str, list[tuple[int, np.ndarray, float]]] = {}
    chances: dict[int, pd.DataFrame] = {}
    requests, practised, end = requests_of(books, busy, until), [], until - GRACE + 1
    for series in _each_series(
        books, refits, end, busy, settings, seed, cores, (requests, chances)
    ):
        learned, first = corrections(series), series.iloc[0]
        if first["scope"] == books.scope():
            practised.append(series.assign(**learned.corrected.columns()))
        lesson = (first["horizon"], learned.drift[-1], learned.shock[-1])
        lessons.setdefault(first["scope"], []).append(lesson)

    def allowances(scope: str) -> tuple[np.ndarray, np.ndarray]:
        """Return the drift by night and property, and the shock by night."""
        untaught = [(0, np.zeros(busy.sum()), UNTAUGHT_SHOCK)]
        horizons, latest, shocks = zip(*lessons.get(scope, untaught), strict=True)
        drift = _coming_drift(dict(zip(horizons, latest, strict=True)), nights, day - until)
        return drift, np.interp(np.arange(nights), horizons, shocks)

    model, tables = coming_model(books, until, np.arange(nights), settings, seed), []
    for scope, table in tallied(model, Window(day, np.full(nights, day), busy)).groupby("scope"):
        drift, shock = allowances(scope)
        corrected = Shortfall.from_columns(table).adjusted(drift.ravel(), shock.repeat(busy.sum()))
        tables.append(table.assign(**corrected.columns()).drop(columns=["actual", "recorded"]))
    days_left = books.arrival[entries] - day
    drift = allowances("arrivals")[0][days_left, (busy.cumsum() - 1)[books.property[entries]]]
    chance = drifted(model.chance(entries, days_left), drift)
    forecasts = books.labelled(pd.concat(tables, ignore_index=True))
    skipped = list(books.properties[booked & ~busy])
    market = Market.of(requests, chances, seed)
    return Outlook(forecasts, entries, chance, until, skipped, model, refits, practised, market)

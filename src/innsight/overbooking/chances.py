"""Where each booking of an export stands on a day, and its chance of failing from then on.

The chances are those that `overbook` adds up. This is all that `predict` sees of overbooking.
"""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import date
from typing import TypeAlias

import numpy as np
import pandas as pd

from innsight.base.processes import cores
from innsight.desk.model import Desk
from innsight.desk.reasons import along_paths, in_batches, worded
from innsight.errors import NotApplicableError
from innsight.overbooking.books import Books, books_of, day_date, require_dates
from innsight.overbooking.forecasts import arrivals_drift, coming_model, learning_day
from innsight.overbooking.model import CLOCKS, BooksModel
from innsight.overbooking.policy import drifted
from innsight.overbooking.replaying import gate
from innsight.overbooking.stages import FARTHEST, OverbookingConfig, checked_day
from innsight.overbooking.today import DAY, IN_EXPORT, QUIET, own_day, today
from innsight.table import schema
from innsight.table.roles import stands

BooksDesk: TypeAlias = Desk[OverbookingConfig]
CANCELLED = "already cancelled"
WAIT = "@booked"  # the model's clocks, as one reason


@dataclass(frozen=True)
class Standing:
    """An export's bookings on one day."""

    day: pd.Timestamp  # NaT if no date tells
    closed: dict[str, np.ndarray]  # which bookings are not open, by the reason
    chances: pd.DataFrame  # `probability` and reasons, on the positions of those that have them
    notes: list[str]
    lacking: str = ""  # why the open bookings have no chances

    @property
    def open(self) -> np.ndarray:
        return np.asarray(~np.any(list(self.closed.values()), axis=0))


def standing(
    desk: BooksDesk,
    export: pd.DataFrame,
    history: pd.DataFrame | None,
    as_of: date | str | None,
    reasons: int,
) -> Standing:
    """Return the export as of a day, by default its own. Nothing later enters the chances.

    The history is spent on them, as in `today`.
    """
    own = own_day(export)
    day = own if as_of is None else pd.Timestamp(checked_day(as_of))
    closed = _closed(export, day, replayed=own > day)
    state = Standing(day, closed, pd.DataFrame({"probability": np.zeros(0)}), [])
    if not state.open.any():
        return state
    try:
        require_dates(desk.description)
        if pd.isna(day) or not {schema.ARRIVAL, schema.BOOKED} <= {*export}:
            raise NotApplicableError("The file lacks the days of booking or of arrival.")
        morning = today(export, history, day, spend=True)
        books = books_of(morning.bookings, desk.description, desk.dropped)
        until = learning_day(books, morning.day)
    except NotApplicableError as reason:
        dated = desk.description.roles.cancelled_on
        remedy = " Past bookings can be given with --history." * bool(dated and history is None)
        return replace(state, lacking=f"{reason}{remedy}")
    gate(morning.bookings, books, until)
    row, number = morning.bookings[IN_EXPORT].to_numpy()[books.position], morning.day
    del morning  # which may fill gigabytes
    # A replay's morning still holds those that cancel during the day, as in `overbook`.
    held = (books.arrival >= number) & (books.cancelled >= number)
    wanted = np.flatnonzero((row >= 0) & held & (state.open | closed[CANCELLED])[row])
    chances = _chances(desk, books, wanted, number, reasons)
    notes = [
        f"The on-the-books model learnt just now from {books.arrived(until):,} bookings due by "
        f"{day_date(until - 1)}."
        + " Give a newer --history, so that it follows drift."
        * (number - until > QUIET.days)
    ]
    return replace(state, chances=chances.set_axis(row[chances.index]), notes=notes)


def _closed(export: pd.DataFrame, day: pd.Timestamp, replayed: bool) -> dict[str, np.ndarray]:
    """Return which bookings are not open on `day`. A `replayed` file also shows later days."""
    never = pd.Series(np.datetime64("NaT", "s"), export.index)
    booked, arrival, ended = (
        export.get(name, never) for name in (schema.BOOKED, schema.ARRIVAL, schema.CANCELLED_ON)
    )
    outcome = export[schema.OUTCOME]
    cancelled = (outcome == 1) | ended.notna()
    if replayed and schema.CANCELLED_ON in export:  # without a date it is a no-show
        cancelled &= ~(ended.fillna(arrival.where(arrival <= own_day(export))) > day)
    arrived = arrival < day
    # A status shows a check-in only if the guests still to come have another.
    if not replayed and outcome.isna().any() and not ((outcome == 0) & (arrival > day)).any():
        arrived |= outcome == 0
    flags = {
        "not yet booked": booked > day,
        CANCELLED: cancelled & ~(booked > day),
        "already arrived": arrived & ~cancelled & ~(booked > day),
        "on a waiting list": stands(export, schema.WAITING),
        "no valid arrival date": arrival.isna() & (schema.ARRIVAL in export),
    }
    return {reason: np.asarray(rows) for reason, rows in flags.items()}


def is_new(export: pd.DataFrame, day: pd.Timestamp) -> np.ndarray:
    """Return which bookings were made on `day` or the day before, or do not say when."""
    if schema.BOOKED not in export:
        return np.ones(len(export), bool)
    return ~np.asarray(export[schema.BOOKED] < day - DAY)


def _chances(
    desk: BooksDesk, books: Books, entries: np.ndarray, day: int, reasons: int
) -> pd.DataFrame:
    """Return the entries' chances and reasons. Where `overbook` has none, the far model's."""
    settings, seed, left = desk.settings.books, desk.settings.seed, books.arrival[entries] - day
    until = learning_day(books, day)
    busy = books.busy(until, settings.min_rooms)[books.property[entries]]
    with ThreadPoolExecutor(1) as pool:
        fit = pool.submit(
            coming_model, books, until, np.where(busy, left, FARTHEST), settings, seed
        )
        drift, model = arrivals_drift(books, day, settings, seed, cores()), fit.result()
    parts = (model, entries[busy]), (model.far[1] if model.far else model, entries[~busy])
    table = _in_parts(parts, day, reasons).loc[entries]
    own = drift[left.clip(max=FARTHEST), books.property[entries]]
    return table.assign(probability=drifted(table["probability"].to_numpy(), own))


def _in_parts(
    parts: Iterable[tuple[BooksModel, np.ndarray]], day: int, reasons: int
) -> pd.DataFrame:
    return pd.concat(explained(model, some, day, reasons) for model, some in parts if len(some))


def explained(model: BooksModel, entries: np.ndarray, day: int, reasons: int) -> pd.DataFrame:
    """Return the model's `probability` on `day` and so many reasons, on the index `entries`."""
    books = model.books
    if model.far and (beyond := books.arrival[entries] - day > model.far[0]).any():
        parts = ((model, entries[~beyond]), (model.far[1], entries[beyond]))
        return _in_parts(parts, day, reasons).loc[entries]
    effects_of = along_paths(model.trees)

    def batch(rows: slice) -> pd.DataFrame:
        some = entries[rows]
        left, age = books.arrival[some] - day, day - books.booked[some]
        table = pd.DataFrame({"probability": model.chance(some, left)})
        if not reasons:
            return table
        inputs = model.inputs(some, left)
        effects = pd.DataFrame(effects_of(inputs), columns=inputs.columns)
        effects = effects.drop(columns=CLOCKS).assign(**{WAIT: effects[CLOCKS].sum(axis=1)})
        features = books.features.take(books.position[some]).reset_index(drop=True)
        features[WAIT] = _days(age) + " ago with " + _days(left) + " to go"
        return table.assign(**worded(books.description, model.codes, features, effects, reasons))

    return in_batches(batch, len(entries)).set_axis(entries)


def _days(counts: np.ndarray) -> pd.Series:
    return (pd.Series(counts).astype("str") + " days").where(counts != 1, "1 day")

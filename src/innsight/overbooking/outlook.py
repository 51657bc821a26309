"""The coming nights, from the books of one morning."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from innsight.errors import NotApplicableError
from innsight.overbooking.books import GRACE, Ledger, day_date
from innsight.overbooking.model import UNTAUGHT_SHOCK, corrections, faded, fitted
from innsight.overbooking.nights import Window, tallied
from innsight.overbooking.policy import RoomCosts, Shortfall, drifted, limits
from innsight.overbooking.replay import busy_properties, each_series, refit_days
from innsight.overbooking.stages import Books
from innsight.study.settings import Costs


@dataclass(frozen=True)
class Outlook:
    forecasts: pd.DataFrame  # `tallied` and corrected
    entries: np.ndarray  # the ledger's bookings that are due on those nights
    chance: np.ndarray  # of each failing to arrive
    learned_until: int  # the model knows the arrivals before this day
    skipped: list[str]  # properties with bookings to come, but too few past ones


def outlook(
    ledger: Ledger, day: int, nights: int, books: Books, seed: int = 0, cores: int = 1
) -> Outlook:
    """Return the forecast of `nights` from `day` on. It reads nothing that happened later.

    The model is fitted on every matured outcome. A replay of the months before tells how far
    such a model has lately been off, and how widely.
    """
    entries = np.arange(ledger.arrived(day), len(ledger.arrival))
    entries = entries[ledger.on_books(entries, day)]
    if not len(entries):
        raise NotApplicableError(
            f"No booking is on the books on {day_date(day)} and still to come."
        )
    # Past the last cancellation on record, a table holds only the bookings that survived.
    cancelled = ledger.cancelled[ledger.cancelled < day]
    until = int(cancelled.max()) + 1 if len(cancelled) else day
    refits = refit_days(ledger, until, until, books)
    booked = np.bincount(ledger.property[entries], minlength=len(ledger.properties)) > 0
    busy = busy_properties(ledger, until, books) & booked
    if not busy.any():
        raise NotApplicableError(
            f'"{ledger.properties[booked][0]}" has too few past bookings in the history for a '
            "forecast (books.min_rooms), and so has every other property with bookings to come."
        )
    entries = entries[busy[ledger.property[entries]]]
    nights = min(nights, int((ledger.arrival + ledger.nights.clip(1))[entries].max()) - day)
    entries = entries[ledger.arrival[entries] < day + nights]

    lessons: dict[str, list[tuple[int, np.ndarray, float]]] = {}
    for series in each_series(ledger, refits, until - GRACE + 1, busy, books, seed, cores):
        learned, first = corrections(series), series.iloc[0]
        lesson = (first["horizon"], learned.drift[-1], learned.shock[-1])
        lessons.setdefault(first["scope"], []).append(lesson)

    def allowances(scope: str) -> tuple[np.ndarray, np.ndarray]:
        """Return the drift by night and property, and the shock by night."""
        untaught = [(0, np.zeros(busy.sum()), UNTAUGHT_SHOCK)]
        horizons, drifts, shocks = zip(*lessons.get(scope, untaught), strict=True)
        ahead = np.arange(nights)
        drift = np.column_stack([np.interp(ahead, horizons, one) for one in np.transpose(drifts)])
        return faded(drift, ahead[:, None] + day - until), np.interp(ahead, horizons, shocks)

    model, tables = fitted(ledger, until, max(nights, *books.horizons), seed), []
    for scope, table in tallied(model, Window(day, np.full(nights, day), busy)).groupby("scope"):
        drift, shock = allowances(scope)
        corrected = Shortfall.from_columns(table).adjusted(drift.ravel(), shock.repeat(busy.sum()))
        tables.append(table.assign(**corrected.columns()).drop(columns=["actual", "recorded"]))
    days_left = ledger.arrival[entries] - day
    drift = allowances("arrivals")[0][days_left, (busy.cumsum() - 1)[ledger.property[entries]]]
    chance = drifted(model.chance(entries, days_left), drift)
    forecasts = ledger.labelled(pd.concat(tables, ignore_index=True))
    return Outlook(forecasts, entries, chance, until, list(ledger.properties[booked & ~busy]))


def advice(
    forecasts: pd.DataFrame, costs: Costs, cap: float | None, capacity: np.ndarray | None
) -> pd.DataFrame:
    """Return each night's limit and, where it has a `capacity`, what is left to sell.

    `can_sell` is below zero on a night that is oversold beyond its limit, and `walk_chance_now`
    is the chance of walking someone even if no more rooms are sold.
    """
    shortfall = Shortfall.from_columns(forecasts)
    table = forecasts[["property", "night", "scope", "horizon", "on_books"]].astype(
        {"on_books": "int64"}
    )
    table = table.join(limits(shortfall, RoomCosts.of(forecasts, costs), cap))
    if capacity is None:
        return table
    oversold = table["on_books"].to_numpy() - capacity
    return table.assign(
        capacity=pd.array(capacity, "Int64"),
        can_sell=pd.array(table["overbook"] - oversold, "Int64"),
        walk_chance_now=np.where(np.isnan(oversold), np.nan, shortfall.chance(np.less, oversold)),
    )


def calls(ledger: Ledger, ahead: Outlook, most_a_day: int) -> pd.DataFrame:
    """Return whom to phone, by the room nights expected to fall through. A block is one call.

    `position` is that of the block's first booking among those given to the ledger.
    """
    entries = ahead.entries
    columns = {
        "property": ledger.properties[ledger.property[entries]],
        "arrival": day_date(ledger.arrival[entries]),
        "nights": ledger.nights[entries],
        "chance": ahead.chance,
        "position": ledger.position[entries],
        "rooms": ledger.rooms[entries].astype("int64"),
    }
    whole = dict.fromkeys(columns, "first") | {"position": "min", "rooms": "sum"}
    blocks = pd.DataFrame(columns).groupby(ledger.block[entries]).agg(whole)
    blocks["room_nights_at_risk"] = blocks["chance"] * blocks["rooms"] * blocks["nights"].clip(1)
    blocks = blocks.sort_values(["room_nights_at_risk", "position"], ascending=[False, True])
    return blocks.groupby(["property", "arrival"]).head(most_a_day).reset_index(drop=True)

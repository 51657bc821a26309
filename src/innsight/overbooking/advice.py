"""Each coming night's limit, with its chance of a walk, its occupancy and its revenue at risk."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from innsight.overbooking.books import GRACE, day_number
from innsight.overbooking.limits import todays_limits, tolerated_risk
from innsight.overbooking.occupancy import coming_occupancy, occupancy_curves, replayed_occupancy
from innsight.overbooking.policy import Shortfall, quantiles
from innsight.overbooking.practice import Practice, full_from, practise
from innsight.study.settings import Costs

if TYPE_CHECKING:
    from innsight.overbooking.forecasts import Outlook


def limit_table(
    nights: pd.DataFrame,
    limit: np.ndarray,
    practice: Practice,
    cap: float | None,
    oversold: np.ndarray | float = np.nan,
    full: np.ndarray | float = 1.0,
    whole: np.ndarray | bool = True,
) -> pd.DataFrame:
    """Return the `forecast` with its interval, `overbook`, `walk_chance` and `walk_chance_now`.

    `oversold` is the rooms on the books beyond capacity, and `full` the chance that a night fills.
    Where `oversold` is NaN or the books are not `whole`, the night is taken to be sold at least to
    its limit. A `cap` is held to the night's exact distribution, which may lower the `limit`.
    """
    shortfall, later = Shortfall.from_columns(nights), practice.later_walk(nights)
    table = quantiles(shortfall, ((cap or 1) - later) / (1 - later)).set_axis(nights.index)
    safe, unknown = table.pop("safe"), np.isnan(oversold) | ~np.asarray(whole)
    table["overbook"] = pd.array(np.minimum(limit, safe) if cap else limit, "Int64")
    allowed = table["overbook"].to_numpy("float64", na_value=np.nan)
    sold = np.where(unknown, np.fmax(allowed, oversold), oversold)
    now = np.where(np.isnan(sold), np.nan, shortfall.chance(np.less, sold))
    return table.assign(
        walk_chance=now + (1 - now) * np.where(unknown, 1, full) * later,
        walk_chance_now=np.where(unknown, np.nan, now),
    )


def spread_over_scopes(forecasts: pd.DataFrame, nights: pd.DataFrame) -> pd.DataFrame:
    """Return each scope's own forecast, beside the other columns of its night in `nights`."""
    keys = ["property", "night", "horizon"]
    own = quantiles(Shortfall.from_columns(forecasts), 0).drop(columns="safe")
    table = forecasts.reset_index(drop=True).join(own)
    table["revenue_at_risk"] = table["forecast"] * table["price"]
    shared = nights[[*keys, *nights.columns.difference(table.columns, sort=False)]]
    return table.merge(shared, on=keys, how="left").astype({"on_books": "int64"})


def advice(
    ahead: "Outlook", costs: Costs, cap: float | None, capacity: np.ndarray, whole: np.ndarray
) -> tuple[pd.DataFrame, Practice]:
    """Return a row for each of the outlook's, and the practice behind its limits.

    `capacity` is NaN for a row without one, and `whole` tells whether it counts the whole house.
    `can_sell` is below zero on a night that is oversold beyond its limit.
    """
    books, forecasts, until = ahead.model.books, ahead.forecasts, ahead.learned_until
    given, capacity = capacity, np.where(whole, capacity, np.nan)
    deciding = (forecasts["scope"] == books.scope()).to_numpy()
    nights = forecasts[deciding]
    busy, day = books.properties.isin(nights["property"]), int(day_number(nights["night"]).min())
    coming, shape = range(day, day + len(nights) // busy.sum()), (-1, busy.sum())
    first = min(ahead.refits, default=until)

    practice = practise(ahead.market, range(first, until - GRACE + 1), costs, cap)
    share, risk = practice.shares["forecast"], tolerated_risk(costs, cap)
    limit = todays_limits(replace(ahead.model, far=None), busy, coming, share, risk).ravel()

    horizons = [int(series["horizon"].iloc[0]) for series in ahead.practised]
    farthest = max([len(coming), *horizons])
    curves = occupancy_curves(books, busy, range(first, coming.stop), farthest)
    misses = {
        horizon: replayed_occupancy(curves, series, ahead.refits).misses
        for horizon, series in zip(horizons, ahead.practised, strict=True)
    }
    shortfall, on_books = Shortfall.from_columns(nights), nights["on_books"].to_numpy()
    net, variance, rooms = (
        column.reshape(shape)
        for column in (on_books - shortfall.expected(), shortfall.spread(), capacity[deciding])
    )
    occupancy = coming_occupancy(curves, coming, until, net, variance, rooms, misses)
    oversold, full = on_books - given[deciding], occupancy.chance_of(full_from(rooms)).ravel()
    limits = limit_table(nights, limit, practice, cap, oversold, full, whole[deciding])
    slept = pd.DataFrame(occupancy.columns(), nights.index)
    slept.loc[~whole[deciding]] = np.nan
    slept = slept.astype({"occupancy_low": "Int64", "occupancy_high": "Int64"})

    table = spread_over_scopes(forecasts, nights.join([limits, slept]))
    table = table.assign(
        capacity=pd.array(capacity, "Int64"),
        can_sell=table["overbook"] + pd.array(capacity, "Int64") - table["on_books"],
        walk_chance_now=table["walk_chance_now"].where(deciding),
    )
    names = "property night scope horizon on_books forecast low high overbook walk_chance capacity"
    return table[
        [*names.split(), "can_sell", "walk_chance_now", *slept, "revenue_at_risk"]
    ], practice

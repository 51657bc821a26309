"""A user's repeated searches for one trip, merged into one row."""

import numpy as np
import pandas as pd
import pyarrow as pa

from innsight.study.recommend.view import BOOKINGS, CLICKS, RELEVANCE
from innsight.table.searches.description import LogRoles
from innsight.table.searches.scan import database

# `turn` orders events by time and then by position, so the last of a trip is one and the same
# whichever thread finds it. An event without a user is a trip of its own.
MERGE = """
    SELECT max(turn) AS last, sum(booked)::FLOAT AS bookings, sum(1 - booked)::FLOAT AS clicks
    FROM events
    WHERE used
    GROUP BY if(who < 0, -1 - turn, who), destination, check_in, check_out, cluster
"""


def backwards(events: pd.DataFrame, roles: LogRoles) -> np.ndarray:
    """Return which searches check out before they check in."""
    days = (np.asarray(events[name], "datetime64[D]") for name in (roles.check_out, roles.check_in))
    return np.asarray(np.less(*days))


def merged(
    events: pd.DataFrame, used: np.ndarray, roles: LogRoles, click: float
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Return the position of each trip's last event, in order of time, and the trip's counts.

    A trip is a user, a destination, two dates and a cluster, among the events that are `used`.
    It is dated by its last event, so whatever takes trips before a moment takes no later event.
    """
    seconds = np.asarray(events[roles.time], "datetime64[s]").view("int64")
    labels = {"who": roles.user, "destination": roles.destination, "cluster": roles.cluster}
    columns = {
        "turn": (seconds - seconds.min()) * len(events) + np.arange(len(events)),
        "used": used,
        "booked": events[roles.booked].to_numpy(),
        "check_in": np.asarray(events[roles.check_in], "datetime64[D]"),
        "check_out": np.asarray(events[roles.check_out], "datetime64[D]"),
        **{alias: events[name].cat.codes.to_numpy() for alias, name in labels.items()},
    }
    with database() as connection:
        connection.register("events", pa.table(columns))
        found = connection.execute(MERGE).fetchnumpy()
    order = np.argsort(found["last"])
    bookings, clicks = (np.asarray(found[name])[order] for name in ("bookings", "clicks"))
    counts = {BOOKINGS: bookings, CLICKS: clicks, RELEVANCE: bookings + np.float32(click) * clicks}
    return np.asarray(found["last"])[order] % len(events), counts

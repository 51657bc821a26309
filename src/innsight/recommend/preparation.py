"""Events as rows of codes and numbers. All that is fitted is fitted on the training events."""

from collections import Counter
from copy import copy
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa

from innsight.errors import UserError
from innsight.recommend.counts import looked_up, modes
from innsight.recommend.settings import TOP, Preparing
from innsight.recommend.view import (
    AHEAD,
    BOOKINGS,
    CLICKS,
    COMPONENT,
    DERIVED,
    MONTH,
    NIGHTS,
    RELEVANCE,
    SEARCHER,
    WEEKDAY,
    YEAR,
)
from innsight.study.splits import Chronological
from innsight.table import schema
from innsight.table.searches.description import Known, LogDescription, LogRoles
from innsight.table.searches.events import database, printed

MOST_CLUSTERS = 500
# `turn` orders events by time and then by position, so the last of a trip is one and the same
# whichever thread finds it. An event without a user is a trip of its own.
MERGE = """
    SELECT max(turn) AS last, sum(booked)::FLOAT AS bookings, sum(1 - booked)::FLOAT AS clicks
    FROM events
    WHERE used
    GROUP BY if(who < 0, -1 - turn, who), destination, check_in, check_out, cluster
"""


def trip_fields(events: pd.DataFrame, roles: LogRoles) -> dict[str, np.ndarray]:
    """Return DERIVED. They are empty without dates, and where check-out precedes check-in."""
    searched, first, last = (
        np.asarray(events[name], "datetime64[D]")
        for name in (roles.time, roles.check_in, roles.check_out)
    )
    first = np.where(last < first, np.datetime64("NaT", "D"), first)
    day, undated = np.timedelta64(1, "D"), np.isnat(first)
    months = first.astype("datetime64[M]").view("int64")

    def dated(values: np.ndarray) -> np.ndarray:
        return np.where(undated, np.float32("nan"), values.astype("float32"))

    return {
        NIGHTS: dated((last - first) / day),
        AHEAD: dated((first - searched) / day),
        MONTH: dated(months % 12 + 1),
        YEAR: dated(months // 12 + 1970),
        WEEKDAY: dated((first.view("int64") + 3) % 7),  # Monday is 0
    }


class Preparation:
    """The training trips, oldest first, and the means to prepare any other search alike."""

    def __init__(
        self,
        events: pd.DataFrame,
        training: np.ndarray,
        destinations: pd.DataFrame | None,
        description: LogDescription,
        boundary: Known,
        settings: Preparing,
    ) -> None:
        self.description, self.roles = description, description.roles
        self.boundary, self.known = boundary, description.known_by(boundary)
        self.filled: Counter[str] = Counter()  # cells, over all that has been prepared
        roles = self.roles
        used = training & ~backwards(events, roles)
        if not TOP <= (clusters := events[roles.cluster][used].nunique()) <= MOST_CLUSTERS:
            raise UserError(
                f'Column "{roles.cluster}" has {clusters:,} different values before the cutoff, '
                f"and a recommender takes from {TOP} to {MOST_CLUSTERS:,}. Set a later cutoff if "
                "they are too few, or group the hotels if they are too many."
            )
        last, counts = merged(events, used, roles, settings.click)
        labels = events.select_dtypes("category")
        self.labels = {name: _present(labels[name].array[last]) for name in labels}
        self.clusters = printed(self.labels[roles.cluster])
        trips = self._coded(events, last).assign(**counts)

        numbers = [n for n in description.known_by("search") if trips.dtypes.get(n) == "float32"]
        destination = trips[roles.destination].to_numpy()
        self.usual = {name: _usual(destination, trips[name]) for name in (*numbers, *DERIVED)}
        self.components = None
        if destinations is not None:
            self.components = Components(
                destinations, trips, self.labels[roles.destination], roles, settings.components
            )
        self.trips = self._filled(trips, events[roles.destination].array[last])

    def without_trips(self) -> "Preparation":
        bare = copy(self)
        bare.trips, bare.filled = pd.DataFrame(), Counter()
        return bare

    def searches(self, events: pd.DataFrame) -> pd.DataFrame:
        """Return a prepared row for each event, in order. None is merged or set aside."""
        rows = self._coded(events, slice(None))
        rows[SEARCHER] = events[self.roles.user].cat.codes.to_numpy()
        return self._filled(rows, events[self.roles.destination].array)

    def _coded(self, events: pd.DataFrame, at: np.ndarray | slice) -> pd.DataFrame:
        roles = self.roles
        dates = events[[roles.time, roles.check_in, roles.check_out]].iloc[at]
        columns = {roles.time: dates[roles.time].to_numpy(), **trip_fields(dates, roles)}
        for name in events.columns.difference(dates.columns, sort=False):
            values = events[name].array[at]
            if name in self.labels:
                columns[name] = np.asarray(values.set_categories(self.labels[name]).codes)
            elif name == schema.ROW or self.description.columns[name].kind == "number":
                columns[name] = np.asarray(values)
        return pd.DataFrame(columns, copy=False)

    def _filled(self, rows: pd.DataFrame, labels: pd.Categorical) -> pd.DataFrame:
        destination = rows[self.roles.destination].to_numpy()
        for name, (by_destination, overall) in self.usual.items():
            if (empty := rows[name].isna().to_numpy()).any():
                rows.loc[empty, name] = looked_up(by_destination, destination[empty], overall)
                self.filled[name] += int(empty.sum())
        if self.components is None:
            return rows
        components, missing = self.components.of(labels, rows[[n for n in self.known if n in rows]])
        self.filled["destination features"] += missing
        return rows.assign(**components)


def _present(labels: pd.Categorical) -> pd.Index:
    counts = np.bincount(labels.codes[labels.codes >= 0], minlength=len(labels.categories))
    return labels.categories[counts > 0]


def _usual(destination: np.ndarray, values: pd.Series) -> tuple[np.ndarray, float]:
    """Return the commonest value at each destination, and of all."""
    codes, distinct = pd.factorize(values.to_numpy(), sort=True)
    overall = float(distinct[np.bincount(codes[codes >= 0]).argmax()]) if len(distinct) else 0.0
    return looked_up(distinct, modes(destination, codes), overall), overall


def divided(
    events: pd.DataFrame, roles: LogRoles, cutoff: date | None, test_share: float
) -> tuple[date, np.ndarray, np.ndarray]:
    """Return the cutoff, a mask of the events before it, and one of the bookings from it on.

    Without a cutoff, it is the day from which `test_share` of the events follow.
    """
    times = events[roles.time]
    first = Chronological(cutoff, test_share).first_test_day(times.to_frame(schema.ARRIVAL))
    before = times.to_numpy() < first
    later = ~before & (events[roles.booked].to_numpy() == 1)
    if not (before.any() and later.any()):
        raise UserError(
            f"The cutoff {first} leaves {before.sum():,} events before it and {later.sum():,} "
            f"bookings after it, and both are needed. The log runs from {times.min():%Y-%m-%d} to "
            f"{times.max():%Y-%m-%d}: set cutoff to a day between them."
        )
    return date.fromisoformat(str(first)), before, later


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
        trips = connection.execute(MERGE).fetchnumpy()
    order = np.argsort(trips["last"])
    bookings, clicks = (np.asarray(trips[name])[order] for name in ("bookings", "clicks"))
    counts = {BOOKINGS: bookings, CLICKS: clicks, RELEVANCE: bookings + np.float32(click) * clicks}
    return np.asarray(trips["last"])[order] % len(events), counts


class Components:
    """Fitted on the destinations of the training trips, whose labels by code are `labels`.

    A table of no more than `count` features is taken as already reduced.
    """

    def __init__(
        self,
        table: pd.DataFrame,
        trips: pd.DataFrame,
        labels: pd.Index,
        roles: LogRoles,
        count: int,
    ) -> None:
        table = table.set_index(roles.destination).dropna(how="all").dropna(how="all", axis=1)
        trained = table.index.isin(labels)
        if not trained.any():
            raise UserError(
                f'destinations: no "{roles.destination}" of that table occurs before the cutoff. '
                "Give the table that belongs to this log."
            )
        values = table.fillna(table[trained].mean()).fillna(0).to_numpy("float64")
        self.explained = np.nan  # the share of the variance that the components keep
        if values.shape[1] > count:
            from sklearn.decomposition import PCA

            pca = PCA(min(count, int(trained.sum())), svd_solver="covariance_eigh")
            values = pca.fit(values[trained]).transform(values)
            self.explained = float(pca.explained_variance_ratio_.sum())
        self.index, self.values = table.index, values.astype("float32")
        self.names = [f"{COMPONENT} {n + 1}" for n in range(values.shape[1])]
        self.roles, self.wide = roles, list(roles.places[:2])

        destination = trips[roles.destination].to_numpy()
        self.usual = {name: modes(destination, trips[name].to_numpy()) for name in self.wide}
        seen = pd.DataFrame(self._of(labels), columns=self.names).assign(**self.usual).dropna()
        self.mean = seen[self.names].mean().to_numpy("float32")
        self.means = seen[(seen[self.wide] >= 0).all(axis=1)].groupby(self.wide)[self.names].mean()

    def _of(self, labels: pd.Index) -> np.ndarray:
        return looked_up(self.values, self.index.get_indexer(labels), np.nan)

    def of(self, labels: pd.Categorical, rows: pd.DataFrame) -> tuple[dict[str, np.ndarray], int]:
        """Return the components of each row's destination, and how many rows had none.

        Those get the mean for their two widest places: as `rows` has them, or else the
        destination's usual ones. Failing that they get the mean of all.
        """
        values = looked_up(self._of(labels.categories), labels.codes, np.nan)
        missing = np.isnan(values[:, 0])
        destination = rows[self.roles.destination].to_numpy()[missing]
        places = {
            name: rows[name].to_numpy()[missing]
            if name in rows
            else looked_up(usual, destination, -1)
            for name, usual in self.usual.items()
        }
        means = pd.DataFrame(places).join(self.means, on=self.wide)[self.names].to_numpy("float32")
        values[missing] = np.where(np.isnan(means), self.mean, means)
        return dict(zip(self.names, values.T, strict=True)), int(missing.sum())

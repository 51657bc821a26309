"""Events as rows of codes and numbers. All that is fitted is fitted on the training events."""

from collections import Counter

import numpy as np
import pandas as pd

from innsight.errors import UserError
from innsight.study.recommend.destinations import Components
from innsight.study.recommend.settings import TOP, Preparing
from innsight.study.recommend.tally import looked_up, modes
from innsight.study.recommend.trips import backwards, merged
from innsight.study.recommend.view import AHEAD, DERIVED, MONTH, NIGHTS, SEARCHER, WEEKDAY, YEAR
from innsight.table import schema
from innsight.table.searches.description import Known, LogDescription, LogRoles
from innsight.table.searches.events import printed

MOST_CLUSTERS = 500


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
        self.known = description.known_by(boundary)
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

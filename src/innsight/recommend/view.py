"""The columns of a prepared log, those of them that a model is shown, and their statistics."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from innsight.table.searches.description import Known, LogDescription, LogRoles

NIGHTS, AHEAD, MONTH, YEAR, WEEKDAY = "@nights", "@days ahead", "@month", "@year", "@weekday"
DERIVED = (NIGHTS, AHEAD, MONTH, YEAR, WEEKDAY)  # month, year and weekday are those of check-in
BOOKINGS, CLICKS, RELEVANCE = "@bookings", "@clicks", "@relevance"
MERGED = (BOOKINGS, CLICKS, RELEVANCE)  # over a trip's events, so as late as its outcome
SEARCHER = "@searcher"  # a code for each user of the searches, also one without a past trip
COMPONENT = "@destination component"
MOST_ROWS = 500_000  # that correlations are taken from


@dataclass(frozen=True)
class View:
    """What a model is shown of a search. It sees every column of the trips that are past."""

    roles: LogRoles
    clusters: int
    labels: tuple[str, ...]  # coded from 0, and -1 where empty or not seen in training
    numbers: tuple[str, ...]
    components: tuple[str, ...]
    leaky: bool  # whether the boundary admits what identifies the hotel

    @property
    def columns(self) -> list[str]:
        return [*self.labels, *self.numbers, *self.components]

    def shown(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Return who searches and the admitted columns, and nothing else."""
        return rows[[self.roles.user, *self.columns]]


def view_of(description: LogDescription, boundary: Known, trips: pd.DataFrame) -> View:
    """Return the view at a boundary, of the prepared `trips` that a model will learn from."""
    roles = description.roles
    kinds = {name: description.columns[name].kind for name in description.known_by(boundary)}
    kinds |= dict.fromkeys({roles.destination, *roles.places} & set(kinds), "category")
    kinds.pop(roles.user)
    late = MERGED if boundary == "outcome" else ()
    return View(
        roles,
        int(trips[roles.cluster].max()) + 1,
        tuple(name for name, kind in kinds.items() if kind == "category"),
        (*(name for name, kind in kinds.items() if kind == "number"), *DERIVED, *late),
        tuple(name for name in trips if name.startswith(COMPONENT)),
        boundary in ("distance", "outcome"),
    )


def oversampled(cluster: np.ndarray, quantile: float, seed: int) -> np.ndarray:
    """Return every position, with repeats that bring rarer clusters to this quantile of size."""
    rng, counts = np.random.default_rng(seed), np.bincount(cluster)
    wanted = int(np.quantile(counts[counts > 0], quantile))
    rare = np.flatnonzero((counts > 0) & (counts < wanted))
    repeats = [rng.choice(np.flatnonzero(cluster == each), wanted - counts[each]) for each in rare]
    return np.sort(np.concatenate([np.arange(len(cluster)), *repeats]))


def sampled(rows: pd.DataFrame, most: int, seed: int) -> pd.DataFrame:
    """Return at most `most` of the rows, in their order."""
    drawn = np.random.default_rng(seed).choice(len(rows), min(most, len(rows)), replace=False)
    return rows.take(np.sort(drawn))


def correlations(trips: pd.DataFrame, view: View) -> pd.DataFrame:
    """Return Pearson's r of the shown columns, the merged counts and the cluster.

    Labels count as their codes, which follow the order of numeric labels.
    """
    names = [*view.columns, *MERGED, view.roles.cluster]
    return sampled(trips, MOST_ROWS, 0)[names].corr().round(6)


def distribution(trips: pd.DataFrame, view: View, labels: pd.Index) -> pd.DataFrame:
    """Return `cluster`, `bookings` and `clicks`, the most booked first."""
    cluster = trips[view.roles.cluster].to_numpy()
    bookings, clicks = (np.bincount(cluster, trips[n]).astype("int64") for n in (BOOKINGS, CLICKS))
    table = pd.DataFrame({"cluster": labels, "bookings": bookings, "clicks": clicks})
    return table.sort_values(["bookings", "clicks"], ascending=False, kind="stable")

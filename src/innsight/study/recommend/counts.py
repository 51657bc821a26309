"""What was chosen before: overall, in the hotel's place and at the destination."""

from typing import Self

import numpy as np
import pandas as pd

from innsight.study.recommend.settings import Models
from innsight.study.recommend.tally import Tally, looked_up, modes
from innsight.study.recommend.view import RELEVANCE, View


def smoothed(counts: np.ndarray, prior: np.ndarray, weight: float) -> np.ndarray:
    """Return each row's shares, drawn towards `prior` as if it had been seen `weight` times."""
    return np.asarray((counts + weight * prior) / (counts.sum(axis=1, keepdims=True) + weight))


class Recommender:
    """A model: `fit` it on past trips, and `scores` ranks the clusters for shown searches."""

    def __init__(self, view: View, settings: Models, threads: int = 1) -> None:
        self.view, self.roles, self.settings, self.threads = view, view.roles, settings, threads

    def fit(self, trips: pd.DataFrame) -> Self:
        raise NotImplementedError

    def scores(self, searches: pd.DataFrame) -> np.ndarray:
        """Return a row for each search and a column for each cluster. Higher is better."""
        raise NotImplementedError

    def importance(self) -> dict[str, float]:
        """Return each input's share in the model's splits, for the models that have any."""
        return {}

    def tally(self, trips: pd.DataFrame, *columns: str, weights: np.ndarray | None = None) -> Tally:
        """Return the trips' relevance, or other `weights`, by these columns and by cluster."""
        weights = trips[RELEVANCE].to_numpy() if weights is None else weights
        cluster = trips[self.roles.cluster].to_numpy()
        return Tally(trips, columns, cluster, weights, self.view.clusters)


class Popular(Recommender):
    """The same clusters for everyone."""

    def fit(self, trips: pd.DataFrame) -> Self:
        totals = np.bincount(trips[self.roles.cluster], trips[RELEVANCE], self.view.clusters) + 0.01
        self.overall = (totals / totals.sum()).astype("float32")
        return self

    def scores(self, searches: pd.DataFrame) -> np.ndarray:
        return np.tile(self.overall, (len(searches), 1))


class AtDestination(Popular):
    """The clusters most chosen at the destination. Those most chosen anywhere break ties."""

    def fit(self, trips: pd.DataFrame) -> Self:
        self.there = self.tally(trips, self.roles.destination)
        return super().fit(trips)

    def scores(self, searches: pd.DataFrame) -> np.ndarray:
        return smoothed(self.there.at(searches).astype("float64"), self.overall, 0.01)


class Counts(Popular):
    """Shares on a ladder from the widest place to the destination within its narrowest place.

    Each rung is drawn towards the one before, so a rare destination leans on its surroundings.
    Where the hotel's places are not shown, the destination's usual ones stand in.
    """

    def fit(self, trips: pd.DataFrame) -> Self:
        roles, smoothing = self.roles, self.settings.smoothing
        destination = trips[roles.destination].to_numpy()
        self.usual = {name: modes(destination, trips[name].to_numpy()) for name in roles.places}
        rungs = [((name,), smoothing.place) for name in roles.places]
        narrowest = (roles.destination, roles.places[-1])
        self.ladder = [
            (self.tally(trips, *columns), weight)
            for columns, weight in (
                *rungs,
                (narrowest[: 1 + (roles.places[-1] in self.view.labels)], smoothing.destination),
            )
        ]
        return super().fit(trips)

    def placed(self, searches: pd.DataFrame) -> pd.DataFrame:
        """Return the searches with the destination's usual places where theirs are unknown."""
        destination = searches[self.roles.destination].to_numpy()
        places = {}
        for name, usual in self.usual.items():
            shown = np.asarray(searches.get(name, -1))
            places[name] = np.where(shown >= 0, shown, looked_up(usual, destination, -1))
        return searches.assign(**places)

    def rungs(self, searches: pd.DataFrame) -> list[tuple[np.ndarray, np.ndarray]]:
        """Return each rung's counts and smoothed shares, for `placed` searches."""
        shares, found = self.overall, []
        for tally, weight in self.ladder:
            counts = tally.at(searches)
            shares = smoothed(counts, shares, weight)
            found.append((counts, shares))
        return found

    def scores(self, searches: pd.DataFrame) -> np.ndarray:
        return self.rungs(self.placed(searches))[-1][1]

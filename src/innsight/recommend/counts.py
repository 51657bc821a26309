"""Counts of what was chosen under any key, and the recommenders that need nothing more."""

from collections.abc import Sequence
from typing import Self, TypeVar

import numpy as np
import pandas as pd
from scipy.sparse import coo_array, csr_array, diags_array

from innsight.recommend.settings import Models
from innsight.recommend.view import RELEVANCE, View

M = TypeVar("M", bound="Model")
MIXER = np.uint64(0x9E3779B97F4A7C15)
ANYWHERE, NEARBY = 30, 5  # like destinations: of all, and in the same narrowest place
APART = 1000.0  # the distance that keeps two places apart, in standard deviations
REACH = 1.5  # the distance over which a nearby destination's weight falls by a factor of e


def summed(
    rows: np.ndarray, columns: np.ndarray, weights: np.ndarray, shape: tuple[int, int]
) -> csr_array:
    """Return the weights added up in each cell. Codes below 0 are left out."""
    if not (known := (rows >= 0) & (columns >= 0)).all():
        rows, columns, weights = rows[known], columns[known], weights[known]
    cells = (rows.astype("int32", copy=False), columns.astype("int32", copy=False))
    return coo_array((weights.astype("float32", copy=False), cells), shape).tocsr()


def size(codes: np.ndarray | pd.Series) -> int:
    """Return how many values codes from 0 can take, given the highest."""
    return max(int(codes.max()), 0) + 1


def looked_up(values: np.ndarray, codes: np.ndarray, unknown: float) -> np.ndarray:
    """Return `values[codes]`, with `unknown` for a code that is below 0 or past the end."""
    padded = np.concatenate([values, np.full((1, *values.shape[1:]), unknown, values.dtype)])
    return np.asarray(padded[np.where((codes >= 0) & (codes < len(values)), codes, -1)])


def modes(groups: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Return each group's commonest code, the lowest of equals, or -1 where it has none."""
    shape = (size(groups), size(codes))
    cells = summed(groups, codes, np.ones(len(codes), "float32"), shape).tocoo()
    order = np.lexsort((cells.col, -cells.data, cells.row))
    present, first = np.unique(cells.row[order], return_index=True)
    commonest = np.full(shape[0], -1, "int32")
    commonest[present] = cells.col[order][first]
    return commonest


class Tally:
    """A weight for each cluster under each combination of some columns' values."""

    def __init__(
        self,
        rows: pd.DataFrame,
        columns: Sequence[str],
        cluster: np.ndarray,
        weights: np.ndarray,
        clusters: int,
    ) -> None:
        self.columns = list(columns)
        keys, known = self._keys(rows)
        codes, distinct = pd.factorize(keys)
        self.index = pd.Index(distinct)
        shape = (len(distinct) + 1, clusters)  # the last row stays empty, for unknown keys
        self.sums = summed(np.where(known, codes, -1), cluster, weights, shape)

    def _keys(self, rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Return a 64-bit hash of each row's values, and whether the row has a key at all.

        It has none without its first label or without a number. A later label may be empty: a
        destination whose market is never given still has its counts.
        """
        keys, known = np.zeros(len(rows), "uint64"), np.ones(len(rows), bool)
        first = next((name for name in self.columns if rows[name].dtype.kind != "f"), None)
        for name in self.columns:
            values = rows[name].to_numpy()
            if values.dtype.kind == "f":
                known &= ~np.isnan(values)
                values = values.astype("float32").view("uint32")
            elif name == first:
                known &= values >= 0
            keys *= MIXER
            keys += values.astype("uint64")
        keys[~known] = 0
        return keys, known

    def at(self, rows: pd.DataFrame) -> np.ndarray:
        """Return a row of weights for each of `rows`: zeros where its key was never seen."""
        keys, known = self._keys(rows)
        return np.asarray(self.sums[np.where(known, self.index.get_indexer(keys), -1)].toarray())

    def first_rows(self, rows: pd.DataFrame) -> np.ndarray:
        """Return the position of the first row with each key."""
        keys, known = self._keys(rows)
        return np.asarray(np.flatnonzero(known)[~pd.Index(keys[known]).duplicated()])


class Together:
    """How much more often than by chance two clusters share a key, such as a user or a place."""

    def __init__(self, tally: Tally) -> None:
        self.tally, strength = tally, csr_array(tally.sums.sqrt())
        shares = diags_array(1 / np.maximum(strength.sum(axis=1), 1)) @ strength
        pairs = (strength.T @ shares).toarray()
        np.fill_diagonal(pairs, 0)
        chance = np.outer(pairs.sum(axis=1), pairs.sum(axis=0)) / max(pairs.sum(), 1)
        self.lift = ((pairs + 0.5) / (chance + 0.5)).astype("float32")

    def at(self, searches: pd.DataFrame) -> np.ndarray:
        """Return each cluster's mean lift over the clusters of the search's key, or 1 for none."""
        strength = np.sqrt(self.tally.at(searches))
        total = csr_array(strength) @ self.lift
        return np.asarray((total + 1) / (strength.sum(axis=1, keepdims=True) + 1))


class LikeDestinations:
    """The clusters chosen at the destinations whose components are closest to a search's."""

    def __init__(self, trips: pd.DataFrame, view: View, tally: Tally) -> None:
        from sklearn.neighbors import KDTree

        self.columns = [*view.components, view.roles.places[-1]]
        first = trips[[view.roles.destination, *self.columns]].take(tally.first_rows(trips))
        self.strength = np.sqrt(tally.at(first))
        spread = first[list(view.components)].std(ddof=0).replace(0, 1).to_numpy()
        self.scale = np.append(1 / spread, APART)
        points = first[self.columns].to_numpy() * self.scale
        self.anywhere, self.nearby = KDTree(points[:, :-1]), KDTree(points)

    def at(self, searches: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Return weights by cluster, from like destinations anywhere and from those nearby."""
        points, back = np.unique(searches[self.columns].to_numpy(), axis=0, return_inverse=True)
        points, most = points * self.scale, len(self.strength)
        like = self.anywhere.query(points[:, :-1], min(ANYWHERE, most), return_distance=False)
        distance, near = self.nearby.query(points, min(NEARBY, most))
        weights = np.exp(-distance / REACH).astype("float32")[..., None]
        anywhere = sum(self.strength[column] for column in like.T)
        return np.asarray(anywhere)[back], (self.strength[near] * weights).sum(axis=1)[back]


def smoothed(counts: np.ndarray, prior: np.ndarray, weight: float) -> np.ndarray:
    """Return each row's shares, drawn towards `prior` as if it had been seen `weight` times."""
    return np.asarray((counts + weight * prior) / (counts.sum(axis=1, keepdims=True) + weight))


class Model:
    """A recommender: `fit` it on past trips, and `scores` ranks the clusters for shown searches."""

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

    def part(self, kind: type[M], trips: pd.DataFrame) -> M:
        """Return a model of this kind for the same `trips`, fitted now unless this holds one."""
        held = (model for model in self.parts() if isinstance(model, kind))
        return next(held, None) or kind(self.view, self.settings, self.threads).fit(trips)

    def parts(self) -> list["Model"]:
        return [self]

    def tally(self, trips: pd.DataFrame, *columns: str, weights: np.ndarray | None = None) -> Tally:
        """Return the trips' relevance, or other `weights`, by these columns and by cluster."""
        weights = trips[RELEVANCE].to_numpy() if weights is None else weights
        cluster = trips[self.roles.cluster].to_numpy()
        return Tally(trips, columns, cluster, weights, self.view.clusters)


class Popular(Model):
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
        shares, rungs = self.overall, []
        for tally, weight in self.ladder:
            counts = tally.at(searches)
            shares = smoothed(counts, shares, weight)
            rungs.append((counts, shares))
        return rungs

    def scores(self, searches: pd.DataFrame) -> np.ndarray:
        return self.rungs(self.placed(searches))[-1][1]

"""Implicit-feedback ALS, of users by clusters and of users by destinations.

What a user chose before stays in the ranking, as people go back to hotels. A user without a past
gets the clusters most chosen at the destination.
"""

from typing import Self

import numpy as np
import pandas as pd
from implicit.cpu.als import AlternatingLeastSquares
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

from innsight.recommend.counts import AtDestination, size, smoothed, summed
from innsight.recommend.view import RELEVANCE

PAIRS_A_THREAD = 500_000  # on fewer pairs of user and item, threads mostly wait for each other


class ClusterAls(AtDestination):
    def fit(self, trips: pd.DataFrame) -> Self:
        super().fit(trips)
        self.factors = self._clusters(trips)
        return self

    def _clusters(self, trips: pd.DataFrame) -> np.ndarray:
        """Fit the users' factors, and return the clusters'."""
        return self._factorised(trips, self.roles.cluster, self.view.clusters)

    def _factorised(self, trips: pd.DataFrame, item: str, items: int) -> np.ndarray:
        als, user = self.settings.als, trips[self.roles.user].to_numpy()
        shape = (size(user), items)
        liked = csr_matrix(summed(user, trips[item].to_numpy(), trips[RELEVANCE].to_numpy(), shape))
        liked.data = 1 + als.confidence * np.log1p(liked.data)
        with threadpool_limits(1, "blas"):
            model = AlternatingLeastSquares(
                als.factors,
                als.regularization,
                iterations=als.iterations,
                num_threads=min(self.threads, 1 + liked.nnz // PAIRS_A_THREAD),
                random_state=self.settings.seed,
            )
            model.fit(liked, show_progress=False)
        self.users, self.active = model.user_factors, np.diff(liked.indptr) > 0
        return np.asarray(model.item_factors)

    def affinity(self, searches: pd.DataFrame) -> np.ndarray:
        """Return how much each search's user likes each cluster, or NaN for a new user."""
        user = searches[self.roles.user].to_numpy()
        known = (user >= 0) & (user < len(self.active))
        known[known] = self.active[user[known]]
        liking = np.full((len(user), self.view.clusters), np.nan, "float32")
        liking[known] = np.einsum("uf,cf->uc", self.users[user[known]], self.factors)
        return liking

    def scores(self, searches: pd.DataFrame) -> np.ndarray:
        affinity = self.affinity(searches)
        return np.where(np.isnan(affinity), super().scores(searches), affinity)


class DestinationAls(ClusterAls):
    """A user's liking for each destination, spread over the clusters that are chosen there."""

    def _clusters(self, trips: pd.DataFrame) -> np.ndarray:
        name = self.roles.destination
        every = pd.DataFrame({name: np.arange(size(trips[name]))})
        shares = smoothed(self.there.at(every), self.overall, 1)
        self.places = self._factorised(trips, name, len(every))
        return np.asarray(np.einsum("dc,df->cf", shares, self.places))

    def destinations(self, user: int) -> np.ndarray:
        """Return every destination's code, those that a known user likes best first."""
        return np.argsort(-(self.places @ self.users[user]), kind="stable")

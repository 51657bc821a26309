"""Borrowing from what is alike: clusters that go together, and destinations with like features."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, diags_array
from sklearn.neighbors import KDTree

from innsight.study.recommend.tally import Tally
from innsight.study.recommend.view import View

ANYWHERE, NEARBY = 30, 5  # like destinations: of all, and in the same narrowest place
APART = 1000.0  # the distance that keeps two places apart, in standard deviations
REACH = 1.5  # the distance over which a nearby destination's weight falls by a factor of e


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

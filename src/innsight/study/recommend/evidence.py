"""What past trips say of each cluster for a search: the hybrid's features."""

from collections.abc import Iterator
from typing import Self

import numpy as np
import pandas as pd

from innsight.study.recommend.als import ClusterAls, DestinationAls
from innsight.study.recommend.classifiers import LogisticRegression
from innsight.study.recommend.counts import Counts, smoothed
from innsight.study.recommend.likeness import LikeDestinations, Together
from innsight.study.recommend.view import RELEVANCE

HALF_LIFE = 90  # days, of the recent counts
USER_PRIOR = 2  # bookings' worth of weight that the crowd has against a user's own past
LIKE_PRIOR = 20
CLUSTER = "which cluster it is"


class Evidence(Counts):
    """The ladder of counts, with the user's history, ALS scores and content features."""

    def fit(self, trips: pd.DataFrame) -> Self:
        super().fit(trips)
        roles, alike = self.roles, (self.view, self.settings, self.threads)
        place, there = roles.places[-1], self.ladder[-1][0].columns
        age = (trips[roles.time].max() - trips[roles.time]) / pd.Timedelta(days=1)
        recent = trips[RELEVANCE].to_numpy() * np.exp2(-age.to_numpy("float32") / HALF_LIFE)
        once = np.ones(len(trips), "float32")
        self.trips_in_place = self.tally(trips, place, weights=once)
        self.trips_there = self.tally(trips, *there, weights=once)
        self.recent_there = self.tally(trips, *there, weights=recent)
        self.own = self.tally(trips, roles.user)
        self.own_in_place = self.tally(trips, roles.user, place)
        self.own_recent = self.tally(trips, roles.user, place, weights=recent)
        self.together = {
            "goes with the place's clusters": Together(self.trips_in_place),
            "goes with the destination's clusters": Together(self.trips_there),
            "goes with the user's clusters": Together(self.own),
        }
        self.als = {
            "ALS, users by clusters": ClusterAls(*alike).fit(trips),
            "ALS, users by destinations": DestinationAls(*alike).fit(trips),
        }
        self.content = LogisticRegression(*alike).fit(trips)
        self.like = None
        if self.view.components:
            self.like = LikeDestinations(trips, self.view, self.trips_there)
        return self

    def described(
        self, searches: pd.DataFrame, count: int
    ) -> tuple[np.ndarray, np.ndarray, dict[str, np.ndarray]]:
        """Return `count` candidates for each search, their smoothed shares and their features.

        The candidates lead by the counts and the user's own past. All have one shape.
        """
        searches = self.placed(searches)
        rungs = self.rungs(searches)
        shares = rungs[-1][1]
        personal = smoothed(self.own_in_place.at(searches), shares, USER_PRIOR)
        promise = personal * (1 + np.minimum(self.own.at(searches), 1))
        candidates = np.argsort(-promise, axis=1, kind="stable")[:, :count]

        def taken(values: np.ndarray) -> np.ndarray:
            spread = np.broadcast_to(values, shares.shape)
            return np.take_along_axis(spread, candidates, 1).astype("float32", copy=False)

        features = {name: taken(values) for name, values in self._features(searches, rungs)}
        return candidates, taken(shares), features

    def _features(
        self, searches: pd.DataFrame, rungs: list[tuple[np.ndarray, np.ndarray]]
    ) -> Iterator[tuple[str, np.ndarray]]:
        """Yield values by search and cluster. Many are ratios to the share that they refine."""
        weight = self.settings.smoothing
        (in_place, place), (there, shares) = rungs[-2:]
        wider = rungs[-3][1] if len(rungs) > 2 else self.overall
        yield CLUSTER, np.arange(self.view.clusters)
        yield "share overall", self.overall
        for name, (_, share) in zip([*self.roles.places, "the destination"], rungs, strict=True):
            yield f"share in {name}", share
        yield "relevance in the place", in_place
        yield "relevance at the destination", there
        yield "all relevance at the destination", there.sum(axis=1, keepdims=True)
        yield "destination against its place", shares / place

        by_trips = smoothed(self.trips_in_place.at(searches), wider, weight.place)
        yield "trips in the place", by_trips / place
        by_trips = smoothed(self.trips_there.at(searches), by_trips, weight.destination)
        yield "trips to the destination", by_trips / shares
        lately = smoothed(self.recent_there.at(searches), shares, weight.place)
        yield "lately at the destination", lately / shares

        own, own_in_place = self.own.at(searches), self.own_in_place.at(searches)
        yield "user's share", smoothed(own, self.overall, USER_PRIOR) / self.overall
        yield "user's relevance in the place", own_in_place
        yield "user's share in the place", smoothed(own_in_place, shares, USER_PRIOR) / shares
        yield "user lately in the place", self.own_recent.at(searches)

        for name, together in self.together.items():
            yield name, together.at(searches)
        for name, als in self.als.items():
            yield name, als.affinity(searches)
        yield "suits the search's fields", self.content.scores(searches) / self.overall
        if self.like:
            anywhere, nearby = self.like.at(searches)
            yield "like destinations", smoothed(anywhere, self.overall, LIKE_PRIOR) / self.overall
            yield "like destinations nearby", smoothed(nearby, place, weight.destination) / shares

"""The hybrid recommender: a ranker over the evidence of the simpler ones."""

from collections.abc import Iterator
from typing import Any, Self

import lightgbm
import numpy as np
import pandas as pd
from scipy.special import softmax
from tqdm import tqdm

from innsight.errors import UserError
from innsight.recommend.als import ClusterAls, DestinationAls
from innsight.recommend.classifiers import LogisticRegression
from innsight.recommend.counts import Counts, LikeDestinations, Model, Together, smoothed
from innsight.recommend.ranking import chunks
from innsight.recommend.view import BOOKINGS, RELEVANCE, sampled

HALF_LIFE = 90  # days, of the recent counts
USER_PRIOR = 2  # bookings' worth of weight that the crowd has against a user's own past
LIKE_PRIOR = 20
CLUSTER = "which cluster it is"
ONLY_HISTORY = 0.3  # the share of bookings, the oldest, that is never an example
FEWEST_EXAMPLES = 50
LARGEST = 700  # the exponent up to which a sum of candidates stays finite
BOOSTING = {
    "min_sum_hessian_in_leaf": 10,
    "lambda_l2": 50,
    "feature_fraction": 0.5,
    "max_bin": 63,
    "cat_smooth": 30,
    "num_threads": 1,  # the examples are bounded, and threads stall whenever a core is taken
    "force_col_wise": True,
    "verbose": -1,
}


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


def windows(
    trips: pd.DataFrame, time: str, count: int
) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """Yield the trips before a moment and the booked trips that follow it, the latest first.

    `trips` is in order of time. Trips of one instant stay on one side.
    """
    times, booked = trips[time].to_numpy(), np.flatnonzero(trips[BOOKINGS] > 0)
    if not len(booked):
        return
    at = np.linspace(ONLY_HISTORY, 1, count, endpoint=False) * len(booked)
    starts = np.unique(np.searchsorted(times, times[booked[at.astype("int64")]]))
    for start, stop in reversed(list(zip(starts, [*starts[1:], len(trips)], strict=True))):
        if start > 0:
            yield trips.iloc[:start], trips.take(booked[(booked >= start) & (booked < stop)])


class Hybrid(Model):
    """The trees learn what to add to the logarithm of a candidate's smoothed share.

    Each example is described by `Evidence` fitted before its window, as a later search will be.
    """

    def fit(self, trips: pd.DataFrame) -> Self:
        ranker = self.settings.ranker
        with tqdm(desc="Hybrid", total=ranker.windows + 2, unit=" steps", delay=2) as progress:
            examples, wanted = [], ranker.bookings
            for past, booked in windows(trips, self.roles.time, ranker.windows):
                if wanted > 0:
                    examples += self._examples(past, sampled(booked, wanted, self.settings.seed))
                    wanted -= len(booked)
                progress.update()
            if (count := sum(len(chosen) for _, _, chosen in examples)) < FEWEST_EXAMPLES:
                raise UserError(
                    f"The hybrid learns from bookings that follow earlier events, and needs "
                    f"{FEWEST_EXAMPLES} before the cutoff; this log gives {count}. Set a later "
                    "cutoff, or choose model=counts."
                )
            self.booster = self._boosted(*map(np.concatenate, zip(*examples, strict=True)))
            progress.update()
            self.evidence = self._evidence(trips)
            progress.update()
        return self

    def _evidence(self, trips: pd.DataFrame) -> Evidence:
        return Evidence(self.view, self.settings, self.threads).fit(trips)

    def _described(
        self, evidence: Evidence, searches: pd.DataFrame
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        candidates, shares, features = evidence.described(searches, self.settings.ranker.candidates)
        self.names = list(features)
        return candidates, np.log(shares), np.stack(list(features.values()), axis=2)

    def _examples(self, past: pd.DataFrame, booked: pd.DataFrame) -> list[tuple[np.ndarray, ...]]:
        """Return inputs, offsets and choices of the bookings whose cluster is a candidate."""
        evidence, examples = self._evidence(past), []
        for rows in chunks(booked, self.view):
            candidates, offsets, inputs = self._described(evidence, self.view.shown(rows))
            chosen = candidates == rows[self.roles.cluster].to_numpy()[:, None]
            examples.append(tuple(part[chosen.any(axis=1)] for part in (inputs, offsets, chosen)))
        return examples

    def _boosted(self, inputs: np.ndarray, offsets: np.ndarray, chosen: np.ndarray) -> Any:
        gradient, hessian = np.empty((2, *chosen.shape), "float32")

        def cross_entropy(raw: np.ndarray, _: object) -> tuple[np.ndarray, np.ndarray]:
            # scipy's softmax takes several times as long on rows this short.
            p = raw.reshape(chosen.shape) + offsets
            np.exp(np.clip(p, -LARGEST, LARGEST, out=p), out=p)
            p /= np.einsum("sc->s", p)[:, None]
            np.subtract(p, chosen, out=gradient)
            np.multiply(p, 1 - p, out=hessian)
            return gradient.ravel(), hessian.ravel()

        ranker = self.settings.ranker
        parameters = BOOSTING | {
            "objective": cross_entropy,
            "num_leaves": ranker.leaves,
            "learning_rate": ranker.rate,
            "seed": self.settings.seed,
        }
        rows = lightgbm.Dataset(
            inputs.reshape(chosen.size, -1),
            chosen.ravel(),
            categorical_feature=[self.names.index(CLUSTER)],
        )
        return lightgbm.train(parameters, rows, ranker.trees)

    def scores(self, searches: pd.DataFrame) -> np.ndarray:
        candidates, offsets, inputs = self._described(self.evidence, searches)
        raw = self.booster.predict(inputs.reshape(candidates.size, -1), num_threads=self.threads)
        shares = np.zeros((len(searches), self.view.clusters))
        np.put_along_axis(shares, candidates, softmax(raw.reshape(offsets.shape) + offsets, 1), 1)
        return shares

    def parts(self) -> list[Model]:
        return [self, self.evidence, *self.evidence.als.values()]

    def importance(self) -> dict[str, float]:
        gain = self.booster.feature_importance("gain")
        return dict(zip(self.names, (gain / (gain.sum() or 1)).tolist(), strict=True))

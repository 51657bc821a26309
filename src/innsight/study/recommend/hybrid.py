"""LightGBM ranks each search's candidate clusters by the evidence of earlier trips."""

from collections.abc import Iterator
from typing import Any, Self

import lightgbm
import numpy as np
import pandas as pd
from scipy.special import softmax
from tqdm import tqdm

from innsight.errors import UserError
from innsight.study.recommend.counts import Recommender
from innsight.study.recommend.evidence import CLUSTER, Evidence
from innsight.study.recommend.ranking import chunks
from innsight.study.recommend.sampling import sampled
from innsight.study.recommend.view import BOOKINGS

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


class Hybrid(Recommender):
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
        evidence, found = self._evidence(past), []
        for rows in chunks(booked, self.view):
            candidates, offsets, inputs = self._described(evidence, self.view.shown(rows))
            chosen = candidates == rows[self.roles.cluster].to_numpy()[:, None]
            found.append(tuple(part[chosen.any(axis=1)] for part in (inputs, offsets, chosen)))
        return found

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
        found = np.zeros((len(searches), self.view.clusters))
        np.put_along_axis(found, candidates, softmax(raw.reshape(offsets.shape) + offsets, 1), 1)
        return found

    def importance(self) -> dict[str, float]:
        gain = self.booster.feature_importance("gain")
        return dict(zip(self.names, (gain / (gain.sum() or 1)).tolist(), strict=True))

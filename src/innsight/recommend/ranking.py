"""The best clusters for each search, and how good they are."""

from typing import TypeVar

import numpy as np
import pandas as pd
from tqdm import tqdm

from innsight.recommend.counts import Model, Tally
from innsight.recommend.results import RankingScores
from innsight.recommend.settings import TOP
from innsight.recommend.view import RELEVANCE, View
from innsight.study.bootstrap import ALL, Bootstrap, Estimate, Rows

CELLS = 2_000_000  # searches times clusters that are scored at once
UNITS = 2000  # users are resampled in at most this many groups, which bounds the cost
R = TypeVar("R", bound=RankingScores)


def chunks(rows: pd.DataFrame, view: View) -> list[pd.DataFrame]:
    step = CELLS // view.clusters
    return [rows.iloc[start : start + step] for start in range(0, len(rows), step)]


def top(scores: np.ndarray) -> np.ndarray:
    """Return the TOP clusters of each row, best first, and the lower code first among equals."""
    return np.argsort(-scores, axis=1, kind="stable")[:, :TOP].astype("int16")


def best(model: Model, searches: pd.DataFrame) -> np.ndarray:
    """Return the model's clusters for each search. It is shown only what its view admits."""
    parts = tqdm(chunks(model.view.shown(searches), model.view), "Ranking", unit=" parts", delay=2)
    return np.concatenate([top(model.scores(rows)) for rows in parts])


def leak_of(trips: pd.DataFrame, view: View) -> Tally | None:
    """Return the clusters of past trips by their values in the `pinpoint` columns, if any."""
    if not view.roles.pinpoint:
        return None
    cluster, relevance = (trips[name].to_numpy() for name in (view.roles.cluster, RELEVANCE))
    return Tally(trips, view.roles.pinpoint, cluster, relevance, view.clusters)


def pinpointed(
    ranked: np.ndarray, leak: Tally | None, searches: pd.DataFrame, view: View
) -> tuple[np.ndarray, int]:
    """Return `ranked` with the leak put first, and how many searches it reaches."""
    if leak is None:
        return ranked, 0
    ranked, reached = ranked.copy(), 0
    for rows in chunks(searches.reset_index(drop=True), view):
        seen = leak.at(rows).astype("float64")
        scores = np.zeros_like(seen)
        np.put_along_axis(scores, ranked[rows.index], 1 / np.arange(1, TOP + 1), axis=1)
        ranked[rows.index] = top(np.where(seen > 0, 2 + seen, scores))
        reached += int(seen.any(axis=1).sum())
    return ranked, reached


def gains(best: np.ndarray, booked: np.ndarray) -> dict[str, np.ndarray]:
    """Return what each search adds to the scores that are means. `best` has a row of clusters."""
    hits, rank = best == booked[:, None], np.arange(1, best.shape[1] + 1)
    return {
        "map_at_5": (hits / rank).sum(axis=1),
        "recall_at_5": hits.sum(axis=1).astype("float64"),
        "ndcg_at_5": (hits / np.log2(rank + 1)).sum(axis=1),
        "accuracy": hits[:, 0].astype("float64"),
    }


def weighted(
    first: np.ndarray, booked: np.ndarray, weights: np.ndarray | None = None
) -> dict[str, float]:
    """Return F1 and precision of the first choice: means over clusters, by how often booked."""
    weights = np.ones(len(booked)) if weights is None else weights
    if not weights.sum() > 0:
        return dict.fromkeys(("f1", "precision"), np.nan)
    bins = max(int(first.max()), int(booked.max())) + 2  # one more for a cluster never seen, -1
    true, named = (np.bincount(codes + 1, weights, bins) for codes in (booked, first))
    right = np.bincount(booked + 1, weights * (first == booked), bins)
    by_cluster = {
        "f1": 2 * right / np.maximum(true + named, 1),
        "precision": right / np.maximum(named, 1),
    }
    return {name: float((true * score).sum() / true.sum()) for name, score in by_cluster.items()}


def by_user(user: np.ndarray, seed: int) -> Bootstrap:
    """Return resamples that keep a user's bookings together. A code below 0 is nobody."""
    return Bootstrap(np.where(user >= 0, user, np.arange(len(user))) % UNITS, seed=seed)


def estimates(
    bootstrap: Bootstrap, best: np.ndarray, booked: np.ndarray, rows: Rows = ALL
) -> dict[str, Estimate]:
    """Return all six scores of the searches at `rows`."""
    best, booked = best[rows], booked[rows].astype("int64")
    first = best[:, 0].astype("int64")
    means = {name: bootstrap.mean(gain, rows) for name, gain in gains(best, booked).items()}

    def of(name: str) -> Estimate:
        return bootstrap.of(lambda weights: weighted(first, booked, weights)[name], rows)

    return means | {name: of(name) for name in ("f1", "precision")}


def scored(kind: type[R], scores: dict[str, Estimate], **fields: object) -> R:
    """Return the scores as a `kind`, with their intervals and its further `fields`."""
    ends = {name: score.interval() for name, score in scores.items()}
    intervals = {name: (each.low, each.high) for name, each in ends.items()}
    values = {name: score.value for name, score in scores.items()}
    return kind.model_validate({**values, "intervals": intervals, **fields})

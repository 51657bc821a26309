"""How good recommendations are, given the one cluster that was booked."""

from typing import Any

import numpy as np

from innsight.study.bootstrap import ALL, Bootstrap, Estimate, Rows

UNITS = 2000  # users are resampled in at most this many groups, which bounds the cost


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
    found = {name: bootstrap.mean(gain, rows) for name, gain in gains(best, booked).items()}

    def of(name: str) -> Estimate:
        return bootstrap.of(lambda weights: weighted(first, booked, weights)[name], rows)

    return found | {name: of(name) for name in ("f1", "precision")}


def summarised(scores: dict[str, Estimate]) -> dict[str, Any]:
    """Return each score's value, and under `intervals` the ends of each one's 95% interval."""
    ends = {name: score.summary() for name, score in scores.items()}
    intervals = {name: [each["low"], each["high"]] for name, each in ends.items()}
    return {**{name: score.value for name, score in scores.items()}, "intervals": intervals}

"""From a model's scores to each search's best clusters."""

import numpy as np
import pandas as pd
from tqdm import tqdm

from innsight.study.recommend.counts import Recommender
from innsight.study.recommend.settings import TOP
from innsight.study.recommend.tally import Tally
from innsight.study.recommend.view import RELEVANCE, View

CELLS = 2_000_000  # searches times clusters that are scored at once


def chunks(rows: pd.DataFrame, view: View) -> list[pd.DataFrame]:
    step = CELLS // view.clusters
    return [rows.iloc[start : start + step] for start in range(0, len(rows), step)]


def top(scores: np.ndarray) -> np.ndarray:
    """Return the TOP clusters of each row, best first, and the lower code first among equals."""
    return np.argsort(-scores, axis=1, kind="stable")[:, :TOP].astype("int16")


def best(model: Recommender, searches: pd.DataFrame) -> np.ndarray:
    """Return the model's clusters for each search. It is shown only what its view admits."""
    parts = tqdm(chunks(model.view.shown(searches), model.view), "Ranking", unit=" parts", delay=2)
    return np.concatenate([top(model.scores(rows)) for rows in parts])


def pinpointed(
    ranked: np.ndarray, trips: pd.DataFrame, searches: pd.DataFrame, view: View
) -> tuple[np.ndarray, int]:
    """Return `ranked` with the leak put first, and how many searches it reaches.

    The leak is the clusters of past trips with the same values in the `pinpoint` columns.
    """
    if not view.roles.pinpoint:
        return ranked, 0
    cluster, relevance = (trips[name].to_numpy() for name in (view.roles.cluster, RELEVANCE))
    tally = Tally(trips, view.roles.pinpoint, cluster, relevance, view.clusters)
    ranked, reached = ranked.copy(), 0
    for rows in chunks(searches.reset_index(drop=True), view):
        seen = tally.at(rows).astype("float64")
        scores = np.zeros_like(seen)
        np.put_along_axis(scores, ranked[rows.index], 1 / np.arange(1, TOP + 1), axis=1)
        ranked[rows.index] = top(np.where(seen > 0, 2 + seen, scores))
        reached += int(seen.any(axis=1).sum())
    return ranked, reached

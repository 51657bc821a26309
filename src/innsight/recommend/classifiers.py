"""Recommenders that classify a search, and the matrix that they learn from."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import softmax
from tqdm import tqdm

from innsight.recommend.counts import Model, Popular, looked_up
from innsight.recommend.settings import Forest, Logistic
from innsight.recommend.view import RELEVANCE, View, oversampled, sampled

BINS = 8  # of a number, by quantile
MOST_VALUES, FEWEST_ROWS = 2000, 5  # of a label; the rarer values are pooled
QUANTILE_ROWS = 200_000
BATCH = 1024


class Design:
    """Codes each shown column from 0 to below its entry in `sizes`."""

    def __init__(self, trips: pd.DataFrame, view: View) -> None:
        self.common = {name: _common(trips[name].to_numpy()) for name in view.labels}
        some = trips.iloc[:: len(trips) // QUANTILE_ROWS + 1]
        self.edges = {name: _edges(some[name]) for name in (*view.numbers, *view.components)}
        self.sizes = {name: int(codes.max(initial=0)) + 1 for name, codes in self.common.items()}
        self.sizes |= {name: len(edges) + 1 for name, edges in self.edges.items()}

    def codes(self, rows: pd.DataFrame, name: str) -> np.ndarray:
        if name in self.common:
            return looked_up(self.common[name], rows[name].to_numpy(), 0)
        return np.asarray(np.searchsorted(self.edges[name], rows[name].to_numpy()), "int8")


def _common(codes: np.ndarray) -> np.ndarray:
    """Return a new code from 1 for each common code, and 0 for the others."""
    counts = np.bincount(codes[codes >= 0])
    kept = np.argsort(-counts, kind="stable")[: min(MOST_VALUES, (counts >= FEWEST_ROWS).sum())]
    recoded = np.zeros(len(counts), "int16")
    recoded[kept] = np.arange(1, len(kept) + 1)
    return recoded


def _edges(values: pd.Series) -> np.ndarray:
    edges = values.quantile(np.arange(1, BINS + 1) / BINS, "lower").dropna()
    return np.unique(edges.to_numpy("float32"))


def training_rows(
    trips: pd.DataFrame, cluster: str, settings: Logistic | Forest, seed: int
) -> pd.DataFrame:
    """Return a bounded sample of the trips, with rare clusters oversampled if that is asked for."""
    trips = sampled(trips, settings.rows, seed)
    if settings.oversample:
        return trips.take(oversampled(trips[cluster].to_numpy(), 0.5, seed))
    return trips


class LogisticRegression(Popular):
    """Softmax regression on one-hot columns, with rows weighted by relevance.

    AdaGrad takes a few passes over sparse float32 batches, where a full-batch solver takes a
    hundred over dense doubles. The few passes are also what keeps it from overfitting.
    """

    def fit(self, trips: pd.DataFrame) -> Self:
        settings, seed = self.settings.logistic, self.settings.seed
        trips = training_rows(trips, self.roles.cluster, settings, seed)
        super().fit(trips)
        self.design = Design(trips, self.view)
        inputs, cluster = self.one_hot(trips), trips[self.roles.cluster].to_numpy()
        relevance = trips[RELEVANCE].to_numpy()
        self.weights = np.zeros((inputs.shape[1], self.view.clusters), "float32")
        squares = np.ones_like(self.weights)
        rng, steps = np.random.default_rng(seed), len(trips) // BATCH + 1
        for _ in tqdm(range(settings.passes), "Logistic regression", unit=" passes", delay=2):
            for rows in np.array_split(rng.permutation(len(trips)), steps):
                batch = inputs[rows]
                errors = self._shares(batch)
                errors[np.arange(len(rows)), cluster[rows]] -= 1
                gradient = batch.T @ (errors * relevance[rows, None])
                squares += gradient**2
                self.weights -= settings.rate * gradient / np.sqrt(squares)
        return self

    def one_hot(self, rows: pd.DataFrame) -> csr_array:
        starts = np.cumsum([0, *self.design.sizes.values()], dtype="int32")
        codes = np.column_stack([self.design.codes(rows, name) for name in self.design.sizes])
        cells = (np.ones(codes.size, "float32"), (codes + starts[:-1]).ravel())
        ends = np.arange(0, codes.size + 1, codes.shape[1])
        return csr_array((*cells, ends), (len(rows), starts[-1]))

    def _shares(self, inputs: csr_array) -> np.ndarray:
        return np.asarray(softmax(inputs @ self.weights + np.log(self.overall), axis=1))

    def scores(self, searches: pd.DataFrame) -> np.ndarray:
        return self._shares(self.one_hot(searches))


class Tree:
    """One of scikit-learn's as plain arrays, which outlast its versions."""

    def __init__(self, grown: Any) -> None:
        self.children = np.column_stack([grown.children_left, grown.children_right]).astype("int32")
        self.column, self.threshold = grown.feature.astype("int32"), grown.threshold.copy()
        self.shares = csr_array(grown.value[:, 0] * (self.children[:, :1] < 0))  # of the leaves

    def at(self, inputs: np.ndarray) -> np.ndarray:
        """Return the shares of the leaf that each row reaches."""
        node, rows = np.zeros(len(inputs), "int32"), np.arange(len(inputs))
        while len(rows := rows[self.children[node[rows], 0] >= 0]):
            right = inputs[rows, self.column[node[rows]]] > self.threshold[node[rows]]
            node[rows] = self.children[node[rows], right.astype("int8")]
        return np.asarray(self.shares[node].toarray())


class RandomForest(Model):
    """scikit-learn's forest, with labels as plain numbers, as it is usually run on this log."""

    def fit(self, trips: pd.DataFrame) -> Self:
        from sklearn.ensemble import RandomForestClassifier

        settings, seed = self.settings.forest, self.settings.seed
        trips = training_rows(trips, self.roles.cluster, settings, seed)
        forest = RandomForestClassifier(
            settings.trees, max_depth=settings.depth, n_jobs=self.threads, random_state=seed
        )
        forest.fit(self._inputs(trips), trips[self.roles.cluster].to_numpy())
        self.trees = [Tree(each.tree_) for each in forest.estimators_]
        self.classes, self.gains = forest.classes_, forest.feature_importances_.tolist()
        return self

    def _inputs(self, rows: pd.DataFrame) -> np.ndarray:
        return np.asarray(rows[self.view.columns].fillna(-1), "float32")

    def scores(self, searches: pd.DataFrame) -> np.ndarray:
        shares = np.zeros((len(searches), self.view.clusters))
        inputs = self._inputs(searches)
        shares[:, self.classes] = sum(tree.at(inputs) for tree in self.trees)
        return shares / len(self.trees)

    def importance(self) -> dict[str, float]:
        return dict(zip(self.view.columns, self.gains, strict=True))

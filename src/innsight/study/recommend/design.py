"""Searches as codes of bounded range, for the models that learn a weight for each value."""

import numpy as np
import pandas as pd

from innsight.study.recommend.tally import looked_up
from innsight.study.recommend.view import View

BINS = 8  # of a number, by quantile
MOST_VALUES, FEWEST_ROWS = 2000, 5  # of a label; the rarer values are pooled
QUANTILE_ROWS = 200_000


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

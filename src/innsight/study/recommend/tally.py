"""Sums by key, such as the relevance of each cluster at each destination."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.sparse import coo_array, csr_array

MIXER = np.uint64(0x9E3779B97F4A7C15)


def summed(
    rows: np.ndarray, columns: np.ndarray, weights: np.ndarray, shape: tuple[int, int]
) -> csr_array:
    """Return the weights added up in each cell. Codes below 0 are left out."""
    if not (known := (rows >= 0) & (columns >= 0)).all():
        rows, columns, weights = rows[known], columns[known], weights[known]
    cells = (rows.astype("int32", copy=False), columns.astype("int32", copy=False))
    return coo_array((weights.astype("float32", copy=False), cells), shape).tocsr()


def size(codes: np.ndarray | pd.Series) -> int:
    """Return how many values codes from 0 can take, given the highest."""
    return max(int(codes.max()), 0) + 1


def looked_up(values: np.ndarray, codes: np.ndarray, unknown: float) -> np.ndarray:
    """Return `values[codes]`, with `unknown` for a code that is below 0 or past the end."""
    padded = np.concatenate([values, np.full((1, *values.shape[1:]), unknown, values.dtype)])
    return np.asarray(padded[np.where((codes >= 0) & (codes < len(values)), codes, -1)])


def modes(groups: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Return each group's commonest code, the lowest of equals, or -1 where it has none."""
    shape = (size(groups), size(codes))
    cells = summed(groups, codes, np.ones(len(codes), "float32"), shape).tocoo()
    order = np.lexsort((cells.col, -cells.data, cells.row))
    present, first = np.unique(cells.row[order], return_index=True)
    found = np.full(shape[0], -1, "int32")
    found[present] = cells.col[order][first]
    return found


class Tally:
    """A weight for each cluster under each combination of some columns' values."""

    def __init__(
        self,
        rows: pd.DataFrame,
        columns: Sequence[str],
        cluster: np.ndarray,
        weights: np.ndarray,
        clusters: int,
    ) -> None:
        self.columns = list(columns)
        keys, known = self._keys(rows)
        codes, distinct = pd.factorize(keys)
        self.index = pd.Index(distinct)
        shape = (len(distinct) + 1, clusters)  # the last row stays empty, for unknown keys
        self.sums = summed(np.where(known, codes, -1), cluster, weights, shape)

    def _keys(self, rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Return a 64-bit hash of each row's values, and whether the row has a key at all.

        It has none without its first label or without a number. A later label may be empty: a
        destination whose market is never given still has its counts.
        """
        keys, known = np.zeros(len(rows), "uint64"), np.ones(len(rows), bool)
        first = next((name for name in self.columns if rows[name].dtype.kind != "f"), None)
        for name in self.columns:
            values = rows[name].to_numpy()
            if values.dtype.kind == "f":
                known &= ~np.isnan(values)
                values = values.astype("float32").view("uint32")
            elif name == first:
                known &= values >= 0
            keys *= MIXER
            keys += values.astype("uint64")
        keys[~known] = 0
        return keys, known

    def at(self, rows: pd.DataFrame) -> np.ndarray:
        """Return a row of weights for each of `rows`: zeros where its key was never seen."""
        keys, known = self._keys(rows)
        return np.asarray(self.sums[np.where(known, self.index.get_indexer(keys), -1)].toarray())

    def first_rows(self, rows: pd.DataFrame) -> np.ndarray:
        """Return the position of the first row with each key."""
        keys, known = self._keys(rows)
        return np.asarray(np.flatnonzero(known)[~pd.Index(keys[known]).duplicated()])

"""One number for each row's values, to find equal rows within and across tables.

Saved models and the sheets of `predict` hold such keys, so their values must never change.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from pandas.util import hash_array

from innsight.table.values import identities

ROWS_AT_ONCE = 32_768  # few enough for hashing's many passes to stay in the processor's cache
EMPTY = np.uint64(2**64 - 1)


def _hasher(column: pd.Series) -> Callable[[slice], np.ndarray]:
    """Return the function that hashes some rows of the column, however they are spelled."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes = column.array.codes
        each = np.append(identities(column.cat.categories), EMPTY)
        return lambda rows: each.take(codes[rows])
    if column.dtype.kind == "M":
        seconds = column.to_numpy("datetime64[s]")
        return lambda rows: hash_array(seconds[rows])
    values = column.array

    def hashed(rows: slice) -> np.ndarray:
        # Adding zero turns -0.0 into 0.0, and every kind of NaN becomes one value.
        numbers = np.asarray(values[rows].astype("float64")) + 0.0
        return np.asarray(hash_array(np.fmin(numbers, np.inf)))

    return hashed


def row_keys(frame: pd.DataFrame, columns: list[str]) -> np.ndarray:
    """Return a 64-bit hash of each row's typed values, the same in any table that holds them."""
    keys, hashers = np.zeros(len(frame), "uint64"), [_hasher(frame[name]) for name in columns]
    for start in range(0, len(frame), ROWS_AT_ONCE):
        rows = slice(start, start + ROWS_AT_ONCE)
        for hashed in hashers:
            keys[rows] = hash_array(keys[rows]) ^ hashed(rows)
    return keys


def _runs(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the order that sorts the keys, and where in it each run of equal ones starts."""
    order = np.argsort(keys)
    ordered = keys[order]
    return order, np.flatnonzero(np.append(len(keys) > 0, ordered[1:] != ordered[:-1]))


def key_groups(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a number for each row's key, from 0 in order of appearance, and their first rows.

    It sorts, which on millions of keys takes half the time and memory of pandas' hash tables.
    """
    order, starts = _runs(keys)
    first = np.empty_like(order)
    first[order] = np.minimum.reduceat(order, starts).repeat(np.diff(starts, append=len(keys)))
    leads = first == np.arange(len(keys))
    return (leads.cumsum() - 1)[first], np.flatnonzero(leads)


def group_sizes(keys: np.ndarray) -> np.ndarray:
    """Return, for each row, how many rows have its key."""
    order, starts = _runs(keys)
    lengths, sizes = np.diff(starts, append=len(keys)), np.empty_like(order)
    sizes[order] = lengths.repeat(lengths)
    return sizes


def matched(wanted: pd.Series | np.ndarray, among: pd.Series | np.ndarray) -> np.ndarray:
    """Return where each wanted key is, or -1. The rooms that share a key pair off in order."""
    codes, _ = pd.factorize(pd.concat([pd.Series(wanted), pd.Series(among)]))
    mine, theirs = np.split(codes, [len(wanted)])
    mine_order, their_order = (np.argsort(keys, kind="stable") for keys in (mine, theirs))
    mine, theirs = mine[mine_order], theirs[their_order]
    earlier = np.arange(len(mine)) - np.searchsorted(mine, mine)
    at = np.searchsorted(theirs, mine) + earlier
    there = (mine >= 0) & (at < np.searchsorted(theirs, mine, "right"))
    positions = np.full(len(mine), -1)
    positions[mine_order[there]] = their_order[at[there]]
    return positions

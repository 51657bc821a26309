"""One number for each row's values, to find equal rows within and across tables."""

import numpy as np
import pandas as pd

from innsight.table.values import spelling_key


def _canonical(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.rename_categories(spelling_key(column.cat.categories))
    if column.dtype.kind == "M":
        return column.astype("datetime64[s]")
    # Adding zero turns -0.0 into 0.0, and every kind of NaN becomes one value.
    return (column.astype("float64") + 0.0).fillna(np.inf)


def row_keys(frame: pd.DataFrame, columns: list[str]) -> np.ndarray:
    """Return a 64-bit hash of each row's typed values, the same in any table that holds them."""
    keys = np.zeros(len(frame), "uint64")
    for name in columns:
        cells = pd.util.hash_pandas_object(_canonical(frame[name]), index=False).to_numpy()
        keys = pd.util.hash_array(keys) ^ cells
    return keys


def group_sizes(keys: np.ndarray) -> np.ndarray:
    """Return, for each row, how many rows have its key."""
    groups, _ = pd.factorize(keys)
    return np.asarray(np.bincount(groups)[groups])

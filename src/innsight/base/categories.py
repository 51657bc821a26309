"""Categoricals that stay cheap when nearly every row has a value of its own, as ids do."""

import numpy as np
import pandas as pd
import pyarrow as pa


def categorical(codes: np.ndarray, texts: pa.Array) -> pd.Series:
    """Return the distinct `texts` at these codes, empty at -1."""
    # As from a pickle. The constructor would prove them distinct, which takes gigabytes for ids.
    dtype = pd.CategoricalDtype()
    dtype.__setstate__({"categories": pd.Index(texts, dtype="str"), "ordered": False})
    return pd.Series(pd.Categorical.from_codes(codes, dtype=dtype, validate=False))


def from_arrow(column: pa.ChunkedArray) -> pd.Series:
    """Return what `to_pandas` does, in memory that can be written to."""
    kind = column.type
    if not pa.types.is_dictionary(kind) or kind.ordered or kind.value_type != pa.string():
        return column.to_pandas().copy()
    coded = column.combine_chunks()
    return categorical(coded.indices.fill_null(-1).to_numpy().copy(), coded.dictionary)

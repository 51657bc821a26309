"""Which bookings stand or fall together."""

import numpy as np
import pandas as pd

from innsight.study.keys import row_keys
from innsight.table import schema

WEEK_BEFORE = 7  # days in which alike bookings show that several on one day are chance


def party_keys(
    bookings: pd.DataFrame, categories: list[str], twins: np.ndarray, group: pd.Series | None = None
) -> np.ndarray:
    """Return a key that the rooms of one party share. Later bookings change no earlier party.

    A party has one `group` id and day of arrival. Without an id it is booked on one day for one
    stay and is alike in all `categories`, whatever its rates and guests. Where the week before
    brought as many such bookings, that is chance, and only rows with equal `twins` keys join.
    """
    stay = [name for name in (schema.PROPERTY, schema.ARRIVAL, schema.NIGHTS) if name in bookings]
    kind, _ = pd.factorize(row_keys(bookings, [*categories, *stay]))
    booked = bookings[schema.BOOKED].fillna(bookings[schema.ARRIVAL])
    moment = kind * 2**20 + booked.to_numpy("datetime64[D]").astype("int64")
    moments, at, sizes = np.unique(moment, return_inverse=True, return_counts=True)
    earlier = sizes.cumsum() - sizes
    lately = earlier - earlier[np.searchsorted(moments, moments - WEEK_BEFORE)]
    keys = np.where((sizes > lately)[at], pd.util.hash_array(moment), twins)
    if group is None:
        return keys
    named = bookings[[schema.PROPERTY, schema.ARRIVAL]].assign(group=group)
    return np.where(group.isna(), keys, row_keys(named, list(named)))

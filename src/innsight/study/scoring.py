"""New bookings' probabilities, reasons and actions."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from innsight.study.blocks import block_columns
from innsight.study.cost_settings import Costs
from innsight.study.keys import key_groups, row_keys
from innsight.study.pricing import afforded, stakes
from innsight.study.reasons import effects_of, reasons
from innsight.study.threshold import applied
from innsight.table import schema

ROWS_AT_ONCE = 25_000
NO_ACTION = "none"


def features_of(
    model: Pipeline, bookings: pd.DataFrame, history: pd.DataFrame | None
) -> pd.DataFrame:
    """Return the model's typed features.

    A block that the history holds has the size it has there, however many of its rooms are being
    scored. A size that `bookings` give as a column stands.
    """
    features = model["rows"].transform(bookings)
    if history is None or not model["rows"].derived:
        return features
    description, columns = model["rows"].described(), model["rows"].columns
    for name, alike in block_columns(description, columns).items():
        if name not in bookings:
            keys = row_keys(bookings, alike)
            block, first = key_groups(keys)
            past = pd.Index(keys[first]).get_indexer(row_keys(history, alike))
            sizes = np.bincount(past[past >= 0], minlength=len(first))[block]
            features[name] = np.where(sizes, sizes, features[name])
    return features


def scored(
    model: Pipeline, features: pd.DataFrame, count: int, cores: int = 1
) -> Iterator[pd.DataFrame]:
    """Yield `probability` and `count` reasons for the rows in order, a batch at a time."""
    effects = effects_of(model["model"])

    def batch_from(start: int) -> pd.DataFrame:
        batch = features.iloc[start : start + ROWS_AT_ONCE]
        codes = model["codes"].transform(batch)
        why = reasons(model, batch, effects(codes), count) if count else {}
        return pd.DataFrame({"probability": model["model"].predict_proba(codes)[:, 1], **why})

    with ThreadPoolExecutor(cores) as pool:
        yield from pool.map(batch_from, range(0, len(features), ROWS_AT_ONCE))


def actions(
    bookings: pd.DataFrame, p: np.ndarray, costs: Costs, chosen: dict[str, Any]
) -> pd.Categorical:
    """Return `costs.action` or NO_ACTION for each row. One that has cancelled needs none."""
    at_stake = stakes(bookings, costs)
    standing = (bookings[schema.OUTCOME] != 1).to_numpy()
    wanted = standing & (p >= applied(chosen, at_stake.break_even))
    allowed = afforded(bookings, at_stake.gain(p), wanted.astype("float64"), costs) > 0
    return pd.Categorical.from_codes((wanted & allowed).astype("int8"), [NO_ACTION, costs.action])

"""New bookings' probabilities, reasons and actions."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from innsight.study.blocks import block_keys
from innsight.study.cost_settings import Costs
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
    past = block_keys(history, description, columns)
    for name, keys in block_keys(bookings, description, columns).items():
        if name not in bookings:
            sizes = pd.Series(past[name]).value_counts(sort=False).reindex(keys).to_numpy()
            features[name] = np.where(np.isnan(sizes), features[name], sizes)
    return features


def scored(model: Pipeline, features: pd.DataFrame, count: int) -> Iterator[pd.DataFrame]:
    """Yield `probability` and `count` reasons for the rows in order, a batch at a time."""
    effects = effects_of(model["model"])
    for start in range(0, len(features), ROWS_AT_ONCE):
        batch = features.iloc[start : start + ROWS_AT_ONCE]
        codes = model["codes"].transform(batch)
        why = reasons(model, batch, effects(codes), count) if count else {}
        yield pd.DataFrame({"probability": model["model"].predict_proba(codes)[:, 1], **why})


def actions(
    bookings: pd.DataFrame, p: np.ndarray, costs: Costs, chosen: dict[str, Any]
) -> np.ndarray:
    """Return `costs.action` or NO_ACTION for each row. One that has cancelled needs none."""
    at_stake = stakes(bookings, costs)
    wanted = (p >= applied(chosen, at_stake.break_even)) & (
        bookings[schema.OUTCOME] != 1
    ).to_numpy()
    allowed = afforded(bookings, at_stake.gain(p), wanted.astype("float64"), costs) > 0
    return np.where(wanted & allowed, costs.action, NO_ACTION)

"""The model for use: the evaluated recipe, fitted again on later outcomes too."""

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from innsight.study.recency import recency_weights
from innsight.table import schema


def refitted(
    evaluated: Pipeline, bookings: pd.DataFrame, rows: np.ndarray, half_life: float | None
) -> Pipeline:
    """Return a new model of `rows`, with the features, parameters and calibration of `evaluated`.

    The longer history switches on no feature, such as the season, that was never evaluated.
    """
    raw, codes = clone(evaluated["rows"]), evaluated["codes"]
    tested = [*codes.columns_, *([schema.ARRIVAL] if codes.seasons_ else [])]
    features = raw.fit_transform(bookings)[tested].take(rows)
    coder = clone(codes).fit(features)
    model = clone(evaluated["model"]).fit(
        coder.transform(features),
        bookings[schema.OUTCOME].to_numpy()[rows],
        recency_weights(bookings, rows, half_life),
    )
    model.calibration_ = evaluated["model"].calibration_
    return Pipeline([("rows", raw), ("codes", coder), ("model", model)])

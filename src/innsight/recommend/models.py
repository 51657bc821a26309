"""Models by name."""

import numpy as np
import pandas as pd

from innsight.recommend.classifiers import LogisticRegression, RandomForest
from innsight.recommend.counts import AtDestination, Counts, Model, Popular
from innsight.recommend.ranking import best, leak_of, pinpointed
from innsight.recommend.settings import Family, Models
from innsight.recommend.view import View


def recommender(family: Family, view: View, settings: Models, threads: int = 1) -> Model:
    """Return an unfitted model. LightGBM and implicit are imported only if it needs them."""
    if family == "hybrid":
        from innsight.recommend.hybrid import Hybrid

        return Hybrid(view, settings, threads)
    if family in ("als", "als_destinations"):
        from innsight.recommend.als import ClusterAls, DestinationAls

        return (ClusterAls if family == "als" else DestinationAls)(view, settings, threads)
    kinds: dict[str, type[Model]] = {
        "popular": Popular,
        "destination": AtDestination,
        "counts": Counts,
        "logistic": LogisticRegression,
        "forest": RandomForest,
    }
    return kinds[family](view, settings, threads)


def recommended(model: Model, trips: pd.DataFrame, searches: pd.DataFrame) -> np.ndarray:
    """Return the clusters of a model fitted on `trips`, with the leak if its view admits it."""
    leak = leak_of(trips, model.view) if model.view.leaky else None
    return pinpointed(best(model, searches), leak, searches, model.view)[0]

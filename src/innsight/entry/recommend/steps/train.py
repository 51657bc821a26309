"""Fit the model on the trips before the cutoff, and recommend for each later booking."""

import numpy as np
import pandas as pd

from innsight.entry.about import stamped
from innsight.entry.processes import cores
from innsight.entry.recommend import paths
from innsight.entry.recommend.config import RecommendConfig
from innsight.entry.results import Results
from innsight.study.recommend.counts import Recommender
from innsight.study.recommend.models import recommended, recommender
from innsight.study.recommend.view import view_of
from innsight.table import schema
from innsight.table.searches.description import Known


def fitted(config: RecommendConfig, trips: pd.DataFrame, boundary: Known) -> Recommender:
    view = view_of(config.dataset, boundary, trips)
    return recommender(config.model, view, config, cores()).fit(trips)


def run(config: RecommendConfig, results: Results) -> None:
    trips, searches, prepared = (results[p] for p in (paths.TRIPS, paths.SEARCHES, paths.PREPARED))
    model, origin = fitted(config, trips, config.boundary), prepared["about"]
    clusters = np.array(prepared["clusters"])[recommended(model, trips, searches)]
    table = pd.DataFrame({"row": searches[schema.ROW].astype("int64"), "clusters": list(clusters)})
    results[paths.RECOMMENDATIONS] = stamped(table, origin)
    results[paths.MODEL] = {
        "about": origin,
        "model": config.model,
        "importance": dict(sorted(model.importance().items(), key=lambda pair: -pair[1])),
    }

"""Cut the log in time, and prepare the trips before the cutoff and the bookings after it."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from innsight.entry.about import labelled
from innsight.entry.recommend import paths
from innsight.entry.recommend.config import RecommendConfig
from innsight.entry.recommend.figures import profile_figure
from innsight.entry.results import Results
from innsight.study.recommend.period import divided
from innsight.study.recommend.preparation import Preparation
from innsight.study.recommend.profile import correlations, distribution
from innsight.study.recommend.trips import backwards
from innsight.study.recommend.view import MERGED, view_of
from innsight.table.searches.description import Known


def prepared(
    config: RecommendConfig, results: Results, training: np.ndarray, boundary: Known
) -> Preparation:
    events, features = results[paths.EVENTS], results[paths.DESTINATIONS]
    features = None if features.empty else features
    return Preparation(events, training, features, config.dataset, boundary, config.preparing)


def origin_of(config: RecommendConfig, times: pd.Series) -> dict[str, Any]:
    """Return the log, and the dates of the training events, whose `times` these are."""
    trained_on = [f"{time:%Y-%m-%d}" for time in (times.min(), times.max())]
    return config.about() | {"trained_on": trained_on, "dated_by": "searches"}


def run(config: RecommendConfig, results: Results) -> None:
    events, description, roles = results[paths.EVENTS], config.dataset, config.dataset.roles
    cutoff, before, later = divided(events, roles, config.cutoff, config.test_share)
    preparation = prepared(config, results, before, config.boundary)
    trips, searches = preparation.trips, preparation.searches(events[later])
    view, odd = view_of(description, config.boundary, trips), backwards(events, roles)
    origin = origin_of(config, events[roles.time][before])
    origin |= {"boundary": config.boundary, "leaky": view.leaky}
    if view.leaky:
        origin["leaks"] = [" with ".join(roles.pinpoint) + " identifies the hotel"]
    known, components = description.known_by(config.boundary), preparation.components
    withheld = {n: c.reason or c.timing for n, c in description.columns.items() if n not in known}
    matrix, clusters = correlations(trips, view), distribution(trips, view, preparation.clusters)

    results[paths.TRIPS], results[paths.SEARCHES] = trips, searches
    results[paths.PREPARED] = {
        "about": origin,
        "cutoff": cutoff.isoformat(),
        "rows": {
            "read": len(events),
            "before_cutoff": before.sum(),
            "check_out_before_check_in": odd.sum(),
            "set_aside": (odd & before).sum(),
            "trips": len(trips),
            "test": len(searches),
        },
        "filled": dict(preparation.filled),
        "components": len(view.components),
        "explained_variance": components.explained if components else None,
        "features": known,
        "withheld": withheld | dict.fromkeys(MERGED, "counts the trip's later events"),
        "clusters": preparation.clusters,
    }
    results[paths.CORRELATIONS] = labelled(matrix.reset_index(names="column"), origin)
    results[paths.CLUSTERS] = labelled(clusters, origin)
    results[paths.PROFILE_FIGURE] = partial(profile_figure, matrix, clusters, origin)

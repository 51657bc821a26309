"""Score the recommendations, beside the baselines and with the distance leak."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from innsight.entry.recommend import paths
from innsight.entry.recommend.config import RecommendConfig
from innsight.entry.recommend.figures import scores_figure
from innsight.entry.results import Results
from innsight.study.recommend.counts import AtDestination, Popular
from innsight.study.recommend.ranking import best, pinpointed
from innsight.study.recommend.scores import by_user, estimates, gains, summarised
from innsight.study.recommend.view import SEARCHER, view_of


def run(config: RecommendConfig, results: Results) -> None:
    trips, searches, prepared = (results[p] for p in (paths.TRIPS, paths.SEARCHES, paths.PREPARED))
    view = view_of(config.dataset, config.boundary, trips)
    labels = np.stack(results[paths.RECOMMENDATIONS]["clusters"])
    ranked = pd.Index(prepared["clusters"]).get_indexer(labels.ravel()).reshape(labels.shape)
    booked, user = (searches[name].to_numpy() for name in (view.roles.cluster, view.roles.user))
    bootstrap = by_user(searches[SEARCHER].to_numpy(), config.seed)
    groups = {"all": np.ones(len(user), bool), "new": user < 0, "returning": user >= 0}
    scored = {name: estimates(bootstrap, ranked, booked, rows) for name, rows in groups.items()}

    def beside(other: np.ndarray) -> dict[str, Any]:
        """Return other recommendations' scores, and their paired difference from the model's."""
        found = {name: bootstrap.mean(gain) for name, gain in gains(other, booked).items()}
        difference = found["map_at_5"] - scored["all"]["map_at_5"]
        return summarised(found | {"map_at_5_difference": difference})

    leaked, reached = pinpointed(ranked, trips, searches, view)
    model = results[paths.MODEL]
    results[paths.SCORES] = {
        "about": prepared["about"],
        "model": model["model"],
        "leaky": view.leaky,
        **{key: prepared[key] for key in ("cutoff", "rows", "features")},
        "test": summarised(scored["all"]),
        "users": {
            name: {"bookings": groups[name].sum(), **summarised(scored[name])}
            for name in ("new", "returning")
        },
        "baselines": {
            name: beside(best(kind(view, config).fit(trips), searches))
            for name, kind in (("popular", Popular), ("destination", AtDestination))
        },
        "with_distance_leak": {"share_reached": reached / len(searches), **beside(leaked)},
    }
    results[paths.SCORES_FIGURE] = partial(scores_figure, results[paths.SCORES], model)

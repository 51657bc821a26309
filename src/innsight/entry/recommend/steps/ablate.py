"""Measure each boundary, and what a random split and the leaks give the published forest."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from innsight.entry.processes import cores
from innsight.entry.recommend import paths
from innsight.entry.recommend.config import RecommendConfig
from innsight.entry.recommend.figures import ablation_figure
from innsight.entry.recommend.steps.prepare import origin_of, prepared
from innsight.entry.recommend.steps.train import fitted
from innsight.entry.results import Results
from innsight.study.recommend.period import divided
from innsight.study.recommend.published import PUBLISHED_ACCURACY, forest_protocols
from innsight.study.recommend.ranking import best, pinpointed
from innsight.study.recommend.scores import by_user, estimates, summarised
from innsight.study.recommend.view import SEARCHER
from innsight.table.searches.description import Known


def _boundary(
    config: RecommendConfig,
    results: Results,
    boundary: Known,
    before: np.ndarray,
    later: np.ndarray,
) -> Iterator[dict[str, Any]]:
    """Yield the model's scores at a boundary and, at `in_view`, with the leak added to them."""
    preparation, roles = prepared(config, results, before, boundary), config.dataset.roles
    trips, searches = preparation.trips, preparation.searches(results[paths.EVENTS][later])
    model = fitted(config, trips, boundary)
    ranked: dict[str, np.ndarray] = {boundary: best(model, searches)}
    if boundary == "in_view" and roles.pinpoint:
        ranked["distance"] = pinpointed(ranked[boundary], trips, searches, model.view)[0]
    bootstrap = by_user(searches[SEARCHER].to_numpy(), config.seed)
    for name, clusters in ranked.items():
        scores = estimates(bootstrap, clusters, searches[roles.cluster].to_numpy())
        described = {"variant": name, "leaky": name == "distance", "rows": len(searches)}
        yield described | summarised(scores)


def run(config: RecommendConfig, results: Results) -> None:
    events, description = results[paths.EVENTS], config.dataset
    cutoff, before, later = divided(events, description.roles, config.cutoff, config.test_share)
    boundaries = [
        *_boundary(config, results, "search", before, later),
        *_boundary(config, results, "in_view", before, later),
    ]
    whole = prepared(config, results, np.ones(len(events), bool), "outcome").trips
    results[paths.ABLATION] = {
        "about": origin_of(config, events[description.roles.time][before]),
        "model": config.model,
        "boundaries": boundaries,
        "published_accuracy": PUBLISHED_ACCURACY,
        "forests": list(
            forest_protocols(whole, description, np.datetime64(cutoff), config, cores())
        ),
    }
    results[paths.ABLATION_FIGURE] = partial(ablation_figure, results[paths.ABLATION])

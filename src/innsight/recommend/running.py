"""The recommender's stages."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from innsight.base.artifacts import Results
from innsight.base.legacy import labelled, stamped
from innsight.base.processes import cores
from innsight.base.results import rows_label
from innsight.recommend import stages as paths
from innsight.recommend.counts import AtDestination, Popular, Recommender
from innsight.recommend.figures import ablation_figure, profile_figure, scores_figure
from innsight.recommend.models import recommended, recommender
from innsight.recommend.preparation import (
    Preparation,
    backwards,
    correlations,
    distribution,
    divided,
)
from innsight.recommend.published import PUBLISHED_ACCURACY, forest_protocols
from innsight.recommend.ranking import best, by_user, estimates, gains, pinpointed, summarised
from innsight.recommend.settings import RecommendConfig
from innsight.recommend.view import BOOKINGS, MERGED, SEARCHER, view_of
from innsight.table import schema
from innsight.table.read import read_table
from innsight.table.searches.description import Known
from innsight.table.searches.events import batches, destination_features, events
from innsight.table.searches.simulate import SimulatedLog
from innsight.table.source import given


def run_ingest(config: RecommendConfig, results: Results) -> None:
    description, features = config.dataset, pd.DataFrame()
    if config.simulate:
        log = SimulatedLog(config.simulate.rows, config.simulate.seed)
        rows, source = log.batches(), "the simulated log"
        features = destination_features(log.destination_table(), description, source)
    else:
        path = given("data", str(config.data))
        rows, source = batches(path, description.read), str(path)
    if config.destinations:
        path = given("destinations", config.destinations)
        features = destination_features(read_table(path, description.read), description, str(path))
    results[paths.EVENTS] = events(rows, description, source)
    results[paths.DESTINATIONS] = features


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


def run_prepare(config: RecommendConfig, results: Results) -> None:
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


def fitted(config: RecommendConfig, trips: pd.DataFrame, boundary: Known) -> Recommender:
    view = view_of(config.dataset, boundary, trips)
    return recommender(config.model, view, config, cores()).fit(trips)


def run_train(config: RecommendConfig, results: Results) -> None:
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


def run_evaluate(config: RecommendConfig, results: Results) -> None:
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


SHARE = 0.2  # of the training trips


def run_validate(config: RecommendConfig, results: Results) -> None:
    trips, roles = results[paths.TRIPS], config.dataset.roles
    as_events = trips[[roles.time]].assign(**{roles.booked: trips[BOOKINGS] > 0})
    cutoff, before, later = divided(as_events, roles, None, SHARE)
    past, booked = trips.iloc[: before.sum()], trips[later]
    best = recommended(fitted(config, past, config.boundary), past, booked)
    found = gains(best, booked[roles.cluster].to_numpy())
    prepared = results[paths.PREPARED]
    tested = f"{prepared['about']['digest']} {prepared['cutoff']} {prepared['rows']['test']}"
    results[paths.VALIDATION] = {
        "about": prepared["about"],
        "scored_rows": rows_label(tested, booked[[roles.time, roles.cluster]]),
        "cutoff": cutoff.isoformat(),
        **{name: gain.mean() for name, gain in found.items()},
    }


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


def run_ablate(config: RecommendConfig, results: Results) -> None:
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

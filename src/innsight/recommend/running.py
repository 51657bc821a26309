"""The recommender's stages."""

from collections.abc import Iterator
from datetime import date

import numpy as np
import pandas as pd

from innsight.base.artifacts import Results
from innsight.base.processes import cores
from innsight.base.results import Provenance, rows_label
from innsight.base.sections import Drawing
from innsight.recommend import figures, ranking, stages
from innsight.recommend.counts import AtDestination, Model, Popular
from innsight.recommend.model_file import Header, Saved
from innsight.recommend.models import recommended, recommender
from innsight.recommend.preparation import Preparation, backwards, divided
from innsight.recommend.published import PUBLISHED_ACCURACY, forest_protocols
from innsight.recommend.results import (
    Fit,
    Prepared,
    RankingScores,
    RecommenderAblation,
    RecommenderScores,
    RivalScores,
    RowCounts,
    UserScores,
    Validation,
    Variant,
)
from innsight.recommend.serving import Advisor
from innsight.recommend.settings import FITTING, PREPARING, RecommendConfig
from innsight.recommend.view import BOOKINGS, MERGED, SEARCHER, correlations, distribution, view_of
from innsight.table import schema
from innsight.table.read import read_table
from innsight.table.searches.description import Known
from innsight.table.searches.events import batches, destination_features, events
from innsight.table.searches.simulate import SimulatedLog
from innsight.table.source import InMemory, given

VALIDATION_SHARE = 0.2  # of the training trips


def run_ingest(config: RecommendConfig, results: Results) -> None:
    description, features = config.dataset, pd.DataFrame()
    if config.simulate:
        log = SimulatedLog(config.simulate.rows, config.simulate.seed)
        rows, source = log.batches(), "the simulated log"
        features = destination_features(log.destination_table(), description, source)
    elif isinstance(config.data, InMemory):
        rows, source = iter([config.data.frame]), "the DataFrame"
    else:
        path = given("data", str(config.data))
        rows, source = batches(path, description.read), str(path)
    if isinstance(config.destinations, InMemory):
        features = destination_features(config.destinations.frame, description, "destinations")
    elif config.destinations:
        path = given("destinations", config.destinations)
        features = destination_features(read_table(path, description.read), description, str(path))
    results[stages.EVENTS] = events(rows, description, source)
    results[stages.DESTINATIONS] = features


def prepare(
    config: RecommendConfig, results: Results, training: np.ndarray, boundary: Known
) -> Preparation:
    log, features = results[stages.EVENTS], results[stages.DESTINATIONS]
    return Preparation(
        log,
        training,
        None if features.empty else features,
        config.dataset,
        boundary,
        config.preparing,
    )


def fit(config: RecommendConfig, trips: pd.DataFrame, boundary: Known) -> Model:
    view = view_of(config.dataset, boundary, trips)
    return recommender(config.model, view, config, cores()).fit(trips)


def _provenance(config: RecommendConfig, times: pd.Series, **more: object) -> Provenance:
    """Return the log, and the dates of the training events, whose `times` these are."""
    trained_on = [f"{time:%Y-%m-%d}" for time in (times.min(), times.max())]
    update = {"trained_on": trained_on, "dated_by": "searches", **more}
    return config.provenance().model_copy(update=update)


def _saved(
    config: RecommendConfig, preparation: Preparation, times: pd.Series, cutoff: date | None
) -> Saved[Preparation]:
    """Return a preparation of the events at `times`, which precede any `cutoff`, to be kept."""
    leaky = view_of(config.dataset, config.boundary, preparation.trips).leaky
    leak = " with ".join(preparation.roles.pinpoint) + " identifies the hotel"
    trained = {"boundary": config.boundary, "leaky": leaky} | ({"leaks": [leak]} if leaky else {})
    header = Header(
        provenance=_provenance(config, times, **trained),
        made_from=config.made_from(*PREPARING) | {"cutoff": cutoff and cutoff.isoformat()},
        inputs=preparation.known,
    )
    return Saved(preparation.without_trips(), header)


def _advisor(
    config: RecommendConfig, preparation: Saved[Preparation], trips: pd.DataFrame
) -> Saved[Advisor]:
    header, model = preparation.header, fit(config, trips, config.boundary)
    advisor = Advisor(preparation.fitted, trips, model, config.model, header.provenance.dataset)
    made_from = header.made_from | config.made_from(*FITTING)
    return Saved(advisor, header.model_copy(update={"made_from": made_from}))


def for_use(config: RecommendConfig, results: Results, cutoff: date | None) -> Saved[Advisor]:
    """Return the model of the whole log, or of the events before a `cutoff`."""
    log, roles = results[stages.EVENTS], config.dataset.roles
    before = (
        divided(log, roles, cutoff, config.test_share)[1] if cutoff else np.ones(len(log), bool)
    )
    preparation = prepare(config, results, before, config.boundary)
    saved = _saved(config, preparation, log[roles.time][before], cutoff)
    return _advisor(config, saved, preparation.trips)


def run_refit(config: RecommendConfig, results: Results) -> None:
    results[stages.MODEL_FOR_USE] = for_use(config, results, None)


def run_prepare(config: RecommendConfig, results: Results) -> None:
    log, description, roles = results[stages.EVENTS], config.dataset, config.dataset.roles
    cutoff, before, later = divided(log, roles, config.cutoff, config.test_share)
    preparation = prepare(config, results, before, config.boundary)
    trips, searches = preparation.trips, preparation.searches(log[later])
    view, odd = view_of(description, config.boundary, trips), backwards(log, roles)
    results[stages.PREPARATION] = saved = _saved(
        config, preparation, log[roles.time][before], cutoff
    )
    provenance = saved.header.provenance
    known, components = description.known_by(config.boundary), preparation.components
    withheld = {n: c.reason or c.timing for n, c in description.columns.items() if n not in known}
    matrix, clusters = correlations(trips, view), distribution(trips, view, preparation.clusters)

    results[stages.TRIPS], results[stages.SEARCHES] = trips, searches
    results[stages.PREPARED] = Prepared(
        provenance=provenance,
        cutoff=cutoff.isoformat(),
        rows=RowCounts(
            read=len(log),
            before_cutoff=int(before.sum()),
            check_out_before_check_in=int(odd.sum()),
            set_aside=int((odd & before).sum()),
            trips=len(trips),
            test=len(searches),
        ),
        filled=preparation.filled,
        components=len(view.components),
        explained_variance=components.explained if components else np.nan,
        features=known,
        withheld=withheld | dict.fromkeys(MERGED, "counts the trip's later events"),
        clusters=preparation.clusters.tolist(),
    )
    results[stages.CORRELATIONS] = provenance.label(matrix.reset_index(names="column"))
    results[stages.CLUSTERS] = provenance.label(clusters)
    results[stages.PROFILE_FIGURE] = Drawing(figures.profile_figure, matrix, clusters, provenance)


def run_train(config: RecommendConfig, results: Results) -> None:
    trips, searches = results[stages.TRIPS], results[stages.SEARCHES]
    results[stages.MODEL] = saved = _advisor(config, results[stages.PREPARATION], trips)
    model, prepared = saved.fitted.model, results[stages.PREPARED]
    clusters = np.array(prepared.clusters)[saved.fitted.ranked(searches)]
    table = pd.DataFrame({"row": searches[schema.ROW].astype("int64"), "clusters": list(clusters)})
    gain = dict(sorted(model.importance().items(), key=lambda pair: -pair[1]))
    results[stages.RECOMMENDATIONS] = prepared.provenance.stamp(table)
    results[stages.FIT] = Fit(provenance=prepared.provenance, model=config.model, importance=gain)


def run_evaluate(config: RecommendConfig, results: Results) -> None:
    trips, searches = results[stages.TRIPS], results[stages.SEARCHES]
    view, prepared = view_of(config.dataset, config.boundary, trips), results[stages.PREPARED]
    labels = np.stack(results[stages.RECOMMENDATIONS]["clusters"])
    ranked = pd.Index(prepared.clusters).get_indexer(labels.ravel()).reshape(labels.shape)
    booked, user = (searches[name].to_numpy() for name in (view.roles.cluster, view.roles.user))
    bootstrap = ranking.by_user(searches[SEARCHER].to_numpy(), config.seed)
    own = ranking.estimates(bootstrap, ranked, booked)

    def of_users(rows: np.ndarray) -> UserScores:
        estimates = ranking.estimates(bootstrap, ranked, booked, rows)
        return ranking.scored(UserScores, estimates, bookings=int(rows.sum()))

    def rival(other: np.ndarray, **fields: float) -> RivalScores:
        means = {name: bootstrap.mean(gain) for name, gain in ranking.gains(other, booked).items()}
        difference = {"map_at_5_difference": means["map_at_5"] - own["map_at_5"]}
        return ranking.scored(RivalScores, means | difference, **fields)

    leaked, reached = ranking.pinpointed(ranked, ranking.leak_of(trips, view), searches, view)
    results[stages.SCORES] = scores = RecommenderScores(
        provenance=prepared.provenance,
        model=results[stages.FIT].model,
        leaky=view.leaky,
        cutoff=prepared.cutoff,
        rows=prepared.rows,
        features=prepared.features,
        test=ranking.scored(RankingScores, own),
        users={"new": of_users(user < 0), "returning": of_users(user >= 0)},
        baselines={
            name: rival(ranking.best(kind(view, config).fit(trips), searches))
            for name, kind in (("popular", Popular), ("destination", AtDestination))
        },
        with_distance_leak=rival(leaked, share_reached=reached / len(searches)),
    )
    results[stages.SCORES_FIGURE] = Drawing(figures.scores_figure, scores, results[stages.FIT])


def run_validate(config: RecommendConfig, results: Results) -> None:
    trips, prepared, roles = results[stages.TRIPS], results[stages.PREPARED], config.dataset.roles
    as_events = trips[[roles.time]].assign(**{roles.booked: trips[BOOKINGS] > 0})
    cutoff, before, later = divided(as_events, roles, None, VALIDATION_SHARE)
    past, booked = trips.iloc[: before.sum()], trips[later]
    ranked = recommended(fit(config, past, config.boundary), past, booked)
    gains = ranking.gains(ranked, booked[roles.cluster].to_numpy())
    tested = f"{prepared.provenance.digest} {prepared.cutoff} {prepared.rows.test}"
    results[stages.VALIDATION] = Validation(
        provenance=prepared.provenance,
        scored_rows=rows_label(tested, booked[[roles.time, roles.cluster]]),
        cutoff=cutoff.isoformat(),
        **{name: gain.mean() for name, gain in gains.items()},
    )


def run_ablate(config: RecommendConfig, results: Results) -> None:
    log, roles = results[stages.EVENTS], config.dataset.roles
    cutoff, before, later = divided(log, roles, config.cutoff, config.test_share)

    def variants(boundary: Known) -> Iterator[Variant]:
        """Yield the model's scores at a boundary and, at `in_view`, with the leak added to them."""
        preparation = prepare(config, results, before, boundary)
        trips, searches = preparation.trips, preparation.searches(log[later])
        model = fit(config, trips, boundary)
        ranked: dict[str, np.ndarray] = {boundary: ranking.best(model, searches)}
        if boundary == "in_view" and roles.pinpoint:
            ranked["distance"], _ = ranking.pinpointed(
                ranked[boundary], ranking.leak_of(trips, model.view), searches, model.view
            )
        bootstrap = ranking.by_user(searches[SEARCHER].to_numpy(), config.seed)
        for name, clusters in ranked.items():
            scores = ranking.estimates(bootstrap, clusters, searches[roles.cluster].to_numpy())
            leaky = name == "distance"
            yield ranking.scored(Variant, scores, variant=name, leaky=leaky, rows=len(searches))

    boundaries = [*variants("search"), *variants("in_view")]
    whole = prepare(config, results, np.ones(len(log), bool), "outcome").trips
    forests = forest_protocols(whole, config.dataset, np.datetime64(cutoff), config, cores())
    results[stages.ABLATION] = ablation = RecommenderAblation(
        provenance=_provenance(config, log[roles.time][before]),
        model=config.model,
        boundaries=boundaries,
        published_accuracy=PUBLISHED_ACCURACY,
        forests=list(forests),
    )
    results[stages.ABLATION_FIGURE] = Drawing(figures.ablation_figure, ablation)

"""Recommendations for use: for one search, or for a file of them in Kaggle's format."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from innsight.base.artifacts import Results
from innsight.errors import UserError, suggestion
from innsight.recommend import running as ingest
from innsight.recommend import stages as paths
from innsight.recommend.als import DestinationAls
from innsight.recommend.counts import Counts
from innsight.recommend.models import recommended
from innsight.recommend.preparation import Preparation, divided
from innsight.recommend.running import fitted, prepared
from innsight.recommend.settings import TOP, RecommendConfig
from innsight.recommend.view import BOOKINGS, CLICKS
from innsight.table.searches.description import LogColumn
from innsight.table.searches.events import batches, printed, typed


def _history(config: RecommendConfig, whole: bool) -> Preparation:
    """Return the whole log prepared, or else its events before the cutoff."""
    results = Results()
    ingest.run_ingest(config, results)
    events = results[paths.EVENTS]
    before = np.ones(len(events), bool)
    if not whole:
        _, before, _ = divided(events, config.dataset.roles, config.cutoff, config.test_share)
    return prepared(config, results, before, config.boundary)


def submission(config: RecommendConfig, path: Path, whole: bool) -> pd.DataFrame:
    """Return each search's id, and its clusters in one cell with spaces between them."""
    description, roles = config.dataset, config.dataset.roles
    if roles.search_id is None:
        raise UserError(
            f"A submission needs roles.search_id in the {description.name} description."
        )
    columns = description.columns | {roles.search_id: LogColumn(kind="id", timing="search")}
    numbered = description.model_copy(update={"columns": columns})
    names = numbered.known_by(config.boundary)
    events = typed(batches(path, description.read), numbered, names, str(path))
    ids = events.pop(roles.search_id)
    if ids.isna().any():
        raise UserError(
            f'{path}: column "{roles.search_id}" is empty in row {ids.isna().argmax() + 1}. '
            "Give every search an id."
        )
    history = _history(config, whole)
    model = fitted(config, history.trips, config.boundary)
    ranked = recommended(model, history.trips, history.searches(events))
    words = history.clusters.astype("str").to_numpy()[ranked]
    numbers = printed(ids.cat.categories)[ids.cat.codes]
    return pd.DataFrame({roles.search_id: numbers, roles.cluster: list(map(" ".join, words))})


def _search(config: RecommendConfig, fields: Mapping[str, str]) -> pd.DataFrame:
    """Return one typed event with these fields, and the others empty."""
    known = config.dataset.known_by(config.boundary)
    for name in fields:
        if name not in known:
            raise UserError(
                f'--search {name}: no such column is known at boundary "{config.boundary}".'
                f"{suggestion(name, known)} Choose from {', '.join(known)}."
            )
    raw = pd.DataFrame({name: [fields.get(name, "")] for name in known}, dtype="category")
    return typed([raw], config.dataset, known, "--search")


def advice(config: RecommendConfig, fields: Mapping[str, str], whole: bool) -> str:
    """Return the best clusters for one search, each with what speaks for it.

    A known user who names no destination is taken to search for the last one again.
    """
    event, roles = _search(config, fields), config.dataset.roles
    history = _history(config, whole)
    trips, places = history.trips, history.labels[roles.destination]
    event[roles.time] = event[roles.time].fillna(trips[roles.time].max())
    user = int(history.searches(event)[roles.user].iloc[0])
    own = trips[roles.destination][(trips[roles.user] == user) & (user >= 0)]
    lines = [f"From {len(trips):,} trips up to {trips[roles.time].max():%Y-%m-%d}."]
    if roles.user in fields:
        lines.append(f"User {fields[roles.user]} has {len(own):,} of them.")
    if roles.destination not in fields and (own >= 0).any():
        event[roles.destination] = pd.Categorical([places[own[own >= 0].iloc[-1]]])
        lines.append(f"The destination is this user's last, {event[roles.destination].iloc[0]}.")
    search = history.searches(event)
    if search[roles.destination].iloc[0] < 0:
        lines.append("The log has nothing on this destination.")

    model = fitted(config, trips, config.boundary)
    counts = Counts(model.view, config).fit(trips)
    search = counts.placed(search)
    ranked = recommended(model, trips, search)[0]
    facts = reasons(counts, trips, search, ranked)
    lines = [
        " ".join(lines),
        f"\nBest clusters by model {config.model} ({config.about()['dataset']}):",
    ]
    for rank, (label, why) in enumerate(zip(history.clusters[ranked], facts, strict=True), 1):
        lines.append(f"  {rank}. cluster {label}: {'; '.join(why)}")
    if len(own):
        liked = DestinationAls(model.view, config, model.threads).fit(trips).destinations(user)
        lines.append(f"\nDestinations for this user, by ALS: {', '.join(places[liked[:TOP]])}")
    return "\n".join(lines)


def reasons(
    counts: Counts, trips: pd.DataFrame, search: pd.DataFrame, clusters: np.ndarray
) -> list[list[str]]:
    """Return the facts for each of `clusters`, given one placed search and the past `trips`.

    They are the user's own events, and the cluster's share at the destination and in the
    narrowest place where anyone has chosen it.
    """
    roles = counts.roles
    user = search[roles.user].iloc[0]
    own = trips[(trips[roles.user] == user) & (user >= 0)]
    *places, there = (found[0] for found, _ in counts.rungs(search))

    def share(weights: np.ndarray, cluster: int, where: str) -> str:
        rank = 1 + int((weights > weights[cluster]).sum())
        return f"number {rank} {where}, with {weights[cluster] / weights.sum():.1%} of the interest"

    def facts(cluster: int) -> list[str]:
        mine, found = own[own[roles.cluster] == cluster], []
        for name, verb in ((BOOKINGS, "booked"), (CLICKS, "clicked")):
            if times := int(mine[name].sum()):
                found.append(f"this user {verb} it {'once' if times == 1 else f'{times} times'}")
        if there[cluster]:
            found.append(share(there, cluster, "at this destination"))
        around = [(f"in its {name}", w) for name, w in zip(roles.places, places, strict=True)]
        where, weights = next(
            (pair for pair in reversed(around) if pair[1][cluster]), ("overall", counts.overall)
        )
        return [*found, share(weights, cluster, where)]

    return [facts(cluster) for cluster in clusters]

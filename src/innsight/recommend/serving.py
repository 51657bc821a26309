"""Recommendations for use: for one search, or for a file of them in Kaggle's format."""

from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from innsight.base.artifacts import Results
from innsight.errors import UserError, suggestion
from innsight.recommend.als import DestinationAls
from innsight.recommend.counts import Counts, Model
from innsight.recommend.models import recommended
from innsight.recommend.preparation import Preparation, divided
from innsight.recommend.results import Advice
from innsight.recommend.running import fit, prepare
from innsight.recommend.settings import TOP, RecommendConfig
from innsight.recommend.stages import EVENTS
from innsight.recommend.view import BOOKINGS, CLICKS
from innsight.table.searches.description import LogColumn
from innsight.table.searches.events import batches, printed, typed


class Advisor:
    """Learns once, and only after it has been given a sound search.

    It learns from the `whole` log that `ingest` returns, or else from the events before the cutoff.
    """

    def __init__(self, config: RecommendConfig, ingest: Callable[[], Results], whole: bool) -> None:
        self.config, self.ingest, self.whole = config, ingest, whole

    @cached_property
    def history(self) -> Preparation:
        config, results = self.config, self.ingest()
        before = np.ones(len(events := results[EVENTS]), bool)
        if not self.whole:
            _, before, _ = divided(events, config.dataset.roles, config.cutoff, config.test_share)
        return prepare(config, results, before, config.boundary)

    @cached_property
    def model(self) -> Model:
        return fit(self.config, self.history.trips, self.config.boundary)

    def submission(self, path: Path) -> pd.DataFrame:
        """Return each search's id, and its clusters in one cell with spaces between them."""
        description, roles = self.config.dataset, self.config.dataset.roles
        if roles.search_id is None:
            raise UserError(
                f"A submission needs roles.search_id in the {description.name} description."
            )
        columns = description.columns | {roles.search_id: LogColumn(kind="id", timing="search")}
        numbered = description.model_copy(update={"columns": columns})
        names = numbered.known_by(self.config.boundary)
        events = typed(batches(path, description.read), numbered, names, str(path))
        ids = events.pop(roles.search_id)
        if ids.isna().any():
            raise UserError(
                f'{path}: column "{roles.search_id}" is empty in row {ids.isna().argmax() + 1}. '
                "Give every search an id."
            )
        ranked = recommended(self.model, self.history.trips, self.history.searches(events))
        cells = list(map(" ".join, self.history.clusters.astype("str").to_numpy()[ranked]))
        numbers = printed(ids.cat.categories)[ids.cat.codes]
        return pd.DataFrame({roles.search_id: numbers, roles.cluster: cells})

    def advice(self, fields: Mapping[str, str]) -> Advice:
        """Return the best clusters for one search, each with what speaks for it.

        A known user who names no destination is taken to search for the last one again.
        """
        config, roles = self.config, self.config.dataset.roles
        event, history = _search(config, fields), self.history
        trips, places = history.trips, history.labels[roles.destination]
        event[roles.time] = event[roles.time].fillna(trips[roles.time].max())
        user = int(history.searches(event)[roles.user].iloc[0])
        own = trips[roles.destination][(trips[roles.user] == user) & (user >= 0)]
        notes = [f"From {len(trips):,} trips up to {trips[roles.time].max():%Y-%m-%d}."]
        if roles.user in fields:
            notes.append(f"User {fields[roles.user]} has {len(own):,} of them.")
        if roles.destination not in fields and (own >= 0).any():
            event[roles.destination] = pd.Categorical([last := places[own[own >= 0].iloc[-1]]])
            notes.append(f"The destination is this user's last, {last}.")
        search = history.searches(event)
        if search[roles.destination].iloc[0] < 0:
            notes.append("The log has nothing on this destination.")

        counts = Counts(self.model.view, config).fit(trips)
        search = counts.placed(search)
        ranked = recommended(self.model, trips, search)[0]
        facts = reasons(counts, trips, search, ranked)
        als = DestinationAls(self.model.view, config, self.model.threads)
        return Advice(
            notes=notes,
            model=config.model,
            dataset=config.provenance().dataset,
            clusters=dict(zip(history.clusters[ranked], facts, strict=True)),
            destinations=list(places[als.fit(trips).destinations(user)[:TOP]]) if len(own) else [],
        )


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
    *places, there = (weights[0] for weights, _ in counts.rungs(search))

    def share(weights: np.ndarray, cluster: int, where: str) -> str:
        rank = 1 + int((weights > weights[cluster]).sum())
        return f"number {rank} {where}, with {weights[cluster] / weights.sum():.1%} of the interest"

    def facts(cluster: int) -> list[str]:
        mine, said = own[own[roles.cluster] == cluster], []
        for name, verb in ((BOOKINGS, "booked"), (CLICKS, "clicked")):
            if times := int(mine[name].sum()):
                said.append(f"this user {verb} it {'once' if times == 1 else f'{times} times'}")
        if there[cluster]:
            said.append(share(there, cluster, "at this destination"))
        around = [(f"in its {name}", w) for name, w in zip(roles.places, places, strict=True)]
        where, weights = next(
            (pair for pair in reversed(around) if pair[1][cluster]), ("overall", counts.overall)
        )
        return [*said, share(weights, cluster, where)]

    return [facts(cluster) for cluster in clusters]

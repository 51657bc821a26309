"""Recommendations for use: for one search, a table of them, or a file in Kaggle's format."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from innsight.base.settings import as_word
from innsight.errors import UserError, suggestion
from innsight.recommend.als import DestinationAls
from innsight.recommend.counts import Counts, Model, looked_up
from innsight.recommend.preparation import Preparation
from innsight.recommend.ranking import best, leak_of, pinpointed
from innsight.recommend.results import Advice
from innsight.recommend.settings import TOP
from innsight.recommend.view import BOOKINGS, CLICKS
from innsight.table.headers import headers_of
from innsight.table.searches.description import Known, LogColumn, LogDescription
from innsight.table.searches.events import batches, printed, typed
from innsight.table.source import given


class Advisor:
    """A fitted recommender, with all that it needs to answer and to give reasons, and no trip."""

    def __init__(
        self, history: Preparation, trips: pd.DataFrame, model: Model, family: str, dataset: str
    ) -> None:
        roles = history.roles
        self.history, self.model, self.family, self.dataset = history, model, family, dataset
        self.counts, self.als = model.part(Counts, trips), model.part(DestinationAls, trips)
        self.leak = leak_of(trips, model.view) if model.view.leaky else None
        self.own = {
            verb: model.tally(trips, roles.user, weights=trips[name].to_numpy())
            for verb, name in (("booked", BOOKINGS), ("clicked", CLICKS))
        }
        user, destination = (trips[name].to_numpy() for name in (roles.user, roles.destination))
        self.trip_count, self.last_time = len(trips), trips[roles.time].max().isoformat()
        self.trips_by_user = np.bincount(user[user >= 0])
        known = (user >= 0) & (destination >= 0)
        last = pd.Series(destination[known]).groupby(user[known]).last()
        self.last_destination = np.full(len(self.trips_by_user), -1, "int32")
        self.last_destination[last.index] = last.to_numpy()

    def recommend(self, user: Any = None, search: Mapping[str, Any] | None = None) -> Advice:
        """Return five clusters, with reasons, for a user's id, a search's fields, or both.

        A known user who names no destination is taken to search for the last one again.
        """
        history, roles = self.history, self.history.roles
        fields = fields_of(history.description, user, search)
        event = one_search(history.description, history.boundary, fields)
        row, places = self._completed(event), history.labels[roles.destination]
        code, destination = (row[name].to_numpy() for name in (roles.user, roles.destination))
        own = int(looked_up(self.trips_by_user, code, 0)[0])
        notes = [f"From {self.trip_count:,} trips up to {self.last_time[:10]}."]
        if roles.user in fields:
            notes.append(f"User {fields[roles.user]} has {own:,} of them.")
        if destination[0] < 0:
            notes.append("The log has nothing on this destination.")
        elif event[roles.destination].isna().all():
            notes.append(f"The destination is this user's last, {places[destination[0]]}.")
        ranked = self.ranked(row)[0]
        return Advice(
            notes=notes,
            model=self.family,
            dataset=self.dataset,
            clusters=dict(zip(history.clusters[ranked], self._reasons(row, ranked), strict=True)),
            destinations=list(places[self.als.destinations(code[0])[:TOP]]) if own else [],
        )

    def predict(self, searches: pd.DataFrame) -> np.ndarray:
        """Return for each raw row the five clusters that `recommend` gives, best first."""
        known = self.history.known
        if not (headers := headers_of(searches, known)):
            raise UserError(f"The searches have none of the columns {', '.join(known)}.")
        cells = {name: searches[header].array for name, header in headers.items()}
        raw = pd.DataFrame(cells).assign(**{name: "" for name in known if name not in cells})
        events = typed([raw], self.history.description, known, "the searches")
        return np.take(self.history.clusters.tolist(), self.ranked(self._completed(events)))

    def submission(self, searches: str | os.PathLike[str]) -> pd.DataFrame:
        """Return each search's id, and its clusters in one cell with spaces between them."""
        history = self.history
        return self.submitted(*numbered_searches(history.description, history.boundary, searches))

    def submitted(self, ids: pd.Series, events: pd.DataFrame) -> pd.DataFrame:
        history = self.history
        clusters = history.clusters.astype("str").to_numpy()[self.ranked(history.searches(events))]
        return ids.to_frame().assign(**{history.roles.cluster: list(map(" ".join, clusters))})

    def ranked(self, searches: pd.DataFrame) -> np.ndarray:
        """Return the clusters' codes for prepared searches, with the leak if the view admits it."""
        return pinpointed(best(self.model, searches), self.leak, searches, self.model.view)[0]

    def _completed(self, events: pd.DataFrame) -> pd.DataFrame:
        """Return prepared searches. Their gaps take the log's last moment, the user's last
        destination and its usual places."""
        labels, roles = self.history.labels, self.history.roles
        user = np.asarray(events[roles.user].cat.set_categories(labels[roles.user]).cat.codes)
        last = pd.Categorical.from_codes(
            looked_up(self.last_destination, user, -1), labels[roles.destination]
        )
        destination = events[roles.destination].astype("str").fillna(pd.Series(last.astype("str")))
        filled = {
            roles.time: events[roles.time].fillna(pd.Timestamp(self.last_time)),
            roles.destination: destination.astype("category"),
        }
        return self.counts.placed(self.history.searches(events.assign(**filled)))

    def _reasons(self, search: pd.DataFrame, clusters: np.ndarray) -> list[list[str]]:
        """Return the facts for each of `clusters`, given one completed search.

        They are the user's own events, and the cluster's share at the destination and in the
        narrowest place where anyone has chosen it.
        """
        counts, own = self.counts, {verb: tally.at(search)[0] for verb, tally in self.own.items()}
        *places, there = (weights[0] for weights, _ in counts.rungs(search))
        around = [(f"in its {n}", w) for n, w in zip(counts.roles.places, places, strict=True)]

        def share(weights: np.ndarray, cluster: int, where: str) -> str:
            rank, part = 1 + (weights > weights[cluster]).sum(), weights[cluster] / weights.sum()
            return f"number {rank} {where}, with {part:.1%} of the interest"

        def facts(cluster: int) -> list[str]:
            said = [
                f"this user {verb} it {'once' if times == 1 else f'{times} times'}"
                for verb, events in own.items()
                if (times := int(events[cluster]))
            ]
            if there[cluster]:
                said.append(share(there, cluster, "at this destination"))
            where, weights = next(
                (pair for pair in reversed(around) if pair[1][cluster]), ("overall", counts.overall)
            )
            return [*said, share(weights, cluster, where)]

        return [facts(cluster) for cluster in clusters]

    def __repr__(self) -> str:
        trips = f"{self.trip_count:,} trips up to {self.last_time[:10]}"
        return f"Recommender {self.family}, fitted on {trips} ({self.dataset})"


def fields_of(
    description: LogDescription, user: Any, search: Mapping[str, Any] | None
) -> dict[str, str]:
    fields = pd.Series(search, dtype=object).dropna().to_dict()  # a table's row will do
    fields |= {} if user is None else {description.roles.user: user}
    return {name: as_word(value) for name, value in fields.items()}


def one_search(
    description: LogDescription, boundary: Known, fields: Mapping[str, str]
) -> pd.DataFrame:
    """Return one typed event with these fields, and the others empty."""
    known = description.known_by(boundary)
    for name in fields:
        if name not in known:
            raise UserError(
                f'--search {name}: no such column is known at boundary "{boundary}".'
                f"{suggestion(name, known)} Choose from {', '.join(known)}."
            )
    raw = pd.DataFrame({name: [fields.get(name, "")] for name in known}, dtype="category")
    return typed([raw], description, known, "--search")


def numbered_searches(
    description: LogDescription, boundary: Known, file: str | os.PathLike[str]
) -> tuple[pd.Series, pd.DataFrame]:
    """Return the ids and the typed events of a file that asks for a submission."""
    path, name = given("searches", os.fspath(file)), description.roles.search_id
    if name is None:
        raise UserError(
            f"A submission needs roles.search_id in the {description.name} description."
        )
    columns = description.columns | {name: LogColumn(kind="id", timing="search")}
    numbered = description.model_copy(update={"columns": columns})
    names = numbered.known_by(boundary)
    events = typed(batches(path, description.read), numbered, names, str(path))
    ids = events.pop(name)
    if ids.isna().any():
        raise UserError(
            f'{path}: column "{name}" is empty in row {ids.isna().argmax() + 1}. '
            "Give every search an id."
        )
    return pd.Series(printed(ids.cat.categories)[ids.cat.codes], name=name), events

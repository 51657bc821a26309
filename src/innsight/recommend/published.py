"""What it would take for a forest to reach the accuracy that is published for the Expedia log."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from tqdm import tqdm

from innsight.recommend.classifiers import RandomForest
from innsight.recommend.ranking import best, by_user, estimates, scored
from innsight.recommend.results import ForestVariant
from innsight.recommend.settings import Forest, Models
from innsight.recommend.view import oversampled, sampled, view_of
from innsight.study.splits import Shuffled
from innsight.table.searches.description import Known, LogDescription

PUBLISHED_ACCURACY = 0.687  # of 70 trees of depth 10, under a protocol that is not stated
MOST_TRIPS = 60_000
DEEP = Forest(trees=10, depth=None, rows=10**7)  # a full-grown tree of 100 classes takes 80 MB


@dataclass(frozen=True)
class Protocol:
    name: str
    boundary: Known
    split: str
    deep: bool = False


PROTOCOLS = (
    Protocol("later trips", "in_view", "time"),
    Protocol("random split", "in_view", "random"),
    Protocol("random split, distance", "distance", "random"),
    Protocol("random split, distance and outcome columns", "outcome", "random"),
    Protocol("all leaks, scored on its training rows", "outcome", "none"),
    Protocol("all leaks, oversampled before the split", "outcome", "oversampled"),
    Protocol("all leaks, random split, full-grown trees", "outcome", "random", True),
    Protocol("all leaks, oversampled before the split, full-grown", "outcome", "oversampled", True),
)


def forest_protocols(
    trips: pd.DataFrame,
    description: LogDescription,
    cutoff: np.datetime64,
    settings: Models,
    threads: int,
) -> Iterator[ForestVariant]:
    """Yield the forest's scores under each of PROTOCOLS, on the trips of the whole log."""
    roles, seed = description.roles, settings.seed
    views = {p.boundary: view_of(description, p.boundary, trips) for p in PROTOCOLS}
    trips = sampled(trips, MOST_TRIPS, seed)
    for protocol in tqdm(PROTOCOLS, "Forests", unit=" fits", delay=2):
        rows = np.arange(len(trips))
        if protocol.split == "oversampled":
            rows = oversampled(trips[roles.cluster].to_numpy(), 1, seed)
        if protocol.split == "time":
            before = trips[roles.time].to_numpy() < cutoff
            sides = [rows[before], rows[~before]]
        elif protocol.split == "none":
            sides = [rows, rows]
        else:
            sides = [rows[side] for side in next(Shuffled(seed=seed).split(pd.DataFrame(rows)))]
        train, test = map(trips.take, sides)
        chosen = settings.model_copy(update={"forest": DEEP}) if protocol.deep else settings
        forest = RandomForest(views[protocol.boundary], chosen, threads).fit(train)
        bootstrap = by_user(test[roles.user].to_numpy(), seed)
        yield scored(
            ForestVariant,
            estimates(bootstrap, best(forest, test), test[roles.cluster].to_numpy()),
            variant=protocol.name,
            split=protocol.split,
            deep=protocol.deep,
            leaky=protocol.split != "time",
            rows=len(test),
        )

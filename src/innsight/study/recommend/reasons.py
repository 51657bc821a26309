"""What in the past speaks for a recommended cluster, in words."""

import numpy as np
import pandas as pd

from innsight.study.recommend.counts import Counts
from innsight.study.recommend.view import BOOKINGS, CLICKS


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

"""Whether two studies can be compared, and their differences on the test rows that they share."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pandas as pd

from innsight.base.results import Interval
from innsight.entry.compare.sides import Side
from innsight.study.bootstrap import RESAMPLES, SCORES, Bootstrap

MANY_RESAMPLES, MANY_ROWS = 1000, 100_000  # above these rows, the bootstrap's usual number
FEWEST_SHARED = 100


@dataclass(frozen=True)
class Paired:
    obstacles: list[str]  # why the two are not comparable; empty if they are
    rows: int  # the shared test rows behind `scores`
    clusters: int
    scores: dict[str, tuple[float, float, Interval]]  # A's, B's, and B less A


def _tested(side: Side) -> pd.DataFrame:
    test = side.predictions[side.predictions["part"] == "test"]
    return test.set_index("row").sort_index()


def paired(a: Side, b: Side) -> Paired:
    """Compare the two on the same resamples of whole days, or of twins where there are no dates.

    Rows are known by their place in the file. So two files are paired only where every test row
    has the same place, outcome and day in both.
    """
    first, second = _tested(a), _tested(b)
    of_a, of_b = a.scores.provenance, b.scores.provenance
    shared = first.index.intersection(second.index)
    obstacles = []
    same_rows = len(shared) == len(first) == len(second)
    x, z = first.loc[shared], second.loc[shared]
    if of_a.digest != of_b.digest and not (
        same_rows and x[["y", "cluster"]].equals(z[["y", "cluster"]])
    ):
        obstacles.append("they were tested on different tables")
        shared = shared[:0]
    elif not x["y"].equals(z["y"]):
        obstacles.append("they count different bookings as cancelled")
        shared = shared[:0]
    elif not same_rows:
        obstacles.append(
            f"their test rows differ ({len(first):,} and {len(second):,}, {len(shared):,} in both)"
        )
    if of_a.boundary != of_b.boundary:
        obstacles.append(f"their boundaries differ ({of_a.boundary} and {of_b.boundary})")
    elif of_a.leaky != of_b.leaky:
        obstacles.append(f"only {'A' if of_a.leaky else 'B'} is leaky")
    if not len(shared) or x["y"].nunique() < 2 or (not same_rows and len(shared) < FEWEST_SHARED):
        return Paired(obstacles, 0, 0, {})
    resamples = MANY_RESAMPLES if len(shared) <= MANY_ROWS else RESAMPLES
    bootstrap, y = Bootstrap(x["cluster"].to_numpy(), resamples), x["y"].to_numpy()
    with ThreadPoolExecutor() as pool:
        old, new = pool.map(bootstrap.scores, (y, y), (x["p"].to_numpy(), z["p"].to_numpy()))
    scores = {n: (old[n].value, new[n].value, (new[n] - old[n]).interval()) for n in SCORES}
    return Paired(obstacles, len(shared), bootstrap.size, scores)

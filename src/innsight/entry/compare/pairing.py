"""Whether two studies can be compared, and their differences on the test rows that they share."""

from typing import Literal

import pandas as pd

from innsight.base.results import Interval, Number, Value, Verdict
from innsight.entry.compare.sides import Side
from innsight.study.bootstrap import SCORES
from innsight.study.verdicts import DECIDING, changes, contributions, verdict

FEWEST_SHARED = 100
# A described column may tell a few copies or twins apart, and so move them.
NEARLY_ALL = 0.95


class Difference(Value):
    a: Number
    b: Number
    change: Interval  # B less A


class Comparison(Value):
    """B against A. It prints, and displays in a notebook, as Markdown."""

    verdict: Verdict | Literal["not_comparable"]  # by the test AUC
    obstacles: list[str]  # why the two are not comparable; empty if they are
    rows: int  # the shared test rows behind `scores`
    clusters: int
    scores: dict[str, Difference]
    _markdown: str = ""

    def __str__(self) -> str:
        return self._markdown

    __repr__ = _repr_markdown_ = __str__


def _tested(side: Side) -> pd.DataFrame:
    test = side.predictions[side.predictions["part"] == "test"]
    return test.set_index("row").sort_index()


def paired(a: Side, b: Side) -> Comparison:
    """Compare the two row by row, with whole days as the units, or else twins.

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
    elif len(shared) < NEARLY_ALL * max(len(first), len(second)) or not (
        same_rows or of_a.trained_on == of_b.trained_on
    ):
        obstacles.append(
            f"their test rows differ ({len(first):,} and {len(second):,}, {len(shared):,} in both)"
        )
    if of_a.boundary != of_b.boundary:
        obstacles.append(f"their boundaries differ ({of_a.boundary} and {of_b.boundary})")
    elif of_a.leaky != of_b.leaky:
        obstacles.append(f"only {'A' if of_a.leaky else 'B'} is leaky")
    if not len(shared) or x["y"].nunique() < 2 or (not same_rows and len(shared) < FEWEST_SHARED):
        obstacles = obstacles or ["they share too few test rows"]
        return Comparison(
            verdict="not_comparable", obstacles=obstacles, rows=0, clusters=0, scores={}
        )
    old, new = (contributions(x["y"].to_numpy(), each["p"].to_numpy()) for each in (x, z))
    change = changes([new - old], x["cluster"].to_numpy())
    return Comparison(
        verdict="not_comparable" if obstacles else verdict(change[DECIDING]),
        obstacles=obstacles,
        rows=len(shared),
        clusters=x["cluster"].nunique(),
        scores={
            name: Difference(a=before.mean(), b=after.mean(), change=change[name])
            for name, before, after in zip(SCORES, old, new, strict=True)
        },
    )

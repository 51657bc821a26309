"""Whether two studies can be compared, and their differences on the test rows that they share."""

from typing import Literal

import numpy as np
import pandas as pd

from innsight.base.results import Provenance, Value, Verdict
from innsight.entry.compare.sides import Side
from innsight.monitoring.contest import differences
from innsight.monitoring.results import Difference
from innsight.study.keys import matched, row_keys
from innsight.study.verdicts import DECIDING, verdict

FEWEST_SHARED = 100
# A described column may tell a few copies or twins apart, and so move them.
NEARLY_ALL = 0.95


class Comparison(Value):
    """B against A. It prints, and displays in a notebook, as Markdown."""

    verdict: Verdict | Literal["not_comparable"]  # by the test AUC
    obstacles: list[str]  # why the two are not comparable; empty if they are
    rows: int  # the shared test rows behind `scores`
    rewritten: int = 0  # further shared ones, whose outcomes differ between the tables
    clusters: int
    scores: dict[str, Difference]
    _markdown: str = ""

    def __str__(self) -> str:
        return self._markdown

    __repr__ = _repr_markdown_ = __str__


def _tested(side: Side) -> pd.DataFrame:
    test = side.predictions[side.predictions["part"] == "test"]
    return test.set_index("row").sort_index()


def _in_both(first: pd.DataFrame, second: pd.DataFrame) -> tuple[np.ndarray, int]:
    """Return where the second table has each booking with its outcome, or -1, and the number that
    it has with the other outcome.

    Results without keys are paired only if every row has the same place, outcome and day in both.
    """
    if "key" not in first or "key" not in second:
        alike = first[["y", "cluster"]].equals(second[["y", "cluster"]])
        return np.arange(len(first)) if alike else np.full(len(first), -1), 0
    keys = [each["key"].to_numpy() for each in (first, second)]
    at = matched(
        *(key ^ row_keys(each, ["y"]) for key, each in zip(keys, (first, second), strict=True))
    )
    return at, int((matched(*keys) >= 0).sum() - (at >= 0).sum())


def paired(a: Side, b: Side) -> Comparison:
    """Compare the two booking by booking, with whole days as the units, or else twins.

    Within one table a booking is known by its row, and across tables by its key. Either way it is
    a test row of both, so neither model has learnt from it.
    """
    first, second = _tested(a), _tested(b)
    of_a, of_b = a.scores.provenance, b.scores.provenance
    one_table = of_a.digest == of_b.digest
    at, rewritten = (
        (second.index.get_indexer(first.index), 0) if one_table else _in_both(first, second)
    )
    x, z = first[at >= 0], second.take(at[at >= 0])
    same_rows, obstacles = len(x) == len(first) == len(second), []
    if (x["y"].to_numpy() != z["y"].to_numpy()).any() or rewritten > (1 - NEARLY_ALL) * len(x):
        obstacles.append("they count different bookings as cancelled")
        x = x[:0]
    elif not one_table:
        if x.empty:
            obstacles.append("they were tested on different tables, with no booking in common")
    elif len(x) < NEARLY_ALL * max(len(first), len(second)) or not (
        same_rows or of_a.trained_on == of_b.trained_on
    ):
        obstacles.append(
            f"their test rows differ ({len(first):,} and {len(second):,}, {len(x):,} in both)"
        )
    obstacles += unlike(of_a, of_b)
    if x["y"].nunique() < 2 or (not same_rows and len(x) < FEWEST_SHARED):
        return unscored(obstacles or [f"they share too few test rows ({len(x):,})"])
    return scored(x.assign(a=x["p"], b=z["p"].to_numpy()), obstacles, rewritten)


def unlike(a: Provenance, b: Provenance) -> list[str]:
    """Return why two models' scores would not be like for like, even on the same bookings."""
    if a.boundary != b.boundary:
        return [f"their boundaries differ ({a.boundary} and {b.boundary})"]
    return [f"only {'A' if a.leaky else 'B'} is leaky"] if a.leaky != b.leaky else []


def unscored(obstacles: list[str]) -> Comparison:
    return Comparison(verdict="not_comparable", obstacles=obstacles, rows=0, clusters=0, scores={})


def scored(rows: pd.DataFrame, obstacles: list[str], rewritten: int = 0) -> Comparison:
    """Return the comparison of the probabilities `a` and `b` of these rows."""
    scores = differences(rows)
    return Comparison(
        verdict="not_comparable" if obstacles else verdict(scores[DECIDING].change),
        obstacles=obstacles,
        rows=len(rows),
        rewritten=rewritten,
        clusters=rows["cluster"].nunique(),
        scores=scores,
    )

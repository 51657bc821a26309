"""Which columns are worth comparing with each other.

All pairs are screened on a few rows at once, and no more are kept than there are columns.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from innsight.study.audit.calendars import calendars
from innsight.study.audit.sample import Coded, Sample, spread
from innsight.table.values import spelling_key

SCREENED_ROWS = 1000
COPIED = 0.5  # Cohen's kappa from which one column counts as a near copy of another
MISTAKES = 0.2  # of an ordering of two numbers on the screened rows, as a share of a blind guess's


@dataclass(frozen=True)
class Pair:
    first: Coded
    second: Coded
    copied: bool  # they agree far more often than chance would have it
    relation: Coded  # 1 where the first is less, 2 equal, 3 greater or another category

    @property
    def labels(self) -> list[str]:
        """Return the two names for a message. A date derived from several columns is no column."""
        names = (self.first.name, self.second.name)
        return [f"the {name[1:]}" if name.startswith("@") else f'"{name}"' for name in names]

    @property
    def subject(self) -> str:
        return "how {} compares with {}".format(*self.labels)

    def ways(self) -> dict[str, np.ndarray]:
        """Return the rows in which the first stands to the second in each way."""
        less, equal, greater = (self.relation.codes == code for code in (1, 2, 3))
        ways = {"differs from": less | greater, "equals": equal}
        if self.first.kind == "category":
            return ways
        words = ("before", "after") if self.first.kind == "date" else ("below", "above")
        return {f"is {words[0]}": less, f"is {words[1]}": greater} | ways


def _on_one_scale(columns: list[Coded], rows: np.ndarray | slice) -> np.ndarray:
    """Return a line of numbers for each column, equal where the values are. Empty is NaN."""
    if columns[0].kind != "category":
        return np.array([column.numbers(rows) for column in columns])
    labels = (pd.util.hash_array(spelling_key(c.values).to_numpy(object)) >> 12 for c in columns)
    return np.array(
        [np.append(np.nan, n)[c.codes[rows]] for n, c in zip(labels, columns, strict=True)]
    )


def _screened(columns: list[Coded], sample: Sample) -> Iterator[tuple[float, bool, Coded, Coded]]:
    """Yield the pairs of one kind that may tell, how much they seem to, and if one is a copy."""
    rows = spread(len(sample.y), SCREENED_ROWS)
    values, y = _on_one_scale(columns, rows), sample.y[rows] == 1
    shifted, blind = np.roll(values, len(rows) // 2, axis=1), max(min(y.sum(), (~y).sum()), 1)
    filled = ~np.isnan(values)
    for at, first in enumerate(columns[:-1]):
        own, others = values[at], values[at + 1 :]
        both = np.maximum((filled[at] & filled[at + 1 :]).sum(axis=1), 1)
        apart = np.maximum((filled[at] & ~np.isnan(shifted[at + 1 :])).sum(axis=1), 1)
        equal, chance = own == others, (own == shifted[at + 1 :]).sum(axis=1) / apart
        copied = equal.sum(axis=1) / both - chance > COPIED * (1 - chance)
        mistakes, telling = np.zeros(len(others)), np.zeros(len(others))
        for way in (equal, own < others, own > others, ~(filled[at] & filled[at + 1 :])):
            count, ones = way.sum(axis=1), (way & y).sum(axis=1)
            mistakes += np.minimum(ones, count - ones)
            telling += (ones - count * y.mean()) ** 2 / np.maximum(count, 1)
        separates = (first.kind == "number") & (mistakes <= MISTAKES * blind)
        for other in np.flatnonzero(copied | separates | (first.kind == "date")):
            yield telling[other], bool(copied[other]), first, columns[at + 1 + other]


def pairs(sample: Sample, barred: set[str]) -> list[Pair]:
    """Return the dates, near copies and numbers to compare, leaving out the `barred` columns."""
    columns = [c for c in sample.columns.values() if c.name not in barred and len(c.values) > 1]
    columns += calendars(sample)
    kept = []
    for kind in ("category", "number", "date"):
        if len(alike := [column for column in columns if column.kind == kind]) > 1:
            kept += [p for p in _screened(alike, sample) if not (p[2].dating and p[3].dating)]
    compared = []
    for _, copied, first, second in sorted(kept, key=lambda entry: -entry[0])[: len(columns)]:
        a, b = _on_one_scale([first, second], slice(None))
        less = (a < b) & (first.kind != "category")
        codes = np.select([less, a == b, np.isnan(a) | np.isnan(b)], [1, 2, 0], 3)
        compared.append(Pair(first, second, copied, Coded("", "category", codes, pd.RangeIndex(3))))
    return compared

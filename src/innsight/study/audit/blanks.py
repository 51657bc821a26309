"""Columns that are erased, or filled in, for much of one outcome: alone, or several together.

A zero or a filler counts as empty. Columns that are blank together are tested as one family, and
no column that has such a gap of its own may explain another's.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from innsight.study.audit.expectation import OutcomeModel, critical_z
from innsight.study.audit.findings import Evidence, Finding, Severity, listed, new_finding
from innsight.study.audit.ruled_out import FEW_VALUES
from innsight.study.audit.sample import CodedColumn, Sample, spread
from innsight.table.values import NO_VALUE

CODE = "blank-by-outcome"
ABSENT = (*NO_VALUE, "unknown")
FILLERS = (*ABSENT, "0", "no", "false")  # any other label may be one, on more evidence
LEANS = 2.0  # odds ratio from which a blank can belong to a late family
TOGETHER = 0.5  # Loevinger's H within one outcome: 0 if independent, 1 if one implies the other
NEARLY_ALL = 0.9  # what so many of those who stay have was there at booking, and has been erased
LINKED_ROWS = 20_000


class Limit(NamedTuple):
    verdict: Severity
    share: float  # of one outcome's rows
    odds_ratio: float
    bound: float  # the least odds ratio, allowing for chance and parties


LEAK, SUSPECT = Limit("leak", 0.5, 30, 10), Limit("suspect", 0.25, 10, 3)
SUSPECT_OPTIONAL = Limit("suspect", 0.6, 5, 2.5)  # a field that is often blank anyway
# A missing value that marks cancellations, as when a card is erased on cancelling. In six public
# tables no honest gap moves the odds twofold beyond what the other columns explain.
SUSPECT_ABSENT = Limit("suspect", 0.25, 3, 2)
# A label or a flag that marks those who stay is often honest: walk-ins and prepaid rooms do.
SUSPECT_LABEL = Limit("suspect", 0.5, 20, 5)


@dataclass(frozen=True)
class Split:
    """The masked rows against the others."""

    rows: np.ndarray
    counts: np.ndarray  # by being masked, then by outcome

    @property
    def log_odds_ratio(self) -> float:
        return float(np.diff(np.diff(np.log(self.counts + 0.5))[:, 0])[0])

    @property
    def error(self) -> float:
        return float(np.sqrt((1 / (self.counts + 0.5)).sum()))

    @property
    def marked(self) -> tuple[bool, int, float]:
        """Return the purer part, the outcome that it marks, and its share of that outcome."""
        shares = self.counts / np.maximum(self.counts.sum(axis=0), 1)
        part, other = divmod(int(shares.argmin()), 2)
        return bool(part), 1 - other, float(shares[part, 1 - other])

    def reaches(self, limit: Limit, size: float | None = None, margin: float = 0) -> bool:
        """Return whether the log odds ratio, or that `size` of it, is enough for the limit."""
        size = abs(self.log_odds_ratio) if size is None else size
        least = max(np.log(limit.odds_ratio), np.log(limit.bound) + margin * self.error)
        return bool(self.marked[2] >= limit.share and size >= least)

    def beyond(self, probabilities: np.ndarray) -> float:
        """Return how much of the log odds ratio's size the `probabilities` leave unexplained."""
        part, odds = self.rows.astype("int64"), probabilities / (1 - probabilities)
        shift = np.zeros(2)
        for _ in range(8):  # Newton's steps; half a row of each outcome keeps them finite
            p = 1 - 1 / (1 + odds * np.exp(shift)[part])
            expected = np.bincount(part, p, 2)
            rate = (self.counts[:, 1] + 0.5) / (self.counts.sum(axis=1) + 1)
            slope = rate * self.counts.sum(axis=1) - expected
            shift += (slope / (np.bincount(part, p * (1 - p), 2) + 1e-9)).clip(-1.5, 1.5)
        return float((shift[1] - shift[0]) * np.sign(self.log_odds_ratio))


def _split(rows: np.ndarray, y: np.ndarray) -> Split:
    return Split(rows, np.bincount(2 * rows + (y == 1), None, 4).reshape(2, 2))


@dataclass(frozen=True)
class Blank:
    column: CodedColumn
    codes: list[int]
    split: Split
    plain: bool  # an empty cell, a zero or a filler, and not just any label

    @property
    def is_absent(self) -> bool:
        """Return whether its cells hold no value at all."""
        values = self.column.values
        return all(not code or str(values[code - 1]).lower() in ABSENT for code in self.codes)

    def words(self, sample: Sample) -> str:
        return " or ".join(sample.where(self.column, code, code) for code in self.codes)


def _blanks(column: CodedColumn, sample: Sample, margin: float) -> Iterator[Blank]:
    """Yield the column's most telling blank, and its most telling label, if they lean at all."""
    ones = column.total(sample.y)
    counts = np.stack([column.counts - ones, ones], axis=1)
    total = counts.sum(axis=0)
    common = np.flatnonzero((counts >= SUSPECT.share / 2 * total).any(axis=1))
    plain = np.zeros(len(counts), bool)
    if column.kind == "category":
        plain[1:] = column.values.astype("str").str.lower().isin(FILLERS)
    elif len(column.values) > FEW_VALUES:  # among measurements, a value that many share is a filler
        plain[common] = True
    if column.kind == "number":
        plain[1:2] |= column.values[:1] < 0
        plain[1:] |= column.values == 0
    plain[0] = True
    fillers = np.flatnonzero(plain & (column.counts > 0)).tolist()
    labels = [code for code in common.tolist() if not plain[code]]
    empty = [0] if column.counts[0] else []
    for is_plain, choices in (
        (True, [*([code] for code in fillers), *([[*empty, c] for c in fillers if c]), fillers]),
        (False, [*([code] for code in labels), *([*empty, code] for code in labels)]),
    ):
        if not any(choices):
            continue
        inside = np.array([counts[codes].sum(axis=0) for codes in choices])
        gap, share = np.diff(inside / total)[:, 0], inside.sum(axis=1) / total.sum()
        best = int((gap**2 / np.maximum(share * (1 - share), 1e-12)).argmax())
        split = Split(np.empty(0), np.array([total - inside[best], inside[best]]))
        if abs(split.log_odds_ratio) >= max(np.log(LEANS), margin * split.error):
            rows = np.isin(np.arange(len(counts)), choices[best])[column.codes]
            yield Blank(column, choices[best], Split(rows, split.counts), is_plain)


def _families(blanks: list[Blank], y: np.ndarray) -> list[list[Blank]]:
    """Return each blank, followed by those that go with it among the rows of one outcome."""
    some, linked = spread(len(y), LINKED_ROWS), np.zeros((len(blanks), len(blanks)), bool)
    for rows in (some[y[some] == side] for side in (0, 1)):
        marks = np.array([blank.split.rows[rows] for blank in blanks], "float64")
        both = marks @ marks.T / max(len(rows), 1)
        share = both.diagonal()
        covariance, spreads = both - np.outer(share, share), share * (1 - share)
        most = np.minimum.outer(share, share) - np.outer(share, share)
        error = np.sqrt(np.outer(spreads, spreads) / max(len(rows), 1))
        linked |= covariance > np.maximum(TOGETHER * most, critical_z(len(blanks)) * error) + 1e-9
    lean = np.array([np.sign(blank.split.log_odds_ratio) * blank.plain for blank in blanks])
    linked &= np.outer(lean, lean) > 0
    np.fill_diagonal(linked, False)
    return [[b, *(blanks[at] for at in np.flatnonzero(linked[n]))] for n, b in enumerate(blanks)]


def _limits(family: list[Blank], split: Split, sample: Sample) -> list[Limit]:
    """Return what a family must reach for each verdict, the gravest first."""
    head = family[0]
    marks_stayers = split.marked[1] == sample.usual
    if marks_stayers and head.column.dating:  # who books on the day has no time to cancel
        return []
    if head.plain and any(len(b.column.values) > 2 or b.column.counts[0] for b in family):
        is_erased = split is head.split and head.is_absent and not marks_stayers
        doubts = [SUSPECT, SUSPECT_OPTIONAL, *[SUSPECT_ABSENT] * is_erased]
        return [*([LEAK] if head.split.reaches(SUSPECT) else []), *doubts]
    return [SUSPECT_LABEL if marks_stayers else SUSPECT]


def _finding(
    where: str, split: Split, verdict: Severity, sample: Sample, probabilities: np.ndarray
) -> Finding:
    part, side, share = split.marked
    blank, chosen = split.counts[1] / split.counts.sum(axis=0), split.rows == part
    expected = float((1 - probabilities if side else probabilities)[chosen].sum())
    sentence = (
        f"{where} in {blank[1]:.0%} of the {sample.unit} that {sample.sides[1]}, and in "
        f"{blank[0]:.0%} of those that {sample.sides[0]}. Unrelated columns do not explain that."
    )
    return new_finding(
        CODE,
        verdict,
        sentence,
        rows=int(chosen.sum()),
        observed=int(split.counts[int(part), 1 - side]),
        expected=round(expected, 1),
        timing="check_in" if side == sample.usual and share < NEARLY_ALL else "outcome",
    )


def find_blanks(sample: Sample, model: OutcomeModel, excluded: set[str]) -> Evidence:
    """Return the columns whose blanks follow the outcome, each with its whole family."""
    columns, y = sample.columns.values(), sample.y
    if not 0 < y.sum() < len(y):
        return []
    leaning = [blank for c in columns for blank in _blanks(c, sample, critical_z(1))]
    tested = []
    for family in _families(leaning, y) if leaning else []:
        head = family[0]
        splits = [(head.words(sample), head.split)]
        if len(family) > 1 and not excluded & {blank.column.name for blank in family}:
            together = reduce(np.logical_and, (blank.split.rows for blank in family))
            others = listed([blank.column.name for blank in family[1:]])
            splits.append((f"it is blank together with {others}", _split(together, y)))
        for where, split in splits:
            limits = _limits(family, split, sample)
            if any(split.reaches(limit) for limit in limits):
                tested.append((family, where, split, limits))
    accused = {blank.column.name for family, *_ in tested for blank in family}
    evidence, members = [], []
    for family, where, split, limits in tested:
        probabilities, head = model.probabilities(excluded | accused), family[0]
        parties = sample.independent(split.rows == split.marked[0])
        margin = critical_z(2 * len(columns)) / np.sqrt(parties)
        size = split.beyond(probabilities)
        reached = [limit.verdict for limit in limits if split.reaches(limit, size, margin)]
        for blank in family if reached else []:
            if blank.split.beyond(probabilities) < np.log(LEANS):
                continue  # it leans only as the columns outside would have it
            if blank is head:
                finding = _finding(where, split, reached[0], sample, probabilities)
                if not head.plain and not split.reaches(LEAK):  # a label, with many exceptions
                    finding.numbers["mild"] = True
                evidence.append((head.column.name, finding))
            else:
                own = f'it goes blank with "{head.column.name}": {blank.words(sample)}'
                finding = _finding(own, blank.split, "suspect", sample, probabilities)
                members.append((blank.column.name, finding))
    return evidence + members

"""The outcome in disguise: as being empty or filled, as a value, or as a threshold."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import betaln

from innsight.study.audit.chance import ALPHA, most_expected
from innsight.study.audit.findings import Evidence, Weight, found
from innsight.study.audit.sample import Coded, Sample

MISTAKES = 0.1  # a disguise makes at most this share of the mistakes of always guessing one outcome
FEWEST_ROWS = 10  # rarer values are pooled, or every row could be a rule of its own


class Rule(NamedTuple):
    form: str  # "emptiness", "value" or "threshold"
    ones: np.ndarray  # rows with outcome 1 in each of the rule's groups
    rows: np.ndarray
    tried: int = 1  # rules that this one was the best of
    cut: int = 0  # the last code below a threshold

    @property
    def mistakes(self) -> int:
        return int(np.minimum(self.ones, self.rows - self.ones).sum())


def _rules(column: Coded, y: np.ndarray) -> Iterator[Rule]:
    ones, rows = column.total(y), column.counts
    yield Rule("emptiness", np.add.reduceat(ones, [0, 1]), np.add.reduceat(rows, [0, 1]))
    if column.kind != "id":
        own = (rows >= FEWEST_ROWS) | (len(rows) <= FEWEST_ROWS)
        yield Rule("value", *(np.append(n[own], n[~own].sum()) for n in (ones, rows)))
    if column.ordered and len(rows) > 2:
        low, below = ones[1:-1].cumsum(), rows[1:-1].cumsum()
        high, above = ones[1:].sum() - low, rows[1:].sum() - below
        at = int((np.minimum(low, below - low) + np.minimum(high, above - high)).argmin())
        groups = np.array([[ones[0], low[at], high[at]], [rows[0], below[at], above[at]]])
        yield Rule("threshold", groups[0], groups[1], len(low), at + 1)


def disguise(column: Coded, sample: Sample, tests: int) -> tuple[Weight, Rule] | None:
    """Return the simplest rule that reads the outcome off the column, and how sure it is.

    It is a leak if chance cannot hide more mistakes than MISTAKES allows, or if a few labels make
    none at all. A small table that one measurement separates cleanly is only suspect.
    """
    y = sample.y
    rarer = min(y.sum(), len(y) - y.sum())
    if not len(column.values) or not rarer:
        return None
    rules = list(_rules(column, y))
    fewest = min(rule.mistakes for rule in rules)
    rule = next(rule for rule in rules if rule.mistakes <= fewest + rarer / 100)
    if rule.mistakes > MISTAKES * rarer:
        return None
    share, tests = sample.independent(np.ones(len(y), bool)), tests * len(rules) * rule.tried
    # The Bayes factor of a rate for each group against one rate, which charges for every group.
    apart = betaln(1 + share * rule.ones, 1 + share * (rule.rows - rule.ones)).sum()
    if apart - betaln(1 + share * y.sum(), 1 + share * (1 - y).sum()) < np.log(tests / ALPHA):
        return None
    bounded = most_expected(share * rule.mistakes, tests) <= MISTAKES * share * rarer
    labels = rule.form == "emptiness" or len(column.values) < FEWEST_ROWS
    return "leak" if bounded or (labels and rule.mistakes == 0) else "suspect", rule


def hits(rule: Rule) -> str:
    """Return how often the rule is right, beside always guessing the commoner outcome."""
    rows, ones = int(rule.rows.sum()), int(rule.ones.sum())
    return (
        f"gives the outcome of {rows - rule.mistakes:,} of {rows:,} distinct rows, where always "
        f"guessing the commoner outcome gives {max(ones, rows - ones):,}"
    )


def disguises(sample: Sample) -> Evidence:
    """Return the columns from which the outcome can be read."""
    evidence = []
    for name, column in sample.columns.items():
        if not (seen := disguise(column, sample, len(sample.columns))):
            continue
        verdict, rule = seen
        how = {"emptiness": "whether it is empty", "value": "its value alone"}.get(rule.form)
        how = how or f"whether it is above {sample.shown(column, rule.cut)}"
        numbers = {"form": rule.form, "rows": len(sample.y), "mistakes": rule.mistakes}
        finding = found("disguised-outcome", verdict, f"{how} {hits(rule)}.", **numbers)
        evidence.append((name, finding))
    return evidence

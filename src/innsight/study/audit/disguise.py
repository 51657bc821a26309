"""The outcome in disguise: as being empty or filled, as a value, or as a threshold."""

from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy.special import betaln

from innsight.study.audit.expectation import ALPHA, poisson_upper_bound
from innsight.study.audit.findings import Evidence, Severity, new_finding
from innsight.study.audit.sample import CodedColumn, Sample

MISTAKES = 0.1  # a disguise makes at most this share of the mistakes of always guessing one outcome
FEWEST_ROWS = 10  # rarer values are pooled, or every row could be a rule of its own
HOW = {
    "emptiness": "whether it is empty",
    "value": "its value alone",
    "repeats": "looking up other rows with the same value",
}


class Rule(NamedTuple):
    form: str  # "emptiness", "value", "threshold", or "repeats" of however rare a value
    ones: np.ndarray  # rows with outcome 1 in each of the rule's groups
    rows: np.ndarray
    tried: int = 1  # rules that this one was the best of
    cut: int = 0  # the last code below a threshold

    @property
    def mistakes(self) -> int:
        return int(np.minimum(self.ones, self.rows - self.ones).sum())

    def numbers(self) -> dict[str, int]:
        """Return the mistakes, beside those of always guessing the commoner outcome."""
        rows, ones = int(self.rows.sum()), int(self.ones.sum())
        return {"rows": rows, "mistakes": self.mistakes, "blind_mistakes": min(ones, rows - ones)}


def _by_value(form: str, ones: np.ndarray, rows: np.ndarray, own: np.ndarray) -> Rule:
    """Return the rule with a group for each `own` value, and one for all the others."""
    return Rule(
        form, np.append(ones[own], ones[~own].sum()), np.append(rows[own], rows[~own].sum())
    )


def _rules(column: CodedColumn, y: np.ndarray) -> Iterator[Rule]:
    ones, rows = column.total(y), column.counts
    yield Rule("emptiness", np.add.reduceat(ones, [0, 1]), np.add.reduceat(rows, [0, 1]))
    if column.kind != "id":
        yield _by_value("value", ones, rows, (rows >= FEWEST_ROWS) | (len(rows) <= FEWEST_ROWS))
    if column.ordered and len(rows) > 2:
        low, below = ones[1:-1].cumsum(), rows[1:-1].cumsum()
        high, above = ones[1:].sum() - low, rows[1:].sum() - below
        at = int((np.minimum(low, below - low) + np.minimum(high, above - high)).argmin())
        groups = np.array([[ones[0], low[at], high[at]], [rows[0], below[at], above[at]]])
        yield Rule("threshold", groups[0], groups[1], len(low), at + 1)
    yield _by_value("repeats", ones, rows, rows > 1)


def fewest_mistakes(column: CodedColumn, sample: Sample) -> int:
    """Return the mistakes of the best rule on this column alone, short of learning rare values."""
    return min(rule.mistakes for rule in _rules(column, sample.y) if rule.form != "repeats")


def best_rule(column: CodedColumn, sample: Sample, tests: int) -> tuple[Severity, Rule] | None:
    """Return the simplest rule that reads the outcome off the column, and how sure it is.

    It is a leak if chance cannot hide more mistakes than MISTAKES allows, or if a few labels make
    none at all. A small table that one measurement separates cleanly is only suspect, and so is
    a column of rare values, which may just name the parties.
    """
    y = sample.y
    rarer = min(y.sum(), len(y) - y.sum())
    if not len(column.values) or not rarer:
        return None
    rules = list(_rules(column, y))
    good = [rule for rule in rules if rule.mistakes <= MISTAKES * rarer]
    if not good:
        return None
    # A later rule is more elaborate, and must earn that by halving the mistakes.
    rule = reduce(
        lambda a, b: b if 2 * b.mistakes < a.mistakes and b.form != "repeats" else a, good
    )
    share, tests = sample.independent(np.ones(len(y), bool)), tests * len(rules) * rule.tried
    # The Bayes factor of a rate for each group against one rate, which charges for every group.
    apart = betaln(1 + share * rule.ones, 1 + share * (rule.rows - rule.ones)).sum()
    if apart - betaln(1 + share * y.sum(), 1 + share * (1 - y).sum()) < np.log(tests / ALPHA):
        return None
    bounded = poisson_upper_bound(share * rule.mistakes, tests) <= MISTAKES * share * rarer
    labels = rule.form == "emptiness" or len(column.values) < FEWEST_ROWS
    certain = rule.form != "repeats" and (bounded or (labels and rule.mistakes == 0))
    return "leak" if certain else "suspect", rule


def describe_rule(rule: Rule, sample: Sample) -> str:
    """Return how often the rule is right, beside always guessing the commoner outcome."""
    rows, mistakes, blind = rule.numbers().values()
    return (
        f"gives the outcome of {rows - mistakes:,} of {rows:,} {sample.unit}, where always "
        f"guessing the commoner outcome gives {rows - blind:,}"
    )


def find_disguises(sample: Sample) -> Evidence:
    """Return the columns from which the outcome can be read."""
    evidence = []
    for name, column in sample.columns.items():
        if not (best := best_rule(column, sample, len(sample.columns))):
            continue
        verdict, rule = best
        how = HOW.get(rule.form) or f"whether it is above {sample.quote(column, rule.cut)}"
        code = "telling-id" if rule.form == "repeats" else "disguised-outcome"
        sentence = f"{how} {describe_rule(rule, sample)}."
        evidence.append(
            (name, new_finding(code, verdict, sentence, form=rule.form, **rule.numbers()))
        )
    return evidence

"""Two columns that look harmless alone, and tell the outcome when compared.

All pairs are screened on a few rows at once, and no more are kept than there are columns.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice, product

import numpy as np
import pandas as pd

from innsight.study.audit.disguise import best_rule, describe_rule, fewest_mistakes
from innsight.study.audit.expectation import OutcomeModel, explained_share
from innsight.study.audit.findings import Evidence, Finding, new_finding
from innsight.study.audit.ruled_out import FEW_VALUES, LIMITS, shortfall
from innsight.study.audit.sample import CodedColumn, Sample, encode, spread
from innsight.table import schema
from innsight.table.dates import month_number
from innsight.table.values import identities

FEWEST_MONTHS = 6
MOST_TRIED = 8  # combinations of a year, a month and a day
SCREENED_ROWS = 1000
COPIED = 0.5  # Cohen's kappa from which one column counts as a near copy of another
MISTAKES = 0.2  # of an ordering of two numbers on the screened rows, as a share of a blind guess's
CODE = "telling-relation"
STRONG = 0.1  # share of the variance that the columns leave, themselves included


def _derived_dates(sample: Sample) -> list[CodedColumn]:
    """Return such dates, to compare with the table's own. They are never blamed themselves."""
    if not any(c.kind == "date" and not c.dating for c in sample.columns.values()):
        return []
    named = {schema.ARRIVAL: "@day of arrival", schema.BOOKED: "@day of booking"}
    days = {name: sample.roles[role] for role, name in named.items() if role in sample.roles}
    return [encode(n, "date", d, dating=True) for n, d in (days or _assembled(sample)).items()]


def _numbered(column: CodedColumn) -> np.ndarray:
    """Return the column's distinct values as numbers, with months' names as theirs."""
    if column.kind == "category" and FEWEST_MONTHS <= len(column.values) <= 12:
        return np.array([month_number(word) for word in column.values], "float64")
    return np.asarray(column.values if column.kind == "number" else [], "float64")


def _assembled(sample: Sample) -> dict[str, pd.Series]:
    """Return the first year, month and day that make real dates, which 31 April is not."""
    numbers = {name: _numbered(column) for name, column in sample.columns.items()}

    def within(low: int, high: int, fewest: int) -> list[str]:
        span = np.arange(low, high + 1)
        return [n for n, v in numbers.items() if len(v) >= fewest and np.isin(v, span).all()]

    for names in islice(
        product(within(1970, 2100, 1), within(1, 12, FEWEST_MONTHS), within(1, 31, 31)), MOST_TRIED
    ):
        parts = {
            part: np.append(np.nan, numbers[name])[sample.columns[name].codes]
            for part, name in zip(("year", "month", "day"), names, strict=True)
        }
        days = pd.to_datetime(pd.DataFrame(parts), errors="coerce")
        if days.isna().mean() < 0.005:  # unrelated columns give about 2% of impossible days
            return {'@date in "{}", "{}" and "{}"'.format(*names): days}
    return {}


@dataclass(frozen=True)
class Pair:
    first: CodedColumn
    second: CodedColumn
    copied: bool  # they agree far more often than chance would have it
    relation: CodedColumn  # 1 where the first is less, 2 equal, 3 greater or another category
    as_ratio: bool = False  # the relation is then the first divided by the second

    @property
    def labels(self) -> list[str]:
        """Return the two names for a message. A date derived from several columns is no column."""
        names = (self.first.name, self.second.name)
        return [f"the {name[1:]}" if name.startswith("@") else f'"{name}"' for name in names]

    @property
    def comparison(self) -> str:
        return "how {} compares with {}".format(*self.labels)

    def ways(self) -> dict[str, np.ndarray]:
        """Return the rows in which the first stands to the second in each way."""
        less, equal, greater = (self.relation.codes == code for code in (1, 2, 3))
        ways = {"differs from": less | greater, "equals": equal}
        if self.first.kind == "category":
            return ways
        phrase = ("before", "after") if self.first.kind == "date" else ("below", "above")
        return {f"is {phrase[0]}": less, f"is {phrase[1]}": greater} | ways


def _on_one_scale(columns: list[CodedColumn], rows: np.ndarray | slice) -> np.ndarray:
    """Return a line of numbers for each column, equal where the values are. Empty is NaN."""
    if columns[0].kind != "category":
        return np.array([column.numbers(rows) for column in columns])
    labels = (identities(c.values) >> 12 for c in columns)
    return np.array(
        [np.append(np.nan, n)[c.codes[rows]] for n, c in zip(labels, columns, strict=True)]
    )


def _screen(
    columns: list[CodedColumn], sample: Sample
) -> Iterator[tuple[float, bool, CodedColumn, CodedColumn]]:
    """Yield the pairs of one kind that may tell, how much they seem to, and if one is a copy."""
    rows = spread(len(sample.y), SCREENED_ROWS)
    values, y = _on_one_scale(columns, rows), sample.y[rows] == 1
    shifted, blind = np.roll(values, len(rows) // 2, axis=1), max(min(y.sum(), (~y).sum()), 1)
    filled, flag = ~np.isnan(values), np.array([len(column.values) == 2 for column in columns])
    for at, first in enumerate(columns[:-1]):
        own, others = values[at], values[at + 1 :]
        both = np.maximum((filled[at] & filled[at + 1 :]).sum(axis=1), 1)
        apart = np.maximum((filled[at] & ~np.isnan(shifted[at + 1 :])).sum(axis=1), 1)
        equal, chance = own == others, (own == shifted[at + 1 :]).sum(axis=1) / apart
        copied = equal.sum(axis=1) / both - chance > COPIED * (1 - chance)
        copied &= (flag[at] == flag[at + 1 :]) | (first.kind != "number")  # a flag and its count
        mistakes, telling = np.zeros(len(others)), np.zeros(len(others))
        for way in (equal, own < others, own > others, ~(filled[at] & filled[at + 1 :])):
            count, ones = way.sum(axis=1), (way & y).sum(axis=1)
            mistakes += np.minimum(ones, count - ones)
            telling += (ones - count * y.mean()) ** 2 / np.maximum(count, 1)
        separates = (first.kind == "number") & (mistakes <= MISTAKES * blind)
        for other in np.flatnonzero(copied | separates | (first.kind == "date")):
            yield telling[other], bool(copied[other]), first, columns[at + 1 + other]


def _ratios(columns: list[CodedColumn], sample: Sample) -> list[Pair]:
    """Return the amounts whose ratio says far more than either, as a tax on a part of a price."""
    rows = spread(len(sample.y), SCREENED_ROWS)
    amounts = [c for c in columns if c.kind == "number" and len(c.values) > FEW_VALUES]

    def log(column: CodedColumn, rows: np.ndarray | slice) -> np.ndarray:
        values = column.numbers(rows)
        return np.asarray(np.log(np.where((values > 0) & (values < np.inf), values, np.nan)))

    def explained(lines: np.ndarray) -> np.ndarray:
        filled = ~np.isnan(lines)
        means = np.nansum(lines, axis=1) / np.maximum(filled.sum(axis=1), 1)
        lines, y = np.where(filled, lines - means[:, None], 0), sample.y[rows] - sample.y.mean()
        return np.asarray((lines @ y) ** 2 / ((lines**2).sum(axis=1) * (y @ y) + 1e-9))

    logs, telling = np.array([log(c, rows) for c in amounts]).reshape(-1, len(rows)), []
    alone = explained(logs)
    for at in range(len(amounts) - 1):
        shares = explained(logs[at] - logs[at + 1 :])
        least = np.maximum(2 * np.maximum(alone[at], alone[at + 1 :]), STRONG)
        telling += [(shares[n], at, at + 1 + n) for n in np.flatnonzero(shares >= least)]
    pairs = []
    for _, one, other in sorted(telling, reverse=True)[: len(columns)]:
        first, second = amounts[one], amounts[other]
        ratio = pd.Series((log(first, slice(None)) - log(second, slice(None))).round(3))
        pairs.append(Pair(first, second, False, encode("", "number", ratio), as_ratio=True))
    return pairs


def _pairs(sample: Sample, excluded: set[str]) -> list[Pair]:
    """Return the dates, near copies and numbers to compare, leaving out the `excluded` columns."""
    columns = [c for c in sample.columns.values() if c.name not in excluded and len(c.values) > 1]
    columns += _derived_dates(sample)
    kept = []
    for kind in ("category", "number", "date"):
        if len(alike := [column for column in columns if column.kind == kind]) > 1:
            kept += [p for p in _screen(alike, sample) if not (p[2].dating and p[3].dating)]
    compared = []
    for _, copied, first, second in sorted(kept, key=lambda entry: -entry[0])[: len(columns)]:
        a, b = _on_one_scale([first, second], slice(None))
        less = (a < b) & (first.kind != "category")
        codes = np.select([less, a == b, np.isnan(a) | np.isnan(b)], [1, 2, 0], 3)
        compared.append(
            Pair(first, second, copied, CodedColumn("", "category", codes, pd.RangeIndex(3)))
        )
    return compared + _ratios(columns, sample)


def _as_disguise(pair: Pair, sample: Sample, tests: int) -> Finding | None:
    """Return a finding if the comparison gives the outcome, as neither column does alone."""
    if not (best := best_rule(pair.relation, sample, tests)):
        return None
    verdict, rule = best
    if 2 * rule.mistakes >= min(fewest_mistakes(c, sample) for c in (pair.first, pair.second)):
        return None
    sentence = f"{pair.comparison} {describe_rule(rule, sample)}."
    return new_finding(CODE, verdict, sentence, **rule.numbers(), timing="outcome")


def _as_shortfall(
    pair: Pair,
    sample: Sample,
    probabilities: Callable[[], np.ndarray],
    tests: int,
) -> Finding | None:
    """Return a finding if one way of comparing all but rules an outcome out."""
    ways, findings = pair.ways(), []
    for (phrase, rows), side in product(ways.items(), (0, 1)):
        # A near copy was made from its original, so a milder effect of changing it counts too.
        changed = pair.copied and phrase == "differs from"
        for fitted in (False, True):  # most fail against the overall rate, and need no model
            short = shortfall(
                sample, rows, side, probabilities() if fitted else None, 2 * len(ways) * tests
            )
            halved = (
                changed and short.bound <= LIMITS["suspect"][1] and not short.trifling(sample, side)
            )
            severity = short.verdict or ("suspect" if halved else None)
            if severity is None:
                break
        else:
            first, second = pair.labels
            sentence = f"where {first} {phrase} {second}, {short.sentence(sample, side)}"
            finding = new_finding(CODE, severity or "suspect", sentence, **short.numbers())
            findings.append((severity != "leak", short.bound, finding))
    return min(findings, key=lambda entry: entry[:2])[2] if findings else None


def _as_skill(pair: Pair, sample: Sample, probabilities: np.ndarray, tests: int) -> Finding | None:
    """Return a finding if the comparison says much that the two columns do not say apart."""
    y, codes = sample.y, pair.relation.bins if pair.as_ratio else pair.relation.codes
    explained = min(explained_share(codes, y, p, tests) for p in (probabilities, float(y.mean())))
    if explained < STRONG:
        return None
    sentence = (
        f"{pair.comparison} explains {explained:.0%} of the variance in the outcome that all the "
        "columns leave."
    )
    return new_finding(CODE, "suspect", sentence, rows=len(y), explained=round(explained, 3))


def _rewritten(pair: Pair) -> CodedColumn | None:
    """Return the column of a near copy that was changed, where the values tell.

    On the rows where the two differ, the original still looks as it does on the other rows.
    """
    same, differ = pair.relation.codes == 2, pair.ways()["differs from"]
    if not (same.any() and differ.any()):
        return None
    distances = []
    for column in (pair.first, pair.second):
        usual, there = (
            np.bincount(column.bins[rows], None, column.bins.max() + 1) for rows in (same, differ)
        )
        distances.append(np.abs(usual / usual.sum() - there / there.sum()).sum() / 2)
    noise = np.sqrt(len(usual) / min(same.sum(), differ.sum())) / 2
    if abs(distances[0] - distances[1]) <= noise:
        return None
    return pair.first if distances[0] > distances[1] else pair.second


def _later(pair: Pair, model: OutcomeModel, involved: Counter[str]) -> CodedColumn | None:
    """Return the column that was written later, or None where the data cannot tell."""
    first, second = pair.first, pair.second
    if first.dating != second.dating:
        return second if first.dating else first
    if first.kind == "date":
        lead = involved[first.name] - involved[second.name]
        return None if not lead else first if lead > 0 else second
    if pair.copied and (rewritten := _rewritten(pair)):
        return rewritten
    # Many late amounts may derive from one honest one, so blame the side that follows the outcome.
    weaker, stronger = sorted((first, second), key=lambda column: model.alone[column.name])
    return stronger if model.alone[stronger.name] > 2 * model.alone[weaker.name] else None


def find_relations(sample: Sample, model: OutcomeModel, excluded: set[str]) -> Evidence:
    """Return the telling comparisons, each blamed on its later column or else on both.

    Both are blamed only if no other comparison puts the blame on one of them.
    """
    compared = _pairs(sample, excluded)
    telling, tests = [], len(compared)
    for pair in compared:
        others = partial(model.probabilities, {*excluded, pair.first.name, pair.second.name})
        finding = None
        if not pair.as_ratio:
            finding = _as_disguise(pair, sample, tests) or _as_shortfall(
                pair, sample, others, tests
            )
        if finding := finding or _as_skill(pair, sample, model.probabilities(excluded), tests):
            telling.append((pair, finding))
    telling.sort(key=lambda entry: entry[1].numbers["rows"], reverse=True)
    involved = Counter(column.name for pair, _ in telling for column in (pair.first, pair.second))
    later = [_later(pair, model, involved) for pair, _ in telling]
    evidence = [(c.name, finding) for c, (_, finding) in zip(later, telling, strict=True) if c]
    blamed = {name for name, _ in evidence}
    for pair, finding in telling:
        if not blamed & (names := {pair.first.name, pair.second.name}):
            unsure = f"{finding.finding} The values cannot tell which of the two is written later."
            evidence += [(n, replace(finding, verdict="suspect", finding=unsure)) for n in names]
    return evidence

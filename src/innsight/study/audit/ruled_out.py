"""Values that all but rule one outcome out, far beyond what the other columns explain."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from innsight.study.audit.expectation import OutcomeModel, explained_share, poisson_upper_bound
from innsight.study.audit.findings import Evidence, Finding, Severity, new_finding
from innsight.study.audit.sample import CodedColumn, Sample, spread

# The most that may be observed, and the most that chance may hide, as shares of the expected.
LIMITS: dict[Severity, tuple[float, float]] = {"leak": (0.01, 0.1), "suspect": (0.05, 0.5)}
FEW_VALUES = 20  # among more, some agent or town is bound to be extreme for honest reasons
COMMON = 0.01  # the share of rows that one value among many must hold
STEP = 0.5  # share of the expected that the next values must show, or the fall is gradual
BESIDE = 50  # expected outcomes that make up "the next values"
TRIFLE = 0.02  # share of an outcome; ruling out less adds under 0.01 to an AUC
NARROW = 0.25  # share of an outcome, under which a value cannot be the record of that outcome
MOST_CLAIMS = 3  # for one column


@dataclass(frozen=True)
class Shortfall:
    """How many of some rows have an outcome, and how many were expected to."""

    rows: int
    with_copies: int
    observed: int
    expected: float
    bound: float  # the most that observed / expected can be, allowing for chance and parties

    @property
    def verdict(self) -> Severity | None:
        for verdict, (ratio, bound) in LIMITS.items():
            if self.observed <= ratio * self.expected and self.bound <= bound:
                return verdict
        return None

    def trifling(self, sample: Sample, side: int) -> bool:
        """Return whether too few outcomes are missing to move a score."""
        return bool(self.expected - self.observed < TRIFLE * (sample.y == side).sum())

    def numbers(self) -> dict[str, Any]:
        return asdict(self) | {"expected": round(self.expected, 1), "bound": round(self.bound, 3)}

    def sentence(self, sample: Sample, side: int) -> str:
        copies = f" ({self.with_copies:,} with copies)" if self.with_copies > self.rows else ""
        return (
            f"{self.observed:,} of {self.rows:,} {sample.unit}{copies} {sample.sides[side]}, and "
            f"the other columns predict {self.expected:,.0f}."
        )


def shortfall(
    sample: Sample, rows: np.ndarray, side: int, probabilities: np.ndarray | None, tests: int
) -> Shortfall:
    """Count the outcome `side` in the masked rows. By default, expect the overall rate."""
    count, share = int(rows.sum()), sample.independent(rows)
    ones = count * sample.y.mean() if probabilities is None else probabilities[rows].sum()
    expected = float(ones if side else count - ones)
    observed = int((sample.y[rows] == side).sum())
    bound = (
        poisson_upper_bound(observed * share, tests) / (expected * share) if expected else np.inf
    )
    return Shortfall(count, int(sample.copies[rows].sum()), observed, expected, bound)


@dataclass(frozen=True)
class Claim:
    """That the outcome `side` is missing from a run of a column's codes, or from all the rest."""

    column: CodedColumn
    side: int
    low: int
    high: int
    rest: bool = False

    def of(self, codes: np.ndarray) -> np.ndarray:
        return np.asarray(((codes >= self.low) & (codes <= self.high)) != self.rest)


def _claims(column: CodedColumn, side: int, observed: np.ndarray, rate: float) -> Iterator[Claim]:
    """Yield the sets of values in which the outcome, `observed` so often for each code, is rare."""
    rows, last = column.counts, len(column.values)
    rare = LIMITS["suspect"][0] * rate
    singles = observed <= rare * rows
    singles[1:] &= (column.kind != "id") & (
        (last <= FEW_VALUES) | (rows[1:] >= COMMON * rows.sum())
    )
    yield from (
        Claim(column, side, code, code) for code in np.flatnonzero(singles & (rows > 0)).tolist()
    )
    for code in dict.fromkeys([0, int(rows.argmax())]):
        if observed.sum() - observed[code] < rare * (rows.sum() - rows[code]):
            yield Claim(column, side, code, code, rest=True)
    if column.kind in ("number", "date") and last > 2:
        # The likelihood ratio of "ruled out" to "as elsewhere" is greatest at the likeliest cut.
        ratio = LIMITS["leak"][0]
        gain = observed[1:] * np.log(ratio) - (rows - observed)[1:] * np.log1p((ratio - 1) * rate)
        for low, high in (
            (1, 1 + int(gain[:-1].cumsum().argmax())),
            (last - int(gain[:0:-1].cumsum().argmax()), last),
        ):
            if observed[low : high + 1].sum() <= rare * rows[low : high + 1].sum():
                yield Claim(column, side, low, high)


def _tests(column: CodedColumn, sample: Sample) -> int:
    return 2 * len(sample.columns) * (2 + min(len(column.values), int(1 / COMMON)))


def _screen(column: CodedColumn, sample: Sample) -> list[Claim]:
    """Return the strongest claims that hold against the overall rate. No model is fitted."""
    ones, rate = column.total(sample.y), float(sample.y.mean())
    held = []
    for side, observed, overall in ((1, ones, rate), (0, column.counts - ones, 1 - rate)):
        for claim in _claims(column, side, observed, overall):
            short = shortfall(sample, claim.of(column.codes), side, None, _tests(column, sample))
            if short.verdict:
                held.append((short.bound, claim))
    return [claim for _, claim in sorted(held, key=lambda pair: pair[0])[:MOST_CLAIMS]]


def _capped(claim: Claim, verdict: Severity | None) -> Severity | None:
    """Return no more than `suspect` where an honest explanation is at hand.

    A day may be special, a walk-in has no time to cancel, and one of many agents may never do so.
    """
    column = claim.column
    one_of_many = column.kind == "category" and len(column.values) > FEW_VALUES and not claim.rest
    excused = claim.high > 0 and (column.kind == "date" or column.dating or one_of_many)
    return "suspect" if verdict and excused else verdict


def _step(claim: Claim, sample: Sample, probabilities: np.ndarray) -> float:
    """Return observed / expected among the values just beside the run. An honest effect fades."""
    column, steps = claim.column, [1.0]
    if claim.rest or claim.high == 0 or not column.ordered:
        return 1.0
    observed = column.total(sample.y == claim.side)
    expected = column.total(probabilities if claim.side else 1 - probabilities)
    for beside in (np.arange(claim.low - 1, 0, -1), np.arange(claim.high + 1, len(observed))):
        if len(near := beside[: 1 + np.searchsorted(expected[beside].cumsum(), BESIDE)]):
            steps.append(observed[near].sum() / expected[near].sum())
    return min(steps)


def _is_mild(claim: Claim, short: Shortfall, model: OutcomeModel) -> bool:
    """Return whether ordinary values mark a few rows, with exceptions, and the rest say little."""
    y = model.sample.y
    narrow = short.rows < NARROW * (y != claim.side).sum()
    told = explained_share(claim.of(claim.column.codes).astype("int64"), y, float(y.mean()), 1)
    ordinary = claim.low > 0 and not claim.rest and short.observed > 0
    return bool(ordinary and narrow and 2 * told >= model.alone.get(claim.column.name, np.inf))


def find_ruled_out(sample: Sample, model: OutcomeModel, flagged: set[str]) -> Evidence:
    """Return the columns with such a value.

    A column is not explained away by a leak, nor by one that marks the same rows as it does.
    """
    columns = [column for name, column in sample.columns.items() if name not in flagged]
    claims = [claim for column in columns for claim in _screen(column, sample)]
    some = spread(len(sample.y), 20_000)
    marks = np.array([claim.of(claim.column.codes[some]) for claim in claims], "float32")
    shared, excluded = marks @ marks.T, set(flagged)
    best: dict[str, Finding] = {}
    for at in np.argsort([-mark.sum() for mark in marks], kind="stable"):
        claim, name = claims[at], claims[at].column.name
        alike = np.flatnonzero(2 * shared[at] >= np.maximum(shared.diagonal(), shared[at, at]))
        probabilities = model.probabilities(
            {name, *excluded, *(claims[n].column.name for n in alike)}
        )
        rows = claim.of(claim.column.codes)
        short = shortfall(sample, rows, claim.side, probabilities, _tests(claim.column, sample))
        verdict = _capped(claim, short.verdict)
        if verdict and (step := _step(claim, sample, probabilities)) < STEP:
            coarse = len(claim.column.values) <= FEW_VALUES  # so that a fall takes a step or two
            verdict = "suspect" if coarse and step >= STEP / 2 else None
        label = claim.column.kind == "category" and claim.low > 0 and not claim.rest
        trifle = label and short.trifling(sample, claim.side)
        if verdict is None or name in excluded or (trifle and verdict == "suspect"):
            continue
        where = sample.where(claim.column, claim.low, claim.high)
        if claim.rest:
            other = f"it differs from {sample.quote(claim.column, claim.low)}" if claim.low else ""
            where = other or "it is filled"
        sentence = f"where {where}, {short.sentence(sample, claim.side)}"
        if verdict == "leak" or name not in best:
            best[name] = new_finding("ruled-out", verdict, sentence, **short.numbers())
            if verdict == "suspect" and _is_mild(claim, short, model):
                best[name].numbers["mild"] = True
        if verdict == "leak":
            excluded.add(name)
    return list(best.items())

"""What time does to a table: effects that flip, outcomes not yet known, and drift."""

import numpy as np
import pandas as pd

from innsight.errors import NotApplicableError
from innsight.study.audit.chance import errors_needed, excess
from innsight.study.audit.findings import Evidence, Finding, found
from innsight.study.audit.sample import Sample, after_the_last_stay
from innsight.study.audit.subject import Subject
from innsight.study.splits import Chronological
from innsight.table import schema

FLIP = np.log(1.5)  # the odds must differ by half, one way in one period and the other in another
PLAIN = 3  # standard errors, each way; the gap between the two must allow for every test
MOVED = 0.1  # share of the rows that would have to change their value to undo a drift
RATE_MOVED = 0.03
FEWEST_LAST = 20  # cancellations after the last stay; a few are chance


def _arrival(roles: pd.DataFrame) -> pd.Series:
    if schema.ARRIVAL not in roles:
        raise NotApplicableError("needs the date of arrival as a role")
    return roles[schema.ARRIVAL]


def _periods(arrival: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Return each row's period and their names: years or, within a year and a half, quarters."""
    unit = "Y" if arrival.max() - arrival.min() > pd.Timedelta(days=548) else "Q"
    codes, periods = pd.factorize(arrival.dt.to_period(unit), sort=True)
    return codes, [str(period) for period in periods]


def _odds_ratios(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the log odds ratio of each bin against the rest in each period, and its variance."""
    both = np.stack([table, table.sum(axis=0) - table]) + 0.5
    return np.diff(np.log(both[0] / both[1]))[..., 0], (1 / both).sum(axis=(0, 3))


def flips(sample: Sample, barred: set[str]) -> Evidence:
    """Return the columns with a value whose effect has opposite signs in two periods."""
    period, names = _periods(_arrival(sample.roles))
    weight = 1 / np.bincount(sample.party)[sample.party]
    evidence = []
    for name, column in sample.columns.items():
        if name in barred or column.dating or column.kind in ("id", "date"):
            continue
        shape = (int(column.bin_of.max()) + 1, len(names), 2)
        cell = np.ravel_multi_index((column.bins, period, sample.y.astype("int64")), shape)
        rows, parties = (
            np.bincount(cell, w, np.prod(shape)).reshape(shape) for w in (None, weight)
        )
        effect, variance = _odds_ratios(rows)[0], _odds_ratios(parties)[1]
        plain = np.abs(effect) > np.maximum(PLAIN * np.sqrt(variance), FLIP)
        plain &= (rows.sum(axis=2) > 0) & (rows.sum(axis=2) < rows.sum(axis=(0, 2)))
        plain &= (rows.sum(axis=(1, 2)) <= len(period) / 2)[:, None]  # name the smaller side
        plain &= (column.ordered | (np.bincount(column.bin_of) == 1))[:, None]  # no pooled labels
        gap = (effect[:, :, None] - effect[:, None]) / np.sqrt(
            variance[:, :, None] + variance[:, None]
        )
        gap *= (plain & (effect > 0))[:, :, None] & (plain & (effect < 0))[:, None]
        if gap.max() <= errors_needed(len(sample.columns) * gap.size):
            continue
        at, *two = np.unravel_index(gap.argmax(), gap.shape)
        rates = {}
        for when in sorted(two):
            here, others = rows[at, when], rows[:, when].sum(axis=0) - rows[at, when]
            rates[names[when]] = [round(side[1] / side.sum(), 3) for side in (here, others)]
        codes = np.flatnonzero(column.bin_of == at)
        words = [
            f"{here:.0%} in {when} (others: {rest:.0%})" for when, (here, rest) in rates.items()
        ]
        sentence = (
            f"where {sample.where(column, codes[0], codes[-1])}, the share of {sample.unit} that "
            f"{sample.sides[1]} is {' and '.join(words)}."
        )
        evidence.append((name, found("effect-flips", "note", sentence, rates_and_others=rates)))
    return evidence


def unknown_outcomes(subject: Subject) -> list[Finding]:
    """Return the bookings whose outcome was not known yet when the file was made."""
    words, last = [], int(after_the_last_stay(subject.roles).sum())
    if subject.undecided:
        why = "have no outcome"
        if subject.exported:
            why += f" or arrive after {subject.exported.day:%Y-%m-%d} ({subject.exported.evidence})"
        words.append(f"{subject.undecided:,} rows {why}, and are left out.")
    if last >= FEWEST_LAST:
        words.append(f"All {last:,} bookings that arrive after the last stay are cancelled.")
    if not words:
        _arrival(subject.roles)  # without it, finding nothing says nothing
        return []
    numbers = {"undecided": subject.undecided, "after_the_last_stay": last}
    return [found("unknown-outcomes", "note", " ".join(words), **numbers)]


def drift(
    subject: Subject, sample: Sample, splitter: Chronological, barred: set[str]
) -> list[Finding]:
    """Return how the outcome and the columns differ between the training and the test period."""
    arrival = _arrival(sample.roles)
    first_test_day = splitter.first_test_day(subject.roles)
    later = (arrival >= first_test_day).to_numpy()
    if later.all() or not later.any():
        raise NotApplicableError(f"needs arrivals both before and from {first_test_day}")
    moved, tests = {}, len(sample.columns) + 1
    for name, column in sample.columns.items():
        if name in barred or column.dating or column.kind in ("id", "date"):
            continue
        then, now = (np.bincount(column.bins, rows) / rows.sum() for rows in (~later, later))
        distance = np.abs(then - now).sum() / 2
        if distance >= MOVED and excess(column.bins, later, later.mean(), tests):
            moved[name] = round(distance, 3)
    before, after = sample.y[~later].mean(), sample.y[later].mean()
    shifted = excess(later.astype("int64"), sample.y, sample.y.mean(), tests)
    if not moved and not (shifted and abs(after - before) >= RATE_MOVED):
        return []
    moved = dict(sorted(moved.items(), key=lambda item: -item[1]))
    sentence = (
        f"of {sample.unit}, {before:.1%} {sample.sides[1]} before {first_test_day} and "
        f"{after:.1%} from then on."
    )
    if moved:
        most = ", ".join(f'"{name}" ({share:.0%})' for name, share in list(moved.items())[:5])
        sentence += f" The columns that moved most, by share of rows: {most}."
    rates = {"rate_before": round(before, 4), "rate_after": round(after, 4)}
    return [found("drift", "note", sentence, **rates, columns=moved)]

"""Columns computed from the outcomes: a group's mean with the row's own, or a rolling mean."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import chdtr

from innsight.study.audit.expectation import ALPHA, critical_z
from innsight.study.audit.findings import Evidence, Finding, new_finding
from innsight.study.audit.sample import CodedColumn, Sample, encode
from innsight.table import schema

CLOSER = 0.5  # the most of the scatter that chance gives, which a group's own mean may leave
FOLLOWS = 0.2  # correlation of a rolling mean's steps with the outcomes; a true one has about 0.5
PEAK = 1.5  # how far that must stand above other lags; seasons and weekdays show at many
AHEAD = 200  # the most steps that a centred window may reach forward
ROLLING_ROWS = 10_000
MOST_GROUPINGS = 20


def _scatters(
    values: np.ndarray, ones: np.ndarray, rows: np.ndarray
) -> Iterator[tuple[float, int]]:
    """Yield chi-square and its degrees of freedom, for each way to read the values as rates."""
    rates = ones / rows
    # Fitted terms allow for any unit, and for smoothing towards the overall rate.
    line = np.stack([np.ones(len(rows)), values, 1 / rows, values / rows], axis=1)
    readings = [(rate, 0) for unit in (1, 100) for rate in (values / unit, 1 - values / unit)]
    for terms in (line[:, :2], line):
        weighted = terms * np.sqrt(rows)[:, None]
        readings.append((terms @ np.linalg.lstsq(weighted, rates * np.sqrt(rows))[0], len(terms.T)))
    for rate, fitted in readings:
        variance = rows * rate * (1 - rate)
        used = variance >= 1  # a smaller count often matches by chance
        if used.sum() > fitted:
            # Counts are whole, so even a perfect match is worth no more than its rounding.
            squares = ((ones - rows * rate) ** 2 + 1 / 12)[used] / variance[used]
            unread = (ones - rows * ones.sum() / rows.sum())[used] ** 2 / variance[used]
            if squares.sum() <= CLOSER * unread.sum():  # or the table was balanced by design
                yield float(squares.sum()), int(used.sum()) - fitted


def _as_group_mean(
    column: CodedColumn, y: np.ndarray, weightings: list[np.ndarray], columns: int
) -> Finding | None:
    """Return a finding if rows that share a value cancel at that rate, with too little scatter."""
    for weights in weightings:
        rows, ones = column.total(weights)[1:], column.total(weights * y)[1:]
        values = column.values.to_numpy("float64")
        shared = (rows > 4) & np.isfinite(values)
        if shared.sum() < 3:
            continue
        for scatter, freedom in _scatters(values[shared], ones[shared], rows[shared]):
            chance = chdtr(freedom, scatter) * 12 * columns
            if scatter <= CLOSER * freedom and chance < ALPHA:
                sentence = (
                    "its value gives the mean outcome of the rows that share it more closely than "
                    f"a forecast could: they scatter {scatter / freedom:.1%} as much as chance "
                    "would make them."
                )
                numbers = {"scatter": round(scatter, 2), "degrees_of_freedom": freedom}
                return new_finding("encoded-outcome", "leak", sentence, **numbers)
    return None


def find_whole_means(cells: pd.DataFrame, y: np.ndarray, copies: np.ndarray) -> Evidence:
    """Return the numbers that are a group's mean outcome over all of these rows.

    A part of a group scatters around the mean of the whole as chance has it, or drifts from it, so
    no sample and no earlier period can be relied on to show this. `copies` counts the rows that
    each stands for, and is 0 for a copy. A row whose `y` is NaN is left out.
    """
    copies, evidence = np.where(np.isnan(y), 0, copies), []
    y, weightings = np.nan_to_num(y), [copies, np.minimum(copies, 1.0)]
    for name, values in cells.items():
        column = encode(name, "number", values)
        if finding := _as_group_mean(column, y, weightings, cells.shape[1]):
            evidence.append((column.name, finding))
    return evidence


def _days(roles: pd.DataFrame, role: str) -> np.ndarray:
    """Return the role's dates as numbers, or NaN where there are none."""
    if role not in roles:
        return np.full(len(roles), np.nan)
    return np.asarray((roles[role] - pd.Timestamp(0)) / pd.Timedelta(days=1))


def _sequences(sample: Sample) -> Iterator[tuple[str, np.ndarray, np.ndarray, np.ndarray]]:
    """Yield orders in which a mean may roll: in words, the rows, each one's step and its group."""
    position = np.arange(len(sample.y))
    orders = {"the file": position}
    groupings = {"": np.zeros_like(position)}
    if {schema.BOOKED, schema.ARRIVAL} <= set(sample.roles):
        # Only dates can tell a group's honest past from its outcomes that were still unknown.
        orders["booking"] = _days(sample.roles, schema.BOOKED)
        orders["arrival"] = _days(sample.roles, schema.ARRIVAL)
        labels = [c for c in sample.columns.values() if c.kind == "category"][:MOST_GROUPINGS]
        groupings |= {f' within each "{column.name}"': column.codes for column in labels}
    for order, key in orders.items():
        first = np.argsort(key, kind="stable")[:ROLLING_ROWS]
        for within, codes in groupings.items():
            rows = first[np.argsort(codes[first], kind="stable")]
            words, group = f"in the order of {order}{within}", codes[rows]
            yield words, rows, np.arange(len(rows)), group
            if key is not position:
                starts = np.append(True, (np.diff(key[rows]) != 0) | (np.diff(group) != 0))
                yield words, rows, starts.cumsum() - 1, group[starts]


def _rolling_means(columns: list[CodedColumn], sample: Sample) -> Evidence:
    """Return the columns that move with outcomes which were not known when they were written.

    An honest predictor is as high just before a cancellation as just after it. A rolling mean is
    higher after it or, if centred, rises some steps ahead of it.
    """
    booked = _days(sample.roles, schema.BOOKED)
    known = np.fmin(_days(sample.roles, schema.CANCELLED_ON), _days(sample.roles, schema.ARRIVAL))
    sequences = list(_sequences(sample))
    strongest: dict[str, tuple[float, str]] = {}
    least = critical_z(len(columns) * len(sequences) * AHEAD)
    for (words, rows, step, group), column in product(sequences, columns):
        size, values = np.bincount(step), column.numbers(rows)
        path = values[~np.isnan(values)]
        if min(len(size), len(path)) < least**2 or np.diff(path).var() > path.var():
            continue  # too short to tell, or too rough for a rolling mean
        means, next_booked = (np.bincount(step, v) / size for v in (values, booked[rows]))
        unknown = ~(known[rows] <= np.roll(next_booked, -1)[step])
        inner = (group[2:] == group[:-2]) & (np.bincount(step, unknown)[1:-1] > 0)
        if inner.sum() < least**2:
            continue
        rise = np.nan_to_num(np.sign(means[2:] - means[:-2]))
        rise = np.where(inner, rise - rise[inner].mean(), 0)
        surplus = np.bincount(step, unknown * (sample.y[rows] - sample.y[rows][unknown].mean()))
        surplus = np.where(inner, (surplus / np.sqrt(size))[1:-1], 0)
        lagged = np.abs(np.correlate(np.append(surplus, np.zeros(AHEAD)), rise))
        lagged[1:3] = 0  # where any predictor of its own row, or of its party's, would show
        lag = int(lagged.argmax())
        paired = np.append(surplus[lag:], np.zeros(lag)) * rise
        correlation = lagged[lag] / (np.linalg.norm(rise) * np.linalg.norm(surplus) + 1e-12)
        elsewhere = lagged[np.abs(np.arange(len(lagged)) - lag) > 3].max()
        background = max(least * float(np.linalg.norm(paired)), PEAK * elsewhere)
        if correlation >= FOLLOWS and lagged[lag] > background:
            strongest[column.name] = max((correlation, words), strongest.get(column.name, (0, "")))
    sentence = (
        "{1}, it rises and falls with outcomes as a rolling mean of them does (correlation "
        "{0:.2f}), and nothing shows that they were known by then."
    )
    return [
        (
            name,
            new_finding(
                "encoded-outcome", "suspect", sentence.format(*best), follows=round(best[0], 3)
            ),
        )
        for name, best in strongest.items()
    ]


def find_encodings(sample: Sample, excluded: set[str]) -> Evidence:
    """Return the numbers that were computed from the outcomes of the table's own rows."""
    numbers = [c for n, c in sample.columns.items() if c.kind == "number" and n not in excluded]
    rows = (sample.y, [sample.copies, np.ones(len(sample.y))], len(sample.columns))
    evidence = [(c.name, finding) for c in numbers if (finding := _as_group_mean(c, *rows))]
    rates = [c for c in numbers if len(c.values) > 5 and 0 <= c.values[0] <= c.values[-1] <= 100]
    rates = [c for c in rates if (c.values.to_numpy("float64") % 1).any()]
    return evidence + (_rolling_means(rates, sample) if rates else [])

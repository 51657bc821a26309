"""What time does to a table: columns that grow, effects that flip, open outcomes, and drift."""

import numpy as np
import pandas as pd

from innsight.errors import NotApplicableError
from innsight.study.audit.expectation import critical_z, explained_share
from innsight.study.audit.findings import Evidence, Finding, new_finding
from innsight.study.audit.sample import AuditedTable, CodedColumn, Sample, after_the_last_stay
from innsight.study.noise import standard_error
from innsight.study.splits import Chronological
from innsight.table import schema

SHORTEST_LEAD = 14  # days; a shorter life leaves no time to grow
FEWEST_CANCELLED = 100
WEAKEST = 0.05  # correlation; with enough rows, any column shows a smaller one
FLIP = np.log(1.5)  # the odds must differ by half, one way in one period and the other in another
PLAIN = 3  # standard errors, each way; the gap between the two must allow for every test
MOVED = 0.1  # share of the rows that would have to change their value to undo a drift
RATE_MOVED = 0.03
FEWEST_LAST = 20  # cancellations after the last stay; a few are chance


def _strata_cells(roles: pd.DataFrame, strata: list[np.ndarray]) -> np.ndarray:
    """Return a number shared by bookings of one property, quarter, segment and tenth of lead."""
    lead, arrival = roles[schema.LEAD].to_numpy(), roles[schema.ARRIVAL].dt
    tenth = np.searchsorted(np.quantile(lead, np.arange(1, 10) / 10), lead)
    cells = np.zeros(len(roles), "int64")
    for part in (tenth, *strata, (4 * arrival.year + arrival.quarter).to_numpy()):
        codes, values = pd.factorize(part)
        finer, distinct = pd.factorize(cells * len(values) + codes)
        if len(distinct) <= len(roles) / 10:  # or too few rows are left to compare
            cells = finer
    return cells


def _within(cells: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.asarray(values - (np.bincount(cells, values) / np.bincount(cells))[cells])


def _amounts(column: CodedColumn) -> list[np.ndarray]:
    """Return what could grow, for each code: a rank, being filled, or one of two labels."""
    codes = np.arange(len(column.counts))
    if column.kind == "number":
        return [column.ranks]
    return [codes > 0, *((codes == 1, codes == 2) if len(column.values) == 2 else ())]


def find_growth(sample: Sample, excluded: set[str]) -> Evidence:
    """Return the columns that are higher the longer a cancelled booking lived.

    Such a column must also be higher among those who stayed, who lived longest of all.
    """
    roles = sample.roles
    if not {schema.CANCELLED_ON, schema.BOOKED, schema.ARRIVAL} <= set(roles):
        raise NotApplicableError("needs the dates of booking, arrival and cancellation as roles")
    rows = np.flatnonzero(roles[schema.LEAD] >= SHORTEST_LEAD)
    roles, y = roles.take(rows), sample.y[rows]
    days = (roles[schema.CANCELLED_ON] - roles[schema.BOOKED]) / pd.Timedelta(days=1)
    lived = (days / roles[schema.LEAD]).clip(0, 1).to_numpy()
    ended = ~np.isnan(lived)
    if ended.sum() < FEWEST_CANCELLED:
        raise NotApplicableError(
            f"needs {FEWEST_CANCELLED} cancellations booked {SHORTEST_LEAD} days ahead or more"
        )
    groups = [n for n in roles if n.startswith(schema.group_column(""))]
    strata = [roles[name].cat.codes.to_numpy() for name in (*groups, schema.PROPERTY)]
    among_all = _strata_cells(roles, strata)
    cells = _strata_cells(roles[ended], [codes[ended] for codes in strata])
    life, party = _within(cells, lived[ended]), sample.party[rows][ended]
    stayed = _within(among_all, 1 - y)
    evidence = []
    for name, column in sample.columns.items():
        if name in excluded or column.dating:
            continue
        for by_code in _amounts(column):
            amount = by_code.astype("float64")[column.codes[rows]]
            rise = _within(cells, amount[ended])
            if (scale := np.sqrt((rise @ rise) * (life @ life))) < 1e-6:
                continue
            correlation, slope = rise @ life / scale, rise @ life / (life @ life)
            # A label may mark a kind of guest who cancels late, so its share must at least double.
            at_booking = amount[ended].mean() - slope * lived[ended].mean()
            doubles = column.kind == "number" or slope >= at_booking
            error = standard_error(rise * life, party) / scale
            margin = critical_z(len(sample.columns)) * error
            if correlation > max(margin, WEAKEST) and doubles and amount @ stayed > 0:
                evidence.append((name, _growth_finding(len(life), correlation, margin)))
                break
    return evidence


def _growth_finding(rows: int, correlation: float, margin: float) -> Finding:
    sentence = (
        f"among {rows:,} cancelled bookings, it rises with the share of the lead time that they "
        f"lived (correlation {correlation:.2f} ± {margin:.2f} among like bookings), and it is "
        "higher in those who stayed."
    )
    numbers = {"correlation": round(correlation, 3), "margin": round(margin, 3)}
    return new_finding("grows-with-life", "suspect", sentence, rows=rows, **numbers)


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


def find_flips(sample: Sample, excluded: set[str]) -> Evidence:
    """Return the columns with a value whose effect has opposite signs in two periods."""
    period, names = _periods(_arrival(sample.roles))
    weight = 1 / np.bincount(sample.party)[sample.party]
    evidence = []
    for name, column in sample.columns.items():
        if name in excluded or column.dating or column.kind in ("id", "date"):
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
        if gap.max() <= critical_z(len(sample.columns) * gap.size):
            continue
        at, *two = np.unravel_index(gap.argmax(), gap.shape)
        rates = {}
        for when in sorted(two):
            here, others = rows[at, when], rows[:, when].sum(axis=0) - rows[at, when]
            rates[names[when]] = [round(side[1] / side.sum(), 3) for side in (here, others)]
        codes = np.flatnonzero(column.bin_of == at)
        phrases = [
            f"{here:.0%} in {when} (others: {rest:.0%})" for when, (here, rest) in rates.items()
        ]
        sentence = (
            f"where {sample.where(column, codes[0], codes[-1])}, the share of {sample.unit} that "
            f"{sample.sides[1]} is {' and '.join(phrases)}."
        )
        evidence.append(
            (name, new_finding("effect-flips", "note", sentence, rates_and_others=rates))
        )
    return evidence


def find_unknown_outcomes(audited: AuditedTable) -> list[Finding]:
    """Return the bookings whose outcome was not known yet when the file was made."""
    phrases, last = [], int(after_the_last_stay(audited.roles).sum())
    if audited.undecided:
        why = "have no outcome"
        if audited.exported:
            why += f" or arrive after {audited.exported.day:%Y-%m-%d} ({audited.exported.evidence})"
        phrases.append(f"{audited.undecided:,} rows {why}, and are left out.")
    if last >= FEWEST_LAST:
        phrases.append(f"All {last:,} bookings that arrive after the last stay are cancelled.")
    if not phrases:
        _arrival(audited.roles)  # without it, finding nothing says nothing
        return []
    numbers = {"undecided": audited.undecided, "after_the_last_stay": last}
    return [new_finding("unknown-outcomes", "note", " ".join(phrases), **numbers)]


def find_drift(
    audited: AuditedTable, sample: Sample, splitter: Chronological, excluded: set[str]
) -> list[Finding]:
    """Return how the outcome and the columns differ between the training and the test period."""
    arrival = _arrival(sample.roles)
    first_test_day = splitter.first_test_day(audited.roles)
    later = (arrival >= first_test_day).to_numpy()
    if later.all() or not later.any():
        raise NotApplicableError(f"needs arrivals both before and from {first_test_day}")
    moved, tests = {}, len(sample.columns) + 1
    for name, column in sample.columns.items():
        if name in excluded or column.dating or column.kind in ("id", "date"):
            continue
        then, now = (np.bincount(column.bins, rows) / rows.sum() for rows in (~later, later))
        distance = np.abs(then - now).sum() / 2
        if distance >= MOVED and explained_share(column.bins, later, later.mean(), tests):
            moved[name] = round(distance, 3)
    before, after = sample.y[~later].mean(), sample.y[later].mean()
    shifted = explained_share(later.astype("int64"), sample.y, sample.y.mean(), tests)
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
    return [new_finding("drift", "note", sentence, **rates, columns=moved)]

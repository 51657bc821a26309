"""Columns that grow with the time that a cancelled booking lived."""

import numpy as np
import pandas as pd

from innsight.errors import NotApplicableError
from innsight.study.audit.chance import errors_needed
from innsight.study.audit.findings import Evidence, Finding, found
from innsight.study.audit.sample import Coded, Sample
from innsight.study.noise import standard_error
from innsight.table import schema

SHORTEST_LEAD = 14  # days; a shorter life leaves no time to grow
FEWEST_ROWS = 100
WEAKEST = 0.05  # correlation; with enough rows, any column shows a smaller one


def _cells(roles: pd.DataFrame, strata: list[np.ndarray]) -> np.ndarray:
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


def _amounts(column: Coded) -> list[np.ndarray]:
    """Return what could grow, for each code: a rank, being filled, or one of two labels."""
    codes = np.arange(len(column.counts))
    if column.kind == "number":
        return [column.counts.cumsum() - column.counts / 2]
    return [codes > 0, *((codes == 1, codes == 2) if len(column.values) == 2 else ())]


def growth(sample: Sample, barred: set[str]) -> Evidence:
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
    if ended.sum() < FEWEST_ROWS:
        raise NotApplicableError(
            f"needs {FEWEST_ROWS} cancellations booked {SHORTEST_LEAD} days ahead or more"
        )
    groups = [n for n in roles if n.startswith(schema.group_column(""))]
    strata = [roles[name].cat.codes.to_numpy() for name in (*groups, schema.PROPERTY)]
    among_all = _cells(roles, strata)
    cells = _cells(roles[ended], [codes[ended] for codes in strata])
    life, party = _within(cells, lived[ended]), sample.party[rows][ended]
    stayed = _within(among_all, 1 - y)
    evidence = []
    for name, column in sample.columns.items():
        if name in barred or column.dating:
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
            margin = errors_needed(len(sample.columns)) * error
            if correlation > max(margin, WEAKEST) and doubles and amount @ stayed > 0:
                evidence.append((name, _finding(len(life), correlation, margin)))
                break
    return evidence


def _finding(rows: int, correlation: float, margin: float) -> Finding:
    sentence = (
        f"among {rows:,} cancelled bookings, it rises with the share of the lead time that they "
        f"lived (correlation {correlation:.2f} ± {margin:.2f} among like bookings), and it is "
        "higher in those who stayed."
    )
    numbers = {"correlation": round(correlation, 3), "margin": round(margin, 3)}
    return found("grows-with-life", "suspect", sentence, rows=rows, **numbers)

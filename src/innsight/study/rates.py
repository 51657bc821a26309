"""Cancel rates with intervals: by a column's values, by tenth of a score, and by month."""

from statistics import NormalDist
from typing import TypedDict

import numpy as np
import pandas as pd

from innsight.study.bootstrap import LEVEL, Bootstrap
from innsight.study.noise import clusters
from innsight.study.results import Level
from innsight.table import schema
from innsight.table.dates import month_number

MOST_LEVELS = 12
LEAST_ROWS = 20  # rarer values are pooled: their rates say little, and could single out a guest
Z = NormalDist().inv_cdf((1 + LEVEL) / 2)


def _range_name(first: float | pd.Timestamp, last: float | pd.Timestamp) -> str:
    if isinstance(first, pd.Timestamp):
        return f"from {first:%Y-%m-%d}"
    ends = (f"{end:.6g}" if abs(end) < 1e5 else f"{end:.0f}" for end in (first, last))
    return " to ".join(dict.fromkeys(ends))


def levels(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Return a code for each row and the codes' names: common categories, or ranges of numbers.

    The commonest category comes first, unless all are months.
    """
    codes, values = pd.factorize(column, sort=True)
    rows = np.bincount(codes[codes >= 0], minlength=len(values))
    if column.dtype == "category":
        common = np.argsort(-rows, kind="stable")[:MOST_LEVELS]
        common = common[rows[common] >= LEAST_ROWS]
        months = [month_number(str(value)) or 0 for value in values[common]]
        if all(months):
            common = common[np.argsort(months, kind="stable")]
        level = np.full(len(values), len(common))
        level[common] = np.arange(len(common))
        names = [*map(str, values[common]), "(others)"]
    else:
        ends = _range_ends(rows)
        level = np.searchsorted(ends, np.arange(len(values)))
        starts = [0, *(ends + 1)]
        names = [_range_name(values[a], values[b]) for a, b in zip(starts, ends, strict=False)]
    if (codes < 0).any():
        level = np.append(level, len(names))
    used, level = np.unique(level, return_inverse=True)
    return level[codes], [[*names, "(empty)"][code] for code in used]


def _range_ends(rows: np.ndarray) -> np.ndarray:
    """Return the last of each range of sorted values. The ranges share out the rows evenly.

    After a value that holds most rows, such as 0, the remaining ranges share out the rest.
    """
    total, ends, done = rows.cumsum(), list[int](), 0
    while len(rows) and done < total[-1]:
        share = (total[-1] - done) / (MOST_LEVELS - len(ends)) if len(rows) > MOST_LEVELS else 0
        end = int(np.searchsorted(total, done + max(share, LEAST_ROWS)))
        leaves_enough = end < len(rows) and total[-1] - total[end] >= LEAST_ROWS
        ends.append(end if leaves_enough else len(rows) - 1)
        done = total[ends[-1]]
    return np.array(ends, "int64")


def cancel_rates(column: pd.Series, y: np.ndarray, cluster: np.ndarray) -> pd.DataFrame:
    """Return `rates_by` the column's levels, each with its name as `value`."""
    level, names = levels(column)
    return pd.DataFrame({"value": names, **rates_by(level, y, cluster)})


def rates_by(level: np.ndarray, y: np.ndarray, cluster: np.ndarray) -> pd.DataFrame:
    """Return `rows`, `cancelled`, `rate`, `low`, `high` and `effective_rows` for levels from 0.

    The interval is Wilson's on the effective rows: as many independent bookings as would vary
    as much as the level's clusters do.
    """
    count = level.max() + 1
    cell, keys = pd.factorize(pd.factorize(cluster)[0] * count + level)
    of, size = keys % count, np.bincount(cell).astype("float64")
    rows, cancelled, cells = np.bincount(level), np.bincount(level, y), np.bincount(of)
    rate = cancelled / rows
    spread = np.bincount(of, (np.bincount(cell, y) - rate[of] * size) ** 2)
    with np.errstate(divide="ignore", invalid="ignore"):
        measured = rate * (1 - rate) * rows**2 / spread * (cells - 1) / cells
    # Where no spread can be seen, each cluster is taken to move as one.
    unseen = (cells < 2) | (cancelled == 0) | (cancelled == rows)
    effective = np.where(unseen, rows**2 / np.bincount(of, size**2), np.minimum(measured, rows))
    pull = Z**2 / effective
    centre = (rate + pull / 2) / (1 + pull)
    margin = np.sqrt(pull * (rate * (1 - rate) + pull / 4)) / (1 + pull)
    return pd.DataFrame(
        {
            "rows": rows,
            "cancelled": cancelled.astype("int64"),
            "rate": rate,
            "low": (centre - margin).clip(0, rate),
            "high": (centre + margin).clip(rate, 1),
            "effective_rows": effective,
        }
    )


class Independence(TypedDict):
    """A row of a table of tests."""

    chi_square: float
    degrees_of_freedom: int
    cramers_v: float
    design_effect: float
    p: float


def independence(rates: pd.DataFrame) -> Independence:
    """Return Pearson's chi-square of `cancel_rates`, with Cramér's V and a p-value.

    The p-value divides the statistic by the design effect of the clusters, after Rao and Scott.
    """
    from scipy.stats import chi2

    rows, freedom = rates["rows"].to_numpy(), len(rates) - 1
    overall = rates["cancelled"].sum() / rows.sum()
    statistic = (rows * (rates["rate"] - overall) ** 2).sum() / (overall * (1 - overall))
    effect = ((1 - rows / rows.sum()) * rows / rates["effective_rows"]).sum() / max(freedom, 1)
    return {
        "chi_square": statistic,
        "degrees_of_freedom": freedom,
        "cramers_v": np.sqrt(statistic / rows.sum()),
        "design_effect": effect if freedom else np.nan,
        "p": chi2.sf(statistic / effect, freedom) if freedom else np.nan,
    }


def holm(p: pd.Series) -> pd.Series:
    """Return p-values corrected for being looked at together. An empty one is no test."""
    rising = p.dropna().sort_values(kind="stable")
    return (rising * np.arange(len(rising), 0, -1)).cummax().clip(upper=1).reindex(p.index)


def level(y: np.ndarray, p: np.ndarray, cluster: np.ndarray) -> Level:
    """Return the mean probability, the observed rate, and their difference with its interval."""
    error = Bootstrap(cluster).mean(p - y).interval()
    return Level(rows=len(y), predicted=p.mean(), observed=y.mean(), error=error)


def deciles(y: np.ndarray, p: np.ndarray, cluster: np.ndarray) -> pd.DataFrame:
    """Return each tenth of the rows by `p`, riskiest first. Equal scores stay in one tenth."""
    tenth = np.searchsorted(np.quantile(-p, np.arange(1, 10) / 10), -p)
    used, place = np.unique(tenth, return_inverse=True)
    rates = rates_by(place, y, cluster)
    return pd.DataFrame(
        {
            "decile": used + 1,
            "rows": rates["rows"],
            "predicted": np.bincount(place, p) / rates["rows"],
            "observed": rates["rate"],
            **rates[["low", "high"]],
            "lift": rates["rate"] / y.mean(),
            "share_of_cancellations": rates["cancelled"].cumsum() / y.sum(),
        }
    )


def monthly(bookings: pd.DataFrame, p: np.ndarray) -> pd.DataFrame:
    """Return `month`, `rows`, `observed`, `low`, `high` and `predicted`, by month of arrival.

    `p` is NaN for rows without a prediction, and a month has one only if a third of its rows do.
    """
    month, months = pd.factorize(np.asarray(bookings[schema.ARRIVAL], "datetime64[M]"), sort=True)
    rates = rates_by(month, bookings[schema.OUTCOME].to_numpy(), clusters(bookings))
    predicted = pd.Series(p).groupby(month)
    return pd.DataFrame(
        {
            "month": np.datetime_as_string(months, "M"),
            "rows": rates["rows"],
            "observed": rates["rate"],
            **rates[["low", "high"]],
            "predicted": predicted.mean().where(3 * predicted.count() > rates["rows"]),
        }
    )

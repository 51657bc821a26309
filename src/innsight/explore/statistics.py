"""A table of bookings in statistics. Copies count throughout, since they are real rooms."""

import calendar

import numpy as np
import pandas as pd
from tqdm import tqdm

from innsight.errors import UserError
from innsight.explore.results import Exploration, Numbers
from innsight.study.bootstrap import units
from innsight.study.rates import cancel_rates, holm, independence
from innsight.study.settings import StudyConfig
from innsight.table import schema
from innsight.table.description import Column, Description

CANCELLED, LEAD_TIME = "(cancelled)", "(lead time)"
MOST_CORRELATED = 20
LEAD_BINS = 40
OUTCOMES = ("stayed", "cancelled", "open")
NEEDS = {
    "lead time": "values for roles.lead_time, or for roles.booked and roles.arrival",
    "month": "roles.arrival",
    "price": "values for roles.price and roles.arrival",
}

Tables = dict[str, pd.DataFrame]


def explored(bookings: pd.DataFrame, config: StudyConfig) -> tuple[Exploration, Tables, Tables]:
    """Return the findings, the tables behind them, and the profiles."""
    bookings, description = with_lead_time(bookings, config.dataset)
    if not description.candidates():
        raise UserError(
            f"{description.name} describes no column to explore. Add some to `columns`."
        )
    decided = bookings[bookings[schema.OUTCOME].notna()]
    cluster, unit = units(decided, description)
    rates, tests = associations(decided, description, cluster)
    columns, by_name = summary(bookings, description), profiles(bookings)
    varying = columns.loc[(columns["kind"] == "number") & (columns["distinct"] > 1), "column"]
    strongest = tests["column"][tests["column"].isin(varying)].head(MOST_CORRELATED)
    numbers = varying[varying.isin(strongest)].tolist()
    exploration = Exploration(
        provenance=config.provenance(),
        made_from=config.hashes("dataset"),
        rows=len(bookings),
        cancel_rate=decided[schema.OUTCOME].mean(),
        clusters=unit,
        numbers=Numbers(correlated=len(numbers), varying=len(varying)),
        summary=columns.to_dict("records"),
        tests=tests.to_dict("records"),
        profiles={name: table.to_dict("records") for name, table in by_name.items()},
        not_applicable={name: needs for name, needs in NEEDS.items() if name not in by_name},
    )
    tables = {"summary": columns, "rates": rates, "tests": tests}
    return exploration, tables | {"correlations": correlations(decided, numbers)}, by_name


def with_lead_time(
    bookings: pd.DataFrame, description: Description
) -> tuple[pd.DataFrame, Description]:
    """Add the lead time as a column, where the file has only the two dates behind it."""
    if description.roles.lead_time or schema.LEAD not in bookings:
        return bookings, description
    columns = description.columns | {LEAD_TIME: Column(kind="number", timing="booking")}
    extended = description.model_copy(update={"columns": columns})
    return bookings.assign(**{LEAD_TIME: bookings[schema.LEAD]}), extended


def summary(bookings: pd.DataFrame, description: Description) -> pd.DataFrame:
    """Return a row for each column that could be a feature. Ids are left out."""
    rows = []
    for name, column in description.candidates().items():
        values = bookings[name]
        row = {"column": name, "kind": column.kind, "timing": column.timing}
        counts = {"empty": values.isna().sum(), "distinct": values.nunique()}
        spread = values.describe().drop("count").to_dict() if column.kind == "number" else {}
        rows.append(row | counts | spread)
    statistics = ["mean", "std", "min", "25%", "50%", "75%", "max"]
    table = pd.DataFrame(
        rows, columns=["column", "kind", "timing", "empty", "distinct", *statistics]
    )
    return table.rename(columns={"25%": "q1", "50%": "median", "75%": "q3"})


def associations(
    decided: pd.DataFrame, description: Description, cluster: np.ndarray
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the cancel rate by each column's values, and their tests, the strongest first."""
    y, columns = decided[schema.OUTCOME].to_numpy(), description.candidates()
    rates = {
        name: cancel_rates(decided[name], y, cluster)
        for name in tqdm(columns, "Columns", leave=False, delay=2)
    }
    tests = pd.DataFrame(
        [{"column": n, "timing": columns[n].timing, **independence(rates[n])} for n in columns]
    )
    tests["p_holm"] = holm(tests["p"])
    tests = tests.sort_values("cramers_v", ascending=False, kind="stable", ignore_index=True)
    return pd.concat(rates, names=["column"]).reset_index(0).reset_index(drop=True), tests


def _ranks(column: pd.Series) -> np.ndarray:
    """Return what `Series.rank` does, by sorting the distinct values alone."""
    codes, _ = pd.factorize(column, sort=True)
    rows = np.bincount(codes[codes >= 0])
    return np.asarray(np.append(rows.cumsum() - (rows - 1) / 2, np.nan)[codes])


def _matrices(rows: pd.DataFrame) -> dict[str, np.ndarray]:
    """Return both kinds of correlation, from one copy of the rows.

    pandas' own Spearman would hold three, and rank every pair again once a cell is empty.
    """
    values = rows.to_numpy("float64", copy=True)
    pearson = pd.DataFrame(values, copy=False).corr().to_numpy()
    for at, name in enumerate(rows):
        values[:, at] = _ranks(rows[name])
    return {"pearson": pearson, "spearman": pd.DataFrame(values, copy=False).corr().to_numpy()}


def correlations(decided: pd.DataFrame, numbers: list[str]) -> pd.DataFrame:
    """Return `r` for each `first` and `second` of `numbers`, by `method` and `among` which rows."""
    everyone = decided[numbers].assign(**{CANCELLED: decided[schema.OUTCOME]})
    tables = []
    for among in ("all", "cancelled"):
        rows = everyone if among == "all" else everyone.loc[everyone[CANCELLED] == 1, numbers]
        pairs = pd.MultiIndex.from_product([rows.columns] * 2, names=["first", "second"])
        for method, matrix in _matrices(rows).items():
            table = pairs.to_frame(index=False).assign(r=matrix.ravel())
            tables.append(table.assign(method=method, among=among))
    return pd.concat(tables, ignore_index=True)[["among", "method", "first", "second", "r"]]


def _outcomes_by(bookings: pd.DataFrame, key: np.ndarray, labels: list[str]) -> pd.DataFrame:
    """Return how many bookings of each outcome have each `key`, a position in `labels`."""
    outcome = bookings[schema.OUTCOME].fillna(2).to_numpy("int64")
    counts = np.bincount(key * 3 + outcome, minlength=3 * len(labels)).reshape(-1, 3)
    return pd.DataFrame({"value": labels, **dict(zip(OUTCOMES, counts.T, strict=True))})


def _lead_times(bookings: pd.DataFrame) -> pd.DataFrame:
    """Return the outcomes by lead time, in even bins; the last takes the longest hundredth too."""
    lead = bookings[schema.LEAD].to_numpy().clip(0)
    width = max(1.0, np.ceil(np.quantile(lead, 0.99) / LEAD_BINS))
    starts = np.arange(LEAD_BINS + 1) * width
    bins = np.minimum(lead // width, LEAD_BINS).astype("int64")
    return _outcomes_by(bookings, bins, [f"{start:.0f}" for start in starts])


def profiles(bookings: pd.DataFrame) -> Tables:
    """Return the outcomes overall, by lead time and by date, and prices by year.

    A table whose role the description lacks is absent.
    """
    tables = {"outcomes": _outcomes_by(bookings, np.zeros(len(bookings), "int64"), ["all"])}
    if schema.LEAD in bookings and bookings[schema.LEAD].notna().any():
        timed = bookings.loc[bookings[schema.LEAD].notna(), [schema.LEAD, schema.OUTCOME]]
        tables["lead time"] = _lead_times(timed)
    if schema.ARRIVAL not in bookings:
        return tables
    arrival = bookings[schema.ARRIVAL].dt
    month = np.asarray(bookings[schema.ARRIVAL], "datetime64[M]")
    months = np.arange(month.min(), month.max() + 1).astype(str).tolist()
    for name, key, labels in (
        ("month", month - month.min(), months),
        ("day of the month", arrival.day - 1, [str(day) for day in range(1, 32)]),
        ("weekday", arrival.day_of_week, list(calendar.day_abbr)),
    ):
        tables[name] = _outcomes_by(bookings, np.asarray(key).astype("int64"), labels)
    if schema.PRICE in bookings and bookings[schema.PRICE].notna().any():
        shares = {"p5": 0.05, "q1": 0.25, "median": 0.5, "q3": 0.75, "p95": 0.95}
        prices = bookings[schema.PRICE].groupby(arrival.year.rename("value"))
        table = prices.quantile(list(shares.values())).unstack().set_axis(list(shares), axis=1)
        tables["price"] = table.dropna().reset_index()
    return tables

"""What is new in a file to be scored: unseen categories, far numbers, and shifted columns."""

from typing import Any

import numpy as np
import pandas as pd

from innsight.table.description import DateParts, Description
from innsight.table.values import identities, spelling_key

LEAST_ROWS = 100  # fewer show no shift that chance could not make
LEAST_SHIFT = 0.2  # share of the bookings that would have to move, to restore the old spread
MOST_BINS = 10
FAR = 3  # times the largest usual size, or a third of the smallest

Profile = dict[str, dict[str, Any]]


def _ranks(column: pd.Series, seen: dict[str, Any]) -> np.ndarray:
    """Return each category's place among those seen, or -1."""
    known = pd.Index(identities(pd.Index(seen["values"], dtype="str")))
    return np.asarray(known.get_indexer(identities(column.cat.categories)))


def _bins(column: pd.Series, seen: dict[str, Any]) -> np.ndarray:
    """Return each cell's bin: 0 if empty, else by a number's edges or a category's rank."""
    if "edges" in seen:
        return np.where(column.isna(), 0, 1 + np.searchsorted(seen["edges"], column))
    rank = _ranks(column, seen)
    bins = np.where((rank < 0) | (rank >= MOST_BINS), MOST_BINS, rank) + 1
    return np.asarray(np.append(bins, 0)[column.cat.codes])


def _shares(column: pd.Series, seen: dict[str, Any]) -> np.ndarray:
    return np.asarray(np.bincount(_bins(column, seen), minlength=MOST_BINS + 2) / len(column))


def profile(bookings: pd.DataFrame, description: Description, columns: list[str]) -> Profile:
    """Return how these columns are spread, as plain values. Dates always move, and are left out."""
    arrival, spreads = description.roles.arrival, {}
    calendar = description.roles.inputs("arrival") if isinstance(arrival, DateParts) else []
    for name in columns:
        column = bookings[name]
        if name in calendar or column.dtype.kind == "M" or column.isna().all():
            continue
        if column.dtype == "category":
            counts = column.value_counts().loc[lambda n: n > 0]
            seen = {"values": spelling_key(counts.index).tolist()}
        else:
            edges = column.quantile(np.arange(1, MOST_BINS) / MOST_BINS, "lower").unique()
            seen = {"edges": edges.tolist(), "mean": float(column.mean())}
            sizes = column[column > 0].quantile([0.001, 0.999], "nearest")
            seen["range"] = sizes.dropna().tolist()
        spreads[name] = seen | {"shares": _shares(column, seen).tolist()}
    return spreads


def unseen(bookings: pd.DataFrame, known: Profile) -> dict[str, np.ndarray]:
    """Return which rows hold a value that the profile lacks, for each column that has any."""
    novel = {}
    for name, seen in known.items():
        if "values" in seen:
            new = _ranks(bookings[name], seen) < 0
            novel[name] = np.append(new, False)[bookings[name].cat.codes]
    return {name: rows for name, rows in novel.items() if rows.any()}


def out_of_range(bookings: pd.DataFrame, known: Profile) -> dict[str, np.ndarray]:
    """Return which rows hold a number of another order of size, for each column that has any."""
    far = {}
    for name, seen in known.items():
        if seen.get("range"):
            (low, high), values = seen["range"], bookings[name].to_numpy()
            far[name] = (values > high * FAR) | ((values > 0) & (values < low / FAR))
    return {name: rows for name, rows in far.items() if rows.any()}


def shifts(bookings: pd.DataFrame, known: Profile) -> list[str]:
    """Return, in words and largest first, how columns differ clearly from the profile."""
    shifted = []
    for name, seen in known.items():
        column, before = bookings[name], np.array(seen["shares"])
        now = _shares(column, seen)
        shift, at = np.abs(now - before).sum() / 2, int((now - before).argmax())
        if shift < LEAST_SHIFT + 1 / np.sqrt(len(column)):
            continue
        if at and "edges" in seen:
            text = f"averages {column.mean():,.1f}, against {seen['mean']:,.1f}"
        else:
            value = "empty" if at == 0 else "a rare or new value"
            if 0 < at <= MOST_BINS:
                value = f'"{column.iloc[int((_bins(column, seen) == at).argmax())]}"'
            text = f"is {value} in {now[at]:.0%} of rows, against {before[at]:.0%}"
        shifted.append((shift, f"{name} {text}"))
    return [text for _, text in sorted(shifted, reverse=True)]

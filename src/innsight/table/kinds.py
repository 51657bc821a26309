"""What kind of values a column holds, judged from the values alone."""

import numpy as np
import pandas as pd

from innsight.errors import UserError
from innsight.table.dates import ORDERS, dates
from innsight.table.description import Column, Kind
from innsight.table.values import NO_VALUE, distinct, parsed

COUNT = r"(\d{5}|\d{10,})([.,]\d+)?"
CODE_LIKE = r"0\d+|-?\d{16,}"  # leading zeros, or more digits than a float keeps
MOSTLY = 0.9


def guessed_kind(cells: pd.Series) -> Kind:
    """Return a kind that `as_kind` reads every cell as.

    An id is text, or whole numbers without gaps, that nearly never repeats.
    """
    codes, texts = distinct(cells, NO_VALUE)
    if pd.api.types.is_datetime64_any_dtype(cells):
        return "date"
    rows, texts = int(texts.notna().to_numpy()[codes].sum()), texts.dropna()
    unique = rows >= 20 and len(texts) >= MOSTLY * rows
    if looks_like_dates(texts) and _reads_as(cells, "date"):
        return "date"
    if not texts.str.contains(r"\d").any() or not _reads_as(cells, "number"):
        return "id" if unique else "category"
    if texts.str.fullmatch(CODE_LIKE).any() and texts.str.fullmatch(r"-?\d+").all():
        return "id" if unique else "category"
    if unique and rows >= 100 and texts.str.fullmatch(r"\d+(\.0+)?").all():
        return "id" if np.ptp(texts.astype("float64")) < 3 * rows else "number"
    return "number"


def looks_like_dates(texts: pd.Series) -> bool:
    """Return whether most of these distinct texts spell a date, which a bare count does not."""
    texts = texts.head(100)
    spelled = texts[texts.str.contains(r"\d") & ~texts.str.fullmatch(COUNT)]
    return any(2 * pd.notna(dates(spelled, order, "")[0]).sum() > len(texts) for order in ORDERS)


def _reads_as(cells: pd.Series, kind: Kind) -> bool:
    try:
        found = parsed(cells, Column(kind=kind, timing="booking"))
    except UserError:
        return False
    return bool(found.values.notna().any() and not found.unreadable.any())

"""Cells as numbers, dates and categories. Each distinct value is parsed once."""

import numpy as np
import pandas as pd

from innsight.errors import UserError
from innsight.table.description import Column

EMPTY = ("", "null")


def spelling_key(texts: pd.Index) -> pd.Index:
    """Return what two spellings of one category share: no padding, case or trailing ".0"."""
    return (
        texts.astype("str").str.strip().str.lower().str.replace(r"^(\d+)\.0+$", r"\1", regex=True)
    )


def _distinct(cells: pd.Series) -> tuple[np.ndarray, pd.Series]:
    """Return each cell's code and the trimmed texts. The last text is empty, for code -1."""
    codes, values = pd.factorize(cells)
    texts = pd.Series([*pd.Index(np.asarray(values)).astype("str"), None], dtype="str").str.strip()
    return codes, texts.mask(texts.str.lower().isin(EMPTY))


def _spread(cells: pd.Series, codes: np.ndarray, texts: pd.Series, parsed: pd.Series) -> pd.Series:
    bad = (texts.notna() & parsed.isna()).to_numpy()[codes]
    if bad.any():
        row = int(bad.argmax())
        kind = "date" if parsed.dtype.kind == "M" else "number"
        raise UserError(
            f'column "{cells.name}" should hold {kind}s, but row {row + 1} has '
            f'"{cells.iloc[row]}". Correct the cell, or the column\'s kind in the description.'
        )
    return pd.Series(parsed.to_numpy()[codes], index=cells.index, name=cells.name)


def as_numbers(cells: pd.Series) -> pd.Series:
    """Return float64, NaN for an empty cell."""
    if pd.api.types.is_numeric_dtype(cells):
        return cells.astype("float64")
    codes, texts = _distinct(cells)
    numbers = pd.to_numeric(texts.mask(texts == "NA"), errors="coerce").astype("float64")
    return _spread(cells, codes, texts.mask(texts == "NA"), numbers)


def as_dates(cells: pd.Series, spelling: str | None = None) -> pd.Series:
    """Return datetime64[s], NaT for an empty cell."""
    if pd.api.types.is_datetime64_dtype(cells):
        return cells.astype("datetime64[s]")
    codes, texts = _distinct(cells)
    dates = pd.to_datetime(texts, format=spelling or "ISO8601", errors="coerce")
    return _spread(cells, codes, texts, dates.astype("datetime64[s]"))


def as_categories(cells: pd.Series) -> pd.Series:
    """Return a categorical, sorted by `spelling_key`, each value as it is first spelled."""
    codes, texts = _distinct(cells)
    merged, _ = pd.factorize(spelling_key(pd.Index(texts)), sort=True)
    spelled = texts[merged >= 0].groupby(merged[merged >= 0]).first()
    values = pd.Categorical.from_codes(merged[codes], pd.Index(spelled.to_numpy(), dtype="str"))
    return pd.Series(values, index=cells.index, name=cells.name)


def as_kind(cells: pd.Series, column: Column) -> pd.Series:
    """Return the cells as their described kind. Cells of that kind already come back equal."""
    if column.kind == "number":
        return as_numbers(cells)
    if column.kind == "date":
        return as_dates(cells, column.format)
    return as_categories(cells)


def among(categories: pd.Series, values: tuple[str, ...]) -> np.ndarray:
    """Return which cells of a categorical hold one of `values`, however it is spelled."""
    wanted = spelling_key(categories.cat.categories).isin(spelling_key(pd.Index(values)))
    return np.asarray(np.append(wanted, False)[categories.cat.codes])

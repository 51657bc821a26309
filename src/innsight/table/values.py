"""Cells as numbers, dates and categories. Each distinct value is parsed once."""

import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.util import hash_array

from innsight.base.categories import categorical
from innsight.errors import UserError
from innsight.table.dates import NEVER, ORDERS, dates
from innsight.table.description import Column, Kind
from innsight.table.numbers import numbers
from innsight.table.zones import local_times

EMPTY = ("", "null", "\\n", "#n/a")
# These are empty only among numbers and dates: among categories NA is Namibia.
NO_VALUE = (*EMPTY, "na", "n/a", "nan", "nat", "none", "-", "--", "\u2013", "\u2014", "?", ".")
PADDING = " \t\r\n\0\u00a0\u200b\u202f\u3000\ufeff"
COUNT = r"(\d{5}|\d{10,})([.,]\d+)?"
CODE_LIKE = r"0\d+|-?\d{16,}"  # leading zeros, or more digits than a float keeps
MOSTLY = 0.9
FEW = 10  # a category that fewer bookings share could single out a guest
FEW_TEXTS = 1000  # what is learnt of fewer distinct texts is remembered
TEXTS_AT_ONCE = 100_000  # as Python objects
TELLING = r"(?:[^\W\d].*){4}|(?:\d.*){9}|[^\0-~]{2}"  # room enough for a name or a phone number
OPAQUE = r"#[0-9a-f]{16}"  # the code that stands for a masked value


@dataclass(frozen=True)
class Parsed:
    values: pd.Series
    unreadable: np.ndarray  # which cells hold something else than their kind; they are left empty
    spelling: str | None = None  # the order of a date or the decimal mark, where one mattered


def spelling_key(texts: pd.Index) -> pd.Index:
    """Return what two spellings of one category share: no padding, case or trailing ".0"."""
    keys = pc.utf8_lower(pc.utf8_normalize(pa.array(texts.astype("str")), "NFKD"))
    keys = pc.replace_substring(pc.replace_substring(keys, "\u2019", "'"), "\u2013", "-")
    keys = pc.utf8_rtrim(pc.utf8_trim(keys, PADDING), ".")
    keys = pc.replace_substring_regex(keys, r"^(\d+)(\.0+|,00?)$", r"\1")
    return pd.Index(keys, dtype="str")


def identities(texts: pd.Index) -> np.ndarray:
    """Return a number that a category shares with its other spellings and with its opaque code.

    Saved models and sheets rest on these numbers, so they must never change.
    """
    if len(texts) < FEW_TEXTS:
        return _remembered(tuple(texts.tolist())).copy()
    starts = range(0, len(texts), TEXTS_AT_ONCE)
    return np.concatenate([_identities(texts[at : at + TEXTS_AT_ONCE]) for at in starts])


@lru_cache(maxsize=256)
def _remembered(texts: tuple[str, ...]) -> np.ndarray:
    """Serve the same few categories again: a study asks for them hundreds of times."""
    return _identities(pd.Index(texts, dtype=object))


def _identities(texts: pd.Index) -> np.ndarray:
    keys = spelling_key(texts)
    numbers = hash_array(keys.to_numpy(object), categorize=False)
    coded = np.asarray(keys.str.fullmatch(OPAQUE), bool)
    numbers[coded] = np.frombuffer(bytes.fromhex("".join(keys[coded]).replace("#", "")), ">u8")
    return np.asarray(numbers)


def masked(values: pd.Series, hidden: np.ndarray | slice = slice(None)) -> pd.Series:
    """Return a categorical with opaque codes for its `hidden` categories, by default all."""
    texts = values.cat.categories.to_numpy(object, copy=True)
    numbers = identities(values.cat.categories[hidden]).tolist()
    texts[hidden] = [f"#{number:016x}" for number in numbers]
    merged, texts = pd.factorize(texts)  # a table may hold a value beside its code
    coded = categorical(np.append(merged, -1)[values.cat.codes], pa.array(texts, pa.string()))
    return coded.set_axis(values.index).rename(values.name)


def with_rare_masked(values: pd.Series) -> pd.Series:
    """Return a categorical with opaque codes for the categories that few of its rows share."""
    rare = values.value_counts(sort=False).to_numpy() < FEW
    return masked(values, rare) if rare.any() else values


def distinct(cells: pd.Series, empty: tuple[str, ...] = EMPTY) -> tuple[np.ndarray, pd.Series]:
    """Return each cell's code and the trimmed texts. The last text is empty, for code -1."""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        codes, values = cells.array.codes, cells.cat.categories.astype("str").array
        if _counts_up(codes, len(values)):
            codes = codes.astype("intp")
        else:
            codes, used = pd.factorize(codes)
            values = values.take(used, allow_fill=True)
    else:
        codes, values = pd.factorize(cells)
    trimmed = pc.utf8_trim(pa.array(pd.Index(values).astype("str").append(pd.Index([""]))), PADDING)
    blank = pc.is_in(pc.utf8_lower(trimmed), pa.array(empty))
    return codes, pd.Series(pc.if_else(blank, None, trimmed), dtype="str")


def _counts_up(codes: np.ndarray, size: int) -> bool:
    """Return whether 0 to `size` - 1 first appear in that order, as a file's codes do."""
    if not len(codes) or codes[0] or codes.min() < 0 or codes.max() != size - 1:
        return False
    return bool(np.diff(np.maximum.accumulate(codes)).max(initial=0) <= 1)


def parsed(cells: pd.Series, column: Column) -> Parsed:
    """Return the cells as their described kind, and which of them could not be read as that."""
    none = np.zeros(len(cells), bool)
    if column.kind in ("category", "id"):
        values = as_categories(cells)
        return Parsed(masked(values) if column.mask else values, none)
    if column.kind == "number" and pd.api.types.is_numeric_dtype(cells):
        values = cells.astype("float64")
        endless = np.isinf(values.to_numpy())
        return Parsed(values.mask(endless) if endless.any() else values, endless)
    if column.kind == "date" and pd.api.types.is_datetime64_any_dtype(cells):
        if column.timezone and str(cells.dt.tz) == "UTC":
            cells = cells.dt.tz_convert(column.timezone)
        return Parsed(cells.dt.tz_localize(None).astype("datetime64[s]"), none)
    codes, texts = distinct(cells, NO_VALUE)
    if column.kind == "number":
        typed, spelling = numbers(texts, column.decimal, str(cells.name))
    else:
        texts = texts.mask(texts.str.fullmatch(NEVER))
        typed, spelling = dates(texts, column.format, str(cells.name))
        if column.timezone:
            typed = local_times(pd.Series(typed), texts, column.timezone).to_numpy()
    bad = texts.notna().to_numpy() & pd.isna(typed)
    values = pd.Series(typed[codes], index=cells.index, name=cells.name, copy=False)
    return Parsed(values, bad[codes] if bad.any() else none, spelling)


def row_number(cells: pd.Series, chosen: np.ndarray) -> int:
    """Return the first chosen cell's place among the file's data rows, from 1."""
    at = int(chosen.argmax())
    return int(cells.index[at] if pd.api.types.is_integer_dtype(cells.index) else at) + 1


def unreadable_error(cells: pd.Series, column: Column, bad: np.ndarray) -> UserError:
    """Return the error that names the first `bad` cell."""
    at, more = int(bad.argmax()), int(bad.sum()) - 1
    cell = f'"{str(cells.iloc[at])[:60]}"'
    if (cells == cells.iloc[at]).sum() < FEW and re.search(TELLING, cell):
        cell = "text of the form " + re.sub(r"\d", "9", re.sub(r"[^\W\d]", "x", cell))
    setting = "kind or format" if column.kind == "date" else "kind"
    kind = f"{column.kind}s"
    if column.kind == "date" and column.format:
        kind = (
            f"{column.format} dates" if column.format in ORDERS else f'dates as "{column.format}"'
        )
    return UserError(
        f'column "{cells.name}" should hold {kind}, but row {row_number(cells, bad)} has '
        f"{cell}"
        + (f", and {more:,} more cells cannot be read" if more else "")
        + f". Correct the file, or the column's {setting} in the description."
    )


def as_kind(cells: pd.Series, column: Column) -> pd.Series:
    """Return the cells as their described kind. Cells of that kind already come back equal."""
    reading = parsed(cells, column)
    if reading.unreadable.any():
        raise unreadable_error(cells, column, reading.unreadable)
    return reading.values


def as_numbers(cells: pd.Series) -> pd.Series:
    """Return float64, NaN for an empty cell."""
    return as_kind(cells, Column(kind="number", timing="booking"))


def as_dates(cells: pd.Series, spelling: str | None = None) -> pd.Series:
    """Return datetime64[s], NaT for an empty cell."""
    return as_kind(cells, Column(kind="date", timing="booking", format=spelling))


def as_categories(cells: pd.Series) -> pd.Series:
    """Return a categorical, sorted by `spelling_key`, each value as it is first spelled.

    An opaque code joins its value, if the cells hold both.
    """
    few = isinstance(cells.dtype, pd.CategoricalDtype) and len(cells.dtype.categories) < FEW_TEXTS
    order = _sorting(tuple(cells.dtype.categories.tolist())) if few else None
    if order is None:
        return _as_categories(cells)
    places = np.full(len(order) + 1, -1, "int16")
    used = np.zeros(len(places), bool)
    used[codes := cells.array.codes.astype("intp")] = True
    order = order[used[order]]
    places[order] = np.arange(len(order))
    values = categorical(places[codes], pa.array(cells.dtype.categories[order], pa.string()))
    return values.set_axis(cells.index).rename(cells.name)


@lru_cache(maxsize=256)
def _sorting(texts: tuple[object, ...]) -> np.ndarray | None:
    """Return their order, if `as_categories` only sorts them. Each model types its rows anew."""
    values = _as_categories(pd.Series(texts, dtype=object))
    return np.argsort(values.array.codes) if texts and tuple(values) == texts else None


def _as_categories(cells: pd.Series) -> pd.Series:
    codes, texts = distinct(cells)
    if (coded := texts.str.fullmatch(OPAQUE)).any():
        clear = texts.mask(coded).groupby(identities(pd.Index(texts.fillna("")))).transform("first")
        texts = texts.mask(coded & clear.notna(), clear)
    keys = pa.array(spelling_key(pd.Index(texts)))
    ranks = pc.rank(keys, tiebreaker="dense").to_numpy().astype("int32") - 1
    merged = np.where(texts.isna(), -1, ranks)
    first = np.empty(merged.max() + 2, "int64")
    first[merged[::-1]] = np.arange(len(merged))[::-1]
    values = categorical(merged[codes], pa.array(texts).take(first[:-1]))
    return values.set_axis(cells.index).rename(cells.name)


def among(categories: pd.Series, values: tuple[str, ...]) -> np.ndarray:
    """Return which cells of a categorical hold one of `values`, however it is spelled."""
    wanted = np.isin(identities(categories.cat.categories), identities(pd.Index(values)))
    return np.asarray(np.append(wanted, False)[categories.cat.codes])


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
        reading = parsed(cells, Column(kind=kind, timing="booking"))
    except UserError:
        return False
    return bool(reading.values.notna().any() and not reading.unreadable.any())

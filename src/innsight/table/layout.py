"""Where the table lies among titles, blank rows, totals and an index column."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from innsight.errors import UserError
from innsight.table import schema
from innsight.table.values import PADDING

HEAD_ROWS = 60  # searched for the header
TOTAL = (
    r"(?i)(grand |sub-? ?|zwischen|gesamt|sous[- ])?"
    r"(totals?|totale?s?|totaux|totaal|totalt|sum|summe|summa|suma|soma|somme|gesamt|razem|итого)"
    r"([ :(].*)?"
)


def header_position(rows: Sequence[Sequence[str]], header_row: int | None) -> int:
    """Return which of the first rows names the columns: the first with about the most words."""
    if not any(cell.strip(PADDING) for row in rows for cell in row):
        raise UserError("is empty. Export the table again.")
    if header_row is not None:
        if header_row > len(rows):
            raise UserError(f"has no row {header_row}. Correct read.header_row.")
        return header_row - 1
    filled = [[cell for cell in row if cell.strip(PADDING)] for row in rows]
    words = [sum(bool(re.search(r"[^\W\d_]", cell)) for cell in row) for row in filled]
    widest = max(map(len, filled))
    for at, row in enumerate(filled):
        if words[at] >= 0.75 * max(words) and len(row) > widest / 2:
            values = sum(bool(re.fullmatch(r"[-+\d.,/: ]+", cell)) for cell in row)
            if values <= len(row) / 4:
                return at
            break
    raise UserError(
        "has no row of column names among its first rows. Add one, or give its number as "
        "read.header_row in the description."
    )


def tidied(
    names: Sequence[str], columns: Sequence[pd.Series], faults: dict[int, str]
) -> pd.DataFrame:
    """Return the data rows under distinct names. `faults` says why a row, by position, is blank."""
    names = [" ".join(name.strip(PADDING).split()) for name in names]
    filled = [_where(cells, cells.cat.categories.str.strip(PADDING) != "") for cells in columns]
    kept: dict[str, pd.Series] = {}
    data = _data_rows(names, columns, filled)
    names = [re.sub("^@ ?", "at ", name).strip() for name in names]  # "@" marks those of `schema`
    counts, seen = Counter(names), Counter[str]()
    for at, (name, cells) in enumerate(zip(names, columns, strict=True)):
        seen[name] += 1
        if not name or re.fullmatch(r"Unnamed: \d+|__index_level_\d+__", name):
            index = len(cells.cat.categories) >= data.sum() and not kept
            if filled[at].any() and not index and not name.startswith("__"):
                kept[f"column {at + 1}"] = cells
        else:
            kept[name if counts[name] == 1 else f"{name} ({seen[name]})"] = cells
    frame = pd.DataFrame(kept, copy=False)
    if faults:
        frame[schema.FAULT] = pd.Series(faults, dtype="str").astype("category")
        data[list(faults)] = True
    if not data.any():
        raise UserError("has column names but no rows. Export the table again.")
    if data.all():
        return frame
    frame = frame[data].reset_index(drop=True)
    return pd.DataFrame({name: frame[name].cat.remove_unused_categories() for name in frame})


def _where(cells: pd.Series, values: np.ndarray) -> np.ndarray:
    return np.asarray(np.append(values, False)[cells.array.codes])


def _data_rows(
    names: Sequence[str], columns: Sequence[pd.Series], filled: list[np.ndarray]
) -> np.ndarray:
    """Return which rows are no blank, units, repeated header, total, or note below the table."""
    count, gaps = np.zeros((2, len(filled[0])), "int16")
    for cells in filled:
        count += cells
    data = count > 0
    solid = [cells for cells in filled if cells.sum() >= 0.75 * data.sum()]
    for cells in solid:
        gaps += ~cells
    gappy = np.flatnonzero(data & (gaps >= max(2, len(solid) / 5)))
    if len(gappy) and gappy[0] == 0 and len(data) > 1:  # a row of units has gaps and no digit
        first, second = (
            re.search(r"\d", " ".join(str(c.iloc[at]) for c in columns)) for at in (0, 1)
        )
        if second and not first:
            data[0], gappy = False, gappy[1:]
    undecided = np.ones(len(gappy), bool)
    for cells, present in zip(columns, filled, strict=True):
        leads = gappy[undecided & present[gappy]]  # a total's label is the first thing in its row
        if len(leads):
            data[leads] = ~cells.take(leads).str.strip(PADDING).str.fullmatch(TOTAL).to_numpy(bool)
        undecided &= ~present[gappy]
    repeated = np.flatnonzero(data)
    for name, cells in zip(names, columns, strict=True):
        if name and len(repeated):
            repeated = repeated[_where(cells, cells.cat.categories.str.strip() == name)[repeated]]
    data[repeated] = False
    full = np.flatnonzero(data & ~is_note(count, len(solid)))
    data[full[-1] + 1 if len(full) else 0 :] = False
    return np.asarray(data)


def is_note(filled: np.ndarray, width: int) -> np.ndarray:
    """Return which rows fill so few cells of a table this wide that they are remarks about it."""
    return np.asarray(filled <= min(width // 4, 3))

"""What already lies where a sheet is to be written. None of it is lost, but the same sheet."""

import os
import sys
from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path

import pandas as pd

from innsight.entry.desk.saved import first_sheet
from innsight.entry.inputs import require_no_input
from innsight.errors import UserError

# The columns by which each table is known for ours.
MARKS = {
    "predictions": {"row", "probability", "action", "trained_to"},
    "nights": {"as_of", "night", "forecast"},
    "calls": {"row", "room_nights_at_risk"},
}
# Those that say which bookings a line is about, beside a booking id.
IDENTITY = ("key", "property", "arrival", "as_of", "scope", "night", "on_books")


def _read(
    path: Path, columns: Sequence[str] | None = None, rows: int | None = None
) -> pd.DataFrame:
    """Return a file's first table as text, or an empty one if it holds none."""
    try:
        if path.suffix.lower() == ".xlsx":
            table = first_sheet(path)
            return table if columns is None else table[columns]
        return pd.read_csv(path, usecols=columns, dtype="str", nrows=rows, na_filter=False)
    except (ValueError, UserError):
        return pd.DataFrame()


def _is_there(path: Path) -> bool:
    return path.exists() and path.stat().st_size > 0


def _foreign(files: Sequence[Path], kinds: Sequence[str]) -> list[Path]:
    """Return the files that are there and not ours. A chart is ours if a table beside it is."""
    tables = dict(zip(files, kinds, strict=False))
    ours = [f for f, kind in tables.items() if _is_there(f) and MARKS[kind] <= {*_read(f, rows=0)}]
    return [f for f in files if _is_there(f) and not (f in ours if f in tables else ours)]


def _lines(table: pd.DataFrame) -> pd.Series:
    """Return a hash of each line, which is the same in memory, in a CSV file and in a workbook."""
    texts = {
        name: cells.astype("str").fillna("").str.replace(r"^'| 00:00:00$|\.0$", "", regex=True)
        for name, cells in table.items()
    }
    return pd.util.hash_pandas_object(pd.DataFrame(texts), index=False)


def _is_renewed_by(path: Path, table: pd.DataFrame) -> bool:
    """Return whether `table` has every booking of the sheet, which nobody has added a column to."""
    header = {name for name in _read(path, rows=0) if not name.startswith("reason_")}
    ids = table.columns[1:2] if "probability" in table else []  # or a column of IDENTITY
    columns = [name for name in table if name in (*IDENTITY, *ids)]
    added = header - {*table} - {"capacity", "can_sell", "walk_chance_now"}
    if added or not header >= {*columns}:
        return False
    old = _read(path, columns + (["horizon"] if "horizon" in header else []))
    if "horizon" in old:  # the same books, for fewer nights
        old = old[pd.to_numeric(old["horizon"], errors="coerce").le(table["horizon"].max())]
    return not old.empty and bool(_lines(old[columns]).isin(_lines(table[columns])).all())


def make_way(
    path: Path, endings: Sequence[str], tables: Mapping[str, pd.DataFrame], named: bool
) -> str:
    """Return the stem under which to write files with these endings, the first table's first."""

    def files(stem: str) -> list[Path]:
        return [path.with_name(f"{stem}{ending}") for ending in endings]

    def may_take(stem: str) -> bool:
        sheet = files(stem)[0]
        return not _foreign(files(stem), list(tables)) and (
            not _is_there(sheet) or _is_renewed_by(sheet, next(iter(tables.values())))
        )

    wanted, numbered = files(path.stem), (f"{path.stem}-{number}" for number in count(2))
    require_no_input(wanted)
    if may_take(path.stem):
        return path.stem
    if not named:
        return next(filter(may_take, numbered))
    if foreign := _foreign(wanted, list(tables)):
        raise UserError(
            f"{foreign[0]} is there already and is no sheet of this command, so nothing was "
            "written. Give --out another name, or move that file."
        )
    aside = next(new for new in map(files, numbered) if not any(map(os.path.lexists, new)))
    for old, new in zip(wanted, aside, strict=True):
        if old.exists():
            old.rename(new)
    print(f"{wanted[0]} held another sheet, which is now {aside[0]}.", file=sys.stderr)
    return path.stem

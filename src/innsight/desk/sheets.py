"""Tables for the front desk, as CSV or a workbook.

No cell's text becomes a formula, and nothing is replaced but a sheet of the same bookings.
"""

import logging
import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from io import BytesIO
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook
from tqdm import tqdm

from innsight.base.artifacts import Artifact, Results
from innsight.base.files import require_no_input, staging
from innsight.base.sections import Drawing
from innsight.desk.model import AnyDesk
from innsight.desk.options import require_sheet_path
from innsight.errors import UserError
from innsight.study.keys import row_keys
from innsight.table.description import Reading
from innsight.table.read import read_table

MOST_ROWS = 1_048_575  # of a worksheet, under its header
LONGEST_TEXT = 32_767  # of a cell
WIDEST = 60
KEY, TRAINED_TO, AT_BOOKING = "key", "trained_to", "probability_at_booking"
NO_ACTION = "none"
# The columns by which each table is known for ours.
MARKS = {
    "predictions": {"row", "probability", "action", "trained_to"},
    "nights": {"as_of", "night", "forecast"},
    "calls": {"row", "room_nights_at_risk"},
}
# Those that say which bookings a line is about, beside a booking id.
IDENTITY = ("key", "property", "arrival", "as_of", "scope", "night", "on_books")


def require_room(path: Path, rows: int) -> None:
    """Refuse more rows than a worksheet holds. Call it before any long work."""
    if path.suffix.lower() == ".xlsx" and rows > MOST_ROWS:
        raise UserError(f"{path}: a workbook holds {MOST_ROWS:,} rows, not {rows:,}. Write a .csv.")


@dataclass(frozen=True)
class Sheet:
    """Advice for the front desk: tables by name, the main one first, with notes and a chart."""

    tables: Mapping[str, pd.DataFrame]
    notes: Sequence[str] = ()
    chart: Drawing | None = None

    def frame(self) -> pd.DataFrame:
        """Return the main table. The notes are logged, and kept in its `attrs["notes"]`."""
        table = next(iter(self.tables.values())).copy(deep=False)
        table.attrs = {"notes": list(self.notes)}
        logging.getLogger("innsight").warning("\n".join(self.notes))
        return table

    def save(self, path: str | os.PathLike[str], named: bool = True) -> list[Path]:
        """Write everything or nothing, and return the files written.

        A workbook gets a sheet for each table, and one for the notes and the chart. Otherwise the
        first table is `path`, and beside it go STEM.NAME.csv for each other one and STEM.png.
        Only a sheet of the same bookings is replaced. One of other bookings moves to STEM-2, or,
        unless the user `named` the path, stays where it is and leaves STEM-2 to the new one.
        """
        path, tables = Path(path).expanduser(), self.tables
        require_sheet_path(path)
        require_room(path, max(map(len, tables.values())))
        if path.suffix.lower() == ".xlsx":
            contents: dict[str, Any] = {path.suffix: _workbook(tables, self.notes, self.chart)}
        else:
            endings = [".csv", *(f".{name}.csv" for name in list(tables)[1:])]
            contents = dict(zip(endings, tables.values(), strict=True))
            contents |= {".png": bytes(self.chart)} if self.chart else {}
        with staging(path.parent, "sheet"):  # two commands at once must not pick one name
            stem = _make_way(path, list(contents), tables, named)
            results = Results()
            for ending, content in contents.items():
                results[Artifact(f"{stem}{ending}")] = content
            results.save(path.parent)
        return [path.parent / name for name in results.unsaved]


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any = None) -> int:
    """Write as much as fits. At a longer text, xlsxwriter would drop the rest of the row."""
    return int(sheet.write_string(row, column, text[:LONGEST_TEXT], style))


def _workbook(
    tables: Mapping[str, pd.DataFrame], notes: Sequence[str], chart: Drawing | None
) -> bytes:
    import xlsxwriter

    file = BytesIO()
    with xlsxwriter.Workbook(
        file, {"constant_memory": True, "default_date_format": "yyyy-mm-dd"}
    ) as book:
        bold = book.add_format({"bold": True})
        for name, table in (*tables.items(), ("notes", pd.DataFrame({"notes": list(notes)}))):
            sheet = book.add_worksheet(name)
            # Left to itself, xlsxwriter makes formulas of "=..." and "{=...}", and links of URLs.
            sheet.add_write_handler(str, _write_text)
            for at, column in enumerate(table):
                longest = max(len(str(cell)) for cell in (column, *table[column].head(200)))
                sheet.set_column(at, at, min(longest + 3, WIDEST))
            sheet.freeze_panes(1, 0)
            sheet.write_row(0, 0, list(table), bold)
            rows = table.astype(object).where(table.notna(), None).itertuples(index=False)
            for at, row in enumerate(tqdm(rows, name, len(table), delay=2, unit=" rows"), 1):
                sheet.write_row(at, 0, row)
        if chart:
            sheet.insert_image(
                len(notes) + 2, 0, "chart.png", {"image_data": BytesIO(bytes(chart))}
            )
    return file.getvalue()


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


def _make_way(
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


def keys_of(bookings: pd.DataFrame, desk: AnyDesk) -> pd.Series:
    """Return a hash of each row's inputs, by which `review` finds a booking that has no id."""
    digits = row_keys(bookings, desk.inputs).astype(">u8").tobytes().hex().encode()
    return "k" + pd.Series(pa.array(np.frombuffer(digits, "S16")).cast("string"), dtype="str")


def first_sheet(path: Path) -> pd.DataFrame:
    is_workbook = path.suffix.lower() == ".xlsx"
    try:
        first = CalamineWorkbook.from_path(path).sheet_names[:1] if is_workbook else []
    except CalamineError as error:
        raise UserError(f"{path}: cannot be read as a workbook ({error}).") from None
    return read_table(path, Reading.model_validate({"sheets": first}))

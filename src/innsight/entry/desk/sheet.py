"""Tables for the front desk, as CSV or a workbook. No cell's text becomes a formula."""

from collections.abc import Mapping, Sequence
from io import BytesIO
from pathlib import Path
from typing import Any

import pandas as pd
from tqdm import tqdm

from innsight.entry.desk.earlier import make_way
from innsight.entry.results import Results
from innsight.entry.staging import staging
from innsight.errors import UserError

MOST_ROWS = 1_048_575  # of a worksheet, under its header
LONGEST_TEXT = 32_767  # of a cell
WIDEST = 60


def require_room(path: Path, rows: int) -> None:
    """Refuse more rows than a worksheet holds. Call it before any long work."""
    if path.suffix.lower() == ".xlsx" and rows > MOST_ROWS:
        raise UserError(f"{path}: a workbook holds {MOST_ROWS:,} rows, not {rows:,}. Write a .csv.")


def write_sheets(
    path: Path,
    tables: Mapping[str, pd.DataFrame],
    notes: Sequence[str] = (),
    chart: bytes | None = None,
    named: bool = True,
) -> list[Path]:
    """Write everything or nothing, and return the files written.

    A workbook gets a sheet for each table, and one for the notes and the PNG chart. Otherwise the
    first table is `path`, and beside it go STEM.NAME.csv for each other one and STEM.png.
    Only a sheet of the same bookings is replaced. One of other bookings moves to STEM-2, or, unless
    the user `named` the path, stays where it is and leaves STEM-2 to the new one.
    """
    if path.suffix.lower() == ".xlsx":
        require_room(path, max(map(len, tables.values())))
        contents: dict[str, Any] = {path.suffix: _workbook(tables, notes, chart)}
    else:
        endings = [".csv", *(f".{name}.csv" for name in list(tables)[1:])]
        contents = dict(zip(endings, tables.values(), strict=True))
        contents |= {".png": chart} if chart else {}
    with staging(path.parent, "sheet"):  # two commands at once must not pick one name
        stem = make_way(path, list(contents), tables, named)
        results = Results()
        for ending, content in contents.items():
            results[f"{stem}{ending}"] = content
        results.save(path.parent)
    return [path.parent / name for name in results.unsaved]


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any = None) -> int:
    """Write as much as fits. At a longer text, xlsxwriter would drop the rest of the row."""
    return int(sheet.write_string(row, column, text[:LONGEST_TEXT], style))


def _workbook(
    tables: Mapping[str, pd.DataFrame], notes: Sequence[str], chart: bytes | None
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
            sheet.insert_image(len(notes) + 2, 0, "chart.png", {"image_data": BytesIO(chart)})
    return file.getvalue()

"""Tables for the front desk, as CSV or a workbook. No cell's text becomes a formula."""

from collections.abc import Mapping, Sequence
from io import BytesIO
from pathlib import Path

import pandas as pd
from tqdm import tqdm

from innsight.entry.results import Results
from innsight.errors import UserError

MOST_ROWS = 1_048_575  # of a worksheet, under its header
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
) -> list[Path]:
    """Write everything or nothing, and return the files written.

    A workbook gets a sheet for each table, and one for the notes and the PNG chart. Otherwise the
    first table is `path`, and beside it go STEM.NAME.csv for each other one and STEM.png.
    """
    results = Results()
    if path.suffix.lower() == ".xlsx":
        require_room(path, max(map(len, tables.values())))
        results[path.name] = _workbook(tables, notes, chart)
    else:
        for number, (name, table) in enumerate(tables.items()):
            results[f"{path.stem}.{name}.csv" if number else f"{path.stem}.csv"] = table
        if chart:
            results[f"{path.stem}.png"] = chart
    results.save(path.parent)
    return [path.parent / name for name in results.unsaved]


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
            sheet.add_write_handler(str, type(sheet).write_string)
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

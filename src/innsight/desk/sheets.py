"""Tables for the front desk, as CSV or a workbook.

No cell's text becomes a formula, and nothing is replaced but a sheet of the same bookings.
"""

import logging
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from io import BytesIO
from itertools import count
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook
from tqdm import tqdm

from innsight.base.artifacts import Artifact, Results
from innsight.base.files import is_table, require_no_input, staging
from innsight.base.sections import Drawing
from innsight.desk.model import AnyDesk
from innsight.desk.options import SHEETS, require_sheet_path
from innsight.errors import UserError, in_python
from innsight.study.keys import row_keys
from innsight.table.description import Reading
from innsight.table.read import read_table

MOST_ROWS = 1_048_575  # of a worksheet, under its header
LONGEST_TEXT = 32_767  # of a cell
WIDEST = 60
KEY, TRAINED_TO, AT_BOOKING = "key", "trained_to", "probability_at_booking"
MADE_BY = "model"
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
class Page:
    """A worksheet for people to read. Its empty columns are left out."""

    title: str
    lines: Sequence[str]  # between the title and the headers
    table: pd.DataFrame  # under plain headers
    formats: Mapping[str, str]  # a spreadsheet's number format for each header, "" for text
    marked: Sequence[bool]  # the rows that stand out

    @classmethod
    def of(
        cls,
        title: str,
        lines: Sequence[str],
        table: pd.DataFrame,
        headers: Mapping[str, tuple[str, str]],
        marked_by: str | None = None,
    ) -> Self:
        """Take the columns that `headers` gives a header and a format. Text marks its row."""
        marked = list(table[marked_by] != "") if marked_by else [False] * len(table)
        formats = dict(headers.values())
        shown = table.reindex(columns=list(headers)).set_axis(list(formats), axis=1)
        return cls(title, lines, shown.mask(shown.isin([""])), formats, marked)


@dataclass(frozen=True)
class Sheet:
    """Advice for the front desk: tables by name, the main one first, with notes and a chart."""

    tables: Mapping[str, pd.DataFrame]
    notes: Sequence[str] = ()
    chart: Drawing | None = None
    pages: Mapping[str, Page] = field(default_factory=dict)  # that open a workbook

    def frame(self) -> pd.DataFrame:
        """Return the main table. The notes are logged, and kept in its `attrs["notes"]`."""
        table = next(iter(self.tables.values())).copy(deep=False)
        table.attrs = {"notes": list(self.notes)}
        logging.getLogger("innsight").warning(in_python("\n".join(self.notes)))
        return table

    def save(self, path: str | os.PathLike[str], named: bool = True) -> list[Path]:
        """Write everything or nothing, and return the files written.

        A workbook gets the pages, a sheet for each table, and the notes. Otherwise the
        first table is `path`, and beside it go STEM.NAME.csv for each other one and STEM.png.
        Only a sheet of the same bookings is replaced. One of other bookings moves to STEM-2, or,
        unless the user `named` the path, stays where it is and leaves STEM-2 to the new one.
        """
        path, tables = Path(path).expanduser(), self.tables
        require_sheet_path(path)
        require_room(path, max(map(len, tables.values())))
        if path.suffix.lower() == ".xlsx":
            contents: dict[str, Any] = {path.suffix: _workbook(self)}
        else:
            endings = [".csv", *(f".{name}.csv" for name in list(tables)[1:])]
            contents = dict(zip(endings, tables.values(), strict=True))
            contents |= {".png": bytes(self.chart)} if self.chart else {}
        with staging(path.parent, "sheet"):  # two commands at once must not pick one name
            stem = _make_way(path, list(contents), self, named)
            results = Results()
            for ending, content in contents.items():
                results[Artifact(f"{stem}{ending}")] = content
            results.save(path.parent)
        return [path.parent / name for name in results.unsaved]


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any = None) -> int:
    """Write as much as fits. At a longer text, xlsxwriter would drop the rest of the row."""
    return int(sheet.write_string(row, column, text[:LONGEST_TEXT], style))


def _cells(table: pd.DataFrame) -> Iterator[tuple[Any, ...]]:
    yield from table.astype(object).where(table.notna(), None).itertuples(index=False)


def _write_page(book: Any, name: str, page: Page, chart: Drawing | None) -> None:
    """Write a page that prints whole, with any chart beside it."""
    sheet, top = book.add_worksheet(name), len(page.lines) + 1
    table = page.table.dropna(axis=1, how="all") if len(page.table) else page.table
    sheet.add_write_handler(str, _write_text)
    forms, last = [page.formats[header] for header in table], len(table.columns) - 1
    widths = [
        max(len(form), *map(len, header.split()), 6) + 3
        if form
        else min(max(len(str(cell)) for cell in (*header.split(), *table[header])) + 3, WIDEST)
        for header, form in zip(table, forms, strict=True)
    ]
    for at, width in enumerate(widths):
        sheet.set_column(at, at, width)
    sheet.write(0, 0, page.title, book.add_format({"bold": True, "font_size": 15}))
    wrapped = book.add_format({"text_wrap": True, "valign": "top"})
    for row, line in enumerate(page.lines, 1):
        sheet.set_row(row, 16 * (len(line) // sum(widths) + 1))
        sheet.merge_range(row, 0, row, last, "", wrapped)
        sheet.write(row, 0, line, wrapped)

    def styles(**style: Any) -> list[Any]:
        sides = ({"num_format": f, "align": "center"} if f else {"align": "left"} for f in forms)
        return [
            book.add_format({"bottom": 1, "bottom_color": "#cccccc"} | s | style) for s in sides
        ]

    head = styles(bold=True, text_wrap=True, valign="top", bg_color="#e6e6e6")
    plain, marked = styles(), styles(bold=True, bg_color="#ffe2b3")
    sheet.set_row(top, 48)
    looks = [head, *(marked if is_marked else plain for is_marked in page.marked)]
    for row, (cells, look) in enumerate(
        zip([list(table), *_cells(table)], looks, strict=True), top
    ):
        for at, cell in enumerate(cells):
            sheet.write(row, at, cell, look[at])
    sheet.freeze_panes(top + 1, 0)
    sheet.autofilter(top, 0, top + len(table), last)
    sheet.hide_gridlines(2)
    sheet.repeat_rows(top)
    sheet.set_landscape()
    sheet.set_margins(0.4, 0.4, 0.5, 0.5)
    sheet.fit_to_pages(1, 0)
    if chart:  # it prints after the table, on a page of its own
        from xlsxwriter.utility import xl_range_abs

        areas = ((0, 0, top + len(table), last), (top + 1, last + 1, top + 45, last + 14))
        ranges = ",".join(f"'{name}'!{xl_range_abs(*area)}" for area in areas)
        book.define_name(f"'{name}'!_xlnm.Print_Area", f"={ranges}")
        image = {"image_data": BytesIO(bytes(chart)), "object_position": 3, "x_offset": 12}
        sheet.insert_image(top + 1, last + 1, "chart.png", image | {"x_scale": 0.8, "y_scale": 0.8})


def _workbook(advice: Sheet) -> bytes:
    import xlsxwriter

    file = BytesIO()
    with xlsxwriter.Workbook(
        file, {"constant_memory": True, "default_date_format": "yyyy-mm-dd"}
    ) as book:
        bold = book.add_format({"bold": True})
        for at, (name, page) in enumerate(advice.pages.items()):
            _write_page(book, name, page, None if at else advice.chart)
        notes = pd.DataFrame({"notes": list(advice.notes)})
        for name, table in (*advice.tables.items(), ("notes", notes)):
            sheet = book.add_worksheet(name)
            # Left to itself, xlsxwriter makes formulas of "=..." and "{=...}", and links of URLs.
            sheet.add_write_handler(str, _write_text)
            for at, column in enumerate(table):
                longest = max(len(str(cell)) for cell in (column, *table[column].head(200)))
                sheet.set_column(at, at, min(longest + 3, WIDEST))
            sheet.freeze_panes(1, 0)
            sheet.write_row(0, 0, list(table), bold)
            for at, row in enumerate(
                tqdm(_cells(table), name, len(table), delay=2, unit=" rows"), 1
            ):
                sheet.write_row(at, 0, row)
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
    added = header - {*table} - {"capacity", "can_sell", "walk_chance_now", "out_of_order"}
    if added or not header >= {*columns}:
        return False
    old = _read(path, columns + (["horizon"] if "horizon" in header else []))
    if "horizon" in old:  # the same books, for fewer nights
        old = old[pd.to_numeric(old["horizon"], errors="coerce").le(table["horizon"].max())]
    return not old.empty and bool(_lines(old[columns]).isin(_lines(table[columns])).all())


def _has_remarks(path: Path, pages: Mapping[str, Page]) -> bool:
    """Return whether someone has added a column to one of a workbook's pages."""
    if path.suffix.lower() != ".xlsx":
        return False
    book = CalamineWorkbook.from_path(path)
    for name in pages.keys() & book.sheet_names:
        rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python()
        columns = zip(*rows, strict=True)
        if any(any(cells) and pages[name].formats.keys().isdisjoint(cells) for cells in columns):
            return True
    return False


def _make_way(path: Path, endings: Sequence[str], advice: Sheet, named: bool) -> str:
    """Return the stem under which to write files with these endings, the first table's first."""
    tables = advice.tables

    def files(stem: str) -> list[Path]:
        return [path.with_name(f"{stem}{ending}") for ending in endings]

    def may_take(stem: str) -> bool:
        sheet = files(stem)[0]
        return not _foreign(files(stem), list(tables)) and (
            not _is_there(sheet)
            or (
                _is_renewed_by(sheet, next(iter(tables.values())))
                and not _has_remarks(sheet, advice.pages)
            )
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


def _sheet_names(path: Path) -> list[str]:
    try:
        return (
            CalamineWorkbook.from_path(path).sheet_names if path.suffix.lower() == ".xlsx" else []
        )
    except CalamineError as error:
        raise UserError(f"{path}: cannot be read as a workbook ({error}).") from None


def first_sheet(path: Path) -> pd.DataFrame:
    """Return a file's main table, past any pages."""
    names = _sheet_names(path)
    first = [name for name in names if name in MARKS] or names
    return read_table(path, Reading.model_validate({"sheets": first[:1]}))


def sheets_in(folder: Path) -> list[Path]:
    """Return the sheets of `predict` and `overbook` in a folder, oldest first."""

    def is_one(path: Path) -> bool:
        with suppress(UserError, OSError):
            held = _sheet_names(path) or [k for k in MARKS if MARKS[k] <= {*_read(path, rows=0)}]
            return not {"predictions", "nights"}.isdisjoint(held)
        return False

    files = (file for file in folder.glob("*") if file.suffix.lower() in SHEETS and is_table(file))
    return sorted(filter(is_one, files), key=lambda file: (file.stat().st_mtime_ns, file.name))


def beside(sheet: Path) -> list[Path]:
    """Return the files that `Sheet.save` may have written beside this one."""
    endings = [".png", *(f".{name}.csv" for name in MARKS)]
    return [sheet.with_name(sheet.stem + ending) for ending in endings]


def saved_tables(path: Path, main: str, other: str) -> dict[str, pd.DataFrame]:
    """Return those of two tables that were saved as `path`: none, if it is another file."""
    tables = {}
    with suppress(UserError, OSError):
        if names := _sheet_names(path):
            for name in {main, other}.intersection(names):
                tables[name] = read_table(path, Reading.model_validate({"sheets": [name]}))
        elif MARKS[main] <= {*_read(path, rows=0)}:
            tables[main] = _read(path)
            tables[other] = _read(path.with_name(f"{path.stem}.{other}.csv"))
    return tables if MARKS[main] <= {*tables.get(main, ())} else {}

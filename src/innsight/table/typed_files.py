"""Workbooks, Parquet files and frames, whose cells have types, as the text of a CSV file."""

import io
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from uuid import UUID
from zipfile import ZipFile, is_zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from innsight.base.categories import categorical
from innsight.errors import UserError, suggestion
from innsight.table import limits
from innsight.table.delimited import SEPARATORS, delimited
from innsight.table.description import Reading
from innsight.table.layout import HEAD_ROWS, header_position, tidied

THREE_DECIMALS = r"^(-?\d+\.\d{3})$"  # a fourth keeps a typed 1.234 from reading as a thousand


def parquet(source: Path | pa.BufferReader) -> pd.DataFrame:
    """Return a Parquet file's table, less its lists, records, and bytes that spell no text."""
    from pyarrow.parquet import ParquetFile

    try:
        with ParquetFile(source) as file:
            limits.require_shape(file.metadata.num_rows, file.metadata.num_columns)
            columns = {}
            for name in (f.name for f in file.schema_arrow if not pa.types.is_nested(f.type)):
                cells = file.read([name])[0].combine_chunks()
                with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
                    columns[name] = _as_text(cells)
    except (pa.ArrowException, OSError, KeyError) as error:
        raise UserError(f"cannot be read as Parquet ({error}). Export it again.") from None
    if not columns:
        raise UserError("has no column of text, numbers or dates. Export a flat table.")
    return tidied(list(columns), list(columns.values()), {})


def frame_as_text(frame: pd.DataFrame) -> pd.DataFrame:
    """Return a DataFrame's table, less its columns of lists and records."""
    names, columns = [], []
    for name, cells in frame.items():
        with suppress(TypeError, NotImplementedError):
            if pd.api.types.is_float_dtype(cells):
                columns.append(_as_text(pa.array(cells.to_numpy("float64"), from_pandas=True)))
            else:
                codes, values = pd.factorize(cells)
                columns.append(_coded(codes, values.astype("str")))
            names.append(str(name))
    if frame.empty or not columns:
        raise UserError("has no rows of text, numbers or dates.")
    return tidied(names, columns, {})


def _as_text(cells: pa.Array) -> pd.Series:
    cells = cells.storage if isinstance(cells, pa.ExtensionArray) else cells
    coded = cells.dictionary_encode()
    texts = coded.dictionary
    if cells.type == pa.binary(16):
        texts = pa.array([str(UUID(bytes=value)) for value in texts.to_pylist()], pa.string())
    texts = texts.cast(pa.large_string())
    if pa.types.is_floating(cells.type) or pa.types.is_decimal(cells.type):
        texts = pc.replace_substring_regex(texts, THREE_DECIMALS, r"\10")
    return _coded(coded.indices.fill_null(-1).to_numpy(), pd.Index(texts, dtype="str"))


def _coded(codes: np.ndarray, texts: pd.Index) -> pd.Series:
    merged, texts = pd.factorize(texts)
    return categorical(np.append(merged, -1)[codes], pa.array(texts))


def workbook(data: bytes, reading: Reading) -> dict[str, pd.DataFrame]:
    """Return the table of each chosen sheet. Unless told, that is the one which dwarfs the rest."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

    _require_small_sheets(data)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = [s.name for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        for name in reading.sheets:
            if name not in names:
                raise UserError(
                    f'has no sheet "{name}".{suggestion(name, names)} Correct read.sheets.'
                )
        sheets = {
            n: book.get_sheet_by_name(n, load_merged_cells=False) for n in reading.sheets or names
        }
        sizes = {name: sheet.height * sheet.width for name, sheet in sheets.items()}
        chosen = reading.sheets or [n for n in names if sizes[n] >= max(sizes.values()) / 5]
        if len(chosen) > 1 and not reading.sheets and any(sizes.values()):
            raise UserError(
                f"has several sheets that could be the table: {', '.join(chosen)}. List the ones "
                "to read as read.sheets in the description, or with `innsight init --sheet`."
            )
        return {n: _sheet(sheets[n].to_python(skip_empty_area=False), reading) for n in chosen}
    except CalamineError as error:
        raise UserError(
            f"cannot be read as a workbook ({error}). Save it again as xlsx, with no password."
        ) from None


def _require_small_sheets(data: bytes) -> None:
    """Refuse a sheet whose used range is vast, since every cell of that range takes memory."""
    if not is_zipfile(io.BytesIO(data)):
        return
    with ZipFile(io.BytesIO(data)) as archive:
        for name in archive.namelist():
            with archive.open(name) as part:
                used = re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', part.read(4096))
            if used:
                width = sum((letter - 64) * 26**at for at, letter in enumerate(used[1][::-1]))
                if width * int(used[2]) > limits.MOST_SHEET_CELLS:
                    raise UserError(
                        f"has a sheet that reaches to cell {(used[1] + used[2]).decode()}, past "
                        f"the limit of {limits.MOST_SHEET_CELLS:,} cells. Delete what lies outside "
                        "the table, or save it as CSV."
                    )


def _sheet(rows: Sequence[Sequence[Any]], reading: Reading) -> pd.DataFrame:
    head = [list(map(_text, row)) for row in rows[: HEAD_ROWS + (reading.header_row or 0)]]
    in_column_a = not any(cell for row in head for cell in row[1:])
    if in_column_a and any(mark in row[0] for row in head for mark in SEPARATORS):
        # A CSV file opened with the wrong separator. A line was cut where it held that one.
        cut = ";" if head[-1][0].count(",") > head[-1][0].count(";") else ","
        lines = "\n".join(cut.join(filter(None, map(_text, row))) for row in rows)
        return delimited(lines.encode(), reading.model_copy(update={"encoding": "utf_8"}))
    at = header_position(head, reading.header_row)
    limits.require_shape(len(rows), len(head[at]))
    cells = np.array(rows[at:], object)[1:]
    factors = (pd.factorize(column) for column in cells.T)
    columns = [
        _coded(codes, pd.Index(map(_text, values), dtype="str")) for codes, values in factors
    ]
    return tidied(head[at], columns, {})


def _text(cell: Any) -> str:
    if isinstance(cell, float):
        return re.sub(THREE_DECIMALS, r"\g<1>0", repr(cell).removesuffix(".0"))
    return str(cell)

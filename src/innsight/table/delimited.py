"""CSV and its relatives as cells."""

import csv
import io
import re
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from charset_normalizer import from_bytes
from tqdm import tqdm

from innsight.base.categories import categorical
from innsight.errors import UserError
from innsight.table import limits
from innsight.table.description import Reading
from innsight.table.layout import HEAD_ROWS, TOTAL, header_position, is_note, tidied

ENCODINGS = ["ascii", "utf_8", "utf_16", "cp1252"]
SEPARATORS = ",;\t|"
HEAD_BYTES = 1 << 20
BLOCK_BYTES = 1 << 22
MOST_RAGGED = 1_000_000
OFTEN = 0.05
CELLS = pa.dictionary(pa.int32(), pa.string())
FEW_CELLS = pa.dictionary(pa.int8(), pa.string())  # a quarter of the memory, until all are read


def delimited(data: bytes, reading: Reading) -> pd.DataFrame:
    """Return the table in a text file's bytes."""
    data = _as_utf8(data, reading.encoding)
    head = data[:HEAD_BYTES].decode("utf-8-sig", "ignore")
    lines = io.StringIO(head, newline="").readlines()[: HEAD_ROWS + (reading.header_row or 0)]
    separator = reading.separator or max(SEPARATORS, key=lambda mark: _evenness(lines, mark))
    if any(f'{separator} "' in line for line in lines):
        data = re.sub(re.escape(separator).encode() + b' +"', f'{separator}"'.encode(), data)
    rows, ends = _split(lines, separator)
    if max(map(len, rows), default=0) == 1 and _holds_a_table(lines):
        cells = csv.reader(io.StringIO(data.decode("utf-8-sig"), newline=""), delimiter=separator)
        unquoted = "\n".join("".join(row) for row in cells).encode()
        return delimited(unquoted, reading.model_copy(update={"encoding": "utf_8"}))
    at = header_position(rows, reading.header_row)
    named = max((place + 1 for place, name in enumerate(rows[at]) if name.strip()), default=1)
    widths = Counter(len(row) for row in rows[at + 1 :] if len(row) >= named)
    width = max(widths, key=lambda width: widths[width], default=named)
    limits.require_shape(0, width)
    columns, ragged = _parsed(data, separator, ends[at], width)
    limits.require_shape(len(columns[0]), width)
    columns, faults = _with_ragged(columns, ragged, separator, ends[at])
    if b'"' in data:
        _require_closed_quotes(columns, separator, ends[at])
    return tidied([*rows[at], *[""] * width][:width], columns, faults)


def _holds_a_table(lines: list[str]) -> bool:
    """Return whether each line is quoted whole, as when a table was saved from column A."""
    filled = [line for line in lines if line.strip()]
    return all(line.startswith('"') and any(m in line for m in SEPARATORS) for line in filled)


def _as_utf8(data: bytes, encoding: str | None) -> bytes:
    if encoding is None:
        sample = _telling_part(data)
        best = from_bytes(
            sample, cp_isolation=ENCODINGS, threshold=1, preemptive_behaviour=False
        ).best()
        encoding = best.encoding if best else "utf_8"
        if best and encoding in ("ascii", "utf_8"):
            return data
    try:
        return data.decode(encoding).encode()
    except (LookupError, UnicodeError) as error:
        raise UserError(
            f"cannot be read as text ({error}). Save it as UTF-8 CSV, xlsx or Parquet, or name its "
            "encoding as read.encoding in the description."
        ) from None


def _telling_part(data: bytes) -> bytes:
    """Return whole characters from where the text leaves ASCII; detection copies what it gets."""
    starts = range(0, len(data), BLOCK_BYTES)
    start = next((at for at in starts if not data[at : at + BLOCK_BYTES].isascii()), 0)
    plain = re.compile(rb"[\0-\x7f]{4}").search(data, start + BLOCK_BYTES)
    return data[start : plain.start() // 2 * 2 + 2 if plain else None]


def _split(lines: list[str], separator: str) -> tuple[list[list[str]], list[int]]:
    """Return the rows of these lines, and the line on which each ends."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ")
    try:
        rows = [(row, reader.line_num) for row in reader]
    except csv.Error as error:
        raise UserError(f"is no table: {error}, in line {reader.line_num}.") from None
    return [row for row, _ in rows], [end for _, end in rows]


def _evenness(lines: list[str], separator: str) -> int:
    """Return how many cells this separator adds to rows of one width."""
    widths = Counter(map(len, csv.reader((line[:50_000] for line in lines), delimiter=separator)))
    return max(((width - 1) * rows for width, rows in widths.items()), default=0)


def _parsed(
    data: bytes, separator: str, skip: int, width: int
) -> tuple[list[pd.Series], dict[int, str]]:
    """Return as columns the rows that have `width` cells, and the others' text by position."""
    ragged: dict[int, str] = {}

    def set_apart(row: pyarrow.csv.InvalidRow) -> str:
        ragged[row.number - skip - 1] = row.text
        return "skip" if len(ragged) <= MOST_RAGGED else "error"

    names = [str(place) for place in range(width)]
    try:
        reader = pyarrow.csv.open_csv(
            pa.BufferReader(data if data.endswith((b"\n", b"\r")) else data + b"\n"),
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=BLOCK_BYTES, skip_rows=skip, column_names=names
            ),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_apart,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, CELLS)),
        )
        blocks = len(data) // BLOCK_BYTES + 1
        shown = tqdm(reader, "Reading", blocks, leave=False, unit="block", delay=2)
        pieces: list[list[pa.Array]] = [[] for _ in names]
        for batch in shown:
            for own, cells in zip(pieces, batch.columns, strict=True):
                own.append(cells.cast(FEW_CELLS) if len(cells.dictionary) < 128 else cells)
    except pa.ArrowInvalid:  # its message quotes the line, which may hold a guest's details
        line = f"line {min(ragged) + skip + 1} and on" if ragged else "its lines"
        raise UserError(
            f'cannot be split into {width} columns at "{separator}": see {line}. Close any open '
            "quotation mark, save it in one encoding, or set read.separator in the description."
        ) from None
    whole = (pa.chunked_array([p.cast(CELLS) for p in pieces.pop(0)], CELLS) for _ in names)
    coded = map(pa.ChunkedArray.combine_chunks, whole)  # which frees each in turn
    return [categorical(cells.indices.to_numpy(), cells.dictionary) for cells in coded], ragged


def _with_ragged(
    columns: list[pd.Series], ragged: dict[int, str], separator: str, skip: int
) -> tuple[list[pd.Series], dict[int, str]]:
    """Put the ragged rows back. One that cannot be trusted is left blank, with the reason.

    A spreadsheet leaves out the empty cells at a row's end, so a row may lack the last columns if
    those are often empty. Any other row of the wrong length was cut off or has slipped.
    """
    if not ragged:
        return columns, {}
    width = shortest = len(columns)
    while shortest > width / 2 and not (columns[shortest - 1] == "").mean() < OFTEN:
        shortest -= 1
    rows, faults = [], {}
    for at, text in ragged.items():
        if _swallows_rows(text, separator, width):
            raise _open_quote(at + skip + 1)
        cells = _split([text], separator)[0][0]
        filled = [cell.strip() for cell in cells if cell.strip()]
        if len(cells) < shortest or any(cell.strip() for cell in cells[width:]):
            if not is_note(np.array(len(filled)), width) and not re.fullmatch(TOTAL, filled[0]):
                faults[at] = f"{len(cells)} cells where the table has {width} columns"
            cells = []
        rows.append([*cells, *[""] * width][:width])
    whole = np.ones(len(columns[0]) + len(ragged), bool)
    whole[list(ragged)] = False
    order = np.where(whole, whole.cumsum(), whole.sum() + (~whole).cumsum()) - 1
    joined = (
        pd.api.types.union_categoricals([cells, pd.Categorical(pd.array(more, "str"))])
        for cells, more in zip(columns, zip(*rows, strict=True), strict=True)
    )
    return [pd.Series(cells.take(order)) for cells in joined], faults


def _swallows_rows(text: str, separator: str, width: int) -> bool:
    return any(line.count(separator) >= max(2, width - 1) for line in text.splitlines()[1:-1])


def _require_closed_quotes(columns: list[pd.Series], separator: str, skip: int) -> None:
    for cells in columns:
        texts = cells.cat.categories
        for text in texts[texts.str.contains(r"[\r\n]")]:
            if _swallows_rows(f"{text}\n.", separator, len(columns)):
                raise _open_quote(int((cells == text).argmax()) + skip + 1)


def _open_quote(line: int) -> UserError:
    return UserError(
        f"a quotation mark opens in line {line} and swallows the rows after it. Close it, or "
        "export the table as xlsx."
    )

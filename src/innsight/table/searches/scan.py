"""A log's cells as text, in batches, so that its size does not matter."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import pandas as pd
import pyarrow as pa

from innsight.errors import UserError
from innsight.table.description import Reading
from innsight.table.read import read_table

WHOLE_BYTES = 64_000_000  # a file up to this size is read at once, as any other table is
BATCH_ROWS = 1_000_000
# What is not stated, DuckDB guesses from the file's name and its first rows.
DIALECT = """quote = '"', escape = '"', comment = '', all_varchar = true, compression = $packing"""
SNIFF = f"SELECT Delimiter FROM sniff_csv($path, {DIALECT}, ignore_errors = true)"
READ = f"$path, {DIALECT}, sep = $separator, header = false, hive_partitioning = false"


@contextmanager
def database() -> Iterator[duckdb.DuckDBPyConnection]:
    """Yield a DuckDB in memory, which fetches no extension and spills to a temporary folder."""
    with TemporaryDirectory(prefix="innsight-") as spill:
        settings: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "memory_limit": "2GB",
            "temp_directory": spill,
        }
        with duckdb.connect(config=settings) as connection:
            connection.execute("SET enable_progress_bar = false")
            yield connection


def _gathered(pieces: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    """Yield DuckDB's small pieces as tables of about BATCH_ROWS, in which values repeat more."""
    held: list[pa.RecordBatch] = []
    for piece in pieces:
        if sum(map(len, held)) >= BATCH_ROWS:
            yield pa.Table.from_batches(held)
            held = []
        held.append(piece)
    if held:
        yield pa.Table.from_batches(held)


def _lines(
    connection: duckdb.DuckDBPyConnection, path: Path, reading: Reading
) -> pa.RecordBatchReader:
    """Return the file's cells, from its header on."""
    with path.open("rb") as file:
        packing = "gzip" if file.read(2) == b"\x1f\x8b" else "none"
    # DuckDB takes a path for a pattern, in which a character in brackets stands for itself.
    pattern = "".join(f"[{c}]" if c in "*?[" else c for c in str(path.resolve()))
    source = {"path": pattern, "packing": packing}
    separator = reading.separator or connection.execute(SNIFF, source).fetchall()[0][0]
    skip = f", skip = {reading.header_row - 1}" if reading.header_row else ""
    lines = connection.sql(f"FROM read_csv({READ}{skip})", params=source | {"separator": separator})
    return lines.to_arrow_reader(BATCH_ROWS)


def _named(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """Yield the rows under the first one's names. Of two alike, DuckDB would let the first win."""
    names: list[str] = []
    for table in tables:
        if not names:
            header = [(column[0].as_py() or "").strip() for column in table.columns]
            names = [
                name if header.count(name) == 1 else f"{name} ({header[: at + 1].count(name)})"
                for at, name in enumerate(header)
            ]
            table = table.slice(1)
        yield table.rename_columns(names)


def batches(path: Path, reading: Reading) -> Iterator[pd.DataFrame]:
    """Yield the file's rows in order, as `read_table` gives them, indexed by their position."""
    if path.stat().st_size <= WHOLE_BYTES:
        yield read_table(path, reading)
        return
    start = 0
    try:
        with database() as connection:
            for table in _named(_gathered(_lines(connection, path, reading))):
                coded = [column.dictionary_encode() for column in table.columns]
                frame = pa.table(coded, table.schema.names).to_pandas().dropna(how="all")
                yield frame.set_axis(pd.RangeIndex(start, start + len(frame)))
                start += len(frame)
    except (duckdb.Error, OSError) as error:
        cause = str(error).splitlines()[0]  # the others quote the file's cells
        raise UserError(
            f"{path}: cannot be read as a table ({cause}). A log of this size must be CSV in "
            "UTF-8, plain or gzipped, with one kind of line ending, and as many cells on each "
            "line as in the header."
        ) from None

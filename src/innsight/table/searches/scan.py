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
SNIFF = "SELECT Delimiter FROM sniff_csv(?, ignore_errors = true)"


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


def batches(path: Path, reading: Reading) -> Iterator[pd.DataFrame]:
    """Yield the file's rows in order, as `read_table` gives them, indexed by their position."""
    if path.stat().st_size <= WHOLE_BYTES:
        yield read_table(path, reading)
        return
    # DuckDB takes a path for a pattern, in which a character in brackets stands for itself.
    pattern = "".join(f"[{c}]" if c in "*?[" else c for c in str(path.resolve()))
    start = 0
    try:
        with database() as connection:
            separator = reading.separator or connection.execute(SNIFF, [pattern]).fetchall()[0][0]
            rows = connection.read_csv(
                pattern, sep=separator, header=True, all_varchar=True, hive_partitioning=False
            )
            for table in _gathered(rows.to_arrow_reader(BATCH_ROWS)):
                coded = [column.dictionary_encode() for column in table.columns]
                frame = pa.table(coded, table.schema.names).to_pandas()
                yield frame.set_axis(pd.RangeIndex(start, start + len(frame)))
                start += len(frame)
    except (duckdb.Error, OSError) as error:
        cause = str(error).splitlines()[0]  # the others quote the file's cells
        raise UserError(
            f"{path}: cannot be read as a table ({cause}). A log of this size must be CSV in "
            "UTF-8, plain or gzipped, with as many cells on each line as in the header."
        ) from None

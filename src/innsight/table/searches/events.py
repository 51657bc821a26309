"""Raw rows of a log as typed events, small enough for tens of millions to fit in memory."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
from tqdm import tqdm

from innsight.base.files import naming
from innsight.errors import UserError
from innsight.table import limits, schema
from innsight.table.description import Column, Reading
from innsight.table.headers import header_key, named_columns
from innsight.table.read import read_table
from innsight.table.searches.description import LogDescription
from innsight.table.values import as_categories, parsed, row_number, spelling_key, unreadable_error


def typed(
    raw: Iterable[pd.DataFrame], description: LogDescription, names: Sequence[str], source: str
) -> pd.DataFrame:
    """Return the columns `names` of batches of raw rows, and each row's position.

    Labels become categoricals of their `spelling_key`, and numbers float32. Users type the dates
    of a stay, so a few that no calendar has are left empty. A UserError names `source`.
    """
    pieces: dict[str, list[pd.Series]] = {name: [] for name in names}
    stay, rows = (description.roles.check_in, description.roles.check_out), 0
    with tqdm(desc="Reading", unit=" rows", unit_scale=True, delay=2) as progress:
        for batch in raw:
            with naming(source):
                limits.require_shape(rows := rows + len(batch), 0)
                _require_whole_lines(batch)
                for name, cells in named_columns(batch, names).items():
                    allowed = limits.MOST_UNUSABLE * rows if name in stay else 0
                    pieces[name].append(_compact(cells, description.columns[name], allowed))
            progress.update(len(batch))
    if not rows:
        raise UserError(f"{source}: has no rows under its header.")
    frame = pd.DataFrame({name: _joined(pieces.pop(name)) for name in names}, copy=False)
    frame[schema.ROW] = np.arange(rows, dtype="int32")
    return frame


def _require_whole_lines(raw: pd.DataFrame) -> None:
    if schema.FAULT in raw and (bad := (faults := as_categories(raw[schema.FAULT])).notna()).any():
        raise UserError(
            f"row {row_number(faults, bad.to_numpy())} has {faults[bad].iloc[0]}. "
            "Correct or remove it."
        )


def _compact(cells: pd.Series, column: Column, allowed: float = 0) -> pd.Series:
    """Return the cells as their kind, of which no more than `allowed` may be unreadable."""
    reading = parsed(cells, column)
    if reading.unreadable.sum() > allowed:
        raise unreadable_error(cells, column, reading.unreadable)
    if column.kind == "number":
        return reading.values.clip(-1e30, 1e30).astype("float32")
    if column.kind == "date":
        return reading.values
    return reading.values.cat.rename_categories(spelling_key(reading.values.cat.categories))


def _joined(pieces: list[pd.Series]) -> pd.Categorical | np.ndarray:
    if not isinstance(pieces[0].dtype, pd.CategoricalDtype):
        return np.concatenate(pieces)
    labels = pd.api.types.union_categoricals(pieces, sort_categories=True)
    by_length = np.argsort(labels.categories.str.len(), kind="stable")  # so 9 comes before 10
    return labels.reorder_categories(labels.categories[by_length])


def printed(labels: pd.Index) -> pd.Index:
    """Return labels as outputs give them: as integers, if they all are."""
    return labels.astype("int64") if labels.str.fullmatch(r"0|[1-9][0-9]{0,17}").all() else labels


def events(raw: Iterable[pd.DataFrame], description: LogDescription, source: str) -> pd.DataFrame:
    """Return every described column of the log. Each event has a time, a cluster and a kind."""
    roles = description.roles
    frame = typed(raw, description, list(description.columns), source)
    for name, bad, wanted in (
        (roles.time, frame[roles.time].isna(), "the time of the event"),
        (roles.cluster, frame[roles.cluster].isna(), "the hotel's cluster"),
        (roles.booked, ~frame[roles.booked].isin([0, 1]), "1 for a booking or 0 for a click"),
    ):
        if bad.any():
            raise UserError(
                f'{source}: column "{name}" should hold {wanted}, and does not in row '
                f"{bad.argmax() + 1} ({bad.sum():,} in all). Correct or remove those rows."
            )
    return frame


def destination_features(
    raw: pd.DataFrame, description: LogDescription, source: str
) -> pd.DataFrame:
    """Return the destination's label and, as numbers, every other column that has a header."""
    key, number = description.roles.destination, Column(kind="number", timing="booking")
    with naming(source):
        _require_whole_lines(raw)
        labels = _compact(named_columns(raw, [key])[key], description.columns[key])
        others = [n for n in raw if header_key(n) not in ("", header_key(key)) and n[0] != "@"]
        features = pd.DataFrame({name: _compact(raw[name], number) for name in others})
        if features.dropna(how="all").empty:
            raise UserError(f'has no features. Give columns of numbers beside "{key}".')
        if (bad := labels.isna() | labels.duplicated()).any():
            raise UserError(
                f'column "{key}" is empty or repeats an earlier one in row {bad.argmax() + 1}. '
                "Give each destination one row."
            )
    return features.assign(**{key: labels.astype("str")})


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

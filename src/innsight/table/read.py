"""A file's cells, as text. What a file is follows from its first bytes, never from its name."""

import gzip
import io
import re
import shlex
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath
from zipfile import BadZipFile, ZipFile

import numpy as np
import pandas as pd
import pyarrow as pa
from tqdm import tqdm

from innsight.base.categories import categorical
from innsight.base.files import date_in_name, is_table, naming, stem_of
from innsight.errors import UserError
from innsight.table import limits, schema
from innsight.table.delimited import delimited
from innsight.table.description import Reading
from innsight.table.headers import header_key, headers_of
from innsight.table.typed_files import parquet, workbook

WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
NO_TABLES = {b"%PDF": "a PDF", b"<": "HTML or XML", b"{": "JSON", b"[{": "JSON"}
DATABASES = {  # by their first bytes, with the scheme of an address that needs no further driver
    rb"SQLite format 3\0": ("a SQLite database", "sqlite"),
    rb".{8}DUCK..\0\0": ("a DuckDB database", None),
    rb"\0.{3}Standard (Jet|ACE) DB": ("an Access database", None),
    rb"PGDMP\x01|--\s+-- PostgreSQL database dump|-- (MySQL|MariaDB) dump": (
        "a database's dump",
        None,
    ),
}
COPY, COPY_FORMAT = b"innsight.shared_copy", 1


def read_table(path: Path, reading: Reading | None = None) -> pd.DataFrame:
    """Return the file's data rows under its own headers, every cell as written.

    Columns are categoricals of text, so that later parsing works on distinct values only.
    """
    return read_tables([path], reading)


def read_tables(
    paths: Sequence[Path], reading: Reading | None = None, needed: Iterable[str] = ()
) -> pd.DataFrame:
    """Return the rows of several files in order, in the columns that all of them have.

    A `needed` column that only some have is an error.
    """
    reading = reading or Reading()
    parts = {}
    for path in tqdm(paths, "Files", leave=False, delay=2, disable=len(paths) < 2):
        with _opening(str(path)):
            size = path.stat().st_size
            with path.open("rb") as file:
                columnar = (head := file.read(32)).startswith(b"PAR1")
            _require_no_database(head, path)
            limits.require_bytes(size, size)
            if columnar and (copy := shared_copy(path)) is not None:
                parts[str(path)] = copy
                continue
            tables = {"": parquet(path)} if columnar else _parts(path.read_bytes(), reading)
            for inner, frame in tables.items():
                label = f"{path}: {inner}" if inner else str(path)
                parts[label] = _with_name(frame, inner or path.name, reading)
    pa.default_memory_pool().release_unused()  # gigabytes, which NumPy cannot take over
    return _joined(parts, needed) if len(parts) > 1 else parts.popitem()[1]


def _require_no_database(head: bytes, path: Path | None = None) -> None:
    for mark, (what, scheme) in DATABASES.items():
        if re.match(mark, head, re.DOTALL):
            address = shlex.quote(f"{scheme}:///{path}") if scheme and path else "ADDRESS"
            raise UserError(
                f"is {what}, not a table. Give a database's address and a query: `innsight init "
                f"DIR --from {address} --query 'SELECT * FROM TABLE'`. Or export the table as CSV."
            )


def write_shared_copy(frame: pd.DataFrame, path: Path) -> None:
    """Write rows as `read_tables` gave them, so that it gives them again without any tidying."""
    from pyarrow.parquet import write_table

    table = pa.Table.from_pandas(frame, preserve_index=False)
    write_table(table.replace_schema_metadata({COPY: str(COPY_FORMAT)}), path, compression="zstd")


def shared_copy(path: Path) -> pd.DataFrame | None:
    """Return the rows of a Parquet file, if `write_shared_copy` wrote it."""
    from pyarrow.parquet import ParquetFile

    with suppress(pa.ArrowException), ParquetFile(path) as file:  # the plain reader says why
        if written := (file.schema_arrow.metadata or {}).get(COPY):
            if written != str(COPY_FORMAT).encode():
                raise UserError("is a shared copy in a newer format. Upgrade innsight.")
            names = file.schema_arrow.names
            columns = {name: file.read([name])[0].combine_chunks() for name in names}
            return pd.DataFrame(
                {
                    name: categorical(cells.indices.fill_null(-1).to_numpy(), cells.dictionary)
                    for name, cells in columns.items()
                },
                copy=False,
            )
    return None


@contextmanager
def _opening(source: str) -> Iterator[None]:
    try:
        with naming(source):
            yield
    except (BadZipFile, gzip.BadGzipFile, EOFError, zlib.error, RuntimeError) as error:
        raise UserError(f"{source}: cannot be unpacked ({error}). Export it again.") from None
    except OSError as error:
        raise UserError(f"{source}: cannot be opened ({error.strerror}).") from None


def _parts(data: bytes, reading: Reading, depth: int = 0) -> dict[str, pd.DataFrame]:
    """Return the tables in a file's bytes, by member or sheet where there are several."""
    if depth > 2:
        raise UserError("holds archives within archives. Unpack it yourself.")
    if data.startswith(b"\x1f\x8b"):
        packed = len(data)
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(limits.unpacked_limit(packed) + 1)
        limits.require_bytes(len(data), packed)
        return _parts(data, reading, depth + 1)
    if data.startswith(b"PK\x03\x04"):
        with ZipFile(io.BytesIO(data)) as archive:
            limits.require_bytes(sum(member.file_size for member in archive.infolist()), len(data))
            if not WORKBOOK_PARTS & set(archive.namelist()):
                return _members(archive, reading, depth)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        sheets = workbook(data, reading)
        return sheets if len(sheets) > 1 else {"": sheets.popitem()[1]}
    if data.startswith(b"PAR1"):
        return {"": parquet(pa.BufferReader(data))}
    _require_no_database(data[:32])
    for start, what in NO_TABLES.items():
        if data[:100].lstrip(b"\xef\xbb\xbf \r\n").startswith(start):
            raise UserError(f"is {what}, not a table. Export it as CSV, xlsx or Parquet.")
    return {"": delimited(data, reading)}


def _members(archive: ZipFile, reading: Reading, depth: int) -> dict[str, pd.DataFrame]:
    parts = {}
    for name in sorted(name for name in archive.namelist() if is_table(PurePath(name))):
        with _opening(name):
            for inner, frame in _parts(archive.read(name), reading, depth + 1).items():
                parts[f"{name}/{inner}" if inner else name] = frame
    if not parts:
        raise UserError("holds no CSV, xlsx or Parquet file.")
    return parts


def _with_name(frame: pd.DataFrame, file: str, reading: Reading) -> pd.DataFrame:
    """Add the columns that the file lacks and its name supplies."""
    stem = stem_of(file)
    for name, rule in reading.from_name.items():
        if isinstance(rule, dict):
            value = {key.casefold(): value for key, value in rule.items()}.get(stem.casefold())
        else:
            value = stem if rule == "name" else date_in_name(stem)
        if value and name not in headers_of(frame, [name]):
            frame[name] = _constant(value, len(frame))
    return frame


def _constant(value: str, rows: int) -> pd.Series:
    return pd.Series(pd.Categorical.from_codes(np.zeros(rows, "int8"), [value]))


def _joined(parts: dict[str, pd.DataFrame], needed: Iterable[str]) -> pd.DataFrame:
    limits.require_shape(sum(map(len, parts.values())), 0)
    faulty = any(schema.FAULT in frame for frame in parts.values())
    for label, frame in parts.items():
        frame[schema.FILE] = _constant(label, len(frame))
        if faulty and schema.FAULT not in frame:
            frame[schema.FAULT] = _constant("", len(frame))
    names = dict.fromkeys(str(name) for frame in parts.values() for name in frame)
    wanted, columns = set(map(header_key, needed)), {}
    headers = {label: headers_of(frame, names) for label, frame in parts.items()}
    for name in names:
        lacking = [label for label in parts if name not in headers[label]]
        if lacking and header_key(name) in wanted:
            raise UserError(
                f'{lacking[0]}: has no column "{name}", which the other files have. Export them '
                "all with the same columns."
            )
        if not lacking and name in next(iter(parts.values())):
            pieces = [frame[headers[label][name]] for label, frame in parts.items()]
            columns[name] = pd.api.types.union_categoricals(pieces)
    if not columns.keys() - {schema.FILE, schema.FAULT}:
        raise UserError(f"{' and '.join(parts)} share no column. Give only the files of one table.")
    return pd.DataFrame(columns, copy=False)

"""A query's rows as a Parquet file of text, and addresses that are safe to show."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pyarrow as pa
from pyarrow.parquet import ParquetWriter
from sqlalchemy import URL, Connection, NullPool, create_engine, make_url
from sqlalchemy.exc import ArgumentError, NoSuchModuleError, SQLAlchemyError
from tqdm import tqdm

from innsight.errors import UserError, printable
from innsight.table import limits
from innsight.table.source import TIMEOUT
from innsight.table.typed_files import THREE_DECIMALS

BATCH_CELLS = 250_000
GROUP_BATCHES = 16  # in a row group of the file
HARMLESS = {"host", "port", "sslmode", "charset", "driver", "service_name", "connect_timeout"}
EXAMPLE = "such as postgresql://USER:PASSWORD@HOST/DATABASE or sqlite:///hotel.db"


def parsed_address(given: object) -> URL:
    """Return a SQLAlchemy address, or a SQLite file's. No error repeats what may be a password."""
    address = given.render_as_string(False) if isinstance(given, URL) else str(given)
    address = f"sqlite:///{address}" if os.path.isfile(address) else address  # noqa: PTH113 (long)
    try:
        url = make_url(re.sub("^postgres(?=[:+])", "postgresql", address.strip()))
    except (ArgumentError, ValueError):
        raise UserError(f"The database's address cannot be read. Give one {EXAMPLE}.") from None
    if url.get_backend_name() == "sqlite":
        file = Path(url.database or "").expanduser()
        return url if "uri" in url.query else url.set(database=str(file.absolute()))
    if url.password and address.split(":", 2)[2].count("@") > 1:
        raise UserError("In the database's address, write each @ after the user's name as %40.")
    return url


def public(url: URL) -> str:
    """Return the address less its password, and less any option that could hold one."""
    query = {key: value for key, value in url.query.items() if key.lower() in HARMLESS}
    parts = (url.username, None, url.host, url.port, url.database)
    return URL.create(url.drivername, *parts, query).render_as_string()


def snapshot(url: URL, query: str, path: Path) -> int:
    """Write the query's rows to `path`, a batch at a time, and return how many there are.

    Nothing is committed in the database. After an error, the file is to be thrown away.
    """
    rows = 0
    with _connected(url) as connection:
        options = {"stream_results": True, "no_parameters": True}  # so % and : are plain text
        result = connection.exec_driver_sql(query, execution_options=options)
        if not result.returns_rows:
            raise UserError("The query gives no table. Write a SELECT.")
        names = list(result.keys())
        if twice := [name for name in names if names.count(name) > 1]:
            raise UserError(f'The query gives two columns "{twice[0]}". Rename one with AS.')
        fields = pa.schema([(name, pa.string()) for name in names])
        bar = tqdm(desc="Querying", unit=" rows", unit_scale=True, leave=False, delay=2)
        with ParquetWriter(path, fields, compression="zstd") as file, bar:
            held = []
            for batch in result.partitions(1 + BATCH_CELLS // len(names)):
                held.append(pa.record_batch([*map(_texts, zip(*batch, strict=True))], fields))
                limits.require_shape(rows := rows + len(batch), len(names))
                bar.update(len(batch))
                if len(held) == GROUP_BATCHES:
                    file.write_table(pa.Table.from_batches(held))
                    held.clear()
            if held:
                file.write_table(pa.Table.from_batches(held))
    if not rows:
        raise UserError("The query gives no rows. Check its conditions.")
    pa.default_memory_pool().release_unused()
    return rows


@contextmanager
def _connected(url: URL) -> Iterator[Connection]:
    """Yield a connection that only reads, where the database can promise that."""
    backend, shown = url.get_backend_name(), public(url)
    if backend == "sqlite" and "uri" not in url.query and not Path(url.database or "").is_file():
        raise UserError(
            f"{url.database}: no such file. Three slashes start a relative path, as in "
            "sqlite:///hotel.db, and four an absolute one."
        )
    if backend == "postgresql" and url.get_driver_name().startswith("psycopg"):
        url = url.set(
            query={"connect_timeout": str(TIMEOUT), "client_encoding": "utf8", **url.query}
        )
    try:
        engine = create_engine(url, poolclass=NullPool)
    except (ImportError, NoSuchModuleError) as error:
        raise UserError(
            f"{shown} needs a driver that is not installed ({error}). For postgresql://, install "
            '"innsight[postgres]"; for another database, the driver that SQLAlchemy names for it.'
        ) from None
    except (SQLAlchemyError, ValueError, TypeError) as error:
        raise UserError(f"{shown} is no address: {_said(error, url)}") from None
    step, remedy = "cannot be reached", "Check the address, the password and the server."
    try:
        with engine.connect() as connection:
            step, remedy = "did not finish the query", "No table was changed."
            if backend == "sqlite":
                connection.exec_driver_sql("PRAGMA query_only = ON")
            yield connection.execution_options(postgresql_readonly=True)
    except (SQLAlchemyError, engine.dialect.loaded_dbapi.Error) as error:
        raise UserError(f"{shown} {step}: {_said(error, url)}. {remedy}") from None


def _said(error: BaseException, url: URL) -> str:
    """Return the first line of a driver's message, less anything secret in the address."""
    text = str(getattr(error, "orig", None) or error).strip().partition("\n")[0]
    options = (v for key, v in url.normalized_query.items() if key.lower() not in HARMLESS)
    for secret in filter(None, [url.password, *(value for values in options for value in values)]):
        for spelled in (secret, quote(secret, safe="")):
            text = re.sub(rf"(?<!\w){re.escape(spelled)}(?!\w)", "***", text)
    return printable(text).rstrip(".")


def _texts(cells: Sequence[Any]) -> pa.Array:
    """Return a batch of one column as text. Each value has one spelling, whatever its batch."""
    try:
        texts = {cell: _text(cell) for cell in set(cells)}
    except TypeError:  # lists and records
        return pa.array(map(_text, cells), pa.string())
    return pa.array([*map(texts.__getitem__, cells)], pa.string())


def _text(cell: Any) -> str | None:
    if cell is None or isinstance(cell, str):
        return cell
    if isinstance(cell, timedelta):  # as of one timestamp less another
        cell /= timedelta(days=1)
    if isinstance(cell, float | Decimal):
        plain = re.sub(
            r"\.0+$|(\.\d*[1-9])0+$", r"\1", repr(cell) if isinstance(cell, float) else f"{cell:f}"
        )
        return re.sub(THREE_DECIMALS, r"\g<1>0", plain)
    if isinstance(cell, bytes | memoryview):
        text = bytes(cell).decode(errors="surrogateescape")
        return text if text.isprintable() else cell.hex()
    return json.dumps(cell, default=str) if isinstance(cell, list | dict) else str(cell)

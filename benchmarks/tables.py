"""Simulated bookings and search logs as CSV files, written in a process that frees its memory."""

import csv
import re
import sqlite3
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from innsight.table.searches.simulate import SimulatedLog
from innsight.table.simulate import simulate


def _write(frames, path, days):
    with path.open("wb") as file:
        for number, frame in enumerate(frames):
            table = pa.Table.from_pandas(frame, preserve_index=False)
            for name in days:
                at = table.schema.get_field_index(name)
                table = table.set_column(at, name, table[name].cast(pa.date32()))
            options = pyarrow.csv.WriteOptions(include_header=not number, quoting_style="none")
            pyarrow.csv.write_csv(table, file, options)


def _texts(*parts):
    """Join texts and arrays of numbers into a column."""
    parts = [part if isinstance(part, str) else pa.array(part).cast("string") for part in parts]
    return pd.Series(pc.binary_join_element_wise(*parts, ""), dtype="str")


def bookings(rows, path, wide=False):
    """Write Portugal's columns, a booking's id, and its guest's id and name. Most come once."""
    table, rng = simulate(rows, seed=7).table, np.random.default_rng(7)
    guests = rng.integers(2 * rows, size=rows)
    table["booking_id"] = _texts("BK-", 10**8 + rng.permutation(rows))
    table["guest_id"] = _texts("G", 10**8 + guests)
    table["guest_name"] = _texts("Firstname", guests % 997, " Surname", guests // 997)
    if wide:  # 3,000 properties and 5,000 agents, a few large and most small
        places = (rng.random(rows) ** 4 * 3000).astype(int)
        table["hotel"] = np.char.add("Hotel ", places.astype(str))
        table["agent"] = (rng.random(rows) ** 3 * 5000).astype(int)
    _write([table], path, ["reservation_status_date"])


def earlier(table, path):
    """Write the table less its last two months of arrivals."""
    latest = re.compile(rb",2017,(July|August),")
    with table.open("rb") as lines, path.open("wb") as file:
        file.writelines(line for line in lines if not latest.search(line))


def database(table, path):
    """Write the table as `bookings` in an SQLite file."""
    with table.open(newline="") as file, closing(sqlite3.connect(path)) as store, store:
        names = next(rows := csv.reader(file))
        store.execute(f"CREATE TABLE bookings ({', '.join(f'{n} NUMERIC' for n in names)})")
        store.executemany(f"INSERT INTO bookings VALUES ({', '.join('?' * len(names))})", rows)


def searches(rows, folder):
    log = SimulatedLog(rows)
    log.destination_table().to_csv(folder / "destinations.csv", index=False)
    _write(log.batches(), folder / "train.csv", ["srch_ci", "srch_co"])


def apart(write, *arguments):
    with ProcessPoolExecutor(1) as writer:
        writer.submit(write, *arguments).result()

"""Simulated bookings and search logs as CSV files, written in a process that frees its memory."""

from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pyarrow as pa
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


def bookings(rows, path, wide=False):
    table = simulate(rows, seed=7).table
    if wide:  # 3,000 properties and 5,000 agents, a few large and most small
        rng = np.random.default_rng(7)
        places = (rng.random(rows) ** 4 * 3000).astype(int)
        table["hotel"] = np.char.add("Hotel ", places.astype(str))
        table["agent"] = (rng.random(rows) ** 3 * 5000).astype(int)
    _write([table], path, ["reservation_status_date"])


def searches(rows, folder):
    log = SimulatedLog(rows)
    log.destination_table().to_csv(folder / "destinations.csv", index=False)
    _write(log.batches(), folder / "train.csv", ["srch_ci", "srch_co"])


def apart(write, *arguments):
    with ProcessPoolExecutor(1) as writer:
        writer.submit(write, *arguments).result()

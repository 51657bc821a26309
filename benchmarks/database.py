"""The memory that 1.2 million rows take from PostgreSQL, beside the same rows from CSV.

    python benchmarks/database.py postgresql://USER:PASSWORD@HOST/DATABASE [FILE.csv]

The rows are simulated, or FILE's repeated. They go into a new table there, dropped at the end.
"""

import json
import os
import subprocess
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

import psycopg
import tables

ROWS, TABLE = 1_200_000, "innsight_benchmark"


def peak(folder, *words):
    """Return the command's CPU seconds, and the most memory of its largest process in GB."""
    process = subprocess.Popen(
        ["innsight", *map(str, words)], cwd=folder, stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"innsight {words[0]} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6


def main(address, sample=None):
    os.environ.pop("MLFLOW_TRACKING_URI", None)
    with tempfile.TemporaryDirectory() as name, psycopg.connect(address, autocommit=True) as db:
        folder, file = Path(name), Path(name, "bookings.csv")
        if sample:
            header, *lines = Path(sample).read_text().splitlines(True)
            with file.open("w") as repeated:
                repeated.write(header)
                repeated.writelines(islice(cycle(lines), ROWS))
        else:
            tables.apart(tables.bookings, ROWS, file)
        with file.open() as rows:
            names = next(rows).strip().replace('"', "").split(",")
            listed = ", ".join(names)
            db.execute(f"create table {TABLE} (line serial, {' text, '.join(names)} text)")
            with db.cursor().copy(f"copy {TABLE} ({listed}) from stdin (format csv)") as copy:
                while block := rows.read(1 << 20):
                    copy.write(block)
        query = f"select {listed} from {TABLE} order by line"
        try:
            print("| CPU seconds (GB) | init | run | test AUC |\n| --- | --- | --- | --- |")
            for source, words in {"CSV": [file], "PostgreSQL": [address, "--query", query]}.items():
                hotel = folder / source / "hotel"
                costs = [peak(folder, "init", hotel, "--from", *words), peak(hotel, "run")]
                auc = json.loads((hotel / "metrics/scores.json").read_text())["test"]["roc_auc"]
                cells = [f"{seconds:.0f} ({gigabytes:.2f})" for seconds, gigabytes in costs]
                print("|", " | ".join([source, *cells, f"{auc:.6f}"]), "|", flush=True)
        finally:
            db.execute(f"drop table {TABLE}")


if __name__ == "__main__":
    main(*sys.argv[1:])

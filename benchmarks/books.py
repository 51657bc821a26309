"""How the time and memory of the forecast and backtest steps grow with the simulator's bookings.

python benchmarks/books.py [--properties N] ROWS...
"""

import argparse
import resource
import time

import numpy as np
import pandas as pd

from innsight.entry.config import configured
from innsight.entry.results import Results
from innsight.entry.steps import backtest, forecast
from innsight.table.ingest import ingest
from innsight.table.simulate import simulate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=int, nargs="+", help="smallest first, as memory is a peak")
    parser.add_argument("--properties", type=int, default=2)
    args, config = parser.parse_args(), configured({"dataset": "simulated"})
    for rows in args.rows:
        simulation, results = simulate(rows), Results()
        names = np.arange(args.properties).astype("str")
        hotel = pd.Categorical.from_codes(simulation.party % args.properties, names)
        table = simulation.table.assign(hotel=hotel)
        results["data/bookings.parquet"] = ingest(table, config.dataset).bookings
        del simulation, table
        for step in (forecast, backtest):
            wall, cpu = time.perf_counter(), time.process_time()
            step.run(config, results)
            print(
                f"{rows:>11,} rows, {step.__name__.rpartition('.')[2]}: "
                f"{time.perf_counter() - wall:.1f} s, {time.process_time() - cpu:.1f} CPU s, peak "
                f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f} GB",
                flush=True,
            )


if __name__ == "__main__":
    main()

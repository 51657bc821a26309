"""How often the audit finds a planted leak, how often it cries wolf, and how its time grows.

python benchmarks/audit.py [rates | alarms | scaling] [--tables N] [--rows N]
"""

import argparse
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit
from tqdm import tqdm

from innsight.study.audit import Audit, audit
from innsight.table.simulate import simulate
from innsight.table.source import load_description

STRENGTHS = (0.0, 0.25, 0.5, 0.75, 0.9, 0.99, 1.0)
STATUS = ["reservation_status", "reservation_status_date"]
DATED = load_description("simulated")
UNDATED = DATED.model_copy(
    update={
        "roles": DATED.roles.model_copy(update={"cancelled_on": None}),
        "columns": {name: c for name, c in DATED.columns.items() if name not in STATUS},
    }
)


def planted(rows: int, seed: int, strength: float) -> dict[str, tuple[pd.DataFrame, str]]:
    """Return, for each kind of leak, a table that has it and the column at fault.

    `strength` is the share of parties for which the column follows the outcome. For the others it
    follows a coin with the same odds, so at 0 the column is noise.
    """
    simulation, rng = simulate(rows, seed, late_signal=0), np.random.default_rng([seed, 1])
    table, party = simulation.table, simulation.party
    honest, late = table.drop(columns=STATUS), simulate(rows, seed, late_signal=strength).table
    cancelled = table["is_canceled"].to_numpy() == 1

    def draw() -> np.ndarray:
        return np.asarray(rng.random(rows)[party])

    told = np.where(draw() < strength, cancelled, draw() < cancelled.mean())
    parts = table["arrival_date_year"].astype(str) + table["arrival_date_month"].astype(str)
    arrival = pd.to_datetime(
        parts + table["arrival_date_day_of_month"].astype(str), format="%Y%B%d"
    )
    added = {
        "outcome as a value": np.where(told, "closed", np.where(draw() < 0.5, "paid", "billed")),
        "outcome as a threshold": (100 * (draw() + ~told)).round(1),
        "outcome as an empty cell": np.where(told, np.nan, (9 * draw()).round()),
        "date before arrival": arrival
        + pd.to_timedelta(np.where(told, -1, 1) * (1 + 9 * draw() // 1), "D"),
        "a duration": (-np.log(draw()) * np.where(told, 60, 300)).round(),
        "an id in order of outcome": [f"B{n}" for n in np.argsort(np.argsort(told + draw()))],
    }
    tables = {kind: (honest.assign(planted=cells), "planted") for kind, cells in added.items()}
    for kind, name in {
        "a value that rules out": "required_car_parking_spaces",
        "a changed copy": "assigned_room_type",
        "a growing count": "total_of_special_requests",
    }.items():
        tables[kind] = (table.drop(columns=STATUS[0]).assign(**{name: late[name]}), name)
    return tables


def _audited(table: pd.DataFrame) -> Audit:
    kept = {name: column for name, column in DATED.columns.items() if name in table}
    description = DATED.model_copy(update={"columns": kept}) if STATUS[1] in table else UNDATED
    return audit(table, description=description)


def rates(tables: int, rows: int) -> pd.DataFrame:
    """Return the share of tables whose planted column is flagged / called a leak."""
    verdicts = [
        {"kind": kind, "strength": strength, "verdict": _audited(table).columns[name].verdict}
        for seed in tqdm(range(tables), "planted leaks", delay=2)
        for strength in STRENGTHS
        for kind, (table, name) in planted(rows, seed, strength).items()
    ]
    shares = pd.DataFrame(verdicts).groupby(["kind", "strength"], sort=False)["verdict"]
    return shares.agg(lambda v: f"{(v != 'clear').mean():.0%}/{(v == 'leak').mean():.0%}").unstack()


def honest(rows: int, seed: int) -> dict[str, pd.DataFrame]:
    """Return tables without a leak. Some have a strong cause of cancelling, known at booking."""
    simulation, rng = simulate(rows, seed, late_signal=0), np.random.default_rng([seed, 2])
    table, party = simulation.table.drop(columns=STATUS), simulation.party
    number, flag = rng.normal(size=rows)[party], (rng.random(rows) < 0.15)[party]
    agent = np.minimum(rng.zipf(1.3, rows), 300)[party]

    def caused(cells: Any, effect: np.ndarray) -> pd.DataFrame:
        odds = logit(simulation.probability) + effect + rng.logistic(size=rows)[party]
        return table.assign(cause=cells, is_canceled=(odds > 0).astype(int))

    return {
        "as simulated": table,
        "a number, 3 log odds a deviation": caused(number.round(3), 3 * number),
        "a flag, odds divided by 20": caused(flag, -3.0 * flag),
        "300 agents, 1.5 log odds apart": caused(
            [f"agent {n}" for n in agent], rng.normal(0, 1.5, 301)[agent]
        ),
    }


def alarms(tables: int, rows: int) -> pd.DataFrame:
    """Return the share of leak-free tables with any leak, and with any suspect."""
    seen = []
    for seed in tqdm(range(tables), "honest tables", delay=2):
        for size in (rows // 10, rows):
            for kind, table in honest(size, seed).items():
                result = _audited(table) if seed % 2 else audit(table, "is_canceled")
                verdicts = [column.verdict for column in result.columns.values()]
                flags = {f"any {v}": v in verdicts for v in ("leak", "suspect")}
                seen.append({"kind": kind, "rows": size, **flags})
    return pd.DataFrame(seen).groupby(["kind", "rows"], sort=False).mean().map("{:.0%}".format)


def scaling(tables: int, rows: int) -> pd.DataFrame:
    """Return CPU seconds by rows and by columns. Added columns are noisy copies of the table's."""
    times = []
    for size, width in ((rows, 32), (10 * rows, 32), (100 * rows, 32), (10 * rows, 150)):
        table, rng = simulate(size).table, np.random.default_rng(0)
        sources = table.columns.drop(["is_canceled", *STATUS])
        columns, more = dict(DATED.columns), {}
        for number in range(width - table.shape[1]):
            name, own = f"more {number}", table[sources[number % len(sources)]]
            more[name] = own.where(rng.random(size) < 0.5, own.take(rng.permutation(size)).array)
            columns[name] = columns[own.name]
        table = pd.concat([table, pd.DataFrame(more, index=table.index)], axis=1)
        seconds = {}
        for way, arguments in {
            "described": {"description": DATED.model_copy(update={"columns": columns})},
            "undescribed": {"target": "is_canceled"},
        }.items():
            start = time.process_time()
            audit(table, **arguments)  # type: ignore[arg-type]
            seconds[way] = time.process_time() - start
        times.append({"rows": size, "columns": width, **seconds})
    return pd.DataFrame(times).round(2)


if __name__ == "__main__":
    parts: dict[str, Callable[[int, int], pd.DataFrame]] = {
        part.__name__: part for part in (rates, alarms, scaling)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=parts)
    parser.add_argument("--tables", type=int, default=20, help="for each cell (default 20)")
    parser.add_argument("--rows", type=int, default=12_000, help="of each table (default 12000)")
    args = parser.parse_args()
    for name in [args.part] if args.part else parts:
        summary = (parts[name].__doc__ or "").removeprefix("Return ")
        print(f"{name}: {summary}\n{parts[name](args.tables, args.rows).to_string()}\n", flush=True)

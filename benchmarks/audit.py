"""How often the audit finds a planted leak, how often it cries wolf, and how its time grows.

python benchmarks/audit.py [rates | families | encodings | alarms | scaling] [--tables N] [--rows N]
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
from innsight.table.description import Column
from innsight.table.simulate import simulate
from innsight.table.source import load_description
from innsight.table.values import guessed_kind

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
    added = {
        "outcome as a value": np.where(told, "closed", np.where(draw() < 0.5, "paid", "billed")),
        "outcome as a threshold": (100 * (draw() + ~told)).round(1),
        "outcome as an empty cell": np.where(told, np.nan, (9 * draw()).round()),
        "date before arrival": _arrival(table)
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
    """Return the audit under the simulator's description, with any added column described too."""
    description = DATED if STATUS[1] in table else UNDATED
    columns = {
        name: DATED.columns.get(name) or Column(kind=guessed_kind(table[name]), timing="booking")
        for name in table.columns.drop("is_canceled")
    }
    return audit(table, description=description.model_copy(update={"columns": columns}))


def rates(tables: int, rows: int) -> pd.DataFrame:
    """Return the share of tables whose planted column is flagged / called a leak."""
    verdicts = [
        {"kind": kind, "strength": strength, "verdict": _audited(table).columns[name].verdict}
        for seed in tqdm(range(tables), "planted leaks", delay=2)
        for strength in STRENGTHS
        for kind, (table, name) in planted(rows, seed, strength).items()
    ]
    return _shares(verdicts, "strength")


def _shares(verdicts: list[dict[str, Any]], by: str) -> pd.DataFrame:
    shares = pd.DataFrame(verdicts).groupby(["kind", by], sort=False)["verdict"]
    return shares.agg(lambda v: f"{(v != 'clear').mean():.0%}/{(v == 'leak').mean():.0%}").unstack()


def _arrival(table: pd.DataFrame) -> pd.Series:
    parts = table["arrival_date_year"].astype(str) + table["arrival_date_month"].astype(str)
    return pd.to_datetime(parts + table["arrival_date_day_of_month"].astype(str), format="%Y%B%d")


def family(table: pd.DataFrame, share: float, rng: np.random.Generator) -> pd.DataFrame:
    """Return 2 to 8 columns that are erased, or filled in, for this share of one outcome.

    Each has a kind and a filler of its own, and is also wrong at random in up to 5% of the rows.
    """
    rows, cancelled = len(table), table["is_canceled"].to_numpy() == 1
    marked = (cancelled == rng.integers(2)) & (rng.random(rows) < share)
    erased, noise, shared = rng.integers(2), rng.uniform(0, 0.05), rng.random(rows)
    amount, columns = rng.lognormal(5, 0.7, rows), {}
    for number in range(rng.integers(2, 9)):
        kinds: list[tuple[Any, list[Any]]] = [
            ((amount * rng.uniform(0.05, 2) * rng.normal(1, 0.05, rows)).round(2), [0, np.nan]),
            (rng.integers(18, 90, rows), [0, -1, 999, np.nan]),
            (rng.integers(1, 4, rows), [0, np.nan]),
            (rng.choice(list("ABCDEFGH")[: rng.integers(2, 9)], rows), [None, "n/a", "keine"]),
        ]
        cells, fillers = kinds[rng.integers(len(kinds))]
        touched = marked | ((shared if rng.integers(2) else rng.random(rows)) < noise)
        filler = fillers[rng.integers(len(fillers))]
        columns[f"late {number}"] = pd.Series(cells).mask(touched == erased, filler)
    return pd.DataFrame(columns)


def _flags(table: pd.DataFrame, described: bool) -> dict[str, str]:
    result = _audited(table) if described else audit(table, "is_canceled")
    return {name: c.verdict for name, c in result.columns.items() if c.verdict != "clear"}


def families(tables: int, rows: int) -> pd.DataFrame:
    """Return the share of families flagged whole / with a leak / with an honest column flagged."""
    cells = []
    for seed in tqdm(range(tables), "planted families", delay=2):
        for size in (800, rows // 4):
            table = simulate(size, seed, late_signal=0).table.drop(columns=STATUS)
            for share in (0.3, 0.45, 0.6, 0.8, 1.0):
                late = family(table, share, np.random.default_rng([seed, size, int(100 * share)]))
                flags = _flags(table.join(late), seed % 2 == 1)
                whole, others = set(late) <= set(flags), bool(set(flags) - set(late))
                cells.append((size, share, whole, "leak" in flags.values(), others))
    means = pd.DataFrame(cells).groupby([0, 1]).mean().rename_axis(["rows", "share"])
    return means.map("{:.0%}".format).agg("/".join, axis=1).unstack()


def encoded(table: pd.DataFrame, agents: np.ndarray) -> dict[str, pd.Series]:
    """Return columns computed from the outcomes, and last two that use only what was known."""
    y, arrival = table["is_canceled"], _arrival(table)
    booked = arrival - pd.to_timedelta(table["lead_time"], "D")
    agent = y.groupby(agents)
    ones, size = agent.transform("sum"), agent.transform("size")
    in_order = y[booked.sort_values().index]
    segment = in_order.groupby(table["market_segment"])
    daily = y.groupby(arrival).mean()
    past = daily.asfreq("D").rolling(60, min_periods=1).mean().shift(1)
    return {
        "mean of a group": ones / size,
        "the same in whole percent": (100 * ones / size).round(),
        "the same, smoothed": (ones + 20 * y.mean()) / (size + 20),
        "the same without the own row": (ones - y) / (size - 1),
        "mean of the day of arrival": y.groupby(arrival).transform("mean"),
        "mean of the last 50 bookings": in_order.rolling(50, min_periods=1).mean(),
        "the same without the own": in_order.shift().rolling(50, min_periods=1).mean(),
        "a segment's mean so far": segment.transform(lambda own: own.shift().expanding().mean()),
        "mean of a centred fortnight": arrival.map(daily.rolling(15, 1, center=True).mean()),
        "honest: arrivals before booking": booked.map(past),
        "honest: a true rate by lead time": (table["lead_time"] // 20 / 50 + 0.2).clip(0, 1),
    }


def encodings(tables: int, rows: int) -> pd.DataFrame:
    """Return the share of tables whose encoded column is flagged / called a leak."""
    verdicts = []
    for seed in tqdm(range(tables), "encodings", delay=2):
        for size in (800, rows // 2):
            simulation = simulate(size, seed, late_signal=0)
            table = simulation.table.drop(columns=STATUS[0])
            agents = np.random.default_rng([seed, 3]).integers(0, 60, size)[simulation.party]
            for kind, cells in encoded(table, agents).items():
                verdict = _audited(table.assign(planted=cells)).columns["planted"].verdict
                verdicts.append({"kind": kind, "rows": size, "verdict": verdict})
    return _shares(verdicts, "rows")


def honest(rows: int, seed: int) -> dict[str, pd.DataFrame]:
    """Return tables without a leak. Some have a strong cause of cancelling, known at booking."""
    simulation, rng = simulate(rows, seed, late_signal=0), np.random.default_rng([seed, 2])
    table, party = simulation.table.drop(columns=STATUS), simulation.party
    number, flag = rng.normal(size=rows)[party], (rng.random(rows) < 0.15)[party]
    agent = np.minimum(rng.zipf(1.3, rows), 300)[party]

    def caused(cells: Any, effect: np.ndarray) -> pd.DataFrame:
        odds = logit(simulation.probability) + effect + rng.logistic(size=rows)[party]
        return table.assign(cause=cells, is_canceled=(odds > 0).astype(int))

    price = table["adr"] * (table["stays_in_week_nights"] + 1) * (rng.random(rows) > 0.05)
    direct = (rng.random(rows) < 0.3)[party]
    fees = {"channel": np.where(direct, "direct", "agency"), "fee": 0.15 * price * ~direct}
    return {
        "as simulated": table,
        "a price, its tax and its total": table.assign(
            net=price, tax=price / 10, total=1.1 * price
        ),
        "no fee if direct, odds divided by 5": caused(direct, -1.6 * direct).assign(**fees),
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
                verdicts = _flags(table, seed % 2 == 1).values()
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
        part.__name__: part for part in (rates, families, encodings, alarms, scaling)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=parts)
    parser.add_argument("--tables", type=int, default=20, help="for each cell (default 20)")
    parser.add_argument("--rows", type=int, default=12_000, help="of each table (default 12000)")
    args = parser.parse_args()
    for name in [args.part] if args.part else parts:
        summary = (parts[name].__doc__ or "").removeprefix("Return ")
        print(f"{name}: {summary}\n{parts[name](args.tables, args.rows).to_string()}\n", flush=True)

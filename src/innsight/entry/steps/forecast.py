"""Forecast each night of the test period from the books of earlier days, at no particular costs."""

from typing import Any

import pandas as pd

from innsight.entry.about import about, stamped
from innsight.entry.config import Config
from innsight.entry.processes import cores
from innsight.entry.provenance import made_from
from innsight.entry.results import Results
from innsight.entry.steps.gate import require_no_leak
from innsight.errors import NotApplicableError
from innsight.study.books.ledger import Ledger, day_date, day_number, ledger_of, segment_grouping
from innsight.study.books.replay import replayed
from innsight.study.splits import Chronological
from innsight.table import schema


def run(config: Config, results: Results) -> None:
    origin = about(config)
    try:
        forecasts, facts = _forecasts(config, results["data/bookings.parquet"])
    except NotApplicableError as reason:
        forecasts, facts = pd.DataFrame(), {"applicable": False, "reason": str(reason)}
    results["data/forecasts.parquet"] = stamped(forecasts, origin)
    results["metrics/forecast.json"] = {
        "about": origin,
        "made_from": made_from(config, "dataset"),
        **facts,
    }


def gate(bookings: pd.DataFrame, ledger: Ledger, day: int) -> None:
    """Refuse a forecast whose columns leak among the arrivals before `day`.

    A study's own gate is not enough: it has seen other rows, or has not run at all.
    """
    past = (day_number(bookings[schema.ARRIVAL]) < day) & bookings[schema.OUTCOME].notna()
    require_no_leak(bookings, ledger.description, ledger.columns, past.to_numpy())


def _forecasts(config: Config, bookings: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, Any]]:
    ledger, split = ledger_of(bookings, config.dataset, config.boundary.drop), config.split
    past = bookings.loc[bookings[schema.OUTCOME].notna(), [schema.ARRIVAL]]
    in_time = Chronological(split.cutoff or config.dataset.test_from, split.test_share)
    start = int(day_number(in_time.first_test_day(past)))
    replay = replayed(ledger, start, config.books, config.seed, cores())
    gate(bookings, ledger, start)
    tested = replay.forecasts.loc[replay.forecasts["tested"], "night"]
    held = bookings[schema.PROPERTY].nunique(dropna=False)
    return replay.forecasts, {
        "applicable": True,
        "tested": [f"{night:%Y-%m-%d}" for night in (tested.min(), tested.max())],
        "refits": day_date(replay.refits).astype("str"),
        "properties": {"forecast": replay.busy.sum(), "too_small": held - replay.busy.sum()},
        "segment": None if ledger.segment is None else segment_grouping(config.dataset),
    }

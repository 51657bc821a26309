"""Fit the model for use on every matured outcome, the test period's included."""

import json

import numpy as np
from threadpoolctl import threadpool_limits

from innsight.entry.config import Config
from innsight.entry.desk.model import EVALUATED, FOR_USE, REFITTED_FROM, archive_digest
from innsight.entry.model_file import loaded_model, model_bytes
from innsight.entry.results import Results
from innsight.study.boundary import source_columns
from innsight.study.maturity import matured
from innsight.study.novelty import profile
from innsight.study.refitting import refitted
from innsight.table import schema


def run(config: Config, results: Results) -> None:
    evaluated = loaded_model(results[EVALUATED], EVALUATED)
    bookings, known = results["data/bookings.parquet"], results["data/known.parquet"]
    description = evaluated.pipeline["rows"].described()
    mature = matured(bookings, description)
    rows = np.flatnonzero(mature[np.searchsorted(bookings[schema.ROW], known[schema.ROW])])
    half_life = config.training.half_life if config.split.in_time else None
    with threadpool_limits(1, "blas"):
        model = refitted(evaluated.pipeline, known, rows, half_life)
    origin = evaluated.about | {REFITTED_FROM: archive_digest(results[EVALUATED])}
    if schema.ARRIVAL in known:
        arrival = known[schema.ARRIVAL].take(rows)
        origin["trained_on"] = [f"{day:%Y-%m-%d}" for day in (arrival.min(), arrival.max())]
    inputs = source_columns(description, model["rows"].columns)
    spread = profile(bookings.loc[mature, inputs], description, inputs)
    # As one string: skops is slow on thousands of small values.
    results[FOR_USE] = model_bytes(model, origin | {"profile": json.dumps(spread)})
    results["metrics/refit.json"] = {
        "about": evaluated.about,
        "rows": len(rows),
        "not_matured": len(known) - len(rows),
        "trained_on": origin["trained_on"],
    }

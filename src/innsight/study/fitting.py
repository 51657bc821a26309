"""The stages that fit a model: for the evaluation, and again for use."""

import json
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from innsight.base.artifacts import Results
from innsight.base.legacy import stamped
from innsight.base.processes import cores
from innsight.study.boundary import source_columns
from innsight.study.model_file import (
    EVALUATED,
    FOR_USE,
    REFITTED_FROM,
    archive_digest,
    loaded_model,
    model_bytes,
)
from innsight.study.models import classifier, encoder
from innsight.study.novelty import profile
from innsight.study.settings import StudyConfig
from innsight.study.splits import matured
from innsight.study.training import Fold, encoded, family_facts, refitted, trained
from innsight.table import schema

FOLDS = "encoded folds"  # held in memory only


def encoded_folds(config: StudyConfig, results: Results) -> list[Fold]:
    steps = encoder(config.dataset, results["metrics/boundary.json"]["admitted"], config.features)
    bookings, parts = results["data/known.parquet"], results["data/parts.parquet"]
    return encoded(bookings, parts, steps)


def run_encode(config: StudyConfig, results: Results) -> None:
    results.values[FOLDS] = encoded_folds(config, results)


def _leaks(config: StudyConfig, results: Results) -> list[str]:
    late = results["metrics/boundary.json"]["late"]
    twins = results["metrics/split.json"]["test_rows_with_a_twin_before"]
    shuffled = not config.split.in_time and schema.ARRIVAL in results["data/known.parquet"]
    leaks = {
        f"it uses columns written after booking ({', '.join(late)})": late,
        f"{twins:,} test rows have a twin among the training rows": twins,
        f"split={config.split.name} trains on arrivals later than those it tests": shuffled,
    }
    return [leak for leak, present in leaks.items() if present]


def run_train(config: StudyConfig, results: Results) -> None:
    bookings, boundary = results["data/known.parquet"], results["metrics/boundary.json"]
    folds = results[FOLDS] if FOLDS in results else encoded_folds(config, results)
    unfitted = classifier(config.dataset, config.model, config.features, config.seed)
    with threadpool_limits(1, "blas"):  # its sums, and so the scores, vary with its threads
        fitted = trained(bookings, folds, unfitted, config.split, config.training, cores())
    facts, leaks = dict(fitted.facts), _leaks(config, results)
    origin = boundary["about"] | {
        "trained_on": facts.pop("trained_on", None),
        "leaky": bool(leaks),
        "leaks": leaks,
    }
    results["data/model.skops"] = partial(model_bytes, fitted.model, origin)
    results["data/predictions.parquet"] = stamped(fitted.predictions, origin)
    results["metrics/model.json"] = {
        "about": origin,
        "model": config.model.name,
        **facts,
        **family_facts(fitted.model, folds[-1].codes.take(folds[-1].test)),
    }


def run_refit(config: StudyConfig, results: Results) -> None:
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

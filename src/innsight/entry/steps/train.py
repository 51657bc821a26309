"""Fit the model, and predict the validation and test rows."""

from functools import partial

from threadpoolctl import threadpool_limits

from innsight.entry.about import stamped
from innsight.entry.config import Config
from innsight.entry.model_file import model_bytes
from innsight.entry.processes import cores
from innsight.entry.results import Results
from innsight.entry.steps import encode
from innsight.study.coefficients import family_facts
from innsight.study.models import classifier
from innsight.study.training import trained
from innsight.table import schema


def _leaks(config: Config, results: Results) -> list[str]:
    late = results["metrics/boundary.json"]["late"]
    twins = results["metrics/split.json"]["test_rows_with_a_twin_before"]
    shuffled = not config.split.in_time and schema.ARRIVAL in results["data/known.parquet"]
    leaks = {
        f"it uses columns written after booking ({', '.join(late)})": late,
        f"{twins:,} test rows have a twin among the training rows": twins,
        f"split={config.split.name} trains on arrivals later than those it tests": shuffled,
    }
    return [leak for leak, present in leaks.items() if present]


def run(config: Config, results: Results) -> None:
    bookings, boundary = results["data/known.parquet"], results["metrics/boundary.json"]
    folds = results[encode.FOLDS] if encode.FOLDS in results else encode.folds(config, results)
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

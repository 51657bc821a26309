"""Fit the model, and predict the validation and test rows."""

from threadpoolctl import threadpool_info

from innsight.entry.about import stamped
from innsight.entry.config import Config, fingerprint
from innsight.entry.model_file import model_bytes
from innsight.entry.results import Results
from innsight.study.coefficients import family_facts
from innsight.study.models import classifier, encoder
from innsight.study.training import encoded, trained


def _leaks(results: Results) -> list[str]:
    late = results["metrics/boundary.json"]["late"]
    twins = results["metrics/split.json"]["test_rows_with_a_twin_before"]
    leaks = [f"it uses columns written after booking ({', '.join(late)})"] if late else []
    return leaks + ([f"{twins:,} test rows have a twin among the training rows"] if twins else [])


def run(config: Config, results: Results) -> None:
    bookings, boundary = results["data/known.parquet"], results["metrics/boundary.json"]
    key = fingerprint(config.values("features"))
    if key not in results.shared:
        steps = encoder(config.dataset, boundary["admitted"], config.features)
        results.shared[key] = encoded(bookings, results["data/parts.parquet"], steps)
    folds = results.shared[key]
    unfitted = classifier(config.dataset, config.model, config.features, config.seed)
    cores = min(pool["num_threads"] for pool in threadpool_info())
    fitted = trained(bookings, folds, unfitted, config.split, config.training, cores)
    facts, leaks = dict(fitted.facts), _leaks(results)
    origin = boundary["about"] | {
        "trained_on": facts.pop("trained_on", None),
        "leaky": bool(leaks),
        "leaks": leaks,
    }
    results["data/model.skops"] = model_bytes(fitted.model, origin)
    results["data/predictions.parquet"] = stamped(fitted.predictions, origin)
    results["metrics/model.json"] = {
        "about": origin,
        "model": config.model.name,
        **facts,
        **family_facts(fitted.model, folds[-1].codes.take(folds[-1].test)),
    }

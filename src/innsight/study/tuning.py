"""Optuna's search for a family's parameters, on time-ordered folds of the fitting rows."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from tqdm import tqdm

from innsight.errors import NotApplicableError
from innsight.study.models import Classifier, recency_weights
from innsight.study.parameters import searched
from innsight.study.scores import log_losses
from innsight.study.splits import Chronological
from innsight.table import schema

FOLDS = Chronological(test_share=0.45, folds=3)


def tuned(
    classifier: Classifier,
    bookings: pd.DataFrame,
    codes: pd.DataFrame,
    trials: int,
    half_life: float | None,
) -> tuple[Classifier, dict[str, Any]]:
    """Return the classifier with the least log loss over the folds, and the search's record.

    The configured parameters compete too, so tuning never does worse than them on these folds.
    """
    import optuna

    ranges = searched(classifier.family, classifier.parameters)
    if not ranges or schema.ARRIVAL not in bookings:
        lacks = "roles.arrival, for its time-ordered folds" if ranges else "a model with parameters"
        raise NotApplicableError(f"Tuning needs {lacks}. Set training.trials=0.")
    y, folds = bookings[schema.OUTCOME].to_numpy(), list(FOLDS.split(bookings))

    def with_(changes: dict[str, float]) -> Classifier:
        changed: Classifier = clone(classifier)
        changed.parameters |= changes
        return changed

    def loss(changes: dict[str, float]) -> float:
        losses = []
        for fit, held in folds:
            weights = recency_weights(bookings, fit, half_life)
            model = with_(changes).fit(codes.take(fit), y[fit], weights)
            losses.append(log_losses(y[held], model.predict_proba(codes.take(held))[:, 1]))
        return float(np.concatenate(losses).mean())

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    search = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=classifier.seed))
    for _ in tqdm(range(trials), "Tuning", leave=False, delay=2):
        trial = search.ask()
        changes = {
            name: trial.suggest_int(name, low, int(high), log=True)
            if isinstance(low, int)
            else trial.suggest_float(name, low, high, log=True)
            for name, (low, high) in ranges.items()
        }
        search.tell(trial, loss(changes))
    untuned = loss({})
    best = search.best_params if search.best_value < untuned else {}
    record = {"untuned_log_loss": untuned, "log_loss": min(untuned, search.best_value)}
    return with_(best), record | {"parameters": best}

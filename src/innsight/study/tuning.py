"""Optuna's search for a family's parameters, on time-ordered folds of the fitting rows."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from tqdm import tqdm

from innsight.errors import NotApplicableError
from innsight.study.models import Classifier
from innsight.study.recency import recency_weights
from innsight.study.scores import log_losses
from innsight.study.settings import Training
from innsight.study.splits import Chronological
from innsight.table import schema

FOLDS = Chronological(test_share=0.45, folds=3)
# Searched on a log scale, as whole numbers where the ends are.
RANGES: dict[str, dict[str, tuple[float, float]]] = {
    "lightgbm": {
        "n_estimators": (50, 600),
        "learning_rate": (0.02, 0.2),
        "num_leaves": (4, 127),
        "min_child_samples": (10, 300),
        "colsample_bytree": (0.2, 1.0),
        "reg_lambda": (0.1, 100.0),
    },
    "forest": {
        "num_leaves": (31, 511),
        "min_child_samples": (3, 100),
        "colsample_bynode": (0.1, 0.8),
        "min_samples_leaf": (2, 100),
    },
    "logistic": {"C": (1e-4, 100.0)},
    "linear": {"alpha": (1e-3, 1e4)},
    "lda": {"shrinkage": (1e-4, 0.9)},
    "qda": {"shrinkage": (1e-3, 0.9)},
    "mahalanobis": {"shrinkage": (1e-3, 0.9)},
    "naive_bayes": {"var_smoothing": (1e-9, 1.0)},
    "knn": {"n_neighbors": (5, 200)},
}


def tuned(
    classifier: Classifier, bookings: pd.DataFrame, codes: pd.DataFrame, training: Training
) -> tuple[Classifier, dict[str, Any]]:
    """Return the classifier with the least log loss over the folds, and the search's record.

    The configured parameters compete too, so tuning never does worse than them on these folds.
    """
    import optuna

    ranges = RANGES.get(classifier.family, {})
    ranges = {name: ends for name, ends in ranges.items() if name in classifier.parameters}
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
            weights = recency_weights(bookings, fit, training.half_life)
            model = with_(changes).fit(codes.take(fit), y[fit], weights)
            losses.append(log_losses(y[held], model.predict_proba(codes.take(held))[:, 1]))
        return float(np.concatenate(losses).mean())

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    search = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=classifier.seed))
    for _ in tqdm(range(training.trials), "Tuning", leave=False, delay=2):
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

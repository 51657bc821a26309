"""The search for a model's parameters, and whether its best trial beats the configured values."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from tqdm import tqdm

from innsight.errors import NotApplicableError
from innsight.study.models import Classifier, recency_weights
from innsight.study.noise import clusters
from innsight.study.parameters import searched
from innsight.study.results import Trial, Tuning
from innsight.study.scores import log_losses
from innsight.study.splits import Chronological
from innsight.table import schema

FOLDS = Chronological(test_share=0.45, folds=3)


def _suggested(trial: Any, name: str, space: Any) -> Any:
    if isinstance(space, dict):  # by position, as Optuna takes no list for a choice
        return space["choices"][trial.suggest_categorical(name, range(len(space["choices"])))]
    low, high = space
    whole = isinstance(low, int) and isinstance(high, int)
    return (trial.suggest_int if whole else trial.suggest_float)(name, low, high, log=low > 0)


def _margin(changes: np.ndarray, cluster: np.ndarray) -> float:
    """Return half the width of the 95% interval of the mean, with whole clusters as the units."""
    sums = np.bincount(pd.factorize(cluster)[0], changes - changes.mean())
    return float(1.96 * np.sqrt(len(sums)) * sums.std(ddof=1) / len(changes))


def tuned(
    classifier: Classifier,
    bookings: pd.DataFrame,
    codes: pd.DataFrame,
    fit: np.ndarray,
    validation: np.ndarray,
    count: int,
    half_life: float | None,
) -> tuple[Classifier, Tuning]:
    """Return the classifier with the least log loss over time-ordered folds of the `fit` rows.

    The configured parameters compete too. The best of many trials flatters itself on those folds,
    so it is then held against them on the `validation` rows, which choose nothing here.
    """
    import optuna

    spaces = searched(classifier.family, classifier.parameters)
    if not spaces or schema.ARRIVAL not in bookings:
        lacks = "a model with parameters under `search` in its file"
        lacks = "roles.arrival, for its time-ordered folds" if spaces else lacks
        raise NotApplicableError(f"Tuning needs {lacks}. Set training.trials=0.")
    y = bookings[schema.OUTCOME].to_numpy()
    folds = [(fit[early], fit[late]) for early, late in FOLDS.split(bookings.take(fit))]

    def with_(changes: dict[str, Any]) -> Classifier:
        changed: Classifier = clone(classifier)
        changed.parameters |= changes
        return changed

    def losses(changes: dict[str, Any], rows: np.ndarray, held: np.ndarray) -> np.ndarray:
        weights = recency_weights(bookings, rows, half_life)
        model = with_(changes).fit(codes.take(rows), y[rows], weights)
        return log_losses(y[held], model.predict_proba(codes.take(held))[:, 1])

    def scored(changes: dict[str, Any]) -> Trial:
        loss = np.concatenate([losses(changes, *fold) for fold in folds]).mean()
        return Trial(log_loss=loss, parameters=changes)

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    search = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=classifier.seed))
    untuned, trials = scored({}), []
    for _ in tqdm(range(count), "Tuning", leave=False, delay=2):
        asked = search.ask()
        trials.append(scored({name: _suggested(asked, name, spaces[name]) for name in spaces}))
        search.tell(asked, trials[-1].log_loss)
    best = min([untuned, *trials], key=lambda trial: trial.log_loss)
    change = margin = None
    if best is not untuned:
        changes = losses(best.parameters, fit, validation) - losses({}, fit, validation)
        change, margin = changes.mean(), _margin(changes, clusters(bookings)[validation])
    return with_(best.parameters), Tuning(
        untuned_log_loss=untuned.log_loss,
        log_loss=best.log_loss,
        parameters=best.parameters,
        trials=trials,
        validation_change=change,
        validation_margin=margin,
    )

"""Fit a model on the rows before the test part, and predict the rows that it did not see."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from innsight.study import calibration
from innsight.study.baselines import best_column, rate_by
from innsight.study.estimators import threads_for
from innsight.study.features import label
from innsight.study.models import Classifier
from innsight.study.noise import clusters
from innsight.study.recency import recency_weights
from innsight.study.settings import Split, Training
from innsight.study.splits import before_test
from innsight.study.tuning import tuned
from innsight.table import schema


@dataclass(frozen=True)
class Fold:
    """One fold's encoded rows. It holds nothing of any model family, so families share it."""

    encoder: Pipeline
    codes: pd.DataFrame
    train: np.ndarray  # positions of all rows before the test part
    fit: np.ndarray
    validation: np.ndarray
    test: np.ndarray
    best_column: str
    by_best_column: np.ndarray


@dataclass(frozen=True)
class Trained:
    model: Pipeline  # the last fold's, from raw rows
    predictions: pd.DataFrame  # see `trained`
    facts: dict[str, Any]


def encoded(bookings: pd.DataFrame, parts: pd.DataFrame, encoder: Pipeline) -> list[Fold]:
    """Return each fold of `parts`, encoded by what the rows before its test part show."""
    rows = clone(encoder["rows"])
    features = rows.fit_transform(bookings)
    y = bookings[schema.OUTCOME].to_numpy()
    folds: list[Fold] = []
    for _, part in parts.items():
        train = np.flatnonzero(before_test(part))
        fit, validation, test = (np.flatnonzero(part == p) for p in ("fit", "validation", "test"))
        coder = clone(encoder["codes"]).fit(features.take(train))
        codes = coder.transform(features)
        column = folds[0].best_column if folds else best_column(codes, y, fit, validation)
        steps = Pipeline([("rows", rows), ("codes", coder)])
        rates = rate_by(codes, column, y, train)
        folds.append(Fold(steps, codes, train, fit, validation, test, column, rates))
    return folds


def trained(
    bookings: pd.DataFrame,
    folds: list[Fold],
    classifier: Classifier,
    split: Split,
    training: Training,
    cores: int = 1,
) -> Trained:
    """Return the model and its predictions: `row`, `part`, `y`, `p`, `fold`, `cluster` (the
    unit to resample), and for test rows the baselines `p_constant` and `p_column`.

    Validation rows are predicted by a model of the `fit` rows alone. They choose the calibration
    and, later, the threshold; no test row's outcome has any effect.
    """
    y, first = bookings[schema.OUTCOME].to_numpy(), folds[0]
    numbers, cluster = bookings[schema.ROW].to_numpy(), clusters(bookings)
    facts: dict[str, Any] = {"best_column": label(first.best_column)}
    half_life = training.half_life if split.in_time else None
    if training.trials:
        classifier, facts["tuning"] = tuned(
            classifier,
            bookings.take(first.fit),
            first.codes.take(first.fit),
            training.trials,
            half_life,
        )

    def fit(fold: Fold, rows: np.ndarray) -> Classifier:
        weights = recency_weights(bookings, rows, half_life)
        model: Classifier = clone(classifier).fit(fold.codes.take(rows), y[rows], weights)
        return model

    refits = [fold for fold in folds if split.refit or fold is not first]
    with ThreadPoolExecutor(cores) as pool:
        each = pool.map if threads_for(len(first.train)) == 1 else map
        early, *late = each(fit, [first, *refits], [first.fit, *(f.train for f in refits)])
    models = late if split.refit else [early, *late]

    held = first.validation
    scores = early.uncalibrated(first.codes.take(held))
    method: str = training.calibration
    if method == "auto":
        method, facts["calibration_losses"] = calibration.chosen(scores, y[held], cluster[held])
    repair = calibration.fitted(method, scores, y[held])
    facts["calibration"] = repair.method

    def table(rows: np.ndarray, part: str, fold: int, **columns: Any) -> pd.DataFrame:
        known = {"row": numbers[rows], "part": part, "y": y[rows].astype("int8")}
        return pd.DataFrame({**known, **columns, "fold": fold, "cluster": cluster[rows]})

    tables = [table(held, "validation", 0, p=repair(scores))]
    for number, (fold, model) in enumerate(zip(folds, models, strict=True)):
        model.calibration_ = repair
        p = model.predict_proba(fold.codes.take(fold.test))[:, 1]
        rates = {"p_constant": y[fold.train].mean(), "p_column": fold.by_best_column[fold.test]}
        tables.append(table(fold.test, "test", number, p=p, **rates))
    last = folds[-1]
    seen = last.train if refits else last.fit
    facts["rows"] = len(seen)
    if schema.ARRIVAL in bookings:
        arrival = bookings[schema.ARRIVAL].take(seen)
        facts["trained_on"] = [f"{day:%Y-%m-%d}" for day in (arrival.min(), arrival.max())]
    pipeline = Pipeline([*last.encoder.steps, ("model", models[-1])])
    return Trained(pipeline, pd.concat(tables, ignore_index=True), facts)

"""Tune, fit and calibrate a model on the rows before the test part, and predict the others."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from threadpoolctl import threadpool_limits

from innsight.study import calibration
from innsight.study.baselines import best_column, rate_by
from innsight.study.dedupe import BOOKING_KEY
from innsight.study.encoding import FIRST_LEVEL
from innsight.study.estimators import LinearProbability, threads_for
from innsight.study.features import label
from innsight.study.models import Classifier, recency_weights
from innsight.study.noise import clusters
from innsight.study.results import OddsRatio, Tuning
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
    pipelines: list[Pipeline]  # one for each fold, from raw rows
    seen: np.ndarray  # positions of the rows that the last one was fitted on
    validation: np.ndarray  # probabilities of the validation rows
    calibration_losses: dict[str, float] | None  # where the method was chosen
    tuning: Tuning | None


def one_blas_thread() -> threadpool_limits:
    """Return the context to fit in: BLAS's sums, and so the scores, vary with its threads."""
    return threadpool_limits(1, "blas")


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
    """Return each fold's weighted and calibrated model.

    Validation rows are predicted by a model of the `fit` rows alone. They choose the calibration
    and, later, the threshold; no test row's outcome has any effect.
    """
    y, first = bookings[schema.OUTCOME].to_numpy(), folds[0]
    half_life, tuning, losses = training.half_life if split.in_time else None, None, None
    if training.trials:
        classifier, tuning = tuned(
            classifier,
            bookings,
            first.codes,
            first.fit,
            first.validation,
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

    held = first.validation
    scores = early.uncalibrated(first.codes.take(held))
    method: str = training.calibration
    if method == "auto":
        method, losses = calibration.chosen(scores, y[held], clusters(bookings)[held])
    repair, pipelines = calibration.fitted(method, scores, y[held]), []
    for fold, model in zip(folds, late if split.refit else [early, *late], strict=True):
        model.calibration_ = repair
        pipelines.append(Pipeline([*fold.encoder.steps, ("model", model)]))
    seen = folds[-1].train if refits else first.fit
    return Trained(pipelines, seen, repair(scores), losses, tuning)


def predictions(bookings: pd.DataFrame, folds: list[Fold], fitted: Trained) -> pd.DataFrame:
    """Return `row`, `part`, `y`, `p`, `fold`, `cluster` (the unit to resample) and `key` of the
    validation and test rows, and for the latter the baselines `p_constant` and `p_column`."""
    y, numbers = bookings[schema.OUTCOME].to_numpy(), bookings[schema.ROW].to_numpy()
    cluster = clusters(bookings)

    def table(rows: np.ndarray, part: str, fold: int, **columns: Any) -> pd.DataFrame:
        known = {"row": numbers[rows], "part": part, "y": y[rows].astype("int8")}
        found_by = {"cluster": cluster[rows], "key": bookings[BOOKING_KEY].to_numpy()[rows]}
        return pd.DataFrame({**known, **columns, "fold": fold, **found_by})

    tables = [table(folds[0].validation, "validation", 0, p=fitted.validation)]
    for number, (fold, pipeline) in enumerate(zip(folds, fitted.pipelines, strict=True)):
        p = pipeline["model"].predict_proba(fold.codes.take(fold.test))[:, 1]
        rates = {"p_constant": y[fold.train].mean(), "p_column": fold.by_best_column[fold.test]}
        tables.append(table(fold.test, "test", number, p=p, **rates))
    return pd.concat(tables, ignore_index=True)


def refitted(
    evaluated: Pipeline, bookings: pd.DataFrame, rows: np.ndarray, half_life: float | None
) -> Pipeline:
    """Return a new model of `rows`, with the features, parameters and calibration of `evaluated`.

    The longer history switches on no feature, such as the season, that was never evaluated.
    """
    raw, codes = clone(evaluated["rows"]), evaluated["codes"]
    tested = [*codes.columns_, *([schema.ARRIVAL] if codes.seasons_ else [])]
    features = raw.fit_transform(bookings)[tested].take(rows)
    coder = clone(codes).fit(features)
    features = coder.transform(features)  # which frees the larger table before the fit
    model = clone(evaluated["model"]).fit(
        features,
        bookings[schema.OUTCOME].to_numpy()[rows],
        recency_weights(bookings, rows, half_life),
    )
    model.calibration_ = evaluated["model"].calibration_
    return Pipeline([("rows", raw), ("codes", coder), ("model", model)])


def odds_ratios(model: Pipeline) -> list[OddsRatio]:
    """Return a logistic model's odds ratios, before calibration.

    A number's is for one more of its unit, with that for one standard deviation beside it. A
    category's is against the column's commonest value.
    """
    dummies, weights = model["model"].dummies_, model["model"].estimator_.coef_[0]
    ratios = [
        OddsRatio(
            feature=label(name),
            value="one more",
            odds_ratio=np.exp(weight / dummies.scales_[name][2]),
            per_deviation=np.exp(weight),
        )
        for name, weight in zip(dummies.numbers_, weights, strict=False)
    ]
    by_level = dict(zip(dummies.dummies(), weights[len(dummies.numbers_) :], strict=True))
    level = model["codes"].level_name
    return ratios + [
        OddsRatio(
            feature=label(name),
            value=f"{level(name, code)} against {level(name, FIRST_LEVEL)}",
            odds_ratio=np.exp(weight - by_level[name, FIRST_LEVEL]),
        )
        for (name, code), weight in by_level.items()
        if code != FIRST_LEVEL and (name, FIRST_LEVEL) in by_level
    ]


def family_facts(model: Pipeline, test_codes: pd.DataFrame) -> dict[str, Any]:
    """Return the fields of `Fit` that only `logistic` or `linear` has."""
    classifier = model["model"]
    if isinstance(classifier.estimator_, LogisticRegression) and classifier.dummies_:
        return {"odds_ratios": odds_ratios(model)}
    if isinstance(classifier.estimator_, LinearProbability):
        line = classifier.estimator_.decision_function(classifier.inputs(test_codes))
        return {"share_under_0": (line < 0).mean(), "share_over_1": (line > 1).mean()}
    return {}

"""Which features move each booking's probability most, in words.

The effects describe the model, not causes. Each depends on its own row alone.
"""

import calendar
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import logit
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import Pipeline
from tqdm import tqdm

from innsight.base.processes import cores
from innsight.study.calibration import Calibration
from innsight.study.encoding import DAY_OF_YEAR, EMPTY, FIRST_LEVEL, Codes
from innsight.study.estimators import Trees
from innsight.study.features import label
from innsight.study.models import Classifier
from innsight.table import schema
from innsight.table.description import Description

LEAST_EFFECT = 1e-3
ROWS_AT_ONCE = 25_000

Effects = Callable[[pd.DataFrame], np.ndarray]  # from `Codes` to a number for each of its cells


def along_paths(trees: Trees) -> Effects:
    """Credit each split's change of value to its feature (Saabas's method).

    A leaf's credits are fixed, so this costs one more prediction, where TreeSHAP costs dozens.
    """
    dump = trees.booster_.dump_model()
    sizes = [tree["num_leaves"] for tree in dump["tree_info"]]
    starts, credits = (
        np.cumsum([0, *sizes[:-1]]),
        np.zeros((sum(sizes), len(dump["feature_names"]))),
    )
    for start, tree in zip(starts, dump["tree_info"], strict=True):
        ahead = [(tree["tree_structure"], np.zeros(credits.shape[1]))]
        while ahead:
            node, so_far = ahead.pop()
            if "split_feature" not in node:
                credits[start + node.get("leaf_index", 0)] = so_far
                continue
            for child in (node["left_child"], node["right_child"]):
                further, value = so_far.copy(), child.get("internal_value", child.get("leaf_value"))
                further[node["split_feature"]] += value - node["internal_value"]
                ahead.append((child, further))
    if dump["average_output"]:
        credits /= len(sizes)

    def effects(codes: pd.DataFrame) -> np.ndarray:
        reached = (trees.leaves(codes) + starts).ravel()
        rows = np.arange(0, len(reached) + 1, len(sizes))
        chosen = csr_array((np.ones(len(reached)), reached, rows), (len(codes), len(credits)))
        return np.asarray(chosen @ credits)

    return effects


def _against_typical(model: Classifier) -> Effects:
    """Take the change in log odds from each feature's mean, or its commonest category."""
    dummies = model.dummies_
    assert dummies is not None
    owners = np.array([*dummies.numbers_, *(name for name, _ in dummies.dummies())])
    typical = np.array(
        [0] * len(dummies.numbers_) + [code == FIRST_LEVEL for _, code in dummies.dummies()]
    )

    def log_odds(dense: np.ndarray) -> np.ndarray:
        return np.asarray(logit(Calibration()(model.estimator_.predict_proba(dense)[:, 1])))

    def effects(codes: pd.DataFrame) -> np.ndarray:
        dense, changes = dummies.transform(codes), np.empty(codes.shape)
        whole = log_odds(dense)
        for at, name in enumerate(codes):
            own = owners == name
            held, dense[:, own] = dense[:, own], typical[own]
            changes[:, at], dense[:, own] = whole - log_odds(dense), held
        return changes

    return effects


def _against_typical_codes(model: Classifier) -> Effects:
    """Do the same for a model that takes no dummies."""

    def log_odds(codes: pd.DataFrame) -> np.ndarray:
        return np.asarray(logit(Calibration()(model.uncalibrated(codes))))

    def effects(codes: pd.DataFrame) -> np.ndarray:
        others = [
            log_odds(codes.assign(**{name: np.full(len(codes), value, codes[name].dtype)}))
            for name, value in zip(codes, model.typical_, strict=False)
        ]
        return np.asarray(log_odds(codes)[:, None] - np.column_stack(others))

    return effects


def effects_of(model: Classifier) -> Effects:
    """Return the function that says how far each feature raises or lowers each row's score."""
    if isinstance(model.estimator_, Trees):
        return along_paths(model.estimator_)
    if isinstance(model.estimator_, DummyClassifier):
        return lambda codes: np.zeros(codes.shape)
    return _against_typical(model) if model.dummies_ else _against_typical_codes(model)


def _stated(name: str, value: Any, description: Description) -> str:
    column, feature = description.columns.get(name), label(name).replace("_", " ")
    if pd.isna(value):
        return column.empty if column and column.empty else f"an empty {feature}"
    if name.startswith("@weekday"):
        value = calendar.day_name[int(value)]
    elif column is None and name in description.roles.groups:
        value = "yes" if value else "no"
    elif not isinstance(value, str):
        value = f"{value:,.2f}".removesuffix(".00")
    if column and column.kind == "date":
        return f"{feature} {value} days before arrival"
    return f"{feature} {value}"


def reasons(
    model: Pipeline, features: pd.DataFrame, effects: np.ndarray, count: int
) -> dict[str, pd.Series]:
    """Return `reason_1` and on for each row of `features`, the largest effect first."""
    names = list(model["codes"].transform(features[:0]))
    by_feature = pd.DataFrame(effects, columns=names)
    return worded(model["rows"].described(), model["codes"], features, by_feature, count)


def worded(
    description: Description,
    encoder: Codes,
    features: pd.DataFrame,
    by_feature: pd.DataFrame,
    count: int,
) -> dict[str, pd.Series]:
    """Return the same from any model's effects, which have a column for each feature.

    A category is named as the `encoder` knows it, so a rare one is not named.
    """
    coded = encoder.transform(features)
    names, effects = list(by_feature), by_feature.to_numpy()
    if DAY_OF_YEAR in names:
        features = features.assign(**{DAY_OF_YEAR: features[schema.ARRIVAL].dt.day_of_year})
    top = np.argsort(-np.abs(effects), axis=1, kind="stable")[:, :count]
    effect = np.take_along_axis(effects, top, axis=1)
    texts = np.full(top.shape, "", object)
    for at, name in enumerate(names):
        rows, ranks = np.nonzero((top == at) & (np.abs(effect) >= LEAST_EFFECT))
        if name in encoder.levels_:
            codes, levels = pd.factorize(coded[name].take(rows))
            values = [None if n == EMPTY else encoder.level_name(name, n) for n in levels]
        else:
            codes, values = pd.factorize(features[name].take(rows), use_na_sentinel=False)
        stated = [_stated(name, value, description) for value in values]
        both = [f"{fact} {verb} the risk" for fact in stated for verb in ("lowers", "raises")]
        texts[rows, ranks] = np.array(both, object)[2 * codes + (effect[rows, ranks] > 0)]
    return {f"reason_{n + 1}": pd.Series(text, dtype="str") for n, text in enumerate(texts.T)}


def in_batches(score: Callable[[slice], pd.DataFrame], rows: int) -> pd.DataFrame:
    """Return what `score` gives for slices of so many rows, worked out on all cores."""
    slices = (slice(start, start + ROWS_AT_ONCE) for start in range(0, rows, ROWS_AT_ONCE))
    progress, batches = tqdm(desc="scoring", total=rows, unit=" rows", delay=2, leave=False), []
    with progress, ThreadPoolExecutor(cores()) as pool:
        for batch in pool.map(score, slices):
            batches.append(batch)
            progress.update(len(batch))
    return pd.concat(batches, ignore_index=True)

"""Whatever fits faster than the plain way is held to the plain way's result."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from scipy.special import expit, logit
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from innsight.entry.config import composed
from innsight.entry.pipelines import Config
from innsight.overbooking.model import TREES
from innsight.study import calibration, estimators, models
from innsight.study.audit.expectation import PRIOR, _backfit
from innsight.study.baselines import BINS, PRIOR_ROWS, best_column, rate_by
from innsight.study.encoding import categories_of
from innsight.study.estimators import Mahalanobis, Trees
from innsight.study.logistic import fit_by_newton
from innsight.study.models import Classifier
from innsight.study.settings import Model

ROWS = estimators.ROWS_FOR_FULL_RATE


@pytest.fixture(scope="module", params=["narrow", "wide"])
def table(request):
    """Codes, outcomes and weights. The narrow table has twelve distinct rows."""
    rng = np.random.default_rng(0)
    codes = pd.DataFrame(
        {"c": rng.integers(2, 5, ROWS, "uint8"), "n": rng.integers(0, 4, ROWS).astype("float32")}
    )
    log_odds = codes["c"] - 3.5 + 0.3 * codes["n"]
    for column in range(8 if request.param == "wide" else 0):
        number = rng.normal(size=ROWS) * (rng.random(ROWS) < 0.5 ** (column / 2))
        codes[f"n{column}"] = np.where(rng.random(ROWS) < 0.02, np.nan, number).astype("float32")
        codes[f"c{column}"] = rng.integers(2, 4 + column, ROWS, "uint8")
        log_odds += 0.3 * number
    return codes, (rng.random(ROWS) < expit(log_odds)).to_numpy(), rng.uniform(0.5, 1.5, ROWS)


def configured(choice, **changes):
    model = Model(**composed("config", {"model": choice}, Config)["model"] | changes)
    return Classifier(model.name, model.parameters, [])


def plain_lightgbm(kind, parameters, codes, y, weights):
    plain = kind(**parameters, random_state=0, n_jobs=1, verbosity=-1)
    categories = [codes.columns.get_loc(name) for name in categories_of(codes)]
    plain.fit(codes.to_numpy("float64"), y, weights, categorical_feature=categories)
    return plain.booster_.predict(codes.to_numpy("float64"), num_threads=1)


def plain_dummies(codes):
    categories = categories_of(codes)
    return make_column_transformer(
        (
            make_pipeline(SimpleImputer(strategy="median"), StandardScaler()),
            [name for name in codes if name not in categories],
        ),
        (OneHotEncoder(sparse_output=False), categories),
    ).fit_transform(codes.astype("float64"))


def test_boosting_is_lightgbms_own(table, monkeypatch):
    monkeypatch.setattr(models, "ROWS_AT_ONCE", 7000)
    ours = configured("lightgbm", n_estimators=30).fit(*table)
    p = ours.uncalibrated(table[0])
    assert p == pytest.approx(plain_lightgbm(LGBMClassifier, ours.parameters, *table), abs=1e-9)
    assert roc_auc_score(table[1], p) > 0.7


def test_the_forest_is_lightgbms_own(table):
    ours = configured("forest", n_estimators=10).fit(*table)
    parameters = ours.parameters | {"boosting_type": "rf", "subsample_freq": 1}
    del parameters["engine"]
    plain = plain_lightgbm(LGBMRegressor, parameters, *table)
    assert ours.uncalibrated(table[0]) == pytest.approx(plain, abs=1e-9)


@pytest.mark.parametrize("threads", [1, 2])
def test_the_trees_of_the_books_are_lightgbms_own_on_any_threads(table, threads, monkeypatch):
    monkeypatch.setattr(estimators, "threads_for", lambda rows: threads)
    parameters = TREES | {"n_estimators": 5}
    ours = Trees(parameters, []).fit(*table).predict_proba(table[0])[:, 1]
    assert ours == pytest.approx(plain_lightgbm(LGBMClassifier, parameters, *table), abs=1e-9)


@pytest.mark.parametrize(
    ("changes", "kinds", "shortcut"),
    [
        ({}, "cn", True),
        ({"C": 0.001, "tol": 1e-7}, "cn", True),
        ({}, "c", True),
        ({}, "n", True),
        ({"class_weight": "balanced"}, "cn", False),
        ({"fit_intercept": False}, "cn", False),
        ({"C": 1e7}, "cn", False),
    ],
)
def test_logistic_is_scikit_learns_own_on_its_own_dummies(table, changes, kinds, shortcut):
    codes, y = table[0].filter(regex=f"^[{kinds}]"), table[1]
    weights, dummies = None if changes else table[2], plain_dummies(codes)
    ours = configured("logistic", **changes).fit(codes, y, weights)
    plain = LogisticRegression(**ours.parameters).fit(dummies, y, weights)
    assert np.abs(ours.uncalibrated(codes) - plain.predict_proba(dummies)[:, 1]).max() < 1e-8
    assert ours.estimator_.n_iter_ == plain.n_iter_
    assert vars(ours.estimator_).keys() == vars(plain).keys()
    assert fit_by_newton(clone(plain), ours.dummies_, codes, y, weights) == shortcut


def test_mahalanobis_measures_scikit_learns_distances(table):
    dummies = plain_dummies(table[0][:2000])
    ours = Mahalanobis().fit(dummies, table[1][:2000])
    stays, cancels = (np.sqrt(spread.mahalanobis(dummies)) for spread in ours.spreads_)
    assert ours.predict_proba(dummies)[:, 1] == pytest.approx(expit(stays - cancels))


def test_the_sigmoid_is_the_default_solvers(table):
    scores, y = expit(table[0]["c"].to_numpy("float64") / 2 - 1), table[1]
    plain = LogisticRegression(tol=1e-8).fit(logit(scores)[:, None], y)
    expected = plain.predict_proba(logit(scores)[:, None])[:, 1]
    assert np.abs(calibration.fitted("sigmoid", scores, y)(scores) - expected).max() < 1e-3


def test_the_baseline_is_the_best_of_the_plain_rates_by_group(table):
    codes, y, _ = table
    fit, validation = np.arange(15_000), np.arange(15_000, ROWS)
    aucs = {}
    for name, groups in codes.items():
        if name not in categories_of(codes):
            edges = np.sort(groups[fit])[np.linspace(0, len(fit) - 1, BINS + 1).astype(int)]
            groups = pd.Series(np.searchsorted(edges, groups)).mask(groups.isna(), -1)
        counts = pd.Series(y[fit]).groupby(groups[fit]).agg(["sum", "size"])
        rates = (counts["sum"] + PRIOR_ROWS * y[fit].mean()) / (counts["size"] + PRIOR_ROWS)
        plain = groups.map(rates).fillna(y[fit].mean()).to_numpy()
        assert np.allclose(rate_by(codes, name, y, fit), plain, rtol=0, atol=1e-12)
        aucs[name] = roc_auc_score(y[validation], plain[validation])
    while aucs:
        assert best_column(codes[list(aucs)], y, fit, validation) == max(aucs, key=aucs.get)
        del aucs[max(aucs, key=aucs.get)]


def test_the_audits_few_sweeps_come_near_the_converged_logistic_fit(table):
    codes, y, _ = table
    bins = [codes[name].fillna(9).round().rank(method="dense").to_numpy("int64") for name in codes]
    start, effects = _backfit(bins, y, bins)
    ours = expit(start + sum(effect[column] for effect, column in zip(effects, bins, strict=True)))
    dummies = OneHotEncoder().fit_transform(np.column_stack(bins))
    plain = LogisticRegression(C=1 / PRIOR, solver="newton-cholesky").fit(dummies, y)
    assert np.abs(ours - plain.predict_proba(dummies)[:, 1]).mean() < 1e-3

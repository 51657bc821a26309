"""One contract for every family, on a simulation whose true probabilities are known."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier

from innsight.base.results import Provenance
from innsight.entry.config import settings
from innsight.errors import UserError
from innsight.study.estimators import Mahalanobis
from innsight.study.model_file import SavedModel
from innsight.study.models import pipeline
from innsight.study.parameters import PARAMETERS
from innsight.study.settings import Features, Model
from innsight.study.training import family_facts, odds_ratios
from innsight.table.description import Description
from innsight.table.simulate import simulate

TRAIN, TEST = slice(0, 6000), slice(6000, None)
CHOICES = [*PARAMETERS, "sklearn_logistic"]
PLAIN = {"dedupe": "keep", "half_life": None, "calibration": "none"}  # the family alone


def packed(model):
    return bytes(SavedModel(model, Provenance(format=1, dataset="test", simulated=True)))


def reopened(archive):
    return SavedModel.from_bytes(archive, "model").pipeline


@pytest.fixture(scope="module", params=CHOICES)
def fitted(request, description, columns, simulation):
    model = settings({"model": request.param}).model
    table = simulation.table[TRAIN]
    return pipeline(description, columns, model, Features(), **PLAIN).fit(
        table, table["is_canceled"]
    )


def test_ranks_below_the_truth_and_above_a_coin(fitted, simulation):
    rows, truth = simulation.table[TEST], simulation.probability[TEST]
    alone = ~pd.Series(simulation.party[TEST]).duplicated().to_numpy()
    p, y = fitted.predict_proba(rows)[:, 1], rows["is_canceled"].to_numpy()
    assert 0 < p.min() <= p.max() < 1
    auc = roc_auc_score(y[alone], p[alone])
    if fitted["model"].family == "baseline":
        assert p == pytest.approx(simulation.table["is_canceled"][TRAIN].mean())
    else:
        assert 0.55 < auc < roc_auc_score(y[alone], truth[alone]) + 0.01


def test_takes_unseen_and_empty_values_and_needs_no_late_column(fitted, simulation, columns):
    rows = simulation.table[columns].head(3).astype(object)
    rows.loc[0, ["agent", "meal"]] = "never seen"
    rows.loc[1, ["adr", "children", "meal"]] = None
    assert np.isfinite(fitted.predict_proba(rows)).all()


def test_saved_model_gives_one_row_what_it_gives_it_among_many(fitted, simulation):
    rows = simulation.table[TRAIN].head(400)
    loaded = reopened(packed(fitted.pipeline_))
    together = fitted.predict_proba(rows)[:, 1]
    in_a_block = int(pd.Series(simulation.party).duplicated().argmax())
    assert loaded.predict_proba(rows)[:, 1] == pytest.approx(together)
    alone = loaded.predict_proba(rows.iloc[[in_a_block]])[0, 1]
    assert alone == pytest.approx(together[in_a_block], abs=1e-4)


@pytest.mark.parametrize("narrow", [True, False])
@pytest.mark.parametrize("choice", CHOICES)
def test_every_model_saves_repeatably_and_loads(choice, narrow, description, columns, simulation):
    model, rows = (
        settings({"model": choice}).model,
        simulation.table[:500],
    )
    inputs = ["lead_time", "deposit_type"] if narrow else columns
    first, second = (
        pipeline(description, inputs, model, Features(derived=not narrow)).fit(
            rows, rows["is_canceled"]
        )
        for _ in range(2)
    )
    archive = packed(first.pipeline_)
    loaded = reopened(archive)
    assert loaded.predict_proba(rows) == pytest.approx(first.predict_proba(rows), abs=1e-12)
    assert archive == packed(second.pipeline_)


def test_boosting_on_a_small_table_is_not_overconfident(description, columns):
    table = simulate(30_000, seed=3).table.drop_duplicates()
    few, rest = table[:1000], table[1000:]
    model = settings({}).model
    fitted = pipeline(description, columns, model, Features(), **PLAIN).fit(few, few["is_canceled"])
    log_odds = logit(fitted.predict_proba(rest)[:, 1:])
    assert 0.8 < LogisticRegression().fit(log_odds, rest["is_canceled"]).coef_[0, 0] < 1.25


def test_mahalanobis_survives_a_singular_covariance():
    x = np.random.default_rng(0).normal(size=200)
    y = np.repeat([0, 1], 100)
    X = np.column_stack([x + 6 * y, 2 * (x + 6 * y), np.ones(200)])
    p = Mahalanobis(shrinkage=0).fit(X, y).predict_proba(X)[:, 1]
    assert ((p > 0.5) == y).mean() > 0.98


@pytest.fixture
def planted():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(
        {"x": rng.normal(0, 3, 20000), "c": rng.choice(["a", "b"], 20000, p=[0.7, 0.3])}
    )
    y = rng.random(20000) < expit(0.5 * rows["x"] + np.log(3) * (rows["c"] == "b"))
    description = Description(
        name="planted",
        roles={"outcome": {"column": "y", "cancelled": ["1"]}},
        columns={
            "x": {"kind": "number", "timing": "booking"},
            "c": {"kind": "category", "timing": "booking"},
        },
    )
    return rows, lambda **model: pipeline(
        description, ["x", "c"], Model(**model), Features(), **PLAIN
    ).fit(rows, y)


def test_logistic_recovers_planted_odds_ratios(planted):
    ratios = {r.value: r.odds_ratio for r in odds_ratios(planted[1](name="logistic"))}
    assert ratios == pytest.approx({"one more": np.exp(0.5), "b against a": 3}, rel=0.06)


def test_linear_reports_its_share_outside_0_to_1(planted):
    rows, fit = planted
    model = fit(name="linear")
    facts, p = family_facts(model, model[:2].transform(rows)), model.predict_proba(rows)[:, 1]
    assert facts["share_over_1"] == pytest.approx((p >= 1 - 1e-6).mean(), abs=1e-3)
    assert 0.005 < facts["share_under_0"] < facts["share_over_1"] < 0.1


def test_a_parameter_that_the_table_cannot_bear_is_the_users_mistake(planted):
    with pytest.raises(UserError, match="model=knn cannot be fitted"):
        planted[1](name="knn", n_neighbors=50, max_rows=20)


def test_a_neighbours_model_that_holds_a_tree_opens():
    rows = np.random.default_rng(0).random((50, 3))
    model = KNeighborsClassifier(algorithm="kd_tree").fit(rows, rows[:, 0] > 0.5)
    loaded = reopened(packed(model))
    assert (loaded.predict_proba(rows) == model.predict_proba(rows)).all()

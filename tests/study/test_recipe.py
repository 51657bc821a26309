"""`study.model` in scikit-learn's own tools."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.utils import estimator_checks

import innsight
from innsight.study import stages
from innsight.study.models import pipeline
from innsight.study.recipe import CancellationClassifier
from innsight.table.description import Description
from innsight.table.roles import prepared
from innsight.table.schema import ARRIVAL, OUTCOME

pytestmark = pytest.mark.slow

STORED = Path(__file__).parents[1] / "teams" / "stored" / "format-1"


def study_of(table, **settings):
    return innsight.Study(dataset="portugal", data=table, **settings)


def scored_rows(study):
    return study.predictions.query("part == 'test'")


@pytest.fixture(scope="module")
def table(simulation):
    return simulation.table


@pytest.fixture(scope="module")
def past(table, description):
    return table[prepared(table, description)[ARRIVAL] < "2017-01-01"]


@pytest.fixture(scope="module")
def quick(table):
    return study_of(table, model={"n_estimators": 20}, training={"calibration": "sigmoid"})


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"model": "logistic", "training": {"calibration": "isotonic", "half_life": 60}},
        {"model": "naive_bayes", "dedupe": "keep", "split": {"refit": False}},
        {"model": "linear", "split": "as_of", "training": {"trials": 2, "calibration": "sigmoid"}},
    ],
)
def test_the_model_its_clone_and_its_file_give_the_studys_probabilities(settings, table, past):
    study = study_of(table, **settings)
    test = scored_rows(study)
    assert study.model.predict_proba(table.take(test["row"]))[:, 1].tolist() == test["p"].tolist()
    loaded = innsight.load(study.save(stages.train) / "data" / "model.skops")
    assert loaded.get_params() == study.model.get_params()
    again = clone(loaded).fit(past.drop(columns="is_canceled"), past["is_canceled"])
    for model in (loaded, again, pickle.loads(pickle.dumps(again))):
        assert model.predict_proba(table)[test["row"], 1] == pytest.approx(test["p"], abs=1e-12)


def test_the_documented_pipeline_is_weighted_and_calibrated_as_the_study_is(table, columns):
    study = study_of(table, model="naive_bayes")
    assert study.result(stages.FIT).calibration != "none"
    config, known = study.config, study.result(stages.KNOWN)
    before = known[ARRIVAL] < "2017-01-01"
    model = pipeline(config.dataset, columns, config.model, config.features)
    p = model.fit(known[before], known[OUTCOME][before]).predict_proba(known[~before])[:, 1]
    assert p == pytest.approx(scored_rows(study)["p"], abs=1e-12)


@pytest.mark.parametrize(
    ("stayed", "cancelled"),
    [(False, True), (-1, 1), ("Check-Out", "Canceled"), ("kept", "gone"), ("no", "yes")],
)
def test_any_two_labels_give_the_same_model(quick, table, past, stayed, cancelled):
    model = clone(quick.model).fit(past, np.where(past["is_canceled"], cancelled, stayed))
    test = scored_rows(quick)
    p = model.predict_proba(table)[test["row"], list(model.classes_).index(cancelled)]
    assert p == pytest.approx(test["p"], abs=1e-12)
    assert ((model.predict(table)[test["row"]] == cancelled) == (p > 0.5)).all()


def test_searches_by_the_familys_own_names(quick, past):
    grid = {"n_estimators": np.array([1, 30]), "half_life": [None], "calibration": ["none"]}
    search = GridSearchCV(quick.model, grid, cv=2, scoring="neg_log_loss", error_score="raise")
    assert search.fit(past, past["is_canceled"]).best_params_["n_estimators"] == 30
    assert search.best_estimator_["model"].estimator_.booster_.num_trees() == 30
    other = quick.model.set_params(family="logistic", C=0.1, solver="newton-cholesky")
    assert cross_val_score(other, past, past["is_canceled"], cv=2, scoring="roc_auc").min() > 0.6


def test_mistakes_are_named(quick, past):
    with pytest.raises(ValueError, match="num_leafs"):
        quick.model.set_params(num_leafs=3)
    with pytest.raises(innsight.UserError, match='takes no "C"'):
        quick.model.set_params(C=3).fit(past, past["is_canceled"])
    with pytest.raises(innsight.UserError, match="half_life"):
        quick.model.set_params(half_life=-1).fit(past, past["is_canceled"])
    with pytest.raises(ValueError, match="y has 3 class"):
        quick.model.fit(past, past["reservation_status"])
    with pytest.raises(NotFittedError):
        clone(quick.model).predict(past)
    with pytest.raises(innsight.UserError, match="no such model"):
        innsight.load("nowhere.skops")


def test_changing_the_model_leaves_the_study_as_it_was(quick, table, past):
    before, model = quick.model.predict_proba(table), quick.model
    model["model"].calibration_.slope = 9
    model.columns.pop()
    model.set_params(n_estimators=1).fit(past, past["is_canceled"])
    assert (quick.model.predict_proba(table) == before).all()


def test_names_its_features_and_displays(quick, table):
    model = quick.model
    names = model.get_feature_names_out().tolist()
    assert names == list(model[:-1].transform(table)) == list(model[:-1].get_feature_names_out())
    assert {"lead_time", "@block size"} < set(names) and "country" not in model.feature_names_in_
    assert "n_estimators=20" in repr(model) and len(repr(model)) < 400
    assert "n_estimators" in model._repr_html_()


@pytest.mark.parametrize("family", ["lightgbm", "logistic"])
def test_a_model_of_format_1_loads_as_an_estimator(family):
    model, rows = innsight.load(STORED / f"{family}.skops"), pd.read_csv(STORED / "bookings.csv")
    expected = pd.read_csv(STORED / "expected.csv")[family]
    assert model.predict_proba(rows)[:, 1] == pytest.approx(expected, abs=1e-9)
    assert clone(model).family == family


def test_a_registered_model_and_an_opened_study_give_the_same_estimator(shell, export, table):
    shell(".", "innsight", "run", "dataset=portugal", f"data={export}", "training.half_life=90")
    shell(".", "innsight", "register")
    registered, study = innsight.load("models:/innsight/1"), innsight.Study.open()
    for_use = innsight.load("data/model_for_use.skops")
    assert (registered.predict_proba(table) == for_use.predict_proba(table)).all()
    assert registered.get_params() == study.model.get_params() and registered.half_life == 90
    test = scored_rows(study)
    assert study.model.predict_proba(table)[test["row"], 1].tolist() == test["p"].tolist()


class OnArrays(CancellationClassifier):
    """Describes the checks' arrays, whose width is known only when they are fitted."""

    def fit(self, X, y):
        X = as_frame(X)
        columns = {name: {"kind": "number", "timing": "booking"} for name in X}
        roles = {"outcome": {"column": "y", "cancelled": ["1"]}}
        own = CancellationClassifier(**self.get_params())
        own.set_params(description=Description(name="a", roles=roles, columns=columns))
        own.set_params(columns=list(X)).fit(X, y)
        vars(self).update({name: value for name, value in vars(own).items() if name[-1] == "_"})
        return self

    def predict_proba(self, X):
        return super().predict_proba(as_frame(X))


def as_frame(X):
    return pd.DataFrame(np.asarray(X)).add_prefix("x")


# Left out: the checks of how arrays are refused, since the estimator takes named columns only,
# and the one that takes `**parameters` for a parameter of that name.
CHECKS = """
check_estimator_cloneable check_estimator_tags_renamed check_valid_tag_types check_estimator_repr
check_no_attributes_set_in_init check_mixin_order
check_get_params_invariance check_set_params check_estimators_unfitted check_fit_score_takes_y
check_estimators_overwrite_params check_dont_overwrite_parameters check_estimators_fit_returns_self
check_readonly_memmap_input check_n_features_in check_estimators_dtypes check_pipeline_consistency
check_estimators_pickle check_f_contiguous_array_estimator check_classifier_data_not_an_array
check_classifiers_one_label check_classifiers_classes check_classifiers_regression_target
check_supervised_y_no_nan check_supervised_y_2d check_classifier_not_supporting_multiclass
check_methods_sample_order_invariance check_methods_subset_invariance check_dict_unchanged
check_fit_idempotent check_fit_check_is_fitted check_fit2d_1sample check_fit2d_1feature
check_requires_y_none
"""


@pytest.mark.parametrize("check", CHECKS.split())
def test_scikit_learns_own_checks(check, description, columns):
    getattr(estimator_checks, check)("OnArrays", OnArrays(description, columns, "logistic"))

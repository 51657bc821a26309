"""Every parameter takes effect or is refused."""

import numpy as np
import pandas as pd
import pytest
from lightgbm.basic import _ConfigAliases

from innsight.entry.config import composed
from innsight.entry.pipelines import Config
from innsight.errors import UserError
from innsight.study.models import Classifier, classifier
from innsight.study.parameters import ALIASES, PARAMETERS, searched
from innsight.study.settings import Features, Model

# Another value for each parameter.
VALUES = {
    "n_estimators": 3, "num_leaves": 3, "max_depth": 2, "min_child_samples": 150,
    "min_child_weight": 40, "min_split_gain": 2, "subsample": 0.6, "subsample_freq": 3,
    "colsample_bytree": 0.3, "colsample_bynode": 0.6, "extra_trees": True, "reg_alpha": 3,
    "reg_lambda": 50, "path_smooth": 20, "max_delta_step": 0.05, "max_bin": 4,
    "min_data_in_bin": 200, "bin_construct_sample_cnt": 300, "cat_smooth": 90, "cat_l2": 900,
    "max_cat_to_onehot": 40, "max_cat_threshold": 1, "min_data_per_group": 900,
    "learning_rate": 0.9, "boosting": "dart", "drop_rate": 0.9, "skip_drop": 0.0,
    "scale_pos_weight": 3, "is_unbalance": True, "monotone_penalty": 3, "criterion": "entropy",
    "max_leaf_nodes": 3, "min_samples_split": 90, "min_samples_leaf": 90,
    "min_impurity_decrease": 0.01, "max_features": 1, "bootstrap": False, "max_samples": 0.3,
    "ccp_alpha": 0.01, "class_weight": "balanced", "C": 0.01, "l1_ratio": 0.5, "tol": 0.5,
    "max_iter": 1, "fit_intercept": False, "alpha": 500, "shrinkage": 0.6, "priors": [0.1, 0.9],
    "reg_param": 0.5, "var_smoothing": 0.5, "n_neighbors": 3, "weights": "distance",
    "metric": "manhattan", "p": 1, "max_rows": 500,
}  # fmt: skip
BESIDE = {
    "subsample_freq": {"subsample": 0.5},
    "drop_rate": {"boosting": "dart"},
    "skip_drop": {"boosting": "dart"},
    "l1_ratio": {"solver": "saga"},
    "reg_param": {"solver": "svd", "shrinkage": None, "reg_param": 0.1},
}
SAME_RESULT = ("engine", "n_jobs", "solver")  # they choose how it is computed


def file_of(choice):
    return composed("config", {"model": choice}, Config)["model"]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("choice", [choice for choice in PARAMETERS if choice != "blend"])
def test_every_parameter_changes_the_probabilities(choice):
    rng = np.random.default_rng(0)
    codes = pd.DataFrame(rng.normal(size=(4000, 3)).astype("float32"), columns=list("abc"))
    codes["kind"] = rng.integers(2, 22, 4000, "uint8")
    y = codes.eval("a + b * c") + codes["kind"] % 3 + rng.normal(size=4000) > 1.5
    base = file_of(choice)
    base |= {"n_estimators": 10} if "n_estimators" in base else {}

    def predicted(values):
        model = Model(**base | values)
        unfitted = Classifier(model.name, model.parameters, ["a"], max_rows=model.max_rows)
        return unfitted.fit(codes, y).uncalibrated(codes[:300])

    usual = predicted({})
    for name in {*PARAMETERS[choice], "max_rows"}.difference(SAME_RESULT):
        beside = BESIDE.get(name, {})
        before = predicted(beside) if beside else usual
        assert np.abs(predicted(beside | {name: VALUES[name]}) - before).max() > 1e-6, name


def test_an_alias_is_lightgbms_own_and_gives_way_to_the_usual_name():
    for alias, name in ALIASES.items():
        assert alias in _ConfigAliases.get_by_alias(name)
    assert Model(lambda_l1=2).parameters == {"reg_alpha": 2}


def test_tuning_searches_only_what_the_family_takes():
    for choice in PARAMETERS.keys() - {"baseline", "blend"}:
        model = Model(**file_of(choice))
        spaces = searched(model.name, model.parameters)
        assert spaces == file_of(choice)["search"]
        for name, ends in spaces.items():
            for end in ends:
                assert Model(**file_of(choice) | {name: end}).parameters[name] == end


@pytest.mark.parametrize(
    ("choice", "changes", "message"),
    [
        ("lightgbm", {"num_leafs": 3}, 'Did you mean "num_leaves"'),
        ("lightgbm", {"eta": 0.9}, "Set only model.learning_rate"),
        ("lightgbm", {"bagging": 0.9, "sub_row": 0.5}, "Set only model.subsample"),
        ("lightgbm", {"subsample_freq": 2}, "needs subsample under 1"),
        ("lightgbm", {"subsample": 0.5, "subsample_freq": 0}, "subsample_freq should be greater"),
        ("lightgbm", {"drop_rate": 0.5}, "needs boosting=dart"),
        ("lightgbm", {"num_leaves": 1}, "num_leaves should be greater"),
        ("lightgbm", {"n_estimators": 2.5}, "valid integer"),
        ("lightgbm", {"engine": "lightgbm"}, 'takes no "engine"'),
        ("forest", {"learning_rate": 0.5}, 'takes no "learning_rate"'),
        ("forest", {"engine": "xgboost"}, "engine should be 'lightgbm'"),
        ("forest", {"subsample": 1}, "needs subsample or colsample_bytree"),
        ("sklearn_forest", {"random_state": 3}, "Set seed instead"),
        ("logistic", {"l1_ratio": 0.5}, "needs solver=saga"),
        ("logistic", {"C": float("inf")}, "finite"),
        ("lda", {"solver": "svd"}, "shrinkage needs"),
        ("qda", {"reg_param": 0.5}, "needs solver=svd"),
        ("naive_bayes", {"priors": [0.5, 0.9]}, "sum of 1"),
        ("knn", {"metric": "cosine", "p": 1}, "needs metric=minkowski"),
        ("baseline", {"strategy": "uniform"}, 'takes no "strategy"'),
    ],
)
def test_what_would_not_take_effect_is_refused(description, choice, changes, message):
    stored = Model(**file_of(choice) | changes)  # a study that holds them still opens
    with pytest.raises(UserError, match=message):
        classifier(description, stored, Features(), 0)

"""The parameters that each model family takes. Importing this module does not import pandas.

LightGBM accepts any key and ignores many, so only those that are listed here reach an estimator.
"""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter, ValidationError

from innsight.errors import UserError, suggestion

Count = Annotated[int, Field(ge=1, lt=2**31)]
Several = Annotated[int, Field(ge=2, le=131_072)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Share = Annotated[float, Field(gt=0, le=1)]
Mix = Annotated[float, Field(ge=0, le=1)]
Priors = Annotated[list[Share], Field(min_length=2, max_length=2)] | None

TREES: dict[str, Any] = {
    "n_estimators": Count,
    "num_leaves": Several,
    "max_depth": Count | Literal[-1],
    "min_child_samples": Count | Literal[0],
    "min_child_weight": Amount,
    "min_split_gain": Amount,
    "subsample": Share,
    "subsample_freq": Count,
    "colsample_bytree": Share,
    "colsample_bynode": Share,
    "extra_trees": bool,
    "reg_alpha": Amount,
    "reg_lambda": Amount,
    "path_smooth": Amount,
    "max_delta_step": Amount,
    "max_bin": Several,
    "min_data_in_bin": Count,
    "bin_construct_sample_cnt": Count,
    "cat_smooth": Amount,
    "cat_l2": Amount,
    "max_cat_to_onehot": Count,
    "max_cat_threshold": Count,
    "min_data_per_group": Count,
}
PARAMETERS: dict[str, dict[str, Any]] = {
    "lightgbm": TREES
    | {
        "learning_rate": Positive,
        "boosting": Literal["gbdt", "dart"],
        "drop_rate": Mix,
        "skip_drop": Mix,
        "scale_pos_weight": Positive,
        "is_unbalance": bool,
        "monotone_penalty": Amount,
    },
    "forest": TREES | {"engine": Literal["lightgbm"]},
    "sklearn_forest": {
        "n_estimators": Count,
        "criterion": Literal["gini", "entropy", "log_loss"],
        "max_depth": Count | None,
        "max_leaf_nodes": Several | None,
        "min_samples_split": Several | Share,
        "min_samples_leaf": Count | Share,
        "min_impurity_decrease": Amount,
        "max_features": Count | Share | Literal["sqrt", "log2"] | None,
        "bootstrap": bool,
        "max_samples": Count | Share | None,
        "ccp_alpha": Amount,
        "class_weight": Literal["balanced", "balanced_subsample"] | None,
        "n_jobs": Count | Literal[-1] | None,
    },
    "logistic": {
        "C": Positive,
        "l1_ratio": Mix,
        "solver": Literal["newton-cholesky", "lbfgs", "newton-cg", "liblinear", "sag", "saga"],
        "tol": Amount,
        "max_iter": Count,
        "fit_intercept": bool,
        "class_weight": Literal["balanced"] | None,
    },
    "linear": {"alpha": Amount},
    "lda": {
        "solver": Literal["lsqr", "eigen", "svd"],
        "shrinkage": Mix | Literal["auto"] | None,
        "priors": Priors,
    },
    "qda": {
        "solver": Literal["eigen", "svd"],
        "shrinkage": Mix | Literal["auto"] | None,
        "reg_param": Mix,
        "priors": Priors,
    },
    "mahalanobis": {"shrinkage": Mix},
    "naive_bayes": {"var_smoothing": Amount, "priors": Priors},
    "knn": {
        "n_neighbors": Count,
        "weights": Literal["uniform", "distance"],
        "metric": Literal["minkowski", "euclidean", "manhattan", "chebyshev", "cosine"],
        "p": Annotated[float, Field(ge=1)],
    },
    "baseline": {},
}
# LightGBM's other names for a parameter.
ALIASES = {
    alias: name
    for name, aliases in {
        "n_estimators": "num_iterations num_trees num_round num_rounds nrounds num_boost_round",
        "learning_rate": "eta shrinkage_rate",
        "num_leaves": "num_leaf max_leaves max_leaf max_leaf_nodes",
        "min_child_samples": "min_data_in_leaf min_data_per_leaf min_data min_samples_leaf",
        "min_child_weight": "min_sum_hessian_in_leaf min_sum_hessian min_hessian",
        "min_split_gain": "min_gain_to_split",
        "subsample": "bagging_fraction sub_row bagging",
        "subsample_freq": "bagging_freq",
        "colsample_bytree": "feature_fraction sub_feature",
        "colsample_bynode": "feature_fraction_bynode sub_feature_bynode",
        "reg_alpha": "lambda_l1 l1_regularization",
        "reg_lambda": "lambda_l2 lambda l2_regularization",
        "max_bin": "max_bins",
        "bin_construct_sample_cnt": "subsample_for_bin",
        "boosting": "boosting_type boost",
    }.items()
    for alias in aliases.split()
}
# What tuning searches, on a log scale, as whole numbers where the ends are.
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


def by_lightgbm(family: str, parameters: Mapping[str, Any]) -> bool:
    return family == "lightgbm" or (family == "forest" and "engine" in parameters)


def searched(family: str, parameters: Mapping[str, Any]) -> dict[str, tuple[float, float]]:
    """Return the range of each of these parameters that tuning searches."""
    ranges = RANGES.get(family, {})
    return {name: ends for name, ends in ranges.items() if parameters.get(name) is not None}


def checked_parameters(family: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the parameters under their usual names, or raise a UserError for one that is
    unknown, invalid, given twice, or of no effect beside the others."""
    if "_target_" in given:
        raise UserError("model._target_ is not supported. Choose a built-in family with `name`.")
    aliases = ALIASES if by_lightgbm(family, given) else {}
    choice = "sklearn_forest" if family == "forest" and not aliases else family
    types, parameters = PARAMETERS[choice], {}
    for key, value in given.items():
        name = aliases.get(key, key)
        if name not in types:
            hint = " Set seed instead." if key.endswith(("seed", "random_state")) else ""
            raise UserError(
                f'model={choice} takes no "{key}".{hint or suggestion(key, types)} It takes '
                f"{', '.join([*types, 'max_rows'])}."
            )
        if name in parameters or (key != name and name in given):
            raise UserError(f"model.{key} is another name for {name}. Set only model.{name}.")
        try:
            TypeAdapter(types[name]).validate_python(value, strict=True)
        except ValidationError as error:
            wanted = (fault["msg"].removeprefix("Input should be ") for fault in error.errors())
            raise UserError(
                f"model.{key} should be {', or '.join(wanted)}, not {value!r}."
            ) from None
        parameters[name] = value
    if unmet := [f"model.{name} needs {need}." for name, need in _unmet_needs(choice, parameters)]:
        raise UserError(" ".join(unmet))
    return parameters


def _unmet_needs(choice: str, parameters: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Yield each parameter that the others switch off or contradict, with what it needs."""
    value = parameters.get
    svd, samples_rows = value("solver", "svd") == "svd", value("subsample", 1) < 1
    l1_solvers = ("saga", "liblinear") if value("l1_ratio") == 1 else ("saga",)
    needs = {
        "subsample_freq": (samples_rows, "subsample under 1"),
        "engine": (
            samples_rows or value("colsample_bytree", 1) < 1,
            "subsample or colsample_bytree under 1",
        ),
        "drop_rate": (value("boosting") == "dart", "boosting=dart"),
        "skip_drop": (value("boosting") == "dart", "boosting=dart"),
        "is_unbalance": ("scale_pos_weight" not in parameters, "scale_pos_weight left out"),
        "max_samples": (value("bootstrap", True), "bootstrap=true"),
        "l1_ratio": (value("solver") in l1_solvers, "solver=saga"),
        "shrinkage": (choice == "mahalanobis" or not svd, "solver=eigen, or to be null"),
        "reg_param": (svd, "solver=svd"),
        "priors": (abs(sum(value("priors") or ()) - 1) < 1e-6, "a sum of 1"),
        "p": (value("metric", "minkowski") == "minkowski", "metric=minkowski"),
    }
    return ((name, need) for name, (met, need) in needs.items() if value(name) and not met)

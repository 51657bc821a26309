"""A model's settings, checked. Importing this module does not import pandas.

Any classifier works from its `_target_` alone. Of the shipped ones more is known: which values are
valid, and which would have no effect. So a mistake in them is answered before anything is imported.
"""

from collections.abc import Iterator, Mapping
from functools import cache
from pkgutil import resolve_name
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter, ValidationError

from innsight.base import workspace
from innsight.base.settings import read_yaml
from innsight.errors import UserError, suggestion
from innsight.study.targets import TARGET, built, takes_categories, weight_argument

SEARCH, ENCODING, CODE = "search", "encoding", "_code_"
RESERVED = (TARGET, SEARCH, ENCODING, CODE)  # keys that are no arguments of the estimator
UNWEIGHTED = ("lda", "qda", "mahalanobis", "knn")
ON_CODES = ("lightgbm", "forest", "baseline", "blend")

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
    "blend": {
        "members": Annotated[list[dict[str, Any]], Field(min_length=2)],
        "weights": list[Positive] | None,
    },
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


@cache
def shipped(choice: str) -> dict[str, Any]:
    """Return the model's file that comes with this release."""
    return read_yaml(workspace.template() / "conf" / "model" / f"{choice}.yaml")


def shipped_choice(family: str, given: Mapping[str, Any]) -> str | None:
    """Return which shipped model this is, if any. A family's name alone implies its `_target_`."""
    named = "sklearn_forest" if family == "forest" and "engine" not in given else family
    if named in PARAMETERS and given.get(TARGET) in (None, shipped(named)[TARGET]):
        return named
    if str(given.get(TARGET)).startswith("innsight."):
        return next((c for c in PARAMETERS if shipped(c)[TARGET] == given[TARGET]), None)
    return None


def without_implied(family: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the settings less what the family's name implies, so that equal models hash alike."""
    choice = shipped_choice(family, given)
    implied = shipped(choice) if choice and shipped(choice)["name"] == family else {}
    return {k: v for k, v in given.items() if k not in RESERVED or implied.get(k) != v}


def estimator_of(family: str, parameters: Mapping[str, Any]) -> Any:
    """Return the unfitted estimator, or raise a UserError if it gives no probabilities."""
    arguments = {key: value for key, value in parameters.items() if key not in RESERVED}
    if choice := shipped_choice(family, parameters):
        return resolve_name(shipped(choice)[TARGET])(**arguments)
    estimator = built({TARGET: parameters[TARGET], **arguments})
    for method in ("fit", "get_params", "__sklearn_tags__", "predict_proba"):
        if not hasattr(estimator, method):
            raise UserError(
                f"model={family} has no {method}. It must be a scikit-learn classifier that gives "
                "probabilities: inherit from BaseEstimator, or wrap it in CalibratedClassifierCV."
            )
    values = estimator.get_params()
    if values.get("subsample_freq") == 0 and values.get("subsample", 1) < 1:
        raise UserError("model.subsample needs subsample_freq=1.")
    if hasattr(estimator, "enable_categorical") and "enable_categorical" not in arguments:
        estimator.set_params(enable_categorical=True)
    for key in parameters.get(SEARCH, {}).keys() - values.keys():
        raise UserError(f'model.search: {family} takes no "{key}".{suggestion(key, values)}')
    return estimator


def encoding_of(family: str, parameters: Mapping[str, Any]) -> str:
    """Return the form of the estimator's input: `codes`, `native` or `one_hot`."""
    if choice := shipped_choice(family, parameters):
        return "codes" if choice in ON_CODES else "one_hot"
    native = takes_categories(estimator_of(family, parameters))
    native &= parameters.get("enable_categorical", True)
    return str(parameters.get(ENCODING) or ("native" if native else "one_hot"))


def takes_weights(family: str, parameters: Mapping[str, Any]) -> bool:
    if choice := shipped_choice(family, parameters):
        return choice not in UNWEIGHTED
    return bool(weight_argument(estimator_of(family, parameters)))


def searched(family: str, parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Return each parameter that tuning searches, with its two ends or its `choices`."""
    if SEARCH in parameters or not (choice := shipped_choice(family, parameters)):
        return dict(parameters.get(SEARCH, {}))
    spaces = shipped(choice).get(SEARCH, {})
    return {name: ends for name, ends in spaces.items() if parameters.get(name) is not None}


def _checked_search(search: Any) -> dict[str, Any]:
    if not isinstance(search, dict | None):
        raise UserError("model.search should name parameters, as in model.search.C=[0.01,100.0].")
    spaces = {name: space for name, space in (search or {}).items() if space is not None}
    for name, space in spaces.items():
        match space:
            case [int() | float() as low, int() | float() as high] if low < high:
                pass
            case {"choices": [_, *_], **others} if not others:
                pass
            case _:
                raise UserError(
                    f"model.search.{name} should be [LOW, HIGH] or {{choices: [A, B]}}."
                )
    return spaces


def checked_parameters(family: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the parameters under their usual names, or raise a UserError for one that is
    unknown, invalid, given twice, or of no effect beside the others.

    The arguments of a class that is not shipped are checked by `estimator_of`.
    """
    reserved = {key: given[key] for key in RESERVED if key in given}
    reserved |= {SEARCH: _checked_search(given[SEARCH])} if SEARCH in given else {}
    if choice := shipped_choice(family, given):
        arguments = {k: v for k, v in given.items() if k not in (TARGET, SEARCH, CODE)}
        parameters = _checked_arguments(choice, arguments)
        for name, space in reserved.get(SEARCH, {}).items():
            for value in space["choices"] if isinstance(space, dict) else space:
                _checked_arguments(choice, parameters | {name: value})
        return parameters | reserved
    if TARGET not in given:
        raise UserError(
            f"model={family} needs a `_target_`, or the name of a shipped family."
            f"{suggestion(family, PARAMETERS)}"
        )
    if given.get(ENCODING) not in (None, "native", "one_hot"):
        raise UserError(f"model.encoding should be native or one_hot, not {given[ENCODING]!r}.")
    return {**given, **reserved}


@cache
def _validator(choice: str, name: str) -> TypeAdapter[Any]:
    return TypeAdapter(PARAMETERS[choice][name])


def _checked_arguments(choice: str, given: Mapping[str, Any]) -> dict[str, Any]:
    aliases = ALIASES if choice in ("lightgbm", "forest") else {}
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
            _validator(choice, name).validate_python(value, strict=True)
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
        "weights": (
            choice != "blend" or len(value("weights") or ()) == len(value("members", ())),
            "one number for each member",
        ),
        "p": (value("metric", "minkowski") == "minkowski", "metric=minkowski"),
    }
    return ((name, need) for name, (met, need) in needs.items() if value(name) and not met)

"""Estimators as plain settings: a `_target_` and its arguments, as Hydra writes them.

A model given as an object is turned into the same settings, so it is hashed, swept and recorded
like any other. Importing this module does not import pandas.
"""

import hashlib
import inspect
import math
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from pkgutil import resolve_name
from typing import Any

from innsight.base import workspace
from innsight.errors import UserError, suggestion

TARGET, POSITIONAL, UNCALLED, OUTPUT = "_target_", "_args_", "_partial_", "_output_"
# What the settings have named in this process. Saved models may hold the same.
built_here: set[str] = set()


def imported(name: str) -> Any:
    """Return the class or function of this dotted name, from a package or the workspace."""
    if (root := str(workspace.root())) not in sys.path:
        sys.path.append(root)
    try:
        return resolve_name(name)
    except Exception as error:  # importing runs the user's own module
        raise UserError(
            f"{name} cannot be imported ({type(error).__name__}: {error}). Check the name, and "
            "install its package or put its module in the workspace."
        ) from None


def targets_in(settings: Any) -> Iterator[str]:
    """Yield every `_target_`, however deep."""
    if isinstance(settings, Mapping):
        yield from [str(settings[TARGET])] if TARGET in settings else ()
        settings = list(settings.values())
    for value in settings if isinstance(settings, list | tuple) else ():
        yield from targets_in(value)


def own_code_digest(settings: Any) -> str | None:
    """Return a hash of the workspace's or the notebook's code that is named. Nothing is run."""
    sources = []
    for name in sorted(set(targets_in(settings))):
        top, _, rest = name.partition(".")
        if top == "__main__":
            defined = getattr(sys.modules[top], rest, None)
            for part in (defined, *getattr(defined, "__dict__", {}).values()):
                with suppress(OSError, TypeError):
                    sources.append(inspect.getsource(part).encode())  # type: ignore[arg-type]
        elif top.isidentifier():
            files = [*workspace.root().glob(f"{top}.py"), *workspace.root().glob(f"{top}/**/*.py")]
            sources += [file.read_bytes() for file in sorted(files)]
    return hashlib.sha256(b"".join(sources)).hexdigest()[:16] if sources else None


def _name_of(code: Any) -> str:
    name = f"{getattr(code, '__module__', '')}.{getattr(code, '__qualname__', code.__name__)}"
    with suppress(ImportError, AttributeError, ValueError):
        if resolve_name(name) is code:
            return name
    raise UserError(
        f"The model cannot be stored, as {name} cannot be imported by that name. Define it with "
        "`def` or `class` at the top level of a module or a notebook."
    )


def _changed_arguments(value: Any) -> dict[str, Any]:
    """Return the arguments that an object was made with, less those at their defaults."""
    signature = inspect.signature(type(value)).parameters
    usual = {name: parameter.default for name, parameter in signature.items()}
    if not hasattr(value, "get_params"):
        given = {name: getattr(value, name) for name in usual}
    else:
        given = value.get_params(deep=False)
        with suppress(TypeError):  # some arguments are required
            usual |= type(value)().get_params(deep=False)
    return {k: v for k, v in given.items() if k not in usual or repr(v) != repr(usual[k])} | (
        {OUTPUT: output["transform"]}
        if (output := getattr(value, "_sklearn_output_config", None))
        else {}
    )


def as_settings(value: Any) -> Any:
    """Return JSON values from which `built` makes an unfitted copy of `value`."""

    def call(name: str, argument: Any) -> dict[str, Any]:
        return {TARGET: name, POSITIONAL: [as_settings(argument)]}

    if inspect.isclass(value) or inspect.isroutine(value) or type(value).__name__ == "ufunc":
        return {TARGET: _name_of(value), UNCALLED: True}
    if hasattr(value, "tolist"):
        plain = value.tolist()
        return call("numpy.array", plain) if isinstance(plain, list) else as_settings(plain)
    if isinstance(value, float) and not math.isfinite(value):
        return call("builtins.float", str(value))
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list | range):
        return [as_settings(item) for item in value]
    if isinstance(value, tuple):
        return call("builtins.tuple", list(value))
    if isinstance(value, Mapping):
        if all(isinstance(key, str) for key in value):
            return {key: as_settings(item) for key, item in value.items()}
        return call("builtins.dict", [list(pair) for pair in value.items()])
    try:
        return {TARGET: _name_of(type(value)), **as_settings(_changed_arguments(value))}
    except (AttributeError, ValueError):
        raise UserError(
            f"The model cannot be stored, as its {type(value).__name__} does not keep the "
            "arguments that it was made with. Give a plain value, such as a number for a seed."
        ) from None


def _require_known(name: str, kind: type, keys: Mapping[str, Any]) -> None:
    """Refuse an argument that no `__init__` names. Boosting libraries take any, and ignore it."""
    signatures = (
        inspect.signature(vars(c)["__init__"]) for c in kind.__mro__ if "__init__" in vars(c)
    )
    parameters = [p for signature in signatures for p in signature.parameters.values()]
    takes = sorted({p.name for p in parameters if "VAR" not in p.kind.name} - {"self"})
    for key in keys.keys() - {*takes, "verbose", "verbosity"}:
        raise UserError(
            f'{name} takes no "{key}".{suggestion(key, takes)} It takes {", ".join(takes)}.'
        )


def built(settings: Any) -> Any:
    """Return `settings` with each `_target_` called. `STEP__NAME` sets a step's parameter."""
    if isinstance(settings, list):
        return [built(item) for item in settings]
    if not isinstance(settings, Mapping):
        return settings
    keys = {key: built(value) for key, value in settings.items()}
    if TARGET not in keys:
        return keys
    name, positional, output = (
        str(keys.pop(TARGET)),
        keys.pop(POSITIONAL, ()),
        keys.pop(OUTPUT, None),
    )
    target = imported(name)
    built_here.add(name)
    if keys.pop(UNCALLED, False):
        return partial(target, *positional, **keys) if positional or keys else target
    nested = {key: keys.pop(key) for key in list(keys) if "__" in key}
    if hasattr(target, "get_params"):
        _require_known(name, target, keys)
    try:
        made = target(*positional, **keys)
        made = made.set_params(**nested) if nested else made
        return made.set_output(transform=output) if output else made
    except (TypeError, ValueError, AttributeError) as error:
        raise UserError(f"{name} cannot be made with these settings: {error}") from None


def weight_argument(estimator: Any) -> str | None:
    """Return the keyword by which `fit` takes the rows' weights, if it does."""
    if steps := getattr(estimator, "steps", None):
        last = weight_argument(steps[-1][1])
        return last and f"{steps[-1][0]}__{last}"
    # An ensemble passes them on, so each of its members must take them as they are.
    members = [member[1] for member in getattr(estimator, "estimators", ()) if member[1] != "drop"]
    if members:
        takes = all(weight_argument(member) == "sample_weight" for member in members)
    else:
        takes = "sample_weight" in inspect.signature(estimator.fit).parameters
    return "sample_weight" if takes else None


def takes_categories(estimator: Any) -> bool:
    """Return whether it is to get a DataFrame with categories and empty numbers as they are."""
    if steps := getattr(estimator, "steps", None):  # a ColumnTransformer picks columns by name
        return hasattr(steps[0][1], "transformers") or takes_categories(steps[0][1])
    tags = estimator.__sklearn_tags__().input_tags
    return bool(
        (tags.categorical and tags.allow_nan)
        or getattr(estimator, "categorical_features", None) == "from_dtype"
        or hasattr(estimator, "enable_categorical")
        or "categorical_feature" in inspect.signature(estimator.fit).parameters
    )

"""What a saved model may hold: shipped types, and what the user's own settings name.

Nothing here is taken from the model's file. Importing this module does not import pandas.
"""

import inspect
import os
import sys
from collections.abc import Iterable
from contextlib import suppress

from innsight.base import workspace
from innsight.base.settings import flattened, read_yaml
from innsight.errors import UserError
from innsight.study.parameters import PARAMETERS, shipped
from innsight.study.targets import TARGET, built_here, imported, targets_in

VARIABLE = "INNSIGHT_TRUST"
# Beyond skops's own defaults.
TRUSTED = [
    "collections.OrderedDict",
    "functools.partial",  # of a function that is trusted itself
    "innsight.study.calibration.Calibration",
    "innsight.study.encoding.Codes",
    "innsight.study.encoding.Dummies",
    "innsight.study.estimators.Trees",
    "innsight.study.features.RawRows",
    "innsight.study.models.Classifier",
    "lightgbm.basic.Booster",
    "lightgbm.sklearn.LGBMClassifier",
    "numpy.dtype",
    "sklearn.utils.validation.check_array",
]
# What the settings of a saved model may call when it is fitted anew.
PLAIN = ("builtins.dict", "builtins.float", "builtins.tuple", "numpy.array")
# Too broad to be trusted whole because one name in them is.
GENERAL = {*sys.stdlib_module_names, "innsight", "numpy", "pandas", "scipy", "sklearn"}
NO_MODELS = {"conftest", "datasets", "externals", "tests", "_testing", "__main__"}


def _named() -> set[str]:
    """Return the names in the workspace's settings, in this process's, and in the variable."""
    names = {*built_here, *os.environ.get(VARIABLE, "").replace(",", " ").split()}
    if workspace.is_workspace(root := workspace.root()):
        for path in (root / "params.yaml", *root.glob("conf/**/*.yaml")):
            with suppress(UserError):  # a broken file is answered where it is used
                values = read_yaml(path)
                names |= {*targets_in(values)}
                names |= {str(v) for k, v in flattened(values) if k.endswith(f".{TARGET}")}
    return names


def _is_part_of(name: str, packages: set[str]) -> bool:
    """Return whether one of `packages` defines it, or it is one of scikit-learn's own parts."""
    top, *inner = name.split(".")
    if top not in {*packages, "sklearn"} or NO_MODELS.intersection(inner):
        return False
    code = imported(name)
    if str(getattr(code, "__module__", "")).partition(".")[0] != top:  # it only imports that
        return False
    builds = name.startswith(
        ("sklearn.feature_selection.", "sklearn.pipeline.", "sklearn.compose.")
    )
    return top != "sklearn" or inspect.isclass(code) or builds


def unnamed(names: Iterable[str], also: Iterable[str] = ()) -> list[str]:
    """Return those of `names` that no setting vouches for. A name vouches for its package."""
    if not (names := set(names) - {*TRUSTED, *(shipped(choice)[TARGET] for choice in PARAMETERS)}):
        return []
    named = _named().union(also)
    packages = {name.partition(".")[0] for name in named} - GENERAL
    for name in names & named:
        imported(name)  # skops would not look in the workspace
    return sorted(n for n in names - (named - {*PLAIN}) if not _is_part_of(n, packages))

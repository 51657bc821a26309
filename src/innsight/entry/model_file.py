"""Models as skops archives, which hold data and no code."""

import zipfile
from dataclasses import dataclass
from typing import Any

import skops.io
from sklearn.pipeline import Pipeline

from innsight.errors import UserError

FORMAT = 1
# The only types, beyond skops's own defaults, that loading may build.
TRUSTED = [
    "collections.OrderedDict",
    "innsight.study.calibration.Calibration",
    "innsight.study.encoding.Codes",
    "innsight.study.encoding.Dummies",
    "innsight.study.estimators.LinearProbability",
    "innsight.study.estimators.Mahalanobis",
    "innsight.study.estimators.Trees",
    "innsight.study.features.RawRows",
    "innsight.study.models.Classifier",
    "lightgbm.basic.Booster",
    "numpy.dtype",
    "sklearn.tree._tree.Tree",
]


@dataclass(frozen=True)
class SavedModel:
    pipeline: Pipeline
    about: dict[str, Any]


def model_bytes(pipeline: Pipeline, about: dict[str, Any]) -> bytes:
    """Return the archive of a fitted model and its origin."""
    contents = {"format": FORMAT, "about": about, "pipeline": pipeline}
    return bytes(skops.io.dumps(contents, compression=zipfile.ZIP_DEFLATED, compresslevel=1))


def loaded_model(archive: bytes, source: str) -> SavedModel:
    """Return the model in `archive`, or raise a UserError that names `source`."""
    try:
        contents = skops.io.loads(archive, trusted=TRUSTED)
        written, model = contents["format"], SavedModel(contents["pipeline"], contents["about"])
    except Exception as error:  # a damaged archive fails in whichever library meets the damage
        raise UserError(
            f"{source} is damaged, or is no innsight model ({error}). Train it again."
        ) from None
    if written > FORMAT:
        raise UserError(
            f"{source} is in format {written}, and this innsight reads up to {FORMAT}. "
            "Upgrade innsight."
        )
    return model

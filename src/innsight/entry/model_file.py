"""Models as skops archives, which hold data and no code."""

import json
import re
from dataclasses import dataclass
from io import BytesIO
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import skops.io
from sklearn.pipeline import Pipeline

from innsight.entry.results import require_format
from innsight.errors import UserError

FORMAT = 1
SCHEMA = "schema.json"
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
    "sklearn.metrics._dist_metrics.EuclideanDistance64",
    "sklearn.neighbors._kd_tree.KDTree",  # in the `knn` models that 0.2.0 saved of narrow tables
    "sklearn.tree._tree.Tree",
]


@dataclass(frozen=True)
class SavedModel:
    pipeline: Pipeline
    about: dict[str, Any]


def model_bytes(pipeline: Pipeline, about: dict[str, Any]) -> bytes:
    """Return the archive of a fitted model and its origin."""
    contents = {"format": FORMAT, "about": about, "pipeline": pipeline}
    return _repeatable(skops.io.dumps(contents))


def _repeatable(archive: bytes) -> bytes:
    """Return the archive packed, with counts for its memory addresses and no time of writing.

    Equal models are then equal files, so training again leaves dvc.lock as it was.
    """
    numbers: dict[str, int] = {}
    names = {SCHEMA: SCHEMA}

    def renamed(found: re.Match[str]) -> str:
        if found[1]:
            return f'"__id__": {numbers.setdefault(found[1], len(numbers) + 1)}'
        return f'"file": "{names.setdefault(found[2] + found[3], f"{len(names)}{found[3]}")}"'

    packed = BytesIO()
    with ZipFile(BytesIO(archive)) as old, ZipFile(packed, "w") as new:
        pattern = r'"__id__": (\d+)|"file": "([\w-]+)(\.\w+)"'
        schema = re.sub(pattern, renamed, old.read(SCHEMA).decode()).encode()
        for was, name in names.items():
            content = schema if name == SCHEMA else old.read(was)
            new.writestr(ZipInfo(name), content, ZIP_DEFLATED, compresslevel=1)
    return packed.getvalue()


def loaded_model(archive: bytes, source: str) -> SavedModel:
    """Return the model in `archive`, or raise a UserError that names `source`."""
    try:
        with ZipFile(BytesIO(archive)) as files:  # first, as a newer model may hold newer types
            written = json.loads(files.read(SCHEMA))["content"]["format"]["content"]
        require_format(json.loads(written), FORMAT, source)
        contents = skops.io.loads(archive, trusted=TRUSTED)
        return SavedModel(contents["pipeline"], contents["about"])
    except UserError:
        raise
    except Exception as error:  # a damaged archive fails in whichever library meets the damage
        raise UserError(
            f"{source} is damaged, or is no innsight model ({error}). Train it again."
        ) from None

"""A saved model as the folder that MLflow loads and serves."""

import shutil
import sys
from contextlib import suppress
from functools import cache, partial
from importlib.metadata import packages_distributions, version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import mlflow.pyfunc
from mlflow.models import Model

from innsight.base.settings import fingerprint
from innsight.entry.tracking.signature import inputs_of
from innsight.recommend.stages import MODEL as RECOMMENDER
from innsight.study.model_file import packages_in

# innsight itself is not listed: it is on no package index, where its name could be anyone's.
MODEL_NEEDS = ("lightgbm", "mlflow", "numpy", "pandas", "pydantic", "scikit-learn", "skops")
LOADER = "innsight.entry.tracking.pyfunc"
OWN = ("run_id", "model_id", "model_uuid", "utc_time_created", "metadata")  # of one model
# The MLmodel and the other small files of each sort of model that this process has saved.
_SAVED: dict[str, tuple[dict[str, Any], dict[str, bytes]]] = {}


@cache
def _requirements(packages: frozenset[str]) -> list[str]:
    """Return what a model needs, with the distributions of any further `packages` in it."""
    further = packages - {*MODEL_NEEDS, *sys.stdlib_module_names, "innsight", "sklearn"}
    owners = packages_distributions() if further else {}
    names = {*MODEL_NEEDS, *(name for package in further for name in owners.get(package, ()))}
    return [f"{name}=={version(name)}" for name in sorted(names)]


def save_model(folder: Path, archive: Path, about: Model) -> None:
    save = partial(mlflow.pyfunc.save_model, folder, data_path=str(archive), mlflow_model=about)
    if archive.suffix == RECOMMENDER.suffix:
        from innsight.entry.tracking.recommender import PACKAGES, flavor

        save(pip_requirements=_requirements(PACKAGES), **flavor(archive))
        return
    inputs, needs = inputs_of(archive), _requirements(frozenset(packages_in(archive)))
    described = inputs.description.model_dump_json()
    alike = fingerprint([archive.name, described, inputs.required, inputs.optional, needs])
    if alike in _SAVED:
        _save_like(*_SAVED[alike], folder, archive, about)
    else:
        declared = {"signature": inputs.signature(), "input_example": inputs.example()}
        save(loader_module=LOADER, pip_requirements=needs, **declared)
        _SAVED[alike] = about.to_dict(), {f.name: f.read_bytes() for f in folder.glob("*.*")}
    inputs.kit.unpack_code(folder)


def _save_like(
    other: dict[str, Any], files: dict[str, bytes], folder: Path, archive: Path, about: Model
) -> None:
    """Save a model of the same inputs and needs as `other`, without MLflow's checks of both."""
    (folder / "data").mkdir(parents=True)
    shutil.copyfile(archive, folder / "data" / archive.name)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    examples = (content for name, content in files.items() if name.endswith("example.json"))
    size = archive.stat().st_size + sum(map(len, examples))
    own = {name: getattr(about, name) for name in OWN} | {"model_size_bytes": size}
    Model.from_dict(other | own).save(folder / "MLmodel")


def rehearse() -> None:
    """Save an empty model while there is time. MLflow's first one lists every installed package."""
    with suppress(OSError), TemporaryDirectory() as scratch:
        needs = _requirements(frozenset())
        mlflow.pyfunc.save_model(Path(scratch, "empty"), LOADER, pip_requirements=needs)

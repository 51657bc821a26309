"""Models in MLflow: finding a run's, registering it under an alias, and fetching it back."""

import re
from contextlib import AbstractContextManager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from innsight.base.runs import NOTE_TAG
from innsight.entry.tracking.sending import require_reachable
from innsight.entry.tracking.store import local_file, shown, tracking_uri
from innsight.errors import UserError
from innsight.recommend.model_file import Saved, is_recommender

NAMES = {False: "innsight", True: "innsight-recommend"}  # by whether the model is a recommender
FORMS = "models:/NAME@ALIAS, models:/NAME/VERSION or runs:/RUN_ID/model"


def reading() -> AbstractContextManager[Any]:
    """Return a client of the store, to enter. Reading never makes a new local store."""
    uri = tracking_uri()
    if (path := local_file(uri)) and not path.exists():
        raise UserError(
            f"{shown(uri)} does not exist. Set MLFLOW_TRACKING_URI to the store that you mean, or "
            "rebuild this one with `innsight publish`."
        )
    require_reachable(uri)
    from innsight.entry.tracking.client import talking_to

    return talking_to(uri)


def downloaded(folder: str, name: str) -> bytes:
    """Return the file `name` of the artifact folder at this address."""
    from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

    with TemporaryDirectory() as scratch:
        files = get_artifact_repository(folder, tracking_uri=tracking_uri())
        return Path(files.download_artifacts(name, scratch)).read_bytes()


def _archive(folder: str) -> bytes:
    """Return the file of the logged model in this artifact folder, whichever its kind."""
    from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

    files = get_artifact_repository(folder, tracking_uri=tracking_uri()).list_artifacts("data")
    return downloaded(folder, files[0].path if files else "data/model.skops")


def _model_id(client: Any, run_id: str) -> str:
    logged = client.get_run(run_id).outputs.model_outputs
    if not logged:
        raise UserError(f"Run {run_id} has no model. A study or a sweep's cell has one.")
    return str(logged[0].model_id)


def _source(client: Any, address: str) -> tuple[str, str | None]:
    """Return the artifact folder of the model at `address`, and the id of its run."""
    if run := re.fullmatch(r"runs:/(\w+)(/model)?/?", address):
        address = f"models:/{_model_id(client, run[1])}"
    if direct := re.fullmatch(r"models:/(m-\w+)", address):
        model = client.get_logged_model(direct[1])
        return model.artifact_location, model.source_run_id
    if aliased := re.fullmatch(r"models:/([^/@]+)@(.+)", address):
        version = client.get_model_version_by_alias(*aliased.groups())
    elif numbered := re.fullmatch(r"models:/([^/@]+)/(\d+)", address):
        version = client.get_model_version(*numbered.groups())
    else:
        raise UserError(f"{address} is not the address of a model. Write {FORMS}.")
    return client.get_model_version_download_uri(version.name, version.version), version.run_id


def run_of(address: str) -> str:
    """Return the id of the run that made the model at `address`."""
    with reading() as client:
        return str(_source(client, address)[1])


def fetched(address: str) -> bytes:
    """Return the archive of the model at a models:/ or runs:/ address. No code is fetched."""
    with reading() as client:
        return _archive(_source(client, address)[0])


def registered(address: str, name: str | None, alias: str) -> tuple[str, str, str | None]:
    """Make the model at `address` a version of `name` unless it is one, and move `alias` to it.

    Return the name, the version, and the one that had the alias. A leaky model is refused.
    """
    from mlflow.exceptions import MlflowException

    from innsight.entry.tracking.client import retried
    from innsight.study.model_file import SavedModel

    with reading() as client:
        folder, run_id = _source(client, address)
        recommends = is_recommender(archive := _archive(folder))
        if name == NAMES[not recommends]:
            raise UserError(f"--name {name} is kept for the other kind of model. Choose another.")
        name = name or NAMES[recommends]
        if recommends:
            provenance = Saved.from_bytes(archive, address).header.provenance
        else:
            provenance = SavedModel.from_bytes(archive, address).provenance
        if provenance.leaky:
            honest = "boundary=booking and a split by time (without dates, split=grouped)"
            honest = "boundary=in_view" if recommends else honest
            raise UserError(
                f"{address} is leaky: {', and '.join(provenance.leaks)}. It would do worse on new "
                f"bookings than its scores say, so it is not registered. Train with {honest}."
            )
        if (run_tags := client.get_run(run_id).data.tags).get("leaky") == "true":
            raise UserError(
                f"{address} is leaky: {run_tags.get('leaks')}. So it is not registered. Give each "
                "a later `timing`, or `keep: YOUR REASON`, and run `dvc repro`."
            )
        try:
            client.create_registered_model(name)
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":
                raise
        same = [v for v in client.search_model_versions(f"run_id = '{run_id}'") if v.name == name]
        tags = {
            key: getattr(provenance, key) for key in ("dataset", "digest", "boundary", "simulated")
        }
        model_id = _model_id(client, str(run_id))
        about = {
            "description": run_tags.get(NOTE_TAG),
            "model_id": model_id,
        }
        version = (
            same[0] if same else client.create_model_version(name, folder, run_id, tags, **about)
        )
        before = client.get_registered_model(name).aliases.get(alias)
        retried(lambda: client.set_registered_model_alias(name, alias, version.version))
        return name, str(version.version), before and str(before)

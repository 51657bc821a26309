"""Writing records to MLflow, each exactly once."""

import json
import logging
import time
from functools import cache
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import mlflow.pyfunc
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, LoggedModelOutput, Metric, Param
from mlflow.models import Model

from innsight.entry import workspace
from innsight.entry.tracking.record import KEY_TAG, Record
from innsight.entry.tracking.store import local_file, sqlite_uri

# innsight itself is not listed: it is on no package index, where its name could be anyone's.
MODEL_NEEDS = ("lightgbm", "mlflow", "numpy", "pandas", "pydantic", "scikit-learn", "skops")


def _lock(uri: str) -> FileLock:
    """Return the lock that makes this workspace's writers take turns."""
    return FileLock(f"{local_file(uri) or workspace.main_root() / 'mlflow.db'}.lock")


@cache
def connected(uri: str) -> MlflowClient:
    """Return a client. A new local store is built aside, so nobody ever opens half of one."""
    logging.getLogger("mlflow").setLevel(logging.ERROR)
    if path := local_file(uri):
        path.parent.mkdir(parents=True, exist_ok=True)
        with _lock(uri):
            if not path.exists():
                with TemporaryDirectory(prefix=".staging-", dir=path.parent) as staging:
                    MlflowClient(sqlite_uri(Path(staging, path.name)))
                    Path(staging, path.name).replace(path)
    return MlflowClient(uri)


def _experiment(uri: str, name: str) -> str:
    client, path = connected(uri), local_file(uri)
    found = client.get_experiment_by_name(name)
    if found is None:
        artifacts = (path.parent / "mlartifacts").as_uri() if path else None
        return str(client.create_experiment(name, artifacts))
    if found.lifecycle_stage != "active":
        client.restore_experiment(found.experiment_id)
    return str(found.experiment_id)


def publish(uri: str, record: Record, parent: str | None = None) -> str:
    """Return the id of the record's run, which is created unless the store has it finished."""
    client = connected(uri)
    with _lock(uri):
        experiment = _experiment(uri, record.experiment)
        for run in client.search_runs([experiment], f"tags.`{KEY_TAG}` = '{record.key}'"):
            if run.info.status == "FINISHED":
                return str(run.info.run_id)
            client.set_terminated(run.info.run_id, "KILLED")  # left by a writer that died
            client.delete_run(run.info.run_id)
        tags = record.tags | {KEY_TAG: record.key}
        if parent:
            tags["mlflow.parentRunId"] = parent
        run_id = str(client.create_run(experiment, tags=tags, run_name=record.name).info.run_id)
        _fill(client, experiment, run_id, record)
        client.set_terminated(run_id)
        return run_id


def publish_family(uri: str, parent: Record, children: list[Record]) -> None:
    """Publish a parent run and a child for each record."""
    parent_id = publish(uri, parent)
    for child in children:
        publish(uri, child, parent_id)


def _fill(client: MlflowClient, experiment: str, run_id: str, record: Record) -> None:
    now = int(time.time() * 1000)
    client.log_batch(
        run_id,
        [Metric(name, value, now, 0) for name, value in record.metrics.items()],
        [Param(name, value) for name, value in record.params.items()],
    )
    if "dataset_digest" in record.tags:
        name, digest = record.tags["dataset"], record.tags["dataset_digest"]
        source = json.dumps({"uri": name})
        client.log_inputs(run_id, [DatasetInput(Dataset(name, digest[:12], "local", source))])
    for path in record.artifacts:
        client.log_artifact(run_id, str(path))
    if record.model:
        _log_model(client, experiment, run_id, record.model, record.tags)


@cache
def _requirements() -> list[str]:
    return [f"{name}=={version(name)}" for name in MODEL_NEEDS]


def _log_model(
    client: MlflowClient, experiment: str, run_id: str, archive: Path, tags: dict[str, str]
) -> None:
    origin = {name: tags[name] for name in ("dataset", "leaky", "simulated") if name in tags}
    model_id = client.create_logged_model(experiment, "model", run_id, origin).model_id
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, "model")
        mlflow.pyfunc.save_model(
            folder,
            loader_module="innsight.entry.tracking.pyfunc",
            data_path=str(archive),
            pip_requirements=_requirements(),
            mlflow_model=Model(run_id=run_id, model_id=model_id, metadata=origin),
        )
        client.log_model_artifacts(model_id, str(folder))
    client.log_outputs(run_id, [LoggedModelOutput(model_id, 0)])
    client.finalize_logged_model(model_id, "READY")

"""Writing the journal's runs to MLflow, each exactly once.

A run is found by its key. One that a dead writer left unfinished is completed, not made again.
"""

import json
import random
import sys
import time
from collections.abc import Callable
from functools import cache, partial
from importlib.metadata import packages_distributions, version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import mlflow.pyfunc
from mlflow.entities import Dataset, DatasetInput, LoggedModelOutput, Metric, Param, ViewType
from mlflow.models import Model

from innsight.base.runs import KEY_TAG
from innsight.entry.tracking import journal
from innsight.entry.tracking.client import connected, retried, talking_to, turn
from innsight.entry.tracking.journal import Entry
from innsight.entry.tracking.signature import inputs_of
from innsight.entry.tracking.store import (
    ARTIFACTS,
    EXPERIMENT_TAGS,
    chosen_experiment,
    files_lost,
    local_file,
    shown,
)
from innsight.errors import UserError
from innsight.recommend.stages import MODEL as RECOMMENDER
from innsight.study.model_file import packages_in

# innsight itself is not listed: it is on no package index, where its name could be anyone's.
MODEL_NEEDS = ("lightgbm", "mlflow", "numpy", "pandas", "pydantic", "scikit-learn", "skops")
MODEL_TAGS = ("dataset", "leaky", "simulated")
RIVAL_SECONDS = 15


class Writer:
    """Writes to one store. `written` lists the keys of the runs that the store lacked."""

    def __init__(self, uri: str) -> None:
        self.uri = uri
        self.written: list[str] = []
        self.experiments: dict[str, str] = {}
        self.parents: dict[str, str | None] = {}

    def run_id(self, key: str, revive: bool = True) -> str | None:
        """Return the id of the journal's run `key`, written now unless the store has it whole.

        Without `revive`, a run that somebody deleted in MLflow stays deleted, and has no id.
        """
        entry = journal.entry(key)
        if entry.parent and entry.parent not in self.parents:
            self.parents[entry.parent] = self.run_id(entry.parent, revive)
        with talking_to(self.uri) as client, turn(self.uri):
            run = retried(partial(self._existing, entry))
            if run is None and not revive:
                deleted = self._runs(entry, ViewType.DELETED_ONLY)
                if any(run.info.status == "FINISHED" for run in deleted):
                    return None
            while run is None:
                run = self._created(entry) or self._existing(entry)
            if run.info.status != "FINISHED" or self._lost(run, entry):
                client.update_run(run.info.run_id, "KILLED")  # true if this writer dies or fails
                retried(partial(_fill, self.uri, run, entry))
                self.written.append(key)
        journal.mark_sent(key, self.uri)
        return str(run.info.run_id)

    def _lost(self, run: Any, entry: Entry) -> bool:
        """Return whether a local store has the run, but no longer its files or its model's."""
        if entry.record.artifacts or not entry.record.model:
            return bool(entry.record.artifacts) and files_lost(self.uri, run.info.artifact_uri)
        models = _models(connected(self.uri), run)
        return any(files_lost(self.uri, model.artifact_location) for model in models)

    def _experiment(self, default: str) -> str:
        if default not in self.experiments:
            self.experiments[default] = _experiment_id(self.uri, *chosen_experiment(default))
        return self.experiments[default]

    def _runs(self, entry: Entry, view: int) -> list[Any]:
        """Return the runs with the entry's key, finished ones first."""
        within, query = self._experiment(entry.record.experiment), f"tags.`{KEY_TAG}`"
        runs = connected(self.uri).search_runs([within], f"{query} = '{entry.record.key}'", view)
        return sorted(runs, key=lambda run: run.info.status != "FINISHED")

    def _existing(self, entry: Entry) -> Any:
        """Return the entry's run, if any. A colleague may be writing it, and gets time to end."""
        for _ in range(RIVAL_SECONDS):
            runs = self._runs(entry, ViewType.ACTIVE_ONLY)
            if not runs or runs[0].info.status == "FINISHED" or local_file(self.uri):
                break
            time.sleep(1)
        return next(iter(runs), None)

    def _created(self, entry: Entry) -> Any:
        """Return a new run, or None if a colleague has just made one too."""
        client, record = connected(self.uri), entry.record
        tags = record.tags | {KEY_TAG: record.key}
        if parent := self.parents.get(entry.parent or ""):
            tags["mlflow.parentRunId"] = parent
        run = client.create_run(self._experiment(record.experiment), entry.made, tags, record.name)
        alike = partial(self._runs, entry, ViewType.ACTIVE_ONLY)
        return (
            None if _yielded(self.uri, alike, lambda: client.delete_run(run.info.run_id)) else run
        )


def _yielded(uri: str, alike: Callable[[], list[Any]], delete: Callable[[], None]) -> bool:
    """Delete what was just made, if it is not alone. No lock spans the writers to a server."""
    if local_file(uri) or len(alike()) == 1:
        return False
    delete()
    time.sleep(random.random())
    return True


def _experiment_id(uri: str, name: str | None, number: str | None) -> str:
    """Return the id of an experiment that takes runs. One that is only named is made if need be."""
    client, path = connected(uri), local_file(uri)
    if number is None and client.get_experiment_by_name(name) is None:
        client.create_experiment(name, path and (path.parent / ARTIFACTS).as_uri(), EXPERIMENT_TAGS)
    experiment = client.get_experiment(number) if number else client.get_experiment_by_name(name)
    if name not in (None, experiment.name):
        raise UserError(
            f'MLFLOW_EXPERIMENT_ID is that of "{experiment.name}", and MLFLOW_EXPERIMENT_NAME is '
            f'"{name}". Unset one of them.'
        )
    if experiment.lifecycle_stage != "active":
        raise UserError(
            f'The experiment "{experiment.name}" at {shown(uri)} was deleted. Choose another with '
            "MLFLOW_EXPERIMENT_NAME, or bring it back with all its deleted runs: with "
            "MLFLOW_TRACKING_URI set to that store, `mlflow experiments restore --experiment-id "
            f"{experiment.experiment_id}`."
        )
    return str(experiment.experiment_id)


def _fill(uri: str, run: Any, entry: Entry) -> None:
    """Log all that the run holds. Every step can be repeated without logging anything twice."""
    client, record, run_id = connected(uri), entry.record, run.info.run_id
    client.log_batch(
        run_id,
        [Metric(name, value, run.info.start_time, 0) for name, value in record.metrics.items()],
        [Param(name, value) for name, value in record.params.items() if not run.data.params],
    )
    if "dataset_digest" in record.tags:
        name, digest = record.tags["dataset"], record.tags["dataset_digest"]
        source = json.dumps({"uri": name})
        client.log_inputs(run_id, [DatasetInput(Dataset(name, digest[:12], "local", source))])
    if record.artifacts:
        client.log_artifacts(run_id, str(Path(record.artifacts[0]).parent))
    if record.model:
        origin = {name: record.tags[name] for name in MODEL_TAGS if name in record.tags}
        _log_model(uri, run, Path(record.model), origin)
    client.set_terminated(run_id, end_time=run.info.start_time)


@cache
def _requirements(packages: frozenset[str]) -> list[str]:
    """Return what a model needs, with the distributions of any further `packages` in it."""
    further = packages - {*MODEL_NEEDS, *sys.stdlib_module_names, "innsight", "sklearn"}
    owners = packages_distributions() if further else {}
    names = {*MODEL_NEEDS, *(name for package in further for name in owners.get(package, ()))}
    return [f"{name}=={version(name)}" for name in sorted(names)]


def _models(client: Any, run: Any) -> list[Any]:
    query = f"source_run_id = '{run.info.run_id}'"
    return list(client.search_logged_models([run.info.experiment_id], query))


def _save_model(folder: Path, archive: Path, about: Model) -> None:
    save = partial(mlflow.pyfunc.save_model, folder, data_path=str(archive), mlflow_model=about)
    if archive.suffix == RECOMMENDER.suffix:
        from innsight.entry.tracking.recommender import PACKAGES, flavor

        save(pip_requirements=_requirements(PACKAGES), **flavor(archive))
        return
    inputs = inputs_of(archive)
    save(
        loader_module="innsight.entry.tracking.pyfunc",
        pip_requirements=_requirements(frozenset(packages_in(archive))),
        signature=inputs.signature(),
        input_example=inputs.example(),
    )
    inputs.kit.unpack_code(folder)


def _log_model(uri: str, run: Any, archive: Path, origin: dict[str, str]) -> None:
    client, run_id, experiment = connected(uri), run.info.run_id, run.info.experiment_id
    alike = partial(_models, client, run)
    while (model := next(iter(alike()), None)) is None:
        model = client.create_logged_model(experiment, "model", run_id, origin)
        if not _yielded(uri, alike, partial(client.delete_logged_model, model.model_id)):
            break
    about = Model(run_id=run_id, model_id=model.model_id, metadata=origin)
    with TemporaryDirectory() as scratch:
        _save_model(folder := Path(scratch, "model"), archive, about)
        client.log_model_artifacts(model.model_id, str(folder))
    client.finalize_logged_model(model.model_id, "READY")
    if not client.get_run(run_id).outputs.model_outputs:
        client.log_outputs(run_id, [LoggedModelOutput(model.model_id, 0)])

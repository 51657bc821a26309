"""Writing the journal's runs to MLflow, each exactly once.

A run is found by its key. One that a dead writer left unfinished is completed, not made again, and
one that has gained files since is sent them.
"""

import time
from functools import partial
from typing import Any

from mlflow.entities import ViewType

from innsight.base.runs import KEY_TAG
from innsight.entry.tracking import journal
from innsight.entry.tracking.client import connected, retried, talking_to, turn, yielded
from innsight.entry.tracking.filling import add_files, edition_of, fill, models_of
from innsight.entry.tracking.journal import Entry
from innsight.entry.tracking.store import (
    ARTIFACTS,
    EDITION_TAG,
    EXPERIMENT_TAGS,
    VIEW_TAG,
    chosen_experiment,
    files_lost,
    lacks_locally,
    local_file,
    shown,
)
from innsight.errors import UserError

RIVAL_SECONDS = 15


class Writer:
    """Writes to one store. `written` has the keys of the runs that it lacked, or lacked part of."""

    def __init__(self, uri: str) -> None:
        self.uri = uri
        self.written: set[str] = set()
        self.experiments: dict[str, str] = {}
        self.parents: dict[str, str | None] = {}

    def run_id(self, key: str, revive: bool = True) -> str | None:
        """Return the id of the journal's run `key`, written now unless the store has it whole.

        Without `revive`, a run that somebody deleted in MLflow stays deleted, and has no id.
        """
        entry = journal.entry(key)
        if entry.parent and entry.parent not in self.parents:
            self.parents[entry.parent] = self.run_id(entry.parent, revive)
        with talking_to(self.uri), turn(self.uri):
            run = retried(partial(self._existing, entry))
            if run is None and not revive:
                deleted = self._runs(entry, ViewType.DELETED_ONLY)
                if any(run.info.status == "FINISHED" for run in deleted):
                    return None
            while run is None:
                run = self._created(entry) or self._existing(entry)
            if run.info.status != "FINISHED" or self._lost(run, entry):
                fill(self.uri, run, entry)
                self.written.add(key)
            elif entry.edition.supersedes(edition_of(run)):
                retried(partial(add_files, self.uri, run, entry))
                self.written.add(key)
        journal.mark_sent(key, self.uri)
        if journal.entry(key).edition != entry.edition:  # it gained files meanwhile
            journal.mark_unsent(key, self.uri)
            return self.run_id(key, revive)
        return str(run.info.run_id)

    def _lost(self, run: Any, entry: Entry) -> bool:
        """Return whether a local store has the run, but no longer its files or its model's."""
        if entry.record.artifacts or not entry.record.model:
            return bool(entry.record.artifacts) and files_lost(self.uri, run.info.artifact_uri)
        models = models_of(self.uri, run)
        return any(files_lost(self.uri, model.artifact_location) for model in models)

    def _experiment(self, default: str) -> str:
        if default not in self.experiments:
            self.experiments[default] = _experiment_id(self.uri, *chosen_experiment(default))
        return self.experiments[default]

    def _runs(self, entry: Entry, view: int) -> list[Any]:
        """Return the runs with the entry's key, finished ones first."""
        within, query = self._experiment(entry.record.experiment), f"tags.`{KEY_TAG}`"
        if lacks_locally(self.uri, entry.record.key):
            return []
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
        tags = record.tags | {KEY_TAG: record.key, EDITION_TAG: str(entry.edition)}
        if parent := self.parents.get(entry.parent or ""):
            tags["mlflow.parentRunId"] = parent
        run = client.create_run(self._experiment(record.experiment), entry.made, tags, record.name)
        alike = partial(self._runs, entry, ViewType.ACTIVE_ONLY)
        return None if yielded(self.uri, alike, lambda: client.delete_run(run.info.run_id)) else run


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
    if experiment.tags.get(VIEW_TAG) not in (None, EXPERIMENT_TAGS[VIEW_TAG]):  # an older release's
        client.set_experiment_tag(experiment.experiment_id, VIEW_TAG, EXPERIMENT_TAGS[VIEW_TAG])
    return str(experiment.experiment_id)

"""Logging all that a run holds. Every step can be repeated without logging anything twice."""

import json
import re
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mlflow.entities import Dataset, DatasetInput, LoggedModelOutput, Metric, Param, RunTag
from mlflow.models import Model
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from innsight.base.runs import AUDITED_TAGS, NOTE_TAG, SOURCE_TAG, Record
from innsight.base.settings import fingerprint
from innsight.entry.tracking.client import connected, retried, yielded
from innsight.entry.tracking.journal import Entry
from innsight.entry.tracking.models import save_model
from innsight.entry.tracking.store import EDITION_TAG, METRICS, Edition

ORIGIN_TAGS = ("dataset", "leaky", "simulated")
MODEL_TAGS = (*ORIGIN_TAGS, "leaks", "doubts", "trained_on", "scored_rows", SOURCE_TAG, NOTE_TAG)
TYPES = {"number": "double", "date": "datetime"}  # any other kind of column holds text


def fill(uri: str, run: Any, entry: Entry) -> None:
    _set_status(uri, run, entry.record, "KILLED")  # true if this writer dies or fails
    states = chain([run], iter(partial(connected(uri).get_run, run.info.run_id), None))
    retried(lambda: _fill(uri, next(states), entry))


def _fill(uri: str, run: Any, entry: Entry) -> None:
    client, record, run_id = connected(uri), entry.record, run.info.run_id
    dataset = _dataset(record)
    model = _model(uri, run, record) if record.model else None
    of_model = {"model_id": model.model_id} if model else {}
    if of_model and dataset:
        of_model |= {"dataset_name": dataset.name, "dataset_digest": dataset.digest}
    metrics = [
        Metric(name, value, run.info.start_time, 0, **(of_model if name in METRICS else {}))
        for name, value in record.metrics.items()
    ]
    params = [Param(name, value) for name, value in record.params.items() if not run.data.params]
    client.log_batch(run_id, metrics, params)
    if dataset and not run.inputs.dataset_inputs:
        client.log_inputs(run_id, [DatasetInput(dataset)])
    if model and record.model:
        origin = {name: record.tags[name] for name in ORIGIN_TAGS if name in record.tags}
        about = Model(run_id=run_id, model_id=model.model_id, metadata=origin)
        with TemporaryDirectory() as scratch:
            save_model(folder := Path(scratch, "model"), Path(record.model), about)
            _upload(uri, folder, model.artifact_location)
            # MLflow reads runs:/ID/model from the run's files, or else from a model of that name.
            _upload(uri, Path(scratch), run.info.artifact_uri)
        client.finalize_logged_model(model.model_id, "READY")
        if not (run.outputs and run.outputs.model_outputs):
            client.log_outputs(run_id, [LoggedModelOutput(model.model_id, 0)])
    add_files(uri, run, entry)


def add_files(uri: str, run: Any, entry: Entry) -> None:
    """Send the run's files and finish it. Its note is renewed, unless somebody has edited that."""
    record, held = entry.record, edition_of(run)
    if record.artifacts:
        _upload(uri, Path(record.artifacts[0]).parent, run.info.artifact_uri)
    _set_status(uri, run, record, "FINISHED")
    if entry.edition != held:
        tags = [RunTag(EDITION_TAG, str(entry.edition))]
        for name in AUDITED_TAGS:
            if name in record.tags:
                tags.append(RunTag(name, record.tags[name]))
            elif name in run.data.tags:
                connected(uri).delete_tag(run.info.run_id, name)
        if NOTE_TAG in record.tags and fingerprint(run.data.tags.get(NOTE_TAG)) == held.note:
            tags.append(RunTag(NOTE_TAG, record.tags[NOTE_TAG]))
        connected(uri).log_batch(run.info.run_id, tags=tags)


def edition_of(run: Any) -> Edition:
    return Edition.parse(run.data.tags.get(EDITION_TAG))


def _upload(uri: str, folder: Path, address: str) -> None:
    get_artifact_repository(address, tracking_uri=uri).log_artifacts(str(folder))


def _set_status(uri: str, run: Any, record: Record, status: str) -> None:
    """A run that nobody timed gets no end, so that MLflow shows no duration."""
    if record.seconds is None:
        connected(uri).update_run(run.info.run_id, status)
    else:
        end = run.info.start_time + round(1000 * record.seconds)
        connected(uri).set_terminated(run.info.run_id, status, end)


def _dataset(record: Record) -> Any:
    if "dataset_digest" not in record.tags:
        return None
    name, digest = record.tags["dataset"], record.tags["dataset_digest"][:12]
    source = json.dumps({"uri": name})
    if not record.columns:
        return Dataset(name, digest, "local", source)
    schema = [
        {"type": TYPES.get(kind, "string"), "name": column, "required": False}
        for column, kind in record.columns.items()
    ]
    size = record.rows and {"num_rows": record.rows, "num_elements": record.rows * len(schema)}
    # MLflow keeps the first schema that a digest came with, and one table has many descriptions.
    digest += f"-{fingerprint([schema, size])[:4]}"
    described = json.dumps({"mlflow_colspec": schema})
    return Dataset(name, digest, "local", source, described, json.dumps(size) if size else None)


def models_of(uri: str, run: Any) -> list[Any]:
    query = f"source_run_id = '{run.info.run_id}'"
    return list(connected(uri).search_logged_models([run.info.experiment_id], query))


def _model(uri: str, run: Any, record: Record) -> Any:
    """Return the run's logged model, which is named after it. A run still RUNNING has none yet."""
    client, run_id, alike = connected(uri), run.info.run_id, partial(models_of, uri, run)
    name = re.sub(r"(.*) \(leaky\)$", r"LEAKY \1", record.name)  # lists cut off a name's end
    name = re.sub(r"[/:.%\"']", "_", f"{name[:200]} {run_id[:8]}")  # MLflow refuses these
    tags = {tag: record.tags[tag] for tag in MODEL_TAGS if tag in record.tags}
    begun = [] if run.info.status == "RUNNING" else alike()
    while not begun:
        made = client.create_logged_model(run.info.experiment_id, name, run_id, tags)
        gone = yielded(uri, alike, partial(client.delete_logged_model, made.model_id))
        begun = alike() if gone else [made]
    return begun[0]

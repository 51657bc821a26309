"""`innsight publish`, `register` and `ui`."""

import hashlib
import os
import re
import socket
import sys
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

import innsight
from innsight.base import workspace
from innsight.base.artifacts import Results
from innsight.base.commands import command
from innsight.base.results import Provenance
from innsight.base.runs import NOTE_TAG, Record
from innsight.base.settings import fingerprint, read_yaml
from innsight.entry.pipelines import CANCELLATIONS, RECOMMENDATIONS, REPORT, with_report
from innsight.entry.report import stale
from innsight.entry.stage import DVC
from innsight.entry.tracking import journal
from innsight.entry.tracking.registry import FORMS, fetched, registered
from innsight.entry.tracking.sending import Sender
from innsight.entry.tracking.store import (
    SERVERS,
    follow_move,
    latest_experiment,
    local_file,
    runs_page,
    shown,
    tracking_uri,
)
from innsight.entry.tracking.timings import timed
from innsight.errors import UserError
from innsight.recommend import saved_models
from innsight.recommend import stages as recommending
from innsight.recommend.model_file import is_recommender
from innsight.study.stages import MODEL_FOR_USE


def _publish_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "The store is MLFLOW_TRACKING_URI, or else the workspace's mlflow.db."


def keep_pulled() -> None:
    """Add the pipeline's runs to the journal, if its files are still those that dvc.lock names."""
    root = workspace.root()
    if not (root / "dvc.lock").is_file():
        return
    with suppress(KeyError, FileNotFoundError):
        for needed in read_yaml(root / "dvc.lock")["stages"]["track"]["deps"]:
            if needed["path"] == REPORT.path:  # `innsight report` rewrites it
                continue
            content = (root / needed["path"]).read_bytes()
            if hashlib.md5(content, usedforsecurity=False).hexdigest() != needed["md5"]:
                return
        results = Results(root)
        config = DVC.config_of("track", results)
        read = {file for stage in DVC.finish for file in stage.inputs}
        results = results.branch(read - {REPORT})  # which is then made anew, of this study alone
        for record, parent in CANCELLATIONS.runs(config, timed(CANCELLATIONS, config, results)):
            journal.keep(record, parent)


def keep_later_files() -> None:
    """Add to a study's run what commands such as `innsight audit` have since found of it."""
    results = Results(root := workspace.root())
    for pipeline in (CANCELLATIONS, RECOMMENDATIONS):
        if record := journal.study_in(root, [stage.outputs[0] for stage in pipeline.main]):
            others = stale(results, pipeline).keys()
            current = (stage for stage in pipeline.stages if not others & set(stage.outputs))
            own = results.branch(output for stage in current for output in stage.outputs)
            held = {Path(file).name for file in record.artifacts}
            if {Path(file).name for file in pipeline.logged() if file in own} - held:
                journal.keep(pipeline.presented(record, with_report(own), pipeline.summary(own)))


@command(_publish_arguments)
def publish(args: Namespace) -> None:
    """Send MLflow every run of this workspace that it lacks, once.

    That covers runs that waited for a server, a new or deleted store, results pulled with DVC, and
    what commands such as `innsight audit` have added to a study.
    """
    keep_pulled()
    keep_later_files()
    uri, keys = tracking_uri(), journal.keys()
    if not keys:
        raise UserError("There is nothing to publish. Run `innsight run` or `dvc repro` first.")
    sender = Sender(uri)
    failure = sender.send() or sender.send(tqdm(keys, "Publishing", delay=2), revive=False)
    if failure:
        raise UserError(f"{failure} The results are kept: run `innsight publish` again.")
    sent = len(sender.writer.written)
    print(f"Sent {sent} of this workspace's {len(keys)} runs to {shown(uri)}; it needs no others.")


def _register_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "source",
        nargs="?",
        metavar="RUN",
        help=f"a run's id, or {FORMS}. Default: the model that `innsight predict` uses here",
    )
    parser.add_argument(
        "--recommender", action="store_true", help="take the workspace's recommender"
    )
    parser.add_argument("--name", help="default: innsight, or innsight-recommend for a recommender")
    parser.add_argument("--alias", default="champion", help="default: %(default)s")


def _latest() -> str:
    """Publish the workspace's model for use, or else its evaluated one, and return the run's id."""
    root = workspace.root()
    model = innsight.Study.open(root).desk()
    model.require_no_late_column()
    for edit in model.stale_notes():
        if model.edits.certain and not model.newer:
            raise UserError(f"{edit} Nothing was registered.")
        print(edit, file=sys.stderr)
    keep_pulled()
    record = journal.study_in(model.study.folder or root)
    if record is None:
        raise UserError(
            "No run of this workspace has the results in metrics/. Run `innsight run` or "
            "`dvc repro` first, or give a run's id."
        )
    refitted = model.source.endswith(MODEL_FOR_USE.path.rpartition("/")[2])
    return _published(record, Path(model.source) if refitted else None, model.provenance)


def _latest_recommender() -> str:
    """Do as `_latest` for the recommender."""
    from innsight.entry.recommend import configured

    root = workspace.root()
    saved, record = saved_models.latest(root), journal.study_in(root, [recommending.SCORES])
    if record is None or recommending.MODEL not in Results(root):
        raise UserError(
            f"No run of this workspace has {recommending.SCORES} and its model. Run "
            "`innsight recommend` first, or give a run's id."
        )
    with suppress(UserError):  # the log need not be at hand
        config = configured({})
        if config.data and (edit := saved_models.staleness(saved, {"digest": config.digest})):
            print(f"{edit} recommend/params.yaml names {config.data}.", file=sys.stderr)
    refitted = not saved.header.made_from["cutoff"]
    return _published(record, Path(saved.source) if refitted else None, saved.header.provenance)


REFITTED = (
    "This is a study's model, fitted again with the latest outcomes too, so no rows were left to "
    "test it on. What follows is of the study, whose run is the parent of this model's."
)


def _published(record: Record, refitted: Path | None, provenance: Provenance) -> str:
    """Return the id of a study's run, or of the run of the model that was `refitted` from it."""
    if refitted:
        # The scores are the evaluated model's, so the refitted one gets a run without any.
        study, dates = record, " to ".join(provenance.trained_on or ())
        said = f"{REFITTED}\n\n{study.tags.get(NOTE_TAG, '')}"
        record = replace(
            study,
            key=fingerprint(["for use", study.key, dates]),
            name=f"{study.name}, refitted for use",
            metrics={},
            tags=study.tags | {"kind": "for use", "trained_on": dates, NOTE_TAG: said.strip()},
            seconds=None,
            artifacts=(),
            model=refitted,
        )
        journal.keep(record, study)
    return str(Sender(tracking_uri()).writer.run_id(record.key))


@command(_register_arguments)
def register(args: Namespace) -> None:
    """Register a model in MLflow, and move an alias to it. A leaky or stale model is refused.

    `innsight predict --model models:/NAME@ALIAS` and `mlflow models serve` then take it. To roll
    back, register an earlier version: `innsight register models:/innsight/1`.
    """
    print(register_model(args.source, args.name, args.alias, args.recommender))


def register_model(
    source: str | None = None,
    name: str | None = None,
    alias: str = "champion",
    recommender: bool = False,
) -> str:
    """Do what `innsight register` does, and return what it prints."""
    if name is not None and not re.fullmatch(r"[^/:@]+", name):
        raise UserError(f"--name {name}: a model's name cannot hold / : or @.")
    if not re.fullmatch(r"(?!latest$|v\d+$)[\w-]+", alias, re.ASCII | re.IGNORECASE):
        raise UserError(
            f"--alias {alias}: use letters, digits, - and _. MLflow keeps `latest` and "
            "v1, v2... for itself."
        )
    chosen = source or (_latest_recommender() if recommender else _latest())
    address = chosen if ":" in chosen else f"runs:/{chosen}/model"
    if source and not is_recommender(fetched(address)):
        innsight.Study.open(model=address).desk().require_no_late_column()
    name, version, before = registered(address, name, alias)
    moved = f" It was version {before}." if before not in (None, version) else ""
    return f"models:/{name}@{alias} is version {version}, from {address}.{moved}"


UNUSED = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_ENABLE_AI_GATEWAY": "false"}


def _ui_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=int, default=5000, help="default: %(default)s")


@command(_ui_arguments)
def ui(args: Namespace) -> None:
    """Open MLflow's pages for this workspace's store, on loopback only."""
    uri = tracking_uri()
    if uri.startswith(SERVERS):
        print(f"Runs go to the server in MLFLOW_TRACKING_URI. Open {shown(uri)} in a browser.")
        return
    page = ""
    if path := local_file(uri):
        if not path.exists():
            raise UserError(
                f"{path} does not exist. `innsight run` or `dvc repro` makes it, and "
                "`innsight publish` rebuilds it."
            )
        follow_move(path)
        page = runs_page(latest) if (latest := latest_experiment(path)) else ""
    try:
        socket.create_server(("127.0.0.1", args.port)).close()
    except (OSError, OverflowError):
        raise UserError(f"Port {args.port} is not free. Choose another with --port.") from None
    print(f"MLflow is starting. Ctrl-C stops it.\nhttp://127.0.0.1:{args.port}{page}", flush=True)
    serve = ["server", "--host", "127.0.0.1", "--port", str(args.port), "--workers", "1"]
    os.execve(
        sys.executable,
        [
            sys.executable,
            "-m",
            "mlflow",
            *serve,
            "--no-serve-artifacts",
            "--uvicorn-opts=--no-access-log",
        ],
        os.environ | UNUSED | {"MLFLOW_BACKEND_STORE_URI": uri},
    )

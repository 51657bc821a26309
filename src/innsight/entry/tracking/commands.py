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
from innsight.base.runs import Record
from innsight.base.settings import fingerprint, read_yaml
from innsight.entry.pipelines import CANCELLATIONS, REPORT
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
            if needed["path"] == REPORT.path:  # no run holds it, and `innsight report` rewrites it
                continue
            content = (root / needed["path"]).read_bytes()
            if hashlib.md5(content, usedforsecurity=False).hexdigest() != needed["md5"]:
                return
        results = Results(root)
        for record, parent in CANCELLATIONS.runs(DVC.config_of("track", results), results):
            journal.keep(record, parent)


@command(_publish_arguments)
def publish(args: Namespace) -> None:
    """Send MLflow every run of this workspace that it lacks, once.

    That covers runs that waited for a server, a new or deleted store, and results pulled with DVC.
    """
    keep_pulled()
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
    for note in model.stale_notes():
        if model.edits.certain:
            raise UserError(f"{note} Nothing was registered.")
        print(note, file=sys.stderr)
    keep_pulled()
    record = journal.study_in(root)
    if record is None:
        raise UserError(
            "No run of this workspace has the results in metrics/. Run `innsight run` or "
            "`dvc repro` first, or give a run's id."
        )
    refitted = model.source.endswith(MODEL_FOR_USE.path.rpartition("/")[2])
    return _published(record, root / MODEL_FOR_USE if refitted else None, model.provenance)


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
        if config.data and (note := saved_models.staleness(saved, {"digest": config.digest})):
            print(f"{note} recommend/params.yaml names {config.data}.", file=sys.stderr)
    refitted = not saved.header.made_from["cutoff"]
    return _published(record, Path(saved.source) if refitted else None, saved.header.provenance)


def _published(record: Record, refitted: Path | None, provenance: Provenance) -> str:
    """Return the id of a study's run, or of the run of the model that was `refitted` from it."""
    if refitted:
        # The scores are the evaluated model's, so the refitted one gets a run without any.
        study, dates = record, " to ".join(provenance.trained_on or ())
        record = replace(
            study,
            key=fingerprint(["for use", study.key, dates]),
            name=f"{study.name}, refitted for use",
            metrics={},
            tags=study.tags | {"kind": "for use", "trained_on": dates},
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
    if args.name is not None and not re.fullmatch(r"[^/:@]+", args.name):
        raise UserError(f"--name {args.name}: a model's name cannot hold / : or @.")
    if not re.fullmatch(r"(?!latest$|v\d+$)[\w-]+", args.alias, re.ASCII | re.IGNORECASE):
        raise UserError(
            f"--alias {args.alias}: use letters, digits, - and _. MLflow keeps `latest` and "
            "v1, v2... for itself."
        )
    source = args.source or (_latest_recommender() if args.recommender else _latest())
    address = source if ":" in source else f"runs:/{source}/model"
    if args.source and not is_recommender(fetched(address)):
        innsight.Study.open(model=address).desk().require_no_late_column()
    name, version, before = registered(address, args.name, args.alias)
    moved = f" It was version {before}." if before not in (None, version) else ""
    print(f"models:/{name}@{args.alias} is version {version}, from {address}.{moved}")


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

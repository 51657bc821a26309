"""Register a model in MLflow, and move an alias to it. A leaky or stale model is refused.

`innsight predict --model models:/NAME@ALIAS` and `mlflow models serve` then take it. To roll back,
register an earlier version: `innsight register models:/innsight/1`.
"""

import re
import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace

from innsight.entry import workspace
from innsight.entry.commands.publish import keep_pulled
from innsight.entry.config import fingerprint
from innsight.entry.tracking import journal
from innsight.entry.tracking.registry import FORMS, registered
from innsight.entry.tracking.sending import Sender
from innsight.entry.tracking.store import tracking_uri
from innsight.errors import UserError


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "source",
        nargs="?",
        metavar="RUN",
        help=f"a run's id, or {FORMS}. Default: the model that `innsight predict` uses here",
    )
    parser.add_argument("--name", default="innsight", help="default: %(default)s")
    parser.add_argument("--alias", default="champion", help="default: %(default)s")


def _latest() -> str:
    """Publish the workspace's model for use, or else its evaluated one, and return the run's id."""
    from innsight.entry.desk.model import FOR_USE, model_in_use

    root = workspace.root()
    model = model_in_use(None, root)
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
    if model.source.endswith(FOR_USE.rpartition("/")[2]):
        # The scores are the evaluated model's, so the refitted one gets a run without any.
        study, dates = record, " to ".join(model.about.get("trained_on") or ())
        record = replace(
            study,
            key=fingerprint(["for use", study.key, dates]),
            name=f"{study.name}, refitted for use",
            metrics={},
            tags=study.tags | {"kind": "for use", "trained_on": dates},
            artifacts=(),
            model=root / FOR_USE,
        )
        journal.keep(record, study)
    return str(Sender(tracking_uri()).writer.run_id(record.key))


def run(args: Namespace) -> None:
    if not re.fullmatch(r"[^/:@]+", args.name):
        raise UserError(f"--name {args.name}: a model's name cannot hold / : or @.")
    if not re.fullmatch(r"(?!latest$|v\d+$)[\w-]+", args.alias, re.ASCII | re.IGNORECASE):
        raise UserError(
            f"--alias {args.alias}: use letters, digits, - and _. MLflow keeps `latest` and "
            "v1, v2... for itself."
        )
    source = args.source or _latest()
    address = source if ":" in source else f"runs:/{source}/model"
    if args.source:
        from innsight.entry.desk.model import model_in_use

        model_in_use(address, workspace.root()).require_no_late_column()
    version, before = registered(address, args.name, args.alias)
    moved = f" It was version {before}." if before not in (None, version) else ""
    print(f"models:/{args.name}@{args.alias} is version {version}, from {address}.{moved}")

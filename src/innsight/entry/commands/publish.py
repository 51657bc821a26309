"""Send MLflow every run of this workspace that it lacks, once.

That covers runs that waited for a server, a new or deleted store, and results pulled with DVC.
"""

import hashlib
from argparse import ArgumentParser, Namespace
from contextlib import suppress

from tqdm import tqdm

from innsight.entry import workspace
from innsight.entry.composing import read_yaml
from innsight.entry.config import Config
from innsight.entry.results import Results
from innsight.entry.steps.report import REPORT
from innsight.entry.steps.track import pipeline_runs
from innsight.entry.tracking import journal
from innsight.entry.tracking.sending import Sender
from innsight.entry.tracking.store import shown, tracking_uri
from innsight.errors import UserError
from innsight.table.description import validated

SETTINGS = "data/settings/track.json"


def arguments(parser: ArgumentParser) -> None:
    parser.epilog = "The store is MLFLOW_TRACKING_URI, or else the workspace's mlflow.db."


def keep_pulled() -> None:
    """Add the pipeline's runs to the journal, if its files are still those that dvc.lock names."""
    root = workspace.root()
    if not (root / "dvc.lock").is_file():
        return
    with suppress(KeyError, FileNotFoundError):
        for needed in read_yaml(root / "dvc.lock")["stages"]["track"]["deps"]:
            if needed["path"] == REPORT:  # no run holds it, and `innsight report` rewrites it
                continue
            content = (root / needed["path"]).read_bytes()
            if hashlib.md5(content, usedforsecurity=False).hexdigest() != needed["md5"]:
                return
        results = Results(root)
        values = {key: value for key, value in results[SETTINGS].items() if key != "code"}
        for record, parent in pipeline_runs(validated(Config, values, SETTINGS), results, root):
            journal.keep(record, parent)


def run(args: Namespace) -> None:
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

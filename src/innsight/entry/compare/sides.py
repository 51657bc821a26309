"""A study as a git revision, a DVC experiment, an MLflow run or a folder holds it."""

import json
import logging
import re
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any

import yaml

from innsight.base import workspace
from innsight.base.artifacts import Artifact
from innsight.base.settings import flattened
from innsight.decisions.results import Threshold
from innsight.decisions.stages import THRESHOLD
from innsight.entry import stage
from innsight.entry.tracking import journal
from innsight.entry.tracking.registry import downloaded, reading, run_of
from innsight.errors import UserError
from innsight.study.report import SETTINGS, parameters, setting_words
from innsight.study.results import Scores
from innsight.study.stages import PREDICTIONS, SCORES

if TYPE_CHECKING:
    import pandas as pd

    from innsight.entry.api import Study

FILES: tuple[Artifact[Any], ...] = (SCORES, THRESHOLD, PREDICTIONS)
RUN = re.compile(r"(?:runs:/)?([0-9a-f]{32})(?:/model)?")


@dataclass(frozen=True)
class Side:
    name: str
    scores: Scores
    threshold: Threshold
    predictions: "pd.DataFrame"
    settings: dict[str, str] | None  # as they are typed; None where they are not known
    description: dict[str, Any] = field(default_factory=dict)  # by dotted key; only in a revision
    code: dict[str, str] = field(default_factory=dict)  # each stage's hash; only in a revision
    commit: str | None = None
    stale: bool = False  # params.yaml was changed and the pipeline not run
    refitted: bool = False  # it was named by its model for use


def side(name: str) -> Side:
    """Return the study that `name` stands for: a revision before a folder of the same name."""
    if run := RUN.fullmatch(name):
        return _run(name, run[1])
    if name.startswith("models:/"):
        return replace(_run(name, run_of(name)), name=name)
    folder = workspace.root() if name == "workspace" else Path(name)
    if name == "workspace" and not (folder / SCORES).is_file():
        raise UserError(
            f"{folder} has no results to compare. Run `dvc repro` or `innsight run` first, or "
            "name a second study."
        )
    if name != "workspace" and (revision := _revision(name)):
        return revision
    if (folder / SCORES).is_file():
        return _folder(name, folder)
    raise UserError(
        f"{name} is no git revision, DVC experiment, MLflow run id or model, or folder of results. "
        "`git log`, `dvc exp list` and `innsight ui` list them; `workspace` is the results here."
    )


def side_of(name: str, study: "Study") -> Side:
    """Return a study that is in memory, or has been opened."""
    from innsight.entry.opened import OpenedStudy

    settings = None if isinstance(study, OpenedStudy) else parameters(study.config)
    return Side(name, study.scores, study.threshold, study.result(PREDICTIONS), settings)


def _files(name: str, read: Callable[[str], bytes]) -> list[Any]:
    return [file.parse(read(file.path), f"{name}: {file}") for file in FILES]


def _typed(values: dict[str, Any]) -> dict[str, str]:
    return setting_words(values["dataset"]["name"], {k: values[k] for k in SETTINGS if k in values})


def _run(name: str, run_id: str) -> Side:
    with reading() as client:
        run = client.get_run(run_id)
        if refitted := run.data.tags.get("kind") == "for use":
            run = client.get_run(run_id := run.data.tags["mlflow.parentRunId"])
        held = {file.path for file in client.list_artifacts(run_id)}
        if not held.issuperset(Path(file).name for file in FILES):
            raise UserError(
                f"Run {run_id} ({run.info.run_name}) holds no predictions of cancellations. "
                "Choose a study or a sweep's cell."
            )
        scores, threshold, predictions = _files(
            name, lambda file: downloaded(run.info.artifact_uri, Path(file).name)
        )
    label, commit = f"{run.info.run_name} ({run_id[:8]})", run.data.tags.get("git_commit")
    params = dict(run.data.params)
    return Side(label, scores, threshold, predictions, params, commit=commit, refitted=refitted)


def _folder(name: str, folder: Path) -> Side:
    scores, threshold, predictions = _files(name, lambda file: (folder / file).read_bytes())
    record = journal.study_in(folder)
    return Side(name, scores, threshold, predictions, record.params if record else None)


def _revision(name: str) -> Side | None:
    """Return the study of a commit or experiment, from DVC's cache or else its remote."""
    from dvc.api import DVCFileSystem
    from dvc.exceptions import DvcException
    from dvc.repo import Repo
    from dvc.scm import RevError, SCMError, resolve_rev

    logging.getLogger("dvc").setLevel(logging.CRITICAL)
    root = workspace.root()
    with ExitStack() as opened:
        try:
            repo = opened.enter_context(Repo(str(root)))
            commit = resolve_rev(repo.scm, name)
        except (RevError, SCMError, DvcException):
            return None
        inside = PurePosixPath("/", *root.relative_to(repo.root_dir).parts)
        # Opened by revision, it would take git's root for DVC's, and miss a subfolder's cache.
        try:
            opened.enter_context(repo.switch(commit))
        except DvcException:
            raise UserError(f"{name} holds no folder {root.name}. Name a later revision.") from None
        return _committed(name, commit, DVCFileSystem(repo, skip_instance_cache=True), inside)


def _committed(name: str, commit: str, files: Any, inside: PurePosixPath) -> Side:
    def read(file: str) -> bytes:
        try:
            return bytes(files.cat_file(str(inside / file)))
        except Exception as error:  # each kind of remote has its own, and may quote credentials
            raise UserError(
                f"{name}: {file} is not at hand ({type(error).__name__}). Whoever made that commit "
                "should run `dvc repro`, commit dvc.lock and `dvc push`; `dvc fetch` tests the "
                "remote from here."
            ) from None

    lock = yaml.safe_load(read("dvc.lock"))["stages"]
    ran_with = lock.get("configure", {}).get("params", {}).get("params.yaml")
    scores, threshold, predictions = _files(name, read)
    stages = {
        Path(file).stem: json.loads(read(file))
        for file in files.ls(str((inside / stage.DVC.settings_of("track")).parent), detail=False)
        if file.endswith(".json")
    }
    return Side(
        name,
        scores,
        threshold,
        predictions,
        _typed(stages["track"]),
        dict(flattened(stages["track"]["dataset"])),
        {each: values["code"] for each, values in stages.items()},
        commit,
        stale=ran_with != yaml.safe_load(read("params.yaml")),
    )

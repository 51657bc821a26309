"""What has been edited since a study was made: its costs, other settings, description or table.

A study is held against what the same command would use today. So a word that was typed for it is
no edit, and gives way only where params.yaml has been edited at that very key.
"""

import hashlib
import os
import shlex
from collections.abc import Collection, Mapping
from contextlib import chdir, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from innsight.ablation.stages import ABLATION
from innsight.base import workspace
from innsight.base.artifacts import Artifact, Results
from innsight.base.results import FORMAT, Value, plain
from innsight.base.settings import as_word, fingerprint, flattened, read_yaml, validated
from innsight.decisions.stages import BLIND, GROUPS, THRESHOLD
from innsight.desk.edits import UNFINISHED, Edits
from innsight.entry.config import settings, workspace_words
from innsight.entry.pipelines import CANCELLATIONS, Config
from innsight.entry.report import REPRICED, stale
from innsight.errors import UserError
from innsight.overbooking.stages import BACKTEST, REQUESTS
from innsight.study.stages import FIT, MODEL
from innsight.table.description import Description
from innsight.table.source import is_described, load_description, table_digest


class Command(Value):
    """How `innsight run` was asked for a study."""

    provenance: dict[str, int]
    study: str  # a hash of its results
    run_in: str  # the folder, from the study's
    typed: dict[str, str]  # overrides
    params: dict[str, str]  # what params.yaml said at the time
    settings: dict[str, Any]


# No result: DVC and MLflow never see it, as it may hold paths.
COMMAND = Artifact("data/command.json", Command)
PIPELINE = Artifact("data/settings/track.json", dict)
DECIDE_THE_MODEL = (
    "dataset", "dedupe", "boundary", "split", "features", "model", "training", "seed",
)  # fmt: skip
# Settings that decide no model, by the result through which they reach the page.
FURTHER: dict[Artifact[Any], tuple[str, ...]] = {
    ABLATION: ("ablation",),
    BACKTEST: ("books", "walk_cap"),
}
FITTING = ("ingest", "dedupe", "boundary", "split", "gate", "train", "evaluate")
# Of a description, what changes no number. Its files count through their digests.
REMARKS = {
    **dict.fromkeys(("file", "download", "credit"), True),
    "columns": {"__all__": {"reason"}},
    "features": {"__all__": {"join", "sha256"}},
}


def _identity(study: Results) -> str:
    return fingerprint(plain([study[FIT], study[THRESHOLD]]))


def record_command(results: Results, config: Config, typed: Mapping[str, Any], out: Path) -> None:
    """Add to a finished study how it was asked for, and what params.yaml said at the time."""
    choices, deeper = workspace_words()
    results[COMMAND] = Command(
        provenance={"format": FORMAT},
        study=_identity(results),
        run_in=os.path.relpath(Path.cwd(), out.resolve()),
        typed={key: str(getattr(word, "name", word)) for key, word in typed.items()},
        params=choices | deeper,
        settings=config.values(*Config.model_fields),
    )


def edits_since(folder: Path, keys: Collection[str] = DECIDE_THE_MODEL) -> Edits:
    """Return what has changed in these settings, and in the table, since the study in `folder`.

    A table that is not at hand counts as unchanged, and nothing is downloaded.
    """
    folder = folder.resolve()
    study = Results(folder)
    if FIT not in study or THRESHOLD not in study:  # DVC clears what a stage is to write
        return Edits([UNFINISHED] if PIPELINE in study else [])
    edits = _since_command(folder, study, keys)
    if edits is None and workspace.is_workspace(folder):
        with chdir(folder):
            edits = _since_pipeline(folder, study, keys) or _since_unknown(study)
    return edits or _since_unknown(study)


def _since_command(folder: Path, study: Results, keys: Collection[str]) -> Edits | None:
    """Return the edits since `innsight run`, if that made the study and its workspace is here."""
    if COMMAND not in study or (command := study[COMMAND]).study != _identity(study):
        return None
    if not (folder / command.run_in).is_dir():
        return None
    then, typed = validated(Config, command.settings, COMMAND.path), dict(command.typed)
    with chdir(folder / command.run_in):
        choices, deeper = workspace_words()
        if bool(choices) != bool(command.params):
            return None
        for key, word in (choices | deeper).items():
            if word != command.params.get(key) and (key in typed or key.startswith("costs.")):
                typed[key] = word
        if typed.get("data") == "null":
            del typed["data"]
        moved = "dataset" in typed and not is_described(typed["dataset"])
        edits = _between(then, settings(typed | ({"dataset": then.dataset} if moved else {})), keys)
        if folder != workspace.root():
            typed["out"] = os.path.relpath(folder)
    return replace(edits, remedy=shlex.join(["innsight", "run", *map("=".join, typed.items())]))


def _since_pipeline(folder: Path, study: Results, keys: Collection[str]) -> Edits | None:
    """Return the edits since `dvc repro`, if that made the study, here or on another machine."""
    if PIPELINE not in study:
        return None
    try:
        then = validated(
            Config, {k: v for k, v in study[PIPELINE].items() if k != "code"}, PIPELINE.path
        )
    except UserError:  # an earlier release took a setting that this one refuses
        return None
    lock = folder / "dvc.lock"
    stages = read_yaml(lock).get("stages", {}) if lock.is_file() else {}

    def as_locked(part: str, *names: str) -> bool:
        return all(
            hashlib.md5(path.read_bytes(), usedforsecurity=False).hexdigest() == file["md5"]
            for name in names
            for file in stages.get(name, {}).get(part, ())
            if (path := folder / file["path"]).suffix == ".json" and path.is_file()
        )

    if {"train", "threshold"} <= stages.keys() and as_locked("outs", "train", "threshold"):
        # `configure` runs first, so after a failure the settings' files are newer than the model.
        unfinished = [] if as_locked("deps", *FITTING) else [UNFINISHED]
    elif _differences(_known(study), _known_of(then)):
        return None
    else:  # git has moved dvc.lock on, and DVC's files have not followed
        unfinished = []
    edits = _between(then, settings({}), keys)
    return replace(edits, changes=[*edits.changes, *unfinished])


def _since_unknown(study: Results) -> Edits:
    """Return how a study that kept no command differs from a workspace with its dataset."""
    if not workspace.is_workspace(workspace.root()):
        return Edits()
    config, provenance = settings({}), study[FIT].provenance
    if provenance.dataset.removesuffix(" (simulated)") != config.dataset.name:
        return Edits()
    changes = _table_changes(provenance.digest, config)
    changes += _differences(_known(study), _known_of(config) | {"digest": provenance.digest})
    if MODEL in study:
        rows = study[MODEL].pipeline["rows"]
        changes += _differences(_described(rows.described()), _described(config.dataset))
        changes += _side_table_changes(rows.described(), config.dataset)
    return Edits(changes, certain=False)


def _known(study: Results) -> dict[str, Any]:
    """Return the settings that the results themselves state."""
    fit, costs = study[FIT], study[THRESHOLD].costs
    return {"digest": fit.provenance.digest, "model": fit.model, "costs": dict(costs)}


def _known_of(config: Config) -> dict[str, Any]:
    return {"digest": config.digest, "model": config.model.name, "costs": dict(config.costs)}


def _described(description: Description) -> dict[str, Any]:
    return {"dataset": description.model_dump(mode="json", exclude=REMARKS)}  # type: ignore[arg-type]


def _differences(then: Mapping[str, Any], now: Mapping[str, Any]) -> list[str]:
    old, new = dict(flattened(then)), dict(flattened(now))
    return [
        f"{key.removesuffix('.name')} went from {as_word(old.get(key))} to {as_word(new.get(key))}"
        for key in old | new
        if old.get(key) != new.get(key)
    ]


def _table_changes(digest: str, config: Config) -> list[str]:
    with suppress(UserError):
        at_hand = config.dataset.model_copy(update={"download": None})
        if not at_hand.simulate and table_digest(at_hand, config.data) != digest:
            return ["the table has changed"]
    return []


def _side_table_changes(then: Description, now: Description) -> list[str]:
    digests = {name: join.sha256 for name, join in then.side_tables().items()}
    return [
        f"the side table of {name} has changed"
        for name, join in now.side_tables().items()
        if name in digests and join.sha256 not in (None, digests[name])
    ]


def _between(then: Config, now: Config, keys: Collection[str]) -> Edits:
    old, new = (config.values(*keys) | _described(config.dataset) for config in (then, now))
    table = _table_changes(then.digest, now)
    changes = table + _side_table_changes(then.dataset, now.dataset) + _differences(old, new)
    return Edits(changes, now.costs, now.dataset, None if table else then.digest)


def description_today(
    trained: Description, digest: str, edits: Edits, chosen: Description
) -> Description:
    """Return what the workspace now says of the table that a model learnt from.

    `chosen` is the description that params.yaml names.
    """
    if edits.description and (edits.description.name == trained.name or edits.digest == digest):
        return edits.description
    if chosen.name == trained.name:
        return chosen
    return load_description(trained.name) if is_described(trained.name) else trained


def _apply_new_costs(results: Results, edits: Edits) -> list[str]:
    """Price the saved predictions and forecasts anew, in memory, and return what to say of it."""
    if edits.costs is None or edits.costs == results[THRESHOLD].costs:
        return []
    if not edits.allow_repricing(results):
        return [f"STALE: the costs have been edited since. Apply them with `{edits.remedy}`."]
    stages, walk_cap, outdated = ["threshold"], None, stale(results)

    def is_current(result: Artifact[Any], rows: Artifact[Any]) -> bool:
        return result in results and rows in results and result not in outdated

    if is_current(GROUPS, BLIND) and not edits.changes:
        stages.append("groups")
    if is_current(BACKTEST, REQUESTS):
        stages, walk_cap = [*stages, "backtest"], results[BACKTEST].walk_cap
    values: dict[str, Any] = {"dataset": edits.description, "costs": edits.costs}
    for name in stages:
        CANCELLATIONS[name].run(Config.model_construct(**values, walk_cap=walk_cap), results)
    return [f"{REPRICED} `{edits.remedy}` renews the other files under metrics/."]


def brought_up_to_date(folder: Path) -> tuple[Results, list[str]]:
    """Return a folder's results at today's costs, and notes on all that has been edited since."""
    results = Results(folder)
    further = (key for artifact, keys in FURTHER.items() if artifact in results for key in keys)
    edits = edits_since(folder, (*DECIDE_THE_MODEL, *further))
    return results, [*edits.notes(), *_apply_new_costs(results, edits)]

"""A study's settings: params.yaml, then conf/, then the command line."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import Field

from innsight.entry import workspace
from innsight.entry.composing import composed, params_words
from innsight.entry.descriptions import load_description
from innsight.entry.source import table_digest
from innsight.errors import UserError
from innsight.study.ablation_settings import Ablation
from innsight.study.books.settings import Books
from innsight.study.cost_settings import Costs
from innsight.study.parameters import checked_parameters
from innsight.study.settings import Boundary, Dedupe, Features, Model, Split, Training
from innsight.table.description import Description, Strict, validated


class Settings(Strict):
    """A pipeline's settings, of which each step sees a part."""

    def values(self, *keys: str) -> dict[str, Any]:
        """Return these settings as plain JSON values."""
        return self.model_dump(mode="json", include=set(keys))


class Config(Settings):
    """Everything that decides a result. A DVC stage receives only the keys that it declares."""

    dataset: Description
    data: str | None
    digest: str  # SHA-256 of the table
    dedupe: Dedupe
    boundary: Boundary
    split: Split
    features: Features
    model: Model
    training: Training
    costs: Costs
    ablation: Ablation
    books: Books
    walk_cap: float | None = Field(gt=0, lt=1)
    seed: int = Field(ge=0, lt=2**31)


def fingerprint(values: Any) -> str:
    """Return a short hash of JSON values."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]


def out_folder(words: dict[str, str]) -> Path:
    """Take `out` from `words`, and return the folder that gets metrics/ and data/."""
    return Path(words.pop("out")).expanduser() if "out" in words else workspace.root()


def workspace_words() -> tuple[dict[str, str], dict[str, str]]:
    """Return the choices and the deeper settings of params.yaml. Outside a workspace, none."""
    root = workspace.root()
    return params_words(root / "params.yaml") if workspace.is_workspace(root) else ({}, {})


def _with_the_workspaces(typed: Mapping[str, str]) -> dict[str, str]:
    """Return `typed` over params.yaml, less its words for a choice that has been replaced."""
    choices, deeper = workspace_words()
    own, words = choices | deeper, dict(typed)
    preset = words.pop("experiment", own.pop("experiment", "null"))
    if preset != "null":  # it makes the choices
        return ({} if "experiment" in typed else deeper) | words | {"experiment": preset}
    changed = tuple(f"{key}." for key, word in words.items() if own.get(key) != word)
    if "dataset." in changed or own.get("data") == "null":
        own.pop("data", None)
    return {key: word for key, word in own.items() if not key.startswith(changed)} | words


def settings(typed: Mapping[str, str], described: Description | None = None) -> Config:
    """Return the validated settings, with `typed` words over the workspace's own, but no digest.

    `described` stands in for the description that they name.
    """
    words = _with_the_workspaces(typed)
    # Paths and a description's keys are users' text, which Hydra's grammar would refuse or expand.
    data, dataset = words.pop("data", None), words.pop("dataset", None)
    edits = [key for key in words if key.lstrip("+").startswith("dataset.")]
    overrides = {key.split(".", 1)[1]: words.pop(key) for key in edits}
    values = composed("config", words)
    description = described or load_description(dataset or values["dataset"], overrides)
    values |= {"dataset": description, "data": data, "digest": ""}
    return validated(Config, values, "settings")


def configured(typed: Mapping[str, str]) -> Config:
    """Return the `settings` with the digest of their table, which is downloaded if need be."""
    config = settings(typed)
    checked_parameters(config.model.name, config.model.model_extra or {})
    if "name" not in config.model.model_fields_set:
        raise UserError("The model's file in conf/model/ needs a family, such as `name: lightgbm`.")
    return config.model_copy(update={"digest": table_digest(config.dataset, config.data)})

"""A study's settings: params.yaml, then conf/, then the command line."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import Field

from innsight.entry import workspace
from innsight.entry.composing import as_word, composed, flattened, read_yaml
from innsight.entry.descriptions import load_description
from innsight.entry.source import table_digest
from innsight.study.ablation_settings import Ablation
from innsight.study.books.settings import Books
from innsight.study.cost_settings import Costs
from innsight.study.settings import Boundary, Dedupe, Features, Model, Split, Training
from innsight.table.description import Description, Strict, validated


class Config(Strict):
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

    def values(self, *keys: str) -> dict[str, Any]:
        """Return these settings as plain JSON values."""
        return self.model_dump(mode="json", include=set(keys))


def fingerprint(values: Any) -> str:
    """Return a short hash of JSON values."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]


def out_folder(words: dict[str, str]) -> Path:
    """Take `out` from `words`, and return the folder that gets metrics/ and data/."""
    return Path(words.pop("out")).expanduser() if "out" in words else workspace.root()


def _workspace_words(typed: Mapping[str, str]) -> dict[str, str]:
    """Return params.yaml as words, less those that belong to a choice that `typed` replaces."""
    if workspace.settings_folder() != workspace.root():
        return {}
    params = read_yaml(workspace.root() / "params.yaml")
    deeper = params.pop("set", None) or {}
    words = {key: as_word(value) for key, value in (*flattened(params), *flattened(deeper))}
    if typed.get("experiment", "null") != "null":
        return {}
    if (words | dict(typed)).get("experiment", "null") != "null":  # a preset makes the choices
        chosen = set(dict(flattened(params))) - {"experiment"}
        return {key: word for key, word in words.items() if key not in chosen}
    changed = tuple(f"{key}." for key, word in typed.items() if words.get(key) != word)
    if "dataset." in changed or words.get("data") == "null":
        words.pop("data", None)
    return {key: word for key, word in words.items() if not key.startswith(changed)}


def settings(typed: Mapping[str, str]) -> Config:
    """Return the validated settings, with `typed` words over the workspace's own, but no digest."""
    words = _workspace_words(typed) | dict(typed)
    if words.get("experiment") == "null":
        del words["experiment"]
    # Paths and a description's keys are users' text, which Hydra's grammar would refuse or expand.
    data, dataset = words.pop("data", None), words.pop("dataset", None)
    edits = [key for key in words if key.lstrip("+").startswith("dataset.")]
    overrides = {key.split(".", 1)[1]: words.pop(key) for key in edits}
    values = composed("config", words)
    description = load_description(dataset or values["dataset"], overrides)
    values |= {"dataset": description, "data": data, "digest": ""}
    return validated(Config, values, "settings")


def configured(typed: Mapping[str, str]) -> Config:
    """Return the `settings` with the digest of their table, which is downloaded if need be."""
    config = settings(typed)
    return config.model_copy(update={"digest": table_digest(config.dataset, config.data)})

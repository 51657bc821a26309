"""The recommender's settings: recommend/params.yaml, then conf/, then the command line."""

from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import Any

from pydantic import Field

from innsight.entry import workspace
from innsight.entry.composing import composed, params_words, read_yaml
from innsight.entry.config import Settings, fingerprint
from innsight.entry.results import FORMAT
from innsight.entry.source import file_digest, given
from innsight.errors import UserError
from innsight.study.recommend.settings import Boundary, Family, Models, Preparing
from innsight.table.description import Simulate, validated
from innsight.table.searches.description import LogDescription

# Paths are users' text, and the others name groups of the main configuration: Hydra sees neither.
PLAIN = ("data", "destinations", "dataset", "model", "boundary", "cutoff")

LOG = ("dataset", "simulate", "digest")
PERIOD = (*LOG, "cutoff", "test_share", "preparing")
MODEL = ("model", *Models.model_fields)
# A step sees these keys of the settings and no others, so DVC can rerun it when just they change.
NEEDS: dict[str, tuple[str, ...]] = {
    "ingest": (*LOG, "data", "destinations"),
    "prepare": (*PERIOD, "boundary"),
    "train": ("dataset", "boundary", *MODEL),
    "evaluate": ("dataset", "boundary", "seed"),
    "ablate": (*PERIOD, *MODEL),
    "track": (*PERIOD, "boundary", *MODEL),
}
STUDY = ("ingest", "prepare", "train", "evaluate")


class RecommendConfig(Models, Settings):
    dataset: LogDescription
    data: str | None
    destinations: str | None
    simulate: Simulate | None  # None where there is a file
    digest: str  # of the log and the destinations' features
    cutoff: date | None
    test_share: float = Field(gt=0, lt=1)
    model: Family
    boundary: Boundary
    preparing: Preparing

    def about(self) -> dict[str, Any]:
        """Return the log behind a result."""
        simulated = self.simulate is not None
        name = "simulated searches" if simulated else self.dataset.name
        return {"format": FORMAT, "dataset": name, "simulated": simulated, "digest": self.digest}


def step_module(step: str) -> str:
    return f"innsight.entry.recommend.steps.{step}"


def workspace_words() -> dict[str, str]:
    path = workspace.root() / "recommend" / "params.yaml"
    if workspace.settings_folder() != workspace.root() or not path.is_file():
        return {}
    choices, deeper = params_words(path)
    return choices | deeper


def _description(dataset: str) -> LogDescription:
    named = workspace.settings_folder() / "conf" / "recommend" / f"{dataset}.yaml"
    path = named if named.is_file() else given("dataset", dataset)
    return validated(LogDescription, {"name": path.stem} | read_yaml(path), str(path))


def _digest(config: RecommendConfig) -> str:
    if config.simulate is None:
        files = config.values("data", "destinations").items()
        return fingerprint([file_digest(given(key, word)) for key, word in files if word])
    if config.destinations:
        raise UserError(f"destinations={config.destinations}: add data=PATH, the log it describes.")
    code = workspace.PACKAGE / Path("table", "searches", "simulate.py")
    return fingerprint([config.values("simulate"), file_digest(code)])


def configured(typed: Mapping[str, str]) -> RecommendConfig:
    """Return the validated settings, with `typed` words over the workspace's own."""
    words = workspace_words() | dict(typed)
    plain = {key: words.pop(key) for key in PLAIN if key in words}
    values = composed("recommend", words)
    values |= {key: None if word == "null" else word for key, word in plain.items()}
    values |= {"dataset": _description(str(values["dataset"])), "digest": ""}
    if values["data"] is not None:
        values["simulate"] = None
    config = validated(RecommendConfig, values, "settings")
    return config.model_copy(update={"digest": _digest(config)})

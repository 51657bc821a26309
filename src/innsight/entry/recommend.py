"""The recommender's pipeline: its settings from files, and its DVC stages."""

import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from innsight.base import workspace
from innsight.base.settings import fingerprint, read_yaml, validated
from innsight.entry.config import composed, params_words
from innsight.entry.pipelines import RECOMMENDATIONS
from innsight.entry.stage import DvcPipeline, track_stage
from innsight.errors import UserError
from innsight.recommend.settings import RecommendConfig
from innsight.recommend.stages import SCORES
from innsight.table.searches.description import LogDescription
from innsight.table.source import file_digest, given

# Paths are users' text, and the others name groups of the main configuration: Hydra sees neither.
PLAIN = ("data", "destinations", "dataset", "model", "boundary", "cutoff")


def workspace_words() -> dict[str, str]:
    path = workspace.root() / "recommend" / "params.yaml"
    if workspace.settings_folder() != workspace.root() or not path.is_file():
        return {}
    choices, deeper = params_words(path, RecommendConfig)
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
    values = composed("recommend", words, RecommendConfig)
    values |= {key: None if word == "null" else word for key, word in plain.items()}
    values |= {"dataset": _description(str(values["dataset"])), "digest": ""}
    if values["data"] is not None:
        values["simulate"] = None
    config = validated(RecommendConfig, values, "settings")
    return config.model_copy(update={"digest": _digest(config)})


class RecommenderPipeline(DvcPipeline):
    def start(self) -> None:
        """Put the stages in recommend/dvc.yaml and run them. If one fails, take them out."""
        folder, status = workspace.root() / "recommend", 1
        shutil.copyfile(folder / "stages.yaml", folder / "dvc.yaml")
        try:
            status = subprocess.call([sys.executable, "-m", "dvc", "repro", folder / "dvc.yaml"])
        finally:
            if status:
                shutil.copyfile(folder / "start.yaml", folder / "dvc.yaml")
        sys.exit(status)


stage = RecommenderPipeline(
    RECOMMENDATIONS,
    lambda: configured({}),
    [track_stage(RECOMMENDATIONS, "innsight.entry.tracking.track:run_track")],
    "recommend",
    "from innsight.entry.recommend import stage",
    "recommend/",
    metrics=[SCORES],
)

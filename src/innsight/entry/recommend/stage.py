"""Running the recommender's steps as DVC stages."""

import shutil
import subprocess
import sys

from innsight.entry import stage, workspace
from innsight.entry.exits import user_errors
from innsight.entry.recommend.config import (
    NEEDS,
    RecommendConfig,
    configured,
    step_module,
)
from innsight.entry.startup import speak_utf8

SETTINGS = "data/recommend/settings"


def start() -> None:
    """Put the stages in recommend/dvc.yaml and run them. Unless they all finish, take them out."""
    folder, status = workspace.root() / "recommend", 1
    shutil.copyfile(folder / "stages.yaml", folder / "dvc.yaml")
    try:
        status = subprocess.call([sys.executable, "-m", "dvc", "repro", folder / "dvc.yaml"])
    finally:
        if status:
            shutil.copyfile(folder / "start.yaml", folder / "dvc.yaml")
    sys.exit(status)


def configure() -> None:
    speak_utf8()
    with user_errors():
        config = configured({})
        stage.write_settings(config, NEEDS, step_module, SETTINGS)


def run(step: str) -> None:
    stage.run(step, RecommendConfig, step_module, SETTINGS)

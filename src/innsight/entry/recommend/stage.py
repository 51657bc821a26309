"""Running the recommender's steps as DVC stages."""

from innsight.entry import stage
from innsight.entry.exits import user_errors
from innsight.entry.recommend.config import NEEDS, RecommendConfig, configured, step_module

SETTINGS = "data/recommend/settings"


def configure() -> None:
    with user_errors():
        stage.write_settings(configured({}), NEEDS, step_module, SETTINGS)


def run(step: str) -> None:
    stage.run(step, RecommendConfig, step_module, SETTINGS)

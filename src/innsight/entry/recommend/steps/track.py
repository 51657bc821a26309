"""Publish the recommender's results to MLflow unless they are there already."""

from innsight.entry import workspace
from innsight.entry.recommend.config import RecommendConfig
from innsight.entry.recommend.records import runs
from innsight.entry.recommend.summary import closing_lines
from innsight.entry.results import Results
from innsight.entry.tracking.sending import publish_now


def run(config: RecommendConfig, results: Results) -> None:
    print(closing_lines(results), flush=True)
    publish_now(runs(config, results, workspace.root()))

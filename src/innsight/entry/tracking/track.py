"""The last stage of each pipeline: it says what was found, and publishes what MLflow lacks."""

from pathlib import Path

from innsight.base import workspace
from innsight.base.artifacts import Results
from innsight.base.settings import Settings
from innsight.entry.api import onward
from innsight.entry.pipelines import CANCELLATIONS, HEADLINE, RECOMMENDATIONS, REPORT
from innsight.entry.staleness import COMMAND
from innsight.entry.tracking.sending import publish_now
from innsight.entry.tracking.timings import timed


def run_track(config: Settings, results: Results) -> None:
    pipeline = CANCELLATIONS if isinstance(config, CANCELLATIONS.config) else RECOMMENDATIONS
    summary = pipeline.summary(results)
    print(summary, flush=True)
    if pipeline is CANCELLATIONS:
        (workspace.root() / COMMAND).unlink(missing_ok=True)  # the study is the pipeline's now
        results[HEADLINE] = dict(summary.headline)
        print(onward(Path(), REPORT in results), flush=True)
    publish_now(pipeline.runs(config, timed(pipeline, config, results)))

"""Publish the study and its ablation to MLflow, unless they are there already."""

from pathlib import Path

from innsight.entry import workspace
from innsight.entry.config import Config
from innsight.entry.results import Results
from innsight.entry.staleness import COMMAND
from innsight.entry.summary import HEADLINE, closing_lines, headline
from innsight.entry.tracking.ablation import ablation_records
from innsight.entry.tracking.record import study_record
from innsight.entry.tracking.sending import Family, publish_now
from innsight.entry.waterfall import ABLATION


def pipeline_runs(config: Config, results: Results, folder: Path) -> list[Family]:
    """Return the runs of the pipeline whose files are under `folder`."""
    runs: list[Family] = [(study_record(config, results, folder), None)]
    if ABLATION in results and results[ABLATION]["about"]["digest"] == config.digest:
        parent, children = ablation_records(config, results, folder)
        runs += [(child, parent) for child in children]
    return runs


def run(config: Config, results: Results) -> None:
    (workspace.root() / COMMAND).unlink(missing_ok=True)  # the study is the pipeline's now
    results[HEADLINE] = headline(results)
    print(closing_lines(results), flush=True)
    publish_now(pipeline_runs(config, results, workspace.root()))

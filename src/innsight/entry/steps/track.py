"""Publish the study to MLflow unless it is there already."""

from innsight.entry import workspace
from innsight.entry.config import Config
from innsight.entry.results import Results
from innsight.entry.summary import HEADLINE, closing_lines, headline
from innsight.entry.tracking.record import study_record
from innsight.entry.tracking.store import holds_locally, tracking_uri


def run(config: Config, results: Results) -> None:
    results[HEADLINE] = headline(results)
    record, uri = study_record(config, results, workspace.root()), tracking_uri()
    print(closing_lines(results))
    if not holds_locally(uri, record.key):
        from innsight.entry.tracking.client import publish

        publish(uri, record)

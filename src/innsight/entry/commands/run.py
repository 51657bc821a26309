"""Go from the raw table to scores and a threshold in one process, and log one MLflow run."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from innsight.entry.commands.settings import add_settings, settings_of
from innsight.entry.composing import pairs
from innsight.entry.pipeline import STUDY, run_steps
from innsight.entry.results import Results
from innsight.entry.staleness import record_command
from innsight.entry.summary import HEADLINE, closing_lines, headline
from innsight.entry.tracking.publisher import Publisher
from innsight.entry.tracking.record import study_record


def arguments(parser: ArgumentParser) -> None:
    add_settings(parser)


def run(args: Namespace) -> None:
    config, out = settings_of(args)
    with Publisher() as publisher:
        results = Results()
        run_steps((*STUDY, "refit"), config, results)
        results[HEADLINE] = headline(results)
        record_command(results, config, pairs(args.settings), out)
        results.save(out)
        publisher.publish(study_record(config, results, out))
        print(closing_lines(results, Path(os.path.relpath(out))))

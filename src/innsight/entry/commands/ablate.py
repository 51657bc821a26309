"""Measure what outcome columns, late columns, copies and shuffling each add to the score.

Each study of the ladder is logged to MLflow, under one parent run.
"""

import os
from argparse import ArgumentParser, Namespace

from innsight.entry.commands.settings import add_settings, settings_of
from innsight.entry.config import Config
from innsight.entry.pipeline import PREPARE, run_steps
from innsight.entry.report.sections.ablation import section
from innsight.entry.report.terminal import section_text
from innsight.entry.results import Results
from innsight.entry.tracking.ablation import FILES, ablation_records
from innsight.entry.tracking.publisher import Publisher


def arguments(parser: ArgumentParser) -> None:
    add_settings(parser, "dataset=portugal ablation.without=[deposit_type,agent]")


def _gated(config: Config) -> Config:
    """Return settings under which the leak gate can run: a table without dates has no period."""
    if config.dataset.roles.arrival or not config.split.in_time:
        return config
    return config.model_copy(update={"split": config.split.model_copy(update={"name": "grouped"})})


def run(args: Namespace) -> None:
    config, out = settings_of(args)
    with Publisher() as publisher:
        results = Results()
        run_steps(PREPARE, _gated(config), results)
        run_steps(["ablate"], config, results)
        results.save(out, FILES)
        parent, children = ablation_records(config, results, out)
        for child in children:
            publisher.publish(child, parent)
        print(section_text(section(results)))
        print(
            f"\nThe waterfall is {os.path.relpath(out / FILES[2])}; `innsight ui` has each study."
        )

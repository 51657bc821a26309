"""Describe the table: summary statistics, cancel rates, correlations and tests of independence."""

import os
from argparse import ArgumentParser, Namespace

import innsight
from innsight.base.commands import add_settings, command
from innsight.base.sections import section_text
from innsight.explore import stages
from innsight.explore.report import explore_section

OUTPUTS = "metrics/explore"


def _explore_arguments(parser: ArgumentParser) -> None:
    add_settings(parser, "dataset=portugal")


@command(_explore_arguments)
def explore(args: Namespace) -> None:
    """Describe the table: summary statistics, cancel rates, correlations and tests of independence."""
    study = innsight.Study.from_words(args.settings)
    files = os.path.relpath(study.save(stages.explore) / OUTPUTS)
    print(section_text(explore_section(study._results)))
    print(f"\nFigures and tables: {files}_*; `innsight report` shows them.")

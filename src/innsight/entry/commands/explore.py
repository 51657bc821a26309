"""Describe the table: summary statistics, cancel rates, correlations and tests of independence."""

import os
from argparse import ArgumentParser, Namespace

from innsight.entry.commands.settings import add_settings, settings_of
from innsight.entry.pipeline import run_steps
from innsight.entry.report.sections.explore import section
from innsight.entry.report.terminal import section_text
from innsight.entry.results import Results

OUTPUTS = "metrics/explore"


def arguments(parser: ArgumentParser) -> None:
    add_settings(parser, "dataset=portugal")


def run(args: Namespace) -> None:
    config, out = settings_of(args)
    results = Results()
    run_steps(("ingest", "explore"), config, results)
    results.save(out, [name for name in results.unsaved if name.startswith(OUTPUTS)])
    print(section_text(section(results)))
    print(
        f"\nFigures and tables: {os.path.relpath(out / OUTPUTS)}_*; `innsight report` shows them."
    )

"""Measure how much any model leans on each column, by shuffling it among the validation rows."""

import os
from argparse import ArgumentParser, Namespace

from innsight.entry.commands.settings import add_settings, settings_of
from innsight.entry.pipeline import PREPARE, run_steps
from innsight.entry.report.sections.importance import READS, section
from innsight.entry.report.terminal import section_text
from innsight.entry.results import Results


def arguments(parser: ArgumentParser) -> None:
    add_settings(parser)


def run(args: Namespace) -> None:
    config, out = settings_of(args)
    results = Results()
    run_steps((*PREPARE, "importance"), config, results)
    results.save(out, [*READS, "metrics/importance.csv"])
    print(section_text(section(results)))
    print(f"\nThe figure is {os.path.relpath(out / READS[1])}; `innsight report` includes it.")

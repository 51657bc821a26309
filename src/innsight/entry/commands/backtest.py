"""Replay the nightly forecast and its overbooking limits on the test period, beside baselines."""

import os
from argparse import ArgumentParser, Namespace

from innsight.entry.commands.settings import add_settings, settings_of
from innsight.entry.pipeline import run_steps
from innsight.entry.report.sections.backtest import section
from innsight.entry.report.terminal import section_text
from innsight.entry.results import Results


def arguments(parser: ArgumentParser) -> None:
    add_settings(parser, "dataset=portugal costs.walk=200 walk_cap=0.05")


def run(args: Namespace) -> None:
    config, out = settings_of(args)
    results = Results()
    run_steps(["ingest"], config, results)
    ingested = len(results.unsaved)  # they stay unwritten, as another study may rest on its own
    run_steps(["forecast", "backtest"], config, results)
    results.save(out, results.unsaved[ingested:])
    print(section_text(section(results)))
    print(f"\nEach night is in {os.path.relpath(out / 'data/nightly.parquet')}.")

"""Run every combination of KEY=A,B settings, log each to MLflow, and rank them.

Finished cells are kept under data/sweep, so an interrupted sweep resumes when it is run again.
With hydra/launcher=submitit_slurm, and settings such as hydra.launcher.partition=NAME, the cells
run on a Slurm cluster.
"""

import os
from argparse import ArgumentParser, Namespace

from innsight.entry.commands.settings import add_settings
from innsight.entry.composing import pairs
from innsight.entry.config import configured, out_folder
from innsight.entry.idle_settings import idle_in_sweep, refuse_idle
from innsight.entry.pipeline import step_module
from innsight.entry.results import Results
from innsight.entry.sweep.cluster import chosen_launcher
from innsight.entry.sweep.grid import grid
from innsight.entry.sweep.ranking import leaderboard
from innsight.entry.sweep.running import fixed_settings, require_success, swept
from innsight.entry.sweep.study import (
    SHOWN,
    cell_record,
    cells_while_importing,
    study_cells,
    sweep_table,
)
from innsight.entry.tracking.publisher import Publisher

TABLE = "metrics/sweep.csv"


def arguments(parser: ArgumentParser) -> None:
    add_settings(parser, "model=logistic,lightgbm seed='range(0,3)'")


def run(args: Namespace) -> None:
    words = pairs(args.settings)
    out = out_folder(words)
    launcher = chosen_launcher(words, out, study_cells)
    # A mistyped key is answered here too, before anything heavy is imported.
    refuse_idle(words, map(configured, grid(words)[1]), idle_in_sweep)
    with Publisher() as publisher:
        cells = cells_while_importing(words, out)
        fixed = fixed_settings(cells, words)
        failures = swept(cells, fixed, step_module("train"), cell_record, publisher, launcher)
        if len(failures) < len(cells):
            results = Results()
            results[TABLE] = sweep_table(cells, failures, fixed)
            results.save(out)
            print(leaderboard(results[TABLE], list(cells[0].choices), SHOWN))
            print(
                f"\nAll scores are in {os.path.relpath(out / TABLE)}; `innsight ui` compares them."
            )
    require_success(cells, failures)

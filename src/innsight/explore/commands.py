"""`innsight explore`."""

import os
from argparse import Namespace
from functools import partial

import innsight
from innsight.base.commands import add_settings, command
from innsight.explore import stages


@command(partial(add_settings, example="dataset=portugal"))
def explore(args: Namespace) -> None:
    """Describe the table: statistics, cancel rates, correlations and tests of independence."""
    study = innsight.Study.from_words(args.settings)
    files = os.path.relpath(study.save(stages.explore) / "metrics/explore")
    print(f"{study.explore()}\n\nFigures and tables: {files}_*; `innsight report` shows them.")

"""Gather the results under metrics/ in one HTML page, those of other commands included."""

import os
import sys
from argparse import ArgumentParser, Namespace

from innsight.entry.composing import pairs
from innsight.entry.config import out_folder, settings
from innsight.entry.provenance import CAUSES
from innsight.entry.results import Results
from innsight.errors import UserError


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("settings", nargs="*", metavar="out=FOLDER", help="where metrics/ is")
    parser.add_argument(
        "--latest",
        action="store_true",
        help="where metrics/ holds results of several tables, report only the latest study's",
    )


def run(args: Namespace) -> None:
    words = pairs(args.settings)
    out = out_folder(words)
    if words:
        settings(words)  # the results already say how they were made, but a typo still counts
    from innsight.entry.report.page import notice, page
    from innsight.entry.report.sections import explore, importance, recommend, sweep
    from innsight.entry.steps.report import REPORT, SECTIONS

    results = Results(out)
    results[REPORT], left_out = page(results, (*SECTIONS, importance, explore, sweep), [recommend])
    if CAUSES["digest"] in left_out and not args.latest:
        raise UserError(
            f"{out / 'metrics'} mixes the results of different tables, so no report was written. "
            f"`innsight report --latest` would write one that says: {notice(left_out)}"
        )
    results.save(out)
    if left_out:
        print(notice(left_out), file=sys.stderr)
    print(os.path.relpath(out / REPORT))

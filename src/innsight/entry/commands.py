"""`innsight run`, `sweep`, `report`, `compare`, `update` and `upgrade`."""

import json
import os
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

import innsight
from innsight.base.commands import add_settings, command, out_folder
from innsight.base.progress import working
from innsight.base.results import plain
from innsight.base.settings import pairs
from innsight.entry.api import onward
from innsight.entry.config import settings
from innsight.entry.pipelines import REPORT


def _run_arguments(parser: ArgumentParser) -> None:
    add_settings(parser)


@command(_run_arguments)
def run(args: Namespace) -> None:
    """Go from the raw table to scores and a threshold in one process, and log one MLflow run."""
    study = innsight.Study.from_words(args.settings)
    with study.tracking():
        folder = study.save()
        print(study.log().summary(), onward(Path(os.path.relpath(folder))), sep="\n")


def _sweep_arguments(parser: ArgumentParser) -> None:
    add_settings(parser, "model=logistic,lightgbm seed='range(0,3)'")


@command(_sweep_arguments)
def sweep(args: Namespace) -> None:
    """Run every combination of KEY=A,B settings, log each to MLflow, and rank them.

    Finished cells are kept under data/sweep, so an interrupted sweep resumes when it is run again.
    With hydra/launcher=submitit_slurm, and settings such as hydra.launcher.partition=NAME, the
    cells run on a Slurm cluster.
    """
    overrides = pairs(args.settings)
    out = out_folder(overrides)
    innsight.sweep(overrides, out=out, log=True, verbose=True, strict=True)


def _report_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("settings", nargs="*", metavar="out=FOLDER", help="where metrics/ is")
    parser.add_argument(
        "--latest",
        action="store_true",
        help="where metrics/ holds results of several tables, report only the latest study's",
    )


@command(_report_arguments)
def report(args: Namespace) -> None:
    """Gather the results under metrics/ in one HTML page, those of other commands included."""
    overrides = pairs(args.settings)
    folder = out_folder(overrides)
    if overrides:
        settings(overrides)  # the results already say how they were made, but a typo still counts
    for note in innsight.Study.open(folder).report(folder / REPORT, latest=args.latest).notes:
        print(note, file=sys.stderr)
    print(os.path.relpath(folder / REPORT))


KINDS = (
    "a git revision, a DVC experiment, an MLflow run's id, a folder with metrics/ and data/, or a "
    "model (models:/NAME@ALIAS or a .skops file)"
)


def _compare_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("a", metavar="A", help=f"the study to compare with: {KINDS}")
    parser.add_argument(
        "b", metavar="B", nargs="?", default="workspace", help="likewise. Default: the results here"
    )
    parser.add_argument(
        "--on",
        metavar="FILE",
        help="score two models on the bookings of this export that neither has learnt from "
        "(default: the workspace's table or, where that has too few, their studies' test rows)",
    )
    parser.add_argument("--json", action="store_true", help="print the verdict and scores as JSON")


@command(_compare_arguments)
def compare(args: Namespace) -> None:
    """Compare two studies or models, in Markdown.

    It says what changed, and whether B is better, worse, the same within noise, or not comparable.
    """
    with working("comparing"):
        comparison = innsight.compare(args.a, args.b, args.on)
    print(json.dumps(plain(comparison), indent=2) if args.json else comparison)


STOPPED = 3  # 1 is a crash, and 2 a mistake


def _update_arguments(parser: ArgumentParser) -> None:
    parser.epilog = (
        "Exit status: 0 done, whatever the advice; 2 a mistake or a failure; "
        f"{STOPPED} stopped by a change in the export, with nothing changed."
    )
    parser.add_argument(
        "files",
        nargs="*",
        metavar="FILE",
        help="the newer export, whole: it replaces the table (default: the description's query, "
        "or else the table as it lies)",
    )
    parser.add_argument(
        "--promote", action="store_true", help="put the new model into use, if that is advised"
    )
    parser.add_argument("--force", action="store_true", help="with --promote: whatever the advice")
    parser.add_argument(
        "--accept",
        action="append",
        default=[],
        metavar="CODE",
        help="go on although this change was found; may be repeated",
    )
    parser.add_argument(
        "--model",
        help="the model to beat, as a .skops file or models:/NAME@ALIAS; --promote then moves that "
        "alias too (default: the one that `predict` uses)",
    )
    parser.add_argument("--sheets", metavar="FOLDER", help="to review (default: data/desk)")
    parser.add_argument("--dry-run", action="store_true", help="only check the export")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


@command(_update_arguments)
def update(args: Namespace) -> None:
    """Take in a newer export, rerun the study, review the saved sheets, and judge the new model.

    It stops on a change that would mislead. `predict` and `overbook` keep the model in use until
    the new one is promoted. It commits nothing, and is safe to run again.
    """
    options = {name: value for name, value in vars(args).items() if name not in ("files", "json")}
    result = innsight.update(args.files, **options, verbose=True)
    print(json.dumps(plain(result), indent=2) if args.json else result)
    if result.status == "stopped":
        sys.exit(STOPPED)


@command(lambda parser: None)
def upgrade(args: Namespace) -> None:
    """Merge this release's pipelines, conf/ and ignore files into a workspace.

    Your edits stay. A clash is marked in the file as git marks it, and the status is then 1.
    """
    print(upgraded := innsight.upgrade())
    if upgraded.conflicts:
        sys.exit(1)

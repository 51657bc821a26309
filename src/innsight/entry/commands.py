"""`innsight run`, `sweep`, `report` and `compare`."""

import os
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

import innsight
from innsight.base.artifacts import Results
from innsight.base.commands import add_settings, command, out_folder
from innsight.base.progress import working
from innsight.base.settings import pairs
from innsight.entry.api import onward
from innsight.entry.compare.sides import side
from innsight.entry.config import settings
from innsight.entry.pipelines import CANCELLATIONS, REPORT, Config
from innsight.entry.report import CAUSES, page, stale
from innsight.entry.staleness import (
    DECIDE_THE_MODEL,
    THRESHOLD,
    Edits,
    can_choose_anew,
    edits_since,
)
from innsight.errors import UserError
from innsight.study.settings import Costs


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
    With hydra/launcher=submitit_slurm, and settings such as hydra.launcher.partition=NAME, the cells
    run on a Slurm cluster.
    """
    from innsight.entry.sweep.running import STUDIES, sweep_command

    words = pairs(args.settings)
    sweep_command(STUDIES, words, out_folder(words))


GROUPS, BACKTEST = "metrics/groups.json", "metrics/backtest.json"
# Settings that decide no model, by the result through which they reach the page.
FURTHER = {"metrics/ablation.json": ("ablation",), BACKTEST: ("books", "walk_cap")}


def _report_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("settings", nargs="*", metavar="out=FOLDER", help="where metrics/ is")
    parser.add_argument(
        "--latest",
        action="store_true",
        help="where metrics/ holds results of several tables, report only the latest study's",
    )


def _apply_new_costs(results: Results, edits: Edits) -> list[str]:
    """Price the saved predictions and forecasts anew, in memory, and return what to say of it."""
    if edits.costs is None or edits.costs == (old := Costs(**results[THRESHOLD]["costs"])):
        return []
    if not can_choose_anew(results, edits):
        return [f"STALE: the costs have been edited since. Apply them with `{edits.remedy}`."]
    steps, walk_cap = ["threshold"], None
    current = {name for name in (GROUPS, BACKTEST) if name in results}
    current -= {artifact.path for artifact in stale(results)}
    if GROUPS in current and "data/blind.parquet" in results and not edits.changes:
        steps.append("groups")
    if BACKTEST in current and "data/forecasts.parquet" in results:
        backtest = results[BACKTEST]
        if backtest["costs"].items() <= old.model_dump().items():  # else it had costs of its own
            steps, walk_cap = [*steps, "backtest"], backtest["walk_cap"]
    values: dict[str, Any] = {
        "dataset": edits.description,
        "costs": edits.costs,
        "walk_cap": walk_cap,
    }
    for name in steps:
        CANCELLATIONS[name].run(Config.model_construct(**values), results)
    return [
        "The costs have been edited since the study, and this page applies the new ones. "
        f"`{edits.remedy}` renews the other files under metrics/."
    ]


@command(_report_arguments)
def report(args: Namespace) -> None:
    """Gather the results under metrics/ in one HTML page, those of other commands included."""
    words = pairs(args.settings)
    out = out_folder(words)
    if words:
        settings(words)  # the results already say how they were made, but a typo still counts
    results = Results(out)
    further = (key for name, keys in FURTHER.items() if name in results for key in keys)
    edits = edits_since(out, (*DECIDE_THE_MODEL, *further))
    notes = [*edits.notes(), *_apply_new_costs(results, edits)]
    made = page(results, notes)
    results[REPORT] = made.html
    if CAUSES["digest"] in made.left_out and not args.latest:
        raise UserError(
            f"{out / 'metrics'} mixes the results of different tables, so no report was written. "
            f"`innsight report --latest` would write one that says: {made.notice}"
        )
    results.save(out, [REPORT])
    for line in filter(None, [*notes, made.notice]):
        print(line, file=sys.stderr)
    print(os.path.relpath(out / REPORT))


KINDS = "a git revision, a DVC experiment, an MLflow run's id, or a folder with metrics/ and data/"


def _compare_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("a", metavar="A", help=f"the study to compare with: {KINDS}")
    parser.add_argument(
        "b", metavar="B", nargs="?", default="workspace", help="likewise. Default: the results here"
    )


@command(_compare_arguments)
def compare(args: Namespace) -> None:
    """Print Markdown that compares two studies: what changed, whether they are comparable, and their
    paired differences with intervals."""
    with working("comparing"):
        a, b = side(args.a), side(args.b)
        from innsight.entry.compare.markdown import comparison
        from innsight.entry.compare.pairing import paired

        text = comparison(a, b, paired(a, b))
    print(text)

"""Gather the results under metrics/ in one HTML page, those of other commands included."""

import os
import sys
from argparse import ArgumentParser, Namespace
from typing import Any

from innsight.entry.composing import pairs
from innsight.entry.config import Config, out_folder, settings
from innsight.entry.pipeline import run_steps
from innsight.entry.provenance import CAUSES, STUDY, stale
from innsight.entry.results import Results
from innsight.entry.staleness import (
    DECIDE_THE_MODEL,
    THRESHOLD,
    Edits,
    can_choose_anew,
    edits_since,
)
from innsight.errors import UserError
from innsight.study.cost_settings import Costs

GROUPS, BACKTEST = "metrics/groups.json", "metrics/backtest.json"
# Settings that decide no model, by the result through which they reach the page.
FURTHER = {"metrics/ablation.json": ("ablation",), BACKTEST: ("books", "walk_cap")}


def arguments(parser: ArgumentParser) -> None:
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
    current -= stale(results, [*STUDY, *current]).keys()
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
    run_steps(steps, Config.model_construct(**values), results, quiet=True)
    return [
        "The costs have been edited since the study, and this page applies the new ones. "
        f"`{edits.remedy}` renews the other files under metrics/."
    ]


def run(args: Namespace) -> None:
    words = pairs(args.settings)
    out = out_folder(words)
    if words:
        settings(words)  # the results already say how they were made, but a typo still counts
    from innsight.entry.report.page import notice, page
    from innsight.entry.report.sections import explore, importance, recommend, sweep
    from innsight.entry.steps.report import REPORT, SECTIONS

    results = Results(out)
    further = (key for name, keys in FURTHER.items() if name in results for key in keys)
    edits = edits_since(out, (*DECIDE_THE_MODEL, *further))
    notes = [*edits.notes(), *_apply_new_costs(results, edits)]
    results[REPORT], left_out = page(
        results, (*SECTIONS, importance, explore, sweep), [recommend], notes=notes
    )
    if CAUSES["digest"] in left_out and not args.latest:
        raise UserError(
            f"{out / 'metrics'} mixes the results of different tables, so no report was written. "
            f"`innsight report --latest` would write one that says: {notice(left_out)}"
        )
    results.save(out, [REPORT])
    for line in filter(None, [*notes, notice(left_out)]):
        print(line, file=sys.stderr)
    print(os.path.relpath(out / REPORT))

"""The `innsight` command. Only the chosen subcommand's module is imported."""

import argparse
import inspect
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING

from innsight.entry.program import spare_the_collector, speak_utf8, user_errors
from innsight.entry.shipped import check_workspace

if TYPE_CHECKING:
    from innsight.base.commands import Command

# Each command's package, whose commands.py holds it, and what it does.
COMMANDS = {
    "init": ("drafting", "make a workspace, with a drafted description of your own export"),
    "upgrade": ("entry", "bring a workspace's files up to this release, and keep your edits"),
    "run": ("entry", "go from the raw table to scores and a threshold, in one process"),
    "explore": ("explore", "describe the table in statistics and figures"),
    "audit": ("study.audit", "find leaking columns and duplicates from a table's values"),
    "sweep": ("entry", "run every combination of the settings, and rank them"),
    "ablate": ("ablation", "measure what each leak, duplicate and split adds to the score"),
    "importance": ("ablation", "measure how much the model leans on each column"),
    "helps": ("ablation", "say whether a feature helps, on folds before the test period"),
    "reproduce": ("ablation", "set published figures beside measured ones"),
    "backtest": ("overbooking", "replay the nightly forecast and overbooking on the test period"),
    "predict": ("decisions", "score new bookings"),
    "overbook": ("overbooking", "say how many more rooms to sell on the coming nights"),
    "review": ("monitoring", "hold saved predictions against what happened"),
    "update": ("entry", "take in a newer export, rerun, and judge the new model"),
    "recommend": ("recommend", "recommend hotels from a search log"),
    "report": ("entry", "gather the results in one HTML page"),
    "compare": ("entry", "compare two revisions, experiments, MLflow runs or models"),
    "publish": ("entry.tracking", "send MLflow the results that it lacks"),
    "register": ("entry.tracking", "register a run's model in MLflow, under an alias"),
    "ui": ("entry.tracking", "open MLflow's pages on this machine"),
}


def command_named(name: str) -> "Command":
    command: Command = getattr(import_module(f"innsight.{COMMANDS[name][0]}.commands"), name)
    return command


def main(argv: Sequence[str] | None = None) -> None:
    if argv is None:
        speak_utf8()
    spare_the_collector()
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(
        prog="innsight",
        usage="innsight COMMAND [KEY=VALUE ...]",
        description="Honest hotel cancellation forecasts, and the decisions that follow.\n\n"
        + "\n".join(f"  {name:12}{summary}" for name, (_, summary) in COMMANDS.items()),
        epilog="Start with `innsight run`, or `innsight COMMAND --help`.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", help=argparse.SUPPRESS)
    name = parser.parse_args(words[:1] or ["--help"]).command
    with user_errors():
        from innsight.base.files import PROTECTED

        PROTECTED.clear()
        command = command_named(name)
        options = argparse.ArgumentParser(
            prog=f"innsight {name}", description=inspect.getdoc(command.run)
        )
        command.arguments(options)
        args = options.parse_intermixed_args(words[1:])
        if name not in ("init", "upgrade"):
            check_workspace(for_dvc=False)
        command.run(args)

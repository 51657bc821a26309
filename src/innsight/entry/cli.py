"""The `innsight` command. Only the chosen subcommand's module is imported."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module

from innsight.entry.exits import user_errors
from innsight.entry.inputs import PROTECTED
from innsight.entry.startup import spare_the_collector, speak_utf8

COMMANDS = {
    "init": "make a workspace, with a drafted description of your own export",
    "run": "go from the raw table to scores and a threshold, in one process",
    "explore": "describe the table in statistics and figures",
    "audit": "find leaking columns and duplicates from a table's values",
    "sweep": "run every combination of the settings, and rank them",
    "ablate": "measure what each leak, duplicate and split adds to the score",
    "importance": "measure how much the model leans on each column",
    "reproduce": "set published figures beside measured ones",
    "backtest": "replay the nightly forecast and overbooking policy on the test period",
    "predict": "score new bookings",
    "overbook": "say how many more rooms to sell on the coming nights",
    "review": "hold saved predictions against what happened",
    "recommend": "recommend hotels from a search log",
    "report": "gather the results in one HTML page",
    "compare": "compare two revisions, experiments or MLflow runs",
    "publish": "send MLflow the results that it lacks",
    "register": "register a run's model in MLflow, under an alias",
    "ui": "open MLflow's pages on this machine",
}


def main(argv: Sequence[str] | None = None) -> None:
    if argv is None:
        speak_utf8()
    spare_the_collector()
    PROTECTED.clear()
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(
        prog="innsight",
        usage="innsight COMMAND [KEY=VALUE ...]",
        description="Honest hotel cancellation forecasts, and the decisions that follow.\n\n"
        + "\n".join(f"  {name:12}{summary}" for name, summary in COMMANDS.items()),
        epilog="Start with `innsight run`, or `innsight COMMAND --help`.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", help=argparse.SUPPRESS)
    name = parser.parse_args(words[:1] or ["--help"]).command
    with user_errors():
        command = import_module(f"innsight.entry.commands.{name}")
        options = argparse.ArgumentParser(prog=f"innsight {name}", description=command.__doc__)
        command.arguments(options)
        command.run(options.parse_intermixed_args(words[1:]))

"""The options by which a command is told what the outcome's values mean."""

from argparse import ArgumentParser
from collections.abc import Mapping
from typing import Any

from innsight.table.description import STATUSES


def add_statuses(parser: ArgumentParser) -> None:
    values = parser.add_argument_group("values of the target; repeat an option for several")
    for status in STATUSES:
        values.add_argument(f"--{status}", metavar="VALUE", action="append", help=f"means {status}")


def statuses_in(args: Mapping[str, Any]) -> dict[str, list[str]]:
    return {status: args[status] for status in STATUSES if args.get(status)}

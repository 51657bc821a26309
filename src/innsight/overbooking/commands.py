"""`innsight backtest` and `overbook`."""

import os
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from datetime import date

import innsight
from innsight.base.commands import add_settings, command
from innsight.desk.options import add_desk_options, desk_settings
from innsight.overbooking import stages
from innsight.overbooking.stages import FARTHEST


def _backtest_arguments(parser: ArgumentParser) -> None:
    add_settings(parser, "dataset=portugal costs.walk=200 walk_cap=0.05")


@command(_backtest_arguments)
def backtest(args: Namespace) -> None:
    """Replay the nightly forecast and its overbooking limits on the test period, with baselines."""
    study = innsight.Study.from_words(args.settings)
    folder = study.save(stages.forecast, stages.backtest)
    print(study.result(stages.BACKTEST))
    print(f"\nEach night is in {os.path.relpath(folder / stages.NIGHTLY)}.")


def _day(word: str) -> date:
    try:
        return date.fromisoformat(word)
    except ValueError:
        raise ArgumentTypeError(f'"{word}" is not a day. Write it as 2017-06-30.') from None


def _nights(word: str) -> int:
    if not (word.isdecimal() and 1 <= int(word) <= FARTHEST):
        raise ArgumentTypeError(f'"{word}" is not a whole number from 1 to {FARTHEST}.')
    return int(word)


def _capacity(word: str) -> tuple[str | None, int]:
    name, named, rooms = word.rpartition("=")
    if not (rooms.strip().isdecimal() and 0 < int(rooms) < 10**9):
        raise ArgumentTypeError(f'"{word}" is not a number of rooms. Write 120, or "NAME=120".')
    return name if named else None, int(rooms)


def _overbook_arguments(parser: ArgumentParser) -> None:
    add_desk_options(parser)
    parser.add_argument(
        "--as-of",
        type=_day,
        required=True,
        metavar="DATE",
        help="the morning whose books are read, and the first night, such as 2017-06-30",
    )
    parser.add_argument("--nights", type=_nights, default=60, help="to forecast (default: 60)")
    parser.add_argument(
        "--capacity",
        type=_capacity,
        action="append",
        default=[],
        metavar="[PROPERTY=]ROOMS",
        help="adds the rooms left to sell; give it once for each property",
    )
    parser.add_argument(
        "settings",
        nargs="*",
        metavar="KEY=VALUE",
        help="settings over those of the latest study: costs.walk, costs.empty, costs.basis, "
        "costs.budget (calls for a day's arrivals), walk_cap (the highest chance of walking "
        "anyone), books.*, and out (the folder that holds the study's data/ and metrics/)",
    )


@command(_overbook_arguments)
def overbook(args: Namespace) -> None:
    """Say how many more rooms to sell on the coming nights, and whom to phone first.

    FILE is a full export, or only the open bookings. All that it shows after --as-of is ignored.
    """
    words, folder, path = desk_settings(args, f"overbook-{args.as_of}")

    from innsight.desk.model import model_in_use
    from innsight.desk.sheets import write_sheets
    from innsight.overbooking.sheet import overbooking, policy_in_use

    model = model_in_use(args.model, folder)
    sheet = overbooking(args, model, policy_in_use(words, model))
    notes = [*model.stale_notes(), *sheet.notes]
    written = write_sheets(path, sheet.tables, notes, sheet.chart, named=bool(args.out))
    print(sheet.glance, "", *notes, sep="\n")
    print(f"Wrote {', '.join(map(os.path.relpath, written))}.")

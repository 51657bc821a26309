"""`innsight backtest` and `overbook`."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

import innsight
from innsight.base.commands import add_settings, command
from innsight.base.settings import pairs, refuse_idle
from innsight.desk.options import add_desk_options, desk_settings
from innsight.overbooking import stages


def _backtest_arguments(parser: ArgumentParser) -> None:
    add_settings(parser, "dataset=portugal costs.walk=200 walk_cap=0.05")


@command(_backtest_arguments)
def backtest(args: Namespace) -> None:
    """Replay the nightly forecast and its overbooking limits on the test period, with baselines."""
    no_calls = {"costs.budget": "the backtest makes no calls"}
    refuse_idle(pairs(args.settings), [stages.IDLE_COSTS | no_calls])
    study = innsight.Study.from_words(args.settings)
    with study.tracking():
        folder = study.save(stages.forecast, stages.backtest)
        if study.backtest().applicable:
            study.log()
        print(study.backtest())
        print(f"\nEach night is in {os.path.relpath(folder / stages.NIGHTLY)}.")


def _capacity(word: str) -> tuple[str | None, str]:
    name, named, rooms = word.rpartition("=")
    return name if named else None, rooms


def _overbook_arguments(parser: ArgumentParser) -> None:
    add_desk_options(parser)
    parser.add_argument(
        "--as-of",
        type=stages.checked_day,
        required=True,
        metavar="DATE",
        help="the morning whose books are read, and the first night, such as 2017-06-30",
    )
    parser.add_argument(
        "--nights",
        default=stages.FARTHEST,
        help="to forecast (default: all with bookings, up to 365)",
    )
    parser.add_argument(
        "--capacity",
        type=_capacity,
        action="append",
        default=[],
        metavar="[PROPERTY=]ROOMS",
        help="adds the rooms left to sell; give it once for each property",
    )
    parser.add_argument(
        "--out-of-order",
        nargs=3,
        action="append",
        default=[],
        metavar=("ROOMS", "FIRST", "LAST"),
        help="ROOMS, or PROPERTY=ROOMS, that cannot be sold from the FIRST night to the LAST; it "
        "may be repeated",
    )
    parser.add_argument(
        "--previous",
        type=Path,
        action="append",
        metavar="SHEET",
        help="an earlier sheet, or a folder of them, which tells what has changed and who was on "
        "the call list (default: the folder that is written to)",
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
    overrides, folder, path = desk_settings(args, f"overbook-{args.as_of}")
    closed = [(*_capacity(rooms), first, last) for rooms, first, last in args.out_of_order]
    previous = args.previous or [path.parent] * path.parent.is_dir()
    sheet = innsight.Study.open(folder, args.model).overbook(
        args.file,
        args.as_of,
        args.nights,
        dict(args.capacity),
        args.history,
        closed,
        previous,
        **overrides,
    )
    written = sheet.save(path, named=bool(args.out))
    print(sheet)
    print(f"Wrote {', '.join(map(os.path.relpath, written))}.")

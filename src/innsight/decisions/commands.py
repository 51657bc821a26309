"""`innsight predict`."""

import os
from argparse import ArgumentParser, Namespace
from datetime import date

import innsight
from innsight.base.commands import command
from innsight.base.files import stem_of
from innsight.base.progress import working
from innsight.desk.options import add_desk_options, desk_settings


def _predict_arguments(parser: ArgumentParser) -> None:
    add_desk_options(parser)
    parser.add_argument(
        "--as-of",
        metavar="DATE",
        help="the day of the advice, such as 2017-06-30; all that FILE shows later is ignored "
        "(default: the day of its last booking or cancellation)",
    )
    parser.add_argument(
        "--reasons", type=int, choices=range(6), default=3, help="for each booking (default: 3)"
    )
    parser.add_argument(
        "settings",
        nargs="*",
        metavar="KEY=VALUE",
        help="costs over those in use, such as costs.action=call costs.budget=10, "
        "books.* as in overbook, and out (the folder that holds the study's data/ and metrics/)",
    )


@command(_predict_arguments)
def predict(args: Namespace) -> None:
    """Score bookings as of today: a probability, an action and reasons for each row of FILE."""
    stem = f"predict-{date.today()}-{stem_of(args.file.name)}"
    overrides, folder, path = desk_settings(args, stem)
    study = innsight.Study.open(folder, args.model)
    with working("predict"):
        sheet = study.prediction_sheet(
            args.file, args.history, args.reasons, args.as_of, path, **overrides
        )
    written, *_ = sheet.save(path, named=bool(args.out))
    print(*sheet.notes, sep="\n")
    print(f"Wrote {os.path.relpath(written)}. Keep it for `innsight review`.")

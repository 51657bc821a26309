"""`innsight review`."""

import os
from argparse import ArgumentParser, Namespace

import innsight
from innsight.base.commands import command, out_folder
from innsight.base.sections import section_text
from innsight.base.settings import pairs
from innsight.errors import UserError


def _review_arguments(parser: ArgumentParser) -> None:
    parser.usage = "innsight review SAVED [SAVED ...] LATER [--model MODEL] [out=FOLDER]"
    parser.add_argument(
        "files",
        nargs="+",
        metavar="SAVED ... LATER",
        help="saved sheets, oldest first, and last an export that says how those bookings ended; "
        "out is the folder that holds the study and gets metrics/review.json",
    )
    parser.add_argument(
        "--model", help="whose description reads LATER (default: the workspace's model for use)"
    )


@command(_review_arguments)
def review(args: Namespace) -> None:
    """Hold the sheets that `predict` and `overbook` wrote against a later export with outcomes."""
    folder = out_folder(pairs([word for word in args.files if word.startswith("out=")]))
    paths = [word for word in args.files if not word.startswith("out=")]
    if len(paths) < 2:
        raise UserError("Give a saved sheet and then a later export: innsight review SAVED LATER.")
    review = innsight.Study.open(folder, args.model).review(paths[:-1], paths[-1])
    written = review.save(folder)

    from innsight.monitoring.report import review_section

    wording = review.provenance.wording
    section = wording.section(review_section(review))
    print(*wording.lines(review.notes), section_text(section), sep="\n")
    print(f"Wrote {os.path.relpath(written)} and review.png.")

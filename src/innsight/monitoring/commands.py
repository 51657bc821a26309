"""Hold the sheets that `predict` and `overbook` wrote against a later export with outcomes."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from innsight.base.artifacts import Results
from innsight.base.commands import command, out_folder
from innsight.base.progress import working
from innsight.base.settings import pairs
from innsight.errors import UserError

REVIEW = "metrics/review.json"


def _review_arguments(parser: ArgumentParser) -> None:
    parser.usage = "innsight review SAVED [SAVED ...] LATER [--model MODEL] [out=FOLDER]"
    parser.add_argument(
        "words",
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
    folder = out_folder(pairs([word for word in args.words if word.startswith("out=")]))
    *paths, last = [Path(word) for word in args.words if not word.startswith("out=")] or [Path()]
    if not paths:
        raise UserError("Give a saved sheet and then a later export: innsight review SAVED LATER.")
    for path in (*paths, last):
        if not path.is_file():
            raise UserError(f"{path}: no such file.")

    from innsight.base.files import naming
    from innsight.base.sections import section_text
    from innsight.desk.export import read_export
    from innsight.desk.model import model_in_use
    from innsight.monitoring.report import review_figure, review_section
    from innsight.monitoring.review import nightly_review, verdict
    from innsight.monitoring.saved import read_saved, reviewed_bookings, reviewed_nights

    model = model_in_use(args.model, folder)
    needed = [*model.inputs, *model.description.roles.inputs("outcome")]
    with working("reading"):
        predictions, forecasts = read_saved(paths, model)
        later, nights = read_export(last, model, needed), None
    # The sheets may come from earlier models than this one, so its dates are not theirs.
    origin = {key: model.about[key] for key in ("format", "dataset", "simulated")}
    found: dict[str, Any] = {"about": origin, "later": last.name, "nights": {}}
    with naming(str(last)), working("reviewing"):
        found["bookings"] = reviewed_bookings(predictions, later, model) if predictions else None
        if forecasts:
            nights = reviewed_nights(forecasts, later, model)
            found["nights_not_seen"], nights = nights["actual"].isna().sum(), nights.dropna()
            found["nights"] = {scope: nightly_review(n) for scope, n in nights.groupby("scope")}
    reviews = [*filter(None, [found["bookings"]]), *found["nights"].values()]
    found["verdict"], found["faults"] = verdict(reviews)
    results = Results()
    results[REVIEW] = found
    results["metrics/review.png"] = review_figure(results[REVIEW], nights)
    results.save(folder)
    print(*later.notes, section_text(review_section(results[REVIEW])), sep="\n")
    print(f"Wrote {os.path.relpath(folder / REVIEW)} and review.png.")

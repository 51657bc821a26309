"""Score new bookings: a probability, an action and the main reasons for each row of FILE."""

import os
from argparse import ArgumentParser, Namespace
from datetime import date

from innsight.base.commands import command
from innsight.base.files import stem_of
from innsight.base.progress import working
from innsight.desk.options import add_desk_options, desk_settings


def _predict_arguments(parser: ArgumentParser) -> None:
    add_desk_options(parser)
    parser.add_argument(
        "--reasons", type=int, choices=range(6), default=3, help="for each booking (default: 3)"
    )
    parser.add_argument(
        "settings",
        nargs="*",
        metavar="KEY=VALUE",
        help="costs over those in use, such as costs.action=call costs.budget=10, "
        "and out (the folder that holds the study's data/ and metrics/)",
    )


@command(_predict_arguments)
def predict(args: Namespace) -> None:
    """Score new bookings: a probability, an action and the main reasons for each row of FILE."""
    words, folder, path = desk_settings(args, f"predict-{date.today()}-{stem_of(args.file.name)}")

    from innsight.decisions.prediction import (
        choice_in_use,
        decision_lines,
        novelty_lines,
        prediction_sheet,
    )
    from innsight.decisions.pricing import require_group_values
    from innsight.desk.export import history, read_export, training_profile
    from innsight.desk.model import costs_in_use, model_in_use
    from innsight.desk.sheets import require_room, write_sheets

    model = model_in_use(args.model, folder)
    costs = costs_in_use(words, model)
    with working("predict"):
        export = read_export(args.file, model, model.inputs, args.history)
        model.require_fit_for(export.bookings, args.file)
        require_room(path, len(export.bookings))
        past, chosen = history(args.history, model), choice_in_use(costs, model)
        if past is not None:
            require_group_values(past, costs)
        known = training_profile(model, past)
        sheet = prediction_sheet(export, model, past, known, costs, chosen, args.reasons)
        notes = [
            *model.stale_notes(),
            model.named(),
            *export.notes,
            *decision_lines(sheet, export.bookings, costs, chosen),
            *novelty_lines(export.bookings, known),
        ]
    del export, past  # to make room for writing
    written, *_ = write_sheets(path, {"predictions": sheet}, notes, named=bool(args.out))
    print(*notes, f"Wrote {os.path.relpath(written)}. Keep it for `innsight review`.", sep="\n")

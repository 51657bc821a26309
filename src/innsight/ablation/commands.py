"""`innsight ablate`, `importance` and `reproduce`."""

import json
import os
import sys
from argparse import ArgumentParser, Namespace
from functools import partial

import innsight
from innsight.ablation import stages
from innsight.base.artifacts import Results
from innsight.base.commands import add_settings, command, out_folder
from innsight.base.results import plain
from innsight.base.settings import pairs
from innsight.errors import UserError


@command(partial(add_settings, example="dataset=portugal ablation.without=[deposit_type,agent]"))
def ablate(args: Namespace) -> None:
    """Measure what outcome columns, late columns, copies and shuffling each add to the score.

    Each study of the ladder is logged to MLflow, under one parent run.
    """
    study = innsight.Study.from_words(args.settings)
    with study.tracking():
        ablation = study.ablate()
        figure = os.path.relpath(study.save(stages.ablate) / stages.ABLATION_FIGURE)
        study.log()
        print(f"{ablation}\n\nThe waterfall is {figure}; `innsight ui` has each study.")


@command(add_settings)
def importance(args: Namespace) -> None:
    """Measure how much any model leans on each column, by shuffling it among validation rows."""
    study = innsight.Study.from_words(args.settings)
    figure = os.path.relpath(study.save(stages.importance) / stages.IMPORTANCE_FIGURE)
    print(f"{study.importance()}\n\nThe figure is {figure}; `innsight report` includes it.")


def _helps_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="a column, or an own or declared feature")
    add_settings(parser, "dataset=portugal model=logistic. Further NAMEs are judged together")
    parser.add_argument("--json", action="store_true", help="print the answer as JSON")


@command(_helps_arguments)
def helps(args: Namespace) -> None:
    """Say whether a feature helps, with an interval, on time-ordered folds before the test part."""
    names = [args.name, *(word for word in args.settings if "=" not in word)]
    study = innsight.Study.from_words([word for word in args.settings if "=" in word])
    answer = study.helps(*names)
    print(json.dumps(plain(answer), indent=2) if args.json else answer)


def _reproduce_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "settings",
        nargs="*",
        metavar="KEY=VALUE",
        help="protocol (A and B read the Portugal table, C the Reservations table; default A,B,C), "
        "data (the table of the chosen protocols, if it is not in its usual place), and out (the "
        "folder that gets metrics/)",
    )


@command(_reproduce_arguments)
def reproduce(args: Namespace) -> None:
    """Run published protocols through the ordinary study, and set each figure beside ours.

    Exits with status 1 if a figure disagrees that is not known to.
    """
    overrides = pairs(args.settings)
    out, data = out_folder(overrides), overrides.pop("data", None)
    names = [name for name in overrides.pop("protocol", "").split(",") if name]
    if overrides:
        raise UserError(
            f"The protocols fix their own settings, so {', '.join(overrides)} cannot be set. "
            "The keys are protocol, data and out."
        )
    if data and not names:
        raise UserError("data= needs the protocols that read it: add protocol=A,B or protocol=C.")
    from innsight.ablation.reproduction import compared, comparison_text

    table, lacking = compared(names, partial(innsight.Study, data=data or None))
    results = Results()
    results[stages.REFERENCE] = table
    results.save(out)
    print(f"{comparison_text(table)}\nThe table is {os.path.relpath(out / stages.REFERENCE)}.")
    if lacking:
        print(*lacking, sep="\n", file=sys.stderr)
    if (~table["agrees"] & (table["known_gap"] == "")).any():
        raise SystemExit(1)

"""`innsight ablate`, `importance` and `reproduce`."""

import os
import sys
from argparse import ArgumentParser, Namespace
from typing import Any

import innsight
from innsight.ablation import stages
from innsight.ablation.protocols import Study, protocols
from innsight.ablation.report import (
    ablation_section,
    importance_section,
)
from innsight.ablation.stages import AblationConfig
from innsight.base.artifacts import Results
from innsight.base.commands import add_settings, command, out_folder
from innsight.base.sections import Table, section_text, table_text
from innsight.base.settings import pairs
from innsight.errors import UserError
from innsight.study.stages import gate


def _ablate_arguments(parser: ArgumentParser) -> None:
    add_settings(parser, "dataset=portugal ablation.without=[deposit_type,agent]")


def _gated(config: AblationConfig) -> AblationConfig:
    """Return settings under which the leak gate can run: a table without dates has no period."""
    if config.dataset.roles.arrival or not config.split.in_time:
        return config
    return config.model_copy(update={"split": config.split.model_copy(update={"name": "grouped"})})


@command(_ablate_arguments)
def ablate(args: Namespace) -> None:
    """Measure what outcome columns, late columns, copies and shuffling each add to the score.

    Each study of the ladder is logged to MLflow, under one parent run.
    """
    study = innsight.Study.from_words(args.settings)
    with study.tracking():
        study.config, config = _gated(study.config), study.config
        study.run(gate).config = config
        folder = study.save(stages.ablate)
        study.log()
        print(section_text(ablation_section(study._results)))
        figure = os.path.relpath(folder / stages.ABLATION_FIGURE)
        print(f"\nThe waterfall is {figure}; `innsight ui` has each study.")


def _importance_arguments(parser: ArgumentParser) -> None:
    add_settings(parser)


@command(_importance_arguments)
def importance(args: Namespace) -> None:
    """Measure how much any model leans on each column, by shuffling it among the validation rows."""
    study = innsight.Study.from_words(args.settings)
    figure = os.path.relpath(study.save(stages.importance) / stages.IMPORTANCE_FIGURE)
    print(section_text(importance_section(study._results)))
    print(f"\nThe figure is {figure}; `innsight report` includes it.")


TABLE = "metrics/reference.csv"


def _reproduce_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "settings",
        nargs="*",
        metavar="KEY=VALUE",
        help="protocol (A and B read the Portugal table, C the Reservations table; default A,B,C), "
        "data (the table of the chosen protocols, if it is not in its usual place), and out (the "
        "folder that gets metrics/)",
    )


def _runnable(
    names: list[str], data: str | None
) -> tuple[list[tuple[str, Study, AblationConfig]], str]:
    """Return the studies with their settings, and which protocols were left out and why."""
    if data and not names:
        raise UserError("data= needs the protocols that read it: add protocol=A,B or protocol=C.")
    studies, lacking = [], []
    for name, its in protocols(names).items():
        try:
            studies += [(name, study, study.config(data)) for study in its]
        except UserError as error:
            lacking.append(f"Protocol {name} cannot run. {error}")
    if lacking and (names or not studies):
        raise UserError("\n".join(lacking))
    return studies, "\n".join(lacking)


def _text(table: Any) -> str:
    rows = [
        [
            row.figure,
            f"{row.published:g}",
            f"{row.measured:{'g' if row.published > 1 else '.4f'}}",
            "yes" if row.agrees else "no, as known" if row.known_gap else "NO",
        ]
        for row in table.itertuples()
    ]
    lines = [
        table_text(Table("Figures", ["", "Published", "Measured", "Agrees"], rows)),
        f"\n{table['agrees'].sum()} of {len(table)} figures agree.",
    ]
    lines += [
        f"Does not reproduce: {row.figure}. {row.known_gap or f'Allowed: {row.allowance:g}.'}"
        for row in table[~table["agrees"]].itertuples()
    ]
    return "\n".join(lines)


@command(_reproduce_arguments)
def reproduce(args: Namespace) -> None:
    """Run published protocols through the ordinary study, and set each figure beside ours.

    Exits with status 1 if a figure disagrees that is not known to.
    """
    words = pairs(args.settings)
    out, data = out_folder(words), words.pop("data", None)
    names = [name for name in words.pop("protocol", "").split(",") if name]
    if words:
        raise UserError(
            f"The protocols fix their own settings, so {', '.join(words)} cannot be set. "
            "The keys are protocol, data and out."
        )
    studies, lacking = _runnable(names, data)
    from innsight.ablation.reproduction import compared

    results = Results()
    results[TABLE] = table = compared(studies)
    results.save(out)
    print(_text(table), f"The table is {os.path.relpath(out / TABLE)}.", sep="\n")
    if lacking:
        print(lacking, file=sys.stderr)
    if (~table["agrees"] & (table["known_gap"] == "")).any():
        raise SystemExit(1)

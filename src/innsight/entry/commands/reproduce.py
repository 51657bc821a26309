"""Run published protocols through the ordinary study, and set each figure beside ours.

Exits with status 1 if a figure disagrees that is not known to.
"""

import os
import sys
from argparse import ArgumentParser, Namespace
from typing import Any

from innsight.entry.composing import pairs
from innsight.entry.config import Config, out_folder
from innsight.entry.reference.protocols import Study, protocols
from innsight.entry.report.section import Table
from innsight.entry.report.terminal import table_text
from innsight.entry.results import Results
from innsight.errors import UserError

TABLE = "metrics/reference.csv"


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "settings",
        nargs="*",
        metavar="KEY=VALUE",
        help="protocol (A and B read the Portugal table, C the Reservations table; default A,B,C), "
        "data (the table of the chosen protocols, if it is not in its usual place), and out (the "
        "folder that gets metrics/)",
    )


def _runnable(names: list[str], data: str | None) -> tuple[list[tuple[str, Study, Config]], str]:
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


def run(args: Namespace) -> None:
    words = pairs(args.settings)
    out, data = out_folder(words), words.pop("data", None)
    names = [name for name in words.pop("protocol", "").split(",") if name]
    if words:
        raise UserError(
            f"The protocols fix their own settings, so {', '.join(words)} cannot be set. "
            "The keys are protocol, data and out."
        )
    studies, lacking = _runnable(names, data)
    from innsight.entry.reference.comparing import compared

    results = Results()
    results[TABLE] = table = compared(studies)
    results.save(out)
    print(_text(table), f"The table is {os.path.relpath(out / TABLE)}.", sep="\n")
    if lacking:
        print(lacking, file=sys.stderr)
    if (~table["agrees"] & (table["known_gap"] == "")).any():
        raise SystemExit(1)

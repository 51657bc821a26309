"""The command `innsight audit`, and its text for a terminal."""

import json
import shutil
import sys
import textwrap
from argparse import ArgumentParser, Namespace
from pathlib import Path

import innsight
from innsight.base.artifacts import Results
from innsight.base.commands import command, out_folder
from innsight.base.results import plain
from innsight.base.settings import pairs
from innsight.errors import UserError, printable
from innsight.study import stages
from innsight.study.audit.report import headline, standing
from innsight.study.results import AuditFinding, AuditResult
from innsight.table.options import add_statuses, statuses_in


def _audit_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "settings",
        nargs="*",
        metavar="FILE | KEY=VALUE",
        help="a table, with --target; or settings such as dataset=portugal, data, split and out. "
        "A dataset's audit is saved as metrics/audit.json, and a file's only if out is given",
    )
    parser.add_argument("--target", metavar="COLUMN", help="the column of FILE with the outcome")
    parser.add_argument("--json", action="store_true", help="print the audit as JSON")
    parser.add_argument(
        "--strict",
        action="store_true",
        help="exit with status 1 on a leak, unless the description withholds the column or gives "
        "a reason to keep it",
    )
    add_statuses(parser)


@command(_audit_arguments)
def audit(args: Namespace) -> None:
    """Find leaking columns and duplicates from a table's values.

    Give any table and its target, or a described dataset, whose roles allow more checks.
    """
    files = [word for word in args.settings if "=" not in word or Path(word).is_file()]
    overrides = pairs([word for word in args.settings if word not in files])
    statuses = statuses_in(vars(args))
    if not (files or statuses or args.target is not None):
        study = innsight.Study(**overrides)
        result = study.audit()
        study.save(stages.audit)
    elif len(files) == 1 and args.target is not None and overrides.keys() <= {"out"}:
        result, results = innsight.audit(files[0], args.target, **statuses), Results()
        if overrides:
            results[stages.AUDIT] = result
            results.save(out_folder(overrides))
    else:
        raise UserError(
            "Write `innsight audit FILE --target COLUMN` for any one table, or "
            "`innsight audit dataset=NAME data=FILE` for one that has a description."
        )
    for line in result.assumed:
        print(printable(line), file=sys.stderr)
    print(json.dumps(plain(result), indent=2) if args.json else _text(result))
    if args.strict and result.open_leaks:
        raise SystemExit(1)


def _text(result: AuditResult) -> str:
    width = min(shutil.get_terminal_size((100, 24)).columns, 100)

    say = result.provenance.wording.phrase

    def wrapped(text: str, indent: int = 0) -> str:
        lines = textwrap.fill(printable(say(text)), max(width - indent, 30))
        return textwrap.indent(lines, " " * indent)

    def told(finding: AuditFinding, advise: bool = True) -> list[str]:
        advice = [wrapped(f"{finding.consequence} {finding.remedy}", 6)] if advise else []
        return [wrapped(f"[{finding.code}] {finding.finding}", 4), *advice]

    columns = result.columns
    lines = [wrapped(f"{result.provenance.dataset}: {headline(result)}")]
    for name in dict.fromkeys([*result.flagged, *(n for n in columns if columns[n].evidence)]):
        column = columns[name]
        lines += ["", wrapped(f"{column.verdict.upper()}  {name}  {standing(column)}")]
        for finding in column.evidence:
            lines += told(finding, column.open or finding.verdict == "note")
    if result.table:
        lines += ["", "ROWS", *(line for finding in result.table for line in told(finding))]
    if result.not_checked:
        lines += ["", "NOT CHECKED"]
        lines += [wrapped(f"[{code}] {why}", 4) for code, why in result.not_checked.items()]
    if clear := [name for name in columns if not columns[name].evidence]:
        lines += ["", "CLEAR", wrapped(", ".join(clear), 4)]
    return "\n".join([*lines, "", wrapped(result.caveat)])

"""Find leaking columns and duplicates from a table's values.

Give any table and its target, or a described dataset, whose roles allow more checks.
"""

import json
import shutil
import sys
import textwrap
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from innsight.base.artifacts import Results
from innsight.base.commands import command, out_folder
from innsight.base.progress import working
from innsight.base.results import FORMAT
from innsight.base.settings import pairs
from innsight.entry.config import configured
from innsight.errors import UserError, printable
from innsight.study import stages
from innsight.study.audit.report import AUDIT, flagged, headline, standing
from innsight.table.options import add_statuses, statuses_in
from innsight.table.source import file_digest

if TYPE_CHECKING:
    import pandas as pd

    from innsight.table.description import Outcome


def _audit_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "words",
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
    files = [word for word in args.words if "=" not in word or Path(word).is_file()]
    words, results = pairs([word for word in args.words if word not in files]), Results()
    saved = not files or "out" in words
    out = out_folder(words)
    said = statuses_in(vars(args))
    if files or said or args.target is not None:
        results[AUDIT] = _of_file(files, args.target, said, words)
    else:
        with working("audit"):
            stages.audit.run(configured(words), results)
    if saved:
        results.save(out)
    found = results[AUDIT]
    print(json.dumps(found, indent=2) if args.json else _text(found))
    if args.strict and any(c["open"] and c["verdict"] == "leak" for c in found["columns"].values()):
        raise SystemExit(1)


def _of_file(
    files: list[str], target: str | None, said: dict[str, list[str]], words: dict[str, str]
) -> dict[str, Any]:
    if len(files) != 1 or target is None or words:
        raise UserError(
            "Write `innsight audit FILE --target COLUMN` for any one table, or "
            "`innsight audit dataset=NAME data=FILE` for one that has a description."
        )
    path = Path(files[0]).expanduser()
    if not path.is_file():
        raise UserError(f"{path}: no such file. Give the path of the table.")
    from innsight.base.files import naming
    from innsight.study import audit as auditing
    from innsight.table.read import read_table

    with working("reading"):
        raw = read_table(path)
        with naming(str(path)):
            outcome, assumed = _status(raw, target, said)
    for line in assumed:
        print(printable(line), file=sys.stderr)
    with working("audit"):
        found = asdict(auditing.audit(raw, outcome or target, source=str(path)))
    for column in found["columns"].values():
        column["open"] = column["verdict"] != "clear"
    origin = {"dataset": path.name, "simulated": False, "digest": file_digest(path)}
    return {"about": {"format": FORMAT, **origin}, **found}


def _status(
    raw: "pd.DataFrame", target: str, said: dict[str, list[str]]
) -> tuple["Outcome | None", list[str]]:
    """Return what a target of several values means, also in words. Two values need no meaning."""
    from innsight.table.headers import headers_of
    from innsight.table.statuses import outcome_of, spelled_out
    from innsight.table.values import NO_VALUE, as_categories, distinct, looks_like_dates

    header = headers_of(raw, [target]).get(target)
    if header is None or (len(as_categories(raw[header]).cat.categories) <= 2 and not said):
        return None, []
    dates = [name for name in raw if looks_like_dates(distinct(raw[name], NO_VALUE)[1].dropna())]
    notices: list[str] = []
    outcome = outcome_of(raw, str(header), dates, said, notices)
    return outcome, [spelled_out(outcome), *(f"Note: {notice}" for notice in notices)]


def _text(found: dict[str, Any]) -> str:
    width = min(shutil.get_terminal_size((100, 24)).columns, 100)

    def wrapped(text: str, indent: int = 0) -> str:
        lines = textwrap.fill(printable(text), max(width - indent, 30))
        return textwrap.indent(lines, " " * indent)

    def told(finding: dict[str, Any], advise: bool = True) -> list[str]:
        advice = [wrapped(f"{finding['consequence']} {finding['remedy']}", 6)] if advise else []
        return [wrapped(f"[{finding['code']}] {finding['finding']}", 4), *advice]

    columns, shown = found["columns"], flagged(found)
    lines = [wrapped(f"{found['about']['dataset']}: {headline(found)}")]
    for name in (*shown, *(n for n in columns if n not in shown and columns[n]["evidence"])):
        column = columns[name]
        lines += ["", wrapped(f"{column['verdict'].upper()}  {name}  {standing(column)}")]
        for finding in column["evidence"]:
            lines += told(finding, column["open"] or finding["verdict"] == "note")
    if found["table"]:
        lines += ["", "ROWS", *(line for finding in found["table"] for line in told(finding))]
    if found["not_checked"]:
        lines += ["", "NOT CHECKED"]
        lines += [wrapped(f"[{code}] {why}", 4) for code, why in found["not_checked"].items()]
    if clear := [name for name in columns if not columns[name]["evidence"]]:
        lines += ["", "CLEAR", wrapped(", ".join(clear), 4)]
    return "\n".join([*lines, "", wrapped(found["caveat"])])

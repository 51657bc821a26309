"""Make a git and DVC workspace. With --from, draft a description of your export in it.

Roles are found from names and values, and all that is assumed is printed. Nothing is overwritten.
"""

import re
import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

import yaml

from innsight.base import workspace
from innsight.base.commands import command
from innsight.base.progress import working
from innsight.base.settings import validated
from innsight.drafting.hints import ROLES, Hints, add_statuses, flag, statuses_in
from innsight.entry import scaffold
from innsight.errors import UserError
from innsight.table.dates import folded
from innsight.table.description import Reading
from innsight.table.source import files_at


def _init_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", type=Path, help="the workspace to make")
    parser.add_argument(
        "--from",
        dest="files",
        metavar="FILE",
        type=Path,
        nargs="+",
        action="extend",
        help="the export (CSV, TSV, xlsx, Parquet, gzip, zip), or the files or folder of one table",
    )
    roles = parser.add_argument_group("columns, where init cannot tell or chooses wrongly")
    for role, meaning in ROLES.items():
        roles.add_argument(flag(role), metavar="COLUMN", help=meaning)
    add_statuses(parser)
    file = parser.add_argument_group("how the file is written, where its content cannot tell")
    file.add_argument("--dates", choices=("day-first", "month-first"), help="how 03/04/2024 reads")
    file.add_argument("--decimal", choices=(".", ","), metavar="MARK", help="the decimal mark")
    file.add_argument("--separator", metavar="MARK", help="what stands between cells")
    file.add_argument("--encoding", help="such as cp1250")
    file.add_argument("--header-row", metavar="N", help="the row of column names, from 1")
    file.add_argument("--sheet", dest="sheets", metavar="NAME", action="append", help="to read")
    file.add_argument("--exported", metavar="YYYY-MM-DD", help="the day the export was made")


@command(_init_arguments)
def init(args: Namespace) -> None:
    """Make a git and DVC workspace. With --from, draft a description of your export in it.

    Roles are found from names and values, and all that is assumed is printed. Nothing is overwritten.
    """
    folder = args.folder.expanduser()
    scaffold.require_room(folder)
    said = {key: value for key, value in vars(args).items() if value is not None}
    if args.files:
        with working("drafting"):
            lines = _make_from(folder, said)
    elif len(said) > 1:
        raise UserError("These options describe a file. Name it with --from FILE.")
    else:
        lines = [*scaffold.make(folder, {}, {}, {}), f"Made {folder}, set to simulated bookings."]
    print(*lines, f"Next: cd {shlex.quote(str(folder))} && dvc repro", sep="\n")


def _make_from(folder: Path, said: dict[str, Any]) -> list[str]:
    found: set[Path] = set()
    for path in said["files"]:
        if not (there := files_at(path.expanduser())):
            raise UserError(f"--from {path}: no such file. Give the path of your export.")
        found.update(there)
    files = sorted(found, key=lambda file: (file.name, file))
    name = _dataset_name(folder)
    tables, file = scaffold.places(files, name)
    reading = validated(Reading, {k: said[k] for k in Reading.model_fields if k in said}, "options")
    hints = Hints(
        {role: said[role] for role in ROLES if role in said},
        statuses_in(said),
        *(said.get(key) for key in ("dates", "decimal", "exported")),
    )

    from innsight.drafting.draft import drafted
    from innsight.drafting.text import as_yaml, summary

    draft, path = drafted(files, name, reading, hints), f"conf/dataset/{name}.yaml"
    choices = {"dataset": name} | ({} if draft.description.roles.arrival else {"split": "grouped"})
    notices = scaffold.make(folder, choices, {path: as_yaml(draft, file.as_posix())}, tables)
    return [
        summary(draft),
        *(f"Note: {notice}" for notice in notices),
        f"Made {folder}, with a copy of the table at {file}, which git ignores.",
        f"Check the timings in {folder / path}: only you know when each column is written.",
    ]


def _dataset_name(folder: Path) -> str:
    """Return the folder's name as a plain word that no shipped description or YAML value has."""
    name = "_".join(re.findall("[a-z0-9]+", folded(folder.resolve().name))) or "bookings"
    shipped = (workspace.template() / "conf" / "dataset" / f"{name}.yaml").exists()
    return f"my_{name}" if shipped or not isinstance(yaml.safe_load(name), str) else name

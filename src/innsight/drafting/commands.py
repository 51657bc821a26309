"""`innsight init`."""

import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

import innsight
from innsight.base.commands import command
from innsight.drafting.hints import CHOICES, ROLES, flag
from innsight.table.options import add_statuses


def _init_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", type=Path, help="the workspace to make")
    parser.add_argument(
        "--from",
        dest="data",
        metavar="FILE",
        nargs="+",
        action="extend",
        help="the export (CSV, TSV, xlsx, Parquet, gzip, zip), the files or folder of one table, "
        "or a database's SQLAlchemy address, such as postgresql://USER:PASSWORD@HOST/DATABASE",
    )
    parser.add_argument("--query", metavar="SQL", help="the SELECT that gives a database's table")
    roles = parser.add_argument_group("columns, where init cannot tell or chooses wrongly")
    for role, meaning in ROLES.items():
        roles.add_argument(flag(role), metavar="COLUMN", help=meaning)
    add_statuses(parser)
    parser.add_argument(
        "--event", metavar="NOUN", help="of a table that is not a hotel's: what is predicted"
    )
    file = parser.add_argument_group("how the file is written, where its content cannot tell")
    file.add_argument("--dates", choices=CHOICES["dates"], help="how 03/04/2024 reads")
    file.add_argument(
        "--timezone", metavar="ZONE", help="the hotel's, such as Europe/Berlin, for times in UTC"
    )
    file.add_argument(
        "--decimal", choices=CHOICES["decimal"], metavar="MARK", help="the decimal mark"
    )
    file.add_argument("--separator", metavar="MARK", help="what stands between cells")
    file.add_argument("--encoding", help="such as cp1250")
    file.add_argument("--header-row", metavar="N", help="the row of column names, from 1")
    file.add_argument("--sheet", dest="sheets", metavar="NAME", action="append", help="to read")
    file.add_argument("--exported", metavar="YYYY-MM-DD", help="the day the export was made")


@command(_init_arguments)
def init(args: Namespace) -> None:
    """Make a git and DVC workspace. With --from, put your table in it, versioned and described.

    Roles follow from names and values, and all that is assumed is printed. Nothing is overwritten.
    """
    print(innsight.init(**vars(args)))
    print(f"Next: cd {shlex.quote(str(args.folder.expanduser()))} && dvc repro")

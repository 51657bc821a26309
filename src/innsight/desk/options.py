"""The arguments of `predict` and `overbook`. Importing this module does not import pandas."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from innsight.base.commands import out_folder
from innsight.base.files import protect, require_no_input
from innsight.base.settings import pairs
from innsight.base.workspace import RAW, root
from innsight.errors import UserError

SHEETS = (".csv", ".xlsx")


def add_desk_options(parser: ArgumentParser) -> None:
    """Add FILE, --model, --history and --out."""
    parser.add_argument("file", type=Path, metavar="FILE", help="an export of bookings")
    parser.add_argument(
        "--model",
        help="a .skops file, or an MLflow address such as models:/NAME@ALIAS (default: the "
        "workspace's model for use)",
    )
    parser.add_argument(
        "--history",
        type=Path,
        help="an export of past bookings with their outcomes (default: the table that the "
        "workspace's study read)",
    )
    parser.add_argument(
        "--out",
        "--output",
        type=Path,
        help="the .csv or .xlsx to write (default: a CSV file in data/desk)",
    )


def desk_settings(args: Namespace, stem: str) -> tuple[dict[str, str], Path, Path]:
    """Return the typed settings, the study's folder, and the sheet's path: never an input's."""
    overrides = pairs(args.settings)
    folder = out_folder(overrides)
    # These would be taken for arguments of the method that the command calls.
    if taken := sorted(overrides.keys() & {*vars(args), "self", "bookings", "destination"}):
        raise UserError(f'Unknown key "{taken[0]}". --help lists the options, which start with --.')
    path = args.out or folder / "data" / "desk" / f"{stem}.csv"
    for given in filter(None, (args.file, args.history)):
        if not given.exists():
            raise UserError(f"{given}: no such file.")
        protect(given)
    require_sheet_path(path, folder)
    return overrides, folder, path


def require_sheet_path(path: Path, *folders: Path) -> None:
    """Refuse what is no sheet's name, is read, or lies among the raw tables."""
    if path.suffix.lower() not in SHEETS:
        raise UserError(f"--out {path}: give a file name that ends in {' or '.join(SHEETS)}.")
    require_no_input([path])
    if any(path.resolve().is_relative_to((base / RAW).resolve()) for base in (*folders, root())):
        raise UserError(
            f"--out {path}: {RAW} is for the tables that are read. Give another folder."
        )

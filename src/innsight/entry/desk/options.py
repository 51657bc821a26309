"""The arguments of `predict` and `overbook`. Importing this module does not import pandas."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from innsight.entry.composing import pairs
from innsight.entry.config import out_folder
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
    words = pairs(args.settings)
    folder = out_folder(words)
    path = args.out or folder / "data" / "desk" / f"{stem}.csv"
    if path.suffix.lower() not in SHEETS:
        raise UserError(f"--out {path}: give a file name that ends in {' or '.join(SHEETS)}.")
    for given in filter(None, (args.file, args.history)):
        if not given.exists():
            raise UserError(f"{given}: no such file.")
        if path.exists() and path.samefile(given):
            raise UserError(f"--out {path} would replace a file that is read. Give another name.")
    return words, folder, path

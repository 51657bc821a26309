"""What a file's name says: whether it is a table, and the hotel or day that it stands for."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePath

from innsight.errors import UserError

TABLES = (".csv", ".tsv", ".txt", ".gz", ".zip", ".xlsx", ".xls", ".ods", ".parquet")


@contextmanager
def naming(source: str) -> Iterator[None]:
    """Put the file's name before the message of any UserError."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{source}: {error}") from None


def is_table(path: PurePath) -> bool:
    """Return whether a file in a folder or an archive is meant as data."""
    aside = path.name.lower().startswith((".", "~$", "readme", "licen"))
    return path.suffix.lower() in TABLES and not aside


def stem_of(name: str) -> str:
    """Return a file's name without folders and endings: H1 for data/H1.csv.gz."""
    return re.sub(rf"(?i)({'|'.join(map(re.escape, TABLES))})+$", "", PurePath(name).name)


def date_in_name(name: str) -> str | None:
    """Return the day that a file's name spells year first, as in books_2024-03-01.csv."""
    day = re.search(r"(20\d\d)[-_.]?([01]\d)[-_.]?([0-3]\d)", stem_of(name))
    return "-".join(day.groups()) if day else None

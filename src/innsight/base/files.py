"""Files by name, and writing them safely: whole or not at all, and never over an input."""

import errno
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath

from filelock import FileLock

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


PROTECTED: set[Path] = set()


def protect(path: Path) -> Path:
    """Note that a file, a folder of tables or a pattern is read, and return it."""
    PROTECTED.add(path.absolute())
    return path


def _is_read_as(target: Path, source: Path) -> bool:
    if source.is_file():
        return target.exists() and target.samefile(source)
    folder, pattern = (source, "*") if source.is_dir() else (source.parent, source.name)
    return (
        target.parent.resolve() == folder.resolve() and target.match(pattern) and is_table(target)
    )


def require_no_input(targets: Iterable[Path]) -> None:
    """Refuse to write a file that is read, or that would be read as part of a table."""
    for target in targets:
        if any(_is_read_as(target, source) for source in PROTECTED):
            harm = "replace a file that is read" if target.exists() else "be read as the table"
            raise UserError(
                f"{os.path.relpath(target)} would {harm}, so nothing was written. Write elsewhere "
                "(--out or out=), or move what is read to a folder of its own under data/raw."
            )


NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def staging(folder: Path, purpose: str) -> Iterator[Path]:
    """Yield an empty folder inside `folder`, from which finished files are renamed into place.

    Writers with one `purpose` take turns, so their files never interleave, and each clears what a
    killed one left.
    """
    aside, lock = folder / f".staging-{purpose}", folder / f".staging-{purpose}.lock"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(lock):
            try:
                shutil.rmtree(aside, ignore_errors=True)
                aside.mkdir()
                yield aside
            finally:
                shutil.rmtree(aside, ignore_errors=True)
                # A waiting FileLock sees this, and makes a new one. Windows refuses to delete an
                # open file, and there FileLock deletes it on release.
                with suppress(PermissionError):
                    lock.unlink(missing_ok=True)
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        raise UserError(
            f"There is no room left in {folder.absolute()}. Earlier files are as they were. "
            "Free some space and run the command again."
        ) from None

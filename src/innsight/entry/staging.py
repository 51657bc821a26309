"""A place to write files aside, so that each appears whole or not at all."""

import errno
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from innsight.errors import UserError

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

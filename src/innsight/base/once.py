"""Work that several processes of one sweep would repeat, although their settings differ."""

import pickle
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from filelock import FileLock

T = TypeVar("T")
_folder: Path | None = None


def share_in(folder: Path) -> None:
    """Let `once` keep its answers in a temporary folder that only this user can write to."""
    global _folder
    _folder = folder


def once(key: Callable[[], str], work: Callable[[], T]) -> T:
    """Return what `work` gives, or what it gave for this key in any sharing process."""
    if _folder is None:
        return work()
    file = _folder / key()
    with FileLock(file.with_suffix(".lock")):
        if not file.exists():
            file.with_suffix(".part").write_bytes(pickle.dumps(work()))
            file.with_suffix(".part").replace(file)
        answer: T = pickle.loads(file.read_bytes())
    return answer

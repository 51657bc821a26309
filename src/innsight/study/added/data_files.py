"""Refusing a feature function that reads a data file.

No digest covers such a file and no model carries it, so an edit would leave a stale result and
change a saved model's answers. Nothing dates its lines either. A declared side table has all three.
"""

import os
import site
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, wraps
from importlib.machinery import all_suffixes
from pathlib import Path
from typing import Any

from innsight.base import workspace
from innsight.errors import UserError

SYSTEM = ("/dev", "/etc", "/proc", "/sys", "/usr", "/var/db")  # time zones, the number of cores

# Each file of the watched code, and whether its first opening was to read what it held.
_opened: ContextVar[dict[Path, bool] | None] = ContextVar("opened", default=None)


def _note(event: str, arguments: tuple[Any, ...]) -> None:
    if event in ("open", "sqlite3.connect") and (opened := _opened.get()) is not None:
        name, flags = arguments[0], arguments[2] if event == "open" else os.O_RDONLY
        if isinstance(name, str | bytes | os.PathLike):
            reads = not flags & (os.O_WRONLY | os.O_TRUNC) and os.path.isfile(name)  # noqa: PTH113
            opened.setdefault(Path(os.fsdecode(name)).absolute(), reads)


@cache
def _listen() -> None:
    """Hear of every file that Python opens, and of those that Arrow opens for `read_parquet`."""
    from pyarrow import parquet

    @wraps(read_table := parquet.read_table)
    def heard(source: Any, *arguments: Any, **keywords: Any) -> Any:
        _note("open", (source, "r", os.O_RDONLY))
        return read_table(source, *arguments, **keywords)

    parquet.read_table = heard
    sys.addaudithook(_note)  # which cannot be removed, and does nothing outside a watched block


def _is_data(file: Path) -> bool:
    """Return whether it is the user's, and neither code nor a library's data, cache or settings."""
    libraries = (sys.prefix, sys.base_prefix, site.getusersitepackages(), str(workspace.PACKAGE))
    if file.name.endswith(tuple(all_suffixes())) or any(map(file.is_relative_to, libraries)):
        return False
    is_hidden = any(part.startswith(".") and part != ".." for part in file.parts)
    is_foreign = is_hidden or any(map(file.is_relative_to, SYSTEM))
    return file.is_relative_to(workspace.root()) or not is_foreign


@contextmanager
def no_data_files(name: str) -> Iterator[None]:
    """Refuse the feature `name` if the block reads a data file that it has not written itself."""
    _listen()
    opened: dict[Path, bool] = {}
    token = _opened.set(opened)
    try:
        yield
    finally:
        _opened.reset(token)
    for file in (file for file, reads in opened.items() if reads and _is_data(file)):
        raise UserError(
            f"The feature {name} reads {file}. An edit of that file would rerun nothing, and a "
            "saved model would not carry it. Declare it as a side table under `features` in the "
            f"description, as in `NAME: {{join: {file.name}, match: {{COLUMN: arrival}}, known: "
            "always}`, or write its values into the module."
        )

"""The paths that this command reads, so that nothing it writes replaces or joins them."""

import os
from collections.abc import Iterable
from pathlib import Path

from innsight.errors import UserError
from innsight.table.file_names import is_table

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

"""Where a dataset's table is, and what it hashes to."""

import hashlib
import os
from functools import cache
from pathlib import Path

from innsight.entry import workspace
from innsight.entry.download import download
from innsight.errors import UserError
from innsight.table.description import Description


def located(description: Description, data: str | None) -> Path:
    """Return the table's path. One with a public address is downloaded if it is nowhere here."""
    bases = (Path(), workspace.root(), workspace.main_root())
    if data is not None:
        for base in bases:
            if (path := base / Path(data).expanduser()).is_file():
                return path
        raise UserError(f"data={data}: no such file. Give the path of the table.")
    if description.file is None:
        raise UserError(f"The description {description.name} names no file. Add data=PATH.")
    raw = workspace.main_root() / "data" / "raw"
    shared = [Path(folder) for folder in [os.environ.get("INNSIGHT_DATA")] if folder]
    for base in (*shared, workspace.root() / "data" / "raw", raw, *bases):
        if (base / description.file).is_file():
            return base / description.file
    if description.download is None:
        raise UserError(
            f"{description.file}: no such file. Put it at {raw / description.file}, set "
            "INNSIGHT_DATA to a folder that holds it, or add data=PATH."
        )
    download(description.download, raw / description.file)
    return raw / description.file


def table_digest(description: Description, data: str | None) -> str:
    """Return the SHA-256 of the table, or of what a simulator makes it from."""
    if description.simulate is None:
        path = located(description, data)
        return _file_digest(path.resolve(), path.stat().st_mtime_ns, path.stat().st_size)
    if data is not None:
        raise UserError(
            f"data={data}: dataset={description.name} is simulated and reads no file. Name the "
            "file's description too, as in dataset=portugal, or draft one with `innsight init`."
        )
    code = (workspace.PACKAGE / "table" / "simulate.py").read_bytes()
    return hashlib.sha256(description.simulate.model_dump_json().encode() + code).hexdigest()


@cache
def _file_digest(path: Path, modified: int, size: int) -> str:
    """Hash the file once for each state of it, however many cells of a sweep ask."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

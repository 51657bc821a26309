"""Where a dataset's table is, and what it hashes to."""

import hashlib
import os
from functools import cache
from pathlib import Path

from innsight.entry import workspace
from innsight.entry.download import download
from innsight.entry.inputs import protect
from innsight.errors import UserError
from innsight.table.description import Description
from innsight.table.file_names import is_table, naming
from innsight.table.limits import require_bytes


def files_at(path: Path) -> list[Path]:
    """Return the file, or by name the tables in the folder or those that a pattern matches."""
    if path.is_file():
        return [path]
    found = path.iterdir() if path.is_dir() else path.parent.glob(path.name or ".")
    return sorted(file for file in found if file.is_file() and is_table(file))


def given(key: str, word: str) -> Path:
    """Return the path that the setting KEY=WORD names, from here or from the workspace."""
    for base in (Path(), workspace.root(), workspace.main_root()):
        if files_at(path := base / Path(word).expanduser()):
            return protect(path)
    raise UserError(f"{key}={word}: no such file. Give the path of the table.")


def located(description: Description, data: str | None) -> Path:
    """Return the table's path. One with a public address is downloaded if it is nowhere here."""
    bases = (Path(), workspace.root(), workspace.main_root())
    if data is not None:
        return given("data", data)
    if description.file is None:
        raise UserError(f"The description {description.name} names no file. Add data=PATH.")
    raw = workspace.main_root() / "data" / "raw"
    shared = [Path(folder) for folder in [os.environ.get("INNSIGHT_DATA")] if folder]
    for base in (*shared, workspace.root() / "data" / "raw", raw, *bases):
        if files_at(base / description.file):
            return protect(base / description.file)
    if description.download is None:
        raise UserError(
            f"{description.file}: no such file. Put it at {raw / description.file}, set "
            "INNSIGHT_DATA to a folder that holds it, or add data=PATH."
        )
    download(description.download, raw / description.file)
    return raw / description.file


def table_files(description: Description, data: str | None) -> list[Path]:
    """Return the table's files. `data` may list several, between commas."""
    try:
        return files_at(located(description, data))
    except UserError:
        if not data or "," not in data:
            raise
    paths = (given("data", word.strip()) for word in data.strip("[]").split(","))
    return list(dict.fromkeys(file for path in paths for file in files_at(path)))


def table_digest(description: Description, data: str | None) -> str:
    """Return the SHA-256 of the table, or of what a simulator makes it from."""
    if description.simulate is None:
        files = table_files(description, data)
        if len(files) == 1:
            return file_digest(files[0])
        listing = "".join(f"{file_digest(file)} {file.name}\n" for file in files)
        return hashlib.sha256(os.fsencode(listing)).hexdigest()
    if data is not None:
        raise UserError(
            f"data={data}: dataset={description.name} is simulated and reads no file. Name the "
            "file's description too, as in dataset=portugal, or draft one with `innsight init`."
        )
    code = (workspace.PACKAGE / "table" / "simulate.py").read_bytes()
    return hashlib.sha256(description.simulate.model_dump_json().encode() + code).hexdigest()


def file_digest(path: Path) -> str:
    """Return a file's SHA-256. One past the size limit is refused before it is read."""
    status = protect(path).stat()
    with naming(str(path)):
        require_bytes(status.st_size, status.st_size)
    return _file_digest(path.resolve(), status.st_mtime_ns, status.st_size)


@cache
def _file_digest(path: Path, modified: int, size: int) -> str:
    """Hash the file once for each state of it, however many cells of a sweep ask."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

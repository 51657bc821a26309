"""What a commit says that its table is: DVC's pointer files, read without starting DVC."""

import hashlib
import json
import os
import re
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from innsight.base import workspace
from innsight.base.files import stem_of
from innsight.base.settings import Strict, read_yaml, validated
from innsight.errors import UserError

SHARED = Path("data/shared")
SCRATCH = (".innsight", ".staging-", "__pycache__")  # which .dvcignore lists


class Checked(Strict):
    """What innsight notes in a pointer of its own, under `meta`."""

    sha256: str  # of the export
    rules: str  # a hash of what the description then said of its columns
    export: str | None = None  # the rest is of a shared copy: the path that it stands for
    md5: str | None = None  # its own. `dvc commit` and `dvc exp run` rewrite the pointer's
    left_out: list[str] = []  # noqa: RUF012 (pydantic copies a default)
    altered: dict[str, str] = {}  # noqa: RUF012 (each such column, and what it was taken for)


@dataclass(frozen=True)
class Pointer:
    path: Path  # the file or folder that DVC tracks
    md5: str | None  # None in the older and the cloud-versioned forms
    imported: bool
    pushed: bool
    checked: Checked | None  # None if the user made it

    @property
    def file(self) -> Path:
        return pointer_file(self.path)

    def matches(self) -> bool:
        """Return whether the workspace holds what is pointed to."""
        recorded = (self.checked and self.checked.md5) or self.md5
        return self.path.exists() and recorded in (None, md5_of(self.path))

    def absent(self) -> UserError:
        """Return the error for a table that is missing, or another commit's."""
        name = os.path.relpath(self.path)
        if not self.path.exists():
            return UserError(f"{name} is under DVC and is not here. Run `dvc pull`.")
        if self.checked and self.checked.md5:
            rewritten = self.checked.md5 != self.md5
            first = f"`git checkout -- {name}.dvc` and " if rewritten else ""
            return UserError(f"{name} is not this commit's. Run {first}`dvc checkout`.")
        return UserError(
            f"{name} is the table of another commit. Run `dvc checkout` for this commit's own, or "
            f"`dvc add {name}` to study the one that is there."
        )


def pointer_file(path: Path) -> Path:
    return path.with_name(f"{path.name}.dvc")


def inside(path: Path) -> Path | None:
    """Return the path from the workspace's top, unless it lies outside."""
    path, root = Path(os.path.abspath(path)), workspace.root()  # noqa: PTH100 (DVC makes links)
    return path.relative_to(root) if root in path.parents else None


def _read(path: Path) -> Pointer | None:
    if not os.path.isfile(file := pointer_file(path)):  # noqa: PTH113 (a name may be too long)
        return None
    values = read_yaml(file)
    try:
        out, meta = values["outs"][0], values.get("meta")
        own = meta.get("innsight") if isinstance(meta, dict) else None
        return Pointer(
            path,
            out.get("md5") if out.get("hash") == "md5" else None,
            imported="deps" in values,
            pushed=out.get("push", True) and out.get("cache", True),
            checked=validated(Checked, own, str(file)) if own else None,
        )
    except (LookupError, TypeError, AttributeError):
        raise UserError(f"{file} is damaged. Take it from git.") from None


def pointer_of(path: Path) -> Pointer | None:
    """Return the pointer to this path, or to a folder that holds it."""
    place = inside(path)
    places = [place, *place.parents[:-1]] if place else []
    return next(filter(None, (_read(workspace.root() / each) for each in places)), None)


def copy_path(place: Path) -> Path:
    """Return where the shared copy of the export at this place in the workspace goes."""
    path = (place.parent / stem_of(place.name)).as_posix()
    name = re.sub(r"[^\w.-]+", "_", path.removeprefix(f"{workspace.RAW.as_posix()}/"))
    return workspace.root() / SHARED / f"{name}.parquet"


def copy_of(export: Path) -> Pointer | None:
    """Return the pointer to the shared copy that stands for an export."""
    if (place := inside(export)) and (copy := _read(copy_path(place))) and copy.checked:
        return copy if copy.checked.export == place.as_posix() else None
    return None


def hashed(path: Path, algorithm: str) -> str:
    """Hash a file once for each state of it, however many cells of a sweep ask."""
    status = path.stat()
    return _hashed(
        path.resolve(), algorithm, status.st_ctime_ns, status.st_mtime_ns, status.st_size
    )


@cache
def _hashed(path: Path, algorithm: str, *state: int) -> str:
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, lambda: hashlib.new(algorithm, usedforsecurity=False))
    return digest.hexdigest()


def files_under(path: Path) -> list[Path]:
    """Return the files that DVC takes a file or a folder for."""
    if not path.is_dir():
        return [path]
    names = (file.relative_to(path) for file in path.rglob("*") if file.is_file())
    kept = (name for name in names if not any(part.startswith(SCRATCH) for part in name.parts))
    return [path / name for name in sorted(kept, key=Path.as_posix)]


def md5_of(path: Path) -> str:
    """Return DVC's hash of a file or a folder."""
    if not path.is_dir():
        return hashed(path, "md5")
    listing = [
        {"md5": hashed(file, "md5"), "relpath": file.relative_to(path).as_posix()}
        for file in files_under(path)
    ]
    return hashlib.md5(json.dumps(listing).encode(), usedforsecurity=False).hexdigest() + ".dir"


def is_left_over(digest: str, files: list[Path], pointer: Pointer) -> bool:
    """Return whether files that differ from their pointer were left behind by another commit.

    Otherwise the user has put them there. What only a later commit or another branch records is
    always left over. What this commit's past records is so if the pointer has moved since it came.
    """

    def records(*revisions: str) -> bool:
        search = ["git", "log", "-1", "--format=%h", f"-S{digest}", *revisions, "--", "*.dvc"]
        return bool(subprocess.run(search, cwd=workspace.root(), capture_output=True).stdout)

    if records("--branches", "--tags", "--remotes", "--not", "HEAD"):
        return True
    came = max((file.lstat().st_ctime_ns for file in files), default=0)
    moved = came <= pointer.file.stat().st_mtime_ns
    return moved and (records("HEAD") or records("--walk-reflogs", "HEAD"))

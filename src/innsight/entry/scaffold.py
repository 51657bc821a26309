"""Making a workspace: the pipeline's files, the user's table, and a first commit."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from innsight.base import workspace
from innsight.base.files import TABLES, staging
from innsight.base.workspace import RAW
from innsight.entry import shipped
from innsight.errors import UserError
from innsight.table.source import Paths, files_named

# A clone's own params.yaml holds its last experiment's choices, which a new study must not inherit.
FIRST_PARAMS = Path(__file__).with_suffix(".yaml")
DVC_FILES = {
    ".dvc/.gitignore": "/config.local\n/tmp\n/cache\n",
    ".dvc/config": "[core]\n    analytics = false\n    check_update = false\n",
}
COMMITTED = (*shipped.COPIED, *shipped.IGNORES, shipped.RECORD, "params.yaml", ".dvc")
# The costs of a table that is not a hotel's.
FLAGGING = """costs:
  action: call # flag a row wherever that pays
  call: 1 # what acting on a flag costs
  catch: 5 # what a rightly flagged row is worth
"""
STAND_IN = {"user.name": "innsight", "user.email": "innsight@localhost"}


def init(folder: str | os.PathLike[str], data: Paths | None = None, **options: Any) -> str:
    """Make a workspace, with a drafted description of `data`. Return what the user should know.

    The options are those of `describe`.
    """
    folder = Path(folder).expanduser()
    _require_room(folder)
    if data is None:
        if any(value is not None for value in options.values()):
            raise UserError("These options describe a file. Name it with --from FILE.")
        return "\n".join([*_make(folder, {}, {}, {}), f"Made {folder}, set to simulated bookings."])

    from innsight.drafting.described import describe

    files, name = files_named(data), _dataset_name(folder)
    tables, file = _places(files, name)
    description, path = describe(files, name=name, **options), f"conf/dataset/{name}.yaml"
    choices = {"dataset": name} | ({} if description.roles.arrival else {"split": "grouped"})
    texts = {path: description.as_yaml(file.as_posix())}
    if description.event:
        texts["params.yaml"] = re.sub(r"(?m)^costs:\n(  .*\n)+", FLAGGING, _params(choices))
    notices = _make(folder, choices, texts, tables)
    lines = [
        str(description),
        *(f"Note: {notice}" for notice in notices),
        f"Made {folder}, with a copy of the table at {file}, which git ignores.",
        f"Check the timings in {folder / path}: only you know when each column is written.",
    ]
    return "\n".join(lines)


def _dataset_name(folder: Path) -> str:
    """Return the folder's name as a plain word that no shipped description or YAML value has."""
    from innsight.table.dates import folded

    name = "_".join(re.findall("[a-z0-9]+", folded(folder.resolve().name))) or "bookings"
    taken = (workspace.template() / "conf" / "dataset" / f"{name}.yaml").exists()
    return f"my_{name}" if taken or not isinstance(yaml.safe_load(name), str) else name


def _require_room(folder: Path) -> None:
    """Refuse a folder in which a workspace would replace anything."""
    if shutil.which("git") is None:
        raise UserError("git is not installed, and a workspace needs it. Install git.")
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder} is a file. Name a new folder.")
    taken = [
        name for name in (*COMMITTED, ".git", "data", "metrics") if os.path.lexists(folder / name)
    ]
    if taken:
        raise UserError(
            f"{folder} already holds {', '.join(taken)}, and init overwrites nothing. "
            "Name a new folder."
        )


def _params(choices: Mapping[str, str]) -> str:
    params = FIRST_PARAMS.read_text("utf-8")
    for key, value in choices.items():
        params = re.sub(rf"(?m)^{key}: \S+", f"{key}: {value}", params)
    return params


def _make(
    folder: Path, choices: Mapping[str, str], texts: Mapping[str, str], tables: Mapping[Path, Path]
) -> list[str]:
    """Make the workspace, whole or not at all, and return what the user should know of it.

    `choices` replace lines of params.yaml, `texts` are further files to commit, and `tables` are
    copied, each to its place.
    """
    folder = folder.absolute()
    with staging(folder if folder.exists() else folder.parent, "init") as new:
        release = shipped.installed()
        own = {
            "params.yaml": _params(choices),
            shipped.CHOICES: (workspace.template() / shipped.CHOICES).read_text("utf-8"),
            shipped.IN_USE: release.files[shipped.START],
            shipped.RECORD: release.as_record(),
        }
        for name, text in {**release.files, **DVC_FILES, **own, **texts}.items():
            (new / name).parent.mkdir(parents=True, exist_ok=True)
            (new / name).write_text(text, "utf-8")
        for table, place in tables.items():
            (new / place).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(table, new / place)
        notices = _commit(new)
        folder.mkdir(exist_ok=True)
        for made in new.iterdir():
            made.rename(folder / made.name)
    if (
        sys.prefix != sys.base_prefix
        and os.name == "posix"
        and not os.path.lexists(folder / ".venv")
    ):
        (folder / ".venv").symlink_to(sys.prefix)  # where a stage looks, if none is activated
    return notices


def _commit(folder: Path) -> list[str]:
    def git(*arguments: str, check: bool = True) -> str:
        done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, text=True)
        if check and done.returncode:
            raise UserError(
                f"git {arguments[0]} failed, and nothing was made: {done.stderr.strip()}"
            )
        return done.stdout.strip()

    git("init", "--quiet", "--initial-branch=main")
    lacking = [key for key in STAND_IN if not git("config", key, check=False)]
    for key in lacking:  # DVC's experiments are commits too
        git("config", key, STAND_IN[key])
    git("add", "--force", "--", *COMMITTED)
    git("commit", "--quiet", "--no-verify", "--no-gpg-sign", "--message", "Start the study")
    notice = f"git has no {' or '.join(lacking)}, so this workspace commits as innsight. "
    return [notice + "Set your own there with `git config`."] if lacking else []


def _places(files: Sequence[Path], name: str) -> tuple[dict[Path, Path], Path]:
    """Return where each of the user's files is kept, and the path that finds them all."""
    if len(files) == 1:
        return {files[0]: RAW / files[0].name}, RAW / files[0].name
    kept = {file: RAW / name / file.name for file in files}
    if len(set(kept.values())) < len(files) or any(f.suffix.lower() not in TABLES for f in files):
        raise UserError(
            f"--from: several files need different names, each ending in one of {' '.join(TABLES)}."
        )
    return kept, RAW / name

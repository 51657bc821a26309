"""Making a workspace: the pipeline's files, the user's table, and a first commit."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import chdir
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml

from innsight.base import workspace
from innsight.base.files import staging
from innsight.base.progress import working
from innsight.entry import shipped
from innsight.entry.versioning import places, version
from innsight.errors import UserError
from innsight.table.description import Database
from innsight.table.source import Paths, files_named, is_address, load_description

# A clone's own params.yaml holds its last experiment's choices, which a new study must not inherit.
FIRST_PARAMS = Path(__file__).with_suffix(".yaml")
DVC_FILES = {
    ".dvc/.gitignore": "/config.local\n/tmp\n/cache\n",
    ".dvc/config": "[core]\n    analytics = false\n    check_update = false\n",
}
COMMITTED = (*shipped.COPIED, *shipped.IGNORES, shipped.RECORD, "params.yaml", *DVC_FILES)
# The costs of a table that is not a hotel's.
FLAGGING = """costs:
  action: call # flag a row wherever that pays
  call: 1 # what acting on a flag costs
  catch: 5 # what a rightly flagged row is worth
"""
STAND_IN = {"user.name": "innsight", "user.email": "innsight@localhost"}


def init(
    folder: str | os.PathLike[str],
    data: Paths | None = None,
    query: str | None = None,
    **options: Any,
) -> str:
    """Make a workspace, with a drafted description of `data`. Return what the user should know.

    `data` is an export or, with a `query`, a database's SQLAlchemy address. The options are those
    of `describe`.
    """
    folder = Path(folder).expanduser()
    if is_address(folder):
        raise UserError("Name the workspace's folder first, and the address after --from.")
    _require_room(folder)
    if data is None:
        if any(value is not None for value in (query, *options.values())):
            raise UserError("These options describe a table. Name it with --from.")
        return "\n".join([*_make(folder, {}), f"Made {folder}, set to simulated bookings."])
    name = _dataset_name(folder)
    if query is None:
        return _from_files(folder, name, files_named(data), options)

    from innsight.entry.connections import remember
    from innsight.table.database import parsed_address, snapshot

    addresses = data if isinstance(data, list) else [data]
    if len(addresses) != 1:
        raise UserError("--query asks one database. Give one address with --from.")
    url = parsed_address(addresses[0])
    with TemporaryDirectory() as aside:
        snapshot(url, query, file := Path(aside, f"{name}.parquet"))
        database = Database(connection=name, query=query)
        try:
            return _from_files(
                folder, name, [file], options, database, partial(remember, name, url)
            )
        except UserError as error:
            raise UserError(str(error).replace(str(file), "the query's table")) from None


def _from_files(
    folder: Path,
    name: str,
    files: Sequence[Path],
    options: Mapping[str, Any],
    database: Database | None = None,
    connect: Callable[[], None] = lambda: None,
) -> str:
    from innsight.drafting.described import describe

    tables, file = places(files, name)
    description = describe(files, name=name, **options).model_copy(update={"database": database})
    path = f"conf/dataset/{name}.yaml"
    choices = {"dataset": name} | ({} if description.roles.arrival else {"split": "grouped"})
    texts = {path: description.as_yaml(file.as_posix()), "params.yaml": _params(choices)}
    if description.event:
        texts["params.yaml"] = re.sub(r"(?m)^costs:\n(  .*\n)+", FLAGGING, _params(choices))

    def take_in() -> list[str]:
        with working("versioning"):
            for table, place in tables.items():
                place.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(start / table, place)
            connect()
            return version(file, load_description(name))

    start = Path.cwd()
    lines = [
        str(description),
        *(f"Note: {notice}" for notice in _make(folder, texts, take_in)),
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
        name
        for name in (*COMMITTED, ".dvc", ".git", "data", "metrics")
        if os.path.lexists(folder / name)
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
    folder: Path, texts: Mapping[str, str], take_in: Callable[[], list[str]] = list
) -> list[str]:
    """Make the workspace, whole or not at all, and return what the user should know of it.

    `texts` are further files to commit. `take_in` runs inside it, before the first commit.
    """
    folder = folder.absolute()
    with staging(folder if folder.exists() else folder.parent, "init") as new:
        release = shipped.installed()
        own = {
            "params.yaml": _params({}),
            shipped.CHOICES: (workspace.template() / shipped.CHOICES).read_text("utf-8"),
            shipped.IN_USE: release.files[shipped.START],
            shipped.RECORD: release.as_record(),
        }
        for name, text in {**release.files, **DVC_FILES, **own, **texts}.items():
            (new / name).parent.mkdir(parents=True, exist_ok=True)
            (new / name).write_text(text, "utf-8")
        _git(new, "init", "--quiet", "--initial-branch=main")
        with chdir(new):
            notices = take_in()
        notices += _commit(new)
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


def _git(folder: Path, *arguments: str, check: bool = True) -> str:
    done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, text=True)
    if check and done.returncode:
        raise UserError(f"git {arguments[0]} failed, and nothing was made: {done.stderr.strip()}")
    return done.stdout.strip()


def _commit(folder: Path) -> list[str]:
    git = partial(_git, folder)
    lacking = [key for key in STAND_IN if not git("config", key, check=False)]
    for key in lacking:  # DVC's experiments are commits too
        git("config", key, STAND_IN[key])
    pointers = (f":(literal){file.relative_to(folder)}" for file in folder.glob("data/*/*.dvc"))
    git("add", "--force", "--", *COMMITTED, *pointers)
    git("commit", "--quiet", "--no-verify", "--no-gpg-sign", "--message", "Start the study")
    notice = f"git has no {' or '.join(lacking)}, so this workspace commits as innsight. "
    return [notice + "Set your own there with `git config`."] if lacking else []

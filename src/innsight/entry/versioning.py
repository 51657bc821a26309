"""Putting a workspace's table under DVC, and replacing it with a newer one.

An export that holds nothing but described columns, none of them personal, is tracked as it is. Of
any other, DVC tracks a shared copy, from which a study gives the same results. What the user has
tracked with DVC's own commands stays tracked, whole.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from innsight.base import workspace
from innsight.base.files import TABLES, staging
from innsight.base.settings import fingerprint, read_yaml
from innsight.base.workspace import RAW
from innsight.entry.config import settings
from innsight.entry.pipelines import Config
from innsight.errors import UserError, printable, quoted
from innsight.table import pointers
from innsight.table.description import Description
from innsight.table.pointers import Checked, Pointer
from innsight.table.sharing import rules_of
from innsight.table.source import (
    Paths,
    export_path,
    files_at,
    files_digest,
    files_named,
    table_files,
)

if TYPE_CHECKING:
    from innsight.drafting.redaction import Redacted

REPLACED = RAW / ".innsight" / "replaced"  # holds each replaced export that DVC does not
LAST_SETTINGS = "data/settings/ingest.json"


def version(export: Path, description: Description, shown: "Redacted | None" = None) -> list[str]:
    """Bring DVC's record of an export in the workspace up to date, and return what to say of it."""
    place, files = pointers.inside(export), files_at(export)
    if not (place and files):
        return []
    own, copy, name = pointers.pointer_of(export), pointers.copy_of(export), place.as_posix()
    rules = fingerprint([rules_of(description), description.read.model_dump(mode="json")])
    checked, notes = Checked(sha256=files_digest(files), rules=rules), []
    if own and not own.checked:  # the user's
        if not own.matches():
            _require_not_imported(own)
            track(own.path)
            notes.append(f"{name} has changed, and DVC has recorded it.")
        if copy and own.pushed:
            notes.append(
                f"`dvc push` sends all of {name}, personal columns included. If it should not: "
                f"`dvc remove {os.path.relpath(own.file)}`. If it should, the shared copy is "
                f"spare: `dvc remove {os.path.relpath(copy.file)}`."
            )
        if not copy:
            return notes
    if (last := copy or own) and _is_current(last, checked):
        return notes

    from innsight.drafting.redaction import redacted
    from innsight.table.read import write_shared_copy

    shown = shown or redacted(files, description)
    if shown.hides_nothing and not copy and pointers.files_under(export) == files:
        track(export, checked)
        return [f"DVC versions {name}, and `dvc push` sends it."]
    path = pointers.copy_path(place)
    with staging(path.parent, "copy") as aside:
        write_shared_copy(shown.frame, draft := aside / path.name)
        more: dict[str, Any] = {"export": name, "md5": pointers.md5_of(draft)}
        more |= {"left_out": shown.left_out, "altered": shown.altered}
        draft.replace(path)
        track(path, checked.model_copy(update=more))
    if own and own.checked:  # an experiment, like `git commit --all`, takes no new file by itself
        _git("add", "--", pointers.pointer_file(path))
        _forget(own)
    hidden = [f"without {quoted(shown.left_out)}"] if shown.left_out else []
    hidden += [f"with values of {quoted(shown.altered)} hidden"] if shown.altered else []
    notes.append(
        f"DVC versions a copy of {name}, {' and '.join(hidden) or 'with just its table'}. "
        f"`dvc push` sends only that, {pointers.inside(path)}."
    )
    return notes


def _git(*arguments: str | Path) -> bytes:
    return subprocess.run(["git", *arguments], cwd=workspace.root(), capture_output=True).stdout


def _is_current(pointer: Pointer, now: Checked) -> bool:
    if not (then := pointer.checked) or (then.sha256, then.rules) != (now.sha256, now.rules):
        return False
    return pointer.md5 is not None and then.md5 in (None, pointer.md5) and pointer.matches()


def _require_not_imported(pointer: Pointer) -> None:
    if pointer.imported:
        file = os.path.relpath(pointer.file)
        raise UserError(
            f"{os.path.relpath(pointer.path)} is imported, and must stay as its source has it. "
            f"Fetch a newer one with `dvc update {file}`, or end the import: `dvc remove {file}`."
        )


def track(path: Path, checked: Checked | None = None) -> None:
    """Run `dvc add`. A note goes in first, so that no pointer of innsight's is ever without one."""
    from dvc.exceptions import DvcException
    from dvc.repo import Repo

    file = pointers.pointer_file(path)
    before = file.read_bytes() if file.exists() else None
    if checked:
        fresh: dict[str, Any] = {"outs": [{"hash": "md5", "path": path.name}]}
        values = read_yaml(file) if before else fresh
        values["outs"][0].pop("md5", None)
        values["meta"] = {"innsight": checked.model_dump(exclude_defaults=True)}
        file.write_text(yaml.safe_dump(values, allow_unicode=True, sort_keys=False), "utf-8")
    try:
        with Repo(str(workspace.root())) as repo:
            repo.scm_context.quiet = True
            repo.add(str(path.absolute()), relink=False)  # a link could not be written over
    except DvcException as error:
        file.write_bytes(before) if before else file.unlink(missing_ok=True)
        raise UserError(f"`dvc add {os.path.relpath(path)}` failed: {error}") from None


def _forget(pointer: Pointer) -> None:
    pointer.file.unlink()
    if pointer.path.exists():  # `dvc checkout` deletes what it once tracked, unless it has changed
        for file in pointers.files_under(pointer.path):
            os.utime(file)


def _export(description: Description, data: object) -> Path | None:
    """Return the one place of a study's table. A simulated one has none, nor has a list."""
    with suppress(UserError):
        if not description.simulate and isinstance(data, str | None):
            return export_path(description.model_copy(update={"download": None}), data)
    return None


def version_the_table() -> list[str]:
    """Put the table of params.yaml under DVC, if it is the user's own and lies in the workspace."""
    config = settings({})
    description, export = config.dataset, _export(config.dataset, config.data)
    if not export or (description.download and config.data is None):
        return []
    at_hand = table_files(description, str(export)) == files_at(export)
    return version(export, description) if at_hand else []


def check_out_for_experiment() -> None:
    """Give a queued experiment its versioned files.

    With a target, DVC checks out only what that depends on, and no stage can name the table.
    """
    if (root := workspace.root()).resolve() == workspace.main_root().resolve():
        return
    listed = os.fsdecode(_git("ls-files", "-z", "*.dvc"))
    files = [root / name for name in listed.split("\0") if name]
    if missing := [str(file) for file in files if not file.with_suffix("").exists()]:
        from dvc.repo import Repo

        with Repo(str(root)) as repo:
            repo.checkout(missing, allow_missing=True)


def in_step(config: Config) -> Config:
    """Record a versioned table that was replaced in place, so that it goes with its results.

    Of a table that is not versioned, say when it differs from that of the last results.
    """
    description, notes = config.dataset, []
    export = _export(description, config.data)
    if export and (pointers.pointer_of(export) or pointers.copy_of(export)):
        if (files := files_at(export)) and files_digest(files) == config.digest:
            notes = version(export, description)
        if files and (place := pointers.inside(export)):
            original = files_at(workspace.main_root() / place)
            if original and files_digest(original) != files_digest(files):
                notes.append(
                    f"This experiment reads {place} as DVC had it when it was queued. The "
                    "workspace now has another, which `dvc repro configure` records for later ones."
                )
    elif not description.simulate:
        with suppress(OSError, ValueError, LookupError, TypeError):
            then = json.loads((workspace.root() / LAST_SETTINGS).read_bytes())
            same = (then["data"], then["dataset"]["name"]) == (config.data, description.name)
            if same and then["digest"] != config.digest:
                notes.append(
                    f"{export or config.data} is not the table of the last results, and DVC does "
                    "not version it. `innsight update FILE` takes in a table so that each commit "
                    "keeps its own."
                )
    for note in notes:
        print(f"innsight: {printable(note)}", file=sys.stderr)
    return config


def places(files: Sequence[Path], name: str) -> tuple[dict[Path, Path], Path]:
    """Return where each of the user's files is kept, and the path that finds them all."""
    if len(files) == 1:
        return {files[0]: RAW / files[0].name}, RAW / files[0].name
    kept = {file: RAW / name / file.name for file in files}
    if len(set(kept.values())) < len(files) or any(f.suffix.lower() not in TABLES for f in files):
        raise UserError(
            f"Several files need different names, each ending in one of {' '.join(TABLES)}."
        )
    return kept, RAW / name


@dataclass(frozen=True)
class Candidate:
    """A newer table, held aside. The workspace's own is untouched until `accept`."""

    path: Path  # a file, or a folder of them
    description: Description
    current: Path | None  # where the workspace's table is

    @property
    def files(self) -> list[Path]:
        return files_at(self.path)

    @property
    def data(self) -> str:
        """Return it as the word for `data=`."""
        return str(self.path)

    @property
    def digest(self) -> str:
        return files_digest(self.files)

    @property
    def left_out_before(self) -> list[str]:
        """Return the current export's other columns, if only its shared copy is at hand."""
        copy = self.current and pointers.copy_of(self.current)
        if not (self.current and copy and copy.checked):
            return []
        files = files_at(self.current)
        at_hand = files and files_digest(files) == copy.checked.sha256
        return [] if at_hand else copy.checked.left_out

    def accept(self) -> list[str]:
        """Make it the workspace's table under DVC, and return what to say. It commits nothing."""
        from innsight.drafting.redaction import redacted

        shown = redacted(self.files, self.description)  # what cannot be versioned replaces nothing
        root, old, new = workspace.root(), self.current, self._place()
        leaving = [old] if old and root / RAW in old.parents else []
        notes = [note for path in {new, *leaving} if (note := self._clear(path))]
        new.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(self.path, new)
        if new == old:
            return notes + version(new, self.description, shown)
        whole = old and (own := pointers.pointer_of(old)) and not own.checked and own.pushed
        if whole and not pointers.pointer_of(new):
            track(new)
        notes += [*version(new, self.description, shown), _point_to(new, self.description)]
        for pointer in (pointers.pointer_of(old), pointers.copy_of(old)) if old else ():
            if pointer and (pointer.checked or pointer.path == old) and not files_at(old or new):
                _forget(pointer)
        return notes

    def _clear(self, path: Path) -> str | None:
        """Take a table away. One that is nowhere else in the workspace is kept, which is said."""
        if not path.exists():
            return None
        pointer, root = pointers.pointer_of(path), workspace.root()
        versioned = pointer and pointer.pushed and pointer.md5 and pointer.matches()
        if versioned or pointers.md5_of(path) == pointers.md5_of(self.path):
            if pointer and versioned:
                track(pointer.path)  # in case the cache lacks it
            shutil.move(path, self.path.with_name(f".old-{path.name}"))
            return None
        folders = (root / REPLACED / str(number) for number in count(1))
        (folder := next(folder for folder in folders if not folder.exists())).mkdir(parents=True)
        shutil.move(path, folder / path.name)
        kept = (folder / path.name).relative_to(root)
        return f"The earlier export is now {kept}. Delete it if you have the original."

    def _place(self) -> Path:
        """Return the current table's place if that suits the new one, or else another."""
        raw, old = workspace.root() / RAW, self.current
        if old and raw in old.parents and not re.search(r"[*?\[]", old.name):
            if self.path.is_dir() and not (old.is_file() or old.suffix.lower() in TABLES):
                return old
            by_name = self.description.read.from_name
            if self.path.is_file() and old.suffix == self.path.suffix and not by_name:
                return old
        return raw / self.path.name


def _point_to(export: Path, description: Description) -> str:
    """Name the export in the description's `file`, or else as `data` in params.yaml."""
    root = workspace.root()
    word = json.dumps(export.relative_to(root).as_posix(), ensure_ascii=False)
    params = read_yaml(root / "params.yaml")
    own = root / "conf" / "dataset" / f"{params.get('dataset')}.yaml"
    drafted = own.is_file() and "file" in read_yaml(own) and not description.download
    path, key = (
        (own, "file") if drafted and not params.get("data") else (root / "params.yaml", "data")
    )
    line, text = f"{key}: {word}", path.read_text("utf-8")
    text, found = re.subn(rf"(?m)^{key}:.*(\n[ -].*)*", lambda _: line, text, count=1)
    path.write_text(text if found else f"{line}\n{text}", "utf-8")
    return f"{path.relative_to(root)} now has `{line}`."


@contextmanager
def candidate(data: Paths = ()) -> Iterator[Candidate]:
    """Hold aside a copy of these files or, without any, what the description's query now gives."""
    root = workspace.root()
    if not workspace.is_workspace(root):
        raise UserError("This folder is no workspace. Make one with `innsight init`.")
    with staging(root, "table") as aside:
        config = settings({})
        description, current = config.dataset, _export(config.dataset, config.data)
        current = current and root / (pointers.inside(current) or current.absolute())
        if description.simulate:
            raise UserError(
                f"dataset={description.name} is simulated and reads no file. Start from your own "
                "export with `innsight init DIR --from FILE`."
            )
        if current and (pointer := pointers.pointer_of(current)):
            _require_not_imported(pointer)
        name = re.sub(r"[^\w-]+", "_", description.name)
        if data:
            copies, place = places(files_named(data), name)
            for file, copy in copies.items():
                (aside / copy).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, aside / copy)
        elif description.database:
            from innsight.entry.connections import address_of
            from innsight.table.database import snapshot

            url, place = address_of(description.database.connection), Path(f"{name}.parquet")
            snapshot(url, description.database.query, aside / place)
        else:
            raise UserError(
                f"The description {description.name} has no `database` to ask again. Name the "
                "newer export's file."
            )
        yield Candidate(aside / place, description, current)

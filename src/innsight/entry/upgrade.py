"""Bringing a workspace's copies of the shipped files up to the installed release."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import chdir
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path, PurePosixPath

from innsight.base import workspace
from innsight.base.files import naming, staging
from innsight.entry import shipped
from innsight.entry.merging import merged
from innsight.entry.shipped import CONFLICT, IN_USE, RECORD, STAGES, START, Release, text_at
from innsight.entry.versioning import version_the_table
from innsight.errors import UserError, printable


@dataclass(frozen=True)
class Upgrade:
    """What an upgrade did. It prints as the command's report."""

    version: str
    files: dict[str, str] = field(default_factory=dict)  # what became of each path
    conflicts: dict[str, str] = field(default_factory=dict)  # the marked lines of each path
    backup: Path | None = None  # holds the files as they were
    notes: list[str] = field(default_factory=list)  # of putting the table under DVC

    def __repr__(self) -> str:
        if not self.files:
            current = f"The workspace is up to date with innsight {self.version}."
            return "\n".join(map(printable, [current, *self.notes]))
        lines = [f"  {path}: {outcome}" for path, outcome in self.files.items()]
        for path, marked in self.conflicts.items():
            lines += ["", f"Conflict in {path}:", *marked.splitlines()]
        lines += ["", f"The workspace has the files of innsight {self.version}.", *self.notes]
        if self.backup:
            lines.append(f"Those that changed are kept as they were in {self.backup}.")
        first = "keep the lines that you want in each conflict, delete its marks, "
        lines.append(
            f"Next: {first if self.conflicts else ''}read `git diff`, run `dvc repro`, and commit "
            f"the changed and new files, {RECORD} among them."
        )
        return "\n".join(map(printable, lines))


def upgrade(folder: str | os.PathLike[str] | None = None) -> Upgrade:
    """Merge this release's files into a workspace, by default the current one.

    The user's edits, own files and deletions stay. A clash is marked in the file as git marks it.
    Nothing is committed, and nothing is written unless every file can be merged or marked. The
    workspace's table is then put under DVC.
    """
    root = workspace.root() if folder is None else Path(folder).expanduser().absolute()
    if not workspace.is_workspace(root):
        raise UserError(
            f"{root} is no workspace: it lacks params.yaml or conf/dataset/. Run this inside one."
        )
    new = shipped.installed()
    if shipped.is_checkout(root):
        return Upgrade(new.version)
    with staging(root, "upgrade") as aside:
        base = shipped.recorded(root)
        shipped.require_not_newer(base, new)
        shipped.require_no_conflict(root, base)
        if base == new:
            return Upgrade(new.version, notes=_version_the_table(root))
        texts, outcomes = {}, {}
        for path, text, outcome in _plan(root, base, new):
            if text != text_at(root / path):
                texts[path] = text
            if path in texts or outcome.startswith("left"):
                outcomes[path] = outcome
        backup = _back_up(root, list(texts))
        _write(root, texts | {RECORD: new.as_record()}, aside)  # the record last
    marks = re.compile(rf"^{CONFLICT}$.*?^>{{7}} .*?\n", re.MULTILINE | re.DOTALL)
    conflicts = {path: "".join(marks.findall(text or "")) for path, text in texts.items()}
    conflicts = {path: marked for path, marked in conflicts.items() if marked}
    outcomes |= dict.fromkeys(conflicts, "CONFLICT") | {RECORD: "records what was shipped"}
    later = ["Once the conflicts are mended, run `innsight upgrade` again, to version the table."]
    notes = later if conflicts else _version_the_table(root)
    return Upgrade(new.version, outcomes, conflicts, backup, notes)


def _version_the_table(root: Path) -> list[str]:
    try:
        with chdir(root):
            return version_the_table()
    except UserError as error:
        return [f"The table is not versioned yet. Mend this and upgrade again: {error}"]


def _plan(root: Path, base: Release, new: Release) -> Iterator[tuple[str, str | None, str]]:
    """Yield each path that the release has changed, its coming text, and what becomes of it."""
    old_folders = {PurePosixPath(path).parent for path in base.files}
    deleted_folders = {folder for folder in old_folders if not (root / folder).exists()}
    for path, (was, ours, theirs) in _versions(root, base, new).items():
        if was == theirs or (was is None and deleted_folders & {*PurePosixPath(path).parents}):
            continue
        if theirs is None:
            edited = ours not in (None, was)
            yield (
                (path, ours, "left, though no longer shipped")
                if edited
                else (path, None, "removed")
            )
        elif ours is None:
            yield (path, theirs, "added") if was is None else (path, None, "left deleted")
        else:
            with naming(path):
                text = merged(path, was or "", ours, theirs)
            yield path, text, "updated" if text == theirs else "merged with your edits"


def _versions(root: Path, base: Release, new: Release) -> dict[str, tuple[str | None, ...]]:
    """Return each path's text as it was shipped, as the workspace has it, and as it now ships."""
    versions: dict[str, tuple[str | None, ...]] = {
        path: (base.files.get(path), text_at(root / path), new.files.get(path))
        for path in sorted({*base.files, *new.files} - {IN_USE})
    }
    in_use, stages = text_at(root / IN_USE), base.files.get(IN_USE, base.files.get(STAGES))
    if (root / STAGES).exists():
        versions[STAGES] = (stages, *versions[STAGES][1:])
    has_run = (root / IN_USE).with_suffix(".lock").exists()
    if in_use and re.search(r"(?m)^ +cmd: .*recommend/start\.py", in_use):
        versions[IN_USE] = (base.files.get(START), in_use, new.files[START])
    elif in_use and IN_USE in base.files and not has_run and not (root / STAGES).exists():
        # In 0.2.0 it held the stages before they had run, which made `dvc checkout` fail.
        versions[STAGES] = (stages, in_use, new.files[STAGES])
        versions[IN_USE] = (in_use, in_use, new.files[START])
    else:
        versions[IN_USE] = (stages, in_use, new.files[STAGES])
    return versions


def _back_up(root: Path, paths: list[str]) -> Path | None:
    """Copy the files to a new folder that git and DVC ignore: an edit may be in no commit."""
    if not (paths := [path for path in paths if (root / path).exists()]):
        return None
    folders = (root / ".innsight" / f"before-upgrade-{number}" for number in count(1))
    backup = next(folder for folder in folders if not folder.exists())
    for path in paths:
        (backup / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(root / path, backup / path)
    return backup


def _write(root: Path, texts: dict[str, str | None], aside: Path) -> None:
    """Write every text aside, then move each into place. A file keeps its line ends and mode."""
    for number, (path, text) in enumerate(texts.items()):
        target, draft = root / path, aside / str(number)
        ending = "\r\n" if target.exists() and b"\r\n" in target.read_bytes() else "\n"
        draft.write_text(text or "", "utf-8", "surrogateescape", ending)
        if target.exists():
            shutil.copymode(target, draft)
    for number, (path, text) in enumerate(texts.items()):
        if text is None:
            (root / path).unlink()
        else:
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(aside / str(number), (root / path).resolve())  # through a link

"""The workspace's own copy of every run, from which any MLflow store can be filled.

A run is written here before MLflow hears of it. So it outlives a server that is down, a deleted
store, and the later run that replaces metrics/. A run's numbers never change, but files such as
its report may come later.
"""

import hashlib
import json
import os
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from innsight.base import workspace
from innsight.base.artifacts import Artifact, Results
from innsight.base.files import staging
from innsight.base.results import FORMAT
from innsight.base.runs import AUDITED_TAGS, NOTE_TAG, Record
from innsight.base.settings import fingerprint
from innsight.decisions.stages import THRESHOLD
from innsight.entry.tracking.store import Edition, local_file
from innsight.study.stages import SCORES

HOME, ENTRY = ".innsight", "run.json"
LATE = ("rows", "columns", "seconds")  # which a run may lack at first
PLAIN = ("key", "name", "params", "metrics", "tags", "experiment", *LATE)


@dataclass(frozen=True)
class Entry:
    record: Record  # with the journal's copies of its files
    parent: str | None  # the parent run's key
    made: int  # milliseconds since 1970
    edition: Edition


def home() -> Path:
    """Return the journal's folder, which keeps itself out of git."""
    folder = workspace.main_root() / HOME
    if not (folder / "unsent").is_dir():
        folder.mkdir(exist_ok=True)
        (folder / ".gitignore").write_text("*\n")
        (folder / "unsent").mkdir(exist_ok=True)
    return folder


def _runs() -> Path:
    return workspace.main_root() / HOME / "runs"


def _has(key: str) -> bool:
    return (_runs() / key / ENTRY).is_file()


def keep(record: Record, parent: Record | None = None) -> None:
    """Add the run, its files and its parent to the journal. One that is there may gain files,
    unless it is a child: a sweep's cell is whole from the start."""
    if parent and not _has(parent.key):
        keep(parent)
    if _has(record.key) and (parent or not record.artifacts):
        return
    with staging(home() / "runs", "run") as aside:
        if _has(record.key):
            _amend(record, aside)
        else:
            _add(record, parent, aside)


def _copy(record: Record, file: os.PathLike[str], copy: Path) -> Path:
    copy.parent.mkdir(exist_ok=True)
    (record.results or Results(Path())).write(file, copy)
    return copy


def _edition(folder: Path, tags: dict[str, str]) -> str:
    files = sorted(folder.glob("artifacts/*"))
    hashes = [(file.name, hashlib.sha256(file.read_bytes()).hexdigest()) for file in files]
    return str(Edition(len(files), fingerprint(hashes), fingerprint(tags.get(NOTE_TAG))))


def _add(record: Record, parent: Record | None, aside: Path) -> None:
    for file in record.artifacts:
        _copy(record, file, aside / "artifacts" / Path(file).name)
    if record.model:
        _copy(record, record.model, aside / "model" / f"model{Path(record.model).suffix}")
    made = time.time_ns() // 1_000_000
    if parent and record.place:  # MLflow lists the latest run first
        made = entry(parent.key).made - record.place
    values = {name: getattr(record, name) for name in PLAIN} | {
        "about": {"format": FORMAT},
        "parent": parent and parent.key,
        "made": made,
        "edition": _edition(aside, record.tags),
    }
    (aside / ENTRY).write_text(json.dumps(values), "utf-8")
    shutil.rmtree(_runs() / record.key, ignore_errors=True)
    aside.rename(_runs() / record.key)


def _amend(record: Record, aside: Path) -> None:
    """Add the files that the run lacks. A record with no fewer renews the rest, and its verdict."""
    folder = _runs() / record.key
    held = {file.name for file in folder.glob("artifacts/*")}
    kept = Results(folder)[Artifact(ENTRY, dict)]
    values = kept | {name: kept.get(name) or getattr(record, name) for name in LATE}
    if (renews := len(record.artifacts) >= len(held)) and NOTE_TAG in record.tags:
        renewed = (NOTE_TAG, *AUDITED_TAGS)
        values["tags"] = {name: text for name, text in kept["tags"].items() if name not in renewed}
        values["tags"] |= {name: record.tags[name] for name in renewed if name in record.tags}
    (folder / "artifacts").mkdir(exist_ok=True)
    for file in record.artifacts:
        if (name := Path(file).name) not in held or renews:
            _copy(record, file, aside / name).replace(folder / "artifacts" / name)
    values["edition"] = _edition(folder, values["tags"])
    if values != kept:
        (aside / ENTRY).write_text(json.dumps(values), "utf-8")
        (aside / ENTRY).replace(folder / ENTRY)


def entry(key: str) -> Entry:
    folder = _runs() / key
    values = Results(folder)[Artifact(ENTRY, dict)]
    record = replace(
        Record(**{name: values[name] for name in PLAIN if name in values}),
        artifacts=tuple(sorted(folder.glob("artifacts/*"))),
        model=next(folder.glob("model/*"), None),
    )
    return Entry(record, values["parent"], values["made"], Edition.parse(values.get("edition")))


def keys() -> list[str]:
    """Return the key of every run, oldest first."""
    files = sorted(_runs().glob(f"[!.]*/{ENTRY}"), key=lambda file: file.stat().st_mtime_ns)
    return [file.parent.name for file in files]


def study_in(folder: Path, results: Sequence[Artifact[Any]] = (SCORES, THRESHOLD)) -> Record | None:
    """Return the latest run whose `results` are those under `folder`. A sweep's cell comes last."""

    def has_them(key: str) -> bool:
        with suppress(FileNotFoundError):
            return all(
                (_runs() / key / "artifacts" / Path(result).name).read_bytes()
                == (folder / result).read_bytes()
                for result in results
            )
        return False

    alike = [entry(key) for key in reversed(keys()) if has_them(key)]
    return min(alike, key=lambda each: bool(each.parent)).record if alike else None


def mark_unsent(key: str, uri: str) -> None:
    (home() / "unsent" / f"{key}.{'local' if local_file(uri) else 'shared'}").touch()


def _marks(uri: str, key: str = "*") -> list[Path]:
    """A run that waits for a server goes on waiting while the local store is in use."""
    kind = "local" if local_file(uri) else "*"
    return list((workspace.main_root() / HOME / "unsent").glob(f"{key}.{kind}"))


def mark_sent(key: str, uri: str) -> None:
    for mark in _marks(uri, key):
        mark.unlink(missing_ok=True)


def unsent(uri: str) -> list[str]:
    """Return the keys of the runs that wait for this store."""
    return sorted({mark.stem for mark in _marks(uri) if _has(mark.stem)})

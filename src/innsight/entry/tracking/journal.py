"""The workspace's own copy of every run, from which any MLflow store can be filled.

A run is written here before MLflow hears of it. So it outlives a server that is down, a deleted
store, and the later run that replaces metrics/.
"""

import json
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
from innsight.base.runs import Record
from innsight.decisions.stages import THRESHOLD
from innsight.entry.tracking.store import local_file
from innsight.study.stages import SCORES

HOME, ENTRY = ".innsight", "run.json"
PLAIN = ("key", "name", "params", "metrics", "tags", "experiment")


@dataclass(frozen=True)
class Entry:
    record: Record  # with the journal's copies of its files
    parent: str | None  # the parent run's key
    made: int  # milliseconds since 1970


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


def keep(record: Record, parent: Record | None = None) -> None:
    """Add the run, its files and its parent to the journal, unless they are there."""
    if parent:
        keep(parent)
    folder = _runs() / record.key
    if (folder / ENTRY).is_file():
        return
    with staging(home() / "runs", "run") as aside:
        copies = {file: aside / "artifacts" / Path(file).name for file in record.artifacts}
        if record.model:
            copies[record.model] = aside / "model" / f"model{Path(record.model).suffix}"
        for file, copy in copies.items():
            copy.parent.mkdir(exist_ok=True)
            (record.results or Results(Path())).write(file, copy)
        values = {name: getattr(record, name) for name in PLAIN} | {
            "about": {"format": FORMAT},
            "parent": parent and parent.key,
            "made": time.time_ns() // 1_000_000,
        }
        (aside / ENTRY).write_text(json.dumps(values), "utf-8")
        if not (folder / ENTRY).is_file():
            shutil.rmtree(folder, ignore_errors=True)
            aside.rename(folder)


def entry(key: str) -> Entry:
    folder = _runs() / key
    values = Results(folder)[Artifact(ENTRY, dict)]
    record = replace(
        Record(**{name: values[name] for name in PLAIN}),
        artifacts=tuple(sorted(folder.glob("artifacts/*"))),
        model=next(folder.glob("model/*"), None),
    )
    return Entry(record, values["parent"], values["made"])


def keys() -> list[str]:
    """Return the key of every run, oldest first."""
    files = sorted(_runs().glob(f"[!.]*/{ENTRY}"), key=lambda file: file.stat().st_mtime_ns)
    return [file.parent.name for file in files]


def study_in(folder: Path, results: Sequence[Artifact[Any]] = (SCORES, THRESHOLD)) -> Record | None:
    """Return the latest run whose `results` are those under `folder`."""
    for key in reversed(keys()):
        with suppress(FileNotFoundError):
            if all(
                (_runs() / key / "artifacts" / Path(result).name).read_bytes()
                == (folder / result).read_bytes()
                for result in results
            ):
                return entry(key).record
    return None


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
    return sorted({mark.stem for mark in _marks(uri) if (_runs() / mark.stem / ENTRY).is_file()})

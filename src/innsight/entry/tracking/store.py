"""Where runs go, and a look into a local store that costs no import of MLflow."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.parse import quote, unquote

from innsight.entry import workspace
from innsight.entry.tracking.record import KEY_TAG

SQLITE = "sqlite:///"


def tracking_uri() -> str:
    """Return MLFLOW_TRACKING_URI, or the workspace's own SQLite store."""
    uri = os.environ.get("MLFLOW_TRACKING_URI") or f"{SQLITE}mlflow.db"
    if not uri.startswith(SQLITE):
        return uri
    return sqlite_uri(workspace.main_root() / unquote(uri.removeprefix(SQLITE)))


def sqlite_uri(path: Path) -> str:
    return f"{SQLITE}{path}"


def local_file(uri: str) -> Path | None:
    """Return the database file behind a SQLite address."""
    return Path(uri.removeprefix(SQLITE)) if uri.startswith(SQLITE) else None


def holds_locally(uri: str, key: str) -> bool:
    """Return whether a local store has a finished run with this key. False leaves it to MLflow."""
    path = local_file(uri)
    if path is None:
        return False
    query = (
        "select artifact_uri from runs join tags using (run_uuid) where key = ? and value = ? "
        "and status = 'FINISHED' and lifecycle_stage = 'active'"
    )
    try:
        with closing(sqlite3.connect(f"file:{quote(str(path))}?mode=ro", uri=True)) as store:
            return store.execute(query, (KEY_TAG, key)).fetchone() is not None
    except sqlite3.Error:
        return False

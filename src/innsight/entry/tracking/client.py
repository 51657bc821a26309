"""A connection to MLflow, whose failures are short messages without credentials."""

import logging
import os
import random
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException
from mlflow.utils.credentials import get_default_host_creds
from mlflow.utils.rest_utils import http_request

from innsight.base.files import staging
from innsight.entry.tracking import journal
from innsight.entry.tracking.store import (
    SERVERS,
    follow_move,
    local_file,
    redacted,
    shown,
    sqlite_uri,
)
from innsight.errors import UserError

# With MLflow's own defaults, a server that stops halfway holds one request for many minutes.
PATIENCE = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1", "MLFLOW_HTTP_REQUEST_TIMEOUT": "30"}
# MLflow looks for a row and then inserts it. If a colleague's comes between, it reports the broken
# unique key by one of the first two codes. The third is that of a locked or deadlocked database.
COLLISIONS = ("BAD_REQUEST", "RESOURCE_ALREADY_EXISTS", "TEMPORARILY_UNAVAILABLE")
RETRIES = 4
T = TypeVar("T")


def retried(steps: Callable[[], T]) -> T:
    """Take steps that can be repeated, and again if they collide with a colleague's."""
    for _ in range(RETRIES):
        try:
            return steps()
        except MlflowException as error:
            if error.error_code not in COLLISIONS:
                raise
    return steps()


def yielded(uri: str, alike: Callable[[], list[Any]], delete: Callable[[], None]) -> bool:
    """Delete what was just made, if it is not alone. No lock spans the writers to a server."""
    if local_file(uri) or len(alike()) == 1:
        return False
    delete()
    time.sleep(random.random())
    return True


def turn(uri: str) -> FileLock:
    """Return the lock by which the writers of a local store, or of this workspace, take turns."""
    return FileLock(f"{local_file(uri) or journal.home() / 'sending'}.lock")


def _require_version(uri: str) -> None:
    """Refuse a server without logged models. One that does not tell its version is tried."""
    reply = http_request(get_default_host_creds(uri), "/version", "GET", raise_on_status=False)
    if reply.ok and re.fullmatch(r"[012]\.\d+[\w.]*", version := reply.text.strip()):
        raise UserError(
            f"MLflow at {shown(uri)} is version {version}, and innsight needs 3.0 or later. "
            "Upgrade the server, or unset MLFLOW_TRACKING_URI to use the workspace's own store."
        )


def _built(path: Path) -> Path:
    """Make a new store. It waits for the disk once, not after each of some 300 migration steps."""
    from sqlalchemy import Engine, event

    def hurry(opened: Any) -> None:
        if opened.engine.url.database == str(path):
            opened.connection.cursor().execute("pragma synchronous = off")

    event.listen(Engine, "engine_connect", hurry)
    try:
        MlflowClient(sqlite_uri(path))
    finally:
        event.remove(Engine, "engine_connect", hurry)
    with path.open("rb+") as file:
        os.fsync(file.fileno())
    return path


@cache
def connected(uri: str) -> MlflowClient:
    """Return a client. A new local store is built aside, so nobody ever opens half of one."""
    logging.getLogger("mlflow").setLevel(logging.CRITICAL)  # its log quotes addresses in full
    for name, value in (PATIENCE | {"MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false"}).items():
        os.environ.setdefault(name, value)
    os.environ["MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT"] = "true"  # password and all
    if path := local_file(uri):
        if not path.exists():
            with staging(path.parent, "store") as aside:
                if not path.exists():
                    _built(aside / path.name).replace(path)
        follow_move(path)
    elif uri.startswith(SERVERS):
        _require_version(uri)
    return MlflowClient(uri, os.environ.get("MLFLOW_REGISTRY_URI") or uri)


@contextmanager
def talking_to(uri: str) -> Iterator[MlflowClient]:
    """Yield a client, and turn any failure of the store into a UserError."""
    try:
        yield connected(uri)
    except UserError:
        raise
    except Exception as error:  # from MLflow, SQLAlchemy, requests or an artifact store's library
        cause = redacted(str(error) or type(error).__name__, uri).strip().partition("\n")[0]
        raise UserError(f"MLflow at {shown(uri)} failed: {cause[:400].rstrip('.')}.") from None

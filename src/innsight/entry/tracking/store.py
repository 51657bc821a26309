"""Where runs go, and what can be learnt of a store without the cost of importing MLflow."""

import json
import os
import re
import shutil
import sqlite3
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from innsight.base import workspace
from innsight.base.files import staging
from innsight.base.runs import KEY_TAG, Record

SQLITE, SERVERS = "sqlite:///", ("http://", "https://")
ARTIFACTS = "mlartifacts"  # the folder beside a local store that holds its runs' files
SECRETS = ("MLFLOW_TRACKING_PASSWORD", "MLFLOW_TRACKING_TOKEN", "AWS_SECRET_ACCESS_KEY")
ANSWER_WITHIN = 5  # seconds
# MLflow writes absolute addresses into these columns.
ADDRESSES = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)


EDITION_TAG = "innsight.edition"


@dataclass(frozen=True)
class Edition:
    """How far a run has been filled: the number of its files, and hashes of them and its note."""

    files: int = 0
    contents: str = ""
    note: str = ""

    @classmethod
    def parse(cls, text: str | None) -> "Edition":
        parts = re.fullmatch(r"(\d+) (\w*) (\w*)", text or "")
        return cls(int(parts[1]), parts[2], parts[3]) if parts else cls()

    def __str__(self) -> str:
        return f"{self.files} {self.contents} {self.note}"

    def supersedes(self, other: "Edition") -> bool:
        """One with fewer files never does, so a colleague's quick run spoils no full report."""
        return self != other and self.files >= max(other.files, 1)


def tracking_uri() -> str:
    """Return MLFLOW_TRACKING_URI, or the workspace's own SQLite store."""
    uri = os.environ.get("MLFLOW_TRACKING_URI") or f"{SQLITE}mlflow.db"
    path = local_file(uri)
    return sqlite_uri(workspace.main_root() / path) if path else uri


def chosen_experiment(default: str) -> tuple[str | None, str | None]:
    """Return the name and the id that the experiment must have: MLflow's variables, if any."""
    name, number = (os.environ.get(f"MLFLOW_EXPERIMENT_{key}") or None for key in ("NAME", "ID"))
    return (name, number) if name or number else (default, None)


def sqlite_uri(path: Path) -> str:
    return f"{SQLITE}{quote(str(path))}"


def local_file(uri: str) -> Path | None:
    """Return the database file behind a SQLite address."""
    return Path(unquote(uri.removeprefix(SQLITE))) if uri.startswith(SQLITE) else None


def shown(uri: str) -> str:
    """Return the store's address for a message: without its user, password or query."""
    return str(local_file(uri) or re.sub("(^|(?<=://))(?!.*://).*@", "", uri).partition("?")[0])


def redacted(text: str, uri: str) -> str:
    """Return `text` without the credentials that `uri` or the environment holds."""
    login = "" if local_file(uri) else uri.split("://", 1)[-1].rpartition("@")[0]
    password = login.split(":", 1)[-1]
    queried = re.findall(r"[?&](?:password|pwd|token)=([^&]+)", uri, re.IGNORECASE)
    for secret in filter(None, (login, password, *queried, *map(os.environ.get, SECRETS))):
        for spelling in (secret, unquote(secret), quote(secret, safe="")):
            text = text.replace(spelling, "***")
    return text


def unreachable(uri: str) -> str | None:
    """Return why a server or database is out of reach. MLflow takes minutes to give up on one."""
    if uri.startswith(SERVERS):
        import requests

        try:
            reply = requests.get(f"{uri.rstrip('/')}/health", timeout=ANSWER_WITHIN)
        except requests.exceptions.SSLError:
            return None  # it answers, and MLflow's own settings decide which certificates hold
        except requests.Timeout:
            return f"no answer in {ANSWER_WITHIN} seconds"
        except requests.ConnectionError:
            return "no connection"
        except ValueError:
            return "not a valid address; percent-encode any / ? # in a password"
        return f"status {reply.status_code}" if reply.status_code in (502, 503, 504) else None
    if re.match(r"(postgresql|mysql|mssql)\b", uri):
        import sqlalchemy

        try:
            wait = "timeout" if uri.startswith("mssql") else "connect_timeout"
            sqlalchemy.create_engine(uri, connect_args={wait: ANSWER_WITHIN}).connect().close()
        except Exception as error:  # each driver has its own
            return redacted(str(error), uri).partition("\n")[0]
    return None


def _opened(path: Path) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=rw", uri=True))


def follow_move(path: Path) -> None:
    """Point a moved or copied store at the files beside it, and copy those that it left behind.

    MLflow has no call that changes an address, and a store built anew would have other run ids.
    """
    files = path.parent / ARTIFACTS
    here = files.as_uri()
    with suppress(sqlite3.Error), _opened(path) as store, store:  # MLflow reports a bad store
        for (old,) in store.execute("select artifact_location from experiments").fetchall():
            if old == here or not re.fullmatch(f"file:.*/{ARTIFACTS}", old or ""):
                continue
            with staging(path.parent, "files") as aside:
                if not files.is_dir() and _folder(old).is_dir():
                    shutil.copytree(_folder(old), aside / ARTIFACTS).rename(files)
            for table, column in ADDRESSES:
                store.execute(
                    f"update {table} set {column} = :here || substr({column}, :size + 1) "
                    f"where substr({column} || '/', 1, :size + 1) = :old || '/'",
                    {"here": here, "old": old, "size": len(old)},
                )


def _folder(address: str) -> Path:
    return Path(unquote(urlsplit(address).path))


def files_lost(uri: str, address: str) -> bool:
    """Return whether a local store has lost the folder at `address`."""
    return bool(local_file(uri)) and address.startswith("file:") and not _folder(address).is_dir()


def latest_experiment(path: Path) -> str | None:
    """Return the id of the experiment with a local store's latest run."""
    with suppress(sqlite3.Error), _opened(path) as store:
        for (latest,) in store.execute("select experiment_id from runs order by start_time desc"):
            return str(latest)
    return None


def lacks_locally(uri: str, key: str) -> bool:
    """Return whether a local store surely has no run of this key: a tenth of a search's cost."""
    if path := local_file(uri):
        with suppress(sqlite3.Error), _opened(path) as store:
            query = "select 1 from tags where key = ? and value = ?"
            return not store.execute(query, (KEY_TAG, key)).fetchone()
    return False


def holds_locally(uri: str, record: Record, edition: Edition = Edition()) -> bool:
    """Return whether a local store has this run in its experiment, finished and with its files."""
    path = local_file(uri)
    if path is None:
        return False
    follow_move(path)
    query = (
        "select artifact_uri, (select value from tags where key = ? and run_uuid = runs.run_uuid) "
        "from runs join tags using (run_uuid) "
        "join experiments e using (experiment_id) where key = ? and value = ? "
        "and e.name = coalesce(?, e.name) and e.experiment_id = coalesce(?, e.experiment_id) "
        "and status = 'FINISHED' and runs.lifecycle_stage = 'active'"
    )
    with suppress(sqlite3.Error), _opened(path) as store:
        asked = (EDITION_TAG, KEY_TAG, record.key, *chosen_experiment(record.experiment))
        return any(
            not (record.artifacts and files_lost(uri, address))
            and not edition.supersedes(Edition.parse(held))
            for address, held in store.execute(query, asked)
        )
    return False


VIEW = "scores"
VIEW_TAG = f"mlflow.sharedViewState.{VIEW}"
METRICS = ("roc_auc", "validation_roc_auc", "log_loss", "map_at_5", "validation_map_at_5", "leaky")
_NAME, _SCORES = "attributes.`Run Name`", [f"metrics.`{name}`" for name in METRICS]
_SCORES.insert(1, "metrics.`roc_auc_change`")  # of an ablation's rung
_SHOWN = [*_SCORES, "tags.`scored_rows`"]
_STATE = {
    "selectedColumns": _SHOWN,
    "columnOrder": ["1", _NAME, "runDateAndNestInfo", *_SHOWN, "duration"],  # "1": the tick boxes
    "columnWidths": {_NAME: 340} | {score: 160 for score in _SCORES if "validation" in score},
    "runsHiddenMode": "SHOW_ALL",
}
EXPERIMENT_TAGS = {
    "mlflow.note.content": "Scores without a prefix are of the test rows. Choose by validation, "
    "and only among runs with the same tag scored_rows.",
    "mlflow.experimentKind": "custom_model_development",  # or it opens on pages for chat models
    VIEW_TAG: json.dumps({"name": "Scores", "createdAt": 0, "state": json.dumps(_STATE)}),
}


def runs_page(experiment_id: str) -> str:
    """Return the path of the experiment's runs, with their scores."""
    query = f"viewStateShareKey={VIEW}&workflowType=machine_learning"
    return f"/#/experiments/{experiment_id}/runs?{query}"

"""docs/versioned-data.md as written, and DVC's own ways of tracking a table."""

import json
import re
import shutil
from pathlib import Path
from zipfile import ZipFile, is_zipfile

import dvc.api
import pandas as pd
import pytest

from innsight import init
from innsight.table.source import file_digest

pytestmark = pytest.mark.server

PAGE = Path(__file__).parents[2] / "docs" / "versioned-data.md"


def export(simulation, path, rows, personal=True):
    table = simulation.table.head(rows)
    details = {
        "Guest name": [f"Anna Zzyzx{n}" for n in range(rows)],
        "Guest ID": [f"zzyzx{n % 700}@example.org" for n in range(rows)],
        "Agency": [f"Zzyzx {'ABC'[n % 3]}plugh" for n in range(rows)],
    }
    table.assign(**details if personal else {}).to_csv(path, index=False)
    return Path(path).resolve()


def unpacked(folder):
    """Return every byte under a folder, and what its Parquet files and archives hold."""
    parts = []
    for file in filter(Path.is_file, Path(folder).rglob("*")):
        parts.append(file.read_bytes())
        if parts[-1].startswith(b"PAR1"):
            parts.append(pd.read_parquet(file).to_csv().encode())
        elif is_zipfile(file):
            with ZipFile(file) as archive:
                parts += map(archive.read, archive.namelist())
    return b"".join(parts).lower()


def result(folder, name):
    return json.loads(Path(folder, "metrics", f"{name}.json").read_text())


def test_the_page_restores_may_and_a_colleague_trains_without_personal_columns(simulation, shell):
    may, june = export(simulation, "export.csv", 1200), export(simulation, "june.csv", 1500)
    months, sharing, _ = re.findall(r"```sh\n(.*?)```", PAGE.read_text(), re.DOTALL)
    shell(".", "bash", "-ec", (months + sharing).replace(" && ", "\n"))

    assert result("colleague", "model")["model"] == "logistic"
    assert result("colleague", "scores")["about"]["digest"] == file_digest(june)
    assert not Path("colleague/data/raw").exists()
    remote = unpacked("remote")
    assert list(Path("remote/runs").iterdir()) and b"online ta" in remote
    assert b"zzyzx" not in remote + shell("hotel", "git", "log", "-p").stdout.lower().encode()

    shell("colleague", "git", "checkout", "--force", "may")
    shell("colleague", "dvc", "pull", "--force")
    scores = result("colleague", "scores")
    assert scores["about"]["digest"] == file_digest(may)
    shell("hotel", "git", "checkout", "may")
    stopped = shell("hotel", "innsight", "run", check=False)
    assert (stopped.returncode, "`dvc checkout`" in stopped.stderr) == (2, True)
    shell("hotel", "dvc", "checkout")
    assert result("hotel", "scores") == scores
    assert "Running stage 'ingest'" not in shell("hotel", "dvc", "repro", "evaluate").stdout
    shell("colleague", "innsight", "run", "out=again")
    assert result("colleague/again", "scores")["test"] == scores["test"]

    shell("hotel", "git", "checkout", "main")
    shell("hotel", "dvc", "checkout")
    shell("hotel", "dvc", "add", "data/raw/export.csv")
    shell("hotel", "dvc", "push")
    assert june.read_bytes().lower() in unpacked("remote")


def commit(shell, folder):
    shell(folder, "git", "add", "--all")
    shell(folder, "git", "commit", "--no-gpg-sign", "--allow-empty", "--message", "Table")


def queued(shell, folder, meanwhile=lambda: None):
    """Queue an experiment that ingests, and return the digest of the table that it read."""
    shell(folder, "dvc", "exp", "run", "--queue", "--name", "try", "ingest")
    meanwhile()
    try:
        printed = shell(folder, "dvc", "exp", "run", "--run-all")
    finally:
        shell(folder, "dvc", "queue", "stop", "--kill")
    status = shell(folder, "dvc", "queue", "status").stdout
    assert "Success" in status, printed.stdout + printed.stderr
    logs = shell(folder, "dvc", "queue", "logs", "try").stdout
    assert "when it was queued" in logs or "is not this commit's export" in logs
    revision = shell(folder, "git", "for-each-ref", "--format=%(objectname)", "refs/exps/*/*/try")
    ingested = dvc.api.read("metrics/ingest.json", folder, revision.stdout.strip())
    return json.loads(ingested)["about"]["digest"]


@pytest.mark.parametrize("way", ["init", "add", "import", "import-url"])
def test_a_queued_experiment_reads_the_table_that_was_queued(way, simulation, shell):
    may, june = export(simulation, "export.csv", 600), export(simulation, "june.csv", 700)
    digest, table = file_digest(may), "data/raw/export.csv"
    init("hotel", may)
    if way != "init":
        shutil.rmtree("hotel/data/shared")
    if way == "add":
        shell("hotel", "dvc", "add", table)
    elif way == "import-url":
        shell("hotel", "dvc", "import-url", "--force", may, table)
    elif way == "import":
        init("registry")
        shell("registry", "dvc", "add", Path(shutil.copy(may, "registry")).name)
        commit(shell, "registry")
        shell(
            "hotel", "dvc", "import", "--force", Path("registry").resolve(), may.name, "-o", table
        )
    commit(shell, "hotel")

    def newer():
        if way == "import":
            shutil.copy(june, "registry/export.csv")
            shell("registry", "dvc", "add", may.name)
            commit(shell, "registry")
        else:
            shutil.copy(june, may if way == "import-url" else f"hotel/{table}")
        if way.startswith("import"):
            shell("hotel", "dvc", "update", f"{table}.dvc")
        shell("hotel", "dvc", "repro", "ingest")
        assert result("hotel", "ingest")["rows"]["read"] == 700
        commit(shell, "hotel")

    assert queued(shell, "hotel", newer) == digest

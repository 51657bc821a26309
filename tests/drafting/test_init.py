import json
import shutil
import sys
from pathlib import Path
from zipfile import ZipFile, is_zipfile

import pandas as pd
import pytest

from innsight.entry.config import configured
from innsight.table.source import load_description

ODD_HEADERS = {
    "meal": "${oc.env:HOME}",
    "agent": "a.b: #c",
    "company": "no",
    "deposit_type": "null",
}


@pytest.fixture(autouse=True)
def _no_identity(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "none"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")


def contents(path):
    """Return what a file holds, out of any compression."""
    if path.suffix == ".parquet":
        return pd.read_parquet(path).to_csv().encode()
    if is_zipfile(path):
        with ZipFile(path) as archive:
            return b"".join(map(archive.read, archive.namelist()))
    return path.read_bytes()


def test_an_export_runs_to_the_end_and_its_personal_details_reach_no_output(
    simulation, innsight, shell
):
    table = simulation.table.head(1500).rename(columns=ODD_HEADERS)
    table["Guest"] = [f"Zzyzx Quux{n % 9}" for n in table.index]
    table["contact 1"] = [f"zzyzx{n}@example.org" for n in table.index]
    table["ref 2"] = [f"41119999{n:08}" for n in table.index]
    table.to_excel("my export.xlsx", index=False)
    made = innsight("init", "My Hotel", "--from", "my export.xlsx")
    assert made.returncode == 0, made.stderr
    hotel = Path("My Hotel")
    assert not shell(hotel, "git", "status", "--porcelain").stdout
    assert "xlsx" not in shell(hotel, "git", "ls-files").stdout
    assert str(Path.cwd()) not in (hotel / "conf/dataset/my_hotel.yaml").read_text()

    innsight_command = Path(sys.executable).with_name("innsight")
    printed = made.stdout + shell(hotel, innsight_command, "run").stdout
    features = json.loads((hotel / "metrics/scores.json").read_text())["features"]
    assert set(ODD_HEADERS.values()) <= set(features)
    assert not {"is_canceled", "country", "booking_changes", "assigned_room_type"} & set(features)
    shutil.rmtree(hotel / "data/raw")
    outputs = [path for path in hotel.rglob("*") if path.is_file()]
    assert {"mlflow.db", "model.skops", "bookings.parquet"} <= {path.name for path in outputs}
    for held in (printed.encode(), *map(contents, outputs)):
        assert b"zzyzx" not in held.lower()
        assert b"41119999" not in held


def test_a_bare_workspace_has_a_commit_and_dvc_accepts_it(innsight, shell):
    assert innsight("init", "study").returncode == 0
    assert shell("study", "git", "rev-list", "--count", "HEAD").stdout.strip() == "1"
    assert "ingest" in shell("study", "dvc", "stage", "list", "--all").stdout
    assert "analytics = false" in Path("study/.dvc/config").read_text()


def test_nothing_is_overwritten(innsight):
    Path("study").mkdir()
    Path("study/params.yaml").write_text("mine")
    refused = innsight("init", "study")
    assert (refused.returncode, "already holds params.yaml" in refused.stderr) == (2, True)
    assert [path.read_text() for path in Path("study").iterdir()] == ["mine"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("--target", "is_cancelled"), 'Did you mean "is_canceled"'),
        (("--target", "adr"), "different values"),
        (("--target", "meal"), "--cancelled VALUE"),
        (("--arrival", "meal"), "does not hold dates"),
        (("--from", "other.csv"), "no such file"),
    ],
)
def test_a_mistake_leaves_no_folder(innsight, export, words, message):
    refused = innsight("init", "study", "--from", export, *words)
    assert refused.returncode == 2
    assert message in refused.stderr
    assert not list(Path().iterdir())


def test_without_dates_the_split_is_grouped_and_its_cost_is_said(simulation, innsight, monkeypatch):
    simulation.table[["is_canceled", "adr", "meal"]].head(500).to_csv("export.csv", index=False)
    made = innsight("init", ".", "--from", "export.csv")
    assert "the split is grouped, not by time" in made.stdout
    assert configured({}).split.name == "grouped"


@pytest.mark.real
@pytest.mark.parametrize("dataset", ["reservations", "agoda"])
def test_a_public_table_is_drafted_with_its_roles_and_no_late_feature(innsight, real_data, dataset):
    shipped = load_description(dataset)
    assert innsight("init", "study", "--from", real_data / shipped.file).returncode == 0
    draft = load_description("study/conf/dataset/study.yaml")
    assert draft.roles.model_dump(exclude={"groups"}) == shipped.roles.model_dump(
        exclude={"groups"}
    )
    for name, column in shipped.columns.items():
        assert column.timing == "booking" or draft.columns[name].timing != "booking"

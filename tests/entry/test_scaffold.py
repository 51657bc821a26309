"""What `git add --all` takes, in the workspace that `init` gives and in this repository."""

import shutil
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
PRIVATE = [
    "TODAY.CSV", "books.xlsm", "guests.json", "export", "nights.png", "conf/dataset/guests.Csv",
    "data/raw/ours.csv", "data/model.skops", "metrics/report.html", "mlflow.db", "mlflow.db.lock",
    "try/metrics/summary.json", "try/metrics/report.html", "try/data/model.skops",
    "mlartifacts/1/conda.yaml", "env/lib/site-packages/a.py", ".dvc/config.local", "a.ipynb",
]  # fmt: skip
SHARED = [
    "dvc.lock", "README.md", "data/README.md", "metrics/README.md", "metrics/summary.json",
    "data/raw/ours.csv.dvc", "conf/model/mine.yaml", "hotel.yml", "mine/features.py",
]  # fmt: skip
PROJECT = [
    "src/innsight/new/page.html", "tests/teams/stored/new/data/predictions.parquet",
    "tests/teams/stored/new/bookings.csv", "docs/new.png", "notebooks/new.ipynb",
]  # fmt: skip


def entering(shell, folder, names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return set(shell(folder, "git", "ls-files", "--others", "--exclude-standard").stdout.split())


@pytest.fixture
def hotel(innsight):
    assert innsight("init", "hotel").returncode == 0
    return Path("hotel").resolve()


def test_only_listed_kinds_enter_a_workspace(hotel, shell):
    assert not shell(hotel, "git", "ls-files", "--cached", "--ignored", "--exclude-standard").stdout
    assert entering(shell, hotel, PRIVATE + SHARED) == set(SHARED)


def test_this_repository_takes_its_own_files_too(hotel, shell):
    shutil.copy(CHECKOUT / ".gitignore", hotel)
    names = [*PRIVATE, "notebooks/TODAY.CSV", "src/innsight/__pycache__/a.pyc", *SHARED, *PROJECT]
    assert entering(shell, hotel, names) == {*SHARED, *PROJECT}

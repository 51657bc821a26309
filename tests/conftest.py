"""Fixtures that all tests share."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from innsight import Study
from innsight.entry.cli import main
from innsight.entry.pipelines import CANCELLATIONS
from innsight.entry.scaffold import FIRST_PARAMS
from innsight.study.boundary import admitted, known
from innsight.study.dedupe import deduped
from innsight.study.settings import Boundary, Dedupe
from innsight.table.ingest import ingest
from innsight.table.simulate import simulate
from innsight.table.source import load_description

CHECKOUT = Path(__file__).parents[1]

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")

os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
os.environ["DVC_NO_ANALYTICS"] = "true"
for inherited in (
    *("MLFLOW_TRACKING_URI", "MLFLOW_EXPERIMENT_NAME", "MLFLOW_EXPERIMENT_ID"),
    *("DVC_ROOT", "DVC_EXP_NAME", "DVC_EXP_BASELINE_REV"),
):
    os.environ.pop(inherited, None)


@pytest.fixture(scope="session")
def lacking():
    """Call with what is missing: the test is skipped on a user's machine, and fails in CI."""
    return pytest.fail if os.environ.get("CI") else pytest.skip


@pytest.fixture(scope="session")
def real_data(lacking):
    if not os.environ.get("INNSIGHT_DATA"):
        lacking("INNSIGHT_DATA does not name the folder of public tables")
    return Path(os.environ["INNSIGHT_DATA"])


@pytest.fixture(scope="session")
def description():
    return load_description("simulated")


@pytest.fixture(scope="session")
def simulation():
    return simulate(8000, seed=1)


@pytest.fixture(scope="session")
def bookings(simulation, description):
    return ingest(simulation.table, description).bookings


@pytest.fixture(scope="session")
def export(simulation, tmp_path_factory):
    """The simulation as a CSV file, which `dataset=portugal data=...` reads."""
    path = tmp_path_factory.mktemp("export") / "bookings.csv"
    simulation.table.to_csv(path, index=False)
    return path


@pytest.fixture(scope="session")
def columns(description):
    return admitted(description, Boundary())


@pytest.fixture(scope="session")
def every_row(bookings, description, columns):
    """The simulated bookings inside the default boundary, copies kept."""
    return known(
        bookings, deduped(bookings, description, Dedupe(name="keep")), description, columns
    )


@pytest.fixture(scope="session")
def studied(export, tmp_path_factory):
    """Save a study of the simulated export as if it were a hotel's, and return its folder."""

    def run(*further, **words):
        folder = tmp_path_factory.mktemp("study")
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(folder)
            words = {"dataset": "portugal", "data": str(export)} | words
            study = Study(**{key: word for key, word in words.items() if word})
        targets = [*CANCELLATIONS.main, *(CANCELLATIONS[name] for name in further)]
        return study.save(*CANCELLATIONS.needed(targets))

    return run


@pytest.fixture(scope="session")
def study(studied):
    return studied("refit", "blind", "groups")


@pytest.fixture(scope="session")
def new(simulation, description):
    """The simulated bookings as they were made: no outcome and no late column."""
    early = [name for name, column in description.columns.items() if column.timing == "booking"]
    return simulation.table[early]


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    """Run every test in an empty folder, away from the checkout's params.yaml and outputs."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def innsight(capsys):
    """Run a command in this process, and return its status, standard output and standard error."""

    def run(*words):
        status = 0
        try:
            main([str(word) for word in words])
        except SystemExit as stop:
            status = stop.code
        printed = capsys.readouterr()
        return subprocess.CompletedProcess(words, status, printed.out, printed.err)

    return run


@pytest.fixture(scope="session")
def shell():
    """Run a program in a folder. Unless `check` is off, a failure shows all that it printed."""

    def run(folder, *words, check=True, **environment):
        done = subprocess.run(
            [str(word) for word in words],
            cwd=folder,
            env=os.environ | environment,
            capture_output=True,
            text=True,
            timeout=900,
        )
        assert not check or done.returncode == 0, done.stdout + done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def clone(shell):
    """Make `folder` what a clone of this checkout holds, less any study that was run in it."""

    def make(folder):
        folder.mkdir(exist_ok=True)
        shell(folder, "git", "init", "--quiet", "--initial-branch=main")
        shell(folder, "git", "config", "user.name", "Tests")
        shell(folder, "git", "config", "user.email", "tests@example.invalid")
        git = ("git", f"--git-dir={folder.absolute() / '.git'}", "--work-tree=.")
        shell(CHECKOUT, *git, "add", ".", ":!*dvc.lock", ":!metrics/*")
        shell(folder, "git", "checkout-index", "--all")
        shutil.copy(FIRST_PARAMS, folder / "params.yaml")
        shutil.copy(folder / "recommend" / "start.yaml", folder / "recommend" / "dvc.yaml")
        shell(folder, "git", "add", ".")
        shell(folder, "git", "commit", "--quiet", "--message", "Start")
        return folder

    return make


@pytest.fixture(scope="module")
def browser(lacking):
    """Headless Chromium, driven by Playwright, with its own calls home turned off."""
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        lacking("chromium is not on PATH")
    quiet = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program, args=quiet)
        yield chromium
        chromium.close()

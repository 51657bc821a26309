"""After a fault, no file is half written, no run is doubled or left running, and a rerun gives
the numbers of a run that met no fault."""

import os
import shutil
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import psutil
import pytest
import yaml

from innsight.base.artifacts import Artifact
from innsight.study.model_file import SavedModel

pytestmark = pytest.mark.slow

GRID = ("model=lda,logistic", "seed=0,1")
# Each stage is killed once, along with DVC, just after the first of its outputs has appeared.
KILL_EACH_STAGE = """
stage = os.path.basename(sys.orig_argv[-1]).removesuffix(".py")
def hook(event, args):
    if event == "os.rename" and ".staging-results" in str(args[0]):
        if not os.path.exists(killed := f"../killed/{stage}"):
            open(killed, "w").close()
            os.replace(args[0], args[1])
            os.killpg(0, signal.SIGKILL)
sys.addaudithook(hook)
"""
# `action` happens at the opening or renaming of a path with `text`, unless the file `once` exists.
AT_FILE = """
def hook(event, args):
    if event in ("open", "os.rename") and {text!r} in str(args) and not os.path.exists({once!r}):
        open("happened", "w").close()
        {action}
sys.addaudithook(hook)
"""
DIE = "os.kill(os.getpid(), signal.SIGKILL)"


def outputs(folder):
    """Return every output's bytes, having checked that each is whole."""
    found = {}
    for file in (*folder.glob("metrics/**/*.*"), *folder.glob("data/**/*.*")):
        name = str(file.relative_to(folder))
        if ".staging-" not in name:
            found[name] = content = file.read_bytes()
            Artifact(name).parse(content, name)
            assert file.suffix != ".skops" or SavedModel.from_bytes(content, name).pipeline
            assert content.endswith(
                {".png": b"IEND\xaeB`\x82", ".csv": b"\n"}.get(file.suffix, b"")
            )
    return found


@pytest.fixture(scope="module")
def sweep(small):
    return ("innsight", "sweep", *small, *GRID)


@pytest.fixture(scope="module")
def untroubled(shell, sweep, tmp_path_factory):
    folder = tmp_path_factory.mktemp("untroubled")
    shell(folder, *sweep)
    return folder


@pytest.fixture
def folder(untroubled, tmp_path):
    """An empty folder whose store exists already, which saves making one."""
    shutil.copy(untroubled / "mlflow.db", tmp_path)
    (tmp_path / "mlartifacts").mkdir()  # or the copy would fetch the original's files
    with closing(sqlite3.connect(tmp_path / "mlflow.db")) as store, store:
        store.execute("update experiments set name = 'earlier' where name = 'innsight'")
        store.execute("update runs set lifecycle_stage = 'deleted', deleted_time = 1")
    return tmp_path


@pytest.fixture
def as_if_untroubled(untroubled, each_once):
    def check(folder):
        table = "metrics/sweep.csv"
        assert outputs(folder)[table] == (untroubled / table).read_bytes()
        numbers = [{run.name: run.metrics for run in each_once(f)} for f in (folder, untroubled)]
        assert numbers[0] == numbers[1]
        assert len(each_once(folder)) == 1 + 4
        assert not list(folder.glob("**/.staging-*/*"))

    return check


def survivors(process):
    found = []
    for other in psutil.process_iter(["status"]):
        try:
            if os.getpgid(other.pid) == process.pid and other.info["status"] != "zombie":
                found.append(other)
        except ProcessLookupError:
            continue
    return found


@pytest.mark.server
def test_a_kill_in_each_stage(hotel, hooked, started, shell, each_once, tmp_path):
    calm, folder = hotel(tmp_path / "calm"), hotel(tmp_path / "troubled")
    shell(calm, "dvc", "repro")
    (tmp_path / "killed").mkdir()
    stages, hook = (
        yaml.safe_load((folder / "dvc.yaml").read_text())["stages"],
        hooked(KILL_EACH_STAGE),
    )
    for _ in stages:
        with started(folder, "dvc", "repro", **hook) as process:
            assert process.wait(600) == -signal.SIGKILL, process.printed()
        outputs(folder)
    assert {file.name for file in (tmp_path / "killed").iterdir()} == set(stages)
    shell(folder, "dvc", "repro")
    assert outputs(folder) == outputs(calm)
    assert (folder / "dvc.lock").read_text() == (calm / "dvc.lock").read_text()
    numbers = [{run.name: run.metrics for run in each_once(f)} for f in (folder, calm)]
    assert numbers[0] == numbers[1]
    assert len(each_once(folder)) == len(each_once(calm))
    assert not list(folder.rglob(".staging-*"))


@pytest.mark.parametrize(
    ("stop", "status"),
    [("os.killpg(0, signal.SIGINT)", 130), ("os.kill(os.getpgid(0), signal.SIGKILL)", -9)],
    ids=["Ctrl-C", "a kill of the first process"],
)
def test_a_stopped_sweep_resumes(
    folder, stop, status, sweep, hooked, started, shell, until, runs, as_if_untroubled
):
    hook = hooked(AT_FILE.format(text="done.json", once="happened", action=stop))
    with started(folder, *sweep, **hook) as process:
        assert process.wait(600) == status
        until(lambda: not survivors(process), "the workers to end")
    assert "Traceback" not in process.printed()
    assert "metrics/sweep.csv" not in outputs(folder)
    shell(folder, "innsight", "publish")  # the cell that was finished, though the sweep never knew
    assert any(run.models for run in runs(folder))
    shell(folder, *sweep)
    as_if_untroubled(folder)


def test_a_dead_worker_costs_nothing(folder, sweep, hooked, shell, as_if_untroubled):
    hook = hooked(AT_FILE.format(text=".staging-results/0.json", once="happened", action=DIE))
    shell(folder, *sweep, **hook)
    assert (folder / "happened").exists()
    as_if_untroubled(folder)


def test_a_cell_that_always_kills_its_worker_fails_alone(
    folder, untroubled, sweep, hooked, shell, as_if_untroubled
):
    cell = next(untroubled.glob("data/sweep/*")).name
    hook = hooked(AT_FILE.format(text=f"{cell}/.staging-results/", once="never", action=DIE))
    done = shell(folder, *sweep, check=False, **hook)
    assert done.returncode == 2
    assert "1 of 4 cells failed" in done.stderr
    assert "its worker process died" in done.stderr
    shell(folder, *sweep)
    as_if_untroubled(folder)


def test_a_writer_that_dies_halfway_leaves_a_run_that_is_then_completed(
    folder, sweep, hooked, shell, runs, as_if_untroubled
):
    hook = hooked(AT_FILE.format(text="/model/MLmodel", once="happened", action=DIE))
    assert "The results are kept" in shell(folder, *sweep, **hook).stderr
    [unfinished] = [run for run in runs(folder) if run.status != "FINISHED"]
    assert unfinished.status == "KILLED"
    shell(folder, "innsight", "publish")
    assert unfinished.id in [run.id for run in runs(folder)]
    as_if_untroubled(folder)


def test_two_sweeps_at_once_on_a_new_store(sweep, started, as_if_untroubled, tmp_path):
    with started(tmp_path, *sweep) as one, started(tmp_path, *sweep) as two:
        assert (one.wait(600), two.wait(600)) == (0, 0), one.printed() + two.printed()
    assert "MLflow at" not in one.printed() + two.printed()
    as_if_untroubled(tmp_path)


@pytest.fixture
def small_disk(started, until, lacking, tmp_path):
    """A disk of 12 MB, which only this test can see."""
    mount = 'mount -t tmpfs -o size=12m small . && cd "$PWD" && echo ready && exec sleep 1d'
    if not shutil.which("unshare"):
        lacking("unshare is not on PATH")
    with started(tmp_path, "unshare", "--map-root-user", "--mount", "sh", "-c", mount) as holder:
        if until(holder.printed, "the disk") != "ready\n":
            lacking(f"no small disk can be mounted: {holder.printed()}")
        yield holder.pid


@pytest.mark.server
def test_a_full_disk(small_disk, untroubled, small, shell, each_once, tmp_path):
    disk = Path(f"/proc/{small_disk}/cwd")
    inside = (
        "nsenter",
        f"--target={small_disk}",
        "--user",
        "--mount",
        "--wd",
        "--preserve-credentials",
    )
    study = (*inside, "innsight", "run", *small)

    def leave(free):
        (disk / "filler").unlink(missing_ok=True)
        (disk / "filler").write_bytes(bytes(shutil.disk_usage(disk).free - free))

    shell(tmp_path, *study, "model=logistic")
    before = outputs(disk)
    leave(100_000)
    full = shell(tmp_path, *study, "model=lda", check=False)
    assert full.returncode == 2
    assert "There is no room left" in full.stderr
    assert "Traceback" not in full.stderr
    assert outputs(disk) == before

    (disk / "filler").unlink()
    shell(tmp_path, *study, "model=lda")
    after = outputs(disk)
    assert after["metrics/scores.json"] in outputs(untroubled).values()

    shutil.rmtree(disk / "mlartifacts")  # so that now it is MLflow that runs out of room
    leave(100_000)
    full = shell(tmp_path, *inside, "innsight", "publish", check=False)
    assert full.returncode == 2
    assert "No space left" in full.stderr or "disk is full" in full.stderr  # files or SQLite
    (disk / "filler").unlink()
    shell(tmp_path, *inside, "innsight", "publish")
    shutil.copy(disk / "mlflow.db", tmp_path)
    for run, saved in zip(each_once(tmp_path), (before, after), strict=True):
        kept = disk / "mlartifacts" / run.id / "artifacts" / "predictions.parquet"
        assert kept.read_bytes() == saved["data/predictions.parquet"]
        model = disk / "mlartifacts" / "models" / run.models[0][0] / "artifacts"
        assert (model / "data" / "model.skops").read_bytes() == saved["data/model.skops"]

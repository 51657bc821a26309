"""Servers on loopback, small workspaces, and a look into MLflow's stores."""

import os
import signal
import socket
import sqlite3
import subprocess
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import pytest
import requests
import yaml

from innsight.table.simulate import simulate


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    """The words that choose a small export of a hotel's own."""
    path = tmp_path_factory.mktemp("hotel") / "bookings.csv"
    simulate(3000, seed=2).table.to_csv(path, index=False)
    return ("dataset=portugal", f"data={path}")


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    """An mlflow.db to copy, which saves making one."""
    from innsight.entry.tracking.client import connected
    from innsight.entry.tracking.store import sqlite_uri

    connected(sqlite_uri(path := tmp_path_factory.mktemp("empty") / "mlflow.db"))
    return path


@pytest.fixture(scope="session")
def free_ports():
    """Find ports that stay free. They lie below those that the system hands out, and other test
    processes pass over them, as this one holds the UDP port of the same number."""

    def unclaimed(held):
        for port in range(21_000, 32_000):
            claim = held.enter_context(socket.socket(type=socket.SOCK_DGRAM))
            try:
                claim.bind(("127.0.0.1", port))
                socket.create_server(("127.0.0.1", port)).close()
            except OSError:
                claim.close()
            else:
                yield port

    with ExitStack() as held:
        ports = unclaimed(held)
        yield lambda count: [next(ports) for _ in range(count)]


@pytest.fixture(scope="session")
def until():
    """Wait for a condition, and return what it gave."""

    def wait(condition, what):
        for _ in range(3000):
            with suppress(requests.RequestException):
                if found := condition():
                    return found
            time.sleep(0.1)
        pytest.fail(f"gave up waiting for {what}")

    return wait


@pytest.fixture(scope="session")
def started(tmp_path_factory):
    """Start a program in a process group of its own, which ends with the `with` block."""

    @contextmanager
    def start(folder, *words, **environment):
        log = tmp_path_factory.mktemp("log") / "printed.txt"
        with log.open("w") as printed:
            process = subprocess.Popen(
                [str(word) for word in words],
                cwd=folder,
                env=os.environ | environment,
                stdout=printed,
                stderr=subprocess.STDOUT,
                start_new_session=True,
                # A shell's background job, as CI may be, passes on a SIGINT that is ignored.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
        process.printed = log.read_text
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    return start


@pytest.fixture(scope="session")
def serving(started, until):
    """Start a server, and wait until `address` answers."""

    @contextmanager
    def serve(address, folder, *words, **environment):
        with started(folder, *words, **environment) as server:

            def answers():
                assert server.poll() is None, server.printed()
                return requests.get(address, timeout=5).status_code < 500

            until(answers, address)
            yield server

    return serve


@pytest.fixture(scope="session")
def runs():
    """Return the runs in a folder's mlflow.db that are not deleted, read without MLflow."""

    def read(folder):
        with closing(sqlite3.connect(folder / "mlflow.db")) as store:

            def rows(query, *values):
                return store.execute(query, values).fetchall()

            active = (
                "select run_uuid, name, status, artifact_uri from runs where deleted_time is null"
            )
            models = "select model_id from logged_models where lifecycle_stage = 'active'"
            return [
                SimpleNamespace(
                    id=run,
                    name=name,
                    status=status,
                    files=files,
                    models=rows(f"{models} and source_run_id = ?", run),
                    **{
                        table: dict(rows(f"select key, value from {table} where run_uuid = ?", run))
                        for table in ("tags", "params", "metrics")
                    },
                )
                for run, name, status, files in rows(f"{active} order by start_time")
            ]

    return read


@pytest.fixture(scope="session")
def each_once(runs):
    """Check that a store's runs are all finished and all different, and return them."""

    def check(folder):
        found = runs(folder)
        assert {run.status for run in found} == {"FINISHED"}
        assert len({run.tags["innsight.key"] for run in found}) == len(found)
        assert all(len(run.models) <= 1 for run in found)
        return found

    return check


@pytest.fixture(scope="session")
def hotel(clone, shell, small):
    """Make `folder` a committed workspace whose table is its own, and ignored by git."""

    def make(folder):
        clone(folder)
        (folder / "data" / "raw").mkdir(parents=True)
        table = Path(small[1].removeprefix("data="))
        (folder / "data" / "raw" / "ours.csv").write_bytes(table.read_bytes())
        params = yaml.safe_load((folder / "params.yaml").read_text())
        params |= {"dataset": "portugal", "data": "data/raw/ours.csv", "model": "logistic"}
        (folder / "params.yaml").write_text(yaml.safe_dump(params, sort_keys=False))
        shell(folder, "git", "commit", "--quiet", "--all", "--message", "Study our bookings")
        shell(folder, "python", "-m", "compileall", "-q", "src")
        return folder

    return make


@pytest.fixture(scope="session")
def hooked(tmp_path_factory):
    """Return the environment in which every Python first runs `code`, which sets up a fault."""

    def environment(code):
        folder = tmp_path_factory.mktemp("hook")
        (folder / "sitecustomize.py").write_text(f"import os, signal, sys\n{code}")
        return {"PYTHONPATH": os.pathsep.join(filter(None, [str(folder), os.getenv("PYTHONPATH")]))}

    return environment

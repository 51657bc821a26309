"""Sweeps through Hydra's submitit launcher, on a real one-node Slurm and in its local mode."""

import os
import shutil
import signal
import socket
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import psutil
import pytest

pytestmark = pytest.mark.server

GRID = ("model=logistic,lda", "costs.walk=200,300")
SLURM = "hydra/launcher=submitit_slurm"
PROGRAMS = ("munged", "mungekey", "slurmctld", "slurmd", "sbatch", "unshare", "nsenter", "ip")
# Slurm looks addresses up only where some interface has one besides 127.0.0.1.
LOOPBACK_ONLY = "ip link set lo up && ip addr add 127.0.0.2/8 dev lo && echo ready && exec sleep 1d"
CONF = """
ClusterName=tests
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
MailProg=/bin/true
KillWait=1
NodeName={host} NodeAddr=127.0.0.1 CPUs=2
PartitionName=work Nodes=ALL Default=YES State=UP
PartitionName=closed Nodes=ALL State=DOWN
"""


@pytest.fixture(scope="module")
def slurm(lacking, started, shell, until):
    """A cluster with its own key and settings, in a network namespace that has only loopback.

    srun listens on every interface whatever it is told, so nothing less keeps it to this machine.
    """
    if missing := [program for program in PROGRAMS if not shutil.which(program)]:
        lacking(f"not on PATH: {', '.join(missing)} (Debian: slurm-wlm, munge, iproute2)")
    if os.geteuid() != 0:
        lacking("slurmd must run as root")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))  # short, for its sockets
        folder.chmod(0o755)
        host = socket.gethostname().partition(".")[0]
        (folder / "slurm.conf").write_text(CONF.format(host=host, folder=folder))
        network = stack.enter_context(
            started(folder, "unshare", "--net", "sh", "-c", LOOPBACK_ONLY)
        )
        if until(network.printed, "the network") != "ready\n":
            lacking(f"no network namespace can be made: {network.printed()}")
        inside = ("nsenter", f"--net=/proc/{network.pid}/ns/net", "env")
        inside += (f"SLURM_CONF={folder / 'slurm.conf'}",)
        shell(folder, "mungekey", "--create", f"--keyfile={folder}/munge.key")
        files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]
        munge = ("munged", "--foreground", f"--socket={folder}/munge.socket", *files)
        stack.enter_context(started(folder, *inside, *munge))
        until((folder / "munge.socket").exists, "munge")
        daemons = [
            stack.enter_context(started(folder, *inside, daemon, "-D"))
            for daemon in ("slurmctld", "slurmd")
        ]

        def ask(*words):
            assert all(d.poll() is None for d in daemons), [d.printed() for d in daemons]
            return shell(folder, *inside, *words, check=False).stdout.split()

        until(lambda: ask("sinfo", "--noheader", "--format=%t") == ["idle"], "an idle node")
        yield SimpleNamespace(inside=inside, ask=ask, queue=lambda: ask("squeue", "-h", "-o%i"))
        ask("scancel", "--user=root")
        until(lambda: not ask("squeue", "-h"), "an empty queue")


@pytest.fixture
def idle(slurm, until):
    """The cluster, once the jobs of earlier tests have left its queue."""
    until(lambda: not slurm.queue(), "an empty queue")


@pytest.fixture(scope="module")
def expected(shell, small, tmp_path_factory):
    folder = tmp_path_factory.mktemp("local")
    shell(folder, "innsight", "sweep", *small, *GRID)
    return (folder / "metrics" / "sweep.csv").read_text()


def test_slurm_gives_a_local_sweeps_numbers(slurm, shell, small, expected, each_once, tmp_path):
    folder = tmp_path / "Hôtel d'Or"
    folder.mkdir()
    options = ("hydra.launcher.partition=work", "hydra.launcher.timeout_min=10")
    shell(folder, *slurm.inside, "innsight", "sweep", *small, *GRID, SLURM, *options)
    assert (folder / "metrics" / "sweep.csv").read_text() == expected
    assert len(each_once(folder)) == 1 + 4
    shown = " ".join(slurm.ask("scontrol", "show", "jobs"))
    assert shown.count("JobName=innsight-") == 2  # one for each fit


def test_local_mode_gives_them_too(shell, small, expected, tmp_path):
    shell(tmp_path, "innsight", "sweep", *small, *GRID, "hydra/launcher=submitit_local")
    assert (tmp_path / "metrics" / "sweep.csv").read_text() == expected


def test_a_local_job_that_dies_is_reported(started, small, until, tmp_path):
    with started(tmp_path, "innsight", "sweep", *small, "hydra/launcher=submitit_local") as sweep:

        def jobs():
            children = psutil.Process(sweep.pid).children()
            with suppress(psutil.NoSuchProcess):  # another child has just ended: look again
                return [job for job in children if "submitit.local" in " ".join(job.cmdline())]

        until(lambda: (running := jobs()) and running[0].children(), "the job")[0].kill()
        assert sweep.wait(300) == 2
    assert "data/sweep/jobs/" in sweep.printed()  # where its log is


@pytest.mark.usefixtures("idle")
def test_a_lost_job_fails_only_its_cells(slurm, started, shell, small, expected, until, tmp_path):
    sweep = (*slurm.inside, "innsight", "sweep", *small, *GRID)
    with started(tmp_path, *sweep, SLURM, "hydra.launcher.partition=closed") as process:
        [array] = until(slurm.queue, "the jobs")
        job = array.partition("_")[0]
        slurm.ask("scancel", f"{job}_0")
        slurm.ask("scontrol", "update", f"job={job}_1", "partition=work")
        assert process.wait(300) == 2
    assert "2 of 4 cells failed" in process.printed()
    assert pd.read_csv(tmp_path / "metrics" / "sweep.csv")["roc_auc"].count() == 2
    assert "2 of 4 cells are done already" in shell(tmp_path, *sweep).stderr
    assert (tmp_path / "metrics" / "sweep.csv").read_text() == expected


@pytest.mark.usefixtures("idle")
def test_a_job_refuses_a_table_that_changed_while_it_waited(slurm, started, small, until, tmp_path):
    table = Path(shutil.copy(small[1].removeprefix("data="), tmp_path))
    words = ("dataset=portugal", f"data={table}", SLURM, "hydra.launcher.partition=closed")
    with started(tmp_path, *slurm.inside, "innsight", "sweep", *words) as process:
        [job] = until(slurm.queue, "the job")
        table.write_text("".join(table.read_text().splitlines(keepends=True)[:-100]))
        slurm.ask("scontrol", "update", f"job={job}", "partition=work")
        assert process.wait(300) == 2
    assert "changed while its job waited" in process.printed()
    assert not list(tmp_path.glob("data/sweep/*/done.json"))


@pytest.mark.usefixtures("idle")
def test_ctrl_c_cancels_the_jobs(slurm, started, small, until, tmp_path):
    words = (*small, *GRID, SLURM, "hydra.launcher.partition=closed")
    with started(tmp_path, *slurm.inside, "innsight", "sweep", *words) as process:
        until(lambda: list(tmp_path.rglob("*_submitted.pkl")), "the jobs")
        assert slurm.queue()
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(300) == 130
    assert slurm.queue() == []


def test_slurms_refusal_is_passed_on(slurm, shell, small, tmp_path):
    words = (*small, SLURM, "hydra.launcher.partition=nowhere")
    done = shell(tmp_path, *slurm.inside, "innsight", "sweep", *words, check=False)
    assert done.returncode == 2
    assert "nvalid partition" in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize(
    "words",
    [["hydra/launcher=slurm"], [SLURM, "hydra.launcher.partiton=a"], ["hydra/launcher=basic"]],
)
def test_a_mistyped_launcher_is_refused(innsight, words):
    done = innsight("sweep", *words)
    assert done.returncode == 2
    assert SLURM in done.stderr

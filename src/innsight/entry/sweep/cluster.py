"""Sweeps as jobs of Hydra's submitit launcher. The nodes must share the workspace's file system."""

import logging
import math
import shutil
import subprocess
import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import mkdtemp
from threading import Thread
from typing import Any

import psutil
from hydra import compose
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.core.plugins import Plugins
from hydra.errors import HydraException
from hydra.experimental.callback import Callback
from hydra.types import HydraContext
from omegaconf.errors import OmegaConfBaseException

from innsight.base.artifacts import Artifact, Results
from innsight.base.processes import cores
from innsight.entry.config import hydra_on_conf
from innsight.entry.sweep.cells import Cell, Launcher, Note, Outcome, cause, run_cells
from innsight.entry.sweep.engine import fits
from innsight.entry.sweep.grid import Point
from innsight.errors import UserError

MOST_JOBS = 500  # Slurm refuses an array of over 1,000 unless it is told otherwise
LOOK_EVERY = 0.5  # seconds
CHANGED = "the table, settings or code changed while its job waited. Run the sweep again"

ASK_SLURM_EVERY = 10  # seconds, to spare a shared controller
LAUNCHERS = "hydra/launcher=submitit_slurm or hydra/launcher=submitit_local"

Planner = Callable[[Sequence[Point], Path], list[Cell]]  # the points' cells, for a folder


def cluster(overrides: list[str], out: Path, plan: Planner) -> Launcher:
    """Return the launcher that Hydra's own keys choose."""
    if find_spec("submitit") is None:
        raise UserError(
            "Cluster sweeps need the `cluster` extra: pip install '.[cluster]' in a clone of "
            "innsight, or pip install hydra-submitit-launcher."
        )
    hydra_launcher(overrides, out, print)  # so that a mistyped key is refused before any work
    return partial(_on_cluster, overrides, out.absolute(), plan)


@dataclass(frozen=True)
class Job:
    """What a node runs. It plans its cells anew, as it may start long after it was queued."""

    plan: Planner
    out: Path
    queued: dict[int, list[Cell]]  # by the job's number
    note: Note
    folder: Path

    def __call__(self, config: Any) -> None:
        failures: dict[str, str | None] = {}
        cells = []
        for queued in self.queued[config.job]:
            try:
                [cell] = self.plan([queued], self.out)
                if cell.folder.name != queued.folder.name:
                    raise UserError(CHANGED)
                cells.append(cell)
            except Exception as error:
                failures[queued.folder.name] = cause(error)
        ended = run_cells(cells, self.note)
        failures |= {cell.folder.name: why for cell, why in zip(cells, ended, strict=True)}
        results = Results()
        results[_failures(config.job)] = failures
        results.save(self.folder)


def _failures(job: int) -> Artifact[dict[str, str | None]]:
    """Return a job's file of why each of its cells failed, by the cell's folder."""
    return Artifact(f"{job}.json", dict)


def _on_cluster(
    overrides: list[str], out: Path, plan: Planner, cells: Sequence[Cell], note: Note
) -> Generator[Outcome, None, None]:
    """Run a job for each fit, and yield each cell as its job ends. Closing cancels the rest."""
    logging.getLogger("submitit").setLevel(logging.ERROR)
    (logs := out / "data" / "sweep" / "jobs").mkdir(parents=True, exist_ok=True)
    folder = Path(mkdtemp(prefix=time.strftime("%Y-%m-%d-%H%M-"), dir=logs))
    queued: dict[int, list[Cell]] = {}
    launcher = hydra_launcher(overrides, folder, Job(plan, out, queued, note, folder))
    jobs, groups = Jobs(launcher, folder), fits(cells)
    count = min(len(groups), MOST_JOBS if jobs.on_slurm else cores())
    left = {n: [cell for group in groups[n::count] for cell in group] for n in range(count)}
    queued |= left
    launched = _in_background(launcher.launch, [[f"+job={n}"] for n in left], 0)
    try:
        while left:
            time.sleep(LOOK_EVERY)
            if launched.done() and launched.exception() and not jobs.submitted():
                raise UserError(f"No job could be started: {launched.exception()}")
            over = (launched.done() or jobs.submitted(count)) and not jobs.alive()
            reports, died = Results(folder), f"its job ended early; the log is under {folder}"
            for n in [n for n in left if over or _failures(n) in reports]:
                report = reports.get(_failures(n)) or {}
                for cell in left.pop(n):
                    yield cell, None if cell.done else report.get(cell.folder.name) or died
    finally:
        if left:
            jobs.cancel()


def _in_background(function: Callable[..., Any], *arguments: Any) -> Future[Any]:
    """Call it in a thread that does not hold up the exit. The launcher waits for all its jobs, and
    for ever on a dead one where Slurm keeps no accounts."""
    future: Future[Any] = Future()

    def call() -> None:
        try:
            future.set_result(function(*arguments))
        except Exception as error:
            future.set_exception(error)

    Thread(target=call, daemon=True).start()
    return future


def _job_name(folder: Path) -> str:
    return f"innsight-{folder.name}"


def hydra_launcher(overrides: list[str], folder: Path, task: Callable[[Any], None]) -> Any:
    """Return the launcher that `overrides` choose, with its logs in `folder`. A workspace can keep
    its cluster's settings in conf/hydra/launcher/."""
    place = QuotedString(str(folder).replace("${", r"\${"), Quote.single).with_quotes()
    fixed = [f"hydra.sweep.dir={place}", "hydra.job.name=innsight", "hydra.output_subdir=null"]
    try:
        with hydra_on_conf():
            config = compose(None, [*overrides, *fixed], return_hydra_config=True)
            loader = GlobalHydra.instance().config_loader()
        if "submitit" not in config.hydra.launcher._target_:
            raise UserError(f"Choose {LAUNCHERS}, or leave out every hydra key.")
        config.hydra.launcher.name = _job_name(folder)
        idle: Any = Callback()  # a launcher calls it before and after each job
        context = HydraContext(config_loader=loader, callbacks=idle)
        return Plugins.instance().instantiate_launcher(
            hydra_context=context, task_function=task, config=config
        )
    except (HydraException, OmegaConfBaseException) as error:
        why = str(error).partition("\n")[0].rstrip(".")
        raise UserError(
            f"{why}. Choose {LAUNCHERS}; docs/teams.md lists their hydra.launcher keys."
        ) from None


class Jobs:
    """The launcher keeps its jobs to itself, so they are found by the name of their folder."""

    def __init__(self, launcher: Any, folder: Path) -> None:
        self.on_slurm = type(launcher).__name__ == "SlurmLauncher"
        if self.on_slurm and not shutil.which("sbatch"):
            raise UserError(
                "sbatch is not on PATH. Run this on the cluster's login node, or try it here with "
                "hydra/launcher=submitit_local."
            )
        self.folder, self.asked = folder, -math.inf
        self.processes: set[Any] = set()  # every local job that was seen
        self.queued = False

    def _slurm(self, *command: str) -> subprocess.CompletedProcess[str]:
        named = f"--name={_job_name(self.folder)}"
        return subprocess.run([*command, named], capture_output=True, text=True)

    def _running(self) -> set[Any]:
        running = set()
        for child in psutil.Process().children():
            with suppress(psutil.Error):  # as for one that has ended
                if self.folder.name in " ".join(child.cmdline()):
                    running.add(child)
        self.processes |= running
        return running

    def submitted(self, count: int = 1) -> bool:
        """Return whether so many jobs were seen. Slurm takes all of an array at once."""
        if not self.on_slurm:
            self._running()
            return len(self.processes) >= count
        self.queued = self.queued or bool(self._slurm("squeue", "-h", "--states=all").stdout)
        return self.queued

    def alive(self) -> bool:
        """Return False once no job is waiting or running."""
        if not self.on_slurm:
            return bool(self._running())
        if time.monotonic() < self.asked + ASK_SLURM_EVERY:
            return True
        self.asked = time.monotonic()
        queue = self._slurm("squeue", "-h")
        return bool(queue.returncode or queue.stdout)  # a failure says nothing of the jobs

    def cancel(self) -> None:
        if self.on_slurm:
            self._slurm("scancel")
            return
        for job in self._running():
            with suppress(psutil.NoSuchProcess):
                for process in (*job.children(recursive=True), job):
                    process.kill()

"""Hydra's submitit launcher, and the jobs that it has submitted."""

import math
import shutil
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
from hydra import compose, initialize_config_dir
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.core.plugins import Plugins
from hydra.errors import HydraException
from hydra.experimental.callback import Callback
from hydra.types import HydraContext
from omegaconf.errors import OmegaConfBaseException

from innsight.entry import workspace
from innsight.errors import UserError

LAUNCHERS = "hydra/launcher=submitit_slurm or hydra/launcher=submitit_local"
ASK_SLURM_EVERY = 10  # seconds, to spare a shared controller


def _job_name(folder: Path) -> str:
    return f"innsight-{folder.name}"


def hydra_launcher(words: list[str], folder: Path, task: Callable[[Any], None]) -> Any:
    """Return the launcher that `words` choose, with its logs in `folder`. A workspace can keep
    its cluster's settings in conf/hydra/launcher/."""
    place = QuotedString(str(folder).replace("${", r"\${"), Quote.single).with_quotes()
    fixed = [f"hydra.sweep.dir={place}", "hydra.job.name=innsight", "hydra.output_subdir=null"]
    try:
        with initialize_config_dir(str(workspace.settings_folder() / "conf"), version_base=None):
            config = compose(None, [*words, *fixed], return_hydra_config=True)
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

    def _slurm(self, *words: str) -> subprocess.CompletedProcess[str]:
        named = f"--name={_job_name(self.folder)}"
        return subprocess.run([*words, named], capture_output=True, text=True)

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
